//! `pdfa score`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::Result;
use pdfa_core::traces::Trace;
use pdfa_core::{Pdfa, Scorer, TraceScore};
use pdfa_oracles::{LanguageModel, PrefixCache};

use crate::output::Output;
use crate::score_rows::ScoreRows;
use crate::source::{Source, SourceOptions};
use crate::terminal;
use crate::traces::{TraceFile, TraceOptions};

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
    #[command(flatten)]
    reading: TraceOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let output = Output::new(self.output.as_deref(), &self.source.files_and(&self.traces)?)?;
        let source = self.source.open()?;
        let mut file = self.reading.open(&self.traces, source.alphabet().clone())?;
        let mut anomalies = 0;
        output.write(|out| {
            let mut rows = ScoreRows::new(out);
            match source {
                Source::Automaton { model, .. } => {
                    score_by_automaton(&model, &mut file, &mut rows)?
                }
                Source::Model(mut model) => score_by_asking(&mut model, &mut file, &mut rows)?,
            }
            anomalies = rows.anomalies();
            Ok(())
        })?;
        let report = file.close();
        terminal::say(format_args!("{anomalies} of {} traces anomalous ({report})", report.rows));
        Ok(())
    }
}

fn score_by_automaton(
    model: &Pdfa,
    file: &mut TraceFile,
    rows: &mut ScoreRows<impl Write>,
) -> Result<()> {
    let (scorer, mut trace) = (Scorer::new(model), Trace::default());
    while file.read(&mut trace)? {
        let score = scorer.score(&trace.symbols);
        let anomalous = score.log_probability == f64::NEG_INFINITY;
        rows.write(&trace, file.alphabet(), &score, anomalous)?;
    }
    Ok(())
}

fn score_by_asking(
    model: &mut dyn LanguageModel,
    file: &mut TraceFile,
    rows: &mut ScoreRows<impl Write>,
) -> Result<()> {
    while let batch @ [_, ..] = &file.read_batch(BATCH)?[..] {
        let traces: Vec<_> = batch.iter().map(|trace| &trace.symbols).collect();
        let steps = PrefixCache::new(&mut *model).into_steps(&traces)?;
        for (trace, steps) in batch.iter().zip(steps.log_probabilities) {
            let score = TraceScore::from_steps(&trace.symbols, steps);
            rows.write(trace, file.alphabet(), &score, score.log_probability == f64::NEG_INFINITY)?;
        }
    }
    Ok(())
}
