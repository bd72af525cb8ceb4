//! A table's present row, whether the table is text or a frame.

use super::cells::Cells;
use super::frame::FrameRow;
use crate::log::Time;

#[expect(clippy::large_enum_variant, reason = "a table has only one")]
pub(super) enum TableRow {
    Text(Cells),
    Frame(FrameRow),
}

impl TableRow {
    pub fn len(&self) -> usize {
        match self {
            Self::Text(cells) => cells.len(),
            Self::Frame(row) => row.len(),
        }
    }

    /// A cell without its padding. It is empty past the end of a row of text.
    #[inline]
    pub fn cell(&self, column: usize) -> &str {
        match self {
            Self::Text(cells) => cells.cell(column),
            Self::Frame(row) => row.cell(column),
        }
    }

    /// A cell that holds a time: as text to be parsed, or else as the time itself.
    #[inline]
    pub fn time_cell(&self, column: usize) -> (&str, Option<Time>) {
        match self {
            Self::Frame(row) if let Some(time) = row.time(column) => ("", time),
            _ => (self.cell(column), None),
        }
    }

    /// Whether a cell may have taken in the next line, by a quote that was left open.
    #[inline]
    pub fn may_span_lines(&self) -> bool {
        matches!(self, Self::Text(cells) if cells.has_quotes())
    }

    /// Whether all the cells from this column on are empty.
    pub fn is_blank_from(&self, column: usize) -> bool {
        (column..self.len()).all(|column| self.cell(column).is_empty())
    }
}
