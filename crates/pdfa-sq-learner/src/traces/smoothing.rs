//! How far each context leans on its parent, fitted by leaving out one observation at a time.
//!
//! An outcome seen n times in a context seen N times gets
//!
//! ```text
//! p = (n - d·t(n) + (θ + d·Σt) · p_parent) / (N + θ)
//! ```
//!
//! Each level has its strength θ and discount d. The parent counts the outcome only nᵞ times:
//! γ = 1 suits contexts that differ little, and γ near 0 gives Kneser-Ney's continuation counts.
//! t(n) is nᵞ too, a power-law discount, except that it is 1 at γ = 1.

use super::contexts::{Contexts, SKELETON, WHOLE};
use super::counts::{Counts, Terms};

/// The settings are fitted on about this many contexts.
const TRIAL_CONTEXTS: f64 = 3_000.0;
const MAX_ITERATIONS: usize = 25;
/// The search ends when a round of steps is worth under a nat, plus this much a symbol.
const TOLERANCE: f64 = 1e-4;
const LOG_STRENGTHS: (f64, f64) = (-3.0, 14.0);
const DISCOUNT_LOGITS: (f64, f64) = (-5.0, 3.5);

/// One level's settings, on the scales on which they are searched.
#[derive(Clone, Copy)]
pub(super) struct Leaning([f64; 2]);

impl Leaning {
    /// A lighter context than this, one level further down, would have next to no say of its own.
    pub fn min_useful_weight(self) -> f64 {
        self.strength().min(1_000.0) / 30.0
    }

    pub fn strength(self) -> f64 {
        self.0[0].exp()
    }

    pub fn discount(self) -> f64 {
        1.0 / (1.0 + (-self.0[1]).exp())
    }
}

#[derive(Clone)]
pub(super) struct Smoothing {
    pub levels: Vec<Leaning>,
    /// γ.
    pub exponent: f64,
}

/// How well some settings predict observations that they have not seen.
#[derive(Clone, Copy)]
pub(super) struct Fit {
    pub log_likelihood: f64,
    /// By how much that beats the settings before, if those had one level fewer. Else 0.
    pub gain: f64,
}

/// Left-out observations, each with its terms from its own level up to level 0.
struct Trials {
    terms: Vec<Terms>,
    /// Each one's number of levels, and its weight.
    trials: Vec<(usize, f64)>,
    uniform: f64,
}

/// The entries whose observations are to be left out, each with the weight that it stands for.
///
/// Whole contexts are taken, the heavier with the greater chance. The errors within one context
/// nearly cancel, so this is far more accurate than taking single observations.
fn choose(tree: &Contexts, counts: &Counts) -> Vec<(u32, f64)> {
    let mut weights = vec![0.0; tree.contexts.len()];
    for (entry, own) in tree.entries.iter().zip(&counts.own) {
        weights[entry.context as usize] += own;
    }
    let stride = weights.iter().sum::<f64>() / TRIAL_CONTEXTS;
    let least_chance = TRIAL_CONTEXTS / 3.0 / weights.len() as f64;
    let mut owed = 0.5;
    for weight in &mut weights {
        let chance = (*weight / stride).max(least_chance).min(1.0);
        owed += chance;
        *weight = if owed >= 1.0 { 1.0 / chance } else { 0.0 };
        owed -= if owed >= 1.0 { 1.0 } else { 0.0 };
    }
    let weighted = tree
        .entries
        .iter()
        .zip(&counts.own)
        .map(|(entry, own)| own * weights[entry.context as usize]);
    (0..).zip(weighted).filter(|&(_, weight)| weight > 0.0).collect()
}

impl Trials {
    /// An entry of a level that `counts` lacks is tried as its parent.
    fn new(tree: &Contexts, counts: &Counts, chosen: &[(u32, f64)]) -> Self {
        let (mut terms, mut trials) = (Vec::new(), Vec::new());
        for &(entry, weight) in chosen {
            let (start, is_counted) = (terms.len(), (entry as usize) < counts.entries.len());
            let entry = if is_counted { entry } else { tree.entries[entry as usize].parent };
            counts.leave_out(tree, entry, &mut terms);
            trials.push((terms.len() - start, weight));
        }
        Self { terms, trials, uniform: 1.0 / tree.levels[0].entries.len() as f64 }
    }

    /// Tells `visit` each trial's weight, its terms from level 0 down, and its probability before
    /// the first level and after each.
    #[inline]
    fn run(&self, settings: &[(f64, f64)], mut visit: impl FnMut(f64, &[Terms], &[f64])) {
        let mut probabilities = vec![self.uniform; settings.len() + 1];
        let mut rest = &self.terms[..];
        for &(levels, weight) in &self.trials {
            let terms;
            (terms, rest) = rest.split_at(levels);
            for (level, (terms, &(strength, discount))) in
                terms.iter().rev().zip(settings).enumerate()
            {
                probabilities[level + 1] =
                    terms.probability(strength, discount, probabilities[level]);
            }
            visit(weight, terms, &probabilities[..=levels.min(settings.len())]);
        }
    }

