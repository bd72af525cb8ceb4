//! The table of verdicts, wherever they come from.

use std::borrow::Cow;

use super::Causes;
use crate::Alphabet;
use crate::anomaly::{Reason, Verdict};
use crate::job::{Cell, ColumnType, Message, Spelling, Table};
use crate::log::{Case, FileLine};

/// A case and its verdict: one row of the table.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ScoredCase<'a> {
    /// The case's id, or nothing if it has none.
    pub id: Cow<'a, str>,
    /// Its place among all the cases read, from 1.
    pub number: u64,
    /// The number of its events.
    pub length: usize,
    /// How likely and how unusual it is.
    pub verdict: Verdict,
    /// What is wrong with it, if it is unusual enough to need a reason.
    pub reason: Option<Box<Reason>>,
    /// The line of the step to blame. With no reason, that is the least likely step.
    pub line: FileLine,
}

impl<'a> ScoredCase<'a> {
    /// The row for a case.
    #[inline]
    pub fn new(case: Case<'a>, verdict: Verdict, reason: Option<Reason>) -> Self {
        let step =
            reason.as_ref().map_or(verdict.score.worst.position, |reason| reason.main().position);
        let (number, length, line) = (case.number, case.symbols.len(), case.line_of(step));
        Self { id: case.id.into(), number, length, verdict, reason: reason.map(Box::new), line }
    }

    /// The same row, with its own copy of the id.
    pub fn into_owned(self) -> ScoredCase<'static> {
        ScoredCase { id: self.id.into_owned().into(), ..self }
    }
}

/// What the rows of a table have in common, and how each becomes cells.
#[derive(Clone, Copy, Debug)]
pub struct ScoreColumns<'a> {
    /// The names of the symbols: the model's, and then the unseen ones.
    pub alphabet: &'a Alphabet,
    /// The names of the files. They get a column if there are several.
    pub files: &'a [String],
    /// Whether there is a column for the reason.
    pub explain: bool,
}

impl ScoreColumns<'_> {
    /// The name and type of each column.
    pub fn list(self) -> Vec<(&'static str, ColumnType)> {
        use ColumnType::{Bool, Count, Number, Text};
        let mut columns = vec![
            ("trace", Text),
            ("length", Count),
            ("log_probability", Number),
            ("anomalous", Bool),
            ("worst_position", Count),
            ("worst_symbol", Text),
            ("worst_log_probability", Number),
        ];
        columns.extend(self.explain.then_some(("reason", Text)));
        columns.extend((self.files.len() > 1).then_some(("file", Text)));
        columns.extend([("p_value", Number), ("line", Count)]);
        columns
    }

    /// Hands the cells of one case to `row`.
    #[inline]
    pub fn with_cells<T>(self, case: &ScoredCase<'_>, row: impl FnOnce(&[Cell<'_>]) -> T) -> T {
        let Verdict { score, anomalous, p_value, .. } = case.verdict;
        let reason = case.reason.as_ref().filter(|_| self.explain);
        let reason = reason.map(|reason| reason.describe(self.alphabet));
        let (mut cells, mut count) = ([Cell::Missing; 11], 0);
        let mut push = |cell| (cells[count], count) = (cell, count + 1);
        push(if case.id.is_empty() { Cell::Count(case.number) } else { Cell::Text(&case.id) });
        push(Cell::Count(case.length as u64));
        push(Cell::Number(score.log_probability));
        push(Cell::Bool(anomalous));
        push(Cell::Count(score.worst.position as u64 + 1));
        push(Cell::Outcome(score.worst.outcome, self.alphabet));
        push(Cell::Number(score.worst.log_probability));
        if self.explain {
            push(reason.as_deref().map_or(Cell::Missing, Cell::Text));
        }
        if self.files.len() > 1 {
            push(Cell::Text(&self.files[case.line.file()]));
        }
        push(p_value.map_or(Cell::Missing, Cell::Number));
        push(Cell::Count(case.line.line()));
        row(&cells[..count])
    }
}

/// The verdicts on the cases of a log.
#[derive(Clone, Debug)]
pub struct Scores {
    /// The rows.
    pub cases: Vec<ScoredCase<'static>>,
    /// The names of the symbols in their verdicts and reasons.
    pub alphabet: Alphabet,
    /// The names of the files that their lines are in.
    pub files: Vec<String>,
    /// Whether the table has a column for the reason.
    pub explain: bool,
    /// The flagged cases, by their causes. It counts those that are not listed too.
    pub causes: Causes,
    /// What was flagged, and at what rate of false alarms, in a few lines.
    pub summary: Message,
}

impl Scores {
    /// The summary, for one interface.
    pub fn summary(&self, spelling: Spelling) -> &str {
        self.summary.explain(spelling)
    }

    fn layout(&self) -> ScoreColumns<'_> {
        ScoreColumns { alphabet: &self.alphabet, files: &self.files, explain: self.explain }
    }
}

impl Table for Scores {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        self.layout().list()
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.cases.iter().try_for_each(|case| self.layout().with_cells(case, &mut row))
    }
}
