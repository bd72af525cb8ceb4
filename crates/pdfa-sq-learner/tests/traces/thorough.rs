//! Hidden states.

use pdfa_core::internal::targets::Family;
use pdfa_sq_learner::traces::{Skipped, Thorough};

use super::*;

fn thorough() -> Config {
    Config { thorough: true, ..alone() }
}

/// A hidden Markov model of three moods. Each favours a symbol, and seldom changes.
fn moods(traces: usize, seed: u64) -> Vec<Names> {
    let mut random = seeded(seed);
    let mut trace = || {
        let (mut mood, mut trace) = (random.random_range(0..3), Vec::new());
        while !random.random_bool(0.1) {
            let symbol = if random.random_bool(0.5) { mood } else { random.random_range(0..3) };
            trace.push(["a", "b", "c"][symbol].to_owned());
            mood = (mood + usize::from(random.random_bool(0.05))) % 3;
        }
        trace
    };
    (0..traces).map(|_| trace()).collect()
}

#[test]
fn a_hidden_markov_model_is_learned_better_than_by_default() {
    let (traces, fresh) = (moods(2_000, 1), moods(3_000, 2));
    let learned = learn_with(&traces, &thorough());
    assert!(matches!(learned.thorough, Some(Thorough::Won { gain }) if gain > 0.0));
    assert!(bits(&learned.model, &fresh) < bits(&model_of(&traces), &fresh) - 0.003);
    assert!(bits(&learned.model, &codes("abc", 0..=300, 20, 3)).is_finite());
}

#[test]
fn a_limit_on_the_states_holds_and_the_model_is_the_same_each_time() {
    let (traces, config) = (moods(1_500, 4), Config { thorough: true, ..at_most(60) });
    let [first, second] = [(); 2].map(|()| learn_with(&traces, &config).model);
    assert!(first.state_count() <= 60);
    assert_eq!(first, second);
}

#[test]
fn a_deterministic_source_keeps_the_ordinary_model() {
    let traces = draw(&Family::Ergodic.generate(5, 3, 1), 500, 1);
    let learned = learn_with(&traces, &thorough());
    assert!(matches!(learned.thorough, Some(Thorough::Lost { .. })));
    assert_eq!(learned.model, model_of(&traces));
}

#[test]
fn hidden_states_are_skipped_where_they_cannot_work() {
    let wide: Vec<_> = (0..300).map(|number| vec![number.to_string()]).collect();
    let tiny = Config { thorough: true, ..at_most(3) };
    for (traces, config, reason) in [
        (moods(199, 1), thorough(), Skipped::FewTraces),
        (wide, thorough(), Skipped::ManySymbols),
        (moods(300, 1), tiny, Skipped::NoRoom),
    ] {
        let learned = learn_with(&traces, &config);
        assert_eq!(learned.thorough, Some(Thorough::Skipped(reason)));
        assert_eq!(learned.model, learn_with(&traces, &Config { thorough: false, ..config }).model);
    }
    assert!(Config { smoothing: false, ..thorough() }.check().is_err());
}

#[test]
fn empty_traces_and_very_long_ones_are_learned() {
    let mut traces = vec![Names::new(); 200];
    assert_eq!(learn_with(&traces, &thorough()).model.state_count(), 1);
    traces.extend(codes("ab", 2_100..=2_100, 1, 1));
    assert!(bits(&learn_with(&traces, &thorough()).model, &traces).is_finite());
}
