//! The smoothed probabilities in each context.

use pdfa_core::internal::Groups;

use super::counts::Counts;
use super::{Parameters, Smoothing};
use crate::traces::constants::*;
use crate::traces::contexts::{ContextTree, EntryId, Level, Rows};
use crate::traces::dirichlet::RisingProduct;

impl Smoothing {
    /// The probabilities.
    pub fn rows(&self, tree: &ContextTree) -> Rows {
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
        let discounts = self.levels.iter().map(|level| level.discount).collect();
        Rows { probabilities, backoffs, discounts }
    }
}

/// The strength of each context of a level, given the probabilities in the levels above.
///
/// In one level, many contexts are just like their parents and a few are far from them. So each
/// frequent context weighs some multiples of the level's strength by their marginal likelihood.
fn own_strengths(
    tree: &ContextTree,
    counts: &Counts,
    level: &Level,
    probabilities: &[f64],
    Parameters { strength, discount }: Parameters,
) -> Vec<f64> {
    let row =
        |id: usize| (tree.entries[id].context.index() - level.contexts.start, EntryId::new(id));
    let rows = Groups::new(level.contexts.len(), level.entries.clone().map(row));
    let own = |(row, context): (usize, usize)| {
        let all = counts.contexts[context];
        if strength == 0.0 || all.observations < MIN_COUNT_TO_COMPARE {
            return strength;
        }
        let options = STRENGTH_FACTORS.map(|factor| factor * strength);
        let logs = options.map(|option| {
            let (mut product, mut normaliser) = (RisingProduct::ONE, RisingProduct::ONE);
            let (mut tables, mut total) = (0.0, 0.0);
            for &id in &rows[row] {
                let in_parent = probabilities[tree.entries[id].parent.index()];
                let observations = counts.entries[id].observations.round();
                // An outcome's first observation comes from the parent, and the others from either.
                product.rise((option + discount * tables) * in_parent, 1.0);
                let shared = (option + discount * all.tables) * in_parent;
                product.rise(1.0 - discount + shared, observations - 1.0);
                (tables, total) = (tables + counts.entries[id].tables, total + observations);
            }
            normaliser.rise(option, total);
            product.ln_over(normaliser)
        });
        // The θ for which the parent's weight, θ / (N + θ), equals its posterior mean.
        let greatest = logs.into_iter().fold(f64::MIN, f64::max);
        let (mut parent_weight, mut own_weight) = (0.0, 0.0);
        for (log, option) in logs.into_iter().zip(options) {
            let weight = (log - greatest).exp() / (option + all.observations);
            (parent_weight, own_weight) = (parent_weight + weight * option, own_weight + weight);
        }
        parent_weight / own_weight
    };
    level.contexts.clone().enumerate().map(own).collect()
}
