//! Replaying a log on its automaton, for the counts and the waits.

use std::cmp::Reverse;

use hashbrown::HashMap;

use super::{Activity, Bottleneck, Count, ProcessMap, Transition, Wait};
use crate::log::Log;
use crate::{StateId, Symbol};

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
    /// The log's distinct traces, as indices in its sample: the commonest first, then the shortest.
    pub fn variants(&self) -> Vec<usize> {
        let sample = &self.sample;
        let mut variants: Vec<_> = (0..sample.distinct_count()).collect();
        variants.sort_by_key(|&at| (Reverse(sample.count(at)), sample.trace(at).len()));
        variants
    }

    /// Finds the states and the transitions, and how often each is passed.
    pub(super) fn count(&mut self) {
        let (sample, size) = (&self.sample, self.states.len());
        let mut visits = vec![Tally::default(); size];
        let mut steps = vec![Tally::default(); size * size];
        let mut activities: HashMap<(StateId, Symbol), (usize, Tally)> = HashMap::new();
        for variant in self.variants() {
            let (trace, cases) = (sample.trace(variant), sample.count(variant));
            let path = self.path(trace);
            path.iter().for_each(|state| visits[state.index()].add(variant, cases));
            for (step, &symbol) in path.windows(2).zip(trace) {
                steps[step[0].index() * size + step[1].index()].add(variant, cases);
                let first = (activities.len(), Tally::default());
                activities.entry((step[1], symbol)).or_insert(first).1.add(variant, cases);
            }
            self.states[path[trace.len()].index()].endings += cases;
        }
        let mut activities: Vec<_> = activities.into_iter().collect();
        activities.sort_unstable_by_key(|(_, (order, _))| *order);
        for ((state, symbol), (_, Tally { count, .. })) in activities {
            let is_common = self.grouping.common[symbol.index()];
            self.states[state.index()].activities.push(Activity { symbol, count, is_common });
        }
        for (state, visits) in self.states.iter_mut().zip(visits) {
            state.count = visits.count;
            let has_rare = state.activities.iter().any(|activity| !activity.is_common);
            if has_rare || state.activities.len() > FEW_ACTIVITIES {
                state.activities.sort_by_key(|activity| Reverse(activity.count.cases));
            }
        }
        let taken = steps.iter().enumerate().filter(|(_, step)| step.latest.is_some());
        self.transitions.extend(taken.map(|(index, step)| Transition {
            source: StateId::new(index / size),
            target: StateId::new(index % size),
            count: step.count,
            wait: None,
            example: step.first,
        }));
    }

    /// Adds the waits, if the log has times.
    pub(super) fn time(&mut self, log: &Log) {
        let size = self.states.len();
        let pair = |source: StateId, target: StateId| source.index() * size + target.index();
        let mut transition_at = vec![0; size * size];
        for (index, step) in self.transitions.iter().enumerate() {
            transition_at[pair(step.source, step.target)] = index;
        }
        // Each wait, with its two activities and its transition.
        let (mut waits, mut durations) = (Vec::new(), Vec::new());
        for case in log.complete_cases().filter(|case| !case.times.is_empty()) {
            let path = self.path(case.symbols);
            for (at, wait) in case.waits().enumerate() {
                let Some(wait) = wait else { continue };
                let transition = transition_at[pair(path[at + 1], path[at + 2])];
                waits.push(([case.symbols[at], case.symbols[at + 1]], transition, wait.max(0.0)));
            }
            // A case's duration is known if the times of its first and last events are.
            if let [Some(_), .., Some(_)] | [Some(_)] = case.times {
                let known = case.times.iter().flatten();
                let steps = known.clone().zip(known.skip(1));
                durations.push(steps.map(|(&before, after)| after.since(before).max(0.0)).sum());
            }
        }
        let all: f64 = waits.iter().map(|step| step.2).sum();
        // Times that are all the same say nothing about waiting.
        if !all.is_normal() {
            return;
        }
        self.median_duration = (!durations.is_empty()).then(|| Wait::of(durations, all).median);

        let wait = |steps: &[(_, _, f64)]| Wait::of(steps.iter().map(|step| step.2).collect(), all);
        waits.sort_by_key(|step| step.1);
        for steps in waits.chunk_by(|a, b| a.1 == b.1) {
            self.transitions[steps[0].1].wait = Some(wait(steps));
        }
        waits.sort_by_key(|step| step.0);
        self.bottlenecks.extend(waits.chunk_by(|a, b| a.0 == b.0).map(|steps| Bottleneck {
            activities: steps[0].0,
            times: steps.len(),
            transitions: steps.chunk_by(|a, b| a.1 == b.1).map(|same| same[0].1).collect(),
            wait: wait(steps),
        }));
        self.bottlenecks.retain(|bottleneck| bottleneck.wait.total > 0.0);
        self.bottlenecks.sort_by(|a, b| b.wait.total.total_cmp(&a.wait.total));
    }
}

impl Wait {
    /// Sums up one wait or more, given the sum of all those in the log.
    fn of(mut waits: Vec<f64>, all: f64) -> Self {
        waits.sort_unstable_by(f64::total_cmp);
        let (last, total) = (waits.len() - 1, waits.iter().sum());
        let median = waits[last / 2].midpoint(waits[last.div_ceil(2)]);
        Self { median, total, share: total / all }
    }
}
