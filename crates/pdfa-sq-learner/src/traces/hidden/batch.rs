//! Traces as prefix trees, laid out so that a pass over one is a series of matrix products.

use std::ops::Range;

use pdfa_core::job::checkpoint;
use pdfa_core::{Pdfa, Random, StateId, Symbol};
use rand::seq::SliceRandom;

use super::constants::*;
use crate::traces::corpus::Corpus;

/// A trace, or the start of one.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Draw<'a> {
    pub symbols: &'a [Symbol],
    /// Whether the trace is known to stop after these symbols.
    pub stops: bool,
}

/// A prefix. Node 0 is the empty one.
#[derive(Clone, Copy, Default)]
pub struct Node {
    pub parent: u32,
    /// How many draws start with it.
    pub weight: f32,
}

/// The nodes that have one depth and one last symbol.
pub struct Group {
    pub symbol: Symbol,
    pub nodes: Range<usize>,
}

/// Where a distinct draw ends.
pub struct End {
    pub node: usize,
    pub weight: f32,
    pub stops: bool,
}

/// A prefix tree whose nodes are numbered by their last symbol, and then by depth.
pub struct Batch {
    pub nodes: Vec<Node>,
    /// The shallowest first.
    pub groups: Vec<Group>,
    /// For each symbol that occurs, its nodes of every depth.
    pub by_symbol: Vec<Group>,
    pub ends: Vec<End>,
}

impl Batch {
    /// The tree of some sorted draws.
    pub fn new(draws: &[Draw<'_>]) -> Self {
        checkpoint();
        // The nodes are first numbered as they come, each with its last symbol and its depth.
        let (mut nodes, mut keys) = (vec![Node::default()], Vec::new());
        let (mut ends, mut path, mut previous) = (Vec::new(), vec![0], &[][..]);
        for equal in draws.chunk_by(|a, b| a == b) {
            let (Draw { symbols, stops }, weight) = (equal[0], equal.len() as f32);
            let shared = symbols.iter().zip(previous).take_while(|(a, b)| a == b).count();
            path.truncate(shared + 1);
            for (depth, &symbol) in symbols.iter().enumerate().skip(shared) {
                keys.push((symbol, depth as u32, nodes.len() as u32));
                path.push(nodes.len());
                nodes.push(Node { parent: path[depth] as u32, weight: 0.0 });
            }
            path.iter().for_each(|&node| nodes[node].weight += weight);
            ends.push(End { node: path[symbols.len()], weight, stops });
            previous = symbols;
        }

        keys.sort_unstable();
        let mut numbers = vec![0; nodes.len()];
        (1..).zip(&keys).for_each(|(number, key)| numbers[key.2 as usize] = number);
        ends.iter_mut().for_each(|end| end.node = numbers[end.node] as usize);
        let renumbered = |old: u32| {
            let node = nodes[old as usize];
            Node { parent: numbers[node.parent as usize], ..node }
        };
        let group = |run: &[(Symbol, u32, u32)]| {
            let first = numbers[run[0].2 as usize] as usize;
            Group { symbol: run[0].0, nodes: first..first + run.len() }
        };
        let mut runs: Vec<_> = keys.chunk_by(|a, b| (a.0, a.1) == (b.0, b.1)).collect();
        runs.sort_by_key(|run| run[0].1);
        Self {
            nodes: [0].into_iter().chain(keys.iter().map(|key| key.2)).map(renumbered).collect(),
            groups: runs.into_iter().map(group).collect(),
            by_symbol: keys.chunk_by(|a, b| a.0 == b.0).map(group).collect(),
            ends,
        }
    }

    /// The number of draws.
    pub fn weight(&self) -> f32 {
        self.nodes[0].weight
    }

    /// The ends at which a trace stops.
    pub fn stops(&self) -> impl Iterator<Item = &End> {
        self.ends.iter().filter(|end| end.stops)
    }

    /// How many draws take each *step*: the last symbol of each node but the first, then each stop.
    pub fn step_weights(&self) -> impl Iterator<Item = f32> {
        self.nodes[1..].iter().map(|node| node.weight).chain(self.stops().map(|end| end.weight))
    }

    /// A smoothed model's state at each node, and its probability of each step.
    pub fn follow(&self, model: &Pdfa) -> (Vec<StateId>, Vec<f32>) {
        checkpoint();
        let mut states = vec![model.initial(); self.nodes.len()];
        let mut steps = vec![0.0; self.nodes.len() - 1];
        for group in &self.groups {
            for node in group.nodes.clone() {
                let edge = model.step(states[self.nodes[node].parent as usize], group.symbol);
                let edge = edge.expect("a smoothed model allows every symbol");
                (states[node], steps[node - 1]) = (edge.target, edge.probability as f32);
            }
        }
        steps.extend(self.stops().map(|end| model.stop(states[end.node]) as f32));
        (states, steps)
    }
}

/// The nats that some steps take, given each one's probability and weight.
pub fn code_length(steps: impl Iterator<Item = (f32, f32)>) -> f64 {
    checkpoint();
    steps.map(|(probability, weight)| -f64::from(weight * probability.ln())).sum()
}

/// Shares the draws of a corpus out at random among batches of equal size.
pub fn shuffled(corpus: Corpus<'_>, random: &mut Random) -> Vec<Batch> {
    let mut draws = draws(corpus, MAX_POSITIONS);
    draws.shuffle(random);
    let positions: usize = draws.iter().map(|draw| draw.symbols.len() + 1).sum();
    let count = (draws.len() / MIN_BATCH_TRACES).min(BATCHES);
    let count = count.max(positions / MAX_BATCH_POSITIONS).clamp(1, draws.len());
    let batch = |number| {
        let mut part: Vec<_> = draws.iter().copied().skip(number).step_by(count).collect();
        part.sort_unstable();
        Batch::new(&part)
    };
    (0..count).map(batch).collect()
}

/// Batches of neighbouring draws. They share long prefixes, so a pass over all of them is quick.
pub fn sorted(corpus: Corpus<'_>) -> Vec<Batch> {
    let mut draws = draws(corpus, MAX_HELD_OUT_POSITIONS);
    draws.sort_unstable();
    let mut positions = 0;
    let is_last = |draw: &Draw<'_>| {
        positions = positions % MAX_BATCH_POSITIONS + draw.symbols.len() + 1;
        positions >= MAX_BATCH_POSITIONS
    };
    draws.split_inclusive(is_last).map(Batch::new).collect()
}

/// Each draw of a corpus, or evenly spaced ones if they would have more than `max_positions`.
fn draws(corpus: Corpus<'_>, max_positions: usize) -> Vec<Draw<'_>> {
    let cut = corpus.traces().map(|trace| {
        let symbols = &trace.symbols[..trace.symbols.len().min(MAX_LENGTH)];
        (Draw { symbols, stops: symbols.len() == trace.symbols.len() }, trace.weight)
    });
    // A short draw takes as much memory as a few positions do.
    let size = |(draw, weight): (Draw<'_>, f64)| weight * (draw.symbols.len() + 1).max(8) as f64;
    let share = (max_positions as f64 / cut.clone().map(size).sum::<f64>()).min(1.0);
    let mut owed = 0.5;
    let copies = |(draw, weight): (_, f64)| {
        owed = f64::fract(owed) + share * weight;
        std::iter::repeat_n(draw, owed as usize)
    };
    cut.flat_map(copies).collect()
}
