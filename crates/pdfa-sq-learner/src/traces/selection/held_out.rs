//! A model's performance on traces that it was not learned from.

use std::f64::consts::LN_2;

use pdfa_core::{Pdfa, Scorer};

use crate::traces::constants::CLEAR_SHARE;
use crate::traces::corpus::{Corpus, Trace};

/// How well a model predicted traces that it had not seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    /// Their number. Repeats are included, except those that were discounted as copies.
    pub traces: u64,
    /// How many of them it held impossible. Only a model without smoothing does that.
    pub impossible: u64,
    /// The symbols in the others. The end of a trace counts as one.
    pub symbols: u64,
    /// Its code length for those. `None` if there are none.
    pub bits_per_symbol: Option<f64>,
}

/// The nats that a model spends on each distinct trace of a corpus, over all its draws.
pub(super) struct Scores {
    nats: Vec<f64>,
    pub summary: HeldOut,
}

impl Scores {
    pub fn new(model: &Pdfa, corpus: Corpus<'_>) -> Self {
        let scorer = Scorer::new(model);
        let (mut traces, mut impossible, mut symbols, mut total) = (0, 0, 0, 0.0);
        let score = |trace: Trace<'_>| {
            let nats = -trace.weight * scorer.log_probability(trace.symbols);
            traces += trace.weight as u64;
            if nats.is_finite() {
                total += nats;
                symbols += trace.weight as u64 * trace.positions().len() as u64;
            } else {
                impossible += trace.weight as u64;
            }
            nats
        };
        let nats = corpus.traces().map(score).collect();
        let bits_per_symbol = (symbols > 0).then(|| total / LN_2 / symbols as f64);
        Self { nats, summary: HeldOut { traces, impossible, symbols, bits_per_symbol } }
    }

    /// The nats that this model and another spend on the traces that both hold possible.
    pub fn beside(&self, other: &Self) -> (f64, f64) {
        let both = self.nats.iter().zip(&other.nats).filter(|(a, b)| (**a + **b).is_finite());
        both.fold((0.0, 0.0), |(ours, theirs), (a, b)| (ours + a, theirs + b))
    }

    /// Whether this model spends clearly more than another, and `margin` nats on top of that.
    pub fn is_worse_than(&self, other: &Self, margin: f64) -> bool {
        let (ours, theirs) = self.beside(other);
        ours > theirs * (1.0 + CLEAR_SHARE) + margin
    }
}

#[cfg(test)]
mod tests {
    use pdfa_core::{Edge, PdfaBuilder, Sample, StateId};

    use super::*;

    #[test]
    fn an_impossible_trace_does_not_hide_a_worse_model() {
        let sample = Sample::from_traces(["a", "a a", "b"].map(str::split_whitespace)).unwrap();
        let scores = |probabilities: [f64; 2]| {
            let mut builder = PdfaBuilder::new(sample.alphabet().clone());
            let edges = (sample.alphabet().symbols().zip(probabilities))
                .map(|(symbol, probability)| Edge { symbol, target: StateId::new(0), probability });
            builder.add_state(0.5, edges, None);
            Scores::new(&builder.build().unwrap(), Corpus::new(&sample, &[1, 1, 1]))
        };
        let (measured, saved) = (scores([0.5, 0.0]), scores([0.1, 0.4]));
        assert_eq!((measured.summary.impossible, saved.summary.impossible), (1, 0));
        assert!(saved.is_worse_than(&measured, 0.0) && !measured.is_worse_than(&saved, 0.0));
    }
}
