//! The cells of delimited text.

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};

/// One row at a time, from lines of text.
pub(super) struct Cells {
    parser: Reader,
    /// What the parser has made of the row so far.
    bytes: Vec<u8>,
    /// The cells of a row that has ended, with `gap` bytes between them, and where each ends.
    text: String,
    gap: usize,
    ends: Vec<usize>,
    delimiter: u8,
    written: usize,
    cells: usize,
    is_open: bool,
}

impl Cells {
    pub fn new(delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        let (bytes, text, gap, ends, written, cells, is_open) = Default::default();
        Self { parser, bytes, text, gap, ends, delimiter, written, cells, is_open }
    }

    /// Whether a quoted cell goes on past the last line.
    pub fn is_open(&self) -> bool {
        self.is_open
    }

    /// Whether the row took the parser, as one with quotes does.
    #[inline]
    pub fn has_quotes(&self) -> bool {
        self.gap == 0
    }

    /// The size of the row so far.
    pub fn byte_count(&self) -> usize {
        self.written
    }

    /// Starts a row with this line, or goes on with an open one.
    pub fn push_line(&mut self, line: &str) {
        if !self.is_open {
            (self.written, self.cells) = (0, 0);
            if line.is_empty() {
                return;
            }
        }
        // Spreadsheets and web pages leave no-break spaces where people typed spaces.
        let spaced = (!line.is_ascii()).then(|| line.replace('\u{a0}', " "));
        let line = spaced.as_deref().unwrap_or(line);
        // Each byte adds at most a byte or a cell.
        self.ends.resize(self.ends.len().max(self.cells + line.len() + 2), 0);
        // Most rows have no quotes, and splitting them takes a third of the parser's time.
        if !self.is_open && memchr::memchr2(b'"', b'\r', line.as_bytes()).is_none() {
            let delimiters = memchr::memchr_iter(self.delimiter, line.as_bytes());
            for end in delimiters.chain([line.len()]) {
                self.ends[self.cells] = end;
                self.cells += 1;
            }
            self.gap = 1;
            return line.clone_into(&mut self.text);
        }
        self.bytes.resize(self.bytes.len().max(self.written + line.len() + 2), 0);
        // To the parser, no input means the end of the file.
        for part in [line, "\n"].into_iter().filter(|part| !part.is_empty()) {
            let (bytes, ends) = (&mut self.bytes[self.written..], &mut self.ends[self.cells..]);
            let (result, _, written, cells) = self.parser.read_record(part.as_bytes(), bytes, ends);
            (self.written, self.cells) = (self.written + written, self.cells + cells);
            self.is_open = result != ReadRecordResult::Record;
        }
        if !self.is_open {
            let cells = str::from_utf8(&self.bytes[..self.written]);
            cells.expect("only ASCII bytes were left out").clone_into(&mut self.text);
            self.gap = 0;
        }
    }

    /// The cells of the row that starts with the first of these lines, or none if its quote stays open.
    pub fn split(&mut self, lines: &[&str]) -> Vec<String> {
        self.parser.reset();
        self.is_open = false;
        for line in lines {
            self.push_line(line);
            if !self.is_open {
                break;
            }
        }
        let count = if self.is_open { 0 } else { self.cells };
        (0..count).map(|column| self.cell(column).to_owned()).collect()
    }

    pub fn len(&self) -> usize {
        self.cells
    }

    /// A cell without its padding. It is empty past the end of the row.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let Some(&end) = self.ends[..self.cells].get(column) else { return "" };
        let start = column.checked_sub(1).map_or(0, |before| self.ends[before] + self.gap);
        let padded = &self.text[start..end];
        // Most cells have no padding, which their first and last bytes show far sooner than trimming.
        if let [b'!'..=b'~', .., b'!'..=b'~'] = padded.as_bytes() {
            return padded;
        }
        let cell = padded.trim();
        // After padding, the parser takes a quote for part of the cell.
        let quoted = cell.strip_prefix('"').filter(|_| !padded.starts_with('"'));
        quoted.and_then(|rest| rest.strip_suffix('"')).unwrap_or(cell)
    }
}
