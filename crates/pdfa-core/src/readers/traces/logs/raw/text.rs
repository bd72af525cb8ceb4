//! Text logs and logfmt: an entry a line, and sometimes more lines that belong to it.

use std::borrow::Cow;

use super::entries::Entries;
use super::fields::Fields;
use super::pairs;
use super::stack_traces::{Traceback, is_in_stack_trace, is_indented};
use super::stamps::StampFinder;
use crate::log::Report;
use crate::traces::Format;
use crate::traces::error::TraceError;
use crate::traces::input::{Head, Patience, uncoloured};
use crate::traces::logs::events::{Events, Mark, Row};

/// What marks a line as a new entry.
enum Marker {
    /// It has a time near its start.
    Time(Box<StampFinder>),
    /// It starts with a `key=value` pair.
    Pair,
    /// It is not indented, nor one of the other lines of a stack trace.
    Margin,
    Nothing,
}

pub(super) struct TextEvents<'a> {
    lines: Entries<'a>,
    marker: Marker,
    fields: Fields,
    has_fields: bool,
    /// The line, if it had to be changed.
    plain: String,
    traceback: Traceback,
}

impl<'a> TextEvents<'a> {
    pub fn new(
        lines: Entries<'a>,
        head: &Head,
        format: Format,
        is_timed: bool,
        fields: Fields,
    ) -> Self {
        let marker = if format == Format::Logfmt {
            Marker::Pair
        } else if is_timed {
            Marker::Time(Box::new(StampFinder::of_log(head)))
        } else if head.lines().all(is_indented) {
            Marker::Nothing
        } else {
            Marker::Margin
        };
        let (has_fields, traceback) = (fields.wants_any(), Traceback::default());
        Self { lines, marker, fields, has_fields, plain: String::new(), traceback }
    }
}

impl Events for TextEvents<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.lines.wait(patience)
    }

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError> {
        let Some((number, line)) = self.lines.next()? else { return Ok(Row::End) };
        let mut line = uncoloured(line);
        if !line.is_ascii() && line.contains('\u{a0}') {
            line = line.replace('\u{a0}', " ").into();
        }
        let line = match line {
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
        let entry = match &mut self.marker {
            Marker::Time(finder) => finder.find(line).map(|span| &line[span]),
            Marker::Pair => pairs::starts_line(line.trim_start_matches(' ')).then_some(""),
            Marker::Margin => {
                let continues = is_indented(line)
                    || self.traceback.takes(line)
                    || line.starts_with("Caused by:");
                (!continues).then_some("")
            }
            Marker::Nothing => Some(""),
        };
        let may_lack_mark = !matches!(self.marker, Marker::Margin) && self.fields.has_messages();
        let mark = if entry.is_some() {
            Mark::Entry
        } else if is_indented(line) || !may_lack_mark {
            report.continuations += 1;
            return Ok(Row::Skipped);
        } else if self.traceback.takes(line) || is_in_stack_trace(line) {
            Mark::InStackTrace
        } else {
            Mark::Missing
        };
        if self.has_fields {
            self.fields.clear();
            pairs::read(line, &mut self.fields);
        }
        Ok(self.fields.event(number, line, entry.unwrap_or_default(), mark, report))
    }
}
