//! A log's [map](pdfa_core::map), with its most unusual cases.

use pdfa_core::internal::both;
use pdfa_core::job::{JobError, Run};
use pdfa_core::log::{Log, Trace};
use pdfa_core::map::{ProcessMap, UnusualCase};

use crate::outliers;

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
    let (map, unusual) = both(|| ProcessMap::new(log), || unusual_cases(log));
    map.with_unusual_cases(unusual)
}

/// The cases for a map's page to list, for a caller that did not ask for them at first.
pub fn unusual_cases(log: &Log) -> Vec<UnusualCase> {
    let sample = log.sample();
    let Ok(ranking) = outliers::rank(sample, &Default::default()) else { return Vec::new() };
    // A variant that a twentieth of the cases follow is not unusual, even if all others are commoner.
    let is_rare = |variant| sample.count(variant) <= (sample.trace_count() / 20).max(1);
    let rare = ranking.outliers().iter().take(LISTED).filter(|outlier| is_rare(outlier.trace));
    rare.filter_map(|outlier| {
        let found =
            log.complete_cases().find(|case| case.symbols == sample.trace(outlier.trace))?;
        let mut case = Trace::default();
        case.copy_from(found);
        Some(UnusualCase { case, reason: ranking.reason(outlier).describe(sample.alphabet()) })
    })
    .collect()
}
