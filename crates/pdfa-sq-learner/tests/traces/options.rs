//! Limits on the states, models without smoothing, and what a model takes from its sample.

use pdfa_core::SampleBuilder;
use pdfa_core::internal::targets::Family;
use pdfa_core::traces::{Format, ReadOptions, read_sample};

use crate::*;

#[test]
fn the_final_model_uses_the_held_out_traces() {
    let traces: Vec<_> = (0..40).map(|index| words(&format!("a own{index}"))).collect();
    for seed in 0..10 {
        let learned = learn_with(&traces, &Config { smoothing: false, seed, ..alone() });
        assert_eq!(learned.held_out.unwrap().impossible, 4);
        assert!(bits(&learned.model, &traces).is_finite());
    }
}

#[test]
fn without_smoothing_only_what_was_seen_is_possible() {
    let traces = vec![words("a b c"); 100];
    let model = learn_with(&traces, &Config { smoothing: false, ..alone() }).model;
    assert_eq!((model.state_count(), model.transition_count(), bits(&model, &traces)), (4, 3, 0.0));
    assert!(bits(&model_of(&traces), &[words("c b a a")]).is_finite());
}

#[test]
fn without_smoothing_a_few_traces_keep_their_order() {
    let plain = Config { smoothing: false, ..alone() };
    for copies in [1, 9, 10] {
        let traces = vec![words("open read close"); copies];
        let model = learn_with(&traces, &plain).model;
        assert_eq!((model.state_count(), bits(&model, &traces)), (4, 0.0), "{copies} copies");
    }
    let pairs = |trace: &Names| {
        let bounded = [&words("^")[..], trace, &words("$")].concat();
        bounded.windows(2).map(<[String]>::to_vec).collect::<Vec<_>>()
    };
    for seed in 0..30 {
        let traces = codes("abcdefg", 0..=5, 1 + seed as usize, seed);
        let seen: Vec<_> = traces.iter().flat_map(pairs).collect();
        let drawn = draw(&learn_with(&traces, &plain).model, 300, seed);
        assert!(drawn.iter().flat_map(pairs).all(|pair| seen.contains(&pair)), "seed {seed}");
    }
}

#[test]
fn small_models_keep_to_their_limit_and_improve_with_it() {
    let target = Family::Ergodic.generate(30, 6, 1);
    let (traces, fresh) = (draw(&target, 10_000, 1), draw(&target, 3_000, 2));
    let mut before = f64::INFINITY;
    for limit in [1, 3, 8, 16] {
        let learned = learn_with(&traces, &at_most(limit));
        assert!(learned.model.state_count() <= limit);
        assert!(learned.unlimited.unwrap().states > limit);
        let now = bits(&learned.model, &fresh);
        assert!(now < before, "{now} bits with {limit} states, and {before} with fewer");
        before = now;
    }
    assert_eq!(learn_with(&traces, &at_most(1_000)).model, model_of(&traces));
}

#[test]
fn any_small_sample_gives_a_model_of_its_traces_within_any_limit() {
    let mut random = seeded(0);
    for round in 0..400 {
        let (kinds, longest) = (random.random_range(1..60), random.random_range(1..12));
        let alphabet = Alphabet::new((0..kinds).map(|kind| kind.to_string())).unwrap();
        let mut builder = SampleBuilder::default();
        for _ in 0..random.random_range(1..60) {
            let length = random.random_range(0..longest);
            let trace: Vec<_> =
                (0..length).map(|_| Symbol::new(random.random_range(0..kinds))).collect();
            let count = 1 << if round % 2 == 0 { 0 } else { random.random_range(0..43) };
            builder.add(&trace, count).unwrap();
        }
        let sample = builder.build(&alphabet);
        let limit = [1, 2, 5, 40, usize::MAX][round % 5];
        let config = Config { smoothing: round % 3 > 0, ..at_most(limit) };
        let model = learn(&sample, &config).unwrap().model;
        assert!(model.state_count() <= limit);
        assert_eq!(Pdfa::from_json(model.to_json().as_bytes()).unwrap(), model);
        let scorer = Scorer::new(&model);
        assert!(sample.iter().all(|(trace, _)| scorer.log_probability(trace).is_finite()));
    }
}

#[test]
fn a_model_of_characters_joins_them_with_nothing() {
    let options = ReadOptions { format: Some(Format::Chars), ..ReadOptions::default() };
    let (sample, _) = read_sample("ab\nabb\n".repeat(20).as_bytes(), &options).unwrap();
    assert_eq!(learn(&sample, &alone()).unwrap().model.separator(), "");
    let published = pdfa_sq_learner::published::FiniteSample::new(1.0).learn(&sample);
    assert_eq!(published.unwrap().learned.model.separator(), "");
}

#[test]
fn the_anomaly_rule_leaves_the_model_as_it_is() {
    let traces = draw(&Family::Ergodic.generate(10, 6, 1), 1_000, 1);
    let with_rule = learn_with(&traces, &Config::default()).model;
    assert!(with_rule.anomaly_rule().is_some());
    assert_eq!(with_rule.with_anomaly_rule(None).unwrap(), model_of(&traces));
}
