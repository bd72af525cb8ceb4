//! Each figure against brute force, and the solver on the shapes that are hard for it.

use rand::RngExt;
use rand::seq::SliceRandom;

use super::*;
use crate::{Alphabet, Backoff, Edge, Pdfa, PdfaBuilder, Random, Scorer, StateId, Symbol, seeded};

#[track_caller]
pub(super) fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let close = found == expected || (found / expected - 1.0).abs() <= tolerance;
    assert!(close || (found - expected).abs() < 1e-14, "found {found}, expected {expected}");
}

/// A model whose states stop with at least `least_stop`, and often back off.
pub(crate) fn random_model(
    names: &[String],
    states: usize,
    least_stop: f64,
    random: &mut Random,
) -> Pdfa {
    let mut builder = PdfaBuilder::new(Alphabet::new(names).unwrap());
    for index in 0..states {
        let parent = (index > 0 && random.random_bool(0.7))
            .then(|| StateId::new(random.random_range(0..index)));
        let mut edges = Vec::new();
        for symbol in builder.alphabet().symbols() {
            if index == 0 || random.random_bool(1.5 / names.len() as f64) {
                let probability = if random.random_bool(0.1) { 0.0 } else { random.random() };
                let target = StateId::new(random.random_range(0..states));
                edges.push(Edge { symbol, target, probability });
            }
        }
        let inherited = parent.map_or(Vec::new(), |at| builder.clone().build_unchecked().row(at));
        let left = inherited.iter().filter(|old| edges.iter().all(|own| own.symbol != old.symbol));
        let total: f64 = left.chain(&edges).map(|edge| edge.probability).sum();
        let stop = if total > 0.0 { random.random_range(least_stop..0.95) } else { 1.0 };
        let weight = if total > 0.0 { (1.0 - stop) / total } else { 0.0 };
        edges.iter_mut().for_each(|edge| edge.probability *= weight);
        builder.add_state(stop, edges, parent.map(|target| Backoff { weight, target }));
    }
    builder.build().unwrap()
}

pub(crate) fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("s{index}")).collect()
}

/// Every prefix with a probability above 1e-11 from a state, with the state after it.
pub(super) fn traces(model: &Pdfa, start: StateId) -> Vec<(Vec<Symbol>, StateId, f64)> {
    let (mut prefixes, mut done) = (vec![(Vec::new(), start, 1.0)], 0);
    while let Some((prefix, state, mass)) = prefixes.get(done).cloned() {
        done += 1;
        for edge in model.row(state).iter().filter(|edge| mass * edge.probability > 1e-11) {
            let longer = [&prefix[..], &[edge.symbol]].concat();
            prefixes.push((longer, edge.target, mass * edge.probability));
        }
    }
    prefixes
}

/// For each trace of the first model, its probability under both.
fn probabilities(first: &Pdfa, second: &Pdfa) -> Vec<(f64, f64)> {
    let (scorer, mut alphabet) = (Scorer::new(second), second.alphabet().clone());
    let both = |(trace, state, mass): (Vec<Symbol>, StateId, f64)| {
        let renamed = trace.iter().map(|&symbol| alphabet.intern(first.alphabet().name(symbol)));
        (mass * first.stop(state), scorer.log_probability(&renamed.collect::<Vec<_>>()).exp())
    };
    traces(first, first.initial()).into_iter().map(both).collect()
}

/// A model from each state's stop, and each symbol's probability and target.
pub(super) fn model(states: &[(f64, &[(f64, usize)])]) -> Pdfa {
    let mut builder = PdfaBuilder::new(Alphabet::new(names(3)).unwrap());
    for &(stop, edges) in states {
        let edges = edges.iter().enumerate().map(|(symbol, &(probability, target))| Edge {
            symbol: Symbol::new(symbol),
            target: StateId::new(target),
            probability,
        });
        builder.add_state(stop, edges, None);
    }
    builder.build().unwrap()
}

#[test]
fn flow_matches_enumeration() {
    for seed in 0..40 {
        let model = random_model(&names(3), 5, 0.7, &mut seeded(seed));
        let (mut visits, mut length, mut entropy) = ([0.0; 5], 0.0, 0.0);
        for (trace, state, mass) in traces(&model, model.initial()) {
            let probability = mass * model.stop(state);
            visits[state.index()] += mass;
            length += probability * trace.len() as f64;
            entropy -= probability * probability.ln();
        }
        let flow = Flow::new(&model).unwrap();
        assert!(flow.visits().iter().zip(visits).all(|(found, sum)| (found - sum).abs() < 1e-5));
        assert_close(flow.expected_length(), length, 1e-3);
        assert_close(flow.entropy(), entropy, 1e-3);
        assert_eq!(flow.termination_probability(), 1.0);
    }
}

