//! A model's performance on traces that it was not learned from.

use std::f64::consts::LN_2;

use pdfa_core::{Pdfa, Scorer};

use super::corpus::Corpus;

/// A smaller rise in the code length than this share may be chance.
const CLEAR_SHARE: f64 = 0.002;

/// How well a model predicted traces that it had not seen.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOut {
    /// Their number, repeats included.
    pub traces: u64,
    /// How many of them it held impossible. Only a model without smoothing does that.
    pub impossible: u64,
    /// The symbols in the others. The end of a trace counts as one.
    pub symbols: u64,
    /// Its code length for those. `None` if there are none.
    pub bits_per_symbol: Option<f64>,
}

impl HeldOut {
    /// Whether the same traces cost clearly more than they did before.
    pub(super) fn is_worse_than(self, before: Self) -> bool {
        let bits = self.bits_per_symbol.zip(before.bits_per_symbol);
        self.symbols == before.symbols
            && bits.is_some_and(|(now, before)| now > before * (1.0 + CLEAR_SHARE))
    }

    pub(super) fn measure(model: &Pdfa, corpus: Corpus<'_>) -> Self {
        let scorer = Scorer::new(model);
        let (mut traces, mut impossible, mut nats, mut steps) = (0, 0, 0.0, 0.0);
        for trace in corpus.traces() {
            let log_probability = scorer.log_probability(trace.symbols);
            traces += trace.weight as u64;
            if log_probability.is_finite() {
                nats -= trace.weight * log_probability;
                steps += trace.weight * (trace.symbols.len() + 1) as f64;
            } else {
                impossible += trace.weight as u64;
            }
        }
        Self {
            traces,
            impossible,
            symbols: steps as u64,
            bits_per_symbol: (steps > 0.0).then(|| nats / LN_2 / steps),
        }
    }
}
