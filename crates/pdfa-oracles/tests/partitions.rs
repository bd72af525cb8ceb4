//! The built-in partitions.

use pdfa_core::{Distribution, Symbol};
use pdfa_oracles::{Partition, StandardPartition};

fn partition(name: &str) -> StandardPartition {
    name.parse().unwrap()
}

#[test]
fn the_partitions_draw_their_lines_where_they_say() {
    let same = |name: &str, left: [f64; 3], right: [f64; 3]| {
        let key = |[stop, a, b]: [f64; 3]| {
            let (next, mut key) = (vec![(Symbol::new(0), a), (Symbol::new(1), b)], Vec::new());
            partition(name)
                .write_key(&Distribution::from_probabilities(stop, next).unwrap(), &mut key);
            key
        };
        key(left) == key(right)
    };
    assert!(!same("exact", [0.2, 0.3, 0.5], [0.2, 0.3 + 1e-15, 0.5]));
    assert!(same("quantize:10", [0.001, 0.45, 0.549], [0.09, 0.4, 0.51]));
    assert!(!same("quantize:10", [0.001, 0.45, 0.549], [0.1, 0.4, 0.5]));
    assert!(same("relative:1", [0.13, 0.27, 0.6], [0.14, 0.33, 0.53]));
    assert!(!same("relative:1", [0.001, 0.4, 0.599], [0.003, 0.4, 0.597]));
    assert!(
        same("top:2", [0.1, 0.3, 0.6], [0.1, 0.6, 0.3])
            && !same("rank:2", [0.1, 0.3, 0.6], [0.1, 0.6, 0.3])
    );
    assert!(
        same("top:1", [0.4, 0.4, 0.2], [0.8, 0.1, 0.1])
            && same("rank:1", [0.2, 0.4, 0.4], [0.1, 0.8, 0.1])
    );
    for nonsense in ["", "top", "top:0", "quantize:1.5", "relative:0", "relative:nan", "exact:1"] {
        assert!(nonsense.parse::<StandardPartition>().is_err(), "{nonsense}");
    }
}
