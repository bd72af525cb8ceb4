//! `pdfa score`.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use pdfa_oracles::using::{Basis, NoAnomalyRule, ScoreOptions, score_all};

use crate::Usage;
use crate::options::source::SourceOptions;
use crate::options::traces::{TraceOptions, duration};
use crate::report::anomalies::false_alarms;
use crate::report::score_rows::ScoreRows;
use crate::system::output::Output;
use crate::system::terminal;

/// Say how likely and how unusual each trace is, and which line is to blame, as CSV
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    /// The traces to score, or - for standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The share of normal traces that may be flagged as anomalous [default: the model's, which is
    /// 0.002 from 750 training traces up]
    #[arg(long, value_name = "RATE", value_parser = share)]
    false_positive_rate: Option<f64>,
    /// Add a column that says why each anomalous trace is so
    #[arg(long)]
    explain: bool,
    /// End a session that has been silent for so long, such as 30s, and write its row at once
    #[arg(long, value_name = "TIME", value_parser = duration)]
    idle: Option<Duration>,
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let inputs = self.traces.iter().map(|path| self.source.files_and(path));
        let inputs = inputs.collect::<Result<Vec<_>, _>>()?.concat();
        let output = Output::new(self.output.as_deref(), &inputs)?;
        let (request, mut loaded) = (self.source.request()?, self.source.open_to_use()?);
        let mut source = self.source.constrained(&mut loaded, request, &Default::default())?;
        let reading = self.reading.with_text(self.source.characters());
        let mut file = reading.live(&self.traces, (&source).into(), self.idle)?;
        let Self { false_positive_rate, explain, .. } = self;

        let (anomalies, basis) = output.write(|out| {
            let mut rows =
                ScoreRows::new(out, source.alphabet(), &file.reader.report().files, explain);
            let options = ScoreOptions { false_positive_rate, explain };
            let basis = score_all(&mut source, &mut file.reader, options, |batch| {
                for (trace, verdict, reason) in batch.rows() {
                    rows.write(trace.case(), batch.judged.alphabet, verdict, reason.as_ref())?;
                }
                Ok(rows.flush()?)
            });
            Ok((rows.anomalies, basis.map_err(with_advice)?))
        })?;
        let traces = file.reader.report().rows;
        file.close(anomalies, "traces anomalous");
        match basis {
            Basis::Rule(rule) => terminal::say(false_alarms(rule, false_positive_rate, traces)),
            Basis::Probabilities => {}
            Basis::Estimates => terminal::say(
                "the probabilities are estimates, summed over the likeliest tokenizations",
            ),
        }
        if anomalies > 0 && !explain {
            terminal::say("--explain gives each one's reason");
        }
        Ok(())
    }
}

fn with_advice(error: anyhow::Error) -> anyhow::Error {
    if error.is::<NoAnomalyRule>() {
        let problem = "--false-positive-rate needs a model with an anomaly rule: \
            one that `pdfa learn` made from 10 traces or more, with no guide or decoding option";
        return Usage(problem.to_owned()).into();
    }
    error
}

/// Parses a share of traces.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..=0.5).contains(share));
    share.ok_or("give a share from 0 to 0.5, such as 0.01 for one in a hundred")
}
