//! Which activities share a box. In most logs, each has its own.
//!
//! If there are too many, the rarest share one, and so do those that always come in a row. So do
//! activities that are logged at one instant in either order, since that order means nothing. Then,
//! while the picture would be a tangle, the box with the most edges joins the one most like it, as
//! words do in Brown clustering.

use std::cmp::Reverse;
use std::convert::identity;

use super::counts::{Counts, END, log_likelihood, main_share, x_log_x};
use super::together::{Sets, in_a_row, simultaneous};
use super::variants::{Variant, Variants};
use super::{MAX_STATES, is_common};
use crate::Symbol;
use crate::job::checkpoint;
use crate::log::Log;

/// A map never grows past this many groups.
const MAX_GROUPS: usize = 250;
/// A tangle is undone until it has this share of the edges that a tidy process may have.
const UNTANGLED: f64 = 0.7;
/// Two groups differ if joining them loses this many times what it would by chance.
const BEYOND_CHANCE: f64 = 4.0;

/// The group of each activity. Group 0 is the start, and has none.
#[derive(Clone, Debug)]
pub struct Grouping {
    groups: Vec<usize>,
    /// The number of groups, with the start.
    pub count: usize,
    /// For each activity, whether it is common.
    pub common: Vec<bool>,
}

#[derive(Clone, Copy, Default)]
struct Usage {
    cases: u64,
    events: u64,
    /// The latest trace that has it, from 1.
    trace: usize,
    /// Where it first comes, in the first trace that has it.
    position: usize,
}

impl Grouping {
    pub fn new(log: &Log, variants: &Variants) -> Self {
        let mut grouping = Self::pool_rare(variants);
        grouping.join(&simultaneous(log, &grouping.pairs(variants), |symbol| grouping.of(symbol)));
        if grouping.count > MAX_STATES {
            grouping.join(&in_a_row(log, &grouping.pairs(variants), |symbol| grouping.of(symbol)));
        }
        let mut counts = grouping.pairs(variants);
        if !counts.is_tangle(identity, 1.0) {
            return grouping;
        }
        while counts.is_tangle(identity, UNTANGLED) {
            let (hub, losses) = partners(&counts);
            let totals = counts.totals();
            // A loss grows with the smaller group, which says nothing of how alike the two are.
            let distance =
                |&(other, loss): &(usize, f64)| loss * (1.0 / totals[hub] + 1.0 / totals[other]);
            let Some((partner, _)) =
                losses.into_iter().min_by(|a, b| distance(a).total_cmp(&distance(b)))
            else {
                break;
            };
            grouping.merge(&mut counts, hub, partner);
        }
        // The hub then takes every group that differs from it by no more than chance. A group has
        // a row and a column of shares, and chance gives each about half a nat.
        loop {
            let (hub, losses) = partners(&counts);
            let chance = grouping.count as f64;
            match losses.into_iter().min_by(|a, b| a.1.total_cmp(&b.1)) {
                Some((partner, loss)) if loss < BEYOND_CHANCE * chance => {
                    grouping.merge(&mut counts, hub, partner)
                }
                _ => return grouping,
            }
        }
    }

    pub fn of(&self, activity: Symbol) -> usize {
        self.groups[activity.index()]
    }

