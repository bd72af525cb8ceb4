//! CSV, TSV and frames: an event a row, or a trace in a cell.

mod cells;
mod events;
mod frame;
mod header;
mod row;
mod traces;

use self::cells::Cells;
pub use self::frame::frame_options;
pub(super) use self::header::Header;
use self::row::TableRow;
use crate::traces::error::{Fault, TraceError, malformed, quote};
use crate::traces::input::{Feed, MAX_LINE_BYTES, Patience, TextLines};
use crate::traces::source::Plan;

/// So many of a column's first cells show what it holds.
const LEADING_CELLS: usize = 1_000;

/// A table's rows, below its header.
pub(super) struct Table<'a> {
    text: TextLines<'a>,
    row: TableRow,
    header: Header,
    /// What a message calls each column: its heading, or its number if there is no header.
    names: Vec<String>,
    header_line: u64,
    /// The line on which the row starts.
    line: u64,
    /// Whether the row has been read, but not yet given out.
    is_held: bool,
    /// The cells of the first rows of text.
    leading: Vec<Vec<String>>,
}

impl<'a> Table<'a> {
    pub fn open(feed: Feed<'a>, plan: &Plan) -> Result<Self, TraceError> {
        let mut text = TextLines::new(feed).lenient();
        if let Some(frame) = &plan.frame {
            return Ok(Self::of_frame(frame, text, &plan.options.run));
        }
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
            .take(LEADING_CELLS)
            .map(|line| row.split(&[line]))
            .filter(|cells| cells.len() > 1 || header.headings.len() == 1)
            .collect();
        let numbers = (1..=header.headings.len()).map(|number| number.to_string());
        let names = if header.is_data { numbers.collect() } else { header.headings.clone() };
        let (row, is_held) = (TableRow::Text(Cells::new(header.delimiter)), header.is_data);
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
        let cells = match &mut self.row {
            TableRow::Text(cells) => cells,
            TableRow::Frame(row) => return Ok(row.advance()?.map(|at| self.line = at).is_some()),
        };
        let Some((start, line)) = self.text.next()? else { return Ok(false) };
        self.line = start;
        cells.push_line(line);
        while cells.is_open() {
            match self.text.next()? {
                Some((_, line)) if cells.byte_count() <= MAX_LINE_BYTES => cells.push_line(line),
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
        } else if self.row.may_span_lines()
            && cell.as_bytes().contains(&b'\n')
            && cell.as_bytes().contains(&self.header.delimiter)
        {
            "runs on into the next row; a quote in it must be doubled"
        } else {
            return Ok(cell);
        };
        Err(malformed(format!("the cell in the column {} {problem}", quote(&self.names[column])))
            .at(self.line))
    }

    fn leading_count(&self) -> usize {
        match &self.row {
            TableRow::Text(_) => self.leading.len(),
            TableRow::Frame(row) => row.leading_count(),
        }
    }

    fn leading_cells(&self, column: usize) -> impl Iterator<Item = &str> {
        (0..self.leading_count()).filter_map(move |at| match &self.row {
            TableRow::Text(_) => self.leading[at].get(column).map(String::as_str),
            TableRow::Frame(row) => Some(row.leading_cell(at, column)),
        })
    }
}
