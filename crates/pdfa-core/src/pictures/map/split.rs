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
use super::variants::{Variant, Variants};
use crate::Sample;
use crate::internal::{Groups, Priority};
use crate::job::checkpoint;
use crate::log::Cuts;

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
/// The probability of a step that no whole case takes.
const UNSEEN: f64 = 1e-6;

/// Transitions on groups, such that each state is entered by just one group.
#[derive(Clone, Debug)]
pub struct Automaton {
    /// The state that each group leads to from each state. State 0 is the start.
    next: Vec<Vec<usize>>,
    /// The group that enters each state.
    groups: Vec<usize>,
    /// How often whole cases leave each state by each group. The search leaves this and the rest empty.
    counts: Vec<Vec<f64>>,
    /// Each state's number in the map, which has only those that are visited.
    numbers: Vec<usize>,
    /// How many those are.
    pub visited: usize,
}

impl Automaton {
    /// The search looks only at whole cases, since only they show what depends on what.
    pub fn learn(variants: &Variants, grouping: &Grouping) -> Self {
        let count = grouping.count;
        let room = if count > MAX_STATES { count + count / 4 } else { MAX_STATES };
        let follows = Self {
            next: vec![(0..count).collect(); count],
            groups: (0..count).collect(),
            counts: Vec::new(),
            numbers: Vec::new(),
            visited: 1,
        };
        let events = Events::new(&variants.whole, grouping);
        let mut fit = Fit::new(&events, follows);
        while let Some(copied) = fit.best_copy(room) {
            fit = Fit::new(&events, copied).settled();
        }
        Self { counts: fit.counts.rows, ..fit.automaton }.numbered(variants, grouping)
    }

    /// The number of the state after each of these groups.
    pub fn walk(
        &self,
        groups: impl Iterator<Item = usize> + Clone,
        cut: Cuts,
    ) -> impl Iterator<Item = usize> {
        self.states(groups, cut).map(|state| self.numbers[state])
    }

    fn states(
        &self,
        mut groups: impl Iterator<Item = usize> + Clone,
        cut: Cuts,
    ) -> impl Iterator<Item = usize> {
        let entered = cut.start.then(|| groups.next()).flatten();
        let first = entered.map(|group| self.likeliest_state(group, groups.clone()));
        first.into_iter().chain(groups.scan(first.unwrap_or(0), |state, group| {
            *state = self.next[*state][group];
            Some(*state)
        }))
    }

    /// The state of a group from which whole cases most often go on as a case with no start does.
    fn likeliest_state(&self, group: usize, rest: impl Iterator<Item = usize> + Clone) -> usize {
        let visits = |state: usize| self.counts[state].iter().sum::<f64>();
        let log_likelihood = |&first: &usize| {
            let (mut state, mut sum) = (first, (visits(first) + UNSEEN).ln());
            for group in rest.clone().take(MAX_STATES) {
                sum += (self.counts[state][group] / (visits(state) + UNSEEN) + UNSEEN).ln();
                state = self.next[state][group];
            }
            Priority(sum)
        };
        let states = (0..self.groups.len()).filter(|&state| self.groups[state] == group);
        states.max_by_key(log_likelihood).expect("the group has a state")
    }

    /// Numbers the states that some trace visits, in the order in which traces first do.
    fn numbered(mut self, variants: &Variants, grouping: &Grouping) -> Self {
        let mut numbers = vec![0; self.groups.len()];
        for Variant { trace, cut, .. } in variants.iter() {
            let mut last = self.visited - 1;
            for state in self.states(trace.iter().map(|&symbol| grouping.of(symbol)), cut) {
                if numbers[state] == 0 {
                    last += 1;
                    numbers[state] = last;
                }
            }
            self.visited = last + 1;
        }
        Self { numbers, ..self }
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
