//! Gaussian elimination without subtraction, after Grassmann, Taksar and Heyman: a pivot is the
//! sum of the rates that leave it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::system::{Arc, System};
use crate::job::checkpoint;

/// Up to this many unknowns, a dense matrix is the quickest.
pub(super) const SMALL: usize = 96;
/// Sparse elimination stops when it has made this many arcs.
const MAX_FILL: usize = 10_000_000;

pub(super) fn solve_dense(system: &System) -> Vec<f64> {
    // The last column holds the exits, and the last row the inflow.
    let (size, width) = (system.len(), system.len() + 1);
    let mut matrix = vec![0.0; width * width];
    for Arc { source, target, rate } in system.arcs() {
        matrix[source as usize * width + target as usize] += rate;
    }
    for index in 0..size {
        matrix[index * width + size] = system.exits[index];
        matrix[size * width + index] = system.inflow[index];
    }
    let mut totals = vec![0.0; size];
    for pivot in 0..size {
        checkpoint();
        let (above, below) = matrix.split_at_mut((pivot + 1) * width);
        let shares = &mut above[pivot * width + pivot + 1..];
        totals[pivot] = shares.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        shares.iter_mut().for_each(|share| *share /= totals[pivot]);
        for row in below.chunks_exact_mut(width).filter(|row| row[pivot] > 0.0) {
            let rate = row[pivot];
            for (cell, share) in row[pivot + 1..].iter_mut().zip(&*shares) {
                *cell += rate * share;
            }
        }
    }
    let mut solution = vec![1.0; width];
    for pivot in (0..size).rev() {
        let fed =
            (pivot + 1..width).map(|source| solution[source] * matrix[source * width + pivot]);
        solution[pivot] = fed.sum::<f64>() / totals[pivot];
    }
    solution.truncate(size);
    solution
}

/// An eliminated unknown's equation, in terms of those that outlived it.
struct Pivot {
    unknown: usize,
    inflow: f64,
    total: f64,
    /// Its part of [`Elimination::feeds`].
    feeds: std::ops::Range<usize>,
}

/// How to get a system's solution from that of a smaller one.
pub(super) struct Elimination {
    kept: Vec<usize>,
    pivots: Vec<Pivot>,
    feeds: Vec<Arc>,
}

impl Elimination {
    /// Eliminates the cheapest unknown while it takes at most `fill` updates, and gives what is left.
    pub fn new(system: &System, fill: usize) -> (Self, System) {
        let (mut inflow, mut exits) = (system.inflow.clone(), system.exits.clone());
        let mut graph = Graph::new(system);
        let mut elimination = Self { kept: Vec::new(), pivots: Vec::new(), feeds: Vec::new() };
        let cheap = |graph: &Graph, unknown: usize| {
            Some(Reverse((graph.cost(unknown), unknown))).filter(|entry| entry.0.0 <= fill)
        };
        let mut queue: BinaryHeap<_> =
            (0..system.len()).filter_map(|at| cheap(&graph, at)).collect();
        while let Some(Reverse((cost, unknown))) = queue.pop() {
            checkpoint();
            if graph.nodes[unknown].gone || cost != graph.cost(unknown) {
                continue;
            }
            if graph.arcs.len() > system.arc_count() + MAX_FILL {
                break;
            }
            let (into, out) = graph.remove(unknown);
            let total = exits[unknown] + out.iter().map(|arc| arc.rate).sum::<f64>();
            let total = total.max(f64::MIN_POSITIVE);
            for onward in &out {
                let share = onward.rate / total;
                inflow[onward.target as usize] += inflow[unknown] * share;
                for feed in into.iter().filter(|feed| feed.source != onward.target) {
                    graph.add(Arc { target: onward.target, rate: feed.rate * share, ..*feed });
                }
            }
            for feed in &into {
                exits[feed.source as usize] += feed.rate * (exits[unknown] / total);
            }
            let neighbours =
                into.iter().map(|arc| arc.source).chain(out.iter().map(|arc| arc.target));
            queue.extend(neighbours.filter_map(|neighbour| cheap(&graph, neighbour as usize)));
            let feeds = elimination.feeds.len()..elimination.feeds.len() + into.len();
            elimination.feeds.extend(into);
            elimination.pivots.push(Pivot { unknown, inflow: inflow[unknown], total, feeds });
        }

        elimination.kept = (0..system.len()).filter(|&at| !graph.nodes[at].gone).collect();
        let mut places = vec![0; system.len()];
        elimination.kept.iter().enumerate().for_each(|(place, &unknown)| places[unknown] = place);
        let arcs = graph.arcs.iter().filter(|arc| graph.has(arc)).map(|arc| {
            Arc::new(places[arc.source as usize], places[arc.target as usize], arc.rate)
        });
        let of_kept = |values: &[f64]| elimination.kept.iter().map(|&at| values[at]).collect();
        let rest = System::new(of_kept(&inflow), of_kept(&exits), arcs);
        (elimination, rest)
    }

