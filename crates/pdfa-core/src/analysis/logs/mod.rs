//! Where two logs differ, and whether by more than chance.

mod counts;
mod details;
mod permutation;
mod tables;

use hashbrown::{HashMap, HashSet};
use serde::Serialize;

use super::CompareOptions;
use crate::log::Log;
use crate::{Outcome, Sample};
use counts::{CASES, Count, Logs, Part, STEPS};
pub use details::{SlotValue, Wait};
use permutation::Test;
pub use tables::Subject;

/// What differs between two logs A and B. Each list has the strongest evidence first, and is a
/// [`Table`](crate::job::Table).
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct LogDifferences {
    /// The number of cases in each log.
    pub cases: [u64; 2],
    /// The number of events in each log.
    pub events: [u64; 2],
    /// The share of the random splits of the cases, the real one among them, that differ as much
    /// in their steps.
    /// If all cases are independent draws from one source, it is at most α with a chance of at most α.
    pub p_value: f64,
    /// The number of random splits.
    pub random_splits: usize,
    /// Every activity that only B has, by the share of cases with it.
    pub new_activities: Vec<Change<Activity>>,
    /// Every activity that only A has.
    pub gone_activities: Vec<Change<Activity>>,
    /// The other activities whose share of cases differs most.
    pub activities: Vec<Change<Activity>>,
    /// The places after which the next step differs most: one for each activity at most.
    pub steps: Vec<Change<NextStep>>,
    /// The whole traces whose share of cases differs most.
    pub traces: Vec<Change<Variant>>,
    /// The waits that differ by more than chance. Only [`compare_cases`] finds them.
    pub waits: Vec<Change<Wait>>,
    /// The values, such as statuses, that do.
    pub values: Vec<Change<SlotValue>>,
}

/// A share that was observed in both logs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change<T> {
    /// What it is the share of.
    #[serde(flatten)]
    pub of: T,
    /// The share in A.
    pub a: f64,
    /// The share in B.
    pub b: f64,
    /// How often it came in each log.
    pub counts: [u64; 2],
    /// The p-value, allowing for all the shares that were looked at. `None` if it is too rare to test.
    pub p_value: Option<f64>,
}

/// The cases that have an activity.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Activity {
    /// Its name.
    pub activity: String,
}

/// One of the things that can come after some steps.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NextStep {
    /// Up to two steps, of which `None` is the start of the case. With none, any place counts.
    pub after: Vec<Option<String>>,
    /// What comes next, or `None` for the end of the case.
    pub next: Option<String>,
}

/// The cases with one trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Variant {
    /// The names of its activities.
    pub trace: Vec<String>,
}

/// A log has no case to compare.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("one of the logs has no cases")]
pub struct EmptyLog;

/// Finds where two logs differ, and tests whether that is more than chance. Of the options, it takes
/// `top` and `seed`. It uses two threads.
///
/// ```
/// use pdfa_core::Sample;
/// use pdfa_core::analysis::{CompareOptions, compare_logs};
///
/// let log = |refunds: usize| {
///     let cases = (0..100).map(|case| if case < refunds { "pay refund" } else { "pay" });
///     Sample::from_traces(cases.map(str::split_whitespace))
/// };
/// let found = compare_logs(&log(0)?, &log(20)?, &CompareOptions::default())?;
/// assert_eq!(found.new_activities[0].of.activity, "refund");
/// assert!(found.p_value < 0.01);
/// assert!(compare_logs(&log(19)?, &log(20)?, &CompareOptions::default())?.p_value > 0.5);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn compare_logs(
    a: &Sample,
    b: &Sample,
    options: &CompareOptions,
) -> Result<LogDifferences, EmptyLog> {
    if a.trace_count() == 0 || b.trace_count() == 0 {
        return Err(EmptyLog);
    }
    let logs = Logs::new([a, b]);
    let Test { p_value, ranking } = permutation::test(&logs, options.seed);
    let (counts, top) = (&logs.counts, options.top);
    let lister = Lister { logs: &logs, counts, p_values: ranking.iter().copied().collect() };
    let ranked = || ranking.iter().map(|entry| entry.0).filter(|&number| lister.differs(number));
    let in_both = ranked().filter(|&number| !counts[number].totals.contains(&0));
    let mut places = HashSet::new();
    let steps = ranked().filter_map(|number| lister.step(number));
    Ok(LogDifferences {
        cases: counts[CASES].totals,
        events: [a, b].map(Sample::symbol_count),
        p_value,
        random_splits: permutation::SPLITS,
        new_activities: lister.activities_only_in(1),
        gone_activities: lister.activities_only_in(0),
        activities: in_both.filter_map(|number| lister.activity(number)).take(top).collect(),
        steps: steps
            .filter(|step| places.insert(step.of.after.last().cloned()))
            .take(top)
            .collect(),
        traces: ranked().filter_map(|number| lister.variant(number)).take(top).collect(),
        waits: Vec::new(),
        values: Vec::new(),
    })
}