#[test]
fn distances_match_enumeration() {
    let (mut finite, mut cut_short) = (0, 0);
    for seed in 0..60 {
        let random = &mut seeded(seed);
        let mut others = names(if seed % 4 == 0 { 3 } else { 2 });
        others.shuffle(random);
        let (first, second) =
            (random_model(&names(2), 4, 0.7, random), random_model(&others, 3, 0.6, random));
        let both = probabilities(&first, &second);
        let comparison = Comparison::new(&first, &second).unwrap();
        let kl: f64 = both.iter().map(|(p, q)| p * (p / q).ln()).sum();
        assert_close(comparison.kl().unwrap(), kl, 1e-4);
        assert_close(Comparison::new(&second, &first).unwrap().reverse_kl().unwrap(), kl, 1e-4);
        finite += usize::from(kl.is_finite());

        let l1: f64 = both.iter().map(|(p, q)| 2.0 * (p - q).max(0.0)).sum();
        let widths = [0, 100, 1_000_000].map(|steps| {
            let bounds = comparison.l1(Effort { width: 1e-5, steps }).unwrap();
            assert!(bounds.lower <= l1 + 1e-6 && l1 <= bounds.upper + 1e-12, "{l1} {bounds:?}");
            bounds.width()
        });
        for most_edges in [0, 5, 12] {
            let part = Comparison::within(&first, &second, most_edges).unwrap();
            let bounds = part.l1(Effort { width: 1e-5, steps: 1_000 }).unwrap();
            assert!(bounds.lower <= l1 + 1e-6 && l1 <= bounds.upper + 1e-12, "{l1} {bounds:?}");
            match part.kl() {
                Ok(found) => assert_close(found, kl, 1e-4),
                Err(error) => assert!(matches!(error, AnalysisError::TooManyPairs(_))),
            }
            cut_short += usize::from(!part.is_complete());
        }
        assert!(widths[2] <= 1.1e-5 && widths[1] <= widths[0], "{widths:?}");
    }
    assert!((10..55).contains(&finite) && cut_short > 50, "{finite} {cut_short}");
}

#[test]
fn back_off_gives_the_figures_of_the_rows_spelled_out() {
    for seed in 0..20 {
        let random = &mut seeded(seed);
        let [first, second] = [(); 2].map(|()| random_model(&names(60), 12, 0.05, random));
        let [plain_first, plain_second] = [&first, &second].map(|model| model.expand().unwrap());
        let (flow, plain) = (Flow::new(&first).unwrap(), Flow::new(&plain_first).unwrap());
        assert_close(flow.entropy(), plain.entropy(), 1e-12);
        for (state, visits) in first.reachable().iter().zip(plain.visits()) {
            assert_close(flow.visits()[state.index()], *visits, 1e-12);
        }
        let figures = |a, b| {
            let comparison = Comparison::new(a, b).unwrap();
            let visits = comparison.pairs().unwrap().iter().map(|pair| pair.visits[1]).sum();
            [visits, comparison.l1(Effort { width: 0.0, steps: 0 }).unwrap().upper]
        };
        let expected = figures(&plain_first, &plain_second);
        for found in [figures(&first, &second), figures(&plain_first, &second)] {
            (0..2).for_each(|at| assert_close(found[at], expected[at], 1e-10));
        }
        let same = Comparison::new(&first, &plain_first).unwrap();
        assert_eq!((same.kl(), same.l1(Effort::default()).unwrap().upper), (Ok(0.0), 0.0));
    }
}

#[test]
fn distances_between_mixtures_match_enumeration() {
    for seed in 0..40 {
        let random = &mut seeded(seed);
        let mut suffixes = Suffixes::new(&random_model(&names(2), 8, 0.5, random)).unwrap();
        let model = suffixes.model().clone();
        let mut state = || StateId::new(random.random_range(0..model.state_count()));
        let sides = [vec![(state(), 1.0)], vec![(state(), 0.3), (state(), 0.7)]];
        for right in [&sides[1][..], &[(state(), 1.0)]] {
            let mut differences = std::collections::BTreeMap::new();
            for (start, weight) in right.iter().copied().chain([(sides[0][0].0, -1.0)]) {
                for (suffix, end, mass) in traces(&model, start) {
                    *differences.entry(suffix).or_insert(0.0) += weight * mass * model.stop(end);
                }
            }
            let largest = differences.into_values().map(f64::abs).fold(0.0, f64::max);
            assert_close(suffixes.distance(&sides[0], right, 0.0).unwrap(), largest, 1e-9);
            let rough = suffixes.distance(&sides[0], right, 0.05).unwrap();
            assert!((-1e-12..=0.05).contains(&(largest - rough)));
        }
    }
}

