//! Fitting θ and d, by leaving out one observation at a time.

use super::counts::{Counts, Packed};
use super::{Parameters, Smoothing};
use crate::traces::constants::*;
use crate::traces::contexts::{ContextTree, EntryId, ROOT, SKELETON};
use pdfa_core::job::checkpoint;

/// How well some parameters predict observations that they have not seen.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub log_likelihood: f64,
    /// By how much that beats the parameters before, if those had one level fewer. Else 0.
    pub gain: f64,
}

/// Left-out observations.
struct LeftOut {
    /// Each one's counts, from its own level up to level 0.
    counts: Vec<Packed>,
    /// Each one's number of levels, and the weight that it stands for.
    cases: Vec<(usize, f64)>,
    uniform: f64,
}

/// Takes about `wanted` items at even gaps, the heavier with the greater chance. Gives for each
/// item 1 over its chance, or 0 if it is not taken.
fn systematic_sample(weights: &[f64], wanted: f64) -> impl Iterator<Item = f64> {
    let stride = weights.iter().sum::<f64>() / wanted;
    let (least_chance, mut owed) = (wanted / 3.0 / weights.len() as f64, 0.5);
    weights.iter().map(move |weight| {
        let chance = (weight / stride).max(least_chance).min(1.0);
        owed += chance;
        let is_taken = owed >= 1.0;
        owed -= if is_taken { 1.0 } else { 0.0 };
        if is_taken { 1.0 / chance } else { 0.0 }
    })
}

/// The entries whose observations are to be left out, each with the weight that it stands for.
///
/// Whole contexts are taken, because the errors within one context nearly cancel. Their entries
/// are thinned only if there are very many.
fn choose(tree: &ContextTree, counts: &Counts) -> Vec<(EntryId, f64)> {
    let mut weights = vec![0.0; tree.contexts.len()];
    tree.entries.iter().zip(&counts.own).for_each(|(entry, own)| weights[entry.context] += own);
    let factors: Vec<f64> = systematic_sample(&weights, FITTED_CONTEXTS).collect();
    let weighted = |id| (EntryId::new(id), counts.own[id] * factors[tree.entries[id].context]);
    let (entries, weights): (Vec<_>, Vec<_>) =
        (0..tree.entries.len()).map(weighted).filter(|&(_, weight)| weight > 0.0).unzip();
    let factors = systematic_sample(&weights, SUBSAMPLE_SIZE as f64);
    let weights = weights.iter().zip(factors).map(|(weight, factor)| weight * factor);
    entries.into_iter().zip(weights).filter(|&(_, weight)| weight > 0.0).collect()
}

impl LeftOut {
    /// An entry of a level that `counts` lacks is left out as its parent.
    fn new(tree: &ContextTree, counts: &Counts, chosen: &[(EntryId, f64)]) -> Self {
        let mut packed = Vec::with_capacity(chosen.len() * tree.levels.len());
        let case = |&(entry, weight): &(EntryId, f64)| {
            let (start, is_counted) = (packed.len(), entry.index() < counts.entries.len());
            let entry = if is_counted { entry } else { tree.entries[entry].parent };
            counts.leave_out(tree, entry, &mut packed);
            (packed.len() - start, weight)
        };
        Self { cases: chosen.iter().map(case).collect(), counts: packed, uniform: tree.uniform() }
    }

    /// Tells `visit` each case's weight, its counts, and its probability before level 0 and after
    /// each level. Levels that have no parameters are skipped.
    #[inline]
    fn predict(&self, levels: &[Parameters], mut visit: impl FnMut(f64, &[Packed], &[f64])) {
        checkpoint();
        let mut probabilities = vec![self.uniform; levels.len() + 1];
        let mut rest = &self.counts[..];
        for &(depth, weight) in &self.cases {
            let counts;
            (counts, rest) = rest.split_at(depth);
            for (at, (packed, level)) in counts.iter().rev().zip(levels).enumerate() {
                let [outcome, context] = packed.unpack();
                probabilities[at + 1] = level.probability(outcome, context, probabilities[at]);
            }
            visit(weight, counts, &probabilities[..=depth.min(levels.len())]);
        }
    }

    fn log_likelihood(&self, levels: &[Parameters]) -> f64 {
        let mut sum = 0.0;
        self.predict(levels, |weight, _, probabilities| {
            sum += weight * probabilities[probabilities.len() - 1].ln();
        });
        sum
    }

    /// The log-likelihood's slopes with respect to each level's [`coordinates`].
    fn gradient(&self, levels: &[Parameters]) -> Vec<[f64; 2]> {
        let mut gradient = vec![[0.0; 2]; levels.len()];
        self.predict(levels, |weight, counts, probabilities| {
            // The chain rule, from the deepest level up.
            let mut factor = weight / probabilities[counts.len()];
            for (packed, at) in counts.iter().zip((0..counts.len()).rev()) {
                let [outcome, context] = packed.unpack();
                let (in_parent, here) = (probabilities[at], probabilities[at + 1]);
                let slopes = levels[at].slopes(outcome, context, in_parent, here);
                gradient[at] = [0, 1].map(|axis| gradient[at][axis] + factor * slopes[axis]);
                factor *= levels[at].backoff(context);
            }
        });
        for (slopes, Parameters { strength, discount }) in gradient.iter_mut().zip(levels) {
            *slopes = [slopes[0] * strength, slopes[1] * discount * (1.0 - discount)];
        }
        gradient
    }
}

