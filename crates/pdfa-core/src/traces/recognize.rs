//! Telling a file's format from its first rows and its name.

use std::io::{self, Read};

use super::text::BLOCK_BYTES;
use super::{Format, ReadOptions, counted, id_lines, jsonl};
use crate::escape::EMPTY;

/// No more rows than this, and no more bytes, have a say.
pub(super) const LEADING_ROWS: usize = 40;
const LEADING_BYTES: usize = 32 << 20;

/// The start of a file.
pub(super) struct Head {
    pub bytes: Vec<u8>,
    /// Whether that is all of it.
    whole: bool,
}

impl Head {
    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        let (mut bytes, mut line_ends) = (Vec::new(), 0);
        // Enough for the leading rows, also with CRLF and a blank line after each.
        while line_ends <= 4 * LEADING_ROWS && bytes.len() < LEADING_BYTES {
            let start = bytes.len();
            if input.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)? < BLOCK_BYTES as usize {
                return Ok(Self { bytes, whole: true });
            }
            line_ends += memchr::memchr2_iter(b'\n', b'\r', &bytes[start..]).count();
        }
        Ok(Self { bytes, whole: false })
    }

    pub fn format(&self, options: &ReadOptions) -> Format {
        if let Some(format) = options.format {
            return format;
        }
        let text = String::from_utf8_lossy(&self.bytes);
        let mut lines = text.split(['\n', '\r']);
        if !self.whole {
            lines.next_back();
        }
        let mut lines = lines.map(str::trim).filter(|row| !row.is_empty());
        let rows: Vec<_> = lines.by_ref().take(LEADING_ROWS).collect();
        let whole = self.whole && lines.next().is_none();

        if is_marked_as_lines(&text) && options.extension != Some(Format::Chars) {
            Format::Lines
        } else if let Some(format) = counted::recognize(&rows, whole, options.extension) {
            format
        } else if let Some(format) = options.extension {
            format
        } else if jsonl::fits(&rows) {
            Format::Jsonl
        } else if id_lines::fits(&rows, false) {
            Format::IdLines
        } else {
            Format::Lines
        }
    }
}

/// Only `lines` starts with the empty trace or an escape, which is how its writer settles doubt.
fn is_marked_as_lines(text: &str) -> bool {
    text.starts_with(EMPTY) || text.starts_with("<0x")
}
