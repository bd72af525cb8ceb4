//! Scoring on a second thread, while the first reads traces and writes rows.

use std::collections::VecDeque;
use std::sync::mpsc;

use anyhow::Result;
use pdfa_core::traces::Trace;
use pdfa_core::{Alphabet, Scorer, Symbol, TraceScore};

use crate::options::traces::TraceFile;

/// A batch ends at this many symbols and traces together.
const BATCH_STEPS: usize = 16_384;
/// How many batches may be with the second thread.
const AHEAD: usize = 3;

/// What passes between the threads: flat, so that few cache lines change cores.
#[derive(Default)]
struct Work {
    symbols: Vec<Symbol>,
    lengths: Vec<usize>,
    scores: Vec<TraceScore>,
}

impl Work {
    /// Takes the next batch, into `traces` too, whose buffers are used again. A batch that an error
    /// cuts short is still good.
    fn read(&mut self, file: &mut TraceFile, traces: &mut Vec<Trace>) -> Result<bool> {
        self.symbols.clear();
        self.lengths.clear();
        while self.symbols.len() + self.lengths.len() < BATCH_STEPS {
            if traces.len() == self.lengths.len() {
                traces.push(Trace::default());
            }
            let trace = &mut traces[self.lengths.len()];
            if !file.read(trace)? {
                return Ok(false);
            }
            self.symbols.extend_from_slice(&trace.symbols);
            self.lengths.push(trace.symbols.len());
        }
        Ok(true)
    }

    fn score(mut self, scorer: &Scorer<'_>) -> Self {
        let mut rest = &self.symbols[..];
        self.scores.clear();
        for &length in &self.lengths {
            let (trace, later) = rest.split_at(length);
            self.scores.push(scorer.score(trace));
            rest = later;
        }
        self
    }
}

/// Gives each trace of a file to `write`, in order, with its score.
pub fn score_all(
    scorer: &Scorer<'_>,
    file: &mut TraceFile,
    mut write: impl FnMut(&Trace, &Alphabet, &TraceScore) -> Result<()>,
) -> Result<()> {
    std::thread::scope(|scope| {
        let ((to_scorer, unscored), (to_writer, scored)) =
            (mpsc::channel::<Work>(), mpsc::channel());
        scope
            .spawn(move || unscored.iter().try_for_each(|work| to_writer.send(work.score(scorer))));
        let (mut waiting, mut spare) = (VecDeque::new(), None);
        let mut more = Ok(true);
        loop {
            while waiting.len() < AHEAD && matches!(more, Ok(true)) {
                let (mut work, mut traces): (Work, Vec<Trace>) = spare.take().unwrap_or_default();
                more = work.read(file, &mut traces);
                to_scorer.send(work)?;
                waiting.push_back(traces);
            }
            let Some(mut traces) = waiting.pop_front() else { return more.map(drop) };
            let work: Work = scored.recv()?;
            for (trace, score) in traces.iter_mut().zip(&work.scores) {
                write(trace, file.alphabet(), score)?;
                // Otherwise every place in a batch could come to hold a long trace's buffer.
                if trace.symbols.capacity() > 1_024 {
                    trace.symbols = Vec::new();
                }
            }
            spare = Some((work, traces));
        }
    })
}
