//! The *skeleton*: an automaton's states and edges, before contexts and probabilities.
//!
//! A [`Proposer`] makes one. Rivals are compared by one penalised likelihood, which also accepts or
//! rejects each review.

mod counting;
mod evidence;
mod futures;
mod merge;
mod replay;
mod review;
mod safes;
mod unsmoothed;

use counting::{by_position, misjudges_lengths};
pub(super) use futures::Futures;
pub(super) use merge::merge;
pub(super) use replay::{Replay, Skeleton};
pub(super) use review::classes;
use review::review;
pub(super) use unsmoothed::keep_to_seen_pairs;

use super::constants::{SIGNIFICANT_NATS, SUBSAMPLE_SIZE};
use super::corpus::Corpus;

/// A way to make a skeleton.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Proposer {
    /// The safe/candidate loop, and reviews.
    Merging,
    /// The same, with the remaining length of each trace as the first of its evidence.
    Countdown,
    /// A state for each position.
    Positions,
    /// A state for each class of last symbols.
    Classes,
}

impl Proposer {
    /// A skeleton for a corpus. It builds on `earlier`, one for a part of the corpus, if it can.
    pub fn propose<'a>(
        self,
        corpus: Corpus<'a>,
        futures: &Futures,
        earlier: Option<&Skeleton>,
    ) -> Replay<'a> {
        let merged = |futures| {
            let first = earlier.map_or_else(|| merge(corpus, futures), |old| old.replay(corpus));
            review(first, futures)
        };
        match self {
            Self::Merging => merged(futures),
            Self::Countdown => merged(&Futures::by_length(corpus)),
            Self::Positions => by_position(corpus),
            Self::Classes => classes(corpus, futures),
        }
    }
}

/// The merged skeleton, unless there are signs that the source counts and one that counts fits better.
pub(super) fn best_skeleton<'a>(corpus: Corpus<'a>, futures: &Futures) -> (Proposer, Replay<'a>) {
    let fit = |replay: &Replay<'_>| replay.skeleton.penalised_likelihood();
    let beats = |rival: &Replay<'_>, best: &Replay<'_>| fit(rival) > fit(best) + SIGNIFICANT_NATS;
    let part = corpus.thinned(SUBSAMPLE_SIZE);
    let mut best = (Proposer::Merging, Proposer::Merging.propose(corpus, futures, None));
    for rival in [Proposer::Countdown, Proposer::Positions] {
        // In records with fields of a fixed width, a skeleton can be right about the lengths, and
        // yet predict worse than the position alone.
        let loses_to_positions = || beats(&by_position(part), &best.1.skeleton.replay(part));
        if !misjudges_lengths(&best.1) && !loses_to_positions() {
            break;
        }
        let replay = rival.propose(corpus, futures, None);
        if beats(&replay, &best.1) {
            best = (rival, replay);
        }
    }
    best
}
