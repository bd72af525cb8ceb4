//! `pdfa score`.

mod pipeline;

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::anomaly::Detector;

use pdfa_core::{Pdfa, Scorer, TraceScore};
use pdfa_oracles::LanguageModel;
use pdfa_oracles::cache::PrefixCache;

use self::pipeline::score_all;
use crate::Usage;
use crate::options::source::{Source, SourceOptions};
use crate::options::traces::{TraceFile, TraceOptions};
use crate::report::anomalies::{Tally, Verdicts};
use crate::report::score_rows::ScoreRows;
use crate::system::output::Output;
use crate::system::terminal;

/// Traces that go to a language model together share the work on their common prefixes.
const BATCH: usize = 4_096;

/// Say how likely each trace is, and where it is least likely, as CSV
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: SourceOptions,
    /// The traces to score, or - for standard input
    traces: PathBuf,
    /// Where to write the CSV [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The share of normal traces that may be flagged as anomalous [default: the model's, 0.002]
    #[arg(long, value_name = "RATE", value_parser = rate)]
    false_positive_rate: Option<f64>,
    /// Add a last column that says why each anomalous trace is so
    #[arg(long)]
    explain: bool,
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &self.source.files_and(&self.traces)?)?;
        let source = self.source.open()?;
        let has_rule =
            matches!(&source, Source::Automaton { model, .. } if model.anomaly_rule().is_some());
        if self.false_positive_rate.is_some() && !has_rule {
            let problem = "--false-positive-rate needs a model with an anomaly threshold: \
                one that `pdfa learn` made from 10 traces or more, with no guide or decoding option";
            return Err(Usage(problem.to_owned()).into());
        }
        let mut file = self.reading.open(&self.traces, &source)?;
        let mut tally = Tally::default();
        output.write(|out| {
            tally = self.score(source, &mut file, out)?;
            Ok(())
        })?;
        let anomalies = tally.total();
        file.close(anomalies, "traces anomalous");
        if anomalies > 0 {
            let hint = if self.explain { "" } else { "; --explain gives each one's reason" };
            terminal::say(format_args!("{tally}{hint}"));
        }
        Ok(())
    }

    fn score(&self, source: Source, file: &mut TraceFile, out: impl Write) -> Result<Tally> {
        match source {
            Source::Automaton { model, .. } => {
                let detector = Detector::new(&model, self.false_positive_rate);
                let verdicts = Verdicts::new(detector, model.alphabet());
                score_by_automaton(&model, file, ScoreRows::new(out, verdicts, self.explain))
            }
            Source::Model(mut model) => {
                let verdicts = Verdicts::new(Detector::default(), model.alphabet());
                score_by_asking(&mut model, file, ScoreRows::new(out, verdicts, self.explain))
            }
        }
    }
}

fn rate(text: &str) -> Result<f64, &'static str> {
    let rate = text.parse().ok().filter(|rate| (0.0..=0.5).contains(rate));
    rate.ok_or("give a share from 0 to 0.5, such as 0.01 for one in a hundred")
}

fn score_by_automaton(
    model: &Pdfa,
    file: &mut TraceFile,
    mut rows: ScoreRows<'_, impl Write>,
) -> Result<Tally> {
    score_all(&Scorer::new(model), file, |trace, alphabet, score| {
        Ok(rows.write(trace, alphabet, score)?)
    })?;
    Ok(rows.finish())
}

fn score_by_asking(
    model: &mut dyn LanguageModel,
    file: &mut TraceFile,
    mut rows: ScoreRows<'_, impl Write>,
) -> Result<Tally> {
    while let batch @ [_, ..] = &file.read_batch(BATCH)?[..] {
        let traces: Vec<_> = batch.iter().map(|trace| &trace.symbols).collect();
        let steps = PrefixCache::new(&mut *model).into_steps(&traces)?;
        for (trace, steps) in batch.iter().zip(steps.log_probabilities) {
            let score = TraceScore::from_steps(&trace.symbols, steps);
            rows.write(trace, file.alphabet(), &score)?;
        }
    }
    Ok(rows.finish())
}
