//! Event logs: tables with an event a row, and XES.

mod cases;
mod clock;
mod columns;
mod dates;
mod rows;
mod table;
#[cfg(test)]
mod tests;
mod xes;

use std::io::Read;

use super::reader::Source;
use super::{Format, ReadOptions, Report, TraceError};

pub(super) use columns::recognize as recognize_table;

/// The parser for a log. `leading` has its first rows.
pub(super) fn open<'a>(
    input: impl Read + 'a,
    leading: &[&str],
    options: &ReadOptions,
    report: &mut Report,
) -> Result<Box<dyn Source + 'a>, TraceError> {
    Ok(match report.format {
        Format::Xes => Box::new(xes::Xes::new(input, options)),
        _ => Box::new(table::Table::new(input, leading, options, report)?),
    })
}
