//! What the page tells about the model as a whole.

use serde::Serialize;

use super::trace::TraceRow;
use crate::analysis::AnalysisError;
use crate::export::Picture;
use crate::export::text::{counted, figure, grouped, percent};

const LIKELIEST_TRACES: usize = 12;
const MOST_BARS: usize = 60;
/// The chart of lengths goes on until it has this share of the traces that end.
const CHARTED: f64 = 0.99;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview {
    facts: Vec<(&'static str, String)>,
    lengths: Lengths,
    likeliest: Vec<TraceRow>,
    likeliest_note: String,
}

#[derive(Serialize)]
struct Lengths {
    bars: Vec<Bar>,
    note: String,
}

#[derive(Serialize)]
struct Bar {
    from: usize,
    title: String,
    probability: f64,
}

impl Overview {
    pub fn new(picture: &Picture<'_>) -> Result<Self, AnalysisError> {
        let Picture { model, flow, .. } = picture;
        let facts = vec![
            ("States", grouped(model.state_count())),
            ("Transitions", grouped(model.transition_count())),
            ("Symbols", grouped(model.alphabet().len())),
            ("Mean length", figure(flow.expected_length())),
            ("Entropy of a trace", format!("{} bits", figure(flow.entropy() / 2f64.ln()))),
            ("Traces that end", percent(flow.termination_probability())),
        ];
        let ending = flow.termination_probability();
        let lengths = Lengths::new(&model.length_distribution(CHARTED * ending)?, ending);
        let traces = model.likeliest_traces(LIKELIEST_TRACES)?;
        let likeliest = traces.iter().map(|trace| TraceRow::new(model, &trace.symbols, true, None));
        let mass: f64 = traces.iter().map(|trace| trace.log_probability.exp()).sum();
        let likeliest_note = match traces.len() {
            0 => "No trace ends.".to_owned(),
            _ => format!("These are {} of all traces.", percent(mass.max(f64::MIN_POSITIVE))),
        };
        Ok(Self { facts, lengths, likeliest: likeliest.collect(), likeliest_note })
    }
}

impl Lengths {
    /// A chart of the probability of each length, given that of ending at all.
    fn new(lengths: &[f64], ending: f64) -> Self {
        let (charted, count) = (lengths.iter().sum::<f64>(), lengths.len());
        let width = count.div_ceil(MOST_BARS).max(1);
        let bar = |(index, chunk): (usize, &[f64])| {
            let (from, probability) = (index * width, chunk.iter().sum());
            let range = if chunk.len() == 1 { String::new() } else { format!("{from} to ") };
            let last = counted(from + chunk.len() - 1, "symbol");
            Bar { from, title: format!("{range}{last}: {}", percent(probability)), probability }
        };
        let bars = lengths.chunks(width).enumerate().map(bar);
        let mut notes = Vec::new();
        if ending - charted > 1e-9 {
            let (share, last) = (percent(ending - charted), counted(count.max(1) - 1, "symbol"));
            notes.push(format!("{share} of traces end after more than {last}."));
        }
        if ending < 1.0 {
            notes.push(format!("{} of traces never end.", percent(1.0 - ending)));
        }
        Self {
            bars: if charted > 0.0 { bars.collect() } else { Vec::new() },
            note: notes.join(" "),
        }
    }
}
