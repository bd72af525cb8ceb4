//! Likeliest paths, by Dijkstra's method on the costs −ln p.
//!
//! It is written by hand to start from many nodes at once, and to walk its callers' own tables.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use crate::StateId;
use crate::internal::{Groups, Priority};

/// −ln p. It is never negative, not even −0.
pub(crate) fn cost(probability: f64) -> f64 {
    (-probability.ln()).max(0.0).abs()
}

/// A cheapest path for each node: from a start to it, or from it to a stop. Each arc has a label.
#[derive(Clone, Debug)]
pub(crate) struct Paths<Label> {
    /// The cost of each node's path, which is infinite if it has none.
    pub costs: Vec<f64>,
    /// Each node's neighbour on its path, and the label of the arc between them.
    links: Vec<Option<(StateId, Label)>>,
}

impl<Label: Copy> Paths<Label> {
    /// The paths from `start` in a graph of `size` nodes. `arcs` gives the target, cost and label of
    /// each arc out of a node. `go_on` hears of each node when its cost is final, cheapest first, and
    /// may end the search.
    pub fn from_start<Arcs: Iterator<Item = (StateId, f64, Label)>>(
        start: StateId,
        size: usize,
        arcs: impl Fn(StateId) -> Arcs,
        go_on: impl FnMut(StateId, f64) -> bool,
    ) -> Self {
        let mut costs = vec![f64::INFINITY; size];
        costs[start.index()] = 0.0;
        Self::search(costs, arcs, go_on)
    }

    /// The paths to a stop, given each node's probability of stopping, and the source, target,
    /// probability and label of each arc.
    pub fn to_stops(
        stops: impl Iterator<Item = f64>,
        arcs: impl Iterator<Item = (StateId, StateId, f64, Label)> + Clone,
    ) -> Self {
        let costs: Vec<f64> = stops.map(cost).collect();
        let reversed = arcs.map(|(source, target, p, label)| (target.index(), (source, p, label)));
        let into = Groups::new(costs.len(), reversed);
        let arcs =
            |node: StateId| into[node.index()].iter().map(|&(to, p, label)| (to, cost(p), label));
        Self::search(costs, arcs, |_, _| true)
    }

    /// Searches outwards from the nodes whose `costs` are finite.
    fn search<Arcs: Iterator<Item = (StateId, f64, Label)>>(
        mut costs: Vec<f64>,
        arcs: impl Fn(StateId) -> Arcs,
        mut go_on: impl FnMut(StateId, f64) -> bool,
    ) -> Self {
        let mut links = vec![None; costs.len()];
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
                    (costs[next.index()], links[next.index()]) =
                        (so_far + step, Some((node, label)));
                    open.push(Reverse((Priority(so_far + step), next)));
                }
            }
        }
        Self { costs, links }
    }

    /// The labels on the way from a node to its stop.
    pub fn ending(&self, node: StateId) -> impl Iterator<Item = Label> {
        let links =
            std::iter::successors(self.links[node.index()], |link| self.links[link.0.index()]);
        links.map(|link| link.1)
    }

    /// The labels on the way from the start to a node.
    pub fn prefix(&self, node: StateId) -> Vec<Label> {
        let mut labels: Vec<_> = self.ending(node).collect();
        labels.reverse();
        labels
    }
}
