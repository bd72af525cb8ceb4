//! Rules that are learned from a log: its values, waits, errors and cut cases.

use pdfa_core::anomaly::{Detector, Names};
use pdfa_core::log::{Cuts, Event, Log, LogBuilder, Time, Trace, Value};
use pdfa_core::traces::{ReadOptions, TraceReader};
use pdfa_core::{Pdfa, Symbol, seeded};
use pdfa_sq_learner::outliers::rank_cases;
use pdfa_sq_learner::traces::{Config, learn_log};
use rand::RngExt;

/// A line of a request: its symbol, the milliseconds since the line before, and its values.
type Line = (&'static str, Option<f64>, Vec<(&'static str, Value<'static>)>);
type Request = Vec<Line>;

/// Normal requests of one day, on which the process, the build and the counter are that day's own.
fn requests(count: usize, day: u64) -> Vec<Request> {
    let mut random = seeded(day);
    let request = |number: usize| {
        let mut spread = |median: f64| median * (random.random::<f64>() + 1e-9).powf(-0.25);
        let (query, reply, took) = (spread(40.0), spread(200.0), spread(30.0).round());
        let of_the_day = [
            ("pid", 400 * day),
            ("the value after \"on\"", 20_260_300 + day),
            ("offset", day.pow(4) * 10_000 + number as u64),
        ];
        let started = of_the_day.map(|(slot, number)| (slot, Value::Number(number as f64)));
        let status = Value::Number(if random.random_bool(0.1) { 404.0 } else { 200.0 });
        let mut lines = vec![("start", Some(0.0), started.to_vec())];
        lines.extend(vec![("query", Some(query), Vec::new()); random.random_range(1..=2)]);
        lines.push((
            "reply",
            Some(reply),
            vec![("status", status), ("took (ms)", Value::Number(took))],
        ));
        lines
    };
    (0..count).map(request).collect()
}

fn log(requests: &[Request]) -> Log {
    let mut builder = LogBuilder::default().complete();
    for (number, request) in requests.iter().enumerate() {
        let (case, mut now) = (builder.case(&number.to_string()), 1_000.0 * number as f64);
        for (name, wait, values) in request {
            now += wait.unwrap_or(1e6);
            let time = wait.map(|_| Time::from_milliseconds(now as i64));
            let values =
                &Vec::from_iter(values.iter().map(|&(slot, value)| (builder.slot(slot), value)));
            let event = Event { time, values, ..Event::new(builder.symbol(name)) };
            builder.add_event(case, event).unwrap();
        }
    }
    builder.build().unwrap()
}

fn model(requests: &[Request]) -> Pdfa {
    let model = learn_log(&log(requests), &Config::default()).unwrap().model;
    assert_eq!(Pdfa::from_json(model.to_json().as_bytes()).unwrap(), model);
    model
}

/// The reason for each request that is flagged.
fn alarms(model: &Pdfa, requests: &[Request], cut: Cuts) -> Vec<String> {
    let (log, mut detector) = (log(requests), Detector::new(model, None));
    let (alphabet, renamed) = model.alphabet().union(log.alphabet());
    let names = Names { alphabet: &alphabet, slots: log.slots() };
    let alarm = |index| {
        let mut case = log.case(index);
        let symbols: Vec<Symbol> =
            case.symbols.iter().map(|symbol| renamed[symbol.index()]).collect();
        (case.symbols, case.cut) = (&symbols, cut);
        let verdict = detector.judge_case(case, names);
        verdict.anomalous.then(|| verdict.reason_for(model, case, names).describe(&alphabet))
    };
    (0..requests.len()).filter_map(alarm).collect()
}

fn changed(change: impl Fn(&mut Request)) -> Request {
    let usual = vec![("status", Value::Number(200.0)), ("took (ms)", Value::Number(35.0))];
    let mut request = vec![
        ("start", Some(0.0), vec![]),
        ("query", Some(45.0), vec![]),
        ("reply", Some(220.0), usual),
    ];
    change(&mut request);
    request
}

fn faults() -> [(Request, &'static str); 3] {
    [
        (
            changed(|lines| lines[2].2[0].1 = Value::Number(500.0)),
            "new value: reply at 3: status is 500, which none of",
        ),
        (
            changed(|lines| lines[2].2[1].1 = Value::Number(9e3)),
            "large value: reply at 3: took (ms) is 9,000, where 30 to",
        ),
        (
            changed(|lines| lines[2].1 = Some(4e4)),
            "slow step: reply at 3 comes 40 s after query, where 20",
        ),
    ]
}

#[test]
fn a_wrong_value_or_wait_is_found_and_named() {
    let model = model(&requests(300, 1));
    for (request, words) in faults() {
        let found = alarms(&model, &[request], Cuts::default());
        assert!(
            found.first().is_some_and(|reason| reason.starts_with(words)),
            "{words}: {found:?}"
        );
    }
    let untimed = changed(|lines| lines[1].1 = None);
    assert_eq!(alarms(&model, &[untimed], Cuts::default()), [""; 0]);
}

#[test]
fn a_log_s_own_wrong_values_and_waits_come_first() {
    let log = log(&[requests(500, 1), faults().map(|fault| fault.0).to_vec()].concat());
    let ranking = rank_cases(&log, &Default::default()).unwrap();
    for ranked in &ranking.cases()[..3] {
        let words = faults()[ranked.index.checked_sub(500).expect("a fault")].1;
        assert!(ranking.reason(ranked).describe(log.alphabet()).starts_with(words));
    }
}

#[test]
fn the_stated_rate_holds_on_another_day_with_or_without_details() {
    let fresh = requests(2_000, 100);
    let bare = |request: &Request| request.iter().map(|line| (line.0, None, Vec::new())).collect();
    let bare: Vec<Request> = fresh.iter().map(bare).collect();
    for (size, samples) in [(100, 30), (1_000, 8)] {
        let models: Vec<_> = (1..=samples).map(|day| model(&requests(size, day))).collect();
        let stated = models[0].anomaly_rule().unwrap().false_positive_rate();
        for fresh in [&fresh, &bare] {
            let flagged: usize =
                models.iter().map(|model| alarms(model, fresh, Cuts::default()).len()).sum();
            assert!(flagged as f64 <= stated * 2_000.0 * samples as f64, "{flagged} from {size}");
        }
    }
}

#[test]
fn a_new_error_is_an_alarm_where_other_new_lines_are_routine() {
    let with = |name: &'static str| changed(|lines| lines.insert(2, (name, Some(5.0), Vec::new())));
    let notes = (0..100).map(|number| with(format!("note {number}").leak()));
    let model = model(&requests(400, 1).into_iter().chain(notes).collect::<Vec<_>>());
    let found = alarms(&model, &[with("another note"), with("ERROR disk full")], Cuts::default());
    assert!(
        found.len() == 1 && found[0].starts_with("unknown symbol: ERROR disk full"),
        "{found:?}"
    );
}

#[test]
fn a_harmless_new_line_hides_no_other_cause() {
    let request = changed(|lines| {
        lines[1].0 = "token checked";
        lines[2].2[0].1 = Value::Number(500.0);
    });
    let found = &alarms(&model(&requests(1_000, 1)), &[request], Cuts::default())[0];
    for words in ["unknown symbol: token checked at 2", "query", "status is 500"] {
        assert!(found.contains(words) && found.matches("; also ").count() == 2, "{found}");
    }
}

#[test]
fn a_cut_is_no_beginning_and_hides_no_fault() {
    let (model, cut) = (model(&requests(1_000, 1)), Cuts { start: true, end: false });
    let late = [changed(|lines| drop(lines.remove(0))), changed(|lines| drop(lines.drain(..2)))];
    assert_eq!(alarms(&model, &late, Cuts::default()).len(), 2);
    assert_eq!(alarms(&model, &late, cut), [""; 0]);
    let twice =
        changed(|lines| *lines = vec![lines[1].clone(), lines[2].clone(), lines[2].clone()]);
    assert!(alarms(&model, &[twice], cut)[0].contains("reply"));
}

#[test]
fn a_model_s_waits_show_which_cases_of_a_short_log_are_running() {
    // Orders are paid within 10 s, and shipped after up to 5,000 s.
    let rows = |case: usize| {
        let (start, wait) = (100 * case, 1_000 + 37 * case % 4_000);
        format!("{case},order,{start}\n{case},pay,{}\n{case},ship,{}\n", start + 10, start + wait)
    };
    let header = "case,activity,timestamp\n";
    let training = header.to_owned() + &(0..300).map(rows).collect::<String>();
    let options = ReadOptions::default();
    let training = Log::from_reader(training.as_bytes(), &options).unwrap();
    let model = learn_log(&training, &Config::default()).unwrap().model;
    let model = Pdfa::from_json(model.to_json().as_bytes()).unwrap();

    let today = "old,order,0\nold,pay,10\nunpaid,order,9000\n\
        a,order,9100\na,pay,9110\nb,order,9500\nb,pay,9510\n";
    let today = header.to_owned() + today;
    let mut reader = TraceReader::new_for(today.as_bytes(), &options, &model).unwrap();
    let (mut trace, mut running) = (Trace::default(), Vec::new());
    while reader.read(&mut trace).unwrap() {
        running.extend(trace.cut.end.then(|| trace.id.clone()));
    }
    assert_eq!(running, ["a", "b"]);
}

#[test]
fn a_few_odd_requests_in_training_hide_no_fault_of_another_kind() {
    let one_off: fn(&mut Request, usize) = |lines, number| {
        lines.insert(1, (["renew keys", "compact", "reload"][number], Some(1.0), Vec::new()));
    };
    let aborted: fn(&mut Request, usize) = |lines, _| lines.truncate(1);
    for spoil in [one_off, aborted] {
        let mut training = requests(400, 1);
        (0..3).for_each(|number| spoil(&mut training[100 * number + 50], number));
        let model = model(&training);
        let error = changed(|lines| lines.insert(2, ("ERROR refused", Some(1.0), Vec::new())));
        for (request, words) in faults().into_iter().chain([(error, "ERROR refused")]) {
            let found = alarms(&model, &[request], Cuts::default());
            assert!(found.len() == 1 && found[0].contains(words), "{words}: {found:?}");
        }
    }
}

#[test]
fn codes_are_checked_however_they_are_spelled_and_what_grows_is_not() {
    let (number, text) = (Value::Number, Value::Text);
    let rare_codes: fn(usize) -> Value<'static> =
        |at| Value::Number(if at % 130 == 99 { 400.0 + (at / 130) as f64 } else { 200.0 });
    let slots: [(_, &dyn Fn(usize) -> Value<'static>, _, _); 11] = [
        ("status", &rare_codes, number(500.0), true),
        ("sqlstate", &|_| text("00000"), number(40_001.0), true),
        ("topic", &|_| text("order.paid"), text("order.refused"), true),
        (
            "failed",
            &|at| number(if at % 9 == 0 { (at % 70) as f64 } else { 0.0 }),
            number(5e4),
            true,
        ),
        ("to", &|_| text("db.example.org"), text("db.example.net"), false),
        ("battery_level", &|at| number((90 - at / 80) as f64), number(70.0), false),
        ("rows_per_user", &|at| number((at * at % 97) as f64), number(9e4), true),
        ("took (ms)", &|at| number((15 + at / 25 + at * at % 5) as f64), number(9e4), true),
        ("shard", &|_| number(522.0), number(87.0), false),
        ("MachineName", &|_| text("atlas"), text("boreas"), false),
        ("written (bytes)", &|at| number(1e3 * at as f64), number(1e9), false),
    ];
    for (slot, usual, odd, is_fault) in slots {
        let with = |value| changed(|lines| lines[1].2.push((slot, value)));
        let training: Vec<_> = (0..400).map(|at| with(usual(at))).collect();
        let found = alarms(&model(&training), &[with(odd)], Cuts::default());
        assert_eq!(found.len(), usize::from(is_fault), "{slot}: {found:?}");
    }
}

#[test]
fn slow_work_is_found_where_no_wait_shows_it() {
    let log = |seconds: &dyn Fn(i64) -> i64| {
        let mut builder = LogBuilder::default().complete();
        for number in 0..300 {
            let (case, began) = (builder.case(&number.to_string()), 10_000 * number);
            let [start, time] = [began, began + seconds(number)].map(Time::from_seconds).map(Some);
            let event = Event { start, time, ..Event::new(builder.symbol("register")) };
            builder.add_event(case, event).unwrap();
        }
        builder.build().unwrap()
    };
    let usual = |number| 20 + number * number % 41;
    let model = learn_log(&log(&usual), &Config::default()).unwrap().model;
    let today = log(&|number| if number == 7 { 5_000 } else { usual(number) });
    let mut detector = Detector::new(&model, None);
    let flagged =
        today.cases().filter(|&case| detector.judge_case(case, Names::of(&today)).anomalous);
    assert_eq!(Vec::from_iter(flagged.map(|case| case.id)), ["7"]);
}

#[test]
fn what_every_line_says_of_its_writer_may_change_but_not_what_it_says_of_the_outcome() {
    let slots = [
        ("region", ["north", "south"].map(Value::Text), false),
        ("shard", [3.0, 4.0].map(Value::Number), false),
        ("result", ["fine", "refused"].map(Value::Text), true),
        ("answer", ["OK", "REFUSED"].map(Value::Text), true),
        ("answer", [200.0, 500.0].map(Value::Number), true),
        ("answer", ["MISS/200", "MISS/500"].map(Value::Text), true),
    ];
    for (slot, [usual, odd], is_fault) in slots {
        let with =
            |value| changed(|lines| lines.iter_mut().for_each(|it| it.2.push((slot, value))));
        let found = alarms(&model(&vec![with(usual); 400]), &[with(odd)], Cuts::default());
        assert_eq!(found.len(), usize::from(is_fault), "{slot}: {found:?}");
    }
}

#[test]
fn a_code_that_follows_one_pattern_in_every_case_is_checked() {
    let request = |last| {
        let line = |status| ("reply", Some(1.0), vec![("status", Value::Number(status))]);
        [200.0, 201.0, last].map(line).to_vec()
    };
    let found = alarms(&model(&vec![request(200.0); 400]), &[request(502.0)], Cuts::default());
    assert!(found.len() == 1 && found[0].contains("status is 502"), "{found:?}");
}
