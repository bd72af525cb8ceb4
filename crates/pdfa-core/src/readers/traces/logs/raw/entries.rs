//! Logs whose every entry takes several lines, as .NET's console logger writes them.

use std::time::Duration;

use super::fields::LEADING_LINES;
use super::stack_traces::{is_frame, is_indented};
use crate::traces::error::TraceError;
use crate::traces::input::{Head, Patience, TextLines};

/// How long a pipe may take to bring the rest of an entry.
const REST_OF_ENTRY: Duration = Duration::from_millis(100);
/// An entry's text takes no more than so many indented lines.
const MAX_JOINED: usize = 8;

fn goes_on(line: &str) -> bool {
    is_indented(line) && !is_frame(line) && !line.trim().is_empty()
}

/// Whether nine in ten of the first entries go on in an indented line that is no stack trace.
pub(super) fn are_joined(head: &Head) -> bool {
    let lines: Vec<_> = head.lines().take(LEADING_LINES).collect();
    let entries = || lines.windows(2).filter(|pair| !is_indented(pair[0]));
    10 * entries().filter(|pair| goes_on(pair[1])).count() > 9 * entries().count()
}

/// A log's lines. If it `joins`, a line at the margin takes in the indented ones after it.
pub(super) struct Entries<'a> {
    lines: TextLines<'a>,
    joins: bool,
    entry: String,
    /// The line that ended the last entry, with its number.
    ahead: Option<(u64, String)>,
}

impl<'a> Entries<'a> {
    pub fn new(lines: TextLines<'a>, joins: bool) -> Self {
        Self { lines, joins, entry: String::new(), ahead: None }
    }

    #[inline]
    pub fn wait(&mut self, patience: Patience) -> bool {
        self.ahead.is_some() || self.lines.wait(patience)
    }

    #[inline]
    pub fn next(&mut self) -> Result<Option<(u64, &str)>, TraceError> {
        if !self.joins {
            return self.lines.next();
        }
        let first = match self.ahead.take() {
            None => self.lines.next()?.map(|(number, line)| (number, line.to_owned())),
            ahead => ahead,
        };
        let Some((number, first)) = first else { return Ok(None) };
        self.entry = first;
        for _ in 0..if is_indented(&self.entry) { 0 } else { MAX_JOINED } {
            if !self.lines.wait(Patience::of(REST_OF_ENTRY)) {
                break;
            }
            match self.lines.next()? {
                Some((_, line)) if goes_on(line) => {
                    self.entry.truncate(self.entry.trim_end().len());
                    self.entry.extend([" ", line.trim()]);
                }
                other => {
                    self.ahead = other.map(|(number, line)| (number, line.to_owned()));
                    break;
                }
            }
        }
        Ok(Some((number, &self.entry)))
    }
}
