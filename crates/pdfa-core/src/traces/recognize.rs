//! Telling a file's format from its first rows and its name.

use std::io::{self, Read};

use super::text::BLOCK_BYTES;
use super::{Fault, Format, ReadOptions, counted, id_lines, jsonl};
use crate::Alphabet;
use crate::escape::{EMPTY, unescape};

/// No more rows than this, and no more bytes, have a say.
pub(super) const LEADING_ROWS: usize = 40;
const LEADING_BYTES: usize = 32 << 20;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The start of a file.
pub(super) struct Head {
    pub bytes: Vec<u8>,
    /// Whether that is all of it.
    whole: bool,
}

/// The first rows that are not blank, as they stand.
pub(super) struct Leading<'a> {
    pub rows: Vec<&'a str>,
    /// Whether no row follows them.
    whole: bool,
    start: &'a str,
}

impl Head {
    pub fn read(input: &mut impl Read) -> io::Result<Self> {
        let (mut bytes, mut line_ends, mut whole) = (Vec::new(), 0, false);
        // Enough for the leading rows, also with CRLF and a blank line after each.
        while !whole && line_ends <= 4 * LEADING_ROWS && bytes.len() < LEADING_BYTES {
            let start = bytes.len();
            whole =
                input.by_ref().take(BLOCK_BYTES).read_to_end(&mut bytes)? < BLOCK_BYTES as usize;
            line_ends += memchr::memchr2_iter(b'\n', b'\r', &bytes[start..]).count();
        }
        if bytes.starts_with(BYTE_ORDER_MARK) {
            bytes.drain(..BYTE_ORDER_MARK.len());
        }
        Ok(Self { bytes, whole })
    }

    /// The rows end before any byte that is not text. Reading fails there in any format.
    pub fn leading(&self) -> Leading<'_> {
        let start = self.bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let whole = self.whole && start.len() == self.bytes.len();
        let mut lines = start.split(['\n', '\r']);
        if !whole {
            lines.next_back();
        }
        let mut lines = lines.filter(|row| !row.trim().is_empty());
        let rows = lines.by_ref().take(LEADING_ROWS).collect();
        Leading { rows, whole: whole && lines.next().is_none(), start }
    }
}

impl Leading<'_> {
    pub fn format(&self, options: &ReadOptions) -> Result<Format, Fault> {
        let rows: Vec<_> = self.rows.iter().map(|row| row.trim()).collect();
        let named = options.extension;
        let named_as_table = named.is_some_and(Format::is_table);
        Ok(if let Some(format) = options.format {
            format
        } else if named.is_none() && self.is_marked_as_lines() {
            Format::Lines
        } else if let Some(format) = counted::recognize(&rows, self.whole, named) {
            format
        } else if let Some(format) = named.filter(|_| !named_as_table) {
            format
        } else if named.is_none() && self.is_xml() {
            Format::Xes
        } else if named.is_none() && jsonl::fits(&rows) {
            Format::Jsonl
        } else if let Some(format) = self.table(options) {
            format
        } else if options.names_columns() || options.sorts_by_time() {
            named.unwrap_or(Format::Csv)
        } else if id_lines::fits(&rows, named_as_table)? {
            Format::IdLines
        } else {
            named.unwrap_or(Format::Lines)
        })
    }

    /// Whether the rows are made of an alphabet's symbols as `chars`, and not as `lines`.
    pub fn is_spelled_in(&self, alphabet: &Alphabet) -> bool {
        let rows = || self.rows.iter().filter(|row| row.trim() != EMPTY);
        let is_known = |name: &str| alphabet.get(name).is_some();
        alphabet.names().all(|name| name.chars().count() == 1)
            && !rows().flat_map(|row| row.split_whitespace()).all(|word| is_known(&unescape(word)))
            && rows().flat_map(|row| row.chars()).all(|c| is_known(c.encode_utf8(&mut [0; 4])))
    }

    /// Only `lines` starts with the empty trace or an escape, which is how its writer settles doubt.
    fn is_marked_as_lines(&self) -> bool {
        self.start.starts_with(EMPTY) || self.start.starts_with("<0x")
    }

    fn is_xml(&self) -> bool {
        let start = self.start.trim_start();
        ["<?xml ", "<log ", "<log>"].iter().any(|opening| start.starts_with(opening))
    }

    #[cfg(feature = "event-logs")]
    fn table(&self, options: &ReadOptions) -> Option<Format> {
        super::logs::recognize_table(&self.rows, options)
    }

    #[cfg(not(feature = "event-logs"))]
    fn table(&self, _: &ReadOptions) -> Option<Format> {
        None
    }
}
