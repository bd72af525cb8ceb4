//! The verdict on every trace of some files, under any source.

use pdfa_core::Pdfa;
use pdfa_core::anomaly::{AnomalyRule, Detector, Judged, Reason, Verdict};
use pdfa_core::traces::{Trace, TraceError, TraceReader};

use super::score::{score, score_texts};
use super::text::are_texts;
use crate::ModelError;
use crate::source::Constrained;

/// Traces that go to a language model together share the work on their common prefixes.
const BATCH: usize = 4_096;

/// How [`score_all`] judges.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScoreOptions {
    /// The share of normal traces that may be flagged, in place of the one that the rule states.
    pub false_positive_rate: Option<f64>,
    /// Whether each reason also says what was expected, which takes long on a wide alphabet.
    pub explain: bool,
}

/// A rate of false alarms was asked for, where there is no rule to keep to it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("a false-positive rate needs a model with an anomaly rule")]
pub struct NoAnomalyRule;

/// Some traces of a stream, with their verdicts.
#[derive(Clone, Copy, Debug)]
pub struct Scored<'a> {
    /// The traces, their verdicts, and the names of their symbols and files.
    pub judged: Judged<'a>,
    blame: Blame<'a>,
}

/// Where the reason for an anomaly comes from.
#[derive(Clone, Copy, Debug)]
enum Blame<'a> {
    /// The automaton that judged the traces.
    Automaton { model: &'a Pdfa, explain: bool },
    /// The least likely step. The model knows this many of the reader's symbols.
    WorstStep { known: usize },
}

impl<'a> Scored<'a> {
    /// Each trace with its verdict and, if it is anomalous, the reason.
    pub fn rows(self) -> impl Iterator<Item = (&'a Trace, &'a Verdict, Option<Reason>)> {
        let reason = move |trace: &Trace, verdict: &Verdict| match self.blame {
            Blame::Automaton { model, explain: true } => verdict.reason(model, &trace.symbols),
            Blame::Automaton { model, explain: false } => verdict.blame(model, &trace.symbols),
            Blame::WorstStep { known } => Reason::of_step(verdict.score.worst, known),
        };
        self.judged.traces.iter().zip(self.judged.verdicts).map(move |(trace, verdict)| {
            (trace, verdict, verdict.anomalous.then(|| reason(trace, verdict)))
        })
    }
}

/// What the verdicts of [`score_all`] rest on.
#[derive(Clone, Copy, Debug)]
pub enum Basis<'a> {
    /// Exact probabilities, and this rule.
    Rule(&'a AnomalyRule),
    /// Exact probabilities alone, so only what is impossible was flagged.
    Probabilities,
    /// Likewise, but each is a sum over only the likeliest ways to split a text into tokens.
    Estimates,
}

/// Scores every trace of a reader that was [opened for](TraceReader::open_for) the model, and hands
/// them to `report` in batches, as soon as they are known.
///
/// If the model has tokens and the reader [reads text](TraceReader::reads_text), each trace is
/// scored [as a text](score_texts). Otherwise an automaton's anomaly rule applies.
pub fn score_all<'m, E: From<TraceError> + From<ModelError> + From<NoAnomalyRule>>(
    model: &'m mut Constrained<'_>,
    reader: &mut TraceReader<'_>,
    ScoreOptions { false_positive_rate, explain }: ScoreOptions,
    mut report: impl FnMut(Scored<'_>) -> Result<(), E>,
) -> Result<Basis<'m>, E> {
    let as_texts = are_texts(model, reader);
    let has_rule =
        matches!(model, Constrained::Automaton { model, .. } if model.anomaly_rule().is_some());
    if false_positive_rate.is_some() && (as_texts || !has_rule) {
        return Err(NoAnomalyRule.into());
    }
    match (model, as_texts) {
        (Constrained::Automaton { model, .. }, false) => {
            let blame = Blame::Automaton { model, explain };
            Detector::new(model, false_positive_rate)
                .judge_all(reader, |judged| report(Scored { judged, blame }))?;
            Ok(model.anomaly_rule().map_or(Basis::Probabilities, Basis::Rule))
        }
        (model, _) => {
            // Tokens may spell a character that is no token by itself, so none counts as unknown.
            let known = if as_texts { usize::MAX } else { model.alphabet().len() };
            let mut traces = Vec::new();
            while reader.read_batch(&mut traces, BATCH)? {
                let (alphabet, files) = (reader.alphabet(), &reader.report().files[..]);
                let symbols: Vec<_> = traces.iter().map(|trace| &trace.symbols).collect();
                let scores = match as_texts {
                    true => score_texts(model, &symbols, alphabet, &Default::default())?,
                    false => score(model, &symbols, &Default::default())?,
                };
                let verdicts: Vec<_> = scores.into_iter().map(Verdict::from).collect();
                let judged = Judged { traces: &traces, verdicts: &verdicts, alphabet, files };
                report(Scored { judged, blame: Blame::WorstStep { known } })?;
            }
            let is_exact = !as_texts || matches!(model, Constrained::Automaton { .. });
            Ok(if is_exact { Basis::Probabilities } else { Basis::Estimates })
        }
    }
}
