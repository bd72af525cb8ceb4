//! What happens after each position, as a leaf of one small tree.
//!
//! The tree is a trie of the next few outcomes. Only frequent strings are extended, so it is deep
//! on predictable data and shallow on noisy data, and its size does not grow with the alphabet.
//! A second kind of tree branches first on the number of symbols that remain.

use std::collections::BinaryHeap;

use pdfa_core::{Symbol, define_id};

use crate::traces::constants::*;
use crate::traces::corpus::Corpus;

define_id! {
    /// A node of the tree.
    pub struct FutureId
}

/// The empty string.
pub(super) const ROOT: FutureId = FutureId::new(0);

/// A string of next outcomes. A node comes after its parent.
#[derive(Clone, Copy)]
pub(super) struct Future {
    pub parent: FutureId,
    pub depth: u8,
    pub is_leaf: bool,
    /// Where its row of children starts.
    row: u32,
    /// Its probability given its parent, over the whole corpus.
    pub share: f64,
}

pub struct Futures {
    pub(super) nodes: Vec<Future>,
    /// The leaf for each position, held-out ones included. The tree is small enough for 16 bits.
    leaves: Vec<u16>,
}

impl Futures {
    pub fn new(corpus: Corpus<'_>) -> Self {
        FutureTrie::grow(corpus, false).label(corpus)
    }

    /// Futures that begin with the number of symbols that remain.
    pub fn by_length(corpus: Corpus<'_>) -> Self {
        FutureTrie::grow(corpus, true).label(corpus)
    }

    /// What follows a position.
    #[inline]
    pub(super) fn at(&self, position: usize) -> FutureId {
        FutureId::new(self.leaves[position].into())
    }

    /// Visits a node and then each of its ancestors.
    #[inline]
    pub(super) fn climb(&self, mut node: FutureId, mut visit: impl FnMut(FutureId)) {
        while node != ROOT {
            visit(node);
            node = self.nodes[node].parent;
        }
        visit(ROOT);
    }
}

/// The trie of next outcomes, while it is grown and its leaves are assigned to positions.
struct FutureTrie {
    /// The branch for each symbol.
    classes: Vec<u8>,
    /// The last branch, which is for stopping.
    stop: usize,
    /// Whether the root branches on the remaining length.
    by_length: bool,
    nodes: Vec<Future>,
    children: Vec<FutureId>,
}

impl FutureTrie {
    /// Extends the most frequent string first, for as long as there is room.
    fn grow(corpus: Corpus<'_>, by_length: bool) -> Self {
        let mut counts = vec![0.0; corpus.symbol_kinds()];
        for trace in corpus.traces() {
            trace.symbols.iter().for_each(|&symbol| counts[symbol] += trace.weight);
        }
        let stop = if by_length { MAX_BRANCHES } else { counts.len().min(MAX_BRANCHES) };
        let nodes = vec![Future { parent: ROOT, depth: 0, is_leaf: true, row: 0, share: 1.0 }];
        let mut tree = Self { classes: classes(&counts), stop, by_length, nodes, children: vec![] };

        // The root's weights are exact, so that even a rare outcome has a child there.
        let mut weights = vec![0.0; stop + 1];
        for trace in corpus.traces() {
            for step in 0..=trace.symbols.len() {
                weights[tree.branch(ROOT, &trace.symbols[step..]).0] += trace.weight;
            }
        }
        let total: f64 = weights.iter().sum();
        let stride = (total / SUBSAMPLE_SIZE as f64).max(1.0);
        let mut probes_at = vec![probes(corpus, stride)];
        let mut open = BinaryHeap::from([(u64::MAX, ROOT)]);
        while let Some((_, node)) = open.pop().filter(|_| tree.nodes.len() < MAX_FUTURES) {
            let mut parts = vec![Vec::new(); stop + 1];
            for probe in std::mem::take(&mut probes_at[node]) {
                let (branch, rest) = tree.branch(node, probe);
                parts[branch].push(rest);
            }
            if node != ROOT {
                weights = parts.iter().map(|part| part.len() as f64 * stride).collect();
            }
            // One probe is no evidence.
            tree.extend(node, &weights, if node == ROOT { 0.5 } else { 1.5 * stride });
            probes_at.resize(tree.nodes.len(), Vec::new());
            for (branch, part) in parts.into_iter().enumerate().take(stop) {
                let child = tree.child(node, branch);
                let is_frequent =
                    weights[branch] >= MIN_COUNT_TO_COMPARE.max(total * MIN_FUTURE_SHARE);
                if is_frequent && usize::from(tree.nodes[child].depth) < MAX_DEPTH {
                    probes_at[child] = part;
                    open.push((weights[branch] as u64, child));
                }
            }
        }
        tree
    }

