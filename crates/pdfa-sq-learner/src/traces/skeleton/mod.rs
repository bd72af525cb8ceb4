//! The *skeleton*: an automaton's states and edges, before contexts and probabilities.
//!
//! A [`Proposer`] makes one. Rivals are compared by one penalised likelihood, which also accepts or
//! rejects each review.

mod counting;
mod evidence;
mod futures;
mod merge;
mod review;
mod safes;
mod seen_pairs;
mod traffic;

use counting::{by_position, misjudges_lengths};
pub(super) use futures::Futures;
pub(super) use merge::merge;
use review::{decide_again, review};
pub(super) use seen_pairs::keep_to_seen_pairs;
pub(super) use traffic::{Skeleton, Traffic};

use super::constants::merging::{POSITIONS_TRIED, SIGNIFICANT_NATS};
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
    /// A state for each class of last symbols. This leaves the most to the contexts, and suits
    /// text, where merging on thin evidence forgets what they need.
    Classes,
}

impl Proposer {
    /// A skeleton for a corpus. It builds on `earlier`, one for a part of the corpus, if it can.
    pub fn propose(
        self,
        corpus: Corpus<'_>,
        futures: &Futures,
        earlier: Option<&Skeleton>,
    ) -> Traffic {
        let merged = |futures| {
            let traffic = earlier.map_or_else(|| merge(corpus, futures), |old| old.carry(corpus));
            review(corpus, futures, traffic)
        };
        match self {
            Self::Merging => merged(futures),
            Self::Countdown => merged(&Futures::by_length(corpus)),
            Self::Positions => by_position(corpus),
            // With one state, each symbol has one edge, and deciding those sorts the symbols.
            Self::Classes => decide_again(corpus, futures, Traffic::route(corpus, (), |_, _| ())).1,
        }
    }
}

/// The merged skeleton, unless there are signs that the source counts and one that counts fits better.
pub(super) fn best_skeleton(corpus: Corpus<'_>, futures: &Futures) -> (Proposer, Traffic) {
    let fit = |traffic: &Traffic| traffic.skeleton.penalised_likelihood();
    // In records with fields of a fixed width, a skeleton can be right about the lengths, and yet
    // predict worse than the position alone.
    let loses_to_positions = |skeleton: &Skeleton| {
        corpus.with_few(POSITIONS_TRIED, |few| {
            fit(&by_position(few)) > fit(&skeleton.carry(few)) + SIGNIFICANT_NATS
        })
    };
    let mut best = (Proposer::Merging, Proposer::Merging.propose(corpus, futures, None));
    for rival in [Proposer::Countdown, Proposer::Positions] {
        if !misjudges_lengths(corpus, &best.1) && !loses_to_positions(&best.1.skeleton) {
            break;
        }
        let traffic = rival.propose(corpus, futures, None);
        if fit(&traffic) > fit(&best.1) + SIGNIFICANT_NATS {
            best = (rival, traffic);
        }
    }
    best
}
