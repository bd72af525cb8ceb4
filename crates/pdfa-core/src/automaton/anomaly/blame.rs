//! Finds the [`Reason`] for a verdict: a cause for each family whose evidence is strong by itself.

use std::cmp::Reverse;

use super::families::{Evidence, is_error};
use super::path::Path;
use super::reason::{Cause, Finding, Reason};
use super::rule::Parts;
use super::suspect::Suspect;
use super::views::Views;
use super::{Names, Verdict};
use crate::log::Case;
use crate::{Pdfa, Symbol};

const MAX_CAUSES: usize = 3;

impl Verdict {
    /// Why a trace is as unusual as it is. The model and the trace are those that were judged.
    pub fn reason(&self, model: &Pdfa, trace: &[Symbol]) -> Reason {
        Inquiry::new(self, model, true).of_trace(trace)
    }

    /// The same for a case, with its values and waits, and with the line of each cause.
    pub fn reason_for(&self, model: &Pdfa, case: Case<'_>, names: Names<'_>) -> Reason {
        Inquiry::new(self, model, true).of_case(case, names, false)
    }

    /// [`Self::reason_for`] without what was expected, which takes long to find on a wide alphabet.
    pub fn blame(&self, model: &Pdfa, case: Case<'_>, names: Names<'_>) -> Reason {
        Inquiry::new(self, model, false).of_case(case, names, false)
    }
}

/// The search for a verdict's causes.
#[derive(Clone, Copy, Debug)]
pub struct Inquiry<'a> {
    /// The verdict.
    pub verdict: &'a Verdict,
    /// The model that gave it its score.
    pub model: &'a Pdfa,
    /// The rule that gave it its evidence, which the model need not hold.
    pub rule: Option<&'a Parts>,
    /// Whether to find what was expected at each step to blame.
    pub with_expected: bool,
}

impl<'a> Inquiry<'a> {
    fn new(verdict: &'a Verdict, model: &'a Pdfa, with_expected: bool) -> Self {
        Self { verdict, model, rule: model.anomaly_rule().map(|rule| &rule.0), with_expected }
    }

    /// The reason that lies in a trace's symbols.
    pub fn of_trace(self, trace: &[Symbol]) -> Reason {
        self.conclude(trace, self.in_symbols(trace, |_| false))
    }

    /// The reason for a case. `is_own` says whether the rule's slots were fitted to it.
    pub fn of_case(self, case: Case<'_>, names: Names<'_>, is_own: bool) -> Reason {
        let mut causes = self.in_symbols(case.symbols, |symbol| is_error(names.alphabet, symbol));
        if let Some(families) = self.rule.and_then(|rule| rule.families.as_ref()) {
            let oddities = families.slots.oddities(case, names.slots, is_own);
            for (evidence, oddity) in families.of_oddities(oddities).into_iter().zip(oddities) {
                let cause = || families.slots.cause(oddity, case.symbols, is_own);
                let cause = self.is_strong(evidence).then(cause).flatten();
                causes.extend(cause.map(|cause| (evidence, cause)));
            }
        }
        self.conclude(case.symbols, causes).in_lines_of(case)
    }

    /// Whether some evidence is the verdict's strongest, or would be an alarm by itself.
    fn is_strong(&self, evidence: f64) -> bool {
        let is_alarm = |rule: &Parts| rule.p_value(evidence) <= rule.false_positive_rate;
        evidence >= self.verdict.evidence.strongest() || self.rule.is_some_and(is_alarm)
    }

