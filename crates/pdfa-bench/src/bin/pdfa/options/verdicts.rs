//! The options of the commands that flag traces.

use std::{fmt, io};

use anyhow::Result;
use pdfa_bench::jobs::RowFormat;

#[derive(clap::Args)]
pub struct VerdictOptions {
    /// Write a line of JSON for each trace, in place of CSV
    #[arg(long)]
    json: bool,
    /// Exit with status 3 if any trace is anomalous
    #[arg(long)]
    check: bool,
}

/// `--check` found something. The exit status is 3, and the summary has said the rest.
#[derive(Debug)]
pub struct Anomalous;

impl fmt::Display for Anomalous {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("some traces are anomalous")
    }
}

impl std::error::Error for Anomalous {}

impl VerdictOptions {
    pub fn format(&self) -> RowFormat {
        if self.json { RowFormat::JsonLines } else { RowFormat::Csv }
    }

    /// The command's result, given how many traces it flagged.
    pub fn conclude(&self, flagged: Result<u64>) -> Result<()> {
        let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        match flagged {
            Ok(1..) if self.check => Err(Anomalous.into()),
            // Ending quietly, as other commands do, would pass for a clean check.
            Err(error) if self.check && error.downcast_ref().is_some_and(is_closed_pipe) => {
                anyhow::bail!("the output was closed before the check was done")
            }
            other => other.map(drop),
        }
    }
}
