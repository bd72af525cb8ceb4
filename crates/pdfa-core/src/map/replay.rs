//! Replaying a log on its automaton, for the counts and the waits.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::groups::Grouping;
use super::split::Automaton;
use super::{Activity, Bottleneck, Count, ProcessMap, State, Transition, Wait};
use crate::traces::Log;
use crate::{StateId, Symbol};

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

pub fn replay(log: &Log, grouping: Grouping, automaton: Automaton) -> ProcessMap<'_> {
    let mut map = ProcessMap {
        log,
        states: vec![State::default(); automaton.groups.len()],
        grouping,
        automaton,
        transitions: Vec::new(),
        bottlenecks: Vec::new(),
        median_duration: None,
        unusual: Vec::new(),
    };
    map.count();
    map.time();
    map
}

impl ProcessMap<'_> {
    /// The log's distinct traces, as indices in its sample: the commonest first, then the shortest.
    pub fn variants(&self) -> Vec<usize> {
        let sample = self.log.sample();
        let mut variants: Vec<_> = (0..sample.distinct_count()).collect();
        variants.sort_by_key(|&at| (Reverse(sample.count(at)), sample.trace(at).len()));
        variants
    }

    fn count(&mut self) {
        let (sample, size) = (self.log.sample(), self.states.len());
        let mut visits = vec![Tally::default(); size];
        let mut steps = vec![Tally::default(); size * size];
        let mut activities: HashMap<(StateId, Symbol), Tally> = HashMap::new();
        for variant in self.variants() {
            let (trace, cases) = (sample.trace(variant), sample.count(variant));
            let path = self.path(trace);
            path.iter().for_each(|state| visits[state.index()].add(variant, cases));
            for (step, &symbol) in path.windows(2).zip(trace) {
                steps[step[0].index() * size + step[1].index()].add(variant, cases);
                activities.entry((step[1], symbol)).or_default().add(variant, cases);
            }
            self.states[path[trace.len()].index()].endings += cases;
        }
        for ((state, symbol), Tally { count, .. }) in activities {
            let is_common = self.grouping.common[symbol.index()];
            self.states[state.index()].activities.push(Activity { symbol, count, is_common });
        }
        for (state, visits) in self.states.iter_mut().zip(visits) {
            state.count = visits.count;
            state
                .activities
                .sort_by_key(|activity| (Reverse(activity.count.cases), activity.symbol));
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

    fn time(&mut self) {
        let size = self.states.len();
        let pair = |source: StateId, target: StateId| source.index() * size + target.index();
        let (mut waits, mut durations) = (vec![Vec::new(); size * size], Vec::new());
        for case in self.log.traces().iter().filter(|case| !case.times.is_empty()) {
            let mut duration = 0.0;
            for (step, times) in self.path(&case.symbols)[1..].windows(2).zip(case.times.windows(2))
            {
                let wait = times[1] - times[0];
                if wait.is_finite() {
                    waits[pair(step[0], step[1])].push(wait.max(0.0));
                    duration += wait.max(0.0);
                }
            }
            durations.push(duration);
        }
        let all: f64 = durations.iter().sum();
        // Times that are all the same say nothing about waiting.
        if !all.is_normal() {
            return;
        }
        self.median_duration = Wait::of(&mut durations, all).map(|wait| wait.median);

        let mut by_groups: BTreeMap<_, (Vec<usize>, Vec<f64>)> = BTreeMap::new();
        for (index, transition) in self.transitions.iter_mut().enumerate() {
            let waits = &mut waits[pair(transition.source, transition.target)];
            transition.wait = Wait::of(waits, all);
            let ends = [transition.source, transition.target];
            let both =
                by_groups.entry(ends.map(|end| self.automaton.groups[end.index()])).or_default();
            both.0.push(index);
            both.1.append(waits);
        }
        self.bottlenecks.extend(by_groups.into_values().filter_map(|(transitions, mut waits)| {
            let wait = Wait::of(&mut waits, all).filter(|wait| wait.total > 0.0)?;
            Some(Bottleneck { transitions, wait })
        }));
        self.bottlenecks.sort_by(|a, b| b.wait.total.total_cmp(&a.wait.total));
    }
}

impl Wait {
    fn of(waits: &mut [f64], all: f64) -> Option<Self> {
        let last = waits.len().checked_sub(1)?;
        waits.sort_unstable_by(f64::total_cmp);
        let total = waits.iter().sum();
        let median = waits[last / 2].midpoint(waits[last.div_ceil(2)]);
        Some(Self { median, total, share: total / all })
    }
}
