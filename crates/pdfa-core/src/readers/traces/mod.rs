//! Trace files: reading them as a stream, into a [`Sample`](crate::Sample) or into a [`Log`], and
//! writing them.
//!
//! | To | Call |
//! |---|---|
//! | learn from files | [`Sample::read`](crate::Sample::read) |
//! | also keep each trace's id, lines and times | [`Log::read`] |
//! | stream files or a pipe, in a model's symbols | [`TraceReader::open_for`] |
//!
//! Unless it is told the [`Format`], a reader goes by the first rows. Tables, XES and raw
//! logs need the feature `raw-logs`.
//!
//! ```
//! use pdfa_core::Alphabet;
//! use pdfa_core::traces::{Format, ReadOptions, Trace, TraceReader, read_sample};
//!
//! let file = "login view pay\nlogin\nlogin\n";
//! let (sample, report) = read_sample(file.as_bytes(), &ReadOptions::default())?;
//! assert_eq!((sample.distinct_count(), report.format), (2, Format::Lines));
//!
//! // Or a trace at a time, in constant memory.
//! let mut reader = TraceReader::new(file.as_bytes(), &ReadOptions::default(), Alphabet::default())?;
//! let mut trace = Trace::default();
//! while reader.read(&mut trace)? {
//!     assert_eq!(reader.alphabet().name(trace.symbols[0]), "login");
//! }
//! # Ok::<(), pdfa_core::traces::TraceError>(())
//! ```

// What only logs use is declared with what all formats share.
#![cfg_attr(not(feature = "raw-logs"), allow(dead_code))]

mod degenerate;
mod error;
mod frame;
mod input;
#[cfg(feature = "raw-logs")]
mod logs;
mod options;
mod reader;
mod recognize;
mod rows;
mod saved;
mod source;
#[cfg(test)]
mod tests;
mod whole;
mod writer;

pub use error::{Fault, Remedy, Setting, TraceError};
pub use frame::{Frame, Lists, Texts, Times};
pub use options::{BlankLines, Encoding, ReadOptions, StopReading};
pub use reader::TraceReader;
pub use saved::ModelSymbols;
pub use whole::read_sample;
pub use writer::{CaseNames, LinesWriter, write_json_line, write_text_line};

pub use crate::automaton::alphabet::UnknownSymbol;
pub use crate::automaton::reading::{DateOrder, Format, Order, SavedReading, Window};
pub use crate::log::{Case, FileLine, Log, Report, Trace};

/// What stands in for the readers of logs in a build without them.
#[cfg(not(feature = "raw-logs"))]
mod logs {
    use super::input::Head;
    use super::source::{File, Names, Source};
    use super::{Fault, Format, Frame, ReadOptions, SavedReading, Setting, TraceError};

    pub fn frame_options<'s>(
        _: &dyn Frame,
        _: ReadOptions,
        _: Option<&'s SavedReading>,
    ) -> Result<(ReadOptions, Option<&'s SavedReading>), Fault> {
        Err(Fault::NeedsFeature(Format::Csv))
    }

    pub fn open<'a>(file: File<'a>) -> Result<Box<dyn Source<'a> + 'a>, Fault> {
        Err(Fault::NeedsFeature(file.plan.format))
    }

    pub fn unwrap(head: Head, _: &ReadOptions) -> (Head, Option<Format>) {
        (head, None)
    }

    pub fn ignoring<'a>(
        source: Box<dyn Source<'a> + 'a>,
        patterns: &[String],
        _: &Names,
    ) -> Result<Box<dyn Source<'a> + 'a>, Fault> {
        let problem = "patterns need the feature `raw-logs`";
        patterns.is_empty().then_some(source).ok_or(Fault::Invalid(Setting::Ignore, problem.into()))
    }

    pub fn has_columns(_: &Head, _: &ReadOptions) -> bool {
        false
    }

    pub fn recognize(_: &Head, _: &ReadOptions) -> Option<Format> {
        None
    }

    pub fn refuse_raw_log(_: &Head, _: Format) -> Result<(), TraceError> {
        Ok(())
    }
}
