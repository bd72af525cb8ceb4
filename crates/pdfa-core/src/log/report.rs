//! How some files were read.

use std::fmt;

use super::Cuts;
use super::event::FileLine;
use crate::automaton::reading::{DateOrder, Format};
use crate::escape::EMPTY;
use crate::internal::{counted, grouped};

/// What files turned out to be, and what was left out of them. It displays as a phrase for a
/// summary, such as `abbadingo; left out: 3 labelled 0 or -1`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Report {
    /// The files' names, as messages give them.
    pub files: Vec<String>,
    /// The format that the first file was read in.
    pub format: Format,
    /// Where it has what, such as `case "id", symbol "activity", in file order`.
    pub layout: String,
    /// Whether the events' times are in seconds, and not plain numbers.
    pub has_dates: bool,
    /// How the dates were taken, if other orders fit them too, and would give the same traces.
    pub guessed_date_order: Option<DateOrder>,
    /// The traces read so far, each once whatever its count or label.
    pub rows: u64,
    /// The traces labelled 0 or -1 that were kept out of the sample.
    pub negative: u64,
    /// The blank lines between traces that were skipped.
    pub blank_lines: u64,
    /// The blank lines at the ends of the file, if those between traces stand for empty traces.
    pub blank_ends: u64,
    /// The lines of a log that were left out because they belong to no session.
    pub sessionless: u64,
    /// How many of those have a level of error or worse.
    pub sessionless_errors: u64,
    /// Where the first of these is.
    pub first_sessionless_error: Option<FileLine>,
    /// The events that were left out because they were to be ignored.
    pub ignored: u64,
    /// Where a log's times first jump by an hour, in every session at once.
    pub clock_change: Option<ClockChange>,
    /// Where a text log's times first go back and stay there, as in files that were joined into one.
    pub first_restart: Option<FileLine>,
    /// The lines of a log that were left out because they are damaged, or have no symbol.
    pub unreadable: u64,
    /// The events of XES that were left out because they are in no trace.
    pub loose_events: u64,
    /// The lines, such as a stack trace's, that were taken as part of the line before.
    pub continuations: u64,
    /// The events whose time is missing or unreadable, in a log that is sorted by time.
    pub untimed: u64,
    /// The traces of XES whose events were not in the order of their times.
    pub reordered: u64,
    /// Whether the rows were in falling time, so that those with equal times were reversed too.
    pub newest_first: bool,
    /// The cases that have events in more than one file.
    pub spanning: u64,
    /// The sessions that were given out early, as open, to keep memory bounded.
    pub evicted: u64,
    /// The sessions of a live log that had ended when more of their lines came, out of order.
    pub split: u64,
    /// The traces that have the id of one that a silence had ended.
    pub resumed: u64,
    /// The windows of time that have no events, and are empty traces.
    pub empty_windows: u64,
    /// The empty windows that were left out, because their gaps are too long to list.
    pub skipped_windows: u64,
    /// The windows of a live log that had ended when more of their lines came, out of order.
    pub repeated_windows: u64,
    /// The cases that the log cuts, at either end.
    pub cut: u64,
    /// Those of them that began before the log did.
    pub cut_at_start: u64,
    /// Those of them that were still running when it ended.
    pub cut_at_end: u64,
    /// Whether the log comes from a builder, and so has no format.
    pub(crate) is_built: bool,
    /// The indices of the files that are frames.
    pub(crate) frames: Vec<usize>,
}

impl Report {
    /// Counts one more trace.
    #[inline]
    pub(crate) fn count(&mut self, cut: Cuts) {
        self.rows += 1;
        if cut.any() {
            self.cut += 1;
            self.cut_at_start += u64::from(cut.start);
            self.cut_at_end += u64::from(cut.end);
        }
    }
}

/// A jump of an hour in times that have no zone, as when the clocks go forward or back.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClockChange {
    /// The first line after the jump.
    pub line: FileLine,
    /// Whether the hour was taken out of the later times. It is unless several files were merged.
    pub is_corrected: bool,
}

impl Report {
    /// A line's number, with its file's name if there are several.
    fn name_line(&self, line: FileLine) -> String {
        match self.files.get(line.file()).filter(|_| self.files.len() > 1) {
            Some(file) => format!("line {} of {file}", line.line()),
            None => format!("line {}", line.line()),
        }
    }
}

impl fmt::Display for Report {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let phrase = |count: u64, noun: &str, rest: &str| {
            let number = if noun.is_empty() { grouped(count) } else { counted(count, noun) };
            (count > 0).then(|| format!("{number} {rest}"))
        };
        let errors = self.first_sessionless_error.map_or(String::new(), |first| {
            let which = if self.sessionless_errors > 1 { ", the first" } else { "" };
            let count = counted(self.sessionless_errors, "error");
            format!(" (among them {count}{which} at {})", self.name_line(first))
        });
        let clock_change = self.clock_change.map(|ClockChange { line, is_corrected }| {
            let effect = if is_corrected {
                "which is left out of the waits"
            } else {
                "which the waits include"
            };
            format!(
                "a jump of an hour at {}, as when the clocks change, {effect}",
                self.name_line(line)
            )
        });
        let left_out = [
            phrase(self.ignored, "event", "to be ignored"),
            phrase(self.negative, "", "labelled 0 or -1"),
            phrase(self.blank_lines, "", "blank"),
            phrase(self.sessionless, "line", &format!("with no session{errors}")),
            phrase(self.unreadable, "line", "with no readable event"),
            phrase(self.skipped_windows, "empty window", "of gaps too long to list"),
            phrase(self.loose_events, "event", "in no trace"),
        ];
        let left_out: Vec<_> = left_out.into_iter().flatten().collect();
        let ends = format!("at the ends of the file, where an empty trace is written {EMPTY}");
        let parts = [
            Some(self.layout.clone()).filter(|layout| !layout.is_empty()),
            self.guessed_date_order.map(|order| format!("dates taken as {}", order.name())),
            self.newest_first.then(|| "newest row first".to_owned()),
            phrase(self.reordered, "trace", "sorted by time"),
            phrase(self.spanning, "case", "in more than one file"),
            phrase(self.continuations, "line", "joined to the line before"),
            phrase(self.untimed, "event", "with no readable time"),
            clock_change,
            self.first_restart.map(|line| {
                format!(
                    "times that go back at {}, so its parts are merged by time",
                    self.name_line(line)
                )
            }),
            phrase(self.evicted, "session", "cut short to bound memory"),
            phrase(self.split, "session", "split by lines that came late"),
            phrase(self.resumed, "session", "split by a silence longer than the idle time"),
            phrase(self.repeated_windows, "window", "repeated, as the times went back"),
            phrase(self.empty_windows, "window", "with no events"),
            phrase(self.cut_at_start, "case", "taken as begun before the log's start"),
            phrase(self.cut_at_end, "case", "taken as still running at the log's end"),
            (!left_out.is_empty()).then(|| format!("left out: {}", left_out.join(", "))),
            phrase(self.blank_ends, "blank line", &ends).map(|blank| format!("ignored {blank}")),
        ];
        let is_in_memory = self.is_built || self.frames.first() == Some(&0);
        formatter.write_str(if is_in_memory { "built in memory" } else { self.format.name() })?;
        parts.iter().flatten().try_for_each(|part| write!(formatter, "; {part}"))
    }
}
