//! A table with an event a row.

use super::Table;
use super::header::is_header;
use super::row::TableRow;
use crate::log::Report;
use crate::traces::error::{Fault, Setting, TraceError, ambiguous, malformed, quote};
use crate::traces::input::Patience;
use crate::traces::logs::columns::{
    self, CASE, INSTANCE, MESSAGE, SYMBOL, TRANSITION, VALUE, likeliest_id,
};
use crate::traces::logs::events::{
    EventFile, EventRow, Events, Mark, Row, Timing, compose, kept_transition,
};
use crate::traces::logs::time::dates;
use crate::traces::logs::time::stamp::Kind;
use crate::traces::source::{Need, Plan, Profile};
use crate::traces::{Order, ReadOptions, SavedReading};

impl<'a> Table<'a> {
    pub fn into_events(mut self, plan: &Plan) -> Result<EventFile<'a>, TraceError> {
        let options = &plan.options;
        let mut columns =
            Columns::choose(&self.names, options).map_err(|error| self.explain(error, options))?;
        let used: Vec<_> =
            columns.case.iter().chain(&columns.symbols).chain(&columns.time).copied().collect();
        let chosen = columns.named(&self.names, options);
        let no_header = if self.header.is_data { "no header, " } else { "" };
        let layout = no_header.to_owned() + &columns::layout(&chosen, "in file order");
        let guesses = columns::guesses(options, &chosen, self.likeliest_case(&used));
        let profile = Profile { layout, guesses, ..Profile::default() };
        if plan.purpose.need == Need::Symbols {
            (columns.start, columns.lifecycle, columns.values) = Default::default();
        }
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
        self.leading = Vec::new();
        let (has_messages, has_pattern) =
            (options.message.is_some(), options.case_pattern.is_some());
        let buffers = Default::default();
        let events = TableEvents { table: self, columns, has_messages, has_pattern, buffers };
        let reading = SavedReading::of(plan.format, options);
        Ok(EventFile { events: Box::new(events), has_messages, timing, profile, reading })
    }

    /// The column that looks most like case ids, apart from these.
    fn likeliest_case(&self, used: &[usize]) -> Option<String> {
        let others = (0..self.names.len())
            .filter(|column| !used.contains(column) && !self.has_dates(*column));
        let values = others
            .flat_map(|at| self.leading_cells(at).map(move |cell| (self.names[at].clone(), cell)));
        likeliest_id(values, self.leading_count())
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
        if !matches!(error.fault, Fault::Ambiguous(_)) || self.header.is_complete {
            return error.at(self.header_line);
        }
        let lacks_both =
            error.remedies[0].setting == Setting::Case && SYMBOL.usual(headings).is_none();
        if lacks_both && !is_header(headings, &self.leading, &[0, 1]) {
            let problem =
                "the table seems to have no header, so its columns must be given by number";
            error = ambiguous(problem)
                .or_set(Setting::Case, "1", "takes the case from the first column")
                .or_set(Setting::Symbol, "2", "takes the symbol from the second");
        } else if let Some(column) = MESSAGE.usual(headings) {
            let effect = "makes symbols of that column's text";
            error = error.or_set(Setting::Message, &headings[column], effect);
        } else if lacks_both && options.symbols.is_empty() {
            error = error.or_set(Setting::Symbol, "", "names the symbol's column likewise");
        }
        let delimiter = char::from(self.header.delimiter).to_string();
        error
            .or_set(Setting::Trace, "", "names a column that holds whole traces")
            .or_set(Setting::Separator, &delimiter, "reads each row as a trace")
            .at(self.header_line)
    }
}

/// Where a row has what.
struct Columns {
    case: Option<usize>,
    /// The parts of the symbol, or the message.
    symbols: Vec<usize>,
    transition: Option<usize>,
    time: Vec<usize>,
    start: Vec<usize>,
    /// The columns of the transition and the instance, where the transition is not in the symbol.
    lifecycle: [Option<usize>; 2],
    is_symbol_named: bool,
    /// The columns of values, each with the name that it was asked for by.
    values: Vec<(usize, String)>,
}

