//! Which boxes come more than once.
//!
//! The search starts with a state for each group, which is the directly-follows graph. It then
//! gives one edge its own copy of the next few states, again and again, for as long as the gain in
//! log-likelihood pays for the boxes and edges that this adds. After each copy, other edges move to
//! whichever copy suits them best.
//!
//! The search of [`reduce`](crate::reduce) does not serve here. It lets any symbol enter a state,
//! and a box must stand for one group.

use super::MAX_STATES;
use super::counts::{Counts, END, log_likelihood};
use super::groups::Grouping;
use crate::Sample;
use crate::internal::Groups;
use crate::job::checkpoint;

/// The search looks at about this many events.
const MAX_EVENTS: usize = 40_000;
/// A box or an edge must gain this many nats for each event of the log.
const PRICE_AN_EVENT: f64 = 0.004;
/// Any change must gain this many in all.
const LEAST_GAIN: f64 = 3.0;
/// An edge that fewer cases take than this share is hardly ever drawn, and costs that much less.
const FAINT: f64 = 0.02;
/// The most states that one move copies.
const MAX_COPIES: usize = 6;

/// Transitions on groups, such that each state is entered by just one group.
#[derive(Clone, Debug)]
pub struct Automaton {
    /// The state that each group leads to from each state. State 0 is the start.
    next: Vec<Vec<usize>>,
    /// The group that enters each state.
    pub groups: Vec<usize>,
}

impl Automaton {
    pub fn learn(sample: &Sample, grouping: &Grouping) -> Self {
        let count = grouping.count;
        let room = if count > MAX_STATES { count + count / 4 } else { MAX_STATES };
        let follows =
            Self { next: vec![(0..count).collect(); count], groups: (0..count).collect() };
        let events = Events::new(sample, grouping);
        let mut fit = Fit::new(&events, follows);
        while let Some(copied) = fit.best_copy(room) {
            fit = Fit::new(&events, copied).settled();
        }
        fit.automaton.trimmed(sample, grouping)
    }

    /// The state after each of these groups.
    pub fn walk(&self, groups: impl Iterator<Item = usize>) -> impl Iterator<Item = usize> {
        groups.scan(0, |state, group| {
            *state = self.next[*state][group];
            Some(*state)
        })
    }

    /// Without the states that no trace visits. Transitions that none takes may lead anywhere.
    fn trimmed(&self, sample: &Sample, grouping: &Grouping) -> Self {
        let mut numbers = vec![0; self.groups.len()];
        let mut kept = vec![0];
        for (trace, _) in sample.iter() {
            for state in self.walk(trace.iter().map(|&symbol| grouping.of(symbol))) {
                if numbers[state] == 0 {
                    numbers[state] = kept.len();
                    kept.push(state);
                }
            }
        }
        let row = |&state: &usize| self.next[state].iter().map(|&to| numbers[to]).collect();
        let groups = kept.iter().map(|&state| self.groups[state]).collect();
        Self { next: kept.iter().map(row).collect(), groups }
    }

    /// Adds a copy of a state, which the `earlier` copies lead to in its place, as it does to them.
    /// These are pairs of an original and its copy, and it joins them.
    fn copy(&mut self, state: usize, earlier: &mut Vec<(usize, usize)>) {
        earlier.push((state, self.next.len()));
        self.next.push(self.next[state].clone());
        self.groups.push(self.groups[state]);
        for &(_, from) in &*earlier {
            for &(original, copy) in &*earlier {
                let target = &mut self.next[from][self.groups[original]];
                *target = if *target == original { copy } else { *target };
            }
        }
    }
}

/// The traces that the search looks at, end to end.
struct Events {
    /// Each event's group, or [`END`], with its trace's weight.
    steps: Vec<(usize, f64)>,
    /// What a box or an edge costs, in nats.
    price: f64,
    /// The count below which it costs less.
    faint: f64,
}

impl Events {
    /// Every trace of a small sample, and every so many of a large one.
    fn new(sample: &Sample, grouping: &Grouping) -> Self {
        let distinct: usize = sample.iter().map(|(trace, _)| trace.len() + 1).sum();
        let stride = distinct.div_ceil(MAX_EVENTS).min(sample.distinct_count()).max(1) as u64;
        let (mut steps, mut passed, mut cases) = (Vec::new(), 0, 0.0);
        for (trace, count) in sample.iter() {
            let weight = ((passed + count) / stride - passed / stride) as f64;
            (passed, cases) = (passed + count, cases + weight);
            if weight > 0.0 {
                let groups = trace.iter().take(MAX_EVENTS).map(|&symbol| grouping.of(symbol));
                steps.extend(groups.chain([END]).map(|group| (group, weight)));
            }
        }
        let price = (PRICE_AN_EVENT * steps.iter().map(|step| step.1).sum::<f64>()).max(LEAST_GAIN);
        Self { steps, price, faint: (FAINT * cases).max(1.0) }
    }

    /// A state's log-likelihood, less the price of its box and its edges.
    fn score(&self, row: &[f64]) -> f64 {
        let marks = row[END + 1..].iter().copied().chain([row.iter().sum()]);
        let marks: f64 = marks.map(|count| (count / self.faint).min(1.0)).sum();
        log_likelihood(row.iter().copied()) - self.price * marks
    }
}

