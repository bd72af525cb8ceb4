//! Logs: files with an event a row, and XES.
//!
//! A format's parser gives rows of [`events`]. [`log`] takes them from file after file, reads their
//! [`time`] and hands them to the grouper. If the whole log was held, [`settle`] then checks that
//! no case depends on what its times left open.

#[cfg(test)]
mod agreement;
mod case_pattern;
mod columns;
mod events;
mod ignore;
mod log;
mod mining;
mod raw;
mod settle;
mod silences;
mod table;
mod templater;
#[cfg(test)]
mod tests;
mod time;
mod values;
mod windows;
mod xes;

pub(super) use self::ignore::ignoring;
pub(super) use self::raw::{refuse_raw_log, unwrap};
pub(super) use self::table::frame_options;
use self::table::{Header, Table};
use super::Format;
use super::ReadOptions;
use super::error::TraceError;
use super::input::Head;
use super::source::{File, Source};

/// The parser for a log.
pub(super) fn open<'a>(
    File { feed, plan }: File<'a>,
) -> Result<Box<dyn Source<'a> + 'a>, TraceError> {
    Ok(if plan.format == Format::Xes {
        Box::new(xes::Xes::new(feed, &plan))
    } else if plan.options.trace.is_some() {
        Table::open(feed, &plan)?.into_traces(&plan)?
    } else {
        Box::new(log::LogSource::new(File { feed, plan })?)
    })
}

/// Whether the first rows are a table's, with every column that the options name or need.
pub(super) fn has_columns(head: &Head, options: &ReadOptions) -> bool {
    let header = Header::find(head, options);
    header.is_some_and(|it| it.is_complete && columns::has_named(&it.headings, options))
}

/// The format, if the first rows have the columns or fields that the options need.
pub(super) fn recognize(head: &Head, options: &ReadOptions) -> Option<Format> {
    match Header::find(head, options).filter(|header| header.is_complete) {
        Some(header) => Some(if header.delimiter == b'\t' { Format::Tsv } else { Format::Csv }),
        None => raw::recognize(head, options),
    }
}
