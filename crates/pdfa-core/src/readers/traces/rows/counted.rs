//! The PAutomaC and Abbadingo formats, which count their traces and each trace's symbols.

use super::words::{Words, first_word};
use crate::log::{Report, Trace};
use crate::traces::Format;
use crate::traces::error::{Fault, TraceError, malformed, quote, too_large};
use crate::traces::input::{Patience, TextLines};
use crate::traces::source::{Names, Next, Source};

const MAX_DECLARED_SYMBOLS: u64 = 1_000_000;
const MAX_TITLE_ROWS: usize = 5;
/// In FlexFringe's files, these start the attributes or the data of any word.
const ATTRIBUTES: [char; 2] = [':', '/'];

#[derive(Clone, Copy)]
struct Header {
    traces: u64,
    symbols: u64,
    has_attributes: bool,
}

impl Header {
    fn parse(row: &str) -> Option<Self> {
        let (traces, symbols) = row.split_once(char::is_whitespace)?;
        let symbols = Some(symbols.trim()).filter(|word| !word.contains(char::is_whitespace))?;
        let [traces, symbols] = [traces, symbols].map(|word| bare(word).parse().ok());
        Some(Self { traces: traces?, symbols: symbols?, has_attributes: row.contains(ATTRIBUTES) })
    }
}

/// A word without its attributes.
fn bare(word: &str) -> &str {
    word.split_once(ATTRIBUTES).map_or(word, |(bare, _)| bare)
}

/// Whether a row above the header can be a title: it is not all numbers.
fn is_title(row: &str) -> bool {
    row.split_whitespace().any(|word| bare(word).parse::<i64>().is_err())
}

/// A row's label, its stated length and its symbols.
#[inline]
fn fields(format: Format, row: &str) -> Result<(Option<i64>, usize, &str), String> {
    fn number<'a, T: std::str::FromStr>(text: &'a str, what: &str) -> Result<(T, &'a str), String> {
        let word = first_word(text);
        match word.parse().or_else(|_| bare(word).parse()) {
            Ok(value) => Ok((value, text[word.len()..].trim_start())),
            Err(_) => Err(format!("expected the trace's {what}, and found {}", quote(word))),
        }
    }
    let (label, rest) = match format {
        Format::Abbadingo => number(row, "label").map(|(label, rest)| (Some(label), rest))?,
        _ => (None, row),
    };
    let (length, symbols) = number(rest, "length")?;
    Ok((label, length, symbols))
}

/// Which of the two formats these leading rows have, if either. `whole` says that no rows follow.
///
/// A few rows that do not fit are put down to damage, so that reading fails on them. Numeric
/// traces fit by chance far less often than that.
pub fn recognize(rows: &[&str], whole: bool, named: Option<Format>) -> Option<Format> {
    let titles = rows.iter().take(MAX_TITLE_ROWS).take_while(|row| is_title(row)).count();
    let (header, rows) = rows[titles..].split_first()?;
    let header = Header::parse(header)?;
    let fitting = |format| {
        let fits = |row: &&&str| {
            fields(format, row).is_ok_and(|(_, n, symbols)| symbols.split_whitespace().count() == n)
        };
        (rows.iter().filter(fits).count(), named == Some(format))
    };
    // Of equals, the last wins.
    let format = [Format::Abbadingo, Format::Pautomac].into_iter().max_by_key(|&f| fitting(f))?;
    let (fit, seen) = (fitting(format).0 as u64, rows.len() as u64);
    let recognized = if fit == seen {
        seen > titles.min(1) as u64 && header.traces > 0
    } else if whole && header.traces == seen {
        3 * fit >= 2 * seen
    } else {
        header.traces >= seen && 4 * fit >= 3 * seen
    };
    recognized.then_some(format)
}

pub(super) struct Counted<'a> {
    text: TextLines<'a>,
    rows: u64,
    words: Words,
    format: Format,
    header: Header,
    header_line: u64,
}

impl<'a> Counted<'a> {
    pub fn new(mut text: TextLines<'a>, format: Format) -> Result<Self, TraceError> {
        let mut first = None;
        for _ in 0..=MAX_TITLE_ROWS {
            let Some((header_line, row)) = text.next_row()? else { break };
            if let Some(header) = Header::parse(row) {
                let words = Words::new();
                return Ok(Self { text, rows: 0, words, format, header, header_line });
            }
            first.get_or_insert((header_line, quote(row)));
            if !is_title(row) {
                break;
            }
        }
        let (line, row) = first.ok_or(Fault::Empty)?;
        let expected = "the numbers of traces and of symbols";
        Err(malformed(format!("expected the {format} header, {expected}, and found {row}"))
            .at(line))
    }
}

impl Source<'_> for Counted<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        _: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        if !self.text.wait(patience) {
            return Ok(Next::Waiting);
        }
        let (format, declared) = (self.format, self.header.traces);
        let malformed = |problem: String, line: u64| {
            malformed(format!("{problem} (read as {format})")).at(line).or_lines()
        };
        let Some((line, row)) = self.text.next_row()? else {
            if self.rows == declared {
                return Ok(Next::End);
            }
            let problem = format!("but the file ends after {}", self.rows);
            let problem = format!("the header's count of traces is {declared}, {problem}");
            return Err(malformed(problem, self.header_line));
        };
        if self.rows == declared {
            let problem = format!("the header's count of traces is {declared}, but more follow");
            return Err(malformed(problem, line));
        }
        let (label, length, symbols) =
            fields(format, row).map_err(|problem| malformed(problem, line))?;
        if self.header.has_attributes {
            let words = symbols.split_whitespace().map(bare);
            trace.symbols.extend(words.map(|name| names.intern(name)));
        } else {
            self.words.split(symbols, names, &mut trace.symbols);
        }
        let found = trace.symbols.len();
        if found != length {
            let problem = format!("the trace's length is given as {length}, but it is {found}");
            return Err(malformed(problem, line));
        }
        (trace.line, trace.label) = (line, label);
        self.rows += 1;
        Ok(Next::Trace)
    }

    /// The header's alphabet is the numbers from 0, or from 1 if the last of those was seen.
    fn close(&mut self, names: &mut Names, _: &mut Report) -> Result<(), TraceError> {
        if names.known > 0 {
            return Ok(());
        }
        let alphabet = &mut names.alphabet;
        let plain = |name: &str| name.parse::<u64>().ok().filter(|n| n.to_string() == name);
        let Some(seen) = alphabet.names().map(plain).collect::<Option<Vec<_>>>() else {
            return Ok(());
        };
        let size = self.header.symbols;
        if size > MAX_DECLARED_SYMBOLS.max(seen.len() as u64) {
            let problem = format!("the header declares {size} symbols, and the limit is 1 million");
            return Err(too_large(problem).at(self.header_line));
        }
        let mut ranges = [0..size, 1..size + 1].into_iter();
        for number in ranges.find(|range| seen.iter().all(|n| range.contains(n))).unwrap_or(0..0) {
            alphabet.intern(&number.to_string());
        }
        Ok(())
    }
}
