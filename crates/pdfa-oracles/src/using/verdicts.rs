//! The verdict on every case of a log or a stream, under any source.

use std::borrow::Cow;
use std::sync::Arc;

use pdfa_core::anomaly::{AnomalyRule, Detector, Names, Reason, Verdict};
use pdfa_core::internal::{percent, rounded};
use pdfa_core::job::{Cell, ColumnType, InvalidParameter, Message, Progress, Run, Table};
use pdfa_core::log::{Case, Log};
use pdfa_core::scoring::{Causes, Judge, Judged, ScoreColumns, ScoredCase, Scores, Silence};
use pdfa_core::traces::{Format, Report, Trace, TraceError, TraceReader};
use pdfa_core::{Alphabet, Pdfa, Symbol};

use super::early::EarlyRows;
use super::score::score_cases;
use super::text::{are_texts, has_tokens};
use crate::ModelError;
use crate::source::Constrained;

/// Traces that go to a language model together share the work on their common prefixes.
const BATCH: usize = 4_096;

/// How [`score_all`] and [`score_log`] judge.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScoreOptions {
    /// The share of normal traces that may be flagged, in place of the one that the rule states.
    pub false_positive_rate: Option<f64>,
    /// Whether the table has a column for the reason. Each reason then also says what was expected,
    /// which takes long on a wide alphabet.
    pub explain: bool,
}

impl ScoreOptions {
    /// Fails if the rate is out of its range.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        InvalidParameter::check_share("false_positive_rate", self.false_positive_rate)
    }
}

/// Some traces of a stream, with their verdicts: a part of the [`Table`] of scores.
#[derive(Clone, Copy, Debug)]
pub struct Scored<'a> {
    /// The traces, their verdicts, and the names of their symbols and files.
    pub judged: Judged<'a>,
    /// The reason for each verdict that needs one.
    reasons: &'a [Reason],
    explain: bool,
}

impl<'a> Scored<'a> {
    /// Each trace with its verdict and, if it is anomalous or impossible, the reason.
    pub fn rows(self) -> impl Iterator<Item = (&'a Trace, &'a Verdict, Option<Reason>)> {
        let mut reasons = self.reasons.iter();
        self.judged.traces.iter().zip(self.judged.verdicts).map(move |(trace, verdict)| {
            (trace, verdict, if verdict.needs_reason() { reasons.next().cloned() } else { None })
        })
    }

    fn layout(&self) -> ScoreColumns<'a> {
        let Judged { alphabet, files, .. } = self.judged;
        ScoreColumns { alphabet, files, explain: self.explain }
    }
}

impl Table for Scored<'_> {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        self.layout().list()
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.rows().try_for_each(|(trace, verdict, reason)| {
            self.layout().with_cells(&ScoredCase::new(trace.case(), *verdict, reason), &mut row)
        })
    }
}

/// How a stream of traces was judged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ScoreSummary {
    /// The number of traces that were flagged.
    pub anomalies: u64,
    /// Those traces, by their causes.
    pub causes: Causes,
    /// Whether each probability is a sum over only the likeliest ways to split a text into tokens.
    pub are_estimates: bool,
    /// What was flagged, and at what rate of false alarms, in a few lines.
    pub text: Message,
}

/// Scores every trace of a reader that was [opened for](TraceReader::open_for) the model, and hands
/// them to `report` in batches, as soon as they are known. Its memory does not grow with the input.
///
/// If the model has tokens and the reader [reads text](TraceReader::reads_text), each trace is
/// scored [as a text](super::score_texts). Otherwise an automaton's anomaly rule applies. A session of a
/// live log is reported before it ends, and not again, if it is anomalous whatever may follow.
pub fn score_all<E: From<TraceError> + From<ModelError> + From<InvalidParameter>>(
    model: &mut Constrained<'_>,
    reader: &mut TraceReader<'_>,
    options: ScoreOptions,
    run: &Run,
    mut report: impl FnMut(Scored<'_>) -> Result<(), E>,
) -> Result<ScoreSummary, E> {
    let (plan, mut causes) =
        (&Plan::new(model, are_texts(model, reader), options)?, Causes::default());
    let (mut reasons, mut silence) = (Vec::new(), plan.silence());
    let mut report = |judged: Judged<'_>| {
        run.check().map_err(ModelError::from)?;
        causes.count(judged.traces.len(), judged.traces.iter().map(|it| it.symbols.len()).sum());
        reasons.clear();
        let mut verdicts = Cow::Borrowed(judged.verdicts);
        for (at, trace) in judged.traces.iter().enumerate() {
            if let Some(silence) = &mut silence {
                verdicts.to_mut()[at] = silence.weigh(trace.case(), verdicts[at]);
            }
            if verdicts[at].needs_reason() {
                reasons.push(plan.reason(
                    trace.case(),
                    judged.names(),
                    &verdicts[at],
                    silence,
                    &mut causes,
                ));
            }
        }
        let judged = Judged { verdicts: &verdicts, ..judged };
        report(Scored { judged, reasons: &reasons, explain: options.explain })
    };
    if let Some(mut detector) = plan.detector() {
        reader.preview_open_cases();
        let mut early = EarlyRows::new(detector.clone());
        detector.judge_all(reader, |judged| early.pass(judged, &mut report))?;
    } else {
        let mut traces = Vec::new();
        while reader.read_batch(&mut traces, BATCH)? {
            let (alphabet, files) = (reader.alphabet(), &reader.report().files[..]);
            let cases: Vec<_> = traces.iter().map(Trace::case).collect();
            let verdicts = &plan.ask(model, &cases, alphabet, run)?;
            report(Judged { traces: &traces, verdicts, alphabet, files, slots: reader.slots() })?;
        }
    }
    Ok(plan.summary(causes, reader.alphabet(), reader.report().rows, reader.report()))
}

