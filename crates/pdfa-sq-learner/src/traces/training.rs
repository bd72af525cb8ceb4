//! From a skeleton to a model: the contexts below it, and their probabilities.

use pdfa_core::{Pdfa, Sample};

use super::constants::HUGE_ALPHABET;
use super::contexts::{Deepener, Memory, SKELETON, assemble, prune};
use super::corpus::Corpus;
use super::skeleton::{Futures, Replay, Skeleton, classes, keep_to_seen_pairs, merge};
use super::smoothing::Smoothing;

/// What kind of model to make of a skeleton.
#[derive(Clone, Copy)]
pub(super) struct Training {
    pub smoothing: bool,
    pub memory: Memory,
    /// Contexts are pruned to fit. The skeleton must fit as it is.
    pub max_states: usize,
}

/// A model, and what it takes to learn it again from more traces.
pub(super) struct Trained {
    pub model: Pdfa,
    pub skeleton: Skeleton,
    /// How many of the model's states are the skeleton's, or split from them for lack of smoothing.
    pub skeleton_states: usize,
    pub smoothing: Option<Smoothing>,
}

impl Training {
    pub const DEFAULT: Self =
        Self { smoothing: true, memory: Memory::Edge, max_states: usize::MAX };

    /// The model of a corpus on a skeleton. The smoothing is searched for, unless it is `known`.
    pub fn train(self, replay: Replay<'_>, known: Option<Smoothing>) -> Trained {
        let Replay { corpus, skeleton, path } = replay;
        let split = (!self.smoothing)
            .then(|| keep_to_seen_pairs(corpus, &skeleton))
            .filter(|split| split.skeleton.state_count() <= self.max_states);
        let deepener = match split {
            Some(split) => Deepener::new(corpus, &split.skeleton, split.path, self.memory),
            None => Deepener::new(corpus, &skeleton, path, self.memory),
        };
        let skeleton_states = deepener.tree.levels[SKELETON].contexts.len();
        let room = self.max_states.saturating_sub(skeleton_states + 1);
        let (tree, smoothing) = match known {
            _ if !self.smoothing => (deepener.finish(SKELETON + 1), None),
            Some(smoothing) => (smoothing.regrow(deepener), Some(smoothing)),
            None => {
                let (tree, smoothing) = Smoothing::search(deepener, room);
                (tree, Some(smoothing))
            }
        };
        let rows = smoothing.as_ref().map_or_else(|| tree.frequencies(), |it| it.rows(&tree));
        let mut model = assemble(corpus.alphabet(), &tree, &rows, &prune(&tree, &rows, room));
        if model.state_count() > self.max_states {
            // This saves the state that all the others back off to.
            model = model.expand().expect("a skeleton that fills the limit is small");
        }
        Trained { model, skeleton, skeleton_states, smoothing }
    }
}

/// A smoothed model with no review, no rival skeletons and no held-out figure.
pub(super) fn rough_model(corpus: Corpus<'_>, known: Option<Smoothing>) -> Trained {
    let futures = &Futures::new(corpus);
    let (replay, memory) = match corpus.symbol_kinds() > HUGE_ALPHABET {
        true => (classes(corpus, futures), Memory::Symbol),
        false => (merge(corpus, futures), Memory::Edge),
    };
    Training { memory, ..Training::DEFAULT }.train(replay, known)
}

/// Learns a rough model for each fold of a cross-validation, given how often each distinct trace
/// counts in it. Only the first searches for a smoothing, and later ones reuse that.
pub(crate) fn fold_learner(sample: &Sample) -> impl FnMut(&[u64]) -> Pdfa {
    let mut known = None;
    move |draws| {
        let trained = rough_model(Corpus::new(sample, draws), known.take());
        known = trained.smoothing;
        trained.model
    }
}
