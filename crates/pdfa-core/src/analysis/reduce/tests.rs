use std::num::NonZeroUsize;

use hashbrown::HashMap;
use rand::RngExt;

use super::Search;
use super::start::first_automaton;
use super::tree::{Column, Path, PrefixTree, ROOT};
use crate::{Alphabet, Edge, Pdfa, PdfaBuilder, Sample, Scorer, StateId, Symbol, seeded};

fn limit(states: usize) -> NonZeroUsize {
    NonZeroUsize::new(states).unwrap()
}

fn random_sample(seed: u64, symbols: usize) -> Sample {
    let mut random = seeded(seed);
    let mut trace = |_| -> Vec<_> {
        let length = random.random_range(0..7);
        (0..length).map(|at| (random.random_range(0..=at) % symbols).to_string()).collect()
    };
    let traces: Vec<_> = (0..60).map(&mut trace).collect();
    Sample::from_traces(traces.iter().map(|trace| trace.iter().map(String::as_str))).unwrap()
}

/// The objective, from nothing but the transitions.
fn objective(sample: &Sample, initial: usize, target: impl Fn(usize, Symbol) -> usize) -> f64 {
    let (mut counts, mut totals) = (HashMap::<_, f64>::new(), HashMap::<_, f64>::new());
    for (trace, count) in sample.iter() {
        let mut state = initial;
        for outcome in trace.iter().copied().map(Some).chain([None]) {
            *counts.entry((state, outcome)).or_default() += count as f64;
            *totals.entry(state).or_default() += count as f64;
            state = outcome.map_or(state, |symbol| target(state, symbol));
        }
    }
    counts.iter().map(|((state, _), count)| count * (count / totals[state]).ln() - 1.5).sum()
}

#[test]
fn the_objective_stays_exact_through_moves_and_undoing() {
    for seed in 0..20 {
        let (sample, mut random) = (random_sample(seed, 4), seeded(seed));
        let paths = sample.iter().map(|(trace, count)| Path::whole(trace, count as f64));
        let tree = PrefixTree::new(paths, 5, &mut random);
        let mut replay = first_automaton(&tree, 5, 1.5, None);
        for _ in 0..100 {
            let [source, from, to] = [(); 3].map(|()| StateId::new(random.random_range(0..6)));
            let column = Column::new(random.random_range(1..tree.column_count()));
            match random.random_range(0..4) {
                0 if from != to => replay.merge(from, to),
                1 => replay.relocate(ROOT, to),
                kind => replay.redirect(column, Some(source).filter(|_| kind == 2), from, to),
            }
            if random.random_bool(0.5) {
                replay.keep(replay.gain())
            } else {
                replay.undo()
            }
            let expected = objective(&sample, replay.state(ROOT).index(), |state, symbol| {
                replay.row(StateId::new(state))[tree.columns[&symbol].index()].target.index()
            });
            assert!((replay.objective() - expected).abs() < 1e-6, "seed {seed}");
        }
    }
}

#[test]
fn the_search_finds_the_best_of_all_small_automata() {
    for seed in 0..8 {
        let sample = random_sample(seed, 2);
        let numbered = |number: usize| {
            let digit = |place: usize| number / 3_usize.pow(place as u32) % 3;
            objective(&sample, 0, |state, symbol| digit(2 * state + symbol.index()))
        };
        let best = (0..3_usize.pow(6)).map(numbered).fold(f64::MIN, f64::max);
        let traces = sample.iter().map(|(trace, count)| (trace, count as f64));
        let shape = Search::new(limit(3)).shape(traces, None);
        let target = |state, symbol| shape.target(StateId::new(state), symbol).index();
        assert!(objective(&sample, 0, target) > best - 1e-9, "seed {seed}");
    }
}

#[test]
fn every_trace_is_possible_within_the_limit_and_the_result_repeats() {
    let long: Vec<_> = (0..70_000).map(|at| ["a", "b", "c"][at % 7 % 3]).collect();
    let long = Sample::from_traces([long, vec!["z"]]).unwrap();
    let empty = Sample::from_traces([[""; 0]]).unwrap();
    for (sample, states) in
        [(random_sample(1, 5), 1), (random_sample(2, 5), 4), (long, 2), (empty, 9)]
    {
        let paths = sample.iter().map(|(trace, count)| Path::whole(trace, count as f64));
        let fit = || {
            let shape = Search::new(limit(states)).shape_of(paths.clone(), None);
            shape.estimate(paths.clone(), PdfaBuilder::new(sample.alphabet().clone()))
        };
        let model = fit();
        assert!(model.state_count() <= states && model == fit());
        let scorer = Scorer::new(&model);
        assert!(sample.iter().all(|(trace, _)| scorer.log_probability(trace).is_finite()));
    }
}

/// A ring whose even and odd states have different odds.
fn ring(states: usize, stop: f64) -> Pdfa {
    let mut builder = PdfaBuilder::new(Alphabet::new(["a", "b"]).unwrap());
    for state in 0..states {
        let (target, a) = (StateId::new((state + 1) % states), [0.9, 0.2][state % 2]);
        let edge = |symbol, share: f64| Edge {
            symbol: Symbol::new(symbol),
            target,
            probability: share * (1.0 - stop),
        };
        builder.add_state(stop, [edge(0, a), edge(1, 1.0 - a)], None);
    }
    builder.build().unwrap()
}

#[test]
fn a_reduction_costs_what_it_forgets_even_if_the_model_never_stops() {
    let entropy = |p: f64| -p * p.log2() - (1.0 - p) * (1.0 - p).log2();
    let one = ring(500, 0.0).reduce(limit(1));
    let forgotten = entropy(0.55) - (entropy(0.9) + entropy(0.2)) / 2.0;
    assert!((one.extra_bits - forgotten).abs() < 0.01, "{}", one.extra_bits);

    let two = ring(500, 0.3).reduce(limit(2));
    assert!(two.extra_bits < 0.001 && two.missing_steps == 0.0, "{}", two.extra_bits);
    let first = two.model.step(two.model.initial(), Symbol::new(0)).unwrap();
    assert!((first.probability - 0.63).abs() < 0.005);
}
