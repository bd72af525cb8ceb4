//! Slow definitions that share no code with the learner.

use std::collections::{BTreeMap, BTreeSet};

use pdfa_core::{Pdfa, StateId, Symbol};
use pdfa_oracles::{Partition, StandardPartition};

pub type Class = (bool, Vec<Symbol>, Vec<u64>);

pub fn class(model: &Pdfa, state: StateId, partition: StandardPartition) -> Class {
    let (next, mut key) = (model.distribution(state), Vec::new());
    partition.write_key(&next, &mut key);
    (next.stop() > 0.0, next.next().iter().map(|entry| entry.0).collect(), key)
}

/// The number of states of the quotient, by Moore's refinement.
pub fn quotient_size(model: &Pdfa, partition: StandardPartition) -> usize {
    let states = model.reachable();
    let mut blocks: BTreeMap<StateId, usize> = states.iter().map(|&state| (state, 0)).collect();
    let mut count = 0;
    loop {
        let mut numbers = BTreeMap::new();
        let refine = |&state: &StateId| {
            let successors: Vec<_> =
                model.row(state).iter().map(|edge| blocks[&edge.target]).collect();
            let unused = numbers.len();
            (state, *numbers.entry((class(model, state, partition), successors)).or_insert(unused))
        };
        blocks = states.iter().map(refine).collect();
        if std::mem::replace(&mut count, numbers.len()) == numbers.len() {
            return count;
        }
    }
}

pub fn are_equivalent(left: &Pdfa, right: &Pdfa, partition: StandardPartition) -> bool {
    let (mut pending, mut seen) = (vec![(left.initial(), right.initial())], BTreeSet::new());
    while let Some((p, q)) = pending.pop() {
        if class(left, p, partition) != class(right, q, partition) {
            return false;
        }
        let pairs = left.row(p).into_iter().zip(right.row(q)).map(|(a, b)| (a.target, b.target));
        pending.extend(pairs.filter(|&pair| seen.insert(pair)));
    }
    true
}