    /// Levels that have no settings are skipped.
    fn log_likelihood(&self, settings: &[(f64, f64)]) -> f64 {
        let mut sum = 0.0;
        self.run(settings, |weight, _, probabilities| {
            sum += weight * probabilities[probabilities.len() - 1].ln()
        });
        sum
    }

    fn gradient(&self, settings: &[(f64, f64)]) -> Vec<[f64; 2]> {
        let mut gradient = vec![[0.0; 2]; settings.len()];
        self.run(settings, |weight, terms, probabilities| {
            let mut slope = weight / probabilities[terms.len()];
            for (terms, level) in terms.iter().zip((0..terms.len()).rev()) {
                let ((strength, discount), above) = (settings[level], probabilities[level]);
                let all_tables = f64::from(terms.all_tables);
                slope /= f64::from(terms.total) + strength;
                gradient[level][0] += slope * (above - probabilities[level + 1]);
                gradient[level][1] += slope * (all_tables * above - f64::from(terms.tables));
                slope *= strength + discount * all_tables;
            }
        });
        for (slopes, (strength, discount)) in gradient.iter_mut().zip(settings) {
            *slopes = [slopes[0] * strength, slopes[1] * discount * (1.0 - discount)];
        }
        gradient
    }
}

impl Smoothing {
    /// A first guess for level 0 and the skeleton.
    pub fn new(exponent: f64) -> Self {
        Self { levels: vec![Leaning([2.0, -2.0]); 2], exponent }
    }

    pub fn with_exponent(&self, exponent: f64) -> Self {
        Self { levels: self.levels.clone(), exponent }
    }

    /// θ and d for each level.
    pub fn settings(&self) -> Vec<(f64, f64)> {
        self.levels.iter().map(|level| (level.strength(), level.discount())).collect()
    }

    /// Fits θ and d for all the tree's levels, of which at most one may be new.
    pub fn fit(&mut self, tree: &Contexts) -> Fit {
        let (earlier, Leaning([strength, discount])) =
            (self.settings(), self.levels[self.levels.len() - 1]);
        self.levels.resize(tree.levels.len(), Leaning([strength.min(6.0) + 1.0, discount]));
        let counts = Counts::new(tree, self.levels.len(), self.exponent);
        let chosen = choose(tree, &counts);
        let trials = Trials::new(tree, &counts, &chosen);
        drop(counts);
        self.climb(&trials, earlier.len(), 1.0 + TOLERANCE * tree.contexts[WHOLE].weight);

        let settings = self.settings();
        let log_likelihood = trials.log_likelihood(&settings);
        let before = if earlier.len() == settings.len() {
            log_likelihood
        } else if self.exponent == 1.0 {
            // The new level has left the counts above it as they were.
            trials.log_likelihood(&earlier)
        } else {
            let counts = Counts::new(tree, earlier.len(), self.exponent);
            Trials::new(tree, &counts, &chosen).log_likelihood(&earlier)
        };
        // What the search gained on the older levels is not owed to the new one.
        let before = before.max(trials.log_likelihood(&settings[..earlier.len()]));
        Fit { log_likelihood, gain: log_likelihood - before }
    }

    /// Moves each setting up its slope, in steps that grow while the slope keeps its sign (Rprop).
    fn climb(&mut self, trials: &Trials, known_levels: usize, tolerance: f64) {
        // Far out, the slopes are too slight to follow back.
        for Leaning([strength, discount]) in &mut self.levels {
            (*strength, *discount) = (strength.min(7.0), discount.clamp(-3.0, 2.0));
        }
        let is_fitted = |level| level < known_levels && known_levels > SKELETON + 1;
        let first_steps = |level| [if is_fitted(level) { 0.3 } else { 1.0 }; 2];
        let mut steps: Vec<[f64; 2]> = (0..self.levels.len()).map(first_steps).collect();
        for iteration in 0..MAX_ITERATIONS {
            let mut progress = 0.0;
            let gradient = trials.gradient(&self.settings());
            for ((level, steps), slopes) in self.levels.iter_mut().zip(&mut steps).zip(gradient) {
                for (axis, (low, high)) in [LOG_STRENGTHS, DISCOUNT_LOGITS].into_iter().enumerate()
                {
                    let (slope, step) = (slopes[axis], &mut steps[axis]);
                    if iteration > 0 {
                        *step *= if slope * *step > 0.0 { 1.2 } else { 0.5 };
                    }
                    *step = step.clamp(-2.0, 2.0).copysign(slope);
                    let moved = (level.0[axis] + *step).clamp(low, high);
                    progress += slope * (moved - level.0[axis]);
                    level.0[axis] = moved;
                }
            }
            if progress < tolerance {
                break;
            }
        }
    }
}
