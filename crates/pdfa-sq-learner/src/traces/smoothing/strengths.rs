//! A strength for each context.
//!
//! In one level, many contexts are just like their parents and a few are far from them. So each
//! frequent context weighs some multiples of the level's strength by their marginal likelihood.

use pdfa_core::internal::Groups;

use super::counts::Counts;
use super::formula::Parameters;
use crate::traces::constants::smoothing::{MIN_TELLING_COUNT, STRENGTH_FACTORS};
use crate::traces::contexts::{ContextTree, Level};
use crate::traces::rising::RisingProduct;
use crate::traces::tables::EntryId;

/// The strength of each context of a level, given the probabilities in the levels above.
pub(super) fn own_strengths(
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
        if all.observations < MIN_TELLING_COUNT {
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