/// An automaton, with the events replayed on it.
struct Fit<'a> {
    events: &'a Events,
    automaton: Automaton,
    /// The state before each event.
    states: Vec<usize>,
    /// The events that take each edge, by `state * groups + group`.
    uses: Groups<usize>,
    counts: Counts,
}

impl<'a> Fit<'a> {
    fn new(events: &'a Events, automaton: Automaton) -> Self {
        let (size, width) = (automaton.next.len(), automaton.next[0].len());
        let (mut counts, mut state) = (Counts::new(size, width), 0);
        let step = |&(group, weight): &(usize, f64)| {
            counts.rows[state][group] += weight;
            let next = automaton.next[state][group];
            std::mem::replace(&mut state, next)
        };
        let states: Vec<_> = events.steps.iter().map(step).collect();
        let edges = states.iter().zip(&events.steps).map(|(state, step)| state * width + step.0);
        Self { events, uses: Groups::new(size * width, edges.zip(0..)), automaton, states, counts }
    }

    /// The edges that enough cases take to be worth moving, as a state and a group. A loop
    /// stays, since a row of boxes with one name tells a reader less than a loop does.
    fn edges(&self) -> Vec<(usize, usize)> {
        let rows = self.counts.rows.iter().enumerate();
        let all = rows.flat_map(|(state, row)| (END + 1..row.len()).map(move |at| (state, at)));
        let moving = all.filter(|&(state, group)| group != self.automaton.groups[state]);
        moving
            .filter(|&(state, group)| self.counts.rows[state][group] >= self.events.faint)
            .collect()
    }

    /// The gain and the counts of an automaton that differs in one edge, and in states that it has
    /// added. A trace is followed from that edge only until it is back in its old state.
    fn trial(&self, changed: &Automaton, (source, group): (usize, usize)) -> (f64, Counts) {
        checkpoint();
        let width = changed.next[0].len();
        let (mut counts, mut touched) = (self.counts.clone(), vec![false; changed.next.len()]);
        counts.rows.resize(changed.next.len(), vec![0.0; width]);
        let mut at = 0;
        for &start in &self.uses[source * width + group] {
            if start < at {
                continue;
            }
            at = start + 1;
            let mut state = changed.next[source][group];
            // The end of a trace leads to the start, in both automata.
            while let Some(&old) = self.states.get(at).filter(|&&old| old != state) {
                let (outcome, weight) = self.events.steps[at];
                counts.rows[old][outcome] -= weight;
                counts.rows[state][outcome] += weight;
                (touched[old], touched[state]) = (true, true);
                (state, at) = (changed.next[state][outcome], at + 1);
            }
        }
        let before =
            |state| self.counts.rows.get(state).map_or(0.0, |row: &Vec<_>| self.events.score(row));
        let states = (0..touched.len()).filter(|&state| touched[state]);
        (states.map(|state| self.events.score(&counts.rows[state]) - before(state)).sum(), counts)
    }

    /// The automaton after the copy that gains most for each state that it adds, if any gains.
    fn best_copy(&self, room: usize) -> Option<Automaton> {
        let mut best = (0.0, None);
        for (source, group) in self.edges() {
            let mut state = self.automaton.next[source][group];
            let visits: f64 = self.counts.rows[state].iter().sum();
            if visits - self.counts.rows[source][group] < self.events.faint {
                continue;
            }
            let (mut changed, mut copies) = (self.automaton.clone(), Vec::new());
            while copies.len() < MAX_COPIES && changed.next.len() < room {
                changed.copy(state, &mut copies);
                changed.next[source][group] = copies[0].1;
                let (gain, counts) = self.trial(&changed, (source, group));
                let rate = gain / copies.len() as f64;
                if rate > best.0 && !counts.is_tangle(|at| changed.groups[at], 1.0) {
                    best = (rate, Some(changed.clone()));
                }
                // The next state to copy is the one that the copies lead to most.
                let mut flows = vec![0.0; changed.next.len()];
                for &(_, copy) in &copies {
                    let steps = changed.next[copy].iter().zip(&counts.rows[copy]);
                    steps.for_each(|(&target, count)| flows[target] += count);
                }
                let is_free = |&at: &usize| at != source && copies.iter().all(|pair| pair.0 != at);
                let free = (1..self.automaton.next.len()).filter(is_free);
                match free.max_by(|&a, &b| flows[a].total_cmp(&flows[b])) {
                    Some(next) if flows[next] >= self.events.faint => state = next,
                    _ => break,
                }
            }
        }
        best.1
    }

    /// Moves each edge to the best copy of its target.
    fn settled(mut self) -> Self {
        for (source, group) in self.edges() {
            for target in 0..self.automaton.groups.len() {
                let current = self.automaton.next[source][group];
                if self.automaton.groups[target] == group && target != current {
                    let mut changed = self.automaton.clone();
                    changed.next[source][group] = target;
                    let (gain, counts) = self.trial(&changed, (source, group));
                    if gain > LEAST_GAIN && !counts.is_tangle(|at| changed.groups[at], 1.0) {
                        self = Self::new(self.events, changed);
                    }
                }
            }
        }
        self
    }
}
