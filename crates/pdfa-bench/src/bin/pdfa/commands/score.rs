//! `pdfa score`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use pdfa_bench::jobs::{self, ScoreOptions, Spelling};

use crate::options::source::SourceOptions;
use crate::options::traces::{TraceOptions, duration};
use crate::options::verdicts::VerdictOptions;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Say how likely and how unusual each trace is, and which line is to blame, as CSV
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    pub source: SourceOptions,
    /// The traces to score, or - for standard input
    #[arg(required = true)]
    pub traces: Vec<PathBuf>,
    /// Where to write the rows [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The share of normal traces that may be flagged as anomalous [default: the model's, which is
    /// 0.002 from 750 training traces up]
    #[arg(long, value_name = "RATE")]
    false_positive_rate: Option<f64>,
    /// Add a column that says why each anomalous trace is so
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    verdicts: VerdictOptions,
    /// End a session that has been silent for so long, such as 30s, and write its row at once. One
    /// that is anomalous whatever may follow gets its row without that wait
    #[arg(long, value_name = "TIME", value_parser = duration)]
    idle: Option<Duration>,
    #[command(flatten)]
    pub reading: TraceOptions,
}

impl Args {
    pub fn options(&self) -> Result<ScoreOptions> {
        let Self { false_positive_rate, explain, .. } = *self;
        let options = ScoreOptions { false_positive_rate, explain };
        options.check()?;
        Ok(options)
    }

    pub fn run(self) -> Result<()> {
        self.verdicts.conclude(self.score())
    }

    /// Writes the rows and the summary, and gives the number of anomalous traces.
    fn score(&self) -> Result<u64> {
        let options = self.options()?;
        let inputs = self.traces.iter().map(|path| self.source.files_and(path));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?.concat();
        let output = Output::new(self.output.as_deref(), &inputs)?.live(self.idle.is_some());
        let run = terminal::run(OnSignal::Abort);
        let (request, mut loaded) = (self.source.request()?, self.source.open_to_use()?);
        let mut source = self.source.constrained(&mut loaded, request, &run)?;
        let reading = self.reading.with_text(self.source.characters());
        let mut file = reading.live(&self.traces, (&source).into(), self.idle)?;
        let summary = output.write(|out| {
            Ok(jobs::score_stream(
                &mut source,
                &mut file.reader,
                &options,
                self.verdicts.format(),
                &run,
                out,
            )?)
        })?;
        drop(file);
        terminal::say(summary.text.explain(Spelling::Flags));
        Ok(summary.anomalies)
    }
}
