//! A result as typed columns and rows, and its CSV and JSON lines.

use std::borrow::Cow;
use std::io::{self, Write};

use crate::escape::{STOP, escape_also};
use crate::{Alphabet, Outcome};

/// A result that has rows. Every format is written from this one description, so all of them have
/// the same columns and values.
pub trait Table {
    /// The name and type of each column.
    fn columns(&self) -> Vec<(&str, ColumnType)>;

    /// Hands each row to `row`, with a cell for each column, until that fails.
    fn try_for_each_row<E>(&self, row: impl FnMut(&[Cell<'_>]) -> Result<(), E>) -> Result<(), E>;

    /// Writes the header and the rows as CSV.
    fn write_csv(&self, mut out: impl Write) -> io::Result<()> {
        CsvWriter::default().write(&mut out, self)
    }

    /// Writes each row as a line of JSON: an object with a field for each column. A missing value is
    /// `null`, and an infinite number is the string `"inf"` or `"-inf"`.
    fn write_json_lines(&self, mut out: impl Write) -> io::Result<()> {
        let key = |(name, kind): (&str, _)| (format!("{}: ", serde_json::Value::from(name)), kind);
        let columns: Vec<_> = self.columns().into_iter().map(key).collect();
        self.try_for_each_row(|cells| {
            for (at, ((key, kind), &cell)) in columns.iter().zip(cells).enumerate() {
                out.write_all(if at == 0 { b"{" } else { b", " })?;
                out.write_all(key.as_bytes())?;
                write_json_cell(&mut out, cell, *kind)?;
            }
            out.write_all(b"}\n")
        })
    }
}

/// What a column holds. Any cell may be [`Cell::Missing`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ColumnType {
    /// [`Cell::Bool`].
    Bool,
    /// [`Cell::Count`].
    Count,
    /// [`Cell::Number`].
    Number,
    /// [`Cell::Text`], [`Cell::Outcome`], or a [`Cell::Count`] that stands for its digits.
    Text,
}

/// One value of a [`Table`].
#[derive(Clone, Copy, Debug)]
pub enum Cell<'a> {
    /// There is no value.
    Missing,
    /// True or false.
    Bool(bool),
    /// A whole number.
    Count(u64),
    /// Any number, infinite ones too.
    Number(f64),
    /// A text.
    Text(&'a str),
    /// A symbol of the alphabet, or the stop. A symbol has the same name throughout a table.
    Outcome(Outcome, &'a Alphabet),
}

fn write_json_cell(out: &mut impl Write, cell: Cell<'_>, kind: ColumnType) -> io::Result<()> {
    Ok(match cell {
        Cell::Missing => serde_json::to_writer(out, &()),
        Cell::Bool(value) => serde_json::to_writer(out, &value),
        Cell::Count(count) if kind == ColumnType::Text => {
            serde_json::to_writer(out, &count.to_string())
        }
        Cell::Count(count) => serde_json::to_writer(out, &count),
        Cell::Number(number) if number.is_infinite() => {
            serde_json::to_writer(out, &number.to_string())
        }
        Cell::Number(number) => serde_json::to_writer(out, &number),
        Cell::Text(text) => serde_json::to_writer(out, text),
        Cell::Outcome(Outcome::Stop, _) => serde_json::to_writer(out, STOP),
        Cell::Outcome(Outcome::Symbol(symbol), alphabet) => {
            serde_json::to_writer(out, alphabet.name(symbol))
        }
    }?)
}

/// Writes one table as CSV, in as many parts as it comes in. The `csv` crate would not guard the
/// cells against spreadsheets' formulas.
#[derive(Debug, Default)]
pub struct CsvWriter {
    has_header: bool,
    /// The cell of each symbol that has been written, since escaping a name is slow.
    symbols: Vec<Option<Box<str>>>,
    /// Some numbers with their digits, by a hash. Most rows of a log repeat a few numbers, and
    /// copying digits is much faster than finding them.
    numbers: Vec<Digits>,
    /// The rows that are not written yet.
    pending: Vec<u8>,
}

/// The most bytes that wait to be written, and the most numbers whose digits are kept.
const PENDING: usize = 1 << 16;
const NUMBERS: usize = 512;

/// A number's bits and its text, which takes 24 bytes at most. No text is empty.
#[derive(Clone, Copy, Debug, Default)]
struct Digits {
    bits: u64,
    text: [u8; 24],
    length: usize,
}

impl CsvWriter {
    /// Writes some rows, after the header if they are the first.
    pub fn write(&mut self, out: &mut impl Write, part: &(impl Table + ?Sized)) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            self.numbers = vec![Digits::default(); NUMBERS];
            let names: Vec<_> = part.columns().iter().map(|column| Cell::Text(column.0)).collect();
            self.add_row(&names);
        }
        part.try_for_each_row(|cells| {
            self.add_row(cells);
            if self.pending.len() < PENDING { Ok(()) } else { self.send(out) }
        })?;
        self.send(out)
    }

    fn send(&mut self, out: &mut impl Write) -> io::Result<()> {
        let written = out.write_all(&self.pending);
        self.pending.clear();
        written
    }

    #[inline]
    fn add_row(&mut self, cells: &[Cell<'_>]) {
        let Self { symbols, numbers, pending, .. } = self;
        for cell in cells {
            let mut put = |text: &str| pending.extend_from_slice(text.as_bytes());
            match *cell {
                Cell::Missing => {}
                Cell::Bool(true) => put("true"),
                Cell::Bool(false) => put("false"),
                Cell::Count(digit @ ..10) => pending.push(b'0' + digit as u8),
                Cell::Count(count) => put(itoa::Buffer::new().format(count)),
                Cell::Number(number) => {
                    let Digits { text, length, .. } = digits(numbers, number);
                    // A copy of a fixed length needs no call.
                    pending.extend_from_slice(text);
                    pending.truncate(pending.len() - text.len() + length);
                }
                Cell::Text(text) => put(&text_cell(text)),
                Cell::Outcome(Outcome::Stop, _) => put(STOP),
                Cell::Outcome(Outcome::Symbol(symbol), alphabet) => {
                    if symbols.len() <= symbol.index() {
                        symbols.resize(symbol.index() + 1, None);
                    }
                    let known = &mut symbols[symbol.index()];
                    put(known.get_or_insert_with(|| text_cell(alphabet.name(symbol)).into()));
                }
            }
            pending.push(b',');
        }
        pending.truncate(pending.len() - usize::from(!cells.is_empty()));
        pending.push(b'\n');
    }
}

#[inline]
fn digits(known: &mut [Digits], number: f64) -> &Digits {
    let bits = number.to_bits();
    let digits = &mut known[(bits.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize % NUMBERS];
    if digits.bits != bits || digits.length == 0 {
        let mut buffer = zmij::Buffer::new();
        let text = buffer.format(number).as_bytes();
        digits.text[..text.len()].copy_from_slice(text);
        (digits.bits, digits.length) = (bits, text.len());
    }
    digits
}

/// A name as a cell that no spreadsheet takes for a formula, even one that splits on semicolons.
/// It is escaped as in `lines`, but its spaces stay.
fn text_cell(name: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.:/".contains(c);
    let is_number = || name.parse::<f64>().is_ok() && name.ends_with(|c: char| c.is_ascii_digit());
    if !name.is_empty() && name.chars().all(is_plain) && (!name.starts_with('-') || is_number()) {
        return name.into();
    }
    let starts_formula = |at: usize, c: char| {
        let before = || name[..at].trim_end_matches([' ', '"']).chars().next_back();
        "=+-@＝＋－＠".contains(c) && matches!(before(), None | Some(';'))
    };
    let text = escape_also(name, starts_formula).replace("<0x20>", " ");
    if text.contains([',', ';', '"']) || text.starts_with(' ') || text.ends_with(' ') {
        return format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text.into()
}
