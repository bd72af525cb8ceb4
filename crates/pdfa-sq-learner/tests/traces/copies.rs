//! Copies of traces, and repeats that are none.

use pdfa_core::SampleBuilder;
use pdfa_core::internal::targets::Family;

use crate::*;

fn copied(traces: &[Names], mut times: impl FnMut(usize) -> usize) -> Vec<Names> {
    traces.iter().enumerate().flat_map(|(at, trace)| vec![trace.clone(); times(at)]).collect()
}

#[test]
fn a_whole_sample_many_times_over_gives_the_same_model() {
    let traces = draw(&Family::Ergodic.generate(10, 6, 104), 2_000, 1);
    let once = learn_with(&traces, &alone());
    assert_eq!((once.model.state_count(), once.copies), (11, 0));
    for times in [2, 3, 100] {
        let learned = learn_with(&copied(&traces, |_| times), &alone());
        assert_eq!(learned.model.state_count(), 11, "{times} times");
        assert!(learned.copies.abs_diff(2_000 * (times as u64 - 1)) <= 20, "{}", learned.copies);
    }
    let kept = learn_with(&copied(&traces, |_| 3), &Config { discount_copies: false, ..alone() });
    assert!(kept.copies == 0 && kept.model.state_count() > 1_000);
}

#[test]
fn retries_and_bursts_leave_the_model_and_its_held_out_figure_true() {
    for seed in 1..6 {
        let target = Family::Ergodic.generate(10, 6, seed);
        let (traces, fresh, mut random) =
            (draw(&target, 2_000, 1), draw(&target, 5_000, 2), seeded(seed));
        let clean = model_of(&traces);
        let long = traces.iter().position(|trace| trace.len() >= 12).unwrap();
        for (name, traces) in [
            ("at random", copied(&traces, |_| random.random_range(1..6))),
            (
                "retries",
                copied(&traces, |_| 1 + (0..).take_while(|_| random.random_bool(0.5)).count()),
            ),
            ("overlap", copied(&traces, |at| if at < 1_200 { 2 } else { 1 })),
            ("bursts", copied(&traces, |at| if at % 20 == 0 { 50 } else { 1 })),
            (
                "heavy tails",
                copied(&traces, |_| random.random_range(1e-4..1.0_f64).powf(-0.8) as usize),
            ),
            ("one burst", copied(&traces, |at| if at == long { 1_000 } else { 1 })),
        ] {
            let Learned { model, held_out, .. } = learn_with(&traces, &alone());
            let (states, real) = (model.state_count(), bits(&model, &fresh));
            assert!(states <= clean.state_count() + 4, "{name}, seed {seed}: {states} states");
            assert!(real < bits(&clean, &fresh) + 0.02, "{name}, seed {seed}: {real} bits");
            let measured = held_out.unwrap().bits_per_symbol.unwrap();
            assert!(
                (measured - real).abs() < 0.08,
                "{name}, seed {seed}: {measured} against {real}"
            );
        }
    }
}

#[test]
fn repeats_that_the_source_makes_are_kept() {
    let copies = |traces: &[Names]| learn_with(traces, &alone()).copies;
    for (states, traces) in [(3, 20_000), (30, 300), (300, 20_000)] {
        assert_eq!(copies(&draw(&Family::Ergodic.generate(states, 4, 1), traces, 1)), 0);
    }
    for (letters, length, traces) in
        [("01", 10, 5_000), ("abcd", 5, 5_000), ("abcd", 6, 20_000), ("01", 14, 10_000)]
    {
        assert_eq!(copies(&codes(letters, length..=length, traces, 1)), 0, "{length} of {letters}");
    }
    let (noise, routines) = (codes("abcdefg", 3..=12, 200, 1), codes("abcdefg", 9..=9, 6, 2));
    assert_eq!(copies(&[copied(&routines, |_| 2_000), noise.clone()].concat()), 0);
    assert_eq!(copies(&[vec![words("a ping b c d"); 100], noise].concat()), 0);
}

#[test]
fn a_very_frequent_trace_does_not_cost_the_others_their_contexts() {
    // The last three symbols nearly always choose the next, which merging alone does not find.
    let mut random = seeded(1);
    let usual: Vec<usize> = (0..512).map(|_| random.random_range(0..8)).collect();
    let mut trace = || {
        let mut context = 0;
        let mut step = || {
            let next =
                if random.random_bool(0.7) { usual[context] } else { random.random_range(0..8) };
            context = (8 * context + next) % 512;
            next.to_string()
        };
        (0..20).map(|_| step()).collect()
    };
    let all: Vec<Names> = (0..2_000).map(|_| trace()).collect();
    let (traces, fresh) = all.split_at(1_500);
    let nats_beside = |health_checks: u64| {
        let (mut alphabet, mut sample) = (Alphabet::default(), SampleBuilder::default());
        for (trace, count) in
            traces.iter().map(|it| (it, 1)).chain([(&words("ping"), health_checks)])
        {
            let trace: Vec<_> = trace.iter().map(|name| alphabet.intern(name)).collect();
            sample.add(&trace, count).unwrap();
        }
        let model = learn(&sample.build(&alphabet), &alone()).unwrap().model;
        // The first step is left out, as it does become rare.
        let scorer = Scorer::new(&model);
        let later = |trace| scorer.steps(&symbols(model.alphabet(), trace)).skip(1).sum::<f64>();
        -fresh.iter().map(later).sum::<f64>()
    };
    let (few, many) = (nats_beside(1_000_000), nats_beside(1_000_000_000));
    assert!(many < 1.02 * few, "{many} against {few}");
}
