//! A log's [map](pdfa_core::map), with its most unusual cases.

use std::collections::HashSet;

use pdfa_core::internal::both;
use pdfa_core::job::{JobError, Run};
use pdfa_core::log::{Log, Trace};
use pdfa_core::map::{ProcessMap, UnusualCase};

use crate::outliers::{self, RankedCase};

/// The most unusual cases that a map lists.
const LISTED: usize = 10;

/// What a map is to have.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct MapParams {
    /// Whether to find the most unusual cases, which takes longer than the map. Only a page lists them.
    pub unusual_cases: bool,
}

/// Learns the map of a log that was [read for it](pdfa_core::map::reading). Nothing is drawn yet.
pub fn map(log: &Log, params: &MapParams, run: &Run) -> Result<ProcessMap, JobError> {
    Ok(run.watch(|| if params.unusual_cases { learn(log) } else { ProcessMap::new(log) })?)
}

/// Learns the map of a log, and finds the cases that stand out most, one for each variant.
///
/// ```
/// use pdfa_sq_learner::pdfa_core::traces::{Log, ReadOptions};
///
/// let lines = "order pay ship\norder cancel\n".repeat(100) + "order ship ship\n";
/// let log = Log::from_reader(lines.as_bytes(), &ReadOptions::default())?;
/// let map = pdfa_sq_learner::map::learn(&log);
/// assert_eq!(map.states()[0].count.cases, 201);
/// assert_eq!(map.unusual_cases()[0].case.line, 201);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn learn(log: &Log) -> ProcessMap {
    let log = &*log.activities();
    let (map, unusual) = both(|| ProcessMap::new(log), || unusual_cases(log));
    map.with_unusual_cases(unusual)
}

/// The cases for a map's page to list, for a caller that did not ask for them at first.
pub fn unusual_cases(log: &Log) -> Vec<UnusualCase> {
    let log = log.activities();
    let sample = log.sample();
    let Ok(ranking) = outliers::rank_cases(&log, &Default::default()) else { return Vec::new() };
    let mut seen = HashSet::new();
    let distinct =
        ranking.cases().iter().filter(|ranked| seen.insert(log.case(ranked.index).symbols));
    // A variant that a twentieth of the cases follow is not unusual, even if all others are commoner.
    let is_unusual = |ranked: &&RankedCase| {
        let case = log.case(ranked.index);
        let count = sample.position(case.symbols).map_or(1, |variant| sample.count(variant));
        ranked.verdict.anomalous || !case.cut.any() && count <= (sample.trace_count() / 20).max(1)
    };
    let unusual = |ranked: &RankedCase| {
        let (reason, mut case) = (ranking.reason(ranked), Trace::default());
        case.copy_from(log.case(ranked.index));
        let odd_steps = reason.causes.iter().map(|cause| cause.position).collect();
        UnusualCase { case, odd_steps, reason: reason.describe_activities(sample.alphabet()) }
    };
    distinct.take(LISTED).filter(is_unusual).map(unusual).collect()
}