impl Columns {
    fn choose(headings: &[String], options: &ReadOptions) -> Result<Self, TraceError> {
        let has_case = options.case.is_some() || !options.cuts_lines();
        let case = has_case.then(|| CASE.column(headings, options.case.as_deref())).transpose()?;
        let is_usual = options.message.is_none() && options.symbols.is_empty();
        let symbols = match &options.message {
            Some(name) => vec![MESSAGE.column(headings, Some(name))?],
            None if is_usual => vec![SYMBOL.column(headings, None)?],
            None => SYMBOL.columns(headings, &options.symbols)?,
        };
        let found = TRANSITION.usual(headings).filter(|column| !symbols.contains(column));
        let transition = found.filter(|_| is_usual && options.lifecycle);
        let lifecycle = match found.filter(|_| transition.is_none()) {
            None => [None; 2],
            beside => [beside, INSTANCE.usual(headings)],
        };
        let [start, time] = columns::start_and_time(headings, options)?;
        let values = VALUE.columns(headings, &options.values)?.into_iter();
        let values = values.zip(options.values.iter().cloned()).collect();
        Ok(Self {
            case,
            symbols,
            transition,
            time,
            start,
            lifecycle,
            is_symbol_named: !is_usual,
            values,
        })
    }

    /// The options with every column named, as the table spells it.
    fn named(&self, names: &[String], options: &ReadOptions) -> ReadOptions {
        let name = |&column: &usize| names[column].clone();
        let mut symbols: Vec<_> = self.symbols.iter().map(name).collect();
        let message = symbols.pop_if(|_| options.message.is_some());
        let time: Vec<_> = self.time.iter().map(name).collect();
        let order = if time.is_empty() { Order::File } else { Order::Columns(time) };
        ReadOptions {
            case: self.case.as_ref().map(name),
            symbols,
            message,
            order,
            ..options.clone()
        }
    }
}

struct TableEvents<'a> {
    table: Table<'a>,
    columns: Columns,
    has_messages: bool,
    has_pattern: bool,
    /// For a case, a symbol, a time and a start that are made of several cells.
    buffers: [String; 4],
}

impl Events for TableEvents<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.table.wait(patience)
    }

    fn next(&mut self, _: &mut Report) -> Result<Row<'_>, TraceError> {
        if !self.table.advance()? {
            return Ok(Row::End);
        }
        let Self { table, columns, buffers: [case, symbol, time, start], .. } = self;
        let (row, first) = (&table.row, columns.symbols[0]);
        if !table.has_data([columns.case.unwrap_or(first), first])? {
            return Ok(Row::Skipped);
        }
        // A table of messages is a raw log, in which a line may have no session, and stray bytes.
        let case = match columns.case {
            Some(column) if self.has_messages || self.has_pattern => row.cell(column),
            Some(column) => whole_id(table.name_cell(column)?).map_err(|it| it.at(table.line))?,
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
        let [(time, typed_time), (start, typed_start)] =
            [(&columns.time, time), (&columns.start, start)].map(
                |(parts, buffer)| match parts[..] {
                    [] => ("", None),
                    [column] => row.time_cell(column),
                    _ => (join(row, parts.iter().copied(), buffer), None),
                },
            );
        let typed = [typed_time, typed_start];
        let [transition, instance] = columns.lifecycle.map(|at| at.map_or("", |at| row.cell(at)));
        let lifecycle = [kept_transition(transition, columns.is_symbol_named), instance];
        let values = columns.values.iter().map(|(column, name)| (&**name, row.cell(*column)));
        let values = values.filter(|(_, cell)| !cell.is_empty()).collect();
        let (line, mark) = (table.line, Mark::Entry);
        let raw = Default::default();
        Ok(Row::Event(EventRow {
            line,
            case,
            symbol,
            time,
            start,
            typed,
            lifecycle,
            values,
            mark,
            raw,
        }))
    }

    fn time_column(&self) -> Option<&str> {
        self.columns.time.first().map(|&column| &*self.table.names[column])
    }
}

/// Refuses an id such as `4.5E+12`, which is what a spreadsheet leaves of a long number.
#[inline]
fn whole_id(id: &str) -> Result<&str, TraceError> {
    if let [mantissa @ .., b'E', b'+', tens @ b'1'..=b'9', ones @ b'0'..=b'9'] = id.as_bytes()
        && let [b'1'..=b'9'] | [b'1'..=b'9', b'.' | b',', ..] = mantissa
        && mantissa.iter().skip(2).all(u8::is_ascii_digit)
        && mantissa.len() < usize::from(10 * (tens - b'0') + (ones - b'0')) + 2
    {
        return Err(malformed(format!(
            "a spreadsheet seems to have rounded the case id {}, which merges different cases; export the log again with its ids as text",
            quote(id)
        )));
    }
    Ok(id)
}

/// Some cells, with spaces between them.
fn join<'a>(
    row: &TableRow,
    columns: impl Iterator<Item = usize>,
    buffer: &'a mut String,
) -> &'a str {
    buffer.clear();
    buffer.extend(columns.flat_map(|column| [row.cell(column), " "]));
    buffer.trim()
}
