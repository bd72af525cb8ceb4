//! A [`Frame`] as the rows of a table.

use std::cell::OnceCell;
use std::sync::Arc;

use super::row::TableRow;
use super::{Header, LEADING_CELLS, Table};
use crate::job::{Progress, Run};
use crate::log::{Report, Time, Trace};
use crate::traces::error::{Fault, Setting, TraceError, malformed, quote};
use crate::traces::frame::{Frame, Lists, Texts, Times};
use crate::traces::input::{Patience, TextLines};
use crate::traces::logs::columns::{COUNT, SYMBOL, TRACE, has_named};
use crate::traces::source::{Names, Next, Profile, Source};
use crate::traces::{Format, ReadOptions, SavedReading};

/// The run hears of progress, and may end the reading, after so many rows.
const ROWS_PER_REPORT: usize = 1 << 14;

/// The options for a frame, and the model's saved reading if it applies, as for a CSV file.
pub fn frame_options<'s>(
    frame: &dyn Frame,
    mut options: ReadOptions,
    saved: Option<&'s SavedReading>,
) -> Result<(ReadOptions, Option<&'s SavedReading>), TraceError> {
    let for_files = [
        (Setting::Format, options.format.is_some()),
        (Setting::Encoding, options.encoding.is_some()),
    ];
    if let Some((setting, _)) = for_files.into_iter().find(|(_, is_given)| *is_given) {
        return Err(Fault::Invalid(setting, "it is only for files".to_owned()).into());
    }
    if options.trace.is_none() && options.symbols.is_empty() && options.message.is_none() {
        options.trace = column_of_lists(frame).map(|column| frame.headings()[column].clone());
    }
    options.check(Format::Csv)?;
    let fits = |saved: &SavedReading| match saved.only_names_columns() {
        true => has_named(frame.headings(), &saved.complete(&options)),
        false => !saved.format.is_raw(),
    };
    let saved = saved.filter(|saved| options.trace.is_none() && fits(saved));
    Ok((saved.map_or(options.clone(), |saved| saved.complete(&options)), saved))
}

/// The column whose lists are whole traces, unless the frame has an event a row.
fn column_of_lists(frame: &dyn Frame) -> Option<usize> {
    let (headings, has_lists) = (frame.headings(), |&column: &usize| frame.lists(column).is_some());
    if let Some(symbols) = SYMBOL.usual(headings) {
        return Some(symbols).filter(has_lists);
    }
    let named = TRACE.candidates(headings, Some("trace"));
    named.into_iter().chain(0..headings.len()).find(has_lists)
}

/// One row of a frame at a time. Each column is fetched when its first cell is wanted.
pub(super) struct FrameRow {
    frame: Arc<dyn Frame>,
    columns: Vec<Column>,
    /// The present row's number, from 1, and that of the last.
    number: usize,
    last: usize,
    run: Run,
}

#[derive(Default)]
struct Column {
    leading: OnceCell<Box<dyn Texts>>,
    texts: OnceCell<Box<dyn Texts>>,
    times: OnceCell<Option<Times>>,
}

impl FrameRow {
    /// Goes to the next row, and gives its number unless the frame has ended.
    #[inline]
    pub fn advance(&mut self) -> Result<Option<u64>, TraceError> {
        if self.number.is_multiple_of(ROWS_PER_REPORT) {
            let (done, total) = (self.number as u64, Some(self.last as u64));
            self.run.report(Progress { stage: "reading", done, total, unit: "rows" });
            self.run.check().map_err(Fault::from)?;
        }
        let has_more = self.number < self.last;
        self.number += usize::from(has_more);
        Ok(has_more.then_some(self.number as u64))
    }

    pub fn len(&self) -> usize {
        self.columns.len()
    }

    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        let texts = self.columns[column].texts.get_or_init(|| self.frame.texts(column, self.last));
        unpadded(texts.get(self.number - 1))
    }

    /// The cell's time, or `None` inside if it is null. It is `None` if the column has another type.
    #[inline]
    pub fn time(&self, column: usize) -> Option<Option<Time>> {
        let times = self.columns[column].times.get_or_init(|| self.frame.times(column));
        times.as_ref().map(|times| times(self.number - 1))
    }

    pub fn leading_count(&self) -> usize {
        self.last.min(LEADING_CELLS)
    }

    pub fn leading_cell(&self, row: usize, column: usize) -> &str {
        let fetch = || self.frame.texts(column, self.leading_count());
        unpadded(self.columns[column].leading.get_or_init(fetch).get(row))
    }
}

#[inline]
fn unpadded(cell: &str) -> &str {
    if let [b'!'..=b'~', .., b'!'..=b'~'] = cell.as_bytes() { cell } else { cell.trim() }
}

impl<'a> Table<'a> {
    pub(super) fn of_frame(frame: &Arc<dyn Frame>, text: TextLines<'a>, run: &Run) -> Self {
        let names: Vec<_> = frame.headings().iter().map(|name| name.trim().to_owned()).collect();
        let columns = names.iter().map(|_| Column::default()).collect();
        let (frame, last, run) = (Arc::clone(frame), frame.row_count(), run.clone());
        let row = TableRow::Frame(FrameRow { frame, columns, number: 0, last, run });
        let headings = names.clone();
        let header =
            Header { titles: 0, delimiter: 0, headings, is_complete: true, is_data: false };
        Self { text, row, header, names, header_line: 0, line: 0, is_held: false, leading: vec![] }
    }
}

/// A frame with a list in each row, which is a whole trace.
pub struct ListTraces<'a> {
    table: Table<'a>,
    lists: Lists,
    column: usize,
    case: Option<usize>,
    count: Option<usize>,
}

impl<'a> ListTraces<'a> {
    /// The table's traces, or the table again unless it is a frame with lists in that column.
    pub(super) fn new(
        table: Table<'a>,
        column: usize,
        case: Option<usize>,
    ) -> Result<Self, Box<Table<'a>>> {
        let TableRow::Frame(row) = &table.row else { return Err(table.into()) };
        let Some(lists) = row.frame.lists(column) else { return Err(table.into()) };
        Ok(Self { count: COUNT.usual(&table.names), table, lists, column, case })
    }

    fn fault(&self, column: usize, problem: &str) -> TraceError {
        let name = quote(&self.table.names[column]);
        malformed(format!("the cell in the column {name} {problem}")).at(self.table.line)
    }
}

impl Source<'_> for ListTraces<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        _: &mut Report,
        _: Patience,
    ) -> Result<Next, TraceError> {
        if !self.table.advance()? {
            return Ok(Next::End);
        }
        let Self { table: Table { row, line, .. }, lists, .. } = &*self;
        let range = lists.ranges.get(*line as usize - 1).cloned().flatten();
        for item in range.ok_or_else(|| self.fault(self.column, "is null"))? {
            match lists.items.get(item) {
                "" => return Err(self.fault(self.column, "has an empty or null symbol")),
                name => trace.symbols.push(names.intern(name)),
            }
        }
        if let Some(column) = self.count {
            let not_whole = |_| self.fault(column, "is not a whole number of traces");
            trace.count = row.cell(column).parse().map_err(not_whole)?;
        }
        trace.line = *line;
        trace.id.push_str(self.case.map_or("", |case| row.cell(case)));
        Ok(Next::Trace)
    }

    fn profile(&self) -> Profile {
        let names = &self.table.names;
        let counts = self.count.map_or(String::new(), |at| format!(", counts {:?}", names[at]));
        Profile { layout: format!("traces {:?}{counts}", names[self.column]), ..Profile::default() }
    }
}
