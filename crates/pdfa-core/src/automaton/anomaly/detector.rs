//! The verdict on a trace.

use super::rule::{Combination, Parts, STEP_WEIGHT};
use super::views::{Measure, View, Views};
use crate::log::{Case, Cuts, Log, Slots};
use crate::{Alphabet, Pdfa, Sampler, Scorer, Symbol, TraceScore, seeded};

/// How many endings are drawn for an open trace with an unlikely step, and their greatest length.
const ENDINGS: usize = 8;
const LONGEST_ENDING: usize = 1_000;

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
    /// The measure that gave the most evidence.
    #[doc(hidden)]
    pub strongest: Measure,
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
        Self {
            score,
            p_value: None,
            anomalous,
            cut: Cuts::default(),
            strongest: Measure::ModelStep,
        }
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
    /// Made when an open trace first needs an ending.
    sampler: Option<Sampler<'a>>,
    rule: Option<&'a Parts>,
    automata: [Option<Scorer<'a>>; 3],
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
            sampler: None,
            rule,
            automata: View::ALL.map(|view| rule?.automata[view as usize].as_ref().map(Scorer::new)),
            rate: rule.map(|rule| false_positive_rate.unwrap_or(rule.false_positive_rate)),
            views: Views::default(),
        }
    }

    /// The rate in force, if the model has a rule.
    pub fn false_positive_rate(&self) -> Option<f64> {
        self.rate
    }

    /// The verdict on a trace that has ended.
    #[inline]
    pub fn judge(&mut self, trace: &[Symbol]) -> Verdict {
        self.verdict(trace, false)
    }

    /// The verdict on a trace that may still go on. It is blamed for what it has, and not for what
    /// it lacks. Its score leaves out the stop.
    pub fn judge_open(&mut self, trace: &[Symbol]) -> Verdict {
        self.verdict(trace, true)
    }

    /// The verdict on a case in the model's symbols. One that is cut is judged on what it has.
    pub fn judge_case(&mut self, case: Case<'_>, _: Names<'_>) -> Verdict {
        self.verdict(case.symbols, case.cut.end)
    }

    /// Whether a case that is still under way will be anomalous, whatever follows.
    pub fn is_anomalous_already(&mut self, case: Case<'_>, _: Names<'_>) -> bool {
        self.judge_open(case.symbols).anomalous
    }

    #[inline]
    pub(crate) fn verdict(&mut self, trace: &[Symbol], open: bool) -> Verdict {
        let steps = self.model.steps(trace).take(trace.len() + usize::from(!open));
        let plain = Verdict {
            cut: Cuts { start: false, end: open },
            ..TraceScore::from_steps(trace, steps).into()
        };
        let Some((rule, rate)) = self.rule.zip(self.rate) else { return plain };
        self.views.arrange(trace, &rule.vocabulary);
        let mut step = (0.0, Measure::ModelStep);
        let (score, mut strongest) = rule.combination.of(rule.checks.iter().map(|check| {
            let evidence = check.evidence.at(self.measure(rule, check.measure, &plain));
            if matches!(check.measure, Measure::ModelStep | Measure::OrderStep) {
                step = (evidence, check.measure);
            }
            (check.measure, evidence)
        }));
        let mut p_value = (-rule.calibration.at(score)).exp();
        if open && rule.combination == Combination::Sum {
            // The sum lacks the two means, so one wrong step could not lift it among the sums of
            // whole traces. That step stays whatever follows, so it is also ranked by itself. Far
            // out, that rank is only extrapolated, so the calibrated rule must agree with it.
            let by_step = self.with_best_ending(trace, (-step.0 / STEP_WEIGHT).exp(), p_value);
            if by_step < p_value {
                (p_value, strongest) = (by_step, step.1);
            }
        }
        let anomalous = p_value <= rate || rate == 0.0 && plain.anomalous;
        Verdict { p_value: Some(p_value), anomalous, strongest, ..plain }
    }

    /// The largest of `least` and the p-values of an open trace with some endings that the model
    /// draws for it. It stops drawing at `enough`.
    #[cold]
    fn with_best_ending(&mut self, trace: &[Symbol], least: f64, enough: f64) -> f64 {
        let (model, mut random, mut best) = (self.pdfa, seeded(0), least);
        let step = |state, &symbol| model.step(state, symbol).map_or(state, |edge| edge.target);
        let last = trace.iter().fold(model.initial(), step);
        for _ in 0..ENDINGS {
            if best >= enough {
                break;
            }
            let sampler = self.sampler.get_or_insert_with(|| Sampler::new(model));
            let first = sampler.step(&mut random, last);
            let ending =
                std::iter::successors(first, |&(_, state)| sampler.step(&mut random, state));
            let ending = ending.take(LONGEST_ENDING).map(|(symbol, _)| symbol);
            let whole: Vec<_> = trace.iter().copied().chain(ending).collect();
            best = best.max(self.judge(&whole).p_value.unwrap_or(1.0));
        }
        best
    }

    #[inline]
    fn measure(&self, rule: &Parts, measure: Measure, plain: &Verdict) -> f64 {
        let Some(view) = measure.view() else {
            return match measure {
                Measure::Presence => rule.vocabulary.presence(&self.views, 0, plain.cut.end),
                _ => -plain.score.worst.log_probability,
            };
        };
        let scorer = self.automata[view as usize].as_ref().expect("each check has its automaton");
        let codes = self.views.of(view);
        match measure {
            _ if !plain.cut.end => measure.of_steps(&self.views, scorer.steps(codes)),
            Measure::OrderStep => {
                measure.of_steps(&self.views, scorer.steps(codes).take(codes.len()))
            }
            Measure::Counts => {
                let runs = self.views.runs().map(|run| repeats_surprise(scorer, run));
                runs.fold(0.0, f64::max)
            }
            // A mean over a part of a trace cannot be ranked among the means of whole ones.
            _ => 0.0,
        }
    }
}

/// The surprise that a run goes on for so long, whatever the other counts turn out to be.
fn repeats_surprise(counts: &Scorer<'_>, run: &[Symbol]) -> f64 {
    -counts.steps(run).take(run.len()).skip(1).sum::<f64>()
}
