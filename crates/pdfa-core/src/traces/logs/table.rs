//! CSV and TSV: an event a row, or a trace in a cell.

use super::cells::Row as Cells;
use super::columns::{self, CASE, MESSAGE, SYMBOL, TRACE, TRANSITION, likeliest_id};
use super::events::{Event, EventFile, Events, Row, Timing, compose};
use super::header::Header;
use super::time::dates;
use super::time::stamp::Kind;
use super::windows::describe_cases;
use crate::traces::error::{Fault, Setting, TraceError, malformed, quote};
use crate::traces::input::{Feed, MAX_LINE_BYTES, Patience, TextLines};
use crate::traces::options::{Order, ReadOptions};
use crate::traces::report::Report;
use crate::traces::rows::splitter::{SEPARATORS, Splitter, is_list};
use crate::traces::source::{Findings, Guesses, Next, Plan, Source};
use crate::traces::trace::Trace;

/// A table's rows, below its header.
pub(super) struct Table<'a> {
    text: TextLines<'a>,
    row: Cells,
    header: Header,
    /// What a message calls each column: its heading, or its number if there is no header.
    names: Vec<String>,
    header_line: u64,
    /// The line on which the row starts.
    line: u64,
    /// Whether the row has been read, but not yet given out.
    is_held: bool,
    /// The cells of the first rows.
    leading: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    pub fn open(feed: Feed<'a>, plan: &Plan) -> Result<Self, TraceError> {
        let mut text = TextLines::new(feed).lenient();
        let Some(header) = Header::find(&plan.head, &plan.options) else {
            let line = text.next_row()?.ok_or(Fault::Empty)?.0;
            let error = malformed("expected a header with a case column and a symbol column");
            return Err(error.at(line).or_lines());
        };
        for _ in 0..header.titles {
            text.next_row()?;
        }
        let mut row = Cells::new(header.delimiter);
        let below = plan.head.lines().skip(header.titles + usize::from(!header.is_data));
        let leading = below
            .take(1_000)
            .map(|line| row.split(&[line]))
            .filter(|cells| cells.len() > 1 || header.headings.len() == 1)
            .collect();
        let numbers = (1..=header.headings.len()).map(|number| number.to_string());
        let names = if header.is_data { numbers.collect() } else { header.headings.clone() };
        let (row, is_held) = (Cells::new(header.delimiter), header.is_data);
        let mut table =
            Self { text, row, header, names, header_line: 0, line: 0, is_held: false, leading };
        while table.advance()? && table.row.len() < 2 && table.row.is_blank_from(0) {}
        Ok(Self { header_line: table.line, is_held, ..table })
    }

    /// Reads the next row. Returns false at the end.
    #[inline]
    fn advance(&mut self) -> Result<bool, TraceError> {
        if std::mem::take(&mut self.is_held) {
            return Ok(true);
        }
        let Some((start, line)) = self.text.next()? else { return Ok(false) };
        self.line = start;
        self.row.push_line(line);
        while self.row.is_open() {
            match self.text.next()? {
                Some((_, line)) if self.row.byte_count() <= MAX_LINE_BYTES => {
                    self.row.push_line(line)
                }
                _ => {
                    return Err(malformed("a quote opens in this row and does not close").at(start));
                }
            }
        }
        Ok(true)
    }

    fn wait(&mut self, patience: Patience) -> bool {
        self.is_held || self.text.wait(patience)
    }

    /// Whether the row has data: it is not blank, nor the header again in these columns.
    #[inline]
    fn has_data(&self, columns: [usize; 2]) -> Result<bool, TraceError> {
        let Self { row, header: Header { headings, delimiter, is_data, .. }, .. } = self;
        let is_header = !is_data && columns.iter().all(|&at| row.cell(at) == headings[at]);
        if is_header || (row.cell(columns[0]).is_empty() && row.is_blank_from(0)) {
            return Ok(false);
        }
        if !row.is_blank_from(headings.len()) {
            let (cells, expected, delimiter) = (row.len(), headings.len(), char::from(*delimiter));
            let problem = format!(
                "the row has {cells} cells and the header {expected}; a cell with {delimiter:?} in it needs quotes"
            );
            return Err(malformed(problem).at(self.line));
        }
        Ok(true)
    }

    /// A cell that must be text.
    #[inline]
    fn text_cell(&self, column: usize) -> Result<&str, TraceError> {
        let cell = self.row.cell(column);
        if self.text.is_garbled(cell) {
            Err(TraceError::not_text().at(self.line))
        } else {
            Ok(cell)
        }
    }

    /// A cell that must hold a name.
    #[inline]
    fn name_cell(&self, column: usize) -> Result<&str, TraceError> {
        let cell = self.text_cell(column)?;
        let problem = if cell.is_empty() {
            "is empty"
        } else if cell.as_bytes().contains(&b'\n')
            && cell.as_bytes().contains(&self.header.delimiter)
        {
            "runs on into the next row; a quote in it must be doubled"
        } else {
            return Ok(cell);
        };
        Err(malformed(format!("the cell in the column {} {problem}", quote(&self.names[column])))
            .at(self.line))
    }

    fn leading_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        self.leading.iter().filter_map(move |row| row.get(column)).map(String::as_str)
    }

    /// The column that looks most like case ids, apart from these.
    fn likeliest_case(&self, used: &[usize]) -> Option<String> {
        let others = (0..self.names.len())
            .filter(|column| !used.contains(column) && !self.has_dates(*column));
        let values = others
            .flat_map(|at| self.leading_cells(at).map(move |cell| (self.names[at].clone(), cell)));
        likeliest_id(values, self.leading.len())
    }

    fn has_dates(&self, column: usize) -> bool {
        let first = self.leading_cells(column).next().and_then(dates::parse);
        first.is_some_and(|(_, kind)| kind != Kind::Number)
    }

    /// Adds the other things that a table may be, whose columns were not found.
    fn explain(&self, mut error: TraceError, options: &ReadOptions) -> TraceError {
        let headings = &self.header.headings;
        if self.text.is_garbled(&headings.concat()) {
            error.remedies.extend(TraceError::not_text().remedies);
        }
        if matches!(error.fault, Fault::Ambiguous(_)) && !self.header.is_complete {
            if let Some(column) = MESSAGE.usual(headings) {
                error = error.or_set(
                    Setting::Message,
                    &headings[column],
                    "makes symbols of that column's text",
                );
            } else if error.remedies[0].setting == Setting::Case
                && SYMBOL.usual(headings).is_none()
                && options.symbols.is_empty()
            {
                error = error.or_set(
                    Setting::Symbol,
                    "",
                    "names the symbol's likewise, also in a table with no header",
                );
            }
            let delimiter = char::from(self.header.delimiter).to_string();
            error = error
                .or_set(Setting::Trace, "", "names a column that holds whole traces")
                .or_set(Setting::Separator, &delimiter, "reads each row as a trace");
        }
        error.at(self.header_line)
    }

    pub fn into_events(
        mut self,
        plan: &Plan,
        findings: &mut Findings,
    ) -> Result<EventFile<'a>, TraceError> {
        let options = &plan.options;
        let mut columns =
            Columns::choose(&self.names, options).map_err(|error| self.explain(error, options))?;
        let used: Vec<_> =
            columns.case.iter().chain(&columns.symbols).chain(&columns.time).copied().collect();
        let name = |&column: &usize| self.names[column].as_str();
        let [symbols, time] =
            [&columns.symbols, &columns.time].map(|list| list.iter().map(name).collect::<Vec<_>>());
        let (case, message) =
            (columns.case.as_ref().map(name), options.message.as_ref().map(|_| symbols[0]));
        let no_header = if self.header.is_data { "no header, " } else { "" };
        let cases = format!("{no_header}{}", describe_cases(options, case));
        findings.describe(plan, columns::layout(&cases, &symbols, message, &time));
        findings.guesses = Guesses {
            case: case.filter(|_| options.case.is_none()).map(str::to_owned),
            other_case: self.likeliest_case(&used).filter(|_| options.case.is_none()),
            symbol: (options.symbols.is_empty() && message.is_none())
                .then(|| symbols[0].to_owned()),
        };
        let watched =
            (0..self.names.len()).find(|&column| !used.contains(&column) && self.has_dates(column));
        let timing = match watched.filter(|_| options.order == Order::Usual) {
            _ if !columns.time.is_empty() => Timing::Sorted,
            Some(column) => {
                columns.time.push(column);
                Timing::Watched(self.names[column].clone())
            }
            None => Timing::None,
        };
        let (has_messages, has_pattern) = (message.is_some(), options.case_pattern.is_some());
        self.leading = Vec::new();
        let events = TableEvents {
            table: self,
            columns,
            has_messages,
            has_pattern,
            buffers: Default::default(),
        };
        Ok(EventFile { events: Box::new(events), has_messages, timing })
    }

    pub fn into_traces(
        self,
        plan: &Plan,
        findings: &mut Findings,
    ) -> Result<TableTraces<'a>, TraceError> {
        let (options, at_header) = (&plan.options, |error: TraceError| error.at(self.header_line));
        let column = TRACE.column(&self.names, options.trace.as_deref()).map_err(at_header)?;
        let case = match &options.case {
            Some(name) => Some(CASE.column(&self.names, Some(name)).map_err(at_header)?),
            None => CASE.usual(&self.names).filter(|&case| case != column),
        };
        let plain = || self.leading_cells(column).filter(|cell| !is_list(cell));
        let is_used = |separator: &&str| {
            2 * plain().filter(|cell| cell.contains(separator)).count() > plain().count()
        };
        let separator = options.separator.as_deref().or(SEPARATORS.into_iter().find(is_used));
        let split =
            separator.map_or(String::new(), |separator| format!(", split at {separator:?}"));
        findings.describe(plan, format!("traces {:?}{split}", self.names[column]));
        Ok(TableTraces {
            splitter: Splitter::new(separator, plan.longest_name),
            table: self,
            column,
            case,
        })
    }
}

