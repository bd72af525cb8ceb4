//! The pairs of states at which two models differ most.

use hashbrown::HashSet;

use super::comparison::{Comparison, StatePair};
use super::product::START;
use crate::analysis::AnalysisError;
use crate::automaton::solver::times;
use crate::automaton::solver::{Paths, cost};
use crate::{StateId, Symbol};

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
        let squares = self.squared_distances();
        let mut ranked: Vec<_> = (self.pairs.iter().zip(self.pairs()?))
            .map(|(&(node, _), pair)| (node, pair, squares[node.index()]))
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
            self.shared(node).map(|to| (to.target, to.weights.map(cost).iter().sum(), to.symbol()))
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

    /// For each node, 1 − Σ √(pq) over the next step.
    fn squared_distances(&self) -> Vec<f64> {
        let mut squares = vec![0.0; self.choices.nodes().len()];
        // A tree's parts come before the tree. The pairs are done once more at the end, since they
        // may be older than the trees that they use.
        for node in self.choices.nodes().chain(self.pairs.iter().map(|pair| pair.0)) {
            let own = self.differing(node).map(|[p, q]| (p.sqrt() - q.sqrt()).powi(2) / 2.0);
            let trees = self.shared(node).filter(|branch| branch.symbol().is_none());
            let below = trees.map(|tree| {
                tree.weights[0].sqrt() * tree.weights[1].sqrt() * squares[tree.target.index()]
            });
            squares[node.index()] = own.chain(below).sum();
        }
        squares
    }
}