    /// A group for each activity that there is room for, and one for the rest.
    fn pool_rare(variants: &Variants) -> Self {
        let mut usages = vec![Usage::default(); variants.whole.alphabet().len()];
        for (Variant { trace, count, .. }, number) in variants.iter().zip(1..) {
            for (position, symbol) in trace.iter().enumerate() {
                let usage = &mut usages[symbol.index()];
                usage.position = if usage.trace == 0 { position } else { usage.position };
                usage.cases += if usage.trace == number { 0 } else { count };
                (usage.events, usage.trace) = (usage.events + count, number);
            }
        }
        let cases = variants.iter().map(|variant| variant.count).sum();
        let common: Vec<_> = usages.iter().map(|usage| is_common(usage.cases, cases)).collect();
        let mut ranked: Vec<_> = (0..usages.len()).filter(|&at| usages[at].events > 0).collect();
        ranked.sort_by_key(|&at| (!common[at], Reverse(usages[at].events), usages[at].position));

        let for_steps = main_share(usages.iter().map(|usage| (usage.events as f64, ())));
        // Growing is of no use if even the largest map would name too few of the steps.
        let for_steps = Some(for_steps.len()).filter(|&count| count < MAX_GROUPS / 2);
        let for_common = ranked.iter().filter(|&&at| common[at]).count();
        let alone = for_steps.unwrap_or(0).max(for_common).clamp(MAX_STATES - 2, MAX_GROUPS - 2);
        let mut groups = vec![0; usages.len()];
        ranked.iter().enumerate().for_each(|(rank, &at)| groups[at] = 1 + rank.min(alone));
        Self { groups, count: 1 + ranked.len().min(alone + 1), common }
    }

    /// Makes each set of groups one.
    fn join(&mut self, sets: &Sets) {
        let numbers: Vec<_> = (0..self.count).map(|group| sets.of(group)).collect();
        self.groups.iter_mut().for_each(|group| *group = numbers[*group]);
        self.count = sets.count();
    }

    /// How often each group is followed by each.
    fn pairs(&self, variants: &Variants) -> Counts {
        let mut counts = Counts::new(self.count, self.count);
        for Variant { trace, count, cut } in variants.iter() {
            let mut last = (!cut.start).then_some(0);
            for group in
                trace.iter().map(|&symbol| self.of(symbol)).chain((!cut.end).then_some(END))
            {
                if let Some(last) = last.replace(group) {
                    counts.rows[last][group] += count as f64;
                }
            }
        }
        counts
    }

    /// Joins two groups under the lower number. The last group takes the higher one.
    fn merge(&mut self, counts: &mut Counts, a: usize, b: usize) {
        checkpoint();
        let (kept, gone) = (a.min(b), a.max(b));
        self.count -= 1;
        for group in &mut self.groups {
            *group = if *group == gone { kept } else { *group };
            *group = if *group == self.count { gone } else { *group };
        }
        let row = counts.rows.swap_remove(gone);
        counts.rows[kept].iter_mut().zip(row).for_each(|(count, more)| *count += more);
        for row in &mut counts.rows {
            let more = row.swap_remove(gone);
            row[kept] += more;
        }
    }
}

/// The group with the most of the main steps, and each other group with the loss of joining it.
fn partners(counts: &Counts) -> (usize, Vec<(usize, f64)>) {
    let mut degrees = vec![0; counts.rows.len()];
    let ends = counts.main_steps().into_iter().flat_map(|(from, to)| [from, to]);
    ends.for_each(|group| degrees[group] += 1);
    let groups = 1..degrees.len();
    let hub = groups.clone().max_by_key(|&group| degrees[group]).unwrap_or(1);
    (hub, groups.filter(|&other| other != hub).map(|at| (at, loss(counts, hub, at))).collect())
}

/// The log-likelihood lost by joining two groups: first what follows them, then what precedes them.
fn loss(counts: &Counts, a: usize, b: usize) -> f64 {
    let (first, second) = (&counts.rows[a], &counts.rows[b]);
    let joined: Vec<f64> = first.iter().zip(second).map(|(x, y)| x + y).collect();
    let [apart, also_apart, together] =
        [first, second, &joined].map(|row| log_likelihood(row.iter().copied()));
    let choice = |x: f64, y: f64| x_log_x(x) + x_log_x(y) - x_log_x(x + y);
    let others = counts.rows.iter().enumerate().filter(|&(group, _)| group != a && group != b);
    let rows = others.map(|(_, row)| row).chain([&joined]);
    let by_row: f64 = rows.map(|row| choice(row[a], row[b])).sum();
    apart + also_apart - together + by_row - choice(first.iter().sum(), second.iter().sum())
}
