//! A trace, as the page lists it.

use serde::Serialize;

use crate::export::text::{IN_LIST, percent, short};
use crate::{Pdfa, Symbol};

/// The most symbols shown on each side of the marked place, or twice that from the start.
const CONTEXT: usize = 24;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct TraceRow {
    symbols: Vec<String>,
    /// The states around those symbols.
    path: Vec<usize>,
    /// How many of them come before the chosen state.
    here: Option<usize>,
    cut_before: bool,
    cut_after: bool,
    probability: f64,
    share: String,
}

impl TraceRow {
    /// A trace that the model can generate, or unless it `ends`, the beginning of one.
    pub fn new(model: &Pdfa, trace: &[Symbol], ends: bool, here: Option<usize>) -> Self {
        let (mut state, mut probability) = (model.initial(), 1.0);
        let mut path = vec![state.index()];
        for &symbol in trace {
            let edge = model.step(state, symbol).expect("the model generates the trace");
            (state, probability) = (edge.target, probability * edge.probability);
            path.push(state.index());
        }
        probability *= if ends { model.stop(state) } else { 1.0 };
        let start = here.map_or(0, |here| here.saturating_sub(CONTEXT));
        let end = trace.len().min(start + 2 * CONTEXT);
        let name = |&symbol: &Symbol| short(model.alphabet().name(symbol), IN_LIST);
        Self {
            symbols: trace[start..end].iter().map(name).collect(),
            path: path[start..=end].to_vec(),
            here: here.map(|here| here - start),
            cut_before: start > 0,
            cut_after: end < trace.len() || !ends,
            probability,
            share: percent(probability.max(f64::MIN_POSITIVE)),
        }
    }
}
