//! A whole log, in columns.

use std::borrow::Cow;

use super::case::{Case, Cuts};
use super::completion::{Fragment, complete};
use super::event::{Details, FileLine};
use super::report::Report;
use super::values::Slots;
use crate::{Alphabet, Sample, SampleBuilder, SampleTooLarge, Symbol};

/// Why some events make no log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum LogError {
    /// There is no case, or each has the count 0.
    #[error("the log has no cases")]
    Empty,
    /// Every case is cut, as a window is that the log does not fill.
    #[error("there is nothing to learn from: the log ends before any case or window does")]
    NoCompleteCase,
    /// There are more than 4 billion events.
    #[error("the log has more than 4 billion events, which is the limit")]
    TooManyEvents,
    /// The log's sample is past a limit of size.
    #[error(transparent)]
    TooLarge(#[from] SampleTooLarge),
}

/// An event log: cases with their ids, and events with their symbols, times, lines and values.
///
/// It has at least one complete case. A column that no event fills takes no memory.
#[derive(Clone, Debug)]
pub struct Log {
    columns: Columns,
    sample: Sample,
    /// The cut cases, which are kept even if the columns are not.
    fragments: Vec<Fragment>,
    slots: Slots,
    report: Report,
}

/// Every case's events, one case after the other.
#[derive(Clone, Debug, Default)]
struct Columns {
    cases: Vec<CaseRow>,
    ids: String,
    symbols: Vec<Symbol>,
    details: Details,
}

#[derive(Clone, Copy, Debug, Default)]
struct CaseRow {
    /// Where the case's events end, and where its id does. Both start where the last case's end.
    events_end: usize,
    id_end: usize,
    count: u64,
    number: u64,
    line: FileLine,
    cut: Cuts,
}

impl From<(Sample, Report)> for Log {
    /// What [`Sample::read`] gives, as a log that lists no cases. It takes the least memory, and
    /// serves the jobs that need only the sample: learning and comparing.
    fn from((sample, report): (Sample, Report)) -> Self {
        let (columns, fragments, slots) = Default::default();
        Self { columns, sample, fragments, slots, report }
    }
}

impl Log {
    /// The case with this index.
    ///
    /// # Panics
    /// If there are not so many.
    #[inline]
    pub fn case(&self, index: usize) -> Case<'_> {
        let Columns { cases, ids, symbols, details } = &self.columns;
        let before = index.checked_sub(1).map_or_else(CaseRow::default, |before| cases[before]);
        let CaseRow { events_end, id_end, count, number, line, cut } = cases[index];
        let (id, file, line) = (&ids[before.id_end..id_end], line.file(), line.line());
        let events = Case::of(symbols, details, before.events_end..events_end);
        Case { id, count, number, file, line, cut, ..events }
    }

    /// Every case, in the order of the input.
    pub fn cases(&self) -> impl ExactSizeIterator<Item = Case<'_>> + Clone {
        (0..self.columns.cases.len()).map(|index| self.case(index))
    }

    /// The cases that are not cut, which are those in the sample.
    pub fn complete_cases(&self) -> impl Iterator<Item = Case<'_>> + Clone {
        self.cases().filter(|case| !case.cut.any())
    }

    /// The traces of the complete cases. [`Sample::position`] finds one in it.
    pub fn sample(&self) -> &Sample {
        &self.sample
    }

    /// The traces to learn from: those of [`Self::sample`], and each cut case with a beginning or an
    /// ending that is drawn from the cases that passed the same point. Leaving the cut cases out
    /// would favour short cases, and lose the steps that only they have.
    ///
    /// A cut case is left out if no other case goes on from where it stops. So is a part of a window.
    pub fn completed_sample(&self) -> Cow<'_, Sample> {
        let has_windows = self.sample.reading().is_some_and(|reading| reading.window.is_some());
        if self.fragments.is_empty() || has_windows {
            return Cow::Borrowed(&self.sample);
        }
        Cow::Owned(complete(&self.sample, &self.fragments))
    }

    /// The symbols of both the cases and the sample, and so of a model learned from it.
    pub fn alphabet(&self) -> &Alphabet {
        self.sample.alphabet()
    }

    /// The names of the slots that the events' values are in.
    pub fn slots(&self) -> &Slots {
        &self.slots
    }

    /// How the log was read or built.
    pub fn report(&self) -> &Report {
        &self.report
    }

    pub(super) fn case_details(&self) -> &Details {
        &self.columns.details
    }

    /// The same log, after a change to what its sample says of itself.
    pub(crate) fn describe_sample(self, describe: impl FnOnce(Sample) -> Sample) -> Self {
        Self { sample: describe(self.sample), ..self }
    }

    pub(crate) fn into_sample(self) -> (Sample, Report) {
        match self.completed_sample() {
            Cow::Owned(completed) => (completed, self.report),
            Cow::Borrowed(_) => (self.sample, self.report),
        }
    }
}

/// Takes a log's cases one by one.
#[derive(Debug, Default)]
pub(crate) struct Collector {
    columns: Columns,
    sample: SampleBuilder,
    has_complete_case: bool,
    fragments: Vec<Fragment>,
}

impl Collector {
    /// Keeps only the symbols of a case.
    #[inline]
    pub fn count(&mut self, symbols: &[Symbol], count: u64, cut: Cuts) -> Result<(), LogError> {
        if cut.any() {
            self.fragments.push(Fragment { symbols: symbols.to_vec(), count, cut });
        } else {
            self.has_complete_case = true;
            self.sample.add(symbols, count)?;
        }
        Ok(())
    }

    pub fn add(&mut self, case: Case<'_>) -> Result<(), LogError> {
        let Case { count, number, cut, .. } = case;
        self.count(case.symbols, count, cut)?;
        let Columns { cases, ids, symbols, details } = &mut self.columns;
        for step in 0..case.symbols.len() {
            details.copy(symbols.len() + step, case.details, case.first + step);
        }
        symbols.extend_from_slice(case.symbols);
        ids.push_str(case.id);
        let line = FileLine::new(case.file, case.line);
        cases.push(CaseRow {
            events_end: symbols.len(),
            id_end: ids.len(),
            count,
            number,
            line,
            cut,
        });
        Ok(())
    }

    /// The log, given the alphabet that the cases' symbols are from.
    pub fn finish(self, names: &Alphabet, slots: Slots, report: Report) -> Result<Log, LogError> {
        let Self { mut columns, sample, has_complete_case, mut fragments } = self;
        if !has_complete_case {
            return Err(if fragments.is_empty() {
                LogError::Empty
            } else {
                LogError::NoCompleteCase
            });
        }
        // The sample sorts the names, so the cases' symbols must be numbered anew.
        let sample = sample.build(names);
        let sorted = sample.alphabet().trace(names.names()).expect("the names are the same");
        let cut = fragments.iter_mut().flat_map(|fragment| &mut fragment.symbols);
        columns.symbols.iter_mut().chain(cut).for_each(|symbol| *symbol = sorted[symbol.index()]);
        Ok(Log { columns, sample, fragments, slots, report })
    }
}
