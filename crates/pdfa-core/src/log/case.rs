//! One case: borrowed from a log, or owned as a stream gives it.

use std::ops::Range;

use super::event::{Details, FileLine};
use super::time::Time;
use super::values::{Slot, Value};
use crate::Symbol;

/// Which ends of a case its log has cut off.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Cuts {
    /// The case began before the log did.
    pub start: bool,
    /// The case was still running when the log ended.
    pub end: bool,
}

impl Cuts {
    /// Whether either end is cut.
    pub fn any(self) -> bool {
        self.start || self.end
    }

    /// `start`, `end` or `both`, if any end is cut.
    pub fn name(self) -> Option<&'static str> {
        match (self.start, self.end) {
            (false, false) => None,
            (true, false) => Some("start"),
            (false, true) => Some("end"),
            (true, true) => Some("both"),
        }
    }
}

/// A case of a [`Log`](super::Log), or a view of a streamed [`Trace`].
#[derive(Clone, Copy, Debug)]
pub struct Case<'a> {
    /// Its id, which is empty if it has none.
    pub id: &'a str,
    /// Its events' symbols, in order.
    pub symbols: &'a [Symbol],
    /// Each event's time, where that is known. It may be empty if none is.
    pub times: &'a [Option<Time>],
    /// Each event's start, likewise.
    pub starts: &'a [Option<Time>],
    /// How many cases it stands for.
    pub count: u64,
    /// Its position among all the cases read, from 1.
    pub number: u64,
    /// The file in which it starts, as an index in [`Report::files`](super::Report::files).
    pub file: usize,
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Which of its ends are cut off.
    pub cut: Cuts,
    pub(super) details: &'a Details,
    /// The index of its first event in `details`.
    pub(super) first: usize,
}

impl<'a> Case<'a> {
    /// The events in this range of some columns, as a case of which nothing else is known.
    #[inline]
    pub(super) fn of(symbols: &'a [Symbol], details: &'a Details, events: Range<usize>) -> Self {
        Self {
            id: "",
            symbols: &symbols[events.clone()],
            times: details.times.get(events.clone()).unwrap_or_default(),
            starts: details.starts.get(events.clone()).unwrap_or_default(),
            count: 1,
            number: 0,
            file: 0,
            line: 0,
            cut: Cuts::default(),
            details,
            first: events.start,
        }
    }

    /// Where the event with this index is written. Past the end, that is where the last event is.
    #[inline]
    pub fn line_of(self, step: usize) -> FileLine {
        let last = self.symbols.len().checked_sub(1);
        let own = last.and_then(|last| self.details.lines.get(self.first + step.min(last)));
        own.copied().filter(|own| own.line() > 0).unwrap_or(FileLine::new(self.file, self.line))
    }

    /// The seconds from each event to the next, where both times are known. A text log keeps its
    /// order, so one of its waits may be negative.
    pub fn waits(self) -> impl Iterator<Item = Option<f64>> + Clone + 'a {
        let time = move |step: usize| self.times.get(step).copied().flatten();
        (1..self.symbols.len()).map(move |step| Some(time(step)?.since(time(step - 1)?)))
    }

    /// When the event with this index began: its start, or else its time.
    #[inline]
    pub fn began(self, step: usize) -> Option<Time> {
        let known = |column: &[Option<Time>]| column.get(step).copied().flatten();
        known(self.starts).or(known(self.times))
    }

    /// The seconds of work in the event with this index: from its start to its time, less those
    /// for which it was suspended. They are unknown if it ends before it starts.
    #[inline]
    pub fn work(self, step: usize) -> Option<f64> {
        let span = (*self.times.get(step)?)?.since((*self.starts.get(step)?)?);
        (span >= 0.0).then(|| (span - self.suspended(step)).max(0.0))
    }

    /// The seconds for which one of a log's [activities](super::Log::activities) was suspended.
    #[inline]
    pub fn suspended(self, step: usize) -> f64 {
        self.details.lifecycle(self.first + step).2
    }

    /// An event's transition and instance. The transition is empty for `complete`.
    pub(super) fn lifecycle(self, step: usize) -> (&'a str, &'a str) {
        let (transition, instance, _) = self.details.lifecycle(self.first + step);
        (transition, instance)
    }

    /// The values of the event with this index. Past the end there are none.
    pub fn values(self, step: usize) -> impl Iterator<Item = (Slot, Value<'a>)> {
        let event = (step < self.symbols.len()).then(|| self.first + step);
        event.into_iter().flat_map(|event| self.details.values.of(event))
    }
}

/// A case as a stream gives it. A reader fills the same one again and again, to reuse its buffers.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Trace {
    /// Its symbols, from the reader's alphabet.
    pub symbols: Vec<Symbol>,
    /// Its case id, or nothing if the file gives it none.
    pub id: String,
    /// Its position among all the traces read, from 1.
    pub number: u64,
    /// How many traces it stands for: 1, unless JSON lines say otherwise.
    pub count: u64,
    /// Its Abbadingo label.
    pub label: Option<i64>,
    /// The file in which it starts, as an index in [`Report::files`](super::Report::files).
    pub file: usize,
    /// The line on which it starts, from 1.
    pub line: u64,
    /// Which of its ends are cut off.
    pub cut: Cuts,
    /// Whether it is only [a look at](crate::traces::TraceReader::preview_open_cases) a case that is
    /// still open, and will come again. Then it has no number.
    pub is_preview: bool,
    /// What else is known of its events. [`Self::case`] shows it.
    pub details: Details,
}

impl Trace {
    /// The same view that a log gives of its cases.
    #[inline]
    pub fn case(&self) -> Case<'_> {
        let Self { ref symbols, ref id, ref details, count, number, file, line, cut, .. } = *self;
        Case { id, count, number, file, line, cut, ..Case::of(symbols, details, 0..symbols.len()) }
    }

    /// Makes it a copy of a case, in the buffers that it has.
    pub fn copy_from(&mut self, case: Case<'_>) {
        self.clear();
        self.symbols.extend_from_slice(case.symbols);
        self.id.push_str(case.id);
        (0..case.symbols.len()).for_each(|at| self.details.copy(at, case.details, case.first + at));
        (self.count, self.number, self.cut) = (case.count, case.number, case.cut);
        (self.file, self.line) = (case.file, case.line);
    }

    /// Replaces its events by those of a case for whose symbols `keep` gives one.
    #[cfg(feature = "raw-logs")]
    pub(crate) fn keep_events(&mut self, case: Case<'_>, keep: impl Fn(Symbol) -> Option<Symbol>) {
        self.symbols.clear();
        self.details.clear();
        for (at, &symbol) in case.symbols.iter().enumerate() {
            if let Some(kept) = keep(symbol) {
                self.details.copy(self.symbols.len(), case.details, case.first + at);
                self.symbols.push(kept);
            }
        }
    }

    /// Whether to learn from it: it is not labelled as negative (0) or unknown (-1).
    pub fn is_positive(&self) -> bool {
        !matches!(self.label, Some(0 | -1))
    }

    #[inline]
    pub(crate) fn clear(&mut self) {
        self.symbols.clear();
        self.id.clear();
        self.details.clear();
        self.is_preview = false;
        (self.count, self.label, self.cut) = (1, None, Cuts::default());
    }
}
