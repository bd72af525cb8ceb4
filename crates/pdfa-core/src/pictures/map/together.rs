//! Groups of activities that come together: at one instant in either order, or always in a row.

use super::counts::Counts;
use crate::Symbol;
use crate::log::Log;

/// Two groups are simultaneous if each follows the other at once for this share of its events.
const SIMULTANEOUS: f64 = 0.05;
/// A step is forced if it is this share of the steps out of its source, and of those into its target.
const FORCED: f64 = 0.98;
/// A forced step that has this share of all waiting keeps its own arrow.
const SLOW: f64 = 0.05;
/// The most groups in a row that are joined.
const LONGEST_ROW: usize = 8;

/// Sets of groups, in the order of their first groups.
pub struct Sets(Vec<Vec<usize>>);

impl Sets {
    fn new(groups: usize) -> Self {
        Self((0..groups).map(|group| vec![group]).collect())
    }

    /// The number of the set that a group is in.
    pub fn of(&self, group: usize) -> usize {
        self.0.iter().position(|set| set.contains(&group)).expect("each group is in a set")
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    fn join_if(&mut self, (a, b): (usize, usize), fit: impl Fn(&[usize], &[usize]) -> bool) {
        let (a, b) = (self.of(a), self.of(b));
        if a != b && fit(&self.0[a], &self.0[b]) {
            let later = self.0.remove(a.max(b));
            self.0[a.min(b)].extend(later);
        }
    }
}

/// For each pair of groups, the sum of `value` over the waits from one to the other.
fn sum_waits(
    log: &Log,
    groups: usize,
    group_of: impl Fn(Symbol) -> usize,
    value: fn(f64) -> f64,
) -> Counts {
    let mut sums = Counts::new(groups, groups);
    // A case whose times are all the same says nothing about which events come together.
    for case in log.cases().filter(|case| case.waits().flatten().any(|wait| wait != 0.0)) {
        for (pair, wait) in case.symbols.windows(2).zip(case.waits()) {
            sums.rows[group_of(pair[0])][group_of(pair[1])] += wait.map_or(0.0, value);
        }
    }
    sums
}

/// Sets in which every two groups are simultaneous. `steps` counts the steps between groups.
pub fn simultaneous(log: &Log, steps: &Counts, group_of: impl Fn(Symbol) -> usize) -> Sets {
    let (groups, events) = (steps.rows.len(), steps.totals());
    let ties = sum_waits(log, groups, group_of, |wait| f64::from(wait == 0.0));
    let tied = |(a, b): (usize, usize)| ties.rows[a][b].min(ties.rows[b][a]);
    let together = |(a, b): (usize, usize)| tied((a, b)) > SIMULTANEOUS * events[a].max(events[b]);
    let pairs = (1..groups).flat_map(|a| (1..a).map(move |b| (a, b)));
    let mut pairs: Vec<_> = pairs.filter(|&pair| together(pair)).collect();
    pairs.sort_by(|&x, &y| tied(y).total_cmp(&tied(x)));
    let mut sets = Sets::new(groups);
    for pair in pairs {
        sets.join_if(pair, |a, b| a.iter().all(|&x| b.iter().all(|&y| together((x, y)))));
    }
    sets
}

/// Sets of groups that follow each other with no choice.
pub fn in_a_row(log: &Log, steps: &Counts, group_of: impl Fn(Symbol) -> usize) -> Sets {
    let (groups, events) = (steps.rows.len(), steps.totals());
    let waits = sum_waits(log, groups, group_of, |wait| wait.max(0.0));
    let slow = SLOW * waits.totals().iter().sum::<f64>();
    // A loop stays within its group, so it is no choice of where to go.
    let visits = |group: usize| events[group] - steps.rows[group][group];
    let mut sets = Sets::new(groups);
    for (a, b) in (1..groups).flat_map(|a| (1..groups).map(move |b| (a, b))) {
        if steps.rows[a][b] >= FORCED * visits(a).max(visits(b)) && waits.rows[a][b] <= slow {
            sets.join_if((a, b), |a, b| a.len() + b.len() <= LONGEST_ROW);
        }
    }
    sets
}
