//! Every job of the `pdfa` command, as one call: `job(input, &params, &run)`.
//!
//! A job checks its own parameters, reports to its [`Run`], and returns a result that borrows
//! nothing. The result gives its own [`Table`] and summary, so an interface only converts and shows.

mod audit;
mod error;
mod extract;
mod sample;
mod source;

pub use audit::{AuditParams, Audits, audit, audit_each};
pub use error::Error;
pub use extract::{ExtractParams, Extraction, ExtractionStats, extract};
pub use pdfa_core::job::{Cell, ColumnType, Run, Spelling, Table};
pub use sample::{SampleParams, SampleSummary, Samples, sample, write_samples};
