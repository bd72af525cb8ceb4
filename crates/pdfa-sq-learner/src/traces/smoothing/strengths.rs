//! A strength for each context, by empirical Bayes.
//!
//! In one level, many contexts are just like their parents and a few are far from them. So the
//! level's strength is replaced by a mixture of multiples of it, whose shares are fitted by EM.

use super::counts::Counts;
use super::formula::{Count, Parameters};
use crate::traces::constants::smoothing::{EM_ROUNDS, MIN_TELLING_COUNT, STRENGTH_FACTORS};
use crate::traces::contexts::{ContextTree, Level};
use crate::traces::rising::RisingProduct;

/// A value for each strength in the mixture.
type PerStrength<T> = [T; STRENGTH_FACTORS.len()];

/// The marginal likelihood of one context's counts under each strength, while it is worked out.
struct Marginal {
    /// The context's place in its level.
    row: usize,
    products: PerStrength<RisingProduct>,
    so_far: Count,
}

/// The strength of each context of a level, given the probabilities in the levels above.
pub(super) fn own_strengths(
    tree: &ContextTree,
    counts: &Counts,
    level: &Level,
    probabilities: &[f64],
    Parameters { strength, discount }: Parameters,
) -> Vec<f64> {
    let options = STRENGTH_FACTORS.map(|factor| factor * strength);
    let totals = &counts.contexts[level.contexts.clone()];
    let (mut marginals, mut places) = (Vec::new(), vec![None; totals.len()]);
    for row in (0..totals.len()).filter(|&row| totals[row].observations >= MIN_TELLING_COUNT) {
        places[row] = Some(marginals.len() as u32);
        marginals.push(Marginal {
            row,
            products: [RisingProduct::ONE; _],
            so_far: Count::default(),
        });
    }
    for id in level.entries.clone() {
        let (entry, count) = (tree.entries[id], counts.entries[id]);
        let row = entry.context.index() - level.contexts.start;
        let Some(place) = places[row] else { continue };
        let Marginal { products, so_far, .. } = &mut marginals[place as usize];
        let (in_parent, observations) =
            (probabilities[entry.parent.index()], count.observations.round());
        // The outcome's first observation comes from the parent, and the others from either.
        for (product, option) in products.iter_mut().zip(options) {
            product.rise((option + discount * so_far.tables) * in_parent, 1.0);
            let shared = (option + discount * totals[row].tables) * in_parent;
            product.rise(1.0 - discount + shared, observations - 1.0);
        }
        so_far.tables += count.tables;
        so_far.observations += observations;
    }
    let likelihoods: Vec<_> = marginals.iter().map(|marginal| marginal.finish(options)).collect();
    let mut shares = [1.0; _];
    for _ in 0..EM_ROUNDS {
        // Each share starts from a pseudo-count, which keeps it above 0.
        shares = likelihoods.iter().fold([0.3; _], |sums: PerStrength<f64>, likelihoods| {
            let posterior = posterior(&shares, likelihoods);
            std::array::from_fn(|option| sums[option] + posterior[option])
        });
    }
    let mut strengths = vec![strength; totals.len()];
    for (marginal, likelihoods) in marginals.iter().zip(&likelihoods) {
        // The θ for which the parent's weight, θ / (N + θ), equals its posterior mean.
        let (mut parent_weight, mut own_weight) = (0.0, 0.0);
        for (chance, option) in posterior(&shares, likelihoods).into_iter().zip(options) {
            parent_weight += chance * option / (option + marginal.so_far.observations);
            own_weight += chance / (option + marginal.so_far.observations);
        }
        strengths[marginal.row] = parent_weight / own_weight;
    }
    strengths
}

impl Marginal {
    /// The likelihoods, relative to the greatest.
    fn finish(&self, options: PerStrength<f64>) -> PerStrength<f64> {
        let logs: PerStrength<f64> = std::array::from_fn(|option| {
            let mut normaliser = RisingProduct::ONE;
            normaliser.rise(options[option], self.so_far.observations);
            self.products[option].ln_over(normaliser)
        });
        let greatest = logs.into_iter().fold(f64::MIN, f64::max);
        logs.map(|log| (log - greatest).exp())
    }
}

fn posterior(shares: &PerStrength<f64>, likelihoods: &PerStrength<f64>) -> PerStrength<f64> {
    let joint: PerStrength<f64> =
        std::array::from_fn(|option| shares[option] * likelihoods[option]);
    let scale = 1.0 / joint.iter().sum::<f64>();
    joint.map(|joint| joint * scale)
}
