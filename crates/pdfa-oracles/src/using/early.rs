//! The rows of live sessions that are anomalous before they end.

use std::collections::HashSet;
use std::ops::Range;

use pdfa_core::anomaly::Detector;
use pdfa_core::scoring::Judged;
use pdfa_core::traces::Trace;

/// Gives each session one row: that of its first preview that is anomalous whatever may follow, or
/// else that of the whole session.
pub(super) struct EarlyRows<'a> {
    detector: Detector<'a>,
    /// The open sessions that have their rows, by their ids. An id has one open session at most.
    reported: HashSet<String>,
}

impl<'a> EarlyRows<'a> {
    pub fn new(detector: Detector<'a>) -> Self {
        Self { detector, reported: HashSet::new() }
    }

    /// Hands on the parts of a batch that get rows.
    #[inline]
    pub fn pass<E>(
        &mut self,
        judged: Judged<'_>,
        mut report: impl FnMut(Judged<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut report = |rows: Range<usize>| match rows.is_empty() {
            true => Ok(()),
            false => report(Judged {
                traces: &judged.traces[rows.clone()],
                verdicts: &judged.verdicts[rows],
                ..judged
            }),
        };
        let mut from = 0;
        for (at, trace) in judged.traces.iter().enumerate() {
            if !self.gets_row(trace, judged.verdicts[at].anomalous, judged) {
                report(from..at)?;
                from = at + 1;
            }
        }
        report(from..judged.traces.len())
    }

    #[inline]
    fn gets_row(&mut self, trace: &Trace, is_anomalous: bool, judged: Judged<'_>) -> bool {
        if !trace.is_preview {
            return self.reported.is_empty() || !self.reported.remove(&trace.id);
        }
        is_anomalous
            && !self.reported.contains(&trace.id)
            && self.detector.is_anomalous_already(trace.case(), judged.names())
            && self.reported.insert(trace.id.clone())
    }
}
