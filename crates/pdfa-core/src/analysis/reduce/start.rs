//! The automaton that annealing starts from.
//!
//! Each node has a label: its state in a larger model, or else its last symbol. The busiest labels
//! become the states, and every other label joins the one that predicts its outcomes best.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::replay::Replay;
use super::tree::{Column, PrefixTree, ROOT, STOP};
use crate::internal::{Groups, Priority};
use crate::{Pdfa, StateId};

/// Stands in for a count of zero when one label's outcomes are scored by another's.
const UNSEEN_COUNT: f64 = 0.05;

/// The result has room for one state more than `states`, which is not in use.
pub fn first_automaton<'a>(
    tree: &'a PrefixTree,
    states: usize,
    edge_cost: f64,
    larger: Option<&Pdfa>,
) -> Replay<'a> {
    let labels = label(tree, larger);
    let label_count = labels.iter().max().map_or(0, |last| last + 1);
    let outcomes = tree.nodes().flat_map(|node| {
        let prefix = &tree[node];
        let step = (labels[prefix.parent], (prefix.column, prefix.weight));
        let stop = (labels[node], (STOP, prefix.stops));
        [(node != ROOT).then_some(step), (prefix.stops > 0.0).then_some(stop)].into_iter().flatten()
    });
    let classes = classify(&Groups::new(label_count, outcomes), states, tree.column_count());

    // The heaviest node that takes an edge decides where it leads.
    let mut order: Vec<_> = tree.nodes().collect();
    order.sort_by_key(|&node| Reverse(Priority(tree[node].weight)));
    Replay::new(tree, states + 1, edge_cost, &order, |node| classes[labels[node]])
}

/// Each node's label, numbered without gaps.
fn label(tree: &PrefixTree, larger: Option<&Pdfa>) -> Vec<usize> {
    let Some(model) = larger else {
        return tree.nodes().map(|node| tree[node].column.index()).collect();
    };
    let mut states = vec![model.initial()];
    for node in tree.nodes().skip(1) {
        let source = states[tree[node].parent];
        states.push(model.step(source, tree[node].symbol).map_or(source, |edge| edge.target));
    }
    let mut labels = HashMap::new();
    let number = |state| {
        let next = labels.len();
        *labels.entry(state).or_insert(next)
    };
    states.into_iter().map(number).collect()
}

/// The state of each label, given the outcomes that follow it.
fn classify(outcomes: &Groups<(Column, f64)>, states: usize, columns: usize) -> Vec<StateId> {
    let total = |label: usize| outcomes[label].iter().map(|outcome| outcome.1).sum::<f64>();
    let mut busiest: Vec<_> = (0..outcomes.key_count()).collect();
    busiest.sort_by_cached_key(|&label| Reverse(Priority(total(label))));
    busiest.truncate(states);

    // The log-probability of each column in each state, with a column's states side by side.
    let states = busiest.len();
    let mut table = vec![UNSEEN_COUNT; columns * states];
    for (state, &label) in busiest.iter().enumerate() {
        outcomes[label].iter().for_each(|&(column, n)| table[column.index() * states + state] += n);
        let total = total(label) + 1.0;
        table[state..].iter_mut().step_by(states).for_each(|cell| *cell = (*cell / total).ln());
    }
    let closest = |label: usize| {
        let mut scores = vec![0.0; states];
        for &(column, count) in &outcomes[label] {
            let logs = &table[column.index() * states..][..states];
            scores.iter_mut().zip(logs).for_each(|(score, log)| *score += count * log);
        }
        StateId::new((0..states).min_by_key(|&state| Priority(-scores[state])).unwrap_or(0))
    };
    let mut classes: Vec<_> = (0..outcomes.key_count()).map(closest).collect();
    busiest.iter().enumerate().for_each(|(state, &label)| classes[label] = StateId::new(state));
    classes
}
