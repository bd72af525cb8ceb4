//! Silences that last for many windows of time.
//!
//! One empty window may be chance, and the rule judges it as any other trace. Many in a row are not.
//! Past the longest silence of training, the p-value falls by a factor of e for each further silence
//! of that length and one window.

use crate::Pdfa;
use crate::anomaly::{Cause, Finding, Reason, Verdict};
use crate::log::{Case, Log};

/// Follows the windows of a log, in their order.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Silence {
    /// The most empty windows in a row in training, and how many have now come.
    longest: u64,
    windows: u64,
    rate: f64,
}

impl Silence {
    /// `None` unless the model was learned from windows of time. The rate is that of false alarms.
    pub fn new(model: &Pdfa, rate: f64) -> Option<Self> {
        Some(Self { longest: model.reading()?.longest_silence?, windows: 0, rate })
    }

    /// For a log that is judged by itself. What is usual is then its longest silence that chance
    /// explains: one that windows would give, if each were empty as often as those outside it are.
    pub fn within(log: &Log, rate: f64) -> Option<Self> {
        log.sample().reading()?.longest_silence?;
        let are_empty: Vec<_> = log.cases().map(|case| case.symbols.is_empty()).collect();
        let runs = are_empty.chunk_by(|a, b| a == b).filter(|run| run[0]);
        let mut lengths: Vec<_> = runs.map(|run| run.len() as f64).collect();
        lengths.sort_by(f64::total_cmp);
        let (mut windows, mut empty) = (are_empty.len() as f64, lengths.iter().sum::<f64>());
        while let Some(&longest) = lengths.last() {
            (windows, empty) = (windows - longest, empty - longest);
            if windows * ((empty + 1.0) / (windows + 2.0)).powf(longest) > rate {
                break;
            }
            lengths.pop();
        }
        Some(Self {
            longest: lengths.last().map_or(0, |&longest| longest as u64),
            windows: 0,
            rate,
        })
    }

    /// The reason for the last window's verdict, if it has no events.
    pub fn reason(&self, case: Case<'_>) -> Option<Reason> {
        let Self { windows, longest, .. } = *self;
        let (finding, line) = (Finding::Silence { windows, longest }, case.line_of(0));
        (windows > 0).then(|| Reason {
            causes: vec![Cause { position: 0, line, finding, expected: Vec::new() }],
        })
    }

    /// The verdict on the next window, given the rule's.
    pub fn weigh(&mut self, case: Case<'_>, verdict: Verdict) -> Verdict {
        self.windows = if case.symbols.is_empty() { self.windows + 1 } else { 0 };
        let excess = self.windows.saturating_sub(self.longest);
        let Some(p_value) = verdict.p_value.filter(|_| excess > 0) else { return verdict };
        let factor = (-(excess as f64) / (self.longest as f64 + 1.0)).exp();
        let p_value = (p_value * factor).max(f64::MIN_POSITIVE);
        Verdict {
            p_value: Some(p_value),
            anomalous: verdict.anomalous || p_value <= self.rate,
            ..verdict
        }
    }
}
