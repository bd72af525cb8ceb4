//! The likeliest ways to and from each place of a drawn model.

use std::iter::successors;

use super::OfModel;
use crate::Symbol;
use crate::export::graph::Graph;

pub struct Paths<'a> {
    graph: &'a Graph,
    /// Each arrow's likeliest symbol.
    symbols: Vec<Symbol>,
    /// For each place, the last arrow of its likeliest prefix and the first of its likeliest ending.
    last: Vec<Option<usize>>,
    first: Vec<Option<usize>>,
}

impl<'a> Paths<'a> {
    pub fn new(subject: &OfModel<'_>, graph: &'a Graph) -> Self {
        let mut likeliest = vec![(Symbol::default(), 0.0); graph.arrows.len()];
        let mut arrow_to = vec![0; graph.places.len()];
        for place in 0..graph.places.len() {
            graph.leaving(place).iter().for_each(|&at| arrow_to[graph.arrows[at].target] = at);
            for edge in subject.ranked_row(place).iter().rev() {
                let cost = edge.probability.ln().abs();
                likeliest[arrow_to[subject.places[&edge.target]]] = (edge.symbol, cost);
            }
        }
        let arcs =
            || graph.arrows.iter().zip(&likeliest).map(|(a, best)| (a.source, a.target, best.1));
        let starts = (0..graph.places.len()).map(|at| if at == 0 { 0.0 } else { f64::INFINITY });
        let stops = subject.states.iter().map(|&state| subject.drawn().stop(state).ln().abs());
        Self {
            graph,
            symbols: likeliest.iter().map(|best| best.0).collect(),
            last: cheapest(starts.collect(), arcs().collect()),
            first: cheapest(
                stops.collect(),
                arcs().map(|(from, to, cost)| (to, from, cost)).collect(),
            ),
        }
    }

    /// The likeliest prefix that leads to a place.
    pub fn prefix(&self, place: usize) -> Vec<Symbol> {
        let back = successors(self.last[place], |&at| self.last[self.graph.arrows[at].source]);
        let mut prefix: Vec<_> = back.map(|arrow| self.symbols[arrow]).collect();
        prefix.reverse();
        prefix
    }

    /// The likeliest trace that takes an arrow. Where no trace can end, it is cut after the arrow.
    pub fn through(&self, arrow: usize) -> Vec<Symbol> {
        let onward = successors(Some(arrow), |&at| self.first[self.graph.arrows[at].target]);
        let mut trace = self.prefix(self.graph.arrows[arrow].source);
        trace.extend(onward.map(|arrow| self.symbols[arrow]));
        trace
    }
}

/// Bellman and Ford's method, which suits a graph this small: the arc that last lowered each cost.
fn cheapest(mut costs: Vec<f64>, arcs: Vec<(usize, usize, f64)>) -> Vec<Option<usize>> {
    let (mut ways, mut improved) = (vec![None; costs.len()], true);
    while std::mem::take(&mut improved) {
        for (arc, &(from, to, cost)) in arcs.iter().enumerate() {
            if costs[from] + cost < costs[to] {
                (costs[to], ways[to], improved) = (costs[from] + cost, Some(arc), true);
            }
        }
    }
    ways
}
