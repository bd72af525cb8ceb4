//! `pdfa outliers`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::Result;
use pdfa_bench::jobs::{self, OutlierParams, RankingParams, RowFormat, Scores, Spelling, Table};

use crate::options::traces::TraceOptions;
use crate::options::values::at_least_one;
use crate::options::verdicts::VerdictOptions;
use crate::system::input;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Rank a log's own traces, the most unusual first, in the CSV of `score`
#[derive(clap::Args)]
pub struct Args {
    /// The traces to rank, or - for standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Where to write the rows [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write only the N most unusual traces
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    top: Option<NonZeroUsize>,
    /// Add a column that says what is odd about each of the most unusual tenth
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    verdicts: VerdictOptions,
    /// The share of the traces that may be abnormal, and must not hide each other
    #[arg(long, value_name = "SHARE", default_value_t = 0.0)]
    contamination: f64,
    /// Flag the traces with at most this p-value [default: 0.002, or the least that one can have]
    #[arg(long, value_name = "RATE")]
    false_positive_rate: Option<f64>,
    /// Chooses the folds in which the traces are held out
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.verdicts.conclude(self.write())
    }

    /// Writes the rows and the summary, and gives the number of flagged traces.
    fn write(&self) -> Result<u64> {
        let inputs: Vec<_> = self.traces.iter().map(PathBuf::as_path).collect();
        let output = Output::new(self.output.as_deref(), &inputs)?;
        let ranked = self.rank()?;
        output.write(|out| match self.verdicts.format() {
            RowFormat::Csv => Ok(ranked.write_csv(out)?),
            RowFormat::JsonLines => Ok(ranked.write_json_lines(out)?),
        })?;
        terminal::say(ranked.summary(Spelling::Flags));
        Ok(ranked.causes.flagged())
    }

    pub fn rank(&self) -> Result<Scores> {
        let Self { contamination, false_positive_rate, seed, top, explain, .. } = *self;
        let ranking = RankingParams { contamination, false_positive_rate, seed };
        let params = OutlierParams { ranking, top, explain };
        params.check()?;
        let inputs: Vec<_> = self.traces.iter().map(PathBuf::as_path).collect();
        let run = terminal::run(OnSignal::Abort);
        let log = self.reading.read_log_without_waits(&self.traces)?;
        input::blame(jobs::outliers(&log, &params, &run), &inputs)
    }
}
