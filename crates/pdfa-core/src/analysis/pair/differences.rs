//! Where two models differ most.

use hashbrown::HashSet;

use super::comparison::{Comparison, StatePair};
use super::l1;
use super::product::{START, aligned, is_shared};
use crate::analysis::choices::Choices;
use crate::analysis::single::likeliest::Ranking;
use crate::analysis::solver::times;
use crate::analysis::{AnalysisError, Paths, cost};
use crate::{Alphabet, Pdfa, Scorer, StateId, Symbol};

/// The traces of each model that are looked at: at first, and if those do not settle it.
const TRACES: [usize; 2] = [2_000, 50_000];
const MAX_WORK: usize = 20_000_000;

/// A trace that two models give different probabilities.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceDifference {
    /// The trace, in the symbols of [`TraceDifferences::alphabet`].
    pub symbols: Vec<Symbol>,
    /// Its probability under the first model, and under the second.
    pub probabilities: [f64; 2],
}

impl TraceDifference {
    /// The absolute difference.
    pub fn size(&self) -> f64 {
        (self.probabilities[0] - self.probabilities[1]).abs()
    }
}

/// The traces whose probabilities differ most between two models.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceDifferences {
    /// The first model's symbols, and then the others of the second.
    pub alphabet: Alphabet,
    /// The largest difference first.
    pub traces: Vec<TraceDifference>,
    /// No other trace differs by more than this. It is at most the last difference listed, unless
    /// the models are so alike, or so spread out, that the search reached its limit of work.
    pub others_at_most: f64,
}

impl TraceDifferences {
    /// Finds up to `count` traces. A difference is at most the larger probability, so this goes
    /// through both models' traces, likeliest first, until the rest cannot matter.
    pub fn new(first: &Pdfa, second: &Pdfa, count: usize) -> Result<Self, AnalysisError> {
        let models = [first, &aligned(first, second)];
        let (choices, scorers) =
            ([Choices::of(models[0])?, Choices::of(models[1])?], models.map(Scorer::new));
        let mut found = Self {
            alphabet: models[1].alphabet().clone(),
            traces: Vec::new(),
            others_at_most: 0.0,
        };
        for wanted in TRACES.map(|traces| traces.max(count.saturating_add(1))) {
            let rankings =
                [0, 1].map(|side| Ranking::new(&choices[side], models[side].initial(), wanted));
            if found.search(rankings, wanted, &scorers, count) {
                break;
            }
        }
        Ok(found)
    }

    /// Starts afresh, with up to `wanted` traces of each model. Tells whether the rest cannot matter.
    fn search(
        &mut self,
        mut rankings: [Ranking<'_>; 2],
        wanted: usize,
        scorers: &[Scorer<'_>; 2],
        count: usize,
    ) -> bool {
        let (mut ahead, mut left) = (rankings.each_mut().map(Iterator::next), [wanted - 1; 2]);
        let (traces, mut seen, mut dropped) = (&mut self.traces, HashSet::new(), 0.0);
        traces.clear();
        loop {
            let next = ahead
                .each_ref()
                .map(|trace| trace.as_ref().map_or(0.0, |trace| trace.log_probability.exp()));
            let side = usize::from(next[1] > next[0]);
            let floor = traces.last().filter(|_| traces.len() == count).map(TraceDifference::size);
            let is_settled = count == 0 || next[side] <= floor.unwrap_or(0.0);
            let may_go_on = !is_settled && left[side] > 0 && rankings[side].work < MAX_WORK;
            let Some(trace) = ahead[side].take().filter(|_| may_go_on) else {
                self.others_at_most = next[side].max(dropped);
                return is_settled;
            };
            (ahead[side], left[side]) = (rankings[side].next(), left[side] - 1);
            let probabilities =
                scorers.each_ref().map(|scorer| scorer.log_probability(&trace.symbols).exp());
            let found = TraceDifference { symbols: trace.symbols, probabilities };
            // A long product of probabilities has rounding errors of its own.
            if found.size() > 1e-12 * next[side] && seen.insert(found.symbols.clone()) {
                let place = traces.partition_point(|other| other.size() >= found.size());
                traces.insert(place, found);
                let surplus = traces.drain(count.min(traces.len())..);
                dropped = surplus.map(|last| last.size()).fold(dropped, f64::max);
            }
        }
    }
}

/// Two states that one prefix leads to, and whose next steps differ.
#[derive(Clone, Debug, PartialEq)]
pub struct StateDifference {
    /// The states, and how often each model's traces come to them.
    pub pair: StatePair,
    /// The likeliest prefix that leads there, in the first model's symbols.
    pub prefix: Vec<Symbol>,
    /// The Hellinger distance between the two next-step distributions, from 0 to 1.
    pub distance: f64,
}

impl Comparison {
    /// Up to `count` pairs of states, ranked by their mean visits times their squared distance.
    pub fn differing_states(&self, count: usize) -> Result<Vec<StateDifference>, AnalysisError> {
        let choices = &self.product.choices;
        // 1 − Σ √(pq) over a node's next step. A tree's parts come before the tree, and every
        // tree is done before the pairs, which may be older than the trees that they use.
        let mut squares = vec![0.0; choices.nodes().len()];
        let pair_nodes = self.product.pairs.iter().map(|pair| pair.0);
        for node in choices.nodes().chain(pair_nodes.clone()) {
            let differing = choices.outcomes(node).filter(|&weights| !l1::is_rounding(weights));
            let own = differing.map(|[p, q]| (p.sqrt() - q.sqrt()).powi(2) / 2.0);
            let trees = choices.branches(node).iter().filter(|branch| branch.symbol().is_none());
            let below = trees.map(|tree| {
                tree.weights[0].sqrt() * tree.weights[1].sqrt() * squares[tree.target.index()]
            });
            squares[node.index()] = own.chain(below).sum();
        }
        let mut ranked: Vec<_> = (pair_nodes.zip(self.pairs()?))
            .map(|(node, pair)| (node, pair, squares[node.index()]))
            .filter(|&(_, _, square)| square > 0.0)
            .collect();
        let weight = |&(_, pair, square): &(StateId, StatePair, f64)| {
            times(pair.visits[0] + pair.visits[1], square)
        };
        let order = |a: &(StateId, _, f64), b: &(StateId, _, f64)| {
            weight(b).total_cmp(&weight(a)).then(b.2.total_cmp(&a.2)).then(a.0.cmp(&b.0))
        };
        if count < ranked.len() {
            ranked.select_nth_unstable_by(count, order);
            ranked.truncate(count);
        }
        ranked.sort_by(order);

        let mut sought: HashSet<StateId> = ranked.iter().map(|entry| entry.0).collect();
        let arcs = |node| {
            let shared = choices.branches(node).iter().filter(|branch| is_shared(branch.weights));
            shared.map(|to| (to.target, to.weights.map(cost).iter().sum(), to.symbol()))
        };
        let paths = Paths::from_start(START, squares.len(), arcs, |node, _| {
            sought.remove(&node);
            !sought.is_empty()
        });
        let describe = |(node, pair, square): (StateId, StatePair, f64)| {
            let prefix = paths.prefix(node).into_iter().flatten().collect();
            StateDifference { pair, prefix, distance: square.sqrt().min(1.0) }
        };
        Ok(ranked.into_iter().map(describe).collect())
    }
}