    /// The whole solution, given that of the system that was left.
    pub fn extend(&self, rest: &[f64]) -> Vec<f64> {
        let mut solution = vec![0.0; self.kept.len() + self.pivots.len()];
        self.kept.iter().zip(rest).for_each(|(&unknown, &value)| solution[unknown] = value);
        for pivot in self.pivots.iter().rev() {
            let feeds = self.feeds[pivot.feeds.clone()].iter();
            let fed: f64 = feeds.map(|arc| solution[arc.source as usize] * arc.rate).sum();
            solution[pivot.unknown] = (pivot.inflow + fed) / pivot.total;
        }
        solution
    }
}

/// The lists keep the arcs of unknowns that are gone, so that a hub is never searched.
#[derive(Clone, Default)]
struct Node {
    into: Vec<u32>,
    out: Vec<u32>,
    in_degree: usize,
    out_degree: usize,
    gone: bool,
}

struct Graph {
    nodes: Vec<Node>,
    arcs: Vec<Arc>,
    by_ends: HashMap<(u32, u32), u32>,
}

impl Graph {
    fn new(system: &System) -> Self {
        let mut graph = Self {
            nodes: vec![Node::default(); system.len()],
            arcs: Vec::with_capacity(system.arc_count()),
            by_ends: HashMap::with_capacity(system.arc_count()),
        };
        system.arcs().for_each(|arc| graph.add(arc));
        graph
    }

    fn cost(&self, unknown: usize) -> usize {
        self.nodes[unknown].in_degree * self.nodes[unknown].out_degree
    }

    fn has(&self, arc: &Arc) -> bool {
        !self.nodes[arc.source as usize].gone && !self.nodes[arc.target as usize].gone
    }

    fn add(&mut self, arc: Arc) {
        match self.by_ends.entry((arc.source, arc.target)) {
            Entry::Occupied(known) => self.arcs[*known.get() as usize].rate += arc.rate,
            Entry::Vacant(new) => {
                let index = *new.insert(self.arcs.len() as u32);
                self.arcs.push(arc);
                let source = &mut self.nodes[arc.source as usize];
                source.out.push(index);
                source.out_degree += 1;
                let target = &mut self.nodes[arc.target as usize];
                target.into.push(index);
                target.in_degree += 1;
            }
        }
    }

    /// Takes an unknown out, and gives the arcs into it and out of it.
    fn remove(&mut self, unknown: usize) -> (Vec<Arc>, Vec<Arc>) {
        let node = std::mem::take(&mut self.nodes[unknown]);
        let [into, out]: [Vec<Arc>; 2] = [node.into, node.out].map(|indices| {
            let arcs = indices.into_iter().map(|index| self.arcs[index as usize]);
            arcs.filter(|arc| self.has(arc)).collect()
        });
        for arc in into.iter().chain(&out) {
            self.by_ends.remove(&(arc.source, arc.target));
        }
        into.iter().for_each(|arc| self.nodes[arc.source as usize].out_degree -= 1);
        out.iter().for_each(|arc| self.nodes[arc.target as usize].in_degree -= 1);
        self.nodes[unknown].gone = true;
        (into, out)
    }
}
