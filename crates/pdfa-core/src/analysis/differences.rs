//! Where two models differ most.

use hashbrown::HashSet;

use super::likeliest::{Ranking, cheapest, cost};
use super::product::{START, is_shared};
use super::{AnalysisError, Comparison, StatePair, l1, times};
use crate::{Alphabet, Pdfa, Scorer, StateId, Symbol};

/// The most traces of each model that are looked at, unless more differences are asked for.
const MAX_TRACES: usize = 50_000;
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
        let mut alphabet = first.alphabet().clone();
        let to_union: Vec<_> =
            second.alphabet().names().map(|name| alphabet.intern(name)).collect();
        let unknown = Symbol::new(second.alphabet().len());
        let to_second: Vec<_> =
            alphabet.names().map(|name| second.alphabet().get(name).unwrap_or(unknown)).collect();
        let rename = |trace: &[Symbol], names: &[Symbol]| -> Vec<Symbol> {
            trace.iter().map(|symbol| names[symbol.index()]).collect()
        };
        let scorers = [first, second].map(Scorer::new);
        let wanted = MAX_TRACES.max(count.saturating_add(1));
        let mut sides = [Side::new(first, wanted)?, Side::new(second, wanted)?];
        let (mut traces, mut seen) = (Vec::<TraceDifference>::new(), HashSet::new());
        let mut dropped = 0.0;
        loop {
            let side = usize::from(sides[1].next_probability() > sides[0].next_probability());
            let ceiling = sides[side].next_probability();
            let floor = traces.last().filter(|_| traces.len() == count).map(TraceDifference::size);
            let is_settled = count == 0 || ceiling <= floor.unwrap_or(0.0);
            let Some(trace) = sides[side].next().filter(|_| !is_settled) else {
                return Ok(Self { alphabet, traces, others_at_most: ceiling.max(dropped) });
            };
            let symbols = if side == 0 { trace } else { rename(&trace, &to_union) };
            if !seen.insert(symbols.clone()) {
                continue;
            }
            let probabilities = [
                scorers[0].log_probability(&symbols).exp(),
                scorers[1].log_probability(&rename(&symbols, &to_second)).exp(),
            ];
            let found = TraceDifference { symbols, probabilities };
            // A long product of probabilities has rounding errors of its own.
            if found.size() > 1e-12 * ceiling {
                let place = traces.partition_point(|other| other.size() >= found.size());
                traces.insert(place, found);
                dropped = traces
                    .drain(count.min(traces.len())..)
                    .map(|last| last.size())
                    .fold(dropped, f64::max);
            }
        }
    }
}

/// One model's traces, for as long as the limits allow.
struct Side {
    ranking: Ranking,
    ahead: Option<super::LikelyTrace>,
    left: usize,
}

impl Side {
    fn new(model: &Pdfa, wanted: usize) -> Result<Self, AnalysisError> {
        let mut ranking = Ranking::new(model, wanted)?;
        Ok(Self { ahead: ranking.next(), ranking, left: wanted - 1 })
    }

    fn next_probability(&self) -> f64 {
        self.ahead.as_ref().map_or(0.0, |trace| trace.log_probability.exp())
    }

    fn next(&mut self) -> Option<Vec<Symbol>> {
        self.left = self.left.checked_sub(1).filter(|_| self.ranking.work < MAX_WORK)?;
        std::mem::replace(&mut self.ahead, self.ranking.next()).map(|trace| trace.symbols)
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
        ranked.sort_by(|a, b| weight(b).total_cmp(&weight(a)).then(b.2.total_cmp(&a.2)));
        ranked.truncate(count);

        let mut costs = vec![f64::INFINITY; squares.len()];
        costs[START.index()] = 0.0;
        let ways_in = cheapest(&mut costs, |node| {
            let shared = choices.branches(node).iter().filter(|branch| is_shared(branch.weights));
            shared.map(move |branch| {
                (branch.target, branch.weights.map(cost).iter().sum(), (node, branch.symbol()))
            })
        });
        let describe = |(node, pair, square): (StateId, StatePair, f64)| {
            let way = std::iter::successors(ways_in[node.index()], |way| ways_in[way.0.index()]);
            let mut prefix: Vec<Symbol> = way.filter_map(|way| way.1).collect();
            prefix.reverse();
            StateDifference { pair, prefix, distance: square.sqrt().min(1.0) }
        };
        Ok(ranked.into_iter().map(describe).collect())
    }
}
