//! Verdicts on a stream of traces. A second thread judges, while the first reads and reports, and
//! judges too whenever it would have to wait.

use std::collections::VecDeque;
use std::sync::mpsc;

use hashbrown::HashMap;

use crate::anomaly::{Detector, Names, Verdict};
use crate::log::{Case, Cuts, Slots};
use crate::traces::{Trace, TraceError, TraceReader};
use crate::{Alphabet, Symbol};

/// The most traces in a batch.
const BATCH: usize = 2_048;
/// How many batches may be with the second thread.
const AHEAD: usize = 3;
/// The most traces whose verdicts are remembered. More are seldom met again, and crowd the cache.
const REMEMBERED: usize = 3_500;
/// The most symbols in such a trace.
const REMEMBERED_LENGTH: usize = 100;

/// Some traces of a stream, with their verdicts.
#[derive(Clone, Copy, Debug)]
pub struct Judged<'a> {
    /// The traces, in the order in which they were read.
    pub traces: &'a [Trace],
    /// The verdict on each.
    pub verdicts: &'a [Verdict],
    /// The names of their symbols: the model's, and then the unseen ones.
    pub alphabet: &'a Alphabet,
    /// The names of the files, which the traces' places refer to.
    pub files: &'a [String],
    /// The names of the slots that their values are in.
    pub slots: &'a Slots,
}

impl<'a> Judged<'a> {
    /// The names of their symbols and slots.
    pub fn names(&self) -> Names<'a> {
        Names { alphabet: self.alphabet, slots: self.slots }
    }
}

/// What passes between the threads. It is flat, so that few cache lines change cores.
#[derive(Default)]
struct Work {
    symbols: Vec<Symbol>,
    /// Each trace's length, its cuts, and the evidence of its values and waits.
    shapes: Vec<(usize, Cuts, f64)>,
    verdicts: Vec<Verdict>,
}

impl Work {
    fn fill(mut self, traces: &[Trace], details: impl Fn(&Trace) -> f64) -> Self {
        self.symbols.clear();
        self.shapes.clear();
        for trace in traces {
            self.symbols.extend_from_slice(&trace.symbols);
            self.shapes.push((trace.symbols.len(), trace.cut, details(trace)));
        }
        self
    }

    fn judge(mut self, judge: &mut Judge<'_, '_>) -> Self {
        let mut rest = &self.symbols[..];
        self.verdicts.clear();
        for &(length, cut, details) in &self.shapes {
            let (trace, later) = rest.split_at(length);
            let by_symbols = judge.verdict(trace, cut);
            self.verdicts.push(judge.detector.with_details(by_symbols, details));
            rest = later;
        }
        self
    }
}

/// A detector for many cases. Most of a log is repeats of a few traces, which come early, so it
/// keeps the first verdicts.
#[derive(Debug)]
pub struct Judge<'d, 'm> {
    detector: &'d mut Detector<'m>,
    remembered: HashMap<Box<[Symbol]>, Verdict>,
}

impl<'d, 'm> Judge<'d, 'm> {
    /// One that has judged nothing yet.
    pub fn new(detector: &'d mut Detector<'m>) -> Self {
        Self { detector, remembered: HashMap::new() }
    }

    /// The verdict on a case in the model's symbols. It is that of [`Detector::judge_case`].
    pub fn case(&mut self, case: Case<'_>, names: Names<'_>) -> Verdict {
        let by_symbols = self.verdict(case.symbols, case.cut);
        self.detector.with_details(by_symbols, self.detector.details()(case, names))
    }

    fn verdict(&mut self, trace: &[Symbol], cut: Cuts) -> Verdict {
        // With no rule, a verdict costs no more than looking one up.
        let has_rule = self.detector.false_positive_rate().is_some();
        if cut.any() || !has_rule || trace.len() > REMEMBERED_LENGTH {
            return self.detector.judge_cut(trace, cut);
        }
        self.remembered.get(trace).copied().unwrap_or_else(|| {
            let verdict = self.detector.judge(trace);
            if self.remembered.len() < REMEMBERED {
                self.remembered.insert(trace.into(), verdict);
            }
            verdict
        })
    }
}

impl Detector<'_> {
    /// Judges every trace of a reader that was [opened for](TraceReader::open_for) the model, and
    /// hands them to `report` in batches. It never waits for input while it holds a verdict, and
    /// reports the traces before an error too.
    ///
    /// ```no_run
    /// use pdfa_core::anomaly::Detector;
    /// use pdfa_core::traces::{ReadOptions, TraceError, TraceReader};
    ///
    /// let model = pdfa_core::Pdfa::load("normal.json")?;
    /// let mut reader = TraceReader::open_for(&["today.txt"], &ReadOptions::default(), &model)?;
    /// Detector::new(&model, None).judge_all(&mut reader, |batch| {
    ///     for (trace, verdict) in batch.traces.iter().zip(batch.verdicts) {
    ///         println!("{}: {}", trace.number, verdict.anomalous);
    ///     }
    ///     Ok::<(), TraceError>(())
    /// })?;
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn judge_all<E: From<TraceError>>(
        &mut self,
        reader: &mut TraceReader<'_>,
        mut report: impl FnMut(Judged<'_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (details, mut own_detector) = (self.details(), self.clone());
        let mut own_judge = Judge::new(&mut own_detector);
        std::thread::scope(|scope| {
            let (to_judge, unjudged) = mpsc::channel::<Work>();
            let (to_report, judged) = mpsc::channel();
            scope.spawn(move || {
                let mut judge = Judge::new(self);
                unjudged.iter().try_for_each(|work| to_report.send(work.judge(&mut judge)))
            });
            // The batches that have been read, each with its verdicts unless the second thread has it.
            let mut waiting: VecDeque<(Vec<Trace>, Option<Work>)> = VecDeque::new();
            let (mut spare, mut more) = (Vec::new(), Ok(true));
            loop {
                let mut sent = waiting.iter_mut().map(|it| &mut it.1).filter(|it| it.is_none());
                judged.try_iter().for_each(|work| *sent.next().expect("it was sent") = Some(work));
                let is_busy = sent.count() >= AHEAD;
                let is_due = is_busy && waiting[0].1.is_some() || waiting.len() >= 2 * AHEAD;
                if matches!(more, Ok(true)) && (waiting.is_empty() || !is_due && reader.is_ready())
                {
                    let (work, mut traces): (Work, Vec<Trace>) = spare.pop().unwrap_or_default();
                    more = reader.read_batch(&mut traces, BATCH);
                    if matches!(more, Ok(true)) {
                        let names = Names { alphabet: reader.alphabet(), slots: reader.slots() };
                        let work = work.fill(&traces, |trace| details(trace.case(), names));
                        let work = if is_busy {
                            Some(work.judge(&mut own_judge))
                        } else {
                            to_judge.send(work).expect("the second thread is running");
                            None
                        };
                        waiting.push_back((traces, work));
                    }
                    continue;
                }
                let Some((mut traces, work)) = waiting.pop_front() else {
                    return Ok(more.map(drop)?);
                };
                let work =
                    work.unwrap_or_else(|| judged.recv().expect("the second thread is running"));
                let (alphabet, files) = (reader.alphabet(), &reader.report().files[..]);
                let (verdicts, slots) = (&work.verdicts[..], reader.slots());
                report(Judged { traces: &traces, verdicts, alphabet, files, slots })?;
                // Otherwise every place in a batch could come to hold a long trace's buffers.
                traces.retain(|trace| trace.symbols.capacity() <= 1_024);
                spare.push((work, traces));
            }
        })
    }
}
