//! Adding levels of contexts below a skeleton, for as long as they gain something.

use super::formula::Smoothing;
use crate::traces::constants::contexts::*;
use crate::traces::constants::merging::SIGNIFICANT_NATS;
use crate::traces::constants::smoothing::{EXPONENTS, TEXT_EXPONENTS};
use crate::traces::contexts::{ContextTree, Deepener, Memory, SKELETON};

impl Smoothing {
    /// Finds the depth and the parameters for a tree that has only its skeleton so far. At most
    /// `room` of its contexts will be kept.
    pub fn search(mut deepener: Deepener<'_>, room: usize) -> (ContextTree, Self) {
        let [first, others @ ..] = match deepener.memory {
            Memory::Edge => EXPONENTS,
            Memory::Symbol => TEXT_EXPONENTS,
        };
        let mut smoothing = Self::guess(first);
        let mut fit = smoothing.fit(&deepener.tree);
        let (code_length, mut gained) = (-fit.log_likelihood, 0.0);
        let mut deeper = smoothing.clone();
        for level in (SKELETON + 1..MAX_LEVELS).filter(|_| room > 0) {
            // A lighter context could hardly differ from its parent.
            let strength = deeper.levels[level - 1].strength;
            let min_weight = strength.min(MAX_STRENGTH_FELT) * MIN_OWN_SHARE;
            if !deepener.deepen(min_weight) {
                break;
            }
            deeper.min_weights.push(min_weight);
            let deeper_fit = deeper.fit(&deepener.tree);
            if deeper_fit.gain >= SIGNIFICANT_NATS.max(MIN_LEVEL_SHARE * code_length) {
                (smoothing, fit, gained) = (deeper.clone(), deeper_fit, gained + deeper_fit.gain);
            } else if (deepener.memory, level) != (Memory::Symbol, SKELETON + 1) {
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
            for exponent in others {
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
        for &min_weight in &self.min_weights {
            if !deepener.deepen(min_weight) {
                break;
            }
        }
        deepener.finish(self.levels.len())
    }
}
