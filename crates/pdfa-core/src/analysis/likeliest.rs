//! The likeliest traces, in order.
//!
//! One search backwards from the stops finds each node's likeliest ending. Every other trace
//! follows an earlier one for a while, takes a detour, and then ends in the likeliest way. So ties
//! and cycles cost nothing extra.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use super::AnalysisError;
use super::choices::Choices;
use super::flow::choices;
use crate::{Pdfa, StateId, Symbol};

/// A trace, and how likely it is.
#[derive(Clone, Debug, PartialEq)]
pub struct LikelyTrace {
    /// The trace.
    pub symbols: Vec<Symbol>,
    /// The natural logarithm of its probability.
    pub log_probability: f64,
}

impl Pdfa {
    /// The `count` likeliest traces that end, likeliest first; fewer if there are no more.
    pub fn likeliest_traces(&self, count: usize) -> Result<Vec<LikelyTrace>, AnalysisError> {
        Ok(Ranking::new(self, count)?.collect())
    }
}

/// −ln p. It is never negative, not even −0, so its bits order as it does.
pub(super) fn cost(probability: f64) -> f64 {
    (-probability.ln()).max(0.0).abs()
}

/// Dijkstra's method. Lowers each node's cost to the least that some path gives it, and tells
/// the label of that path's last arc.
pub(super) fn cheapest<Label: Copy, Arcs: Iterator<Item = (StateId, f64, Label)>>(
    costs: &mut [f64],
    arcs: impl Fn(StateId) -> Arcs,
) -> Vec<Option<Label>> {
    let mut labels = vec![None; costs.len()];
    let sources = costs.iter().enumerate().filter(|(_, cost)| cost.is_finite());
    let mut open: BinaryHeap<_> =
        sources.map(|(node, cost)| Reverse((cost.to_bits(), StateId::new(node)))).collect();
    while let Some(Reverse((bits, node))) = open.pop() {
        let so_far = f64::from_bits(bits);
        if so_far > costs[node.index()] {
            continue;
        }
        for (next, step, label) in arcs(node) {
            if so_far + step < costs[next.index()] {
                (costs[next.index()], labels[next.index()]) = (so_far + step, Some(label));
                open.push(Reverse(((so_far + step).to_bits(), next)));
            }
        }
    }
    labels
}

/// Where a trace parts from an earlier one.
struct Detour {
    /// The earlier trace, and how many of its symbols this one shares.
    earlier: usize,
    shared: usize,
    /// The symbol that it takes there, if that is settled yet, and the node after. `None` stops.
    turn: Option<(Option<Symbol>, StateId)>,
    /// The cost up to that node.
    cost: f64,
}

/// Gives a model's traces, likeliest first.
pub(super) struct Ranking {
    choices: Choices<1>,
    /// The cost of each node's likeliest ending, and the branch that it starts with, if any.
    costs: Vec<f64>,
    ways: Vec<Option<u32>>,
    /// By the bits of the whole trace's cost, and then by age. No more are kept than are wanted.
    detours: BTreeMap<(u64, usize), Detour>,
    wanted: usize,
    given: Vec<Vec<Symbol>>,
    /// The number of detours looked at.
    pub work: usize,
}

impl Ranking {
    pub fn new(model: &Pdfa, wanted: usize) -> Result<Self, AnalysisError> {
        let choices = choices(model)?;
        // The branches into node i are `into[starts[i]..starts[i + 1]]`: source, place and cost.
        let mut starts = vec![0u32; choices.nodes().len() + 1];
        for branch in choices.nodes().flat_map(|node| choices.branches(node)) {
            starts[branch.target.index()] += 1;
        }
        (1..starts.len()).for_each(|node| starts[node] += starts[node - 1]);
        let mut into = vec![(StateId::default(), 0, 0.0); starts[starts.len() - 1] as usize];
        for node in choices.nodes() {
            for (branch, place) in choices.branches(node).iter().zip(0..) {
                let start = &mut starts[branch.target.index()];
                *start -= 1;
                into[*start as usize] = (node, place, cost(branch.weights[0]));
            }
        }
        let mut costs: Vec<_> = choices.nodes().map(|node| cost(choices.stop(node)[0])).collect();
        let ways = cheapest(&mut costs, |target| {
            let span = starts[target.index()] as usize..starts[target.index() + 1] as usize;
            into[span].iter().map(|&(node, place, cost)| (node, cost, place))
        });
        let (detours, given) = (BTreeMap::new(), vec![Vec::new()]);
        let mut ranking = Self { choices, costs, ways, detours, wanted, given, work: 0 };
        let turn = Some((None, model.initial()));
        ranking.offer(Detour { earlier: 0, shared: 0, turn, cost: 0.0 });
        Ok(ranking)
    }

    /// Whether a trace from this state can end.
    pub fn can_end(&self, state: StateId) -> bool {
        self.costs[state.index()].is_finite()
    }

    fn offer(&mut self, detour: Detour) {
        self.work += 1;
        let total = detour.cost + detour.turn.map_or(0.0, |(_, node)| self.costs[node.index()]);
        let key = (total.to_bits(), self.work);
        let has_room = self.detours.len() < self.wanted;
        let is_better = || self.detours.last_key_value().is_some_and(|(last, _)| key < *last);
        if total.is_finite() && (has_room || is_better()) {
            self.detours.insert(key, detour);
            if !has_room {
                self.detours.pop_last();
            }
        }
    }

    /// Offers each of a node's branches but the one `taken`.
    fn offer_branches(
        &mut self,
        node: StateId,
        taken: Option<usize>,
        (earlier, shared): (usize, usize),
        so_far: f64,
    ) {
        for place in (0..self.choices.branches(node).len()).filter(|&place| Some(place) != taken) {
            let branch = self.choices.branches(node)[place];
            let turn = Some((branch.symbol(), branch.target));
            self.offer(Detour { earlier, shared, turn, cost: so_far + cost(branch.weights[0]) });
        }
    }
}

impl Iterator for Ranking {
    type Item = LikelyTrace;

    fn next(&mut self) -> Option<LikelyTrace> {
        let ((total, _), Detour { earlier, shared, mut turn, cost: mut so_far }) =
            self.detours.pop_first()?;
        self.wanted -= 1;
        let mut symbols = self.given[earlier][..shared].to_vec();
        self.work += shared;
        while let Some((symbol, node)) = turn.take() {
            symbols.extend(symbol);
            let (earlier, shared) = (self.given.len(), symbols.len());
            let Some(way) = self.ways[node.index()] else {
                self.offer_branches(node, None, (earlier, shared), so_far);
                break;
            };
            let stopping = so_far + cost(self.choices.stop(node)[0]);
            self.offer(Detour { earlier, shared, turn: None, cost: stopping });
            self.offer_branches(node, Some(way as usize), (earlier, shared), so_far);
            let branch = self.choices.branches(node)[way as usize];
            so_far += cost(branch.weights[0]);
            turn = Some((branch.symbol(), branch.target));
        }
        self.given.push(symbols.clone());
        Some(LikelyTrace { symbols, log_probability: 0.0 - f64::from_bits(total) })
    }
}