#[test]
fn distinguishability_is_the_least_distance_of_any_pair() {
    for seed in 0..20 {
        // With two kinds of row, most states differ only further on.
        let (random, size) = (&mut seeded(seed), 80);
        let row = |_| {
            let p = if random.random_bool(0.5) { 0.3 } else { 0.5 };
            [p, 0.8 - p].map(|p| (p, random.random_range(0..size)))
        };
        let rows: Vec<_> = (0..size).map(row).collect();
        let states: Vec<_> = rows.iter().map(|row| (0.2, &row[..])).collect();
        let mut suffixes = Suffixes::new(&model(&states)).unwrap();
        let states = suffixes.model().states();
        let pairs =
            states.clone().flat_map(|a| states.clone().take(a.index()).map(move |b| (a, b)));
        let distances =
            pairs.map(|(a, b)| suffixes.distance(&[(a, 1.0)], &[(b, 1.0)], 0.0).unwrap());
        let least = distances.fold(1.0, f64::min);
        assert!(least > 0.0);
        assert_close(suffixes.distinguishability().unwrap(), least, 1e-9);
    }
}

#[test]
fn near_twins_are_told_apart() {
    let row = |gap: f64, target| [(0.45 + gap, target), (0.45 - gap, target)];
    let twins =
        model(&[(0.5, &[(0.25, 1), (0.25, 2)]), (0.1, &row(0.0, 1)), (0.1, &row(1e-12, 2))]);
    assert_close(Suffixes::new(&twins).unwrap().distinguishability().unwrap(), 1e-13, 1e-3);
}

#[test]
fn endless_traces_are_counted() {
    let trapped = |p: f64| model(&[(0.25, &[(0.5, 0), (0.25, 1)]), (0.0, &[(p, 1), (1.0 - p, 1)])]);
    let flow = Flow::new(&trapped(1.0)).unwrap();
    assert_eq!(flow.visits(), [2.0, f64::INFINITY]);
    assert_eq!((flow.termination_probability(), flow.expected_length()), (0.5, f64::INFINITY));
    assert_close(flow.entropy(), 3.0 * 2f64.ln(), 1e-12);
    assert_eq!(Flow::new(&trapped(0.5)).unwrap().entropy(), f64::INFINITY);
    assert_eq!(trapped(0.5).terminates(), Ok(false));

    assert_eq!(Comparison::new(&trapped(0.5), &trapped(0.5)).unwrap().kl(), Ok(0.0));
    let apart = Comparison::new(&trapped(0.5), &trapped(0.6)).unwrap();
    assert_eq!(apart.kl(), Ok(f64::INFINITY));
    let l1 = apart.l1(Effort::default()).unwrap();
    assert!(l1.lower <= 1.0 && 1.0 <= l1.upper && l1.width() < 1e-5, "{l1:?}");
}

#[test]
fn a_trap_behind_an_overridden_edge_is_not_reached() {
    let text =
        br#"{"format": "pdfa", "version": 1, "alphabet": ["a", "b"], "initial": 0, "states": [
        {"stop": 0.5, "next": {"a": [0, 0]}, "backoff": [5e11, 1]},
        {"stop": 0, "next": {"a": [0.999999999999, 1], "b": [1e-12, 0]}}]}"#;
    let flow = Flow::new(&Pdfa::from_json(text).unwrap()).unwrap();
    assert_close(flow.visits()[0], 2.0, 1e-12);
    assert_eq!(flow.visits()[1], 0.0);
}

#[test]
fn a_tiny_stop_keeps_its_precision() {
    let stiff = |stop: f64| model(&[(stop, &[(1.0 - stop, 0)])]);
    let flow = Flow::new(&stiff(1e-15)).unwrap();
    assert_close(flow.expected_length(), 1e15, 1e-12);
    assert_close(flow.entropy(), 1.0 + 1e15f64.ln(), 1e-12);
    let kl = Comparison::new(&stiff(1e-12), &stiff(2e-12)).unwrap().kl().unwrap();
    assert_close(kl, 1.0 - 2f64.ln(), 1e-9);
}

