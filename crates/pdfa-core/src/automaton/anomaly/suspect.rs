//! The causes that lie in a trace's symbols: in their order, their counts and their set.

use std::ops::RangeInclusive;

use super::families::Evidence;
use super::path::Path;
use super::reason::{Cause, Finding};
use super::rule::Parts;
use super::views::{Measure, View, Views};
use crate::log::Cuts;
use crate::{Outcome, Pdfa, StateId, Symbol};

/// A symbol that fewer traces than this share have, or lack, is worth naming before anything else.
const RARE_SHARE: f64 = 0.02;
/// The usual counts of a symbol leave out this share at each end.
const UNUSUAL_SHARE: f64 = 0.025;
/// A symbol that a set has or lacks is looked for at this many of the set's least likely steps.
const SUSPECT_STEPS: usize = 6;

/// A trace under a rule. Each method that gives a cause gives one kind, if the trace has it.
pub(super) struct Suspect<'a> {
    pub rule: &'a Parts,
    pub model: &'a Pdfa,
    pub trace: &'a [Symbol],
    pub views: &'a Views,
    pub cut: Cuts,
    pub with_expected: bool,
}

impl Suspect<'_> {
    /// What a detector would find in it. With a cut start, that leaves out the model's own steps.
    pub fn weigh(&self) -> Evidence {
        let model_step = self.step_of_model().map_or(0.0, |path| {
            -path.logs().take(self.trace.len() + usize::from(!self.cut.end)).fold(0.0, f64::min)
        });
        let steps = |view, codes| {
            Vec::from_iter(self.path_of(view, codes).iter().flat_map(Path::logs)).into_iter()
        };
        let pairs = self.rule.families.as_ref().and_then(|families| families.pairs.as_ref());
        let oddness = |pair| pairs.map_or(0.0, |pairs| pairs.oddness(pair, 0));
        self.rule.weigh(self.views, self.cut, model_step, steps, oddness)
    }

    /// The cause behind the evidence from the whole trace, to which this measure gave most.
    pub fn whole(&self, measure: Measure) -> Option<Cause> {
        let found = match measure {
            Measure::ModelStep | Measure::OrderStep => self.rare_symbol(RARE_SHARE),
            Measure::Counts => self.count().or_else(|| self.content()),
            Measure::Presence | Measure::Set => {
                self.content().or_else(|| self.count()).or_else(|| self.set(0.5))
            }
            Measure::Order => self.presence().or_else(|| self.count()),
        };
        found.or_else(|| self.rare_step()).or_else(|| self.count()).or_else(|| self.pair())
    }

    fn step_of_model(&self) -> Option<Path<'_>> {
        (!self.cut.start).then(|| Path::new(self.model, self.trace, None))
    }

    /// The least likely step, under the automaton whose steps the rule weighs.
    fn rare_step(&self) -> Option<Cause> {
        let by_order = self.rule.checks.iter().any(|check| check.measure == Measure::OrderStep);
        let path =
            if by_order && !self.cut.start { self.path(View::Order) } else { self.step_of_model() };
        Some(path?.rare_step(self.trace, self.cut.end, self.with_expected))
    }

    /// The first pair of neighbours that is as rare as the oddest, since later ones often follow from
    /// it. If the least likely step is there, that says it better.
    pub fn pair(&self) -> Option<Cause> {
        let pairs = self.rule.families.as_ref()?.pairs.as_ref()?;
        let all = pairs.of(self.views.of(View::Order), self.cut);
        // The count of the code for all other symbols would be true of none of them.
        let named = all.filter(|(_, pair)| !pair.contains(&self.rule.vocabulary.ranked.len()));
        let named = Vec::from_iter(named);
        let oddness = |named: &&(usize, [usize; 2])| pairs.oddness(named.1, 0);
        let least = pairs.count(named.iter().max_by(|a, b| oddness(a).total_cmp(&oddness(b)))?.1);
        let (position, pair) = named.into_iter().find(|named| pairs.count(named.1) <= least)?;
        let finding = Finding::Pair {
            after: position.checked_sub(1).map(|before| self.trace[before]),
            outcome: self.trace.get(position).map_or(Outcome::Stop, |&next| Outcome::Symbol(next)),
            spread: pairs.count(pair),
            traces: pairs.traces(),
        };
        let rare_step = self.rare_step().filter(|step| step.position == position);
        rare_step.or_else(|| Some(self.with_expectation(Cause::new(position, finding))))
    }

    /// A cause with what was expected at its step, if that is wanted and known.
    pub fn with_expectation(&self, cause: Cause) -> Cause {
        let is_known = !self.cut.start || cause.position > 0;
        let path = (self.with_expected && is_known).then(|| self.path(View::Order)).flatten();
        Cause { expected: path.map_or(Vec::new(), |path| path.expected(cause.position)), ..cause }
    }

    fn path_of(&self, view: View, codes: &[Symbol]) -> Option<Path<'_>> {
        let automaton = self.rule.automata[view as usize].as_ref()?;
        Some(Path::new(automaton, codes, Some(&self.rule.vocabulary)))
    }

    fn path(&self, view: View) -> Option<Path<'_>> {
        self.path_of(view, self.views.of(view))
    }

    fn presence(&self) -> Option<Cause> {
        let vocabulary = &self.rule.vocabulary;
        let absent = || {
            let symbol = vocabulary.first_absent(self.views).filter(|_| !self.cut.any())?;
            let share = vocabulary.spread(symbol) as f64 / vocabulary.traces as f64;
            let cause =
                || Cause::new(self.where_expected(symbol), Finding::Absent { symbol, share });
            (share > 1.0 - RARE_SHARE).then(cause)
        };
        // A symbol that came instead of the missing ones says more than they do.
        self.rare_symbol(RARE_SHARE).or_else(absent)
    }

    fn rare_symbol(&self, share: f64) -> Option<Cause> {
        let vocabulary = &self.rule.vocabulary;
        let spreads = self.trace.iter().map(|&symbol| vocabulary.spread(symbol));
        let (spread, position) = spreads.zip(0..).min()?;
        let (symbol, traces) = (self.trace[position], vocabulary.traces);
        let cause = Cause::new(position, Finding::Rare { symbol, spread, traces });
        (spread as f64 <= share * traces as f64 && traces > 0).then(|| self.with_expectation(cause))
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

    fn content(&self) -> Option<Cause> {
        self.presence().or_else(|| self.set(2.0 * UNUSUAL_SHARE))
    }

    /// The one symbol whose adding or removal makes the trace's set likeliest. *Similar* traces are
    /// those with either of the two sets, and the trace's own must have under `limit` of them.
    fn set(&self, limit: f64) -> Option<Cause> {
        let path = self.path(View::Set).filter(|_| !self.cut.any())?;
        let (codes, vocabulary) = (self.views.of(View::Set), &self.rule.vocabulary);
        let mut steps = Vec::from_iter(0..path.steps.len());
        steps.sort_by(|&a, &b| path.steps[a].1.total_cmp(&path.steps[b].1));
        let candidates = steps.into_iter().take(SUSPECT_STEPS).flat_map(|at| {
            let expected = path.expected(at).into_iter().filter_map(|(outcome, _)| match outcome {
                Outcome::Symbol(symbol) => Some(vocabulary.code(symbol)),
                Outcome::Stop => None,
            });
            expected.chain(codes.get(at).copied())
        });
        let changed = |code: Symbol| {
            let mut other = codes.to_vec();
            match codes.binary_search(&code) {
                Ok(at) => drop(other.remove(at)),
                Err(at) => other.insert(at, code),
            }
            (Path::new(path.automaton, &other, None).logs().sum::<f64>(), code)
        };
        let (other, code) = candidates.map(changed).max_by(|a, b| a.0.total_cmp(&b.0))?;
        let own_share = Some(1.0 / (1.0 + (other - path.logs().sum::<f64>()).exp()));
        let own_share = own_share.filter(|&share| share < limit)?;
        let known = |share| (vocabulary.traces > 0).then_some(share);
        Some(match self.trace.iter().position(|&symbol| vocabulary.code(symbol) == code) {
            Some(at) => {
                Cause::new(at, Finding::Foreign { symbol: self.trace[at], share: known(own_share) })
            }
            None => {
                let symbol = *vocabulary.ranked.get(code.index())?;
                let finding = Finding::Missing { symbol, share: known(1.0 - own_share) };
                Cause::new(self.where_expected(symbol), finding)
            }
        })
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
            // A cut trace's other counts are not final, so they are no context for this one.
            let before = whole.steps[if self.cut.any() { 0 } else { start }].0;
            let usual = usual_counts(whole.automaton, before, code);
            let is_unusual =
                run.len() > *usual.end() || run.len() < *usual.start() && !self.cut.any();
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
