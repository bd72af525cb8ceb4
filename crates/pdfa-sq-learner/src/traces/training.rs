//! One model from one corpus: a skeleton, the contexts below it, and their probabilities.

use pdfa_core::Pdfa;

use super::assemble::assemble;
use super::contexts::{Contexts, Deepener, Memory, SKELETON, WHOLE};
use super::corpus::Corpus;
use super::estimate::Estimate;
use super::futures::Futures;
use super::judge::Bar;
use super::review::review;
use super::skeleton::{Skeleton, Traffic};
use super::smoothing::Smoothing;
use super::{Config, rule};

const MAX_REVIEWS: usize = 6;
const MAX_LEVELS: usize = 12;
/// The nats that a level of contexts must gain on observations left out.
const MIN_LEVEL_GAIN: f64 = 6.0;
/// And the share of the code length that it must save.
const MIN_LEVEL_SHARE: f64 = 2e-5;
/// History matters if it saves this share of the skeleton's code length.
const MUCH_HISTORY: f64 = 0.015;
/// A small model's back-offs are spelled out, which saves a state, up to this many edges.
const MAX_SPELLED_OUT: usize = 20_000;

/// How a skeleton starts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Shape {
    /// From the safe/candidate loop.
    Merged,
    /// From one state, reviewed once, so that the last symbol decides the state. This leaves the
    /// most to the contexts, and suits text, where merging on thin evidence loses what they need.
    Classes,
}

/// A corpus, and what all the models learned from it share.
#[derive(Clone, Copy)]
pub(super) struct Training<'a> {
    pub corpus: Corpus<'a>,
    pub futures: &'a Futures,
    pub config: &'a Config,
}

/// A model, and what it takes to learn it again from more traces.
pub(super) struct Trained {
    pub model: Pdfa,
    pub shape: Shape,
    pub bar: Bar,
    pub skeleton: Skeleton,
    pub skeleton_states: usize,
    pub outlook: Outlook,
}

/// What leaving out single observations says of a model, in nats.
#[derive(Clone, Copy, Default)]
pub(super) struct Outlook {
    /// The code length of a symbol under the skeleton alone, which has seen it all the same.
    pub skeleton: f64,
    /// How much of that the contexts save.
    pub saved: f64,
}

impl Training<'_> {
    /// The most states that a skeleton may have in a model of `max_states`.
    pub fn skeleton_room(self, max_states: usize) -> usize {
        let backs_off = self.config.smoothing && !self.spells_out(max_states);
        (max_states - usize::from(backs_off)).max(1)
    }

    fn spells_out(self, max_states: usize) -> bool {
        max_states == 1 || max_states.saturating_mul(self.corpus.symbols()) <= MAX_SPELLED_OUT
    }

    pub fn train(self, shape: Shape, bar: Bar, max_states: usize) -> Trained {
        let mut skeleton = match shape {
            Shape::Merged => rule::grow(self.corpus, self.futures, bar),
            Shape::Classes => self.review(&Skeleton::single(self.corpus.symbols()), bar),
        };
        for _ in 0..if shape == Shape::Merged { MAX_REVIEWS } else { 0 } {
            let before = skeleton.state_count();
            skeleton = self.review(&skeleton, bar);
            if 2 * skeleton.state_count() < 3 * before {
                break;
            }
        }
        self.finish(shape, bar, skeleton, max_states)
    }

    /// Carries on from a model of a part of this corpus.
    pub fn retrain(self, earlier: Trained, max_states: usize) -> Trained {
        let Trained { shape, bar, skeleton, model, .. } = earlier;
        drop(model);
        if shape == Shape::Classes {
            return self.train(shape, bar, max_states);
        }
        let skeleton = self.review(&skeleton, bar);
        self.finish(shape, bar, skeleton, max_states)
    }

    fn review(self, skeleton: &Skeleton, bar: Bar) -> Skeleton {
        let reviewed = review(self.corpus, self.futures, skeleton, bar);
        // With no room for new states, edges go to states that suit them badly, which can do harm.
        let fit = |skeleton| Traffic::route(self.corpus, skeleton, |_, _, _| ()).log_likelihood();
        let is_full = skeleton.state_count() >= bar.max_states;
        if is_full && fit(&reviewed) < fit(skeleton) { skeleton.clone() } else { reviewed }
    }

    fn finish(self, shape: Shape, bar: Bar, skeleton: Skeleton, max_states: usize) -> Trained {
        let memory = if shape == Shape::Merged { Memory::Edge } else { Memory::Symbol };
        let deepener = Deepener::new(self.corpus, &skeleton, memory);
        let skeleton_states = deepener.tree.levels[SKELETON].contexts.len();
        let room = max_states.saturating_sub(skeleton_states + 1);
        let alphabet = self.corpus.sample().alphabet();
        let (mut model, outlook) = if self.config.smoothing {
            let (tree, smoothing, outlook) = add_history(deepener, shape, room);
            (assemble(alphabet, &tree, &Estimate::smoothed(&tree, &smoothing), room), outlook)
        } else {
            (
                assemble(alphabet, &deepener.tree, &Estimate::unsmoothed(&deepener.tree), 0),
                Outlook::default(),
            )
        };
        if model.state_count() > max_states {
            model = model.expand().expect("the skeleton is small enough to spell out");
        }
        Trained { model, shape, bar, skeleton, skeleton_states, outlook }
    }
}

/// Adds levels of contexts while they gain something.
fn add_history(
    mut deepener: Deepener<'_>,
    shape: Shape,
    room: usize,
) -> (Contexts, Smoothing, Outlook) {
    let mut smoothing = Smoothing::new(if shape == Shape::Classes { 0.4 } else { 1.0 });
    let mut fit = smoothing.fit(&deepener.tree);
    let (code_length, mut gained) = (-fit.log_likelihood, 0.0);
    while room > 0
        && deepener.tree.levels.len() < MAX_LEVELS
        && deepener.deepen(smoothing.min_useful_weight())
    {
        let mut deeper = smoothing.clone();
        let deeper_fit = deeper.fit(&deepener.tree);
        if deeper_fit.gain < MIN_LEVEL_GAIN.max(MIN_LEVEL_SHARE * code_length) {
            deepener.tree.pop_level();
            break;
        }
        (smoothing, fit, gained) = (deeper, deeper_fit, gained + deeper_fit.gain);
    }
    let tree = deepener.into_tree();
    let needs_history = gained > MUCH_HISTORY * code_length;
    // A model that may lose most of its contexts needs parents that can stand alone.
    if room < tree.contexts.len() - tree.levels[SKELETON].contexts.end {
        smoothing = smoothing.with_exponent(1.0);
        smoothing.fit(&tree);
    } else if needs_history {
        let exponents: &[f64] = if shape == Shape::Classes { &[0.15, 0.6] } else { &[0.6, 0.3] };
        for &exponent in exponents {
            let mut other = smoothing.with_exponent(exponent);
            let other_fit = other.fit(&tree);
            if other_fit.log_likelihood > fit.log_likelihood {
                (smoothing, fit) = (other, other_fit);
            }
        }
    }
    let steps = tree.contexts[WHOLE].weight;
    (tree, smoothing, Outlook { skeleton: code_length / steps, saved: gained / steps })
}
