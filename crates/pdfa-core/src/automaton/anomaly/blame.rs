//! Finds the [`Reason`] for a verdict, starting from the measure that gave the most evidence.

use std::ops::RangeInclusive;

use super::path::Path;
use super::reason::{Cause, Finding, Reason};
use super::rule::Parts;
use super::views::{Measure, View, Views};
use super::{Names, Verdict};
use crate::log::Case;
use crate::{Outcome, Pdfa, StateId, Symbol, TraceScore};

/// A symbol that fewer traces than this share have, or lack, is worth naming before anything else.
const RARE_SHARE: f64 = 0.02;
/// The usual counts of a symbol leave out this share at each end.
const UNUSUAL_SHARE: f64 = 0.025;

impl Verdict {
    /// Why the trace is as unusual as it is. The model and the trace are those that were judged.
    pub fn reason(&self, model: &Pdfa, trace: &[Symbol]) -> Reason {
        self.reason_under(model.anomaly_rule().map(|rule| &rule.0), model, trace, true)
    }

    /// The same for a case, with the line of each cause.
    pub fn reason_for(&self, model: &Pdfa, case: Case<'_>, _: Names<'_>) -> Reason {
        self.reason(model, case.symbols).in_lines_of(case)
    }

    /// [`Self::reason_for`] without what was expected, which takes long to find on a wide alphabet.
    pub fn blame(&self, model: &Pdfa, case: Case<'_>, _: Names<'_>) -> Reason {
        let rule = model.anomaly_rule().map(|rule| &rule.0);
        self.reason_under(rule, model, case.symbols, false).in_lines_of(case)
    }

    /// Either of those, for a rule that the model need not hold.
    #[doc(hidden)]
    pub fn reason_under(
        &self,
        rule: Option<&Parts>,
        model: &Pdfa,
        trace: &[Symbol],
        with_expected: bool,
    ) -> Reason {
        let by_model =
            || Path::new(model, trace, None).rare_step(trace, self.cut.end, with_expected);
        let Some(rule) = rule else { return Reason { causes: vec![by_model()] } };
        let mut views = Views::default();
        views.arrange(trace, &rule.vocabulary);
        let case = Suspect { rule, trace, views: &views, open: self.cut.end, with_expected };
        let uses_model = rule.checks.iter().any(|check| check.measure == Measure::ModelStep);
        let found = match self.strongest {
            Measure::ModelStep | Measure::OrderStep => case.rare_symbol(RARE_SHARE),
            Measure::Counts => case.count().or_else(|| case.content()),
            Measure::Presence => case.presence(0.5),
            Measure::Set => case.content().or_else(|| case.count()).or_else(|| case.set(1.0)),
            Measure::Order => case.presence(RARE_SHARE).or_else(|| case.count()),
        };
        let by_order =
            || case.step().filter(|_| !uses_model || self.strongest == Measure::OrderStep);
        Reason { causes: vec![found.or_else(by_order).unwrap_or_else(by_model)] }
    }
}

/// A trace under a rule. Each method gives the reason of one kind, if the trace has one.
struct Suspect<'a> {
    rule: &'a Parts,
    trace: &'a [Symbol],
    views: &'a Views,
    open: bool,
    with_expected: bool,
}

