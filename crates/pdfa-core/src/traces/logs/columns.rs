//! Finding a table's header, its delimiter and the columns that matter.

use super::rows::Row;
use crate::traces::error::quote;
use crate::traces::words::letters;
use crate::traces::{Fault, Format, Order, ReadOptions};

const DELIMITERS: [u8; 4] = *b",;\t|";
const LISTED_HEADINGS: usize = 40;

/// What a column is for, and its usual names, as [`letters`] gives them. A name in an earlier
/// group wins; two in one group are ambiguous.
struct Role {
    what: &'static str,
    option: &'static str,
    names: &'static [&'static str],
}

const CASE: Role = Role {
    what: "case",
    option: "--case",
    names: &[
        "caseconceptname",
        "case caseid casename casenumber caseno casekey",
        "traceid trace sessionid session blockid sequenceid",
        "id",
    ],
};

const SYMBOL: Role = Role {
    what: "symbol",
    option: "--symbol",
    names: &[
        "conceptname",
        "activity activityname symbol symb",
        "event eventname eventtype action task",
    ],
};

const TIME: Role = Role {
    what: "time",
    option: "--time",
    names: &[
        "timetimestamp",
        "timestamp",
        "time date datetime ts eventtime eventdate eventtimestamp start starttime startdate \
         starttimestamp end endtime enddate endtimestamp complete completetime completetimestamp",
    ],
};

impl Role {
    /// The columns that it may be: those that `named` stands for, or else its usual ones.
    fn candidates(&self, headings: &[String], named: Option<&str>) -> Vec<usize> {
        let having = |test: &dyn Fn(&str) -> bool| -> Vec<usize> {
            (0..headings.len()).filter(|&column| test(&headings[column])).collect()
        };
        let among = |names: &str| {
            having(&|heading| {
                let heading = letters(heading);
                !heading.is_empty() && names.split(' ').any(|name| name == heading)
            })
        };
        let groups = match named {
            Some(name) => vec![having(&|heading| heading == name.trim()), among(&letters(name))],
            None => self.names.iter().map(|names| among(names)).collect(),
        };
        groups.into_iter().find(|columns| !columns.is_empty()).unwrap_or_default()
    }

    /// The one column that it is.
    fn column(&self, headings: &[String], named: Option<&str>) -> Result<usize, Fault> {
        let (Self { what, option, .. }, all) = (self, list(headings.iter()));
        match (&self.candidates(headings, named)[..], named) {
            ([column], _) => Ok(*column),
            ([], Some(name)) => Err(Fault::Malformed(format!(
                "there is no column {} for {option}; the header has {all}",
                quote(name)
            ))),
            ([], None) => Err(Fault::Ambiguous(format!(
                "no column has a usual name for the {what}; name it with {option} \
                 (the header has {all})"
            ))),
            (columns, _) => Err(Fault::Ambiguous(format!(
                "the {what} may be in any of the columns {}; name one with {option}",
                list(columns.iter().map(|&column| &headings[column]))
            ))),
        }
    }
}

fn list<'a>(headings: impl ExactSizeIterator<Item = &'a String>) -> String {
    let more = if headings.len() > LISTED_HEADINGS { ", …" } else { "" };
    let quoted: Vec<_> = headings.take(LISTED_HEADINGS).map(|heading| quote(heading)).collect();
    quoted.join(", ") + more
}

/// The row that names a table's columns.
pub(super) struct Header {
    /// How many rows that are not blank stand above it.
    pub titles: usize,
    pub delimiter: u8,
    pub headings: Vec<String>,
    /// How many of the case and the symbol it has a column for.
    roles: usize,
}

impl Header {
    /// The best of the leading rows: by the roles that it fills, then by its number of headings.
    pub fn find(leading: &[&str], options: &ReadOptions) -> Option<Self> {
        let mut parsers = DELIMITERS.map(|delimiter| (delimiter, None));
        let mut best: Option<((usize, usize), Self)> = None;
        // No header is this long, and a trace of a million symbols need not be split.
        for (titles, row) in leading.iter().enumerate().filter(|(_, row)| row.len() < 1 << 20) {
            let present = parsers.iter_mut().filter(|(byte, _)| row.as_bytes().contains(byte));
            for &mut (delimiter, ref mut parser) in present {
                let headings = parser.get_or_insert_with(|| Row::new(delimiter)).split(row);
                let roles = [(CASE, &options.case), (SYMBOL, &options.symbol)]
                    .iter()
                    .filter(|(role, name)| !role.candidates(&headings, name.as_deref()).is_empty())
                    .count();
                let rank = (roles, headings.iter().filter(|heading| !heading.is_empty()).count());
                if best.as_ref().is_none_or(|(best, _)| rank > *best) {
                    best = Some((rank, Self { titles, delimiter, headings, roles }));
                }
            }
            if best.as_ref().is_some_and(|(_, header)| header.roles == 2) {
                break;
            }
        }
        best.map(|(_, header)| header)
    }

    pub fn columns(&self, options: &ReadOptions) -> Result<Columns, Fault> {
        let headings = &self.headings;
        let case = CASE.column(headings, options.case.as_deref())?;
        let symbol = SYMBOL.column(headings, options.symbol.as_deref())?;
        let usual = TIME.candidates(headings, None);
        let called = |name| usual.iter().copied().find(|&at| letters(&headings[at]) == name);
        let time = match (&options.order, &usual[..], called("date").zip(called("time"))) {
            (Order::File, ..) | (Order::Usual, [], _) => Vec::new(),
            (Order::Usual, [_, _], Some((date, time))) => vec![date, time],
            (Order::Usual, ..) => vec![TIME.column(headings, None)?],
            (Order::Columns(names), ..) => {
                let column = |name: &String| TIME.column(headings, Some(name));
                names.iter().map(column).collect::<Result<_, _>>()?
            }
        };
        Ok(Columns { case, symbol, time })
    }
}

/// Where a row has what.
pub(super) struct Columns {
    pub case: usize,
    pub symbol: usize,
    /// The columns that together give the time. With none, the file's order holds.
    pub time: Vec<usize>,
}

/// The kind of table, if one of these rows names a case column and a symbol column.
pub(in crate::traces) fn recognize(leading: &[&str], options: &ReadOptions) -> Option<Format> {
    let header = Header::find(leading, options).filter(|header| header.roles == 2)?;
    Some(if header.delimiter == b'\t' { Format::Tsv } else { Format::Csv })
}