/// Like [`compare_logs`], and also for waits and values. The steps of cut cases are compared as they
/// are [completed](Log::completed_sample).
pub fn compare_cases(
    a: &Log,
    b: &Log,
    options: &CompareOptions,
) -> Result<LogDifferences, EmptyLog> {
    let found = compare_logs(&a.completed_sample(), &b.completed_sample(), options)?;
    let (mut waits, mut values) = (details::waits([a, b]), details::values([a, b]));
    waits.truncate(options.top);
    values.truncate(options.top);
    Ok(LogDifferences { waits, values, ..found })
}

/// Puts counts, by their numbers, into words.
struct Lister<'a> {
    logs: &'a Logs<'a>,
    counts: &'a [Count],
    p_values: HashMap<usize, f64>,
}

impl Lister<'_> {
    fn shares(&self, number: usize) -> [f64; 2] {
        let Count { whole, totals, .. } = self.counts[number];
        [0, 1].map(|side| totals[side] as f64 / self.counts[whole].totals[side] as f64)
    }

    /// Whether both logs have the whole, and different shares of it.
    fn differs(&self, number: usize) -> bool {
        let [a, b] = self.shares(number);
        (a - b).abs() > 0.0
    }

    fn change<T>(&self, number: usize, of: T) -> Change<T> {
        let ([a, b], counts) = (self.shares(number), self.counts[number].totals);
        Change { of, a, b, counts, p_value: self.p_values.get(&number).copied() }
    }

    fn activity(&self, number: usize) -> Option<Change<Activity>> {
        let Part::Having(symbol) = self.counts[number].part else { return None };
        Some(self.change(number, Activity { activity: self.logs.alphabet.name(symbol).to_owned() }))
    }

    fn activities_only_in(&self, side: usize) -> Vec<Change<Activity>> {
        let alone = (0..self.counts.len()).filter(|&at| self.counts[at].totals[1 - side] == 0);
        let mut activities: Vec<_> = alone.filter_map(|number| self.activity(number)).collect();
        activities.sort_by_key(|activity| std::cmp::Reverse(activity.counts[side]));
        activities
    }

    fn step(&self, number: usize) -> Option<Change<NextStep>> {
        let name = |number: usize| match self.counts[number].part {
            Part::Next(Outcome::Symbol(symbol)) => Some(self.logs.alphabet.name(symbol).to_owned()),
            _ => None,
        };
        let Count { whole, part: Part::Next(_), .. } = self.counts[number] else { return None };
        let wholes =
            std::iter::successors(Some(whole), |&at| (at > STEPS).then(|| self.counts[at].whole));
        let mut after: Vec<_> = wholes.filter(|&at| at != STEPS).map(name).collect();
        after.reverse();
        Some(self.change(number, NextStep { after, next: name(number) }))
    }

    fn variant(&self, number: usize) -> Option<Change<Variant>> {
        let Count { part: Part::Trace(_), example: (side, index), .. } = self.counts[number] else {
            return None;
        };
        let trace = self.logs.trace(side.into(), index as usize);
        Some(self.change(number, Variant { trace: self.logs.alphabet.names_of(&trace) }))
    }
}
