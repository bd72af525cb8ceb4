//! The states that come back.

use pdfa_core::internal::targets::Family;
use pdfa_sq_learner::traces::NoTraces;

use crate::*;

#[test]
fn a_true_automaton_comes_back_with_its_states() {
    for seed in 0..5 {
        let target = Family::Ergodic.generate(15, 6, seed);
        let learned = learn_with(&draw(&target, 30_000, 1), &alone());
        let states = target.minimize().unwrap().state_count();
        assert_eq!(learned.model.reachable().len(), states, "seed {seed}");
        assert!(learned.model.state_count() <= states + 1);
        let fresh = draw(&target, 5_000, 2);
        let best = bits(&target, &fresh);
        assert!(bits(&learned.model, &fresh) < best + 0.002);
        assert!((learned.held_out.unwrap().bits_per_symbol.unwrap() - best).abs() < 0.04);
    }
}

#[test]
fn the_order_of_the_traces_does_not_matter() {
    let mut traces = draw(&Family::Sparse.generate(200, 40, 1), 1_000, 1);
    let forward = model_of(&traces).to_json();
    traces.reverse();
    assert_eq!(model_of(&traces).to_json(), forward);
}

#[test]
fn a_few_noisy_traces_add_few_states() {
    let target = Family::Ergodic.generate(10, 6, 2);
    let (mut traces, mut random) = (draw(&target, 10_000, 1), seeded(5));
    let clean = model_of(&traces).state_count();
    let mut noise = || target.alphabet().name(Symbol::new(random.random_range(0..6))).to_owned();
    traces.extend((0..20).map(|_| (0..12).map(|_| noise()).collect::<Names>()));
    let noisy = model_of(&traces).state_count();
    assert!(noisy <= clean + 3, "{clean} states became {noisy}");
}

#[test]
fn a_few_slips_in_a_strict_process_add_few_states() {
    let mut random = seeded(1);
    let mut traces = Vec::new();
    for number in 0..5_000 {
        let branch = if random.random_bool(0.3) { "c d" } else { "e" };
        let rounds = (0..).take_while(|_| random.random_bool(0.4)).count();
        let mut trace = words(&format!("a b {branch} {} h", "f g ".repeat(rounds)));
        let at = random.random_range(1..trace.len());
        match number % 1_000 {
            0 => trace.swap(at - 1, at),
            1 => trace.insert(at, format!("odd{number}")),
            2 => _ = trace.remove(at),
            _ => {}
        }
        traces.push(trace);
    }
    let sample = Sample::from_traces(&traces).unwrap();
    for seed in 0..10 {
        let model = learn(&sample, &Config { seed, ..alone() }).unwrap().model;
        assert!(model.state_count() <= 25, "{} states with seed {seed}", model.state_count());
    }
}

#[test]
fn degenerate_samples() {
    let none = Sample::from_traces(Vec::<Names>::new()).unwrap();
    assert_eq!(learn(&none, &alone()).unwrap_err(), NoTraces);

    let empty = model_of(&vec![Names::new(); 50]);
    assert!(empty.state_count() == 1 && empty.stop(empty.initial()) > 1.0 - 1e-12);

    let one = learn_with(&[words("a b")], &Config::default());
    assert!(one.held_out.is_none() && one.model.anomaly_rule().is_none());

    let alike = vec![words("a b a a c"); 1_000];
    assert!(bits(&model_of(&alike), &alike) < 0.001);

    let distinct: Vec<_> = (0..5_000).map(|n| words(&format!("a{n} b{n} c{n}"))).collect();
    assert!(model_of(&distinct).transition_count() <= 2 * 15_000);
}

#[test]
fn one_long_trace_is_enough_to_find_a_cycle() {
    let trace = [words(&"a a b a c ".repeat(40_000))];
    let model = model_of(&trace);
    assert!(model.state_count() <= 12 && bits(&model, &trace) < 0.001);
}

#[test]
fn a_source_too_large_to_learn_does_not_get_a_state_for_each_symbol_read() {
    let target = Family::Sparse.generate(20_000, 20, 1);
    let model = model_of(&draw(&target, 30_000, 1));
    assert!(model.state_count() <= 100_000, "{}", model.state_count());
    // The symbols alone, with no states, cost 4.4 bits.
    assert!(bits(&model, &draw(&target, 2_000, 2)) < 3.4);
}

#[test]
fn a_large_corpus_with_a_huge_alphabet_keeps_its_structure() {
    // Subjects and verbs alternate, with 3,000 of each.
    let mut random = seeded(1);
    let mut word = |at: usize| format!("{}{}", ["s", "v"][at % 2], random.random_range(0..3_000));
    let traces: Vec<Names> = (0..45_000).map(|_| (0..20).map(&mut word).collect()).collect();
    let learned = learn_with(&traces, &alone());
    let (measured, best) = (learned.held_out.unwrap().bits_per_symbol.unwrap(), 3_000f64.log2());
    // Without the alternation, a symbol would cost a bit more.
    assert!(measured < best, "{measured}");
}
