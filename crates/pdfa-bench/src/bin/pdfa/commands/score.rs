//! `pdfa score`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::Result;
use pdfa_core::Pdfa;
use pdfa_core::anomaly::{AnomalyRule, Detector, Reason, Verdict};
use pdfa_core::traces::Format;
use pdfa_oracles::source::Constrained;
use pdfa_oracles::using::{has_tokens, score, score_texts};

use crate::Usage;
use crate::options::source::SourceOptions;
use crate::options::traces::{TraceFile, TraceOptions, advise, duration};
use crate::report::anomalies::false_alarms;
use crate::report::score_rows::ScoreRows;
use crate::system::output::Output;
use crate::system::terminal;

/// Traces that go to a language model together share the work on their common prefixes.
const BATCH: usize = 4_096;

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
        let mut source = self.source.open()?;
        let characters = self.source.characters();
        let reading = if characters { &self.reading.as_text() } else { &self.reading };
        let mut file = reading.live(&self.traces, &source, self.idle)?;
        let is_text = has_tokens(&source) && (characters || file.report().format == Format::Chars);
        if self.false_positive_rate.is_some() && rule(&source).is_none_or(|_| is_text) {
            let problem = "--false-positive-rate needs a model with an anomaly rule: \
                one that `pdfa learn` made from 10 traces or more, with no guide or decoding option";
            return Err(Usage(problem.to_owned()).into());
        }

        let mut anomalies = 0;
        output.write(|out| {
            let mut rows =
                ScoreRows::new(out, source.alphabet(), &file.report().files, self.explain);
            match &source {
                Constrained::Automaton { model, .. } if !is_text => {
                    self.judge(model, &mut file, &mut rows)?;
                }
                _ => ask(&mut source, is_text, &mut file, &mut rows)?,
            }
            anomalies = rows.anomalies;
            Ok(())
        })?;
        let traces = file.report().rows;
        file.close(anomalies, "traces anomalous");
        if let Some(rule) = rule(&source).filter(|_| !is_text) {
            terminal::say(false_alarms(rule, self.false_positive_rate, traces));
        }
        if is_text && matches!(source, Constrained::Model(_)) {
            terminal::say(
                "the probabilities are estimates, summed over the likeliest tokenizations",
            );
        }
        if anomalies > 0 && !self.explain {
            terminal::say("--explain gives each one's reason");
        }
        Ok(())
    }

    fn judge(
        &self,
        model: &Pdfa,
        file: &mut TraceFile,
        rows: &mut ScoreRows<impl Write>,
    ) -> Result<()> {
        let mut detector = Detector::new(model, self.false_positive_rate);
        let reason_for = if self.explain { Verdict::reason } else { Verdict::blame };
        let judged: Result<()> = detector.judge_all(file.reader(), |batch| {
            for (trace, verdict) in batch.traces.iter().zip(batch.verdicts) {
                let reason = verdict.anomalous.then(|| reason_for(verdict, model, &trace.symbols));
                rows.write(trace, batch.alphabet, verdict, reason.as_ref())?;
            }
            Ok(rows.flush()?)
        });
        judged.map_err(|error| error.downcast().map_or_else(|other| other, advise))
    }
}

fn rule(source: &Constrained) -> Option<&AnomalyRule> {
    let Constrained::Automaton { model, .. } = source else { return None };
    model.anomaly_rule()
}

/// Scores with a language model, or as texts. No rule applies, so only the impossible is flagged.
fn ask(
    source: &mut Constrained,
    is_text: bool,
    file: &mut TraceFile,
    rows: &mut ScoreRows<impl Write>,
) -> Result<()> {
    let (mut batch, known) =
        (Vec::new(), if is_text { usize::MAX } else { source.alphabet().len() });
    while file.next_batch(&mut batch, BATCH)? {
        let traces: Vec<_> = batch.iter().map(|trace| &trace.symbols).collect();
        let scores = match is_text {
            true => score_texts(source, &traces, file.alphabet())?,
            false => score(source, &traces)?,
        };
        for (trace, verdict) in batch.iter().zip(scores.into_iter().map(Verdict::from)) {
            let reason = verdict.anomalous.then(|| Reason::of_step(verdict.score.worst, known));
            rows.write(trace, file.alphabet(), &verdict, reason.as_ref())?;
        }
        rows.flush()?;
    }
    Ok(())
}

/// Parses a share of traces.
pub fn share(text: &str) -> Result<f64, &'static str> {
    let share = text.parse().ok().filter(|share| (0.0..=0.5).contains(share));
    share.ok_or("give a share from 0 to 0.5, such as 0.01 for one in a hundred")
}
