//! Learned rules: their rate of false alarms, what they find, and the reasons that they give.

use pdfa_core::anomaly::Detector;
use pdfa_core::{Pdfa, Random, Sample, seeded};
use pdfa_sq_learner::outliers::{self, TooFewTraces, rank};
use pdfa_sq_learner::traces::{Config, learn};
use rand::RngExt;

type Source = fn(&mut Random) -> String;

/// An order that reserves up to three items, and is then paid for and shipped, or declined.
fn order(random: &mut Random) -> String {
    let items = "reserve ".repeat(random.random_range(1..=3));
    let retries = "retry ".repeat([0, 0, 0, 0, 1, 2][random.random_range(0..6)]);
    let end = if random.random_bool(0.2) { "decline cancel" } else { "charge pack ship" };
    format!("receive {items}{retries}{end}")
}

/// A few pages with Zipf's frequencies, so that many visits have one that no other has.
fn visit(random: &mut Random) -> String {
    let pages = 0..random.random_range(1..6);
    pages.map(|_| format!("/{} ", random.random::<f64>().powi(-3).floor())).collect()
}

/// One such page, so that many new traces tie.
fn page(random: &mut Random) -> String {
    format!("/{}", random.random::<f64>().powi(-2).floor())
}

fn draw(source: Source, count: usize, seed: u64) -> Vec<String> {
    let mut random = seeded(seed);
    (0..count).map(|_| source(&mut random)).collect()
}

fn sample(traces: &[String]) -> Sample {
    Sample::from_traces(traces.iter().map(|trace| trace.split_whitespace())).unwrap()
}

fn model(traces: &[String], config: &Config) -> Pdfa {
    learn(&sample(traces), config).unwrap().model
}

fn flagged(model: &Pdfa, rate: Option<f64>, traces: &[String]) -> f64 {
    let (mut detector, mut alphabet) = (Detector::new(model, rate), model.alphabet().clone());
    let is_flagged = |trace: &&String| {
        let trace: Vec<_> = trace.split_whitespace().map(|name| alphabet.intern(name)).collect();
        detector.judge(&trace).anomalous
    };
    traces.iter().filter(is_flagged).count() as f64 / traces.len() as f64
}

/// The reason for an anomalous trace, and the number of symbols before the one to blame.
fn reason(model: &Pdfa, trace: &str, open: bool) -> Option<(String, usize)> {
    let (mut detector, mut alphabet) = (Detector::new(model, None), model.alphabet().clone());
    let trace: Vec<_> = trace.split_whitespace().map(|name| alphabet.intern(name)).collect();
    let verdict = if open { detector.judge_open(&trace) } else { detector.judge(&trace) };
    let reason = verdict.reason(model, &trace);
    verdict.anomalous.then(|| (reason.describe(&alphabet), reason.main().position))
}

#[test]
fn the_stated_rate_holds_over_many_samples() {
    for source in [order, visit, page] {
        let fresh = draw(source, 2_000, 1_000);
        for (size, samples, stated) in [(20, 100, 0.072), (100, 40, 0.015), (1_000, 10, 0.002)] {
            let share = |seed| {
                let model = model(&draw(source, size, seed), &Config::default());
                assert_eq!(model.anomaly_rule().unwrap().false_positive_rate(), stated);
                flagged(&model, None, &fresh)
            };
            let mean = (0..samples).map(share).sum::<f64>() / samples as f64;
            assert!(mean <= stated, "{mean} from {size} traces like {:?}", fresh[0]);
        }
    }
}

#[test]
fn a_higher_rate_is_used_and_not_exceeded() {
    let (model, fresh) = (model(&draw(visit, 4_000, 1), &Config::default()), draw(visit, 8_000, 2));
    for rate in [0.01, 0.05, 0.2] {
        let share = flagged(&model, Some(rate), &fresh);
        assert!(0.4 * rate < share && share < 1.2 * rate, "{share} at {rate}");
    }
}

#[test]
fn each_kind_of_fault_is_found_and_named() {
    let loop_of_500 = format!("receive reserve {}charge pack ship", "retry ".repeat(500));
    let small = Config { max_states: 2.try_into().ok(), ..Config::default() };
    for config in [Config::default(), small] {
        let model = model(&draw(order, 2_000, 1), &config);
        assert_eq!(reason(&model, "receive reserve reserve retry decline cancel", false), None);
        for (trace, words, position) in [
            ("receive reserve refund", "unknown symbol: refund at 3; expected ", 2),
            ("receive reserve pack ship", "charge", 2),
            ("reserve charge pack ship", "receive", 0),
            ("receive reserve charge ship pack", "ship at 4 has a chance", 3),
            ("receive reserve charge charge pack ship", "charge", 3),
            (&loop_of_500, "too many: retry comes 500 times, where similar traces have 1 to 2", 4),
        ] {
            let (reason, at) = reason(&model, trace, false).expect(trace);
            assert!(reason.contains(words) && at == position, "{trace}: {reason}, at {at}");
        }
    }
}