    /// Keeps the causes with the most evidence, and always one that says why a trace is impossible.
    fn conclude(self, trace: &[Symbol], mut causes: Vec<(f64, Cause)>) -> Reason {
        causes.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut causes: Vec<_> = causes.into_iter().take(MAX_CAUSES).map(|found| found.1).collect();
        let Verdict { score, cut, .. } = *self.verdict;
        let says_why = |cause: &Cause| {
            matches!(cause.finding, Finding::Unknown(_) | Finding::Step { probability: 0.0, .. })
        };
        let is_impossible = score.log_probability == f64::NEG_INFINITY;
        if causes.is_empty() || is_impossible && !causes.iter().any(says_why) {
            causes.truncate(MAX_CAUSES - 1);
            let cause = match cut.start {
                true => Cause::of_step(score.worst, self.model.alphabet().len()),
                false => {
                    Path::new(self.model, trace, None).rare_step(trace, cut.end, self.with_expected)
                }
            };
            causes.insert(if self.verdict.anomalous { causes.len() } else { 0 }, cause);
        }
        Reason { causes }
    }

    /// The causes in a trace's symbols, each with its evidence. Unknown symbols are named, and the
    /// rest is then weighed without them, so that a harmless new line cannot hide a fault.
    fn in_symbols(self, trace: &[Symbol], is_error: impl Fn(Symbol) -> bool) -> Vec<(f64, Cause)> {
        let Some(rule) = self.rule else { return Vec::new() };
        let Self { model, with_expected, verdict: &Verdict { cut, evidence, .. }, .. } = self;
        let mut views = Views::default();
        views.arrange(trace, &rule.vocabulary);
        let suspect = Suspect { rule, model, trace, views: &views, cut, with_expected };
        let is_unknown = |symbol: Symbol| match rule.vocabulary.traces {
            0 => symbol.index() >= rule.alphabet.len(),
            _ => rule.vocabulary.spread(symbol) == 0,
        };
        let (mut unknown, known): (Vec<_>, Vec<_>) =
            (0..trace.len()).partition(|&at| is_unknown(trace[at]));
        if unknown.is_empty() {
            return self.in_order(&suspect, evidence);
        }

        let mut causes: Vec<(f64, Cause)> = Vec::new();
        unknown.sort_by_key(|&at| Reverse(is_error(trace[at])));
        for at in unknown {
            let finding = Finding::Unknown(trace[at]);
            if causes.len() < MAX_CAUSES && causes.iter().all(|found| found.1.finding != finding) {
                // The first stands for the evidence of them all, and the others fill what room is left.
                let share = match (causes.is_empty(), is_error(trace[at])) {
                    (true, true) => evidence.strongest(),
                    (true, false) => evidence.whole.max(evidence.step),
                    (false, _) => 0.0,
                };
                causes.push((share, suspect.with_expectation(Cause::new(at, finding))));
            }
        }
        let rest: Vec<_> = known.iter().map(|&at| trace[at]).collect();
        if !rest.is_empty() {
            let mut views = Views::default();
            views.arrange(&rest, &rule.vocabulary);
            let suspect = Suspect { trace: &rest, views: &views, ..suspect };
            for (evidence, cause) in self.in_order(&suspect, suspect.weigh()) {
                let position = known.get(cause.position).copied().unwrap_or(trace.len());
                causes.push((evidence.min(causes[0].0), Cause { position, ..cause }));
            }
        }
        causes
    }

    /// The causes in a trace whose symbols are all known.
    fn in_order(self, suspect: &Suspect<'_>, evidence: Evidence) -> Vec<(f64, Cause)> {
        let whole =
            self.is_strong(evidence.whole).then(|| suspect.whole(evidence.measure)).flatten();
        let pair = self.is_strong(evidence.step).then(|| suspect.pair()).flatten();
        // A missing, foreign or repeated symbol makes odd pairs next to it, which are no news.
        let is_news = |pair: &Cause| {
            whole.as_ref().is_none_or(|whole| whole.position.abs_diff(pair.position) > 1)
        };
        let pair = pair.filter(is_news).map(|cause| (evidence.step, cause));
        whole
            .map(|cause| (evidence.whole.max(evidence.step), cause))
            .into_iter()
            .chain(pair)
            .collect()
    }
}