    /// Gives a leaf a child for each branch heavier than `rare`, and one for all the others.
    fn extend(&mut self, node: FutureId, weights: &[f64], rare: f64) {
        let total = weights.iter().sum::<f64>() + rare;
        let (parent, depth) = (node, self.nodes[node].depth + 1);
        self.nodes[node].is_leaf = false;
        self.nodes[node].row = self.children.len() as u32;
        let mut others = None;
        for &weight in weights {
            let mut add = |share| {
                self.nodes.push(Future { parent, depth, is_leaf: true, row: 0, share });
                FutureId::new(self.nodes.len() - 1)
            };
            let child = if weight > rare {
                add(0.0)
            } else {
                *others.get_or_insert_with(|| add(rare / total))
            };
            self.nodes[child].share += weight / total;
            self.children.push(child);
        }
    }

    /// The branch that the rest of a trace takes from a node, and what is left of it then.
    #[inline]
    fn branch<'a>(&self, node: FutureId, rest: &'a [Symbol]) -> (usize, &'a [Symbol]) {
        match rest.split_first() {
            None => (self.stop, rest),
            Some(_) if self.by_length && node == ROOT => (rest.len().min(self.stop) - 1, rest),
            Some((&symbol, rest)) => (self.classes[symbol].into(), rest),
        }
    }

    #[inline]
    fn child(&self, node: FutureId, branch: usize) -> FutureId {
        self.children[self.nodes[node].row as usize + branch]
    }

    /// Finds the leaf of each position.
    fn label(self, corpus: Corpus<'_>) -> Futures {
        let leaf = |mut rest| {
            let mut node = ROOT;
            while !self.nodes[node].is_leaf {
                let branch;
                (branch, rest) = self.branch(node, rest);
                node = self.child(node, branch);
            }
            node.index() as u16
        };
        let mut leaves = Vec::with_capacity(corpus.positions);
        for trace in corpus.whole().traces().map(|trace| trace.symbols) {
            leaves.extend((0..=trace.len()).map(|step| leaf(&trace[step..])));
        }
        Futures { nodes: self.nodes, leaves }
    }
}

/// The symbols are dealt out over the branches by frequency, so that frequent ones do not share.
fn classes(counts: &[f64]) -> Vec<u8> {
    let mut by_count: Vec<usize> = (0..counts.len()).collect();
    by_count.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    let mut classes = vec![0; counts.len()];
    for (rank, symbol) in by_count.into_iter().enumerate() {
        classes[symbol] = (rank % MAX_BRANCHES) as u8;
    }
    classes
}

/// The rests of traces, from positions about `stride` apart in weight. The gaps vary, so as not to
/// follow a period of the data.
fn probes(corpus: Corpus<'_>, stride: f64) -> Vec<&[Symbol]> {
    let (mut probes, mut ahead, mut jitter) = (Vec::new(), 0.0, 0.0);
    for trace in corpus.traces() {
        let span = (trace.symbols.len() + 1) as f64 * trace.weight;
        while ahead < span {
            let step = ((ahead / trace.weight) as usize).min(trace.symbols.len());
            probes.push(&trace.symbols[step..]);
            jitter += std::f64::consts::GOLDEN_RATIO - 1.0;
            jitter -= if jitter >= 1.0 { 1.0 } else { 0.0 };
            ahead += if stride > 1.0 { stride * (0.5 + jitter) } else { 1.0 };
        }
        ahead -= span;
    }
    probes
}
