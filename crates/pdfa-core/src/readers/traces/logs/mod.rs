//! Logs: files with an event a row, and XES.
//!
//! A format's parser gives [`events`]. [`log`] takes them from file after file, and hands them to
//! [`gathered`], which holds them all until [`cases`] puts them in order, or for live use to
//! [`sessions`], which holds the open ones.

mod cases;
mod columns;
mod cuts;
mod events;
mod gathered;
mod log;
mod raw;
mod sessions;
mod table;
mod templater;
#[cfg(test)]
mod tests;
mod time;
mod xes;

pub(super) use self::raw::refuse_raw_log;
use self::table::{Header, Table};
use super::Format;
use super::ReadOptions;
use super::error::TraceError;
use super::input::Head;
use super::source::{File, Findings, Source};

/// The parser for a log.
pub(super) fn open<'a>(
    File { feed, plan }: File<'a>,
    findings: &mut Findings,
) -> Result<Box<dyn Source<'a> + 'a>, TraceError> {
    Ok(if plan.format == Format::Xes {
        Box::new(xes::Xes::new(feed, &plan.options))
    } else if plan.options.trace.is_some() {
        Box::new(Table::open(feed, &plan)?.into_traces(&plan, findings)?)
    } else {
        Box::new(log::LogSource::new(File { feed, plan }, findings)?)
    })
}

/// The format, if the first rows have the columns or fields that the options need.
pub(super) fn recognize(head: &Head, options: &ReadOptions) -> Option<Format> {
    match Header::find(head, options).filter(|header| header.is_complete) {
        Some(header) => Some(if header.delimiter == b'\t' { Format::Tsv } else { Format::Csv }),
        None => raw::recognize(head, options),
    }
}
