//! The `lines` and `chars` formats.

use std::io::Read;
use std::mem;
use std::ops::Range;

use super::reader::Source;
use super::text::TextLines;
use super::words::Words;
use super::{BlankLines, Fault, Report, Trace, TraceError};
use crate::escape::EMPTY;
use crate::{Alphabet, Symbol};

/// How a line falls into symbols.
pub(super) enum Splitter {
    Words(Words),
    /// With the symbols of the ASCII characters seen so far.
    Chars(Box<[Option<Symbol>; 128]>),
}

impl Splitter {
    pub fn words() -> Self {
        Self::Words(Words::new())
    }

    pub fn chars() -> Self {
        Self::Chars(Box::new([None; 128]))
    }

    /// Appends a line's symbols. Returns false if the line is blank.
    #[inline]
    fn split(&mut self, line: &str, alphabet: &mut Alphabet, out: &mut Vec<Symbol>) -> bool {
        let line = if matches!(self, Self::Words(_)) { line.trim() } else { line };
        match self {
            _ if line == EMPTY => {}
            Self::Words(words) => words.split(line, alphabet, out),
            Self::Chars(ascii) => out.extend(line.chars().map(|c| {
                let mut intern = || alphabet.intern(c.encode_utf8(&mut [0; 4]));
                match ascii.get_mut(c as usize) {
                    Some(known) => *known.get_or_insert_with(intern),
                    None => intern(),
                }
            })),
        }
        !line.is_empty()
    }
}

pub(super) struct Lines<R> {
    text: TextLines<R>,
    splitter: Splitter,
    blank_lines: Option<BlankLines>,
    /// The line of the last trace that was not blank.
    previous: Option<u64>,
    /// Blank lines count only once a trace follows. These are still to be given out as empty
    /// traces, and the last of them stands for that trace, whose symbols are `held`.
    waiting: Range<u64>,
    held: Vec<Symbol>,
}

impl<R: Read> Lines<R> {
    pub fn new(input: R, splitter: Splitter, blank_lines: Option<BlankLines>) -> Self {
        let text = TextLines::new(input);
        Self { text, splitter, blank_lines, previous: None, waiting: 0..0, held: Vec::new() }
    }
}

impl<R: Read> Source for Lines<R> {
    fn read(
        &mut self,
        alphabet: &mut Alphabet,
        trace: &mut Trace,
        report: &mut Report,
    ) -> Result<bool, TraceError> {
        if let Some(line) = self.waiting.next() {
            trace.line = line;
            if self.waiting.is_empty() {
                trace.symbols.append(&mut self.held);
            }
            return Ok(true);
        }
        let mut ignored = 0;
        while let Some((line, text)) = self.text.next()? {
            if !self.splitter.split(text, alphabet, &mut trace.symbols) {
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
                    let problem = "a blank line between traces may be an empty trace or nothing; \
                                   choose with --blank-lines skip|empty";
                    return Err(Fault::Ambiguous(problem.to_owned()).at(first_blank));
                }
            }
            return Ok(true);
        }
        report.blank_ends += ignored;
        Ok(false)
    }
}
