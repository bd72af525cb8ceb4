//! Refining a model with hidden states.
//!
//! If the source is not deterministic, no small PDFA fits it, and a large one has too many
//! probabilities to estimate from counts. A small automaton with hidden states has few. So such
//! automata are fitted, and the states of a large PDFA take their probabilities from them.
//!
//! | File | Does |
//! |---|---|
//! | `search` | Grows fits of two kinds while the held-out traces gain, and mixes them with the ordinary model |
//! | `fit` | Stepwise EM, on the passes of `automaton` over the prefix trees of `batch` |
//! | `merge` | Merges the states of a fit that do not pay for themselves |
//! | `clusters` | Splits each ordinary state by the beliefs with which traces come there |
//! | `assemble` | Makes a PDFA of the clusters |

mod assemble;
mod automaton;
mod batch;
mod clusters;
mod constants;
mod fit;
mod matrix;
mod merge;
mod search;
#[cfg(test)]
mod tests;

use pdfa_core::internal::both;
use pdfa_core::job::begin;
use pdfa_core::{Pdfa, seeded};

use super::corpus::Corpus;
use batch::Batch;
use clusters::Clusters;
pub(super) use constants::{MAX_ORDINARY_EDGES, MAX_SYMBOLS, MIN_TRACES};
use constants::{MAX_WORK, SHARE_IF_DETERMINISTIC};
use search::{Mixture, Search, in_two_threads};

/// A smoothed model, or what is made of it, for both sets of traces.
pub(super) struct Models<T> {
    /// Learned from the training traces, so that the held-out ones can measure it.
    pub measured: T,
    /// Learned from all the traces.
    pub whole: T,
}

/// Refines the ordinary models to at most `max_states` states, which must be at least twice theirs.
/// `None` if no automaton with hidden states adds anything to them on the held-out traces.
pub(super) fn refine(
    ordinary: Models<&Pdfa>,
    seems_deterministic: bool,
    training: Corpus<'_>,
    held_out: Corpus<'_>,
    max_states: usize,
    seed: u64,
) -> Option<Models<Pdfa>> {
    begin("fitting hidden states");
    let random = &mut seeded(seed);
    let batches = batch::shuffled(training, random);
    let work = MAX_WORK * if seems_deterministic { SHARE_IF_DETERMINISTIC } else { 1.0 };
    let measured =
        Search::new(ordinary.measured, &batches, &batch::sorted(held_out)).run(work, random);
    if measured.is_empty() {
        return None;
    }

    begin("making hidden states deterministic");
    let (mut whole, all_batches) = (measured.clone(), batch::shuffled(training.whole(), random));
    whole.sort_by_key(|(fit, _)| fit.states());
    in_two_threads(whole.iter_mut().collect(), |(fit, _)| *fit = fit.clone().cool(&all_batches));
    let (measured, whole) = both(
        || deterministic(ordinary.measured, &measured, &batches, max_states),
        || deterministic(ordinary.whole, &whole, &all_batches, max_states),
    );
    Some(Models { measured, whole })
}

fn deterministic(ordinary: &Pdfa, mixture: &Mixture, batches: &[Batch], max_states: usize) -> Pdfa {
    let automata = mixture.iter().map(|(fit, weight)| (fit.automaton(), *weight));
    let mut clusters = Clusters::new(ordinary, automata.collect(), batches);
    clusters.refine(max_states - ordinary.state_count());
    assemble::assemble(&clusters)
}
