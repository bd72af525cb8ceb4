//! Trace files: reading them as a stream or into a [`Sample`](crate::Sample), and writing them.
//!
//! A [`TraceReader`] takes UTF-8 text. Unless it is told the [`Format`], it goes by the first rows.
//! CSV, TSV and XES need the `event-logs` feature.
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

mod counted;
mod error;
mod id_lines;
mod jsonl;
mod lines;
#[cfg(feature = "event-logs")]
mod logs;
mod options;
mod reader;
mod recognize;
mod saved;
#[cfg(test)]
mod tests;
mod text;
mod trace;
mod whole;
mod words;
mod writer;

pub use error::{Fault, TraceError};
pub use options::{BlankLines, DateOrder, Format, Order, ReadOptions};
pub use reader::{Report, TraceReader};
pub use saved::{ModelSymbols, SavedReading};
pub use trace::{Place, Trace, UnknownSymbol};
pub use whole::{Log, read_sample};
pub use writer::LinesWriter;
