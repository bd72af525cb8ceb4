//! Text logs and logfmt: an entry a line, and sometimes more lines that belong to it.

use std::borrow::Cow;

use super::fields::Fields;
use super::pairs;
use super::stamps::StampFinder;
use crate::traces::error::TraceError;
use crate::traces::format::Format;
use crate::traces::input::{Head, Patience, TextLines, uncoloured};
use crate::traces::logs::events::{Events, Row};
use crate::traces::report::Report;

/// What marks a line as a new entry.
enum Mark {
    /// It has a time near its start.
    Time(Box<StampFinder>),
    /// It starts with a `key=value` pair.
    Pair,
    /// It is not indented, nor one of the other lines of a stack trace.
    Margin,
    Nothing,
}

pub(super) struct TextEvents<'a> {
    lines: TextLines<'a>,
    mark: Mark,
    fields: Fields,
    has_fields: bool,
    /// The line, if it had to be changed.
    plain: String,
    /// Whether the line before was in a Python traceback, whose last line is not indented.
    in_traceback: bool,
}

impl<'a> TextEvents<'a> {
    pub fn new(
        lines: TextLines<'a>,
        head: &Head,
        format: Format,
        is_timed: bool,
        fields: Fields,
    ) -> Self {
        let mark = if format == Format::Logfmt {
            Mark::Pair
        } else if is_timed {
            Mark::Time(Box::new(StampFinder::of_log(head)))
        } else if head.lines().all(is_indented) {
            Mark::Nothing
        } else {
            Mark::Margin
        };
        Self {
            lines,
            mark,
            has_fields: fields.wants_any(),
            fields,
            plain: String::new(),
            in_traceback: false,
        }
    }
}

pub(super) fn is_indented(line: &str) -> bool {
    line.starts_with([' ', '\t'])
}

/// Whether a line at the margin is plainly one of a stack trace, such as `java.io.IOException: gone`.
pub(super) fn is_in_stack_trace(line: &str) -> bool {
    let name = line.split([':', ' ']).next().unwrap_or_default();
    ["Caused by:", "Traceback (", "goroutine "].iter().any(|start| line.starts_with(start))
        || name.ends_with("Exception")
        || name.strip_suffix("Error").is_some_and(|kind| !kind.is_empty())
}

impl Events for TextEvents<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.lines.wait(patience)
    }

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError> {
        let Some((number, line)) = self.lines.next()? else { return Ok(Row::End) };
        let line = match uncoloured(line) {
            Cow::Borrowed(line) => line,
            Cow::Owned(plain) => {
                self.plain = plain;
                &self.plain
            }
        };
        // A crash, or a rotation that truncates the file, leaves zeros before a line.
        let line = line.trim_end().trim_start_matches(char::REPLACEMENT_CHARACTER);
        if line.is_empty() {
            return Ok(Row::Skipped);
        }
        let entry = match &mut self.mark {
            Mark::Time(finder) => finder.find(line).map(|span| &line[span]),
            Mark::Pair => pairs::starts_line(line.trim_start_matches(' ')).then_some(""),
            Mark::Margin if is_indented(line) => None,
            Mark::Margin => {
                let ends_one =
                    std::mem::replace(&mut self.in_traceback, line.starts_with("Traceback ("));
                (!ends_one && !self.in_traceback && !line.starts_with("Caused by:")).then_some("")
            }
            Mark::Nothing => Some(""),
        };
        if entry.is_none()
            && (is_indented(line)
                || matches!(self.mark, Mark::Margin)
                || !self.fields.has_messages())
        {
            report.continuations += 1;
            return Ok(Row::Skipped);
        }
        if self.has_fields {
            self.fields.clear();
            for (key, written) in pairs::pairs(line) {
                if self.fields.wants(key) {
                    self.fields.note(key, &pairs::value(written));
                }
            }
        }
        Ok(match (entry, self.fields.event(number, line, entry.unwrap_or_default(), report)) {
            (None, Row::Event(event)) => {
                let ends_one =
                    std::mem::replace(&mut self.in_traceback, line.starts_with("Traceback ("));
                Row::Unmarked { event, in_stack_trace: ends_one || is_in_stack_trace(line) }
            }
            (_, row) => row,
        })
    }
}