#[test]
fn an_open_trace_is_blamed_for_what_it_has_and_not_for_what_it_lacks() {
    let model = model(&draw(order, 2_000, 1), &Config::default());
    for trace in draw(order, 30, 2) {
        for (end, _) in trace.match_indices(' ') {
            assert_eq!(reason(&model, &trace[..end], true), None);
            assert!(reason(&model, &trace[..end], false).is_some(), "{}", &trace[..end]);
        }
    }
    assert!(reason(&model, "receive reserve pack", true).is_some_and(|found| found.1 == 2));
    assert!(reason(&model, "receive refund", true).is_some());
    assert!(reason(&model, &format!("receive reserve {}", "retry ".repeat(50)), true).is_some());
}

#[test]
fn the_stated_rate_holds_for_open_traces() {
    // Too few training traces take one of these detours to show in the tail of the steps' ranks.
    let with_detours: Source = |random| match random.random_range(0..2_000) {
        detour @ 0..8 => format!("receive detour{detour} charge pack ship"),
        _ => order(random),
    };
    for source in [order, visit, page, with_detours] {
        // A trace that has all its symbols has every step that a shorter part of it has.
        let fresh = draw(source, 6_000, 1_000);
        for (size, samples, rate) in [(100, 40, 0.015), (1_000, 10, 0.002), (1_000, 3, 0.05)] {
            let flagged = |seed| {
                let model = model(&draw(source, size, seed), &Config::default());
                let (mut detector, mut alphabet) =
                    (Detector::new(&model, Some(rate)), model.alphabet().clone());
                let is_flagged = |trace: &&String| {
                    let trace: Vec<_> =
                        trace.split_whitespace().map(|name| alphabet.intern(name)).collect();
                    detector.judge_open(&trace).anomalous
                };
                fresh.iter().filter(is_flagged).count() as f64 / fresh.len() as f64
            };
            let mean = (0..samples).map(flagged).sum::<f64>() / samples as f64;
            assert!(mean <= rate, "{mean} from {size} traces like {:?}", fresh[0]);
        }
    }
}

#[test]
fn an_unseen_symbol_is_no_alarm_where_they_are_routine() {
    let model = model(&draw(visit, 2_000, 1), &Config::default());
    assert_eq!(reason(&model, "/1 /new", false), None);
}

#[test]
fn contamination_uncovers_faults_that_were_in_training() {
    let fault = ["receive reserve pack ship".to_owned()];
    let dirty = [draw(order, 2_000, 1), vec![fault[0].clone(); 20]].concat();
    assert_eq!(flagged(&model(&dirty, &Config::default()), None, &fault), 0.0);
    let allowing = model(&dirty, &Config { contamination: 0.01, ..Config::default() });
    assert_eq!(flagged(&allowing, None, &fault), 1.0);
    assert_eq!(flagged(&allowing, None, &draw(order, 500, 2)), 0.0);
}

#[test]
fn the_verdicts_survive_saving_and_renumbering() {
    let model = model(&draw(order, 600, 1), &Config::default());
    assert_eq!(Pdfa::from_json(model.to_json().as_bytes()).unwrap(), model);
    for same in [model.trim(), model.expand().unwrap(), model.minimize().unwrap()] {
        for trace in ["receive reserve charge pack ship", "receive charge ship"] {
            let trace = model.alphabet().trace(trace.split(' ')).unwrap();
            let p_value = |model| Detector::new(model, None).judge(&trace).p_value.unwrap();
            assert!((p_value(&same) / p_value(&model) - 1.0).abs() < 1e-9);
        }
    }
}

#[test]
fn a_log_s_own_faults_come_first() {
    let faults = [
        format!("receive reserve {}charge pack ship", "retry ".repeat(500)),
        "receive reserve pack ship".to_owned(),
        "receive reserve ship pack charge".to_owned(),
    ];
    let log = sample(&[draw(order, 2_000, 1), faults.to_vec()].concat());
    let ranking = rank(&log, &outliers::Config::default()).unwrap();
    let text = |trace: usize| {
        log.trace(trace).iter().map(|&s| log.alphabet().name(s)).collect::<Vec<_>>().join(" ")
    };
    let (first, others) = ranking.outliers().split_at(3);
    assert!(first.iter().all(|one| one.verdict.anomalous && faults.contains(&text(one.trace))));
    assert!(others.iter().all(|one| !one.verdict.anomalous));
    assert!(ranking.outliers().is_sorted_by_key(|one| one.p_value));
    assert!(ranking.reason(&first[0]).describe(log.alphabet()).contains("retry comes 500 times"));

    let few = sample(&draw(order, 9, 1));
    assert_eq!(rank(&few, &outliers::Config::default()).err(), Some(TooFewTraces(9)));
}

#[test]
fn a_runaway_loop_outranks_a_log_s_many_oddities() {
    let odd = (0..30).map(|n| format!("receive odd{n} {}ship", "pack ".repeat(1 + n % 15)));
    let mut log: Vec<_> = draw(order, 3_000, 1).into_iter().chain(odd).collect();
    let runaway = format!("receive {}charge pack ship", "reserve retry ".repeat(100));
    assert!(reason(&model(&log, &Config::default()), &runaway, false).is_some());

    log.push(runaway);
    let log = sample(&log);
    let first = rank(&log, &outliers::Config::default()).unwrap().outliers()[0];
    assert!(first.verdict.anomalous && log.trace(first.trace).len() == 204);
}
