//! The verdict on a trace.

use super::families::Evidence;
use super::pairs::PairTable;
use super::resumed::Entrances;
use super::rule::Parts;
use super::views::{View, Views};
use crate::log::{Case, Cuts, Log, Slots};
use crate::{Alphabet, Pdfa, Scorer, Symbol, TraceScore};

/// How likely a trace is, and how unusual.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Verdict {
    /// Its probability and its least likely step, under the model.
    pub score: TraceScore,
    /// The share of normal traces that are at least as unusual. `None` if the model has no rule.
    pub p_value: Option<f64>,
    /// Whether the p-value is at or below the rate. With no rule, or at the rate 0, whether the
    /// trace is impossible.
    pub anomalous: bool,
    /// Which of the trace's ends are cut off. It is not blamed for what it lacks there.
    pub cut: Cuts,
    /// What the p-value rests on.
    #[doc(hidden)]
    pub evidence: Evidence,
}

impl Verdict {
    /// Whether the trace is anomalous or impossible.
    pub fn needs_reason(&self) -> bool {
        self.anomalous || self.score.log_probability == f64::NEG_INFINITY
    }
}

/// What the symbols and the slots of some cases are called.
#[derive(Clone, Copy, Debug)]
pub struct Names<'a> {
    /// The model's symbols, and then the unseen ones.
    pub alphabet: &'a Alphabet,
    /// The slots that the cases' values are in. A rule matches them with its own by name.
    pub slots: &'a Slots,
}

impl<'a> Names<'a> {
    /// Those of a log.
    pub fn of(log: &'a Log) -> Self {
        Self { alphabet: log.alphabet(), slots: log.slots() }
    }
}

impl From<TraceScore> for Verdict {
    /// The verdict where there is no rule, as for a language model.
    fn from(score: TraceScore) -> Self {
        let anomalous = score.log_probability == f64::NEG_INFINITY;
        Self { score, p_value: None, anomalous, cut: Cuts::default(), evidence: Evidence::NONE }
    }
}

/// A model and its rule, made ready to judge many traces at one rate of false alarms.
///
/// Symbols past the end of the model's alphabet are unseen ones, so traces may be read into a copy
/// of that alphabet which grows.
#[derive(Clone, Debug)]
pub struct Detector<'a> {
    pdfa: &'a Pdfa,
    model: Scorer<'a>,
    /// Made when a trace first comes whose start is cut.
    entrances: Option<Entrances>,
    rule: Option<&'a Parts>,
    automata: [Option<Scorer<'a>>; 3],
    pairs: Option<PairTable>,
    rate: Option<f64>,
    views: Views,
}

impl<'a> Detector<'a> {
    /// Flags at most this share of normal traces, or the share that the model's rule states. A
    /// model with no rule flags the traces that it holds impossible.
    pub fn new(model: &'a Pdfa, false_positive_rate: Option<f64>) -> Self {
        let rule = model.anomaly_rule().map(|rule| &rule.0);
        Self {
            pdfa: model,
            model: Scorer::new(model),
            entrances: None,
            rule,
            automata: View::ALL.map(|view| rule?.automata[view as usize].as_ref().map(Scorer::new)),
            pairs: rule.and_then(|rule| rule.families.as_ref()?.pairs.as_ref()).map(PairTable::new),
            rate: rule.map(|rule| false_positive_rate.unwrap_or(rule.false_positive_rate)),
            views: Views::default(),
        }
    }

    /// The rate in force, if the model has a rule.
    pub fn false_positive_rate(&self) -> Option<f64> {
        self.rate
    }

    /// The verdict on a trace that has ended, by its symbols alone.
    #[inline]
    pub fn judge(&mut self, trace: &[Symbol]) -> Verdict {
        self.judge_cut(trace, Cuts::default())
    }

    /// The verdict on a trace that may still go on. It is blamed for what it has, and not for what
    /// it lacks. Its score leaves out the stop.
    pub fn judge_open(&mut self, trace: &[Symbol]) -> Verdict {
        self.judge_cut(trace, Cuts { start: false, end: true })
    }

    /// The verdict on a case in the model's symbols, with its times and values. One that is cut is
    /// judged on what it has.
    pub fn judge_case(&mut self, case: Case<'_>, names: Names<'_>) -> Verdict {
        let by_symbols = self.judge_cut(case.symbols, case.cut);
        self.with_details(by_symbols, details(self.rule, case, names))
    }

    /// Whether a case that is still under way will be anomalous, whatever follows.
    pub fn is_anomalous_already(&mut self, mut case: Case<'_>, names: Names<'_>) -> bool {
        case.cut.end = true;
        self.judge_case(case, names).anomalous
    }

    /// What gives the evidence of a case's values, waits and new errors. It borrows only the model,
    /// so another thread can use it.
    pub(crate) fn details(&self) -> impl Fn(Case<'_>, Names<'_>) -> f64 + use<'a> {
        let rule = self.rule;
        move |case, names| details(rule, case, names)
    }

    /// A verdict on some symbols, with that evidence too.
    #[inline]
    pub(crate) fn with_details(&self, verdict: Verdict, details: f64) -> Verdict {
        match details > 0.0 {
            true => self.with_evidence(verdict, Evidence { details, ..verdict.evidence }),
            false => verdict,
        }
    }

    #[inline]
    fn with_evidence(&self, verdict: Verdict, evidence: Evidence) -> Verdict {
        let Some((rule, rate)) = self.rule.zip(self.rate) else { return verdict };
        let p_value = rule.p_value(evidence.strongest());
        let is_impossible = verdict.score.log_probability == f64::NEG_INFINITY;
        let anomalous = p_value <= rate || rate == 0.0 && is_impossible;
        Verdict { p_value: Some(p_value), anomalous, evidence, ..verdict }
    }

    /// The verdict on a trace that may lack its start or its end, by its symbols alone.
    #[inline]
    pub fn judge_cut(&mut self, trace: &[Symbol], cut: Cuts) -> Verdict {
        let count = trace.len() + usize::from(!cut.end);
        let score = if cut.start {
            let entrances = self.entrances.get_or_insert_with(|| Entrances::new(self.pdfa));
            TraceScore::from_steps(trace, entrances.steps(self.pdfa, trace).into_iter().take(count))
        } else {
            TraceScore::from_steps(trace, self.model.steps(trace).take(count))
        };
        let plain = Verdict { cut, ..score.into() };
        let Some(rule) = self.rule else { return plain };
        self.views.arrange(trace, &rule.vocabulary);
        let steps = |view: View, codes| {
            self.automata[view as usize]
                .as_ref()
                .expect("each check has its automaton")
                .steps(codes)
        };
        let oddness = |pair| self.pairs.as_ref().map_or(0.0, |table| table.oddness(pair));
        let model_step = -score.worst.log_probability;
        self.with_evidence(plain, rule.weigh(&self.views, cut, model_step, steps, oddness))
    }
}

#[inline]
fn details(rule: Option<&Parts>, case: Case<'_>, names: Names<'_>) -> f64 {
    let Some(rule @ Parts { families: Some(families), .. }) = rule else { return 0.0 };
    if families.slots.is_empty() && names.alphabet.len() == rule.alphabet.len() {
        return 0.0;
    }
    let errors = families.of_errors(case.symbols, names.alphabet, &rule.vocabulary, 0);
    if families.slots.is_empty() {
        return errors;
    }
    let oddities = families.slots.oddities(case, names.slots, false);
    families.of_oddities(oddities).into_iter().fold(errors, f64::max)
}
