//! Replaying a log on its automaton, for the counts.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use super::variants::Variant;
use super::{Activity, Count, ProcessMap, Transition};
use crate::{StateId, Symbol};

/// A box names this many activities, and more only if they are common.
const BOX_LINES: usize = 3;
/// A box of more activities than this is a list that nobody reads, however common they are.
const MOST_BOX_LINES: usize = 100;
/// A state with more activities than this lists the commonest first.
const FEW_ACTIVITIES: usize = 16;

/// A count that knows which variants it has met, if they come one after the other.
#[derive(Clone, Copy, Default)]
struct Tally {
    count: Count,
    first: usize,
    latest: Option<usize>,
}

impl Tally {
    fn add(&mut self, variant: usize, cases: u64) {
        self.count.times += cases;
        match self.latest.replace(variant) {
            Some(latest) if latest == variant => return,
            Some(_) => {}
            None => self.first = variant,
        }
        self.count.cases += cases;
    }
}

impl ProcessMap {
    /// The distinct whole traces, as indices in [`Self::sample`]: the commonest first, then the shortest.
    pub fn variants(&self) -> Vec<usize> {
        let mut variants = self.variants.ranked();
        variants.truncate(self.sample().distinct_count());
        variants
    }

    /// How cases end: a last activity, its state, and a number of cases. A pair may come many times.
    pub fn last_activities(&self) -> impl Iterator<Item = (Option<Symbol>, StateId, u64)> {
        self.variants.iter().filter(|variant| !variant.cut.end).map(
            |Variant { trace, count, cut }| {
                (trace.last().copied(), self.path_of_cut(trace, cut)[trace.len()], count)
            },
        )
    }

    /// Finds the states and the transitions, and how often each is passed.
    pub(super) fn count(&mut self) {
        let size = self.states.len();
        let mut visits = vec![Tally::default(); size];
        let mut steps = vec![Tally::default(); size * size];
        let mut activities: HashMap<(StateId, Symbol), (usize, Tally)> = HashMap::new();
        for variant in self.variants.ranked() {
            let Variant { trace, count: cases, cut } = self.variants.get(variant);
            let path = self.path_of_cut(trace, cut);
            if cut.start {
                visits[0].add(variant, cases);
                steps[path[0].index()].add(variant, cases);
            }
            path.iter().for_each(|state| visits[state.index()].add(variant, cases));
            for (step, &symbol) in path.windows(2).zip(trace) {
                steps[step[0].index() * size + step[1].index()].add(variant, cases);
                let first = (activities.len(), Tally::default());
                activities.entry((step[1], symbol)).or_insert(first).1.add(variant, cases);
            }
            let last = &mut self.states[path[trace.len()].index()];
            *(if cut.end { &mut last.running } else { &mut last.endings }) += cases;
        }
        let mut activities: Vec<_> = activities.into_iter().collect();
        activities.sort_unstable_by_key(|(_, (order, _))| *order);
        for ((state, symbol), (_, Tally { count, .. })) in activities {
            let is_common = self.grouping.common[symbol.index()];
            let activity = Activity { symbol, count, is_common, is_named: false, work: None };
            self.states[state.index()].activities.push(activity);
        }
        for (state, visits) in self.states.iter_mut().zip(visits) {
            state.count = visits.count;
            arrange(&mut state.activities);
        }
        let (unnamed, whole) = (self.unnamed_steps(), self.sample().distinct_count());
        let taken = steps.iter().enumerate().filter(|(_, step)| step.latest.is_some());
        self.transitions.extend(taken.map(|(index, step)| Transition {
            source: StateId::new(index / size),
            target: StateId::new(index % size),
            count: step.count,
            unnamed: unnamed[index],
            wait: None,
            example: Some(step.first).filter(|&variant| variant < whole),
        }));
    }

    /// For each pair of states, the steps from or to an activity that its box does not name.
    fn unnamed_steps(&self) -> Vec<u64> {
        let size = self.states.len();
        let mut unnamed = HashSet::new();
        for (index, state) in self.states.iter().enumerate() {
            let activities = state.activities.iter().filter(|activity| !activity.is_named);
            unnamed.extend(activities.map(|activity| (StateId::new(index), activity.symbol)));
        }
        let mut steps = vec![0; size * size];
        for Variant { trace, count, cut } in self.variants.iter().filter(|_| !unnamed.is_empty()) {
            let mut was_unnamed = false;
            for (step, &symbol) in self.path_of_cut(trace, cut).windows(2).zip(trace) {
                let is_unnamed = unnamed.contains(&(step[1], symbol));
                if std::mem::replace(&mut was_unnamed, is_unnamed) || is_unnamed {
                    steps[step[0].index() * size + step[1].index()] += count;
                }
            }
        }
        steps
    }
}

/// Puts a box's activities in order, and decides which get a line.
fn arrange(activities: &mut [Activity]) {
    if activities.iter().any(|activity| !activity.is_common) || activities.len() > FEW_ACTIVITIES {
        activities.sort_by_key(|activity| Reverse(activity.count.cases));
    }
    let common = activities.iter().rposition(|activity| activity.is_common).map_or(0, |at| at + 1);
    let lines = if common > MOST_BOX_LINES { BOX_LINES } else { common.max(BOX_LINES) };
    // A line that says "+ 1 other" may as well name it.
    let lines = if activities.len() <= lines + 1 { activities.len() } else { lines };
    activities[..lines].iter_mut().for_each(|activity| activity.is_named = true);
}
