//! Numbered lines of checked text, read a block at a time.

use std::io::Read;
use std::mem;

use memchr::{memchr, memchr2, memrchr2};

use super::{Fault, TraceError};

pub(super) const BLOCK_BYTES: u64 = 1 << 16;
pub(super) const MAX_LINE_BYTES: usize = 256 << 20;

/// The lines of a stream. A line ends with LF, CRLF or CR.
pub(super) struct TextLines<R> {
    input: R,
    /// Whole lines, each with its end.
    block: String,
    at: usize,
    /// The start of the line that follows the block.
    unfinished: Vec<u8>,
    /// Whether the line that follows the block is not text.
    garbled: bool,
    after_return: bool,
    number: u64,
}

impl<R: Read> TextLines<R> {
    pub fn new(input: R) -> Self {
        let (block, unfinished) = Default::default();
        Self { input, block, at: 0, unfinished, garbled: false, after_return: false, number: 0 }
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
            let Some(length) = memchr2(b'\n', b'\r', rest) else {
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
                return Ok(Some((start, start + length)));
            }
        }
    }

    /// Replaces the block. Returns false at the end of the input.
    #[cold]
    fn refill(&mut self) -> Result<bool, TraceError> {
        let line = self.number + 1;
        if self.garbled {
            return Err(Fault::NotText.at(line));
        }
        let mut bytes = mem::take(&mut self.block).into_bytes();
        self.at = 0;
        bytes.clear();
        bytes.append(&mut self.unfinished);
        loop {
            let start = bytes.len();
            if self.input.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)? == 0 {
                if bytes.is_empty() {
                    return Ok(false);
                }
                bytes.push(b'\n');
            }
            if let Some(zero) = memchr(0, &bytes[start..]) {
                self.keep_text_before(start + zero, &bytes);
                return Ok(true);
            }
            if let Some(last) = memrchr2(b'\n', b'\r', &bytes[start..]) {
                self.unfinished.extend(bytes.drain(start + last + 1..));
                break;
            }
            if bytes.len() > MAX_LINE_BYTES {
                let problem = "the line is longer than 256 MiB, which is the limit";
                return Err(Fault::TooLarge(problem.to_owned()).at(line));
            }
        }
        match String::from_utf8(bytes) {
            Ok(text) => self.block = text,
            Err(error) => self.keep_text_before(usize::MAX, error.as_bytes()),
        }
        Ok(true)
    }

    /// Keeps the lines before the first bad byte, so that the error comes with the right number.
    fn keep_text_before(&mut self, end: usize, bytes: &[u8]) {
        let valid = bytes[..end.min(bytes.len())].utf8_chunks().next();
        self.block = valid.map_or("", |chunk| chunk.valid()).to_owned();
        self.garbled = true;
    }
}
