//! Tables in memory, which are read by the same rules as a CSV file.

use std::fmt::Debug;

use crate::log::Time;

/// A table in memory, such as a data frame. Put it in [`ReadOptions::frames`](super::ReadOptions),
/// and its name then serves as a path.
///
/// A reader asks only for the columns that it needs. A frame that cannot give one should cancel the
/// reader's run, and give empty cells.
pub trait Frame: Debug + Send + Sync {
    /// The path that stands for it, and its name in messages.
    fn name(&self) -> &str;

    /// The name of each column.
    fn headings(&self) -> &[String];

    /// The number of rows.
    fn row_count(&self) -> usize;

    /// A column of any type as text, at least as far as this many rows.
    fn texts(&self, column: usize, rows: usize) -> Box<dyn Texts>;

    /// Each row's time, if the column's type is a date or a timestamp.
    fn times(&self, column: usize) -> Option<Times>;

    /// The column, if each of its cells is a list.
    fn lists(&self, column: usize) -> Option<Lists>;
}

/// A column of text.
pub trait Texts: Send {
    /// The cell in this row. It is empty if it is null, or past the end.
    fn get(&self, row: usize) -> &str;
}

/// A column of times: it gives the one in a row, unless that is null.
pub type Times = Box<dyn Fn(usize) -> Option<Time> + Send>;

/// A column of lists.
pub struct Lists {
    /// The items of all the lists, one list after the other.
    pub items: Box<dyn Texts>,
    /// Where each row's list is in `items`. It is `None` if the cell is null.
    pub ranges: Vec<Option<std::ops::Range<usize>>>,
}
