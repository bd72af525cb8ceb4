//! A log's [map](pdfa_core::map), with its most unusual cases.

use pdfa_core::internal::both;
use pdfa_core::map::{ProcessMap, UnusualCase};
use pdfa_core::traces::Log;

use crate::outliers;

/// The most unusual cases that a map lists.
const LISTED: usize = 10;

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
pub fn learn(log: &Log) -> ProcessMap<'_> {
    let (map, unusual) = both(|| ProcessMap::new(log), || unusual_cases(log));
    map.with_unusual_cases(unusual)
}

fn unusual_cases(log: &Log) -> Vec<UnusualCase<'_>> {
    let sample = log.sample();
    let Ok(ranking) = outliers::rank(sample, &Default::default()) else { return Vec::new() };
    // A variant that a twentieth of the cases follow is not unusual, even if all others are commoner.
    let is_rare = |variant| sample.count(variant) <= (sample.trace_count() / 20).max(1);
    let rare = ranking.outliers().iter().take(LISTED).filter(|outlier| is_rare(outlier.trace));
    rare.filter_map(|outlier| {
        let case = log.complete_cases().find(|case| case.symbols == sample.trace(outlier.trace))?;
        Some(UnusualCase { case, reason: ranking.reason(outlier).describe(sample.alphabet()) })
    })
    .collect()
}
