//! Numbered lines of text, read a block at a time.

use std::borrow::Cow;
use std::mem;

use memchr::{memchr, memchr2, memrchr2};

use super::feed::{Feed, Patience};
use super::wrappers::Unwrapper;
use crate::traces::error::{TraceError, too_large};

pub const MAX_LINE_BYTES: usize = 256 << 20;

/// The lines of a stream. A line ends with LF, CRLF or CR, and loses a byte order mark at its start,
/// which is where joining files leaves one.
pub struct TextLines<'a> {
    feed: Feed<'a>,
    /// Whole lines, each with its end.
    block: String,
    at: usize,
    /// The start of the line that follows the block.
    unfinished: Vec<u8>,
    /// Whether the block had bytes that are not text. U+FFFD stands for them.
    is_mended: bool,
    /// Whether a line with such bytes is an error.
    is_strict: bool,
    /// CR, or LF if a CR on its own ends no line.
    other_end: u8,
    after_return: bool,
    number: u64,
    unwrapper: Option<Unwrapper>,
}

impl<'a> TextLines<'a> {
    pub fn new(feed: Feed<'a>) -> Self {
        let (block, unfinished, at, number, unwrapper) = Default::default();
        let (is_mended, is_strict, other_end, after_return) = (false, true, b'\r', false);
        Self {
            feed,
            block,
            at,
            unfinished,
            is_mended,
            is_strict,
            other_end,
            after_return,
            number,
            unwrapper,
        }
    }

    /// Lets through bytes that are not text.
    pub fn lenient(self) -> Self {
        Self { is_strict: false, ..self }
    }

    /// Ends lines at LF only, so that a progress bar in a log does not shift their numbers.
    pub fn ending_in_line_feeds(self) -> Self {
        Self { other_end: b'\n', ..self }
    }

    /// Takes each line's wrapper off.
    pub fn unwrapping(self, unwrapper: Option<Unwrapper>) -> Self {
        Self { unwrapper, ..self }
    }

    /// Whether this part of the last line had bytes that are not text.
    #[inline]
    pub fn is_garbled(&self, part: &str) -> bool {
        self.is_mended && part.contains(char::REPLACEMENT_CHARACTER)
    }

    /// Whether a line that is not blank, or the end, comes in time.
    #[inline]
    pub fn wait(&mut self, patience: Patience) -> bool {
        patience == Patience::Endless
            || self.block.as_bytes()[self.at..].iter().any(|byte| !byte.is_ascii_whitespace())
            || self.feed.wait(patience)
    }

    /// The next line's number, from 1, and its text.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(u64, &str)>, TraceError> {
        Ok(self.advance()?.map(|(start, end)| (self.number, &self.block[start..end])))
    }

    /// The next line that is not blank, trimmed.
    #[inline]
    pub fn next_row(&mut self) -> Result<Option<(u64, &str)>, TraceError> {
        while let Some((start, end)) = self.advance()? {
            if !self.block[start..end].trim_start().is_empty() {
                return Ok(Some((self.number, self.block[start..end].trim())));
            }
        }
        Ok(None)
    }

    #[inline]
    fn advance(&mut self) -> Result<Option<(usize, usize)>, TraceError> {
        loop {
            let rest = &self.block.as_bytes()[self.at..];
            let Some(length) = memchr2(b'\n', self.other_end, rest) else {
                if self.refill()? {
                    continue;
                }
                return Ok(None);
            };
            let (start, is_return) = (self.at, rest[length] == b'\r');
            self.at += length + 1;
            let ends_crlf = mem::replace(&mut self.after_return, is_return) && !is_return;
            if length > 0 || !ends_crlf {
                self.number += 1;
                if self.is_strict && self.is_mended && self.is_garbled(&self.block[start..self.at])
                {
                    return Err(TraceError::not_text().at(self.number));
                }
                let mark = if rest.starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
                return Ok(Some((start + mark, start + length)));
            }
        }
    }

    /// Replaces the block. Returns false at the end of the input.
    #[cold]
    fn refill(&mut self) -> Result<bool, TraceError> {
        let mut bytes = mem::take(&mut self.block).into_bytes();
        self.at = 0;
        bytes.clear();
        bytes.append(&mut self.unfinished);
        loop {
            let start = bytes.len();
            if self.feed.append_to(&mut bytes)? == 0 {
                if bytes.is_empty() {
                    self.block = self.unwrapper.as_mut().map(Unwrapper::finish).unwrap_or_default();
                    return Ok(!self.block.is_empty());
                }
                bytes.push(b'\n');
            }
            if let Some(last) = memrchr2(b'\n', self.other_end, &bytes[start..]) {
                self.unfinished.extend(bytes.drain(start + last + 1..));
                break;
            }
            if bytes.len() > MAX_LINE_BYTES {
                let problem = "the line is longer than 256 MiB, which is the limit";
                return Err(too_large(problem).at(self.number + 1));
            }
        }
        (self.block, self.is_mended) = match String::from_utf8(bytes) {
            Ok(text) if memchr(0, text.as_bytes()).is_none() => (text, false),
            Ok(text) => (mend(text.as_bytes()), true),
            Err(error) => (mend(error.as_bytes()), true),
        };
        if let Some(unwrapper) = &mut self.unwrapper {
            self.block = unwrapper.unwrap(&self.block);
        }
        Ok(true)
    }
}

/// Bytes as text, with U+FFFD for each NUL and for what is not UTF-8.
pub(super) fn mend(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace('\0', "\u{fffd}")
}

/// Text without the codes that colour it on a terminal.
#[inline]
pub fn uncoloured(text: &str) -> Cow<'_, str> {
    if memchr(0x1B, text.as_bytes()).is_none() {
        return text.into();
    }
    let mut pieces = text.split("\x1B[");
    let first = pieces.next();
    let rest = pieces.map(|piece| {
        let code = piece.trim_start_matches(|c: char| c.is_ascii_digit() || c == ';');
        code.strip_prefix(|c: char| c.is_ascii_alphabetic()).unwrap_or(piece)
    });
    first.into_iter().chain(rest).collect()
}
