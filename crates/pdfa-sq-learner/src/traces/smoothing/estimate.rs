//! The smoothed probabilities in each context, and what each context gains by them.

use super::counts::Counts;
use super::formula::{Parameters, Smoothing};
use super::strengths::own_strengths;
use crate::traces::contexts::{ContextTree, Rows, SKELETON};

impl Smoothing {
    /// The probabilities.
    pub(in crate::traces) fn rows(&self, tree: &ContextTree) -> Rows {
        let counts = Counts::new(tree, tree.levels.len(), self.exponent);
        let mut probabilities = Vec::<f64>::with_capacity(tree.entries.len());
        let mut backoffs = Vec::with_capacity(tree.contexts.len());
        for (depth, (level, &shared)) in tree.levels.iter().zip(&self.levels).enumerate() {
            let strengths = match depth {
                0 => vec![shared.strength],
                _ => own_strengths(tree, &counts, level, &probabilities, shared),
            };
            let of = |context: usize| Parameters {
                strength: strengths[context - level.contexts.start],
                ..shared
            };
            backoffs.extend(level.contexts.clone().map(|id| of(id).backoff(counts.contexts[id])));
            for id in level.entries.clone() {
                let entry = tree.entries[id];
                let in_parent = *probabilities.get(entry.parent.index()).unwrap_or(&tree.uniform());
                let (outcome, context) = (counts.entries[id], counts.contexts[entry.context]);
                probabilities
                    .push(of(entry.context.index()).probability(outcome, context, in_parent));
            }
        }
        Rows { probabilities, backoffs }
    }

    /// For each context below the skeleton, the nats that it expects to gain over its parent on as
    /// much new data: its expected visits, times its KL divergence from the parent.
    pub(in crate::traces) fn gains(&self, tree: &ContextTree, rows: &Rows) -> Vec<f64> {
        let Rows { probabilities, backoffs } = rows;
        let mut gains = vec![0.0; tree.contexts.len()];
        // The parent's probability of the outcomes that each context has not seen.
        let mut unseen = vec![1.0; tree.contexts.len()];
        for (level, above) in tree.levels[SKELETON + 1..].iter().zip(&self.levels[SKELETON..]) {
            for id in level.entries.clone() {
                let entry = tree.entries[id];
                let (here, in_parent) = (probabilities[id], probabilities[entry.parent]);
                gains[entry.context] += here * (here / in_parent).ln();
                unseen[entry.context] -= in_parent;
            }
            for id in level.contexts.clone() {
                let divergence = gains[id] + unseen[id] * backoffs[id] * backoffs[id].ln();
                // A context is an entry of the level above, whose discount says how much less
                // often it will come again than it has come.
                gains[id] = (tree.contexts[id].weight - above.discount) * divergence.max(0.0);
            }
        }
        gains
    }
}
