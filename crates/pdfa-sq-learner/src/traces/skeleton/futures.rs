//! What happens after each position, as a leaf of one small tree.
//!
//! The tree is a trie of the next few outcomes. Only frequent strings are extended, so it is deep
//! on predictable data and shallow on noisy data, and its size does not grow with the alphabet.
//! A second kind of tree branches first on the number of symbols that remain.

use std::collections::BinaryHeap;

use pdfa_core::{Symbol, define_id};

use crate::traces::constants::futures::*;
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

/// A position, as the rest of its trace, and the weight that it stands for.
type Probe<'a> = (&'a [Symbol], f64);

impl Futures {
    pub fn new(corpus: Corpus<'_>) -> Self {
        Self::from_tree(corpus, Tree::grow(corpus, false))
    }

    /// Futures that begin with the number of symbols that remain.
    pub fn by_length(corpus: Corpus<'_>) -> Self {
        Self::from_tree(corpus, Tree::grow(corpus, true))
    }

    fn from_tree(corpus: Corpus<'_>, tree: Tree) -> Self {
        let mut leaves = Vec::with_capacity(corpus.positions());
        for trace in corpus.whole().traces().map(|trace| trace.symbols) {
            leaves.extend((0..=trace.len()).map(|step| tree.leaf(&trace[step..]).index() as u16));
        }
        Self { nodes: tree.nodes, leaves }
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

struct Tree {
    /// The branch for each symbol.
    classes: Vec<u8>,
    /// The last branch, which is for stopping.
    stop: usize,
    /// Whether the root branches on the remaining length.
    by_length: bool,
    nodes: Vec<Future>,
    children: Vec<FutureId>,
}

impl Tree {
    fn grow(corpus: Corpus<'_>, by_length: bool) -> Self {
        let (mut counts, mut stops) = (vec![0.0; corpus.symbol_kinds()], 0.0);
        for trace in corpus.traces() {
            trace.symbols.iter().for_each(|&symbol| counts[symbol] += trace.weight);
            stops += trace.weight;
        }
        let total = stops + counts.iter().sum::<f64>();
        let stop = counts.len().min(MAX_CLASSES);
        let root = Future { parent: ROOT, depth: 0, is_leaf: true, row: 0, share: 1.0 };
        let mut tree = Self {
            classes: classes(&counts),
            stop,
            by_length,
            nodes: vec![root],
            children: Vec::new(),
        };

        let stride = (total / PROBES).max(1.0);
        let mut probes_at = vec![probes(corpus, stride)];
        let mut open = BinaryHeap::from([(u64::MAX, ROOT)]);
        let least = MIN_COUNT.max(total * MIN_SHARE);
        if by_length {
            open.clear();
            let mut parts = vec![Vec::new(); MAX_LENGTH + 1];
            for probe in std::mem::take(&mut probes_at[ROOT]) {
                parts[probe.0.len().min(MAX_LENGTH)].push(probe);
            }
            let weights = remaining_lengths(corpus);
            tree.branch(ROOT, &weights, 0.5);
            probes_at.resize(tree.nodes.len(), Vec::new());
            for (length, part) in parts.into_iter().enumerate().skip(1) {
                if weights[length] >= MIN_COUNT.max(stride) {
                    probes_at[tree.child(ROOT, length)] = part;
                    open.push((weights[length] as u64, tree.child(ROOT, length)));
                }
            }
        }
        let max_nodes = if by_length { MAX_NODES_BY_LENGTH } else { MAX_NODES };
        while let Some((_, node)) = open.pop().filter(|_| tree.nodes.len() < max_nodes) {
            let mut parts = vec![Vec::new(); stop + 1];
            let mut weights = vec![0.0; stop + 1];
            for (rest, weight) in std::mem::take(&mut probes_at[node]) {
                let class = tree.class(rest.first());
                parts[class].push((rest.get(1..).unwrap_or_default(), weight));
                weights[class] += weight;
            }
            if node == ROOT {
                weights.fill(0.0);
                weights[stop] = stops;
                for (&class, count) in tree.classes.iter().zip(&counts) {
                    weights[usize::from(class)] += count;
                }
            }
            // Below the root the weights come from probes, and one probe is no evidence.
            tree.branch(node, &weights, if node == ROOT { 0.5 } else { 1.5 * stride });
            probes_at.resize(tree.nodes.len(), Vec::new());
            for (class, part) in parts.into_iter().enumerate().take(stop) {
                let child = tree.child(node, class);
                if weights[class] >= least && tree.nodes[child].depth < MAX_DEPTH {
                    probes_at[child] = part;
                    open.push((weights[class] as u64, child));
                }
            }
        }
        tree
    }

    /// Gives a leaf a child for each class heavier than `rare`, and one for all the others.
    fn branch(&mut self, node: FutureId, weights: &[f64], rare: f64) {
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

    #[inline]
    fn class(&self, symbol: Option<&Symbol>) -> usize {
        symbol.map_or(self.stop, |&symbol| usize::from(self.classes[symbol]))
    }

    #[inline]
    fn child(&self, node: FutureId, class: usize) -> FutureId {
        self.children[self.nodes[node].row as usize + class]
    }

    fn leaf(&self, rest: &[Symbol]) -> FutureId {
        let mut node =
            if self.by_length { self.child(ROOT, rest.len().min(MAX_LENGTH)) } else { ROOT };
        let mut rest = rest.iter();
        while !self.nodes[node].is_leaf {
            node = self.child(node, self.class(rest.next()));
        }
        node
    }
}

/// The weight of the positions with each remaining length.
fn remaining_lengths(corpus: Corpus<'_>) -> Vec<f64> {
    let mut weights = vec![0.0; MAX_LENGTH + 1];
    for trace in corpus.traces() {
        (0..=trace.symbols.len()).for_each(|rest| weights[rest.min(MAX_LENGTH)] += trace.weight);
    }
    weights
}

/// The most frequent symbols get a class each, and the others are dealt out over the classes left.
fn classes(counts: &[f64]) -> Vec<u8> {
    const OWN: usize = MAX_CLASSES / 2;
    let mut by_count: Vec<usize> = (0..counts.len()).collect();
    by_count.sort_by(|&a, &b| counts[b].total_cmp(&counts[a]));
    let mut classes = vec![0; counts.len()];
    for (rank, symbol) in by_count.into_iter().enumerate() {
        classes[symbol] = rank.min(OWN + rank.saturating_sub(OWN) % (MAX_CLASSES - OWN)) as u8;
    }
    classes
}

/// Positions about `stride` apart in weight. The gaps vary, so as not to follow a period of the data.
fn probes(corpus: Corpus<'_>, stride: f64) -> Vec<Probe<'_>> {
    let (mut probes, mut ahead, mut jitter) = (Vec::new(), 0.0, 0.0);
    for trace in corpus.traces() {
        let span = (trace.symbols.len() + 1) as f64 * trace.weight;
        while ahead < span {
            let step = ((ahead / trace.weight) as usize).min(trace.symbols.len());
            probes.push((&trace.symbols[step..], stride));
            jitter += std::f64::consts::GOLDEN_RATIO - 1.0;
            jitter -= if jitter >= 1.0 { 1.0 } else { 0.0 };
            ahead += if stride > 1.0 { stride * (0.5 + jitter) } else { 1.0 };
        }
        ahead -= span;
    }
    probes
}
