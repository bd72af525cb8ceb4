//! From a skeleton to a model: the contexts below it, and their probabilities.

use pdfa_core::{Pdfa, Sample};

use super::constants::HUGE_ALPHABET;
use super::contexts::{Deepener, SKELETON, assemble, prune};
use super::corpus::Corpus;
use super::skeleton::{Futures, Replay, Skeleton, classes, keep_to_seen_pairs, merge};
use super::smoothing::Smoothing;

/// A model, and what it takes to learn it again from more traces.
pub(super) struct Trained {
    pub model: Pdfa,
    pub skeleton: Skeleton,
    /// How many of the model's states are the skeleton's, or split from them for lack of smoothing.
    pub skeleton_states: usize,
    pub smoothing: Smoothing,
}

/// The model of a corpus on a skeleton, with a smoothing that is searched for unless it is `known`.
/// Contexts are pruned to fit `max_states`. The skeleton must fit as it is.
pub(super) fn train(replay: Replay<'_>, known: Option<Smoothing>, max_states: usize) -> Trained {
    let Replay { corpus, skeleton, path } = replay;
    let split = (known.as_ref().is_some_and(Smoothing::is_none))
        .then(|| keep_to_seen_pairs(corpus, &skeleton))
        .filter(|split| split.skeleton.state_count() <= max_states);
    let deepener = match split {
        Some(split) => Deepener::new(corpus, &split.skeleton, split.path),
        None => Deepener::new(corpus, &skeleton, path),
    };
    let skeleton_states = deepener.tree.levels[SKELETON].contexts.len();
    let room = max_states.saturating_sub(skeleton_states + 1);
    let (tree, smoothing) = match known {
        Some(smoothing) => (smoothing.regrow(deepener), smoothing),
        None => Smoothing::search(deepener, room),
    };
    let rows = smoothing.rows(&tree);
    let mut model = assemble(corpus.sample.alphabet(), &tree, &rows, &prune(&tree, &rows, room));
    if model.state_count() > max_states {
        // This saves the state that all the others back off to.
        model = model.expand().expect("a skeleton that fills the limit is small");
    }
    Trained { model, skeleton, skeleton_states, smoothing }
}

/// A model with no review, no rival skeletons and no held-out figure.
pub(super) fn rough_model(corpus: Corpus<'_>, known: Option<Smoothing>) -> Trained {
    let propose = if corpus.symbol_kinds() > HUGE_ALPHABET { classes } else { merge };
    train(propose(corpus, &Futures::new(corpus)), known, usize::MAX)
}

/// Learns a rough model for each fold of a cross-validation, given how often each distinct trace
/// counts in it. Only the first searches for a smoothing, and later ones reuse that.
pub(crate) fn fold_learner(sample: &Sample) -> impl FnMut(&[u64]) -> Pdfa {
    let mut known = None;
    move |draws| {
        let trained = rough_model(Corpus::new(sample, draws), known.take());
        known = Some(trained.smoothing);
        trained.model
    }
}
