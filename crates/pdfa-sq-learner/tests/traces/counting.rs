//! Sources that count.

use pdfa_core::Random;

use crate::*;

#[test]
fn the_saved_model_is_as_good_as_the_one_measured() {
    for (letters, lengths) in
        [("abcd", 5..=5), ("0123456789", 4..=4), ("abcd", 5..=6), ("abcd", 5..=10)]
    {
        for seed in 0..3 {
            let traces = codes(letters, lengths.clone(), 5_000, seed);
            let learned = learn_with(&traces, &alone());
            let measured = learned.held_out.unwrap().bits_per_symbol.unwrap();
            let saved = bits(&learned.model, &traces);
            assert!((saved - measured).abs() < 0.02, "{saved} against {measured} for {lengths:?}");
        }
    }
}

#[test]
fn a_repeated_symbol_is_counted() {
    for length in [14, 200, 1_000] {
        let traces = vec![words(&"a ".repeat(length)); 1_000];
        let model = model_of(&traces);
        let log_probability =
            Scorer::new(&model).log_probability(&symbols(model.alphabet(), &traces[0]));
        assert!(log_probability.exp() > 0.97, "{log_probability} at length {length}");
        assert!(learn_with(&traces, &at_most(10)).model.state_count() <= 10);
    }
}

/// Checks that a model of 5,000 traces has its source's states, and costs about `best` bits a trace.
fn assert_recovered(source: impl Fn(u64) -> Vec<Names>, states: usize, best: f64) {
    let (learned, fresh) = (learn_with(&source(1), &alone()), source(2));
    assert_eq!(learned.skeleton_states, states);
    assert!(learned.model.state_count() <= states + 3, "{}", learned.model.state_count());
    let steps: usize = fresh.iter().map(|trace| trace.len() + 1).sum();
    let cost = bits(&learned.model, &fresh) * steps as f64 / fresh.len() as f64;
    assert!(cost < best + 0.1, "{cost} bits a trace, where {best} would do");
}

#[test]
fn codes_of_a_fixed_length_get_a_state_for_each_position() {
    assert_recovered(|seed| codes("abcd", 8..=8, 5_000, seed), 9, 16.0);
    assert_recovered(|seed| codes("01", 10..=10, 5_000, seed), 11, 10.0);
    assert_recovered(|seed| codes("abcd", 5..=10, 5_000, seed), 11, 15.0 + 6f64.log2());
}

#[test]
fn a_code_is_counted_after_a_part_of_varying_length() {
    let source = |seed| {
        let mut random = seeded(seed + 10);
        let wait = |code: Names| [run_of("wait", &mut random), words("go"), code].concat();
        codes("abcd", 16..=16, 5_000, seed).into_iter().map(wait).collect()
    };
    assert_recovered(source, 18, 34.0);
}

#[test]
fn a_review_does_not_undo_a_count_between_parts_of_varying_length() {
    let mut random = seeded(1);
    let surround = |code: Names| {
        [run_of("wait", &mut random), words("go"), code, words(";"), run_of("x", &mut random)]
    };
    let traces = codes("abcd", 6..=6, 5_000, 2).into_iter().map(surround);
    let model = model_of(&traces.map(|parts| parts.concat()).collect::<Vec<_>>());
    assert!(model.state_count() <= 12, "{}", model.state_count());
}

/// A word that comes again with probability a half, and may not come at all.
fn run_of(word: &str, random: &mut Random) -> Names {
    (0..).take_while(|_| random.random_bool(0.5)).map(|_| word.to_owned()).collect()
}

#[test]
fn a_repeated_field_of_a_fixed_width_is_counted() {
    let (mut random, mut traces) = (seeded(1), vec![Names::new()]);
    for field in codes("abcd", 10..=10, 10_000, 2) {
        traces.last_mut().unwrap().extend(field.into_iter().chain(words(";")));
        if random.random_bool(0.5) {
            traces.push(Names::new());
        }
    }
    traces.pop();
    let learned = learn_with(&traces, &alone());
    // Two fields, of 20 bits each and one for going on, take 23 steps with the end.
    assert!(learned.held_out.unwrap().bits_per_symbol.unwrap() < 42.0 / 23.0 + 0.01);
    assert!(learned.model.state_count() < 200, "{}", learned.model.state_count());
}
