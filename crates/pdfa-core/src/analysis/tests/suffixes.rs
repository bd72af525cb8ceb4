//! L∞ distances between states.

use super::*;

#[test]
fn distances_between_mixtures_match_enumeration() {
    for seed in 0..40 {
        let random = &mut seeded(seed);
        let mut suffixes = Suffixes::new(&random_model(&names(2), 8, 0.5, random)).unwrap();
        let model = suffixes.model().clone();
        let mut state = || StateId::new(random.random_range(0..model.state_count()));
        let sides = [vec![(state(), 1.0)], vec![(state(), 0.3), (state(), 0.7)]];
        for right in [&sides[1][..], &[(state(), 1.0)]] {
            let mut differences = BTreeMap::new();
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
