//! Likeliest paths, by Dijkstra's method on the costs −ln p.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::StateId;
use crate::internal::{Groups, Priority};

/// −ln p. It is never negative, not even −0.
pub(in crate::analysis) fn cost(probability: f64) -> f64 {
    (-probability.ln()).max(0.0).abs()
}

/// Lowers each node's cost to the least that some path gives it, and tells the label of that path's
/// last arc. `go_on` hears of each node when its cost is final, cheapest first, and may end the search.
pub(in crate::analysis) fn cheapest<Label: Copy, Arcs: Iterator<Item = (StateId, f64, Label)>>(
    costs: &mut [f64],
    arcs: impl Fn(StateId) -> Arcs,
    mut go_on: impl FnMut(StateId, f64) -> bool,
) -> Vec<Option<Label>> {
    let mut labels = vec![None; costs.len()];
    let sources = costs.iter().enumerate().filter(|(_, cost)| cost.is_finite());
    let mut open: BinaryHeap<_> =
        sources.map(|(node, &cost)| Reverse((Priority(cost), StateId::new(node)))).collect();
    while let Some(Reverse((Priority(so_far), node))) = open.pop() {
        if so_far > costs[node.index()] {
            continue;
        }
        if !go_on(node, so_far) {
            break;
        }
        for (next, step, label) in arcs(node) {
            if so_far + step < costs[next.index()] {
                (costs[next.index()], labels[next.index()]) = (so_far + step, Some(label));
                open.push(Reverse((Priority(so_far + step), next)));
            }
        }
    }
    labels
}

/// The cost of each node's likeliest way to a stop, and the label of its first arc, if it has one.
/// An arc is its source, target, probability and label.
pub(in crate::analysis) fn likeliest_endings<Label: Copy>(
    stops: impl Iterator<Item = f64>,
    arcs: impl Iterator<Item = (StateId, StateId, f64, Label)> + Clone,
) -> (Vec<f64>, Vec<Option<Label>>) {
    let mut costs: Vec<f64> = stops.map(cost).collect();
    let reversed = arcs.map(|(source, target, p, label)| (target.index(), (source, p, label)));
    let into = Groups::new(costs.len(), reversed);
    let arcs =
        |node: StateId| into[node.index()].iter().map(|&(to, p, label)| (to, cost(p), label));
    let labels = cheapest(&mut costs, arcs, |_, _| true);
    (costs, labels)
}
