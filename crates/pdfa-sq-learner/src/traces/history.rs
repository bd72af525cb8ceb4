//! Adding levels of contexts below a skeleton, for as long as they gain something.

use super::contexts::{Contexts, Deepener, Memory, SKELETON, WHOLE};
use super::smoothing::{Fit, Smoothing};

const MAX_LEVELS: usize = 12;
/// The nats that a level must gain on observations left out.
const MIN_LEVEL_GAIN: f64 = 6.0;
/// And the share of the code length that it must save.
const MIN_LEVEL_SHARE: f64 = 2e-5;
/// Other values of γ are tried if the levels save this share of the code length.
const MUCH_HISTORY: f64 = 0.015;

/// What leaving out single observations says of a model, in nats a symbol.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    /// The code length under the skeleton alone, which has seen every observation all the same.
    pub skeleton: f64,
    /// How much of that the contexts save.
    pub saved: f64,
}

/// How deep the contexts go, and how they are smoothed.
#[derive(Clone)]
pub(super) struct History {
    pub smoothing: Smoothing,
    pub outlook: Outlook,
    /// For each level, the least weight that was asked of a context.
    min_weights: Vec<f64>,
}

impl History {
    /// Deepens a tree from its skeleton. At most `room` of the new contexts will be kept.
    pub fn find(mut deepener: Deepener<'_>, room: usize) -> (Contexts, Self) {
        let exponents = match deepener.memory {
            Memory::Edge => [1.0, 0.6, 0.3],
            Memory::Symbol => [0.4, 0.6, 0.15],
        };
        let mut smoothing = Smoothing::new(exponents[0]);
        let mut fit = smoothing.fit(&deepener.tree);
        let (code_length, mut gained) = (-fit.log_likelihood, 0.0);
        while room > 0
            && let Some(deeper) = try_level(&mut deepener, &mut smoothing)
        {
            (fit, gained) = (deeper, gained + deeper.gain);
        }
        let tree = deepener.into_tree();
        if room < tree.contexts.len() - tree.levels[SKELETON].contexts.end {
            // A model that may lose most of its contexts needs parents that can stand alone.
            smoothing = smoothing.with_exponent(1.0);
            smoothing.fit(&tree);
        } else if gained > MUCH_HISTORY * code_length {
            for &exponent in &exponents[1..] {
                let mut other = smoothing.with_exponent(exponent);
                let other_fit = other.fit(&tree);
                if other_fit.log_likelihood > fit.log_likelihood {
                    (smoothing, fit) = (other, other_fit);
                }
            }
        }
        let steps = tree.contexts[WHOLE].weight;
        let outlook = Outlook { skeleton: code_length / steps, saved: gained / steps };
        let min_weights = tree.levels.iter().map(|level| level.min_weight).collect();
        (tree, Self { smoothing, outlook, min_weights })
    }

    /// Deepens a tree over other traces of the same source, with no new search.
    pub fn repeat(&self, mut deepener: Deepener<'_>) -> Contexts {
        let _ = self.min_weights[SKELETON + 1..].iter().all(|&weight| deepener.deepen(weight));
        deepener.into_tree()
    }

    /// Deepens a tree over more traces. Below a merged skeleton, which has changed since, the
    /// settings are fitted again, and the deepest level must prove itself again.
    pub fn find_again(mut self, mut deepener: Deepener<'_>, room: usize) -> (Contexts, Self) {
        let smoothing = &mut self.smoothing;
        let has_changed = deepener.memory == Memory::Edge;
        while deepener.tree.levels.len() + usize::from(has_changed) < smoothing.levels.len() {
            if !deepener.deepen(self.min_weights[deepener.tree.levels.len()]) {
                break;
            }
        }
        smoothing.levels.truncate(deepener.tree.levels.len());
        if has_changed {
            smoothing.fit(&deepener.tree);
            if room > 0 {
                try_level(&mut deepener, smoothing);
            }
        }
        (deepener.into_tree(), self)
    }
}

/// Adds a level to both, if it gains enough.
fn try_level(deepener: &mut Deepener<'_>, smoothing: &mut Smoothing) -> Option<Fit> {
    let levels = smoothing.levels.len();
    if levels == MAX_LEVELS || !deepener.deepen(smoothing.levels[levels - 1].min_useful_weight()) {
        return None;
    }
    let mut deeper = smoothing.clone();
    let fit = deeper.fit(&deepener.tree);
    // The last symbol adds nothing to classes of one symbol each, but the next levels may.
    let is_bridge = deepener.memory == Memory::Symbol && levels == SKELETON + 1;
    if !is_bridge && fit.gain < MIN_LEVEL_GAIN.max(-MIN_LEVEL_SHARE * fit.log_likelihood) {
        deepener.tree.pop_level();
        return None;
    }
    *smoothing = deeper;
    Some(fit)
}
