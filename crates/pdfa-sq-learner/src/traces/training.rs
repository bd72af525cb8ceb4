//! From a skeleton to a model: the contexts below it, and their probabilities.

use pdfa_core::Pdfa;

use super::contexts::{Deepener, Memory, SKELETON, assemble, prune};
use super::corpus::Corpus;
use super::skeleton::{Skeleton, Traffic, keep_to_seen_pairs};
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
    /// Whether a search found that the skeleton leaves much to the contexts.
    pub relies_on_contexts: bool,
}

impl Training {
    pub const DEFAULT: Self =
        Self { smoothing: true, memory: Memory::Edge, max_states: usize::MAX };

    /// The model of a corpus on a skeleton. The smoothing is searched for, unless it is `known`.
    pub fn train(self, corpus: Corpus<'_>, traffic: Traffic, known: Option<Smoothing>) -> Trained {
        let Traffic { skeleton, path } = traffic;
        let split = (!self.smoothing)
            .then(|| keep_to_seen_pairs(corpus, &skeleton))
            .filter(|split| split.skeleton.state_count() <= self.max_states);
        let deepener = match split {
            Some(split) => Deepener::new(corpus, &split.skeleton, split.path, self.memory),
            None => Deepener::new(corpus, &skeleton, path, self.memory),
        };
        let skeleton_states = deepener.tree.levels[SKELETON].contexts.len();
        let room = self.max_states.saturating_sub(skeleton_states + 1);
        let (tree, smoothing, relies_on_contexts) = match known {
            _ if !self.smoothing => (deepener.finish(SKELETON + 1), None, false),
            Some(smoothing) => (smoothing.regrow(deepener), Some(smoothing), false),
            None => {
                let (tree, smoothing, gains_much) = Smoothing::search(deepener, room);
                (tree, Some(smoothing), gains_much)
            }
        };
        let (rows, gains) = match &smoothing {
            Some(smoothing) => {
                let rows = smoothing.rows(&tree);
                let gains = smoothing.gains(&tree, &rows);
                (rows, gains)
            }
            None => (tree.frequencies(), vec![0.0; tree.contexts.len()]),
        };
        let mut model = assemble(corpus.alphabet(), &tree, &rows, &prune(&tree, &gains, room));
        if model.state_count() > self.max_states {
            // This saves the state that all the others back off to.
            model = model.expand().expect("a skeleton that fills the limit is small");
        }
        Trained { model, skeleton, skeleton_states, smoothing, relies_on_contexts }
    }
}
