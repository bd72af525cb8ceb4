//! One model from one corpus: a skeleton, the contexts below it, and their probabilities.

use pdfa_core::Pdfa;

use super::adjacent::keep_to_seen_pairs;
use super::assemble::{assemble, kept_contexts};
use super::contexts::{Contexts, Deepener, Memory, SKELETON};
use super::corpus::Corpus;
use super::estimate::Estimate;
use super::futures::Futures;
use super::history::History;
use super::judge::{Bar, DEPTHS};
use super::lengths::positions;
use super::review::{classes, review};
use super::skeleton::Skeleton;
use super::{Config, rule};

const MAX_REVIEWS: usize = 6;
/// When the source is no automaton, the far future says less about the state.
const APPROXIMATE_STRENGTHS: [f64; DEPTHS] = [6.0, 12.0, 30.0];
/// The nats that a context must expect to gain, to become a state.
pub(super) const MIN_BENEFIT: f64 = 0.02;
/// The same under [`Shape::Classes`], where long chains of slight gains add up.
const MIN_CHAINED_BENEFIT: f64 = 0.005;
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
    /// From the same loop, with the remaining length of each trace as the first of its evidence.
    Countdown,
    /// A state for each position.
    Positions,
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
    /// `None` without smoothing.
    pub history: Option<History>,
}

impl Trained {
    /// The skeleton's states in use, without any that were split off for lack of smoothing.
    pub fn founded_states(&self) -> usize {
        self.skeleton_states.min(self.skeleton.state_count())
    }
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
        let skeleton = match shape {
            Shape::Merged => self.merged(bar),
            Shape::Countdown => {
                Training { futures: &Futures::by_length(self.corpus), ..self }.merged(bar)
            }
            Shape::Positions => positions(self.corpus, bar),
            Shape::Classes => classes(self.corpus, self.futures, bar),
        };
        self.finish(shape, bar, skeleton, None, max_states)
    }

    /// Reviews go on while they find many more states, and for a small model regardless.
    fn merged(self, bar: Bar) -> Skeleton {
        let mut skeleton = rule::grow(self.corpus, self.futures, bar);
        for _ in 0..MAX_REVIEWS {
            let before = skeleton.state_count();
            skeleton = self.review(&skeleton, bar);
            if 2 * skeleton.state_count() < 3 * before && !bar.is_tight {
                break;
            }
        }
        skeleton
    }

    /// Carries on from a model of a part of this corpus. If the result fails `is_sound`, the
    /// earlier skeleton is kept after all.
    pub fn retrain(
        self,
        earlier: Trained,
        max_states: usize,
        is_sound: impl Fn(&Pdfa) -> bool,
    ) -> Trained {
        let Trained { shape, bar, skeleton, model, history, .. } = earlier;
        drop(model);
        let has_contexts = history.as_ref().is_some_and(|history| history.outlook.saved > 0.0);
        let revised = match shape {
            // A skeleton that needs contexts is an approximation, which a second review improves.
            Shape::Merged if has_contexts => {
                let bar = Bar { corpus_strengths: APPROXIMATE_STRENGTHS, ..bar };
                self.review(&self.review(&skeleton, bar), bar)
            }
            Shape::Merged => self.review(&skeleton, bar),
            Shape::Countdown => {
                review(self.corpus, &Futures::by_length(self.corpus), &skeleton, bar)
            }
            Shape::Positions => positions(self.corpus, bar),
            Shape::Classes => classes(self.corpus, self.futures, bar),
        };
        let trained = self.finish(shape, bar, revised, history, max_states);
        if is_sound(&trained.model) {
            return trained;
        }
        drop(trained);
        self.finish(shape, bar, skeleton, None, max_states)
    }

    fn review(self, skeleton: &Skeleton, bar: Bar) -> Skeleton {
        review(self.corpus, self.futures, skeleton, bar)
    }

    fn finish(
        self,
        shape: Shape,
        bar: Bar,
        skeleton: Skeleton,
        earlier: Option<History>,
        max_states: usize,
    ) -> Trained {
        let (memory, min_benefit) = match shape {
            Shape::Merged | Shape::Countdown | Shape::Positions => (Memory::Edge, MIN_BENEFIT),
            Shape::Classes => (Memory::Symbol, MIN_CHAINED_BENEFIT),
        };
        let strict = (!self.config.smoothing)
            .then(|| keep_to_seen_pairs(self.corpus, &skeleton))
            .filter(|strict| strict.state_count() <= max_states);
        let deepener = Deepener::new(self.corpus, strict.as_ref().unwrap_or(&skeleton), memory);
        let skeleton_states = deepener.tree.levels[SKELETON].contexts.len();
        let room = max_states.saturating_sub(skeleton_states + 1);
        let (tree, history) = self.deepen(deepener, earlier, room);
        let estimate = match &history {
            Some(history) => Estimate::smoothed(&tree, &history.smoothing),
            None => Estimate::unsmoothed(&tree),
        };
        let kept = kept_contexts(&tree, &estimate, min_benefit, room);
        let mut model = assemble(self.corpus.sample().alphabet(), &tree, &estimate, &kept);
        if model.state_count() > max_states {
            model = model.expand().expect("the skeleton is small enough to spell out");
        }
        Trained { model, shape, bar, skeleton, skeleton_states, history }
    }

    fn deepen(
        self,
        deepener: Deepener<'_>,
        earlier: Option<History>,
        room: usize,
    ) -> (Contexts, Option<History>) {
        let (tree, history) = match earlier {
            _ if !self.config.smoothing => return (deepener.into_tree(), None),
            Some(earlier) => earlier.find_again(deepener, room),
            None => History::find(deepener, room),
        };
        (tree, Some(history))
    }
}
