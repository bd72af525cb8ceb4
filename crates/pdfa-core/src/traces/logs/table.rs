//! CSV and TSV, with an event a row.

use std::io::Read;

use super::cases::{Cases, Events};
use super::clock::Clock;
use super::columns::{Columns, Header};
use super::dates::{self, Kind};
use super::rows::Row;
use crate::Alphabet;
use crate::traces::error::quote;
use crate::traces::reader::Source;
use crate::traces::text::{MAX_LINE_BYTES, TextLines};
use crate::traces::{DateOrder, Fault, Order, ReadOptions, Report, Trace, TraceError};

/// Cases may interleave, so the first trace comes only once every row has been read.
pub(super) struct Table<R> {
    text: TextLines<R>,
    row: Row,
    header: Header,
    columns: Columns,
    clock: Clock,
    /// Whether to look for a column of dates, since none is named.
    watches_dates: bool,
    /// Such a column. The rows stay in file order, but must then agree with it.
    suspect: Option<usize>,
    /// The cases, and the order of the parts of their dates if they are sorted by time.
    cases: Option<(Cases, Option<DateOrder>)>,
}

impl<R: Read> Table<R> {
    pub fn new(
        input: R,
        leading: &[&str],
        options: &ReadOptions,
        report: &mut Report,
    ) -> Result<Self, TraceError> {
        let mut text = TextLines::new(input);
        let header = Header::find(leading, options);
        let mut line = 0;
        for _ in 0..=header.as_ref().map_or(0, |header| header.titles) {
            line = text.next_row()?.ok_or(Fault::Empty)?.0;
        }
        let header = header.ok_or_else(|| {
            let problem = "expected a header with a case column and a symbol column; \
                           for a trace a line, use --format lines";
            Fault::Malformed(problem.to_owned()).at(line)
        })?;
        let columns = header.columns(options).map_err(|fault| fault.at(line))?;
        let used = [columns.case, columns.symbol].into_iter().chain(columns.time.iter().copied());
        report.columns = used.map(|column| header.headings[column].clone()).collect();
        let watches_dates = columns.time.is_empty() && options.order == Order::Usual;
        let (row, clock) = (Row::new(header.delimiter), Clock::new(options));
        Ok(Self { text, row, header, columns, clock, watches_dates, suspect: None, cases: None })
    }

    /// Reads the next row, and gives the line on which it starts.
    fn next_row(&mut self) -> Result<Option<u64>, TraceError> {
        let Some((start, line)) = self.text.next()? else { return Ok(None) };
        self.row.push_line(line);
        while self.row.is_open() {
            match self.text.next()? {
                Some((_, line)) if self.row.byte_count() <= MAX_LINE_BYTES => {
                    self.row.push_line(line);
                }
                _ => {
                    let problem = "a quote opens in this row and does not close";
                    return Err(Fault::Malformed(problem.to_owned()).at(start));
                }
            }
        }
        Ok(Some(start))
    }

    /// The row's case and symbol, unless it is blank or the header again.
    fn event(&self) -> Result<Option<[&str; 2]>, Fault> {
        let Self { row, header: Header { headings, delimiter, .. }, columns, .. } = self;
        let columns = [columns.case, columns.symbol];
        let cells = columns.map(|column| row.cell(column));
        let is_header =
            |at: usize| cells[at].trim_start_matches('\u{feff}') == headings[columns[at]];
        if (cells[0].is_empty() && row.is_blank_from(0)) || (is_header(0) && is_header(1)) {
            return Ok(None);
        }
        if !row.is_blank_from(headings.len()) {
            return Err(Fault::Malformed(format!(
                "the row has {} cells and the header {}; a cell with {:?} in it needs quotes",
                row.len(),
                headings.len(),
                char::from(*delimiter)
            )));
        }
        for (cell, column) in cells.iter().zip(columns) {
            let problem = if cell.is_empty() {
                "is empty"
            } else if cell.as_bytes().contains(&b'\n') && cell.as_bytes().contains(delimiter) {
                "runs on into the next row; a quote in it must be doubled"
            } else {
                continue;
            };
            let heading = quote(&headings[column]);
            return Err(Fault::Malformed(format!("the cell in the column {heading} {problem}")));
        }
        Ok(Some(cells))
    }

