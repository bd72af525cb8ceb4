//! Making a log from events or traces that are at hand.

use super::case::Trace;
use super::columns::{Collector, Log, LogError};
use super::event::{Event, FileLine};
use super::grouper::{CaseKey, Grouper, Sorting};
use super::report::Report;
use super::time::Time;
use super::values::{Slot, Slots};
use crate::{Alphabet, Symbol};

/// Makes a [`Log`] from rows in any order, with the cases that a CSV file of those rows gives.
///
/// A case's events are sorted by time. Those with equal times stay in the order in which they were
/// added, or in its reverse if the rows are newest first. An event with no time stays behind the
/// one before it. Whole traces come first in the log, and then the cases by their first rows.
///
/// Columns with dictionary codes need no text for each row. Names that no row uses are left out.
///
/// ```
/// use pdfa_core::log::{Event, LogBuilder, Time, Value};
///
/// let mut builder = LogBuilder::default();
/// let cases = ["A", "B"].map(|id| builder.case(id));
/// let symbols = ["order", "pay", "refund"].map(|name| builder.symbol(name));
/// let amount = builder.slot("amount");
/// for (case, symbol, microseconds, euros) in [(1, 0, 5, 9.5), (0, 0, 6, 20.0), (1, 1, 7, 9.5)] {
///     let time = Some(Time::from_microseconds(microseconds));
///     let values = &[(amount, Value::Number(euros))];
///     builder.add_event(cases[case], Event { time, values, ..Event::new(symbols[symbol]) })?;
/// }
/// let log = builder.build()?;
/// assert_eq!((log.case(0).id, log.alphabet().len()), ("B", 2));
/// assert_eq!(log.case(1).values(0).next(), Some((amount, Value::Number(20.0))));
/// # Ok::<(), pdfa_core::log::LogError>(())
/// ```
pub struct LogBuilder {
    /// The names that were given out, and for each its symbol in `used` once a row has had it.
    declared: Alphabet,
    renamed: Vec<Option<Symbol>>,
    used: Alphabet,
    slots: Slots,
    grouper: Grouper,
    collector: Collector,
    report: Report,
    /// The events and whole traces so far.
    rows: u64,
}

impl Default for LogBuilder {
    fn default() -> Self {
        Self {
            declared: Alphabet::default(),
            renamed: Vec::new(),
            used: Alphabet::default(),
            slots: Slots::default(),
            grouper: Grouper::new(Sorting::ByTime, None),
            collector: Collector::default(),
            report: Report { is_built: true, has_dates: true, ..Report::default() },
            rows: 0,
        }
    }
}

impl LogBuilder {
    /// The same builder, for times that are plain numbers, such as ticks, and not dates.
    pub fn without_dates(mut self) -> Self {
        self.report.has_dates = false;
        self
    }

    /// The same builder, for a log whose cases are all whole. Otherwise the times show which cases
    /// the log's start or end has [cut](super::Cuts).
    pub fn complete(self) -> Self {
        Self { grouper: self.grouper.complete(), ..self }
    }

    /// The key of the case with this id, for [`Self::add_event`].
    pub fn case(&mut self, id: &str) -> CaseKey {
        self.grouper.open(id)
    }

    /// The symbol with this name, for [`Self::add_event`]. The log numbers its symbols anew.
    pub fn symbol(&mut self, name: &str) -> Symbol {
        let symbol = self.declared.intern(name);
        self.renamed.resize(self.declared.len(), None);
        symbol
    }

    /// The slot with this name, for an event's values.
    pub fn slot(&mut self, name: &str) -> Slot {
        self.slots.intern(name)
    }

    /// Adds an event by the names of its case and its symbol.
    pub fn add(&mut self, case: &str, symbol: &str, time: Option<Time>) -> Result<(), LogError> {
        let (case, symbol) = (self.case(case), self.symbol(symbol));
        self.add_event(case, Event { time, ..Event::new(symbol) })
    }

    /// Adds an event. If it has no line, it gets the number of its row, from 1.
    ///
    /// # Panics
    /// If this builder did not give out the case or the symbol.
    #[inline]
    pub fn add_event(&mut self, case: CaseKey, event: Event<'_>) -> Result<(), LogError> {
        self.rows += 1;
        self.report.untimed += u64::from(event.time.is_none());
        let symbol = *self.renamed[event.symbol.index()]
            .get_or_insert_with(|| self.used.intern(self.declared.name(event.symbol)));
        let line = if event.line.line() > 0 { event.line } else { FileLine::new(0, self.rows) };
        self.grouper.add_to(case, Event { symbol, line, ..event })
    }

    /// Adds a whole case by the names of its symbols. It stands for `count` cases, and its id may
    /// be empty.
    pub fn add_trace(
        &mut self,
        id: &str,
        names: impl IntoIterator<Item: AsRef<str>>,
        count: u64,
    ) -> Result<(), LogError> {
        self.rows += 1;
        self.report.rows += 1;
        if count == 0 {
            return Ok(());
        }
        let symbols = names.into_iter().map(|name| self.used.intern(name.as_ref())).collect();
        let (id, number, line) = (id.to_owned(), self.report.rows, self.rows);
        self.collector.add(Trace { symbols, id, number, count, line, ..Trace::default() }.case())
    }

    /// Puts the events into their cases.
    pub fn build(self) -> Result<Log, LogError> {
        let Self { used, slots, mut grouper, mut collector, mut report, .. } = self;
        if grouper.details.times.is_empty() {
            (report.has_dates, report.untimed) = (false, 0);
        }
        grouper.finish(false, &mut report);
        let mut trace = Trace::default();
        while grouper.next(&mut trace) {
            report.count(trace.cut);
            trace.number = report.rows;
            collector.add(trace.case())?;
        }
        collector.finish(&used, slots, report)
    }
}
