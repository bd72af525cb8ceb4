//! The `lines` and `chars` formats.

use std::mem;
use std::ops::Range;

use super::splitter::Splitter;
use crate::Symbol;
use crate::log::{Report, Trace};
use crate::traces::BlankLines;
use crate::traces::error::{Setting, TraceError, ambiguous};
use crate::traces::input::{Patience, TextLines};
use crate::traces::source::{Names, Next, Source};

pub(super) struct Lines<'a> {
    text: TextLines<'a>,
    splitter: Splitter,
    blank_lines: Option<BlankLines>,
    /// The line of the last trace that was not blank.
    previous: Option<u64>,
    /// Blank lines count only once a trace follows. These are still to be given out as empty
    /// traces, and the last of them stands for that trace, whose symbols are `held`.
    waiting: Range<u64>,
    held: Vec<Symbol>,
}

impl<'a> Lines<'a> {
    pub fn new(text: TextLines<'a>, splitter: Splitter, blank_lines: Option<BlankLines>) -> Self {
        Self { text, splitter, blank_lines, previous: None, waiting: 0..0, held: Vec::new() }
    }
}

impl Source<'_> for Lines<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        if let Some(line) = self.waiting.next() {
            trace.line = line;
            if self.waiting.is_empty() {
                trace.symbols.append(&mut self.held);
            }
            return Ok(Next::Trace);
        }
        if !self.text.wait(patience) {
            return Ok(Next::Waiting);
        }
        let mut ignored = 0;
        while let Some((line, text)) = self.text.next()? {
            if !self.splitter.split(text, names, &mut trace.symbols) {
                ignored += u64::from(self.blank_lines == Some(BlankLines::Empty));
                continue;
            }
            if self.previous.is_none() {
                report.blank_ends += ignored;
            }
            trace.line = line;
            let first_blank = self.previous.replace(line).map_or(line, |previous| previous + 1);
            match self.blank_lines {
                _ if first_blank == line => {}
                Some(BlankLines::Skip) => report.blank_lines += line - first_blank,
                Some(BlankLines::Empty) => {
                    mem::swap(&mut self.held, &mut trace.symbols);
                    (trace.line, self.waiting) = (first_blank, first_blank + 1..line + 1);
                }
                None => {
                    let problem = "a blank line between traces may be an empty trace or nothing";
                    return Err(ambiguous(problem)
                        .at(first_blank)
                        .or_set(Setting::BlankLines, "skip", "takes it for nothing")
                        .or_set(Setting::BlankLines, "empty", "takes it for the empty trace"));
                }
            }
            return Ok(Next::Trace);
        }
        report.blank_ends += ignored;
        Ok(Next::End)
    }
}