/// Scores every case of a log, as [`score_all`] does a stream's. Symbols are matched by name.
/// `is_text` says that the cases are texts, whatever format they came in.
pub fn score_log<E: From<ModelError> + From<InvalidParameter>>(
    model: &mut Constrained<'_>,
    log: &Log,
    is_text: bool,
    options: ScoreOptions,
    run: &Run,
) -> Result<Scores, E> {
    let is_text = is_text || log.report().format == Format::Chars;
    let plan = Plan::new(model, has_tokens(model) && is_text, options)?;
    let (alphabet, renamed) = model.alphabet().union(log.alphabet());
    let rename =
        |case: &Case<'_>| case.symbols.iter().map(|symbol| renamed[symbol.index()]).collect();
    let names = Names { alphabet: &alphabet, slots: log.slots() };
    let (mut detector, mut silence) = (plan.detector(), plan.silence());
    let mut judge = detector.as_mut().map(Judge::new);
    let (total, mut rows, mut causes) = (log.cases().count(), Vec::new(), Causes::default());
    while rows.len() < total {
        let (done, batch) = (rows.len() as u64, rows.len()..total.min(rows.len() + BATCH));
        run.report(Progress { stage: "scoring", done, total: Some(total as u64), unit: "cases" });
        run.check().map_err(ModelError::from)?;
        let traces: Vec<Vec<Symbol>> = batch.clone().map(|at| rename(&log.case(at))).collect();
        let mut cases: Vec<_> = batch.map(|at| log.case(at)).collect();
        cases.iter_mut().zip(&traces).for_each(|(case, trace)| case.symbols = trace);
        let verdicts = match &mut judge {
            Some(judge) => cases.iter().map(|&case| judge.case(case, names)).collect(),
            None => plan.ask(model, &cases, &alphabet, run)?,
        };
        rows.extend(cases.into_iter().zip(verdicts).map(|(case, verdict)| {
            let verdict = silence.as_mut().map_or(verdict, |silence| silence.weigh(case, verdict));
            causes.count(1, case.symbols.len());
            let reason = verdict
                .needs_reason()
                .then(|| plan.reason(case, names, &verdict, silence, &mut causes));
            ScoredCase::new(case, verdict, reason).into_owned()
        }));
    }
    let ScoreSummary { causes, text: summary, .. } =
        plan.summary(causes, &alphabet, total as u64, log.report());
    let files = log.report().files.clone();
    Ok(Scores { cases: rows, alphabet, files, explain: options.explain, causes, summary })
}

/// How the cases are to be judged, whether they come from a log or from a stream.
#[derive(Debug)]
struct Plan {
    options: ScoreOptions,
    /// The automaton that judges them. With none, the source is asked for their probabilities.
    automaton: Option<Arc<Pdfa>>,
    /// Whether they are texts, which the model may split into tokens in any way.
    as_texts: bool,
    are_estimates: bool,
    /// How many of the symbols the model knows.
    known: usize,
}

