//! Sources that count: codes of a fixed length, counted loops and the like.
//!
//! Their states differ only in how far off the end is, which the near future does not show.

use super::replay::Replay;
use crate::traces::constants::*;
use crate::traces::corpus::Corpus;
use crate::traces::tables::OutcomeId;

/// Whether traces stop at clearly other positions than the skeleton's states predict.
pub(super) fn misjudges_lengths(Replay { corpus, skeleton, path }: &Replay<'_>) -> bool {
    let stop_probability = |state| {
        let stop = skeleton.find(state, OutcomeId::STOP);
        stop.map_or(0.0, |stop| skeleton.moves[stop].weight / skeleton.visits[state])
    };
    let hazards: Vec<_> = skeleton.moves.iter().map(|it| stop_probability(it.source)).collect();
    let (stops, mut expected) = (stops_by_length(*corpus), vec![0.0; MAX_STATES]);
    for trace in corpus.traces() {
        for (step, &taken) in path[trace.positions()].iter().enumerate() {
            expected[step.min(MAX_STATES - 1)] += trace.weight * hazards[taken];
        }
    }
    // What each stop gains if it is predicted half by the skeleton and half by the other stops.
    let gain = |(seen, expected): (&f64, f64)| seen * (0.5 + 0.5 * (seen - 1.0) / expected).ln();
    let gained: f64 = stops.iter().zip(expected).filter(|(seen, _)| **seen > 0.0).map(gain).sum();
    gained > SIGNIFICANT_NATS + MIN_NATS_PER_SYMBOL * skeleton.visits.iter().sum::<f64>()
}

/// A state for each position that enough traces reach. The last one takes all the later positions.
pub(super) fn by_position(corpus: Corpus<'_>) -> Replay<'_> {
    let mut reaching = 0.0;
    let last = stops_by_length(corpus).iter().rposition(|stops| {
        reaching += stops;
        reaching >= MIN_STATE_WEIGHT
    });
    Replay::new(corpus, 0, |position, _| (position + 1).min(last.unwrap_or(0)))
}

/// The weight of the traces of each length. The last takes all longer ones.
fn stops_by_length(corpus: Corpus<'_>) -> Vec<f64> {
    let mut stops = vec![0.0; MAX_STATES];
    corpus
        .traces()
        .for_each(|trace| stops[trace.symbols.len().min(MAX_STATES - 1)] += trace.weight);
    stops
}
