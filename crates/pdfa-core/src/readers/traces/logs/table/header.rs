//! Finding a table's delimiter and its header.

use super::cells::Cells;
use crate::traces::ReadOptions;
use crate::traces::input::{Head, LEADING_ROWS};
use crate::traces::logs::columns::{CASE, MESSAGE, Role, SYMBOL, TRACE, number};

const DELIMITERS: [u8; 4] = *b",;\t|";
/// No header is this long, and a trace of a million symbols need not be split.
const LONGEST: usize = 1 << 20;

/// A table's first row.
pub struct Header {
    /// How many rows that are not blank stand above it.
    pub titles: usize,
    pub delimiter: u8,
    pub headings: Vec<String>,
    /// Whether it has every column that is needed.
    pub is_complete: bool,
    /// Whether it is data, in a table that has no header.
    pub is_data: bool,
}

/// The roles that a table must have a column for, each with the name that it was given.
fn needed(options: &ReadOptions) -> Vec<(&'static Role, Option<&str>)> {
    let has_case = options.case.is_some() || !(options.cuts_lines() || options.trace.is_some());
    let content = match (&options.trace, &options.message) {
        (Some(name), _) => (&TRACE, Some(&**name)),
        (_, Some(name)) => (&MESSAGE, Some(&**name)),
        _ => (&SYMBOL, options.symbols.first().map(String::as_str)),
    };
    has_case.then_some((&CASE, options.case.as_deref())).into_iter().chain([content]).collect()
}

impl Header {
    /// The best of the leading rows: by the roles that it fills, then by its number of headings.
    pub fn find(head: &Head, options: &ReadOptions) -> Option<Self> {
        let leading: &[&str] = &head.lines().take(LEADING_ROWS).collect::<Vec<_>>();
        let needed = needed(options);
        let numbers: Option<Vec<_>> = needed.iter().map(|(_, name)| number((*name)?)).collect();
        if let Some(columns) = numbers {
            return Self::by_shape(leading, &columns);
        }
        let mut parsers = DELIMITERS.map(|delimiter| (delimiter, None));
        let mut best: Option<((usize, usize), Self)> = None;
        for (titles, row) in leading.iter().enumerate().filter(|(_, row)| row.len() < LONGEST) {
            // A table of traces may have a single column.
            let is_alone = |byte: u8| byte == b',' && titles == 0 && options.trace.is_some();
            let present = parsers
                .iter_mut()
                .filter(|(byte, _)| row.as_bytes().contains(byte) || is_alone(*byte));
            for &mut (delimiter, ref mut parser) in present {
                let headings =
                    parser.get_or_insert_with(|| Cells::new(delimiter)).split(&leading[titles..]);
                let fills =
                    |(role, name): &&(&Role, _)| !role.candidates(&headings, *name).is_empty();
                let roles = needed.iter().filter(fills).count();
                let rank = (roles, headings.iter().filter(|heading| !heading.is_empty()).count());
                if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                    let is_complete = roles == needed.len();
                    let header = Self { titles, delimiter, headings, is_complete, is_data: false };
                    best = Some((rank, header));
                }
            }
            if best.as_ref().is_some_and(|(_, header)| header.is_complete) {
                break;
            }
        }
        best.map(|(_, header)| header)
    }

    /// For columns that are all given by number: the first row that is as wide as most are.
    fn by_shape(leading: &[&str], columns: &[usize]) -> Option<Self> {
        let tables = DELIMITERS.into_iter().filter_map(|delimiter| {
            let mut parser = Cells::new(delimiter);
            let rows: Vec<_> = (0..leading.len()).map(|at| parser.split(&leading[at..])).collect();
            let mut widths: Vec<_> = rows.iter().map(Vec::len).collect();
            widths.sort_unstable();
            Some((*widths.get(widths.len() / 2)?, delimiter, rows))
        });
        let (width, delimiter, mut rows) = tables.rev().max_by_key(|(width, ..)| *width)?;
        let is_complete = columns.iter().all(|&column| column < width);
        // A spreadsheet pads a title with empty cells.
        let is_filled =
            |row: &Vec<String>| row.iter().skip(1).any(|cell| !cell.is_empty()) || width == 1;
        let titles = rows.iter().position(|row| row.len() >= width && is_filled(row))?;
        let is_data = !is_header(&rows[titles], &rows[titles + 1..], columns);
        Some(Self { titles, delimiter, headings: rows.swap_remove(titles), is_complete, is_data })
    }
}

/// Whether a row is unlike those below it. Where a column has digits in every row, it shows that best.
/// Else a header is a row whose cells in the columns that are used do not come again.
pub(super) fn is_header(first: &[String], below: &[Vec<String>], used: &[usize]) -> bool {
    let has_digit = |cell: &String| cell.contains(|c: char| c.is_ascii_digit());
    let cells = |column: usize| {
        below.iter().filter_map(move |row| row.get(column)).filter(|cell| !cell.is_empty())
    };
    let mut numbered = (0..first.len())
        .filter(|&at| cells(at).next().is_some() && cells(at).all(has_digit))
        .peekable();
    let recurs = |&column: &usize| cells(column).any(|cell| Some(cell) == first.get(column));
    let counts_columns = first.iter().zip(0..).all(|(cell, index)| *cell == format!("{index}"));
    if used.iter().all(recurs) || below.is_empty() {
        false
    } else if numbered.peek().is_some() {
        counts_columns || numbered.any(|column| !has_digit(&first[column]))
    } else {
        !used.iter().any(recurs)
    }
}