/// The scales on which parameters are searched: ln θ, and the logit of d.
fn coordinates(Parameters { strength, discount }: Parameters) -> [f64; 2] {
    [strength.ln(), (discount / (1.0 - discount)).ln()]
}

fn at_coordinates([strength, discount]: [f64; 2]) -> Parameters {
    Parameters { strength: strength.exp(), discount: 1.0 / (1.0 + (-discount).exp()) }
}

impl Smoothing {
    /// A first guess for level 0 and the skeleton.
    pub(super) fn guess(exponent: f64) -> Self {
        let levels = vec![at_coordinates(FIRST_GUESS); SKELETON + 1];
        Self { levels, exponent, gains_much: false }
    }

    /// Fits θ and d for all the tree's levels, of which at most one may be new.
    pub(super) fn fit(&mut self, tree: &ContextTree) -> Fit {
        let earlier = self.levels.clone();
        self.levels.resize(tree.levels.len(), earlier[earlier.len() - 1]);
        let counts = Counts::new(tree, self.levels.len(), self.exponent);
        let chosen = choose(tree, &counts);
        let left_out = LeftOut::new(tree, &counts, &chosen);
        drop(counts);
        self.climb(&left_out, 1.0 + MIN_NATS_PER_SYMBOL * tree.contexts[ROOT].weight);

        let log_likelihood = left_out.log_likelihood(&self.levels);
        let before = if earlier.len() == self.levels.len() {
            log_likelihood
        } else if self.exponent == 1.0 {
            // The new level has left the counts above it as they were.
            left_out.log_likelihood(&earlier)
        } else {
            let counts = Counts::new(tree, earlier.len(), self.exponent);
            LeftOut::new(tree, &counts, &chosen).log_likelihood(&earlier)
        };
        // What the search gained on the older levels is not owed to the new one.
        let before = before.max(left_out.log_likelihood(&self.levels[..earlier.len()]));
        Fit { log_likelihood, gain: log_likelihood - before }
    }

    /// Rprop: moves each parameter up its slope, in steps that grow while the slope keeps its sign.
    fn climb(&mut self, left_out: &LeftOut, tolerance: f64) {
        let mut steps = vec![[FIRST_STEP; 2]; self.levels.len()];
        for iteration in 0..MAX_ITERATIONS {
            let (gradient, mut progress) = (left_out.gradient(&self.levels), 0.0);
            for ((level, steps), slopes) in self.levels.iter_mut().zip(&mut steps).zip(gradient) {
                for (step, slope) in steps.iter_mut().zip(slopes) {
                    if iteration > 0 {
                        *step *= if slope * *step > 0.0 { 1.2 } else { 0.5 };
                    }
                    *step = step.clamp(-2.0, 2.0).copysign(slope);
                }
                let from = coordinates(*level);
                let to = [0, 1].map(|at| (from[at] + steps[at]).clamp(BOUNDS[at].0, BOUNDS[at].1));
                progress += slopes[0] * (to[0] - from[0]) + slopes[1] * (to[1] - from[1]);
                *level = at_coordinates(to);
            }
            if progress < tolerance {
                break;
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use pdfa_core::{Sample, seeded};
    use rand::RngExt;

    use super::*;
    use crate::traces::contexts::Deepener;
    use crate::traces::corpus::Corpus;
    use crate::traces::skeleton::Replay;

    #[test]
    fn the_gradient_agrees_with_finite_differences() {
        let mut random = seeded(1);
        let mut trace = |length| -> Vec<_> {
            (0..length).map(|_| ["a", "a", "b", "c"][random.random_range(0..4)]).collect()
        };
        let sample = Sample::from_traces((0..60).map(|number| trace(number % 9))).unwrap();
        let draws: Vec<u64> = sample.iter().map(|(_, count)| count).collect();
        let corpus = Corpus::new(&sample, &draws);
        let replay = Replay::new(corpus, 0, |state, symbol| (state + symbol.index()) % 3);
        let mut deepener = Deepener::new(corpus, &replay.skeleton, replay.path);
        assert!(deepener.deepen(0.0) && deepener.deepen(0.0));
        let tree = deepener.tree;

        let point = [[1.0, -1.0], [0.5, 0.3], [2.0, 1.0], [-0.5, 0.0]];
        for exponent in [1.0, 0.6, 0.0] {
            let counts = Counts::new(&tree, point.len(), exponent);
            let left_out = LeftOut::new(&tree, &counts, &choose(&tree, &counts));
            let gradient = left_out.gradient(&point.map(at_coordinates));
            for (level, axis) in (0..point.len()).flat_map(|level| [(level, 0), (level, 1)]) {
                let [below, above] = [-1e-5, 1e-5].map(|step| {
                    let mut moved = point;
                    moved[level][axis] += step;
                    left_out.log_likelihood(&moved.map(at_coordinates))
                });
                let (measured, slope) = ((above - below) / 2e-5, gradient[level][axis]);
                assert!((measured - slope).abs() < 1e-6, "{measured} against {slope}");
            }
        }
    }
}
