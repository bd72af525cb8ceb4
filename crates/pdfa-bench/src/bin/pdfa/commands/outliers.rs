//! `pdfa outliers`.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use anyhow::{Context, Result};
use pdfa_core::internal::grouped;
use pdfa_sq_learner::outliers::{Config, rank};

use super::score::share;
use crate::options::traces::TraceOptions;
use crate::options::values::at_least_one;
use crate::report::anomalies::flagged;
use crate::report::score_rows::ScoreRows;
use crate::system::output::Output;
use crate::system::terminal;

/// A trace with a larger p-value is too ordinary to need a reason, unless it is anomalous.
const WORTH_A_REASON: f64 = 0.1;

/// Rank a log's own traces, the most unusual first, in the CSV of `score`
#[derive(clap::Args)]
pub struct Args {
    /// The traces to rank, or - for standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Write only the N most unusual traces
    #[arg(long, value_name = "N", value_parser = at_least_one)]
    top: Option<NonZeroUsize>,
    /// Add a column that says what is odd about each of the most unusual tenth
    #[arg(long)]
    explain: bool,
    /// The share of the traces that may be abnormal, and must not hide each other
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 0.0)]
    contamination: f64,
    /// Flag the traces with at most this p-value [default: 0.002, or the least that one can have]
    #[arg(long, value_name = "RATE", value_parser = share)]
    false_positive_rate: Option<f64>,
    /// Chooses the folds in which the traces are held out
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let Self { contamination, false_positive_rate, seed, .. } = self;
        let inputs: Vec<_> = self.traces.iter().map(PathBuf::as_path).collect();
        let output = Output::new(self.output.as_deref(), &inputs)?;
        let log = self.reading.read_log_without_waits(&self.traces)?;
        let ranking = rank(log.sample(), &Config { contamination, false_positive_rate, seed })
            .with_context(|| log.report().files.join(", "))?;
        let ranked = ranking.order(&log);
        output.write(|out| {
            let mut rows = ScoreRows::new(out, log.alphabet(), &log.report().files, self.explain);
            for (trace, outlier) in ranked.iter().take(self.top.map_or(usize::MAX, usize::from)) {
                let is_odd = outlier.verdict.anomalous || outlier.p_value <= WORTH_A_REASON;
                let reason = is_odd.then(|| ranking.reason(outlier));
                rows.write(*trace, log.alphabet(), &outlier.verdict, reason.as_ref())?;
            }
            Ok(())
        })?;
        let anomalies = ranked.iter().filter(|(_, outlier)| outlier.verdict.anomalous).count();
        terminal::say(format_args!("ranked {} traces ({})", grouped(ranked.len()), log.report()));
        terminal::say(flagged(anomalies, ranking.false_positive_rate()));
        if !self.explain {
            terminal::say("--explain says what is odd about each");
        }
        Ok(())
    }
}
