//! CSV and TSV: an event a row, or a trace in a cell.

mod cells;
mod events;
mod header;
mod traces;

use self::cells::Cells;
pub(super) use self::header::Header;
use crate::traces::error::{Fault, TraceError, malformed, quote};
use crate::traces::input::{Feed, MAX_LINE_BYTES, Patience, TextLines};
use crate::traces::source::Plan;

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
}