impl Plan {
    fn new(
        model: &Constrained<'_>,
        as_texts: bool,
        options: ScoreOptions,
    ) -> Result<Self, InvalidParameter> {
        options.check()?;
        let automaton = match model {
            Constrained::Automaton { model, .. } => Some(Arc::clone(model)),
            Constrained::Model(_) => None,
        };
        // Tokens may spell a character that is no token by itself, so none counts as unknown.
        let known = if as_texts { usize::MAX } else { model.alphabet().len() };
        let are_estimates = as_texts && automaton.is_none();
        let plan = Self {
            options,
            automaton: automaton.filter(|_| !as_texts),
            as_texts,
            are_estimates,
            known,
        };
        if options.false_positive_rate.is_some() && plan.rule().is_none() {
            let problem = "needs a model with an anomaly rule: one that `pdfa learn` made from 10 \
                traces or more, with no guide or decoding option";
            return Err(InvalidParameter {
                name: "false_positive_rate",
                problem: problem.to_owned(),
            });
        }
        Ok(plan)
    }

    fn rule(&self) -> Option<&AnomalyRule> {
        self.automaton.as_ref()?.anomaly_rule()
    }

    fn detector(&self) -> Option<Detector<'_>> {
        Some(Detector::new(self.automaton.as_ref()?, self.options.false_positive_rate))
    }

    fn silence(&self) -> Option<Silence> {
        let rate = self.options.false_positive_rate.unwrap_or(self.rule()?.false_positive_rate());
        Silence::new(self.automaton.as_ref()?, rate)
    }

    /// The verdicts of a source that has no detector: only what is impossible is flagged.
    fn ask(
        &self,
        model: &mut Constrained<'_>,
        cases: &[Case<'_>],
        alphabet: &Alphabet,
        run: &Run,
    ) -> Result<Vec<Verdict>, ModelError> {
        let scores = score_cases(model, cases, self.as_texts.then_some(alphabet), run)?;
        let verdicts = scores.into_iter().zip(cases);
        Ok(verdicts.map(|(score, case)| Verdict { cut: case.cut, ..score.into() }).collect())
    }

    /// The reason for a verdict that needs one. It is noted among the causes too.
    fn reason(
        &self,
        case: Case<'_>,
        names: Names<'_>,
        verdict: &Verdict,
        silence: Option<Silence>,
        causes: &mut Causes,
    ) -> Reason {
        let reason = match &self.automaton {
            _ if let Some(reason) = silence.and_then(|it| it.reason(case)) => reason,
            Some(model) if self.options.explain => verdict.reason_for(model, case, names),
            Some(model) => verdict.blame(model, case, names),
            None => Reason::of_step(verdict.score.worst, self.known, case),
        };
        causes.add_unknown(case, self.known);
        if verdict.anomalous {
            causes.add_flagged(case, &reason, names.alphabet);
        }
        reason
    }

    fn summary(
        &self,
        causes: Causes,
        alphabet: &Alphabet,
        traces: u64,
        report: &Report,
    ) -> ScoreSummary {
        let estimates = "the probabilities are estimates, summed over the likeliest tokenizations";
        let anomalies = causes.flagged();
        let text = Message::new(|spelling| {
            let mut lines = vec![format!("{anomalies} of {traces} traces anomalous ({report})")];
            lines.extend(causes.lines(alphabet, &report.files, spelling));
            if report.ignored > 0 && 2 * anomalies > traces {
                let ignore = spelling.option("ignore");
                lines.push(format!("if the model's own log had the ignored events, it misses them now: learn again with {ignore}"));
            }
            let rate = self.options.false_positive_rate;
            lines.extend(self.rule().map(|rule| false_alarms(rule, rate, traces)));
            lines.extend(self.are_estimates.then(|| estimates.to_owned()));
            if anomalies > 0 && !self.options.explain {
                lines.push(format!("{} gives each one's reason", spelling.switch("explain")));
            }
            lines.join("\n")
        });
        ScoreSummary { anomalies, causes, are_estimates: self.are_estimates, text }
    }
}

/// The rate in force, which is the rule's own unless one was `asked` for, and what it means.
fn false_alarms(rule: &AnomalyRule, asked: Option<f64>, traces: u64) -> String {
    let rate = asked.unwrap_or(rule.false_positive_rate());
    match rule.least_rate() {
        _ if rate == 0.0 => "false-positive rate 0: only impossible traces are flagged".to_owned(),
        Some(least) if rate < least => format!(
            "too few traces to honour the false-positive rate {}: expect up to {}",
            rounded(rate),
            rounded(least)
        ),
        Some(_) if rule.contamination() > 0.0 => format!(
            "false-positive rate {}, if the {} of training traces that were set aside were abnormal",
            rounded(rate),
            percent(rule.contamination())
        ),
        Some(_) => format!(
            "false-positive rate {}: chance alone would flag up to about {} of them",
            rounded(rate),
            rounded(rate * traces as f64)
        ),
        None => format!(
            "false-positive rate {}, as an earlier release estimated it: learn again for one that holds",
            rounded(rate)
        ),
    }
}
