//! `pdfa sample`.

use std::path::PathBuf;

use anyhow::Result;
use pdfa_bench::jobs::{self, SampleParams, Spelling, write_samples};
use pdfa_core::job::Budget;
use pdfa_core::traces::Format;
use pdfa_oracles::source::Request;

use crate::Usage;
use crate::options::source::{SourceOptions, ThenOption};
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Draw random traces, one a line
#[derive(clap::Args)]
pub struct Args {
    /// How many traces to draw
    #[arg(short = 'n', long, default_value_t = SampleParams::default().count, value_name = "N")]
    count: u64,
    /// The same seed gives the same traces
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Fail if a draw has not stopped after N symbols [default: 100 million for a model file, else 1000]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// Cut a draw after N symbols and write that prefix, as for a model that never stops
    #[arg(long, value_name = "N", conflicts_with = "max_length")]
    truncate: Option<usize>,
    /// Draw what the source itself prefers among the allowed texts, instead of masking each step
    #[arg(long, conflicts_with_all = ["top_k", "top_p"])]
    conditioned: bool,
    /// With --conditioned, the most prefixes to ask about [default: 5000; none with --max-seconds]
    #[arg(long, value_name = "N", requires = "conditioned")]
    max_queries: Option<usize>,
    /// With --conditioned, the most time for asking
    #[arg(long, value_name = "SECONDS", requires = "conditioned")]
    max_seconds: Option<f64>,
    /// Where to write them; a name in .jsonl gives JSON lines [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOptions,
    #[command(flatten)]
    then: ThenOption,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &self.source.files())?;
        let wants_json = self.wants_json()?;
        let (params, budget) = (self.params()?, self.budget()?);
        let (mut source, run) =
            (self.source.open_to_use()?, terminal::run(OnSignal::Abort).with_budget(budget));
        let summary = output.write(|out| {
            match write_samples(&mut source, &params, &run, out, wants_json) {
                Err(jobs::Error::Io(error)) => Err(error.into()),
                result => self.source.named(result),
            }
        })?;
        summary.notes(Spelling::Flags).for_each(terminal::say);
        Ok(())
    }

    pub fn params(&self) -> Result<SampleParams> {
        let Self { count, seed, max_length, truncate, conditioned, .. } = *self;
        let request = Request { then: self.then.then, ..self.source.request()? };
        request.check_conditioning(conditioned)?;
        Ok(SampleParams { request, count, seed, max_length, truncate, conditioned })
    }

    /// The budget for conditioning, in a run that begins now.
    pub fn budget(&self) -> Result<Budget> {
        let budget = Budget { queries: self.max_queries, ..Budget::default() };
        budget.check()?;
        Ok(self.max_seconds.into_iter().try_fold(budget, Budget::with_seconds)?)
    }

    /// The file must read back in the format that its name stands for.
    fn wants_json(&self) -> Result<bool, Usage> {
        match self.output.as_deref().and_then(Format::from_path) {
            None | Some(Format::Lines) => Ok(false),
            Some(Format::Jsonl) => Ok(true),
            Some(format) => Err(Usage(format!(
                "a file of that name would be read as {format}; sample writes .txt or .jsonl"
            ))),
        }
    }
}