/// Where a row has what.
struct Columns {
    case: Option<usize>,
    /// The parts of the symbol, or the message.
    symbols: Vec<usize>,
    transition: Option<usize>,
    time: Vec<usize>,
}

impl Columns {
    fn choose(headings: &[String], options: &ReadOptions) -> Result<Self, TraceError> {
        let has_case = options.case.is_some() || !options.cuts_lines();
        let case = has_case.then(|| CASE.column(headings, options.case.as_deref())).transpose()?;
        let (symbols, transition) = match (&options.message, &options.symbols[..]) {
            (Some(name), _) => (vec![MESSAGE.column(headings, Some(name))?], None),
            (None, []) => (
                vec![SYMBOL.column(headings, None)?],
                TRANSITION.usual(headings).filter(|_| options.lifecycle),
            ),
            (None, names) => (
                names
                    .iter()
                    .map(|name| SYMBOL.column(headings, Some(name)))
                    .collect::<Result<_, _>>()?,
                None,
            ),
        };
        Ok(Self {
            case,
            symbols,
            transition,
            time: columns::time_columns(headings, &options.order)?,
        })
    }
}

struct TableEvents<'a> {
    table: Table<'a>,
    columns: Columns,
    has_messages: bool,
    has_pattern: bool,
    /// For a case, a symbol and a time that are made of several cells.
    buffers: [String; 3],
}

