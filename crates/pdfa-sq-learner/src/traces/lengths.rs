//! Traces whose lengths a skeleton gets wrong: codes of a fixed length, counted loops and the like.
//!
//! Their states differ only in how far off the end is, which the near future does not show.

use super::corpus::Corpus;
use super::judge::{Bar, MIN_FOUNDING_WEIGHT};
use super::skeleton::{Skeleton, Traffic};

/// Knowing the lengths must promise to save this many nats a trace.
const MIN_GAIN: f64 = 0.02;

/// Whether traces stop at clearly other positions than the skeleton's states predict.
pub(super) fn misjudges_lengths(corpus: Corpus<'_>, skeleton: &Skeleton, bar: Bar) -> bool {
    let Traffic { moves, states, .. } = Traffic::route(corpus, skeleton, |_, _, _| ());
    let (mut visits, mut stops) = (vec![0.0; states], vec![0.0; states]);
    for taken in &moves {
        visits[taken.source as usize] += taken.weight;
        if taken.outcome as usize == corpus.symbols() {
            stops[taken.source as usize] = taken.weight;
        }
    }
    let hazards: Vec<f64> = (moves.iter().map(|taken| taken.source as usize))
        .map(|state| stops[state] / visits[state])
        .collect();

    // For each position, the stops seen and the stops expected. The last takes all later ones.
    let mut tallies = vec![(0.0, 0.0); bar.max_states];
    Traffic::route(corpus, skeleton, |trace, step, id| {
        let (seen, expected) = &mut tallies[step.min(bar.max_states - 1)];
        *expected += trace.weight * hazards[id];
        if step == trace.symbols.len() {
            *seen += trace.weight;
        }
    });
    // What each stop gains if it is predicted half by the skeleton and half by the other stops.
    let gain = |&(seen, expected): &(f64, f64)| seen * (0.5 + 0.5 * (seen - 1.0) / expected).ln();
    let gained: f64 = tallies.iter().filter(|(seen, _)| *seen > 0.0).map(gain).sum();
    gained > bar.margin + MIN_GAIN * stops.iter().sum::<f64>()
}

/// Whether the position alone predicts better than the skeleton does, as in records with
/// fields of a fixed width. There, the skeleton may well be right about the stops.
pub(super) fn loses_to_positions(corpus: Corpus<'_>, skeleton: &Skeleton, bar: Bar) -> bool {
    let fit = |skeleton| Traffic::route(corpus, skeleton, |_, _, _| ()).penalised_fit();
    fit(&positions(corpus, bar)) > fit(skeleton) + bar.margin
}

/// A state for each position that enough traces reach. The last one takes all the later positions.
pub(super) fn positions(corpus: Corpus<'_>, bar: Bar) -> Skeleton {
    let mut stops = vec![0.0; bar.max_states];
    for trace in corpus.traces() {
        stops[trace.symbols.len().min(bar.max_states - 1)] += trace.weight;
    }
    let mut reached = 0.0;
    let last = stops.iter().rposition(|stops| {
        reached += stops;
        reached >= MIN_FOUNDING_WEIGHT
    });
    Skeleton::unfold(corpus, 0, |position, _| (position + 1).min(last.unwrap_or(0)))
}
