//! The likeliest traces, in order.
//!
//! One search backwards from the stops finds each node's likeliest ending. Every other trace
//! follows an earlier one for a while, takes a detour, and then ends in the likeliest way. So ties
//! and cycles cost nothing extra.

use std::collections::{BTreeMap, BinaryHeap};

use crate::analysis::AnalysisError;
use crate::analysis::choices::Choices;
use crate::automaton::solver::{Paths, cost};
use crate::internal::Priority;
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
        Ok(Ranking::new(&Choices::of(self)?, self.initial(), count).collect())
    }

    /// For each state, by its index, whether no trace from there can end.
    pub fn endless_states(&self) -> Result<Vec<bool>, AnalysisError> {
        let choices = Choices::of(self)?;
        let costs = endings(&choices, &Vec::from_iter(choices.nodes())).costs;
        Ok(costs[..self.state_count()].iter().map(|cost| cost.is_infinite()).collect())
    }
}

/// The nodes that the `wanted` likeliest traces can pass. Each state that can stop gives one trace,
/// and a node that is dearer to reach than `wanted` such traces is on none of the likeliest.
fn within_reach(choices: &Choices<1>, start: StateId, wanted: usize) -> Vec<StateId> {
    if wanted >= choices.nodes().len() / 16 {
        return choices.nodes().collect();
    }
    let (mut nodes, mut best) = (Vec::new(), BinaryHeap::new());
    best.extend(std::iter::repeat_n(Priority(f64::INFINITY), wanted));
    let arcs = |node| choices.branches(node).iter().map(|to| (to.target, cost(to.weights[0]), ()));
    Paths::from_start(start, choices.nodes().len(), arcs, |node, so_far| {
        nodes.push(node);
        best.push(Priority(so_far + cost(choices.stop(node)[0])));
        best.pop();
        best.peek().is_some_and(|dearest| so_far <= dearest.0)
    });
    nodes
}

/// Each node's likeliest ending by way of these nodes. A label is the place of a branch in its row.
fn endings(choices: &Choices<1>, nodes: &[StateId]) -> Paths<u32> {
    let mut stops = vec![0.0; choices.nodes().len()];
    nodes.iter().for_each(|&node| stops[node.index()] = choices.stop(node)[0]);
    let arcs = nodes.iter().flat_map(|&node| {
        let branches = choices.branches(node).iter().zip(0..);
        branches.map(move |(branch, place)| (node, branch.target, branch.weights[0], place))
    });
    Paths::to_stops(stops.into_iter(), arcs)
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
pub(in crate::analysis) struct Ranking<'a> {
    choices: &'a Choices<1>,
    endings: Paths<u32>,
    /// By the whole trace's cost, and then by age. No more are kept than are wanted.
    detours: BTreeMap<(Priority, usize), Detour>,
    wanted: usize,
    given: Vec<Vec<Symbol>>,
    /// The number of detours looked at.
    pub work: usize,
}

impl<'a> Ranking<'a> {
    pub fn new(choices: &'a Choices<1>, start: StateId, wanted: usize) -> Self {
        let endings = endings(choices, &within_reach(choices, start, wanted));
        let (detours, given) = (BTreeMap::new(), vec![Vec::new()]);
        let mut ranking = Self { choices, endings, detours, wanted, given, work: 0 };
        let turn = Some((None, start));
        ranking.offer(Detour { earlier: 0, shared: 0, turn, cost: 0.0 });
        ranking
    }

    fn offer(&mut self, detour: Detour) {
        self.work += 1;
        let rest = detour.turn.map_or(0.0, |(_, node)| self.endings.costs[node.index()]);
        let total = detour.cost + rest;
        let key = (Priority(total), self.work);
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

impl Iterator for Ranking<'_> {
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
            let Some(way) = self.endings.ending(node).next() else {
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
        Some(LikelyTrace { symbols, log_probability: 0.0 - total.0 })
    }
}