impl Events for TableEvents<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.table.wait(patience)
    }

    fn next(&mut self, _: &mut Report) -> Result<Row<'_>, TraceError> {
        if !self.table.advance()? {
            return Ok(Row::End);
        }
        let Self { table, columns, buffers: [case, symbol, time], .. } = self;
        let (row, first) = (&table.row, columns.symbols[0]);
        if !table.has_data([columns.case.unwrap_or(first), first])? {
            return Ok(Row::Skipped);
        }
        // A table of messages is a raw log, in which a line may have no session, and stray bytes.
        let case = match columns.case {
            Some(column) if self.has_messages || self.has_pattern => row.cell(column),
            Some(column) => table.name_cell(column)?,
            None if self.has_pattern => join(row, 0..row.len(), case),
            None => "",
        };
        let name = if self.has_messages { row.cell(first) } else { table.name_cell(first)? };
        columns.symbols[1..].iter().try_for_each(|&column| table.text_cell(column).map(drop))?;
        let parts = columns
            .symbols
            .iter()
            .map(|&column| if column == first { name } else { row.cell(column) });
        let symbol =
            compose(parts, columns.transition.map_or("", |column| row.cell(column)), symbol);
        let time = match columns.time[..] {
            [column] => row.cell(column),
            _ => join(row, columns.time.iter().copied(), time),
        };
        Ok(Row::Event(Event { line: table.line, case, symbol, time }))
    }
}

/// Some cells, with spaces between them.
fn join<'a>(row: &Cells, columns: impl Iterator<Item = usize>, buffer: &'a mut String) -> &'a str {
    buffer.clear();
    buffer.extend(columns.flat_map(|column| [row.cell(column), " "]));
    buffer.trim()
}

pub(super) struct TableTraces<'a> {
    table: Table<'a>,
    column: usize,
    case: Option<usize>,
    splitter: Splitter,
}

impl Source<'_> for TableTraces<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        findings: &mut Findings,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        let Self { table, column, case, splitter } = self;
        while table.wait(patience) {
            if !table.advance()? {
                return Ok(Next::End);
            }
            if table.has_data([case.unwrap_or(*column), *column])? {
                trace.line = table.line;
                trace.id.push_str(case.map_or(Ok(""), |case| table.text_cell(case))?);
                splitter.split_cell(
                    table.text_cell(*column)?,
                    &mut findings.names,
                    &mut trace.symbols,
                );
                return Ok(Next::Trace);
            }
        }
        Ok(Next::Waiting)
    }
}
