//! A result as typed columns and rows, and its CSV.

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

/// Writes one table as CSV, in as many parts as it comes in. The `csv` crate would not guard the
/// cells against spreadsheets' formulas.
#[derive(Debug, Default)]
pub struct CsvWriter {
    has_header: bool,
    /// The cell of each symbol that has been written, since escaping a name is slow.
    symbols: Vec<Option<Box<str>>>,
}

impl CsvWriter {
    /// Writes some rows, after the header if they are the first.
    pub fn write(&mut self, out: &mut impl Write, part: &(impl Table + ?Sized)) -> io::Result<()> {
        if !std::mem::replace(&mut self.has_header, true) {
            let names: Vec<_> = part.columns().iter().map(|column| Cell::Text(column.0)).collect();
            self.write_row(out, &names)?;
        }
        part.try_for_each_row(|cells| self.write_row(out, cells))
    }

    #[inline]
    fn write_row(&mut self, out: &mut impl Write, cells: &[Cell<'_>]) -> io::Result<()> {
        for (at, &cell) in cells.iter().enumerate() {
            let mut put = |text: &str| out.write_all(text.as_bytes());
            match cell {
                Cell::Missing => Ok(()),
                Cell::Bool(true) => put("true"),
                Cell::Bool(false) => put("false"),
                Cell::Count(count) => put(itoa::Buffer::new().format(count)),
                Cell::Number(number) => put(zmij::Buffer::new().format(number)),
                Cell::Text(text) => put(&text_cell(text)),
                Cell::Outcome(Outcome::Stop, _) => put(STOP),
                Cell::Outcome(Outcome::Symbol(symbol), alphabet) => {
                    if self.symbols.len() <= symbol.index() {
                        self.symbols.resize(symbol.index() + 1, None);
                    }
                    let known = &mut self.symbols[symbol.index()];
                    put(known.get_or_insert_with(|| text_cell(alphabet.name(symbol)).into()))
                }
            }?;
            out.write_all(&[if at + 1 == cells.len() { b'\n' } else { b',' }])?;
        }
        Ok(())
    }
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