impl Suspect<'_> {
    fn path_of(&self, view: View, codes: &[Symbol]) -> Option<Path<'_>> {
        let automaton = self.rule.automata[view as usize].as_ref()?;
        Some(Path::new(automaton, codes, Some(&self.rule.vocabulary)))
    }

    fn path(&self, view: View) -> Option<Path<'_>> {
        self.path_of(view, self.views.of(view))
    }

    fn step(&self) -> Option<Cause> {
        Some(self.path(View::Order)?.rare_step(self.trace, self.open, self.with_expected))
    }

    fn presence(&self, share: f64) -> Option<Cause> {
        let vocabulary = &self.rule.vocabulary;
        let absent = vocabulary.first_absent(self.views).filter(|_| !self.open);
        let lacking =
            absent.map_or(u64::MAX, |symbol| vocabulary.traces - vocabulary.spread(symbol));
        let missing = || {
            let lacking = Some(lacking as f64 / vocabulary.traces as f64).filter(|&x| x < share);
            Some(self.missing(absent?, Some(1.0 - lacking?)))
        };
        // A symbol that came instead of the missing ones says more than they do.
        self.rare_symbol(share.min(RARE_SHARE)).or_else(missing).or_else(|| self.rare_symbol(share))
    }

    fn rare_symbol(&self, share: f64) -> Option<Cause> {
        let vocabulary = &self.rule.vocabulary;
        let spreads = self.trace.iter().map(|&symbol| vocabulary.spread(symbol));
        let (spread, position) = spreads.zip(0..).min()?;
        let (symbol, traces) = (self.trace[position], vocabulary.traces);
        (spread as f64 <= share * traces as f64 && traces > 0).then(|| Cause {
            position,
            line: Default::default(),
            finding: match spread {
                0 => Finding::Unknown(symbol),
                _ => Finding::Rare { symbol, spread, traces },
            },
            expected: match self.with_expected {
                true => self.path(View::Order).map_or(Vec::new(), |path| path.expected(position)),
                false => Vec::new(),
            },
        })
    }

    /// Where the order of the trace most called for a symbol and got something else.
    fn where_expected(&self, symbol: Symbol) -> usize {
        let Some(path) = self.path(View::Order) else { return self.trace.len() };
        let code = self.rule.vocabulary.code(symbol);
        let passed_over = |&at: &usize| self.trace.get(at) != Some(&symbol);
        let odds = |at: usize| path.probability(path.steps[at].0, code) / path.steps[at].1;
        let places = (0..path.steps.len()).filter(passed_over);
        places.max_by(|&a, &b| odds(a).total_cmp(&odds(b))).unwrap_or(self.trace.len())
    }

    fn missing(&self, symbol: Symbol, share: Option<f64>) -> Cause {
        let finding = Finding::Missing { symbol, share };
        Cause::new(self.where_expected(symbol), finding)
    }

    fn content(&self) -> Option<Cause> {
        self.presence(RARE_SHARE).or_else(|| self.set(2.0 * UNUSUAL_SHARE))
    }

    /// The least likely step of the set, if its probability is below `limit`. It either skips a
    /// likelier symbol, or brings one in.
    fn set(&self, limit: f64) -> Option<Cause> {
        let (path, codes) =
            (self.path(View::Set).filter(|_| !self.open)?, self.views.of(View::Set));
        let vocabulary = &self.rule.vocabulary;
        let at = TraceScore::from_steps(codes, path.logs()).worst.position;
        let share = |probability| (vocabulary.traces > 0).then_some(probability);
        let &(expected, probability) =
            path.expected(at).first().filter(|_| path.steps[at].1 < limit)?;
        if let Outcome::Symbol(symbol) = expected
            && codes.get(at).is_none_or(|&code| vocabulary.code(symbol) < code)
            && !self.trace.contains(&symbol)
        {
            return Some(self.missing(symbol, share(probability)));
        }
        let code = *codes.get(at)?;
        let position = self.trace.iter().position(|&symbol| vocabulary.code(symbol) == code)?;
        let symbol = self.trace[position];
        let finding = Finding::Foreign { symbol, share: share(path.steps[at].1) };
        Some(Cause::new(position, finding))
    }

    /// The most surprising of the counts that are outside their usual range.
    fn count(&self) -> Option<Cause> {
        let (whole, mut end) = (self.path(View::Counts)?, 0);
        let unusual = self.views.runs().filter_map(|run| {
            let (code, start) = (run[0], end);
            end += run.len();
            let surprise: f64 =
                whole.steps.get(start + 1..=end)?.iter().map(|step| -step.1.ln()).sum();
            let symbol = *self.rule.vocabulary.ranked.get(code.index())?;
            // An open trace's other counts are not final, so they are no context for this one.
            let before = whole.steps[if self.open { 0 } else { start }].0;
            let usual = usual_counts(whole.automaton, before, code);
            let is_unusual = run.len() > *usual.end() || run.len() < *usual.start() && !self.open;
            is_unusual.then_some((surprise, symbol, run.len(), usual))
        });
        let (_, symbol, count, usual) = unusual.max_by(|a, b| a.0.total_cmp(&b.0))?;
        let mut places = (0..self.trace.len()).filter(|&at| self.trace[at] == symbol);
        let position = places.nth(*usual.end()).unwrap_or_else(|| self.where_expected(symbol));
        let finding = Finding::Count { symbol, count, usual };
        Some(Cause::new(position, finding))
    }
}

/// The central range of the lengths of a run of `code` that starts in a state.
fn usual_counts(counts: &Pdfa, before: StateId, code: Symbol) -> RangeInclusive<usize> {
    const LONGEST: usize = 1_000_000;
    let repeat = |state| counts.step(state, code);
    let repeats = std::iter::successors(repeat(before), |edge| repeat(edge.target)).skip(1);
    let (mut least, mut most, mut longer) = (1, 1, 1.0);
    for edge in repeats.take(LONGEST) {
        longer *= edge.probability;
        if longer < UNUSUAL_SHARE {
            break;
        }
        most += 1;
        least += usize::from(longer > 1.0 - UNUSUAL_SHARE);
    }
    least..=most
}
