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

use super::contexts::{Contexts, NONE};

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
    /// The part of it that is owed to the deepest level.
    pub gain: f64,
}

/// Counts as the formula takes them.
pub(super) struct Counts {
    /// For each entry, the weight that no deeper context has.
    pub own: Vec<f64>,
    /// For each entry, n and t(n).
    pub entries: Vec<(f64, f64)>,
    /// For each context, N and Σt.
    pub contexts: Vec<(f64, f64)>,
    exponent: f64,
    /// The exponent in t(n).
    table_exponent: f64,
}

#[inline]
fn power(count: f64, exponent: f64) -> f64 {
    if count < 0.5 {
        0.0
    } else if count == 1.0 || exponent == 0.0 {
        1.0
    } else if exponent == 1.0 {
        count
    } else {
        count.powf(exponent)
    }
}

impl Counts {
    pub fn new(tree: &Contexts, exponent: f64) -> Self {
        let table_exponent = if exponent == 1.0 { 0.0 } else { exponent };
        let mut own: Vec<f64> = tree.entries.iter().map(|entry| entry.weight).collect();
        let mut entries = vec![(0.0, 0.0); own.len()];
        let mut contexts = vec![(0.0, 0.0); tree.contexts.len()];
        for (id, entry) in tree.entries.iter().enumerate().rev() {
            let count = entries[id].0 + own[id];
            let tables = power(count, table_exponent);
            entries[id] = (count, tables);
            contexts[entry.context as usize].0 += count;
            contexts[entry.context as usize].1 += tables;
            if entry.parent != NONE {
                own[entry.parent as usize] -= entry.weight;
                entries[entry.parent as usize].0 += power(count, exponent);
            }
        }
        Self { own, entries, contexts, exponent, table_exponent }
    }

    /// Appends the terms for an entry and its ancestors, without one of its observations.
    pub fn leave_out(&self, tree: &Contexts, mut entry: u32, terms: &mut Vec<Terms>) {
        let mut removed = 1.0;
        while entry != NONE {
            let (count, tables) = self.entries[entry as usize];
            let (total, all_tables) = self.contexts[tree.entries[entry as usize].context as usize];
            let (left, tables_left) =
                (count - removed, power(count - removed, self.table_exponent));
            terms.push(Terms {
                count: left.max(0.0) as f32,
                tables: tables_left as f32,
                total: (total - removed).max(0.0) as f32,
                all_tables: (all_tables - tables + tables_left).max(0.0) as f32,
            });
            removed = power(count, self.exponent) - power(left, self.exponent);
            entry = tree.entries[entry as usize].parent;
        }
    }
}

/// The formula's n, t(n), N and Σt.
#[derive(Clone, Copy)]
pub(super) struct Terms {
    count: f32,
    tables: f32,
    total: f32,
    all_tables: f32,
}

/// Left-out observations, each with its terms from its own level up to level 0.
struct Trials {
    terms: Vec<Terms>,
    /// Each one's number of levels, and its weight.
    trials: Vec<(usize, f64)>,
    uniform: f64,
}

impl Trials {
    /// Takes whole contexts, with chances in proportion to their weights. The errors within one
    /// context nearly cancel, so this is far more accurate than taking single observations.
    fn new(tree: &Contexts, exponent: f64) -> Self {
        let counts = Counts::new(tree, exponent);
        let mut weights = vec![0.0; tree.contexts.len()];
        for (entry, own) in tree.entries.iter().zip(&counts.own) {
            weights[entry.context as usize] += own;
        }
        let stride = weights.iter().sum::<f64>() / TRIAL_CONTEXTS;
        let mut owed = 0.5;
        for weight in &mut weights {
            let chance = (*weight / stride).min(1.0);
            owed += chance;
            *weight = if owed >= 1.0 { 1.0 / chance } else { 0.0 };
            owed -= if owed >= 1.0 { 1.0 } else { 0.0 };
        }
        let (mut terms, mut trials) = (Vec::new(), Vec::new());
        for (id, (entry, own)) in tree.entries.iter().zip(&counts.own).enumerate() {
            let (weight, start) = (own * weights[entry.context as usize], terms.len());
            if weight > 0.0 {
                counts.leave_out(tree, id as u32, &mut terms);
                trials.push((terms.len() - start, weight));
            }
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

impl Terms {
    #[inline]
    pub fn probability(self, strength: f64, discount: f64, in_parent: f64) -> f64 {
        let kept = f64::from(self.count) - discount * f64::from(self.tables);
        let lent = strength + discount * f64::from(self.all_tables);
        (kept + lent * in_parent) * (1.0 / (f64::from(self.total) + strength))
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

    /// Fits θ and d for all the tree's levels, starting from the present ones. Each moves against
    /// its slope, in steps that grow while the slope keeps its sign (Rprop).
    pub fn fit(&mut self, tree: &Contexts) -> Fit {
        let (known, Leaning([strength, discount])) =
            (self.levels.len(), self.levels[self.levels.len() - 1]);
        let earlier = self.settings();
        self.levels
            .resize(tree.levels.len(), Leaning([strength.min(6.0) + 1.0, discount.max(-3.0)]));
        let trials = Trials::new(tree, self.exponent);
        // Far out, the slopes are too slight to follow back.
        for Leaning([strength, discount]) in &mut self.levels {
            (*strength, *discount) = (strength.min(7.0), discount.clamp(-3.0, 2.0));
        }
        let first_step = |level| if level < known && known > 2 { 0.3 } else { 1.0 };
        let mut steps: Vec<[f64; 2]> =
            (0..self.levels.len()).map(|level| [first_step(level); 2]).collect();
        let tolerance = 1.0 + TOLERANCE * tree.contexts[0].weight;
        for iteration in 0..MAX_ITERATIONS {
            let mut progress = 0.0;
            let gradient = trials.gradient(&self.settings());
            for ((level, steps), slopes) in self.levels.iter_mut().zip(&mut steps).zip(gradient) {
                for (axis, (low, high)) in [LOG_STRENGTHS, DISCOUNT_LOGITS].into_iter().enumerate()
                {
                    let (slope, step) = (slopes[axis], &mut steps[axis]);
                    let factor = if iteration == 0 {
                        1.0
                    } else if slope * *step > 0.0 {
                        1.2
                    } else {
                        0.5
                    };
                    *step = (*step * factor).clamp(-2.0, 2.0).copysign(slope);
                    let moved = (level.0[axis] + *step).clamp(low, high);
                    progress += slope * (moved - level.0[axis]);
                    level.0[axis] = moved;
                }
            }
            if progress < tolerance {
                break;
            }
        }
        let settings = self.settings();
        let above = settings.len() - 1;
        let log_likelihood = trials.log_likelihood(&settings);
        let without =
            [&settings[..above], &earlier[..above]].map(|levels| trials.log_likelihood(levels));
        Fit { log_likelihood, gain: log_likelihood - without[0].max(without[1]) }
    }
}
