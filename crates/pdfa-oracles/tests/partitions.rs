//! The built-in partitions.

use pdfa_core::{Distribution, Symbol};
use pdfa_oracles::{Partition, StandardPartition};

fn key(name: &str, [stop, a, b]: [f64; 3]) -> Vec<u64> {
    let (next, mut key) = (vec![(Symbol::new(0), a), (Symbol::new(1), b)], Vec::new());
    let distribution = Distribution::from_probabilities(stop, next).unwrap();
    name.parse::<StandardPartition>().unwrap().write_key(&distribution, &mut key);
    key
}

#[test]
fn the_partitions_draw_their_lines_where_they_say() {
    for (name, left, right, are_same) in [
        ("exact", [0.2, 0.3, 0.5], [0.2, 0.3 + 1e-15, 0.5], false),
        ("quantize:10", [0.001, 0.45, 0.549], [0.09, 0.4, 0.51], true),
        ("quantize:10", [0.001, 0.45, 0.549], [0.1, 0.4, 0.5], false),
        ("relative:1", [0.13, 0.27, 0.6], [0.14, 0.33, 0.53], true),
        ("relative:1", [0.001, 0.4, 0.599], [0.003, 0.4, 0.597], false),
        ("top:2", [0.1, 0.3, 0.6], [0.1, 0.6, 0.3], true),
        ("rank:2", [0.1, 0.3, 0.6], [0.1, 0.6, 0.3], false),
        ("top:1", [0.4, 0.4, 0.2], [0.8, 0.1, 0.1], true),
        ("rank:1", [0.2, 0.4, 0.4], [0.1, 0.8, 0.1], true),
    ] {
        assert_eq!(key(name, left) == key(name, right), are_same, "{name}: {left:?}, {right:?}");
    }
    for nonsense in ["", "top", "top:0", "quantize:1.5", "relative:0", "relative:nan", "exact:1"] {
        assert!(nonsense.parse::<StandardPartition>().is_err(), "{nonsense}");
    }
}
