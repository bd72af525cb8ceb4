//! Adding levels of contexts below a skeleton, for as long as they gain something.

use super::Smoothing;
use crate::traces::constants::*;
use crate::traces::contexts::{ContextTree, Deepener, ROOT, SKELETON};

impl Smoothing {
    /// Finds the depth and the parameters for a tree that has only its skeleton so far. At most
    /// `room` of its contexts will be kept.
    pub fn search(mut deepener: Deepener<'_>, room: usize) -> (ContextTree, Self) {
        let [high, middle, low] = EXPONENTS;
        let (first, last) = if deepener.by_symbol { (low, high) } else { (high, low) };
        let mut smoothing = Self::guess(first);
        let mut fit = smoothing.fit(&deepener.tree);
        let (code_length, mut gained) = (-fit.log_likelihood, 0.0);
        // Symbols that are all but certain, however many, must not raise the bar for the others.
        let symbols = deepener.tree.contexts[ROOT].weight.min(code_length);
        let least_gain = SIGNIFICANT_NATS.max(MIN_NATS_PER_SYMBOL * symbols);
        // The gain is over the last level that was accepted, so it must repay one that was passed over.
        let (mut deeper, mut gain) = (smoothing.clone(), 0.0);
        for level in (SKELETON + 1..MAX_DEPTH).filter(|_| room > 0) {
            if !deepener.deepen(deeper.min_weight(level)) {
                break;
            }
            let deeper_fit = deeper.fit(&deepener.tree);
            gain += deeper_fit.gain;
            if gain >= least_gain {
                (smoothing, fit) = (deeper.clone(), deeper_fit);
                gained += std::mem::take(&mut gain);
            } else if !deepener.by_symbol || level > SKELETON + 1 {
                // The last symbol adds nothing to classes of one symbol each, but the next level may.
                break;
            }
        }
        let tree = deepener.finish(smoothing.levels.len());
        smoothing.gains_much = gained > MUCH_GAIN * code_length;
        if room < tree.contexts.len() - tree.levels[SKELETON].contexts.end {
            // A model that may lose most of its contexts needs parents that can stand alone.
            smoothing.exponent = 1.0;
            smoothing.fit(&tree);
        } else if smoothing.gains_much {
            for exponent in [middle, last] {
                let mut other = Self { exponent, ..smoothing.clone() };
                let other_fit = other.fit(&tree);
                if other_fit.log_likelihood > fit.log_likelihood {
                    (smoothing, fit) = (other, other_fit);
                }
            }
        }
        (tree, smoothing)
    }

    /// Grows a tree of other traces from the same source to the depth that was found.
    pub fn regrow(&self, mut deepener: Deepener<'_>) -> ContextTree {
        for level in SKELETON + 1..self.levels.len() {
            if !deepener.deepen(self.min_weight(level)) {
                break;
            }
        }
        deepener.finish(self.levels.len())
    }

    /// The least weight of a context of this level: a lighter one could hardly differ from its
    /// parent. It stays low even under a great strength, since a few contexts may differ much.
    fn min_weight(&self, level: usize) -> f64 {
        MIN_COUNT_TO_COMPARE.min(MIN_OWN_SHARE * self.levels[level - 1].strength)
    }
}