/// Checks the solver on a chain that is made of cycles, each with a flow. Then as much enters a
/// state as leaves it, so its visits are known: a path from state 0 carries the flow that exits.
fn assert_solves(size: usize, cycles: impl IntoIterator<Item = (Vec<usize>, f64)>, path: &[usize]) {
    let mut arcs = vec![Vec::new(); size];
    for (cycle, flow) in cycles {
        for (at, &state) in cycle.iter().enumerate() {
            arcs[state].push((StateId::new(cycle[(at + 1) % cycle.len()]), flow));
        }
    }
    path.windows(2).for_each(|pair| arcs[pair[0]].push((StateId::new(pair[1]), 1.0)));
    let (mut chain, mut expected) = (Chain::default(), Vec::new());
    for (state, arcs) in arcs.into_iter().enumerate() {
        let exit = f64::from(path.last() == Some(&state));
        expected.push(exit + arcs.iter().map(|arc| arc.1).sum::<f64>());
        chain.add_state(exit, arcs);
    }
    let visits = chain.visits(StateId::new(0)).unwrap();
    visits.iter().zip(expected).for_each(|(&found, expected)| assert_close(found, expected, 1e-8));
    chain.absorption(|_| 0.5).unwrap().iter().for_each(|&found| assert_close(found, 0.5, 1e-8));
}

/// Random short cycles among some states, and one through them all.
fn tangle(
    states: std::ops::Range<usize>,
    flow: f64,
    random: &mut Random,
) -> Vec<(Vec<usize>, f64)> {
    let cycle = |_| {
        let members = (0..3).map(|_| random.random_range(states.clone())).collect();
        (members, flow * random.random::<f64>())
    };
    states.clone().map(cycle).chain([(states.clone().collect(), flow / 10.0)]).collect()
}

const SIZE: usize = 8_000;

#[test]
fn solves_a_long_cycle() {
    assert_solves(100_000, [((0..100_000).collect(), 1e9)], &[0, 77]);
}

#[test]
fn solves_random_graphs() {
    for flow in [1e-3, 1.0, 1e9] {
        assert_solves(SIZE, tangle(0..SIZE, flow, &mut seeded(1)), &[0, 5, 77]);
    }
}

#[test]
fn solves_clusters_with_weak_links() {
    let random = &mut seeded(2);
    for width in [SIZE / 2, SIZE / 200] {
        let starts = (0..SIZE).step_by(width);
        let mut cycles = vec![(starts.clone().collect(), 0.1)];
        for start in starts {
            let flow = 10f64.powf(random.random_range(9.0..14.0));
            cycles.extend(tangle(start..start + width, flow, random));
        }
        assert_solves(SIZE, cycles, &[0, SIZE - 1]);
    }
}

#[test]
fn solves_a_grid() {
    let (side, random) = (SIZE.isqrt(), &mut seeded(3));
    let mut cycles = Vec::new();
    for state in 0..side * side {
        let right = (state % side + 1 < side).then_some(state + 1);
        let below = (state + side < side * side).then_some(state + side);
        for neighbour in right.into_iter().chain(below) {
            cycles.push((vec![state, neighbour], random.random_range(1.0..9.0)));
        }
    }
    assert_solves(side * side, cycles, &[0, side * side - 1]);
}

#[test]
fn solves_a_periodic_graph() {
    let (width, random) = (40, &mut seeded(4));
    let mut lap = |lane: usize| {
        let mut place = || if lane < width { lane } else { random.random_range(0..width) };
        let lap = (0..SIZE).step_by(width).map(|layer| layer + place()).collect();
        (lap, 1e9 * (1 + lane % 7) as f64)
    };
    assert_solves(SIZE, (0..4 * width).map(&mut lap), &[0, width + 1]);
}

#[test]
fn visits_past_the_range_of_floats_are_refused() {
    let mut chain = Chain::default();
    for state in 1..2_000 {
        chain.add_state(0.0, [(StateId::new(0), 0.5), (StateId::new(state), 0.5)]);
    }
    chain.add_state(1.0, []);
    assert!(chain.always_exits(StateId::new(0)));
    assert_eq!(chain.visits(StateId::new(0)), Err(AnalysisError::Overflow));
}