    fn read_time(&mut self, line: u64, events: &mut Events) -> Result<(), Fault> {
        let row = &self.row;
        if std::mem::take(&mut self.watches_dates) {
            let is_date = |&column: &usize| {
                let kind = dates::parse(row.cell(column)).map(|(_, kind)| kind);
                ![self.columns.case, self.columns.symbol].contains(&column)
                    && kind.is_some_and(|kind| kind != Kind::Number)
            };
            self.suspect = (0..row.len()).find(is_date);
        }
        match (&self.columns.time[..], self.suspect) {
            ([], None) => {}
            ([], Some(column)) => match self.clock.read(row.cell(column), line) {
                Ok(stamp) => events.stamps.push(stamp),
                Err(_) => self.suspect = None,
            },
            (&[column], _) => events.stamps.push(self.clock.read(row.cell(column), line)?),
            (columns, _) => {
                let parts: Vec<_> = columns.iter().map(|&column| row.cell(column)).collect();
                events.stamps.push(self.clock.read(parts.join(" ").trim(), line)?);
            }
        }
        Ok(())
    }

    fn read_cases(&mut self, alphabet: &mut Alphabet) -> Result<Cases, TraceError> {
        let mut events = Events::default();
        while let Some(line) = self.next_row()? {
            let Some([case, symbol]) = self.event().map_err(|fault| fault.at(line))? else {
                continue;
            };
            let added = events.add(case, alphabet.intern(symbol), line);
            added
                .and_then(|()| self.read_time(line, &mut events))
                .map_err(|fault| fault.at(line))?;
        }
        Ok(events.into_cases())
    }

    /// How to sort the events. What the file leaves open is an error if it changes any trace.
    fn settle_order(&self, cases: &Cases) -> Result<Option<DateOrder>, TraceError> {
        let orders = &self.clock.orders;
        if self.columns.time.is_empty() {
            let Some(column) = self.suspect else { return Ok(None) };
            let differing = orders.iter().map(|&order| cases.first_to_differ([None, Some(order)]));
            let Some(cases) = differing.collect::<Option<Vec<_>>>() else { return Ok(None) };
            let (heading, case) = (quote(&self.header.headings[column]), quote(cases[0]));
            return Err(Fault::Ambiguous(format!(
                "the column {heading} has times, and the rows of case {case} are not in their \
                 order; sort by them with --time {heading}, or keep file order with --time none"
            ))
            .into());
        }
        if let Some(((line, text), reason, remedy)) = self.clock.misgiving()
            && let Some(case) = cases.first_to_differ([None, Some(orders[0])])
        {
            let (text, case) = (quote(text), quote(case));
            return Err(Fault::Ambiguous(format!(
                "the time {text} {reason}, and sorting would change the order of case {case}; \
                 keep file order with --time none, or {remedy}"
            ))
            .at(*line));
        }
        if let Some((line, text)) = &self.clock.doubt {
            let differs = |&other| cases.first_to_differ([Some(orders[0]), Some(other)]);
            if let Some(case) = orders[1..].iter().find_map(differs) {
                let names: Vec<_> = orders.iter().map(|order| order.name()).collect();
                let (text, case, names) = (quote(text), quote(case), names.join("|"));
                return Err(Fault::Ambiguous(format!(
                    "the date {text} can be read in more than one way, which changes the order \
                     of case {case}; choose with --date-order {names}"
                ))
                .at(*line));
            }
        }
        Ok(Some(orders[0]))
    }
}

impl<R: Read> Source for Table<R> {
    fn read(
        &mut self,
        alphabet: &mut Alphabet,
        trace: &mut Trace,
        report: &mut Report,
    ) -> Result<bool, TraceError> {
        let (cases, order) = match &self.cases {
            Some(known) => known,
            None => {
                let cases = self.read_cases(alphabet)?;
                let order = self.settle_order(&cases)?;
                self.cases.insert((cases, order))
            }
        };
        report.has_dates = self.clock.first.is_some_and(|first| first.0 != Kind::Number);
        let case = report.rows as usize;
        if case < cases.len() {
            cases.fill(case, *order, trace);
        }
        Ok(case < cases.len())
    }
}
