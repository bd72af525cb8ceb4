//! The solver, on the shapes that are hard for it.

use super::*;

const SIZE: usize = 8_000;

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
