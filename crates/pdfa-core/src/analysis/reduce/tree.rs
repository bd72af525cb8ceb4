//! The traces as a prefix tree of bounded size.

use hashbrown::HashMap;
use rand::RngExt;

use crate::internal::Groups;
use crate::job::checkpoint;
use crate::{Random, Symbol, define_id};

/// The tree has about this many nodes at most. A few dozen states are settled by far less.
const MAX_NODES: usize = 60_000;

/// The table of transitions has at most this many cells. Past that, the rarest symbols share a
/// column, and so a target.
const MAX_CELLS: usize = 1 << 20;

/// Weights are whole multiples of this, so that adding and subtracting them is exact.
const WEIGHT_UNIT: f64 = 1.0 / 16.0;

/// The most weight in all, for the same reason.
const MAX_WEIGHT: f64 = 1e12;

define_id! {
    /// A prefix. Nodes are numbered level by level, so a parent comes before its children.
    pub struct Node
}

define_id! {
    /// An outcome, as a column of the table of transitions.
    pub struct Column
}

/// The empty prefix.
pub const ROOT: Node = Node::new(0);
/// The column of stopping.
pub const STOP: Column = Column::new(0);

/// A trace, or the start of one.
#[derive(Clone, Copy)]
pub struct Path<'a> {
    pub symbols: &'a [Symbol],
    pub weight: f64,
    pub stops: bool,
}

impl<'a> Path<'a> {
    pub fn whole(symbols: &'a [Symbol], weight: f64) -> Self {
        Self { symbols, weight, stops: true }
    }
}

/// What the tree knows of a prefix.
#[derive(Clone, Copy)]
pub struct Prefix {
    pub parent: Node,
    /// Its last symbol, and that symbol's column. The root's mean nothing.
    pub symbol: Symbol,
    pub column: Column,
    /// The weight of the traces that begin with it, and of those that end there.
    pub weight: f64,
    pub stops: f64,
    children: (Node, Node),
}

pub struct PrefixTree {
    prefixes: Vec<Prefix>,
    /// The nodes that end in each column's symbols, parents first.
    pub by_column: Groups<Node>,
    pub columns: HashMap<Symbol, Column>,
}

impl PrefixTree {
    pub fn new<'a>(
        paths: impl Iterator<Item = Path<'a>> + Clone,
        states: usize,
        random: &mut Random,
    ) -> Self {
        let mut prefixes = grow(&thin(paths, random));
        let mut weights = HashMap::<Symbol, f64>::new();
        prefixes[1..]
            .iter()
            .for_each(|node| *weights.entry(node.symbol).or_default() += node.weight);
        let mut symbols: Vec<_> = weights.into_iter().collect();
        symbols.sort_by(|a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        let last = symbols.len().min(MAX_CELLS / (states + 1));
        let columns: HashMap<_, _> = (symbols.iter().zip(1..))
            .map(|(&(symbol, _), rank)| (symbol, Column::new(last.min(rank))))
            .collect();
        prefixes[1..].iter_mut().for_each(|node| node.column = columns[&node.symbol]);
        let nodes =
            (1..prefixes.len()).map(|node| (prefixes[node].column.index(), Node::new(node)));
        Self { by_column: Groups::new(last + 1, nodes), prefixes, columns }
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node> + Clone + use<> {
        (0..self.prefixes.len()).map(Node::new)
    }

    pub fn column_count(&self) -> usize {
        self.by_column.key_count()
    }

    #[inline]
    pub fn children(&self, node: Node) -> impl Iterator<Item = Node> + use<> {
        let (first, end) = self[node].children;
        (first.index()..end.index()).map(Node::new)
    }
}

impl std::ops::Index<Node> for PrefixTree {
    type Output = Prefix;

    #[inline]
    fn index(&self, node: Node) -> &Prefix {
        &self.prefixes[node]
    }
}

/// A random part of the paths whose tree is small enough, sorted. It is as if each trace were kept
/// with one probability, the highest that fits: heavy paths all stay, with less weight.
fn thin<'a>(paths: impl Iterator<Item = Path<'a>> + Clone, random: &mut Random) -> Vec<Path<'a>> {
    let paths = paths.filter(|path| path.weight > 0.0).map(|path| {
        let symbols = &path.symbols[..path.symbols.len().min(MAX_NODES)];
        Path { symbols, stops: path.stops && symbols.len() == path.symbols.len(), ..path }
    });
    // A path stays if the probability is above its threshold.
    let mut paths: Vec<_> =
        paths.map(|path| (random.random::<f64>() / path.weight, path)).collect();
    let total: f64 = paths.iter().map(|(_, path)| path.weight).sum();
    let mut share = f64::min(1.0, MAX_WEIGHT / total);
    if paths.len() > MAX_NODES {
        share = share.min(paths.select_nth_unstable_by(MAX_NODES, |a, b| a.0.total_cmp(&b.0)).1.0);
        paths.truncate(MAX_NODES);
    }
    paths.sort_by_key(|(_, path)| path.symbols);
    let mut is_whole = share == 1.0;
    loop {
        checkpoint();
        let nodes = count_nodes(paths.iter().map(|(_, path)| path.symbols));
        if nodes <= MAX_NODES {
            break;
        }
        let mut thresholds: Vec<_> = paths.iter().map(|path| path.0).collect();
        let keep = (paths.len() * MAX_NODES / nodes).min(paths.len() * 9 / 10).max(1);
        share = share.min(*thresholds.select_nth_unstable_by(keep, f64::total_cmp).1);
        let highest = thresholds[..keep].iter().copied().fold(0.0, f64::max);
        paths.retain(|path| path.0 <= highest);
        is_whole = false;
    }
    let weigh = |weight: f64| if is_whole { weight } else { (weight * share).max(1.0) };
    let round = |weight: f64| (weight / WEIGHT_UNIT).round().max(1.0) * WEIGHT_UNIT;
    paths.iter().map(|&(_, path)| Path { weight: round(weigh(path.weight)), ..path }).collect()
}

/// The number of distinct prefixes of sorted traces, the empty one aside.
fn count_nodes<'a>(traces: impl Iterator<Item = &'a [Symbol]>) -> usize {
    let mut last: &[Symbol] = &[];
    let new_nodes = |trace: &'a [Symbol]| {
        let shared = trace.iter().zip(last).take_while(|(a, b)| a == b).count();
        last = trace;
        trace.len() - shared
    };
    traces.map(new_nodes).sum()
}

/// The tree of sorted paths, in which the paths through one node are a range.
fn grow(paths: &[Path<'_>]) -> Vec<Prefix> {
    let node = |parent, symbol, paths: &[Path<'_>]| Prefix {
        parent,
        symbol,
        column: STOP,
        weight: paths.iter().map(|path| path.weight).sum(),
        stops: 0.0,
        children: (ROOT, ROOT),
    };
    let mut prefixes = vec![node(ROOT, Symbol::new(0), paths)];
    let mut through = vec![(0, paths)];
    let mut at = 0;
    while let Some(&(depth, paths)) = through.get(at) {
        checkpoint();
        let first = Node::new(prefixes.len());
        for run in paths.chunk_by(|a, b| a.symbols.get(depth) == b.symbols.get(depth)) {
            if let Some(&symbol) = run[0].symbols.get(depth) {
                prefixes.push(node(Node::new(at), symbol, run));
                through.push((depth + 1, run));
            } else {
                prefixes[at].stops = run.iter().filter(|p| p.stops).map(|p| p.weight).sum();
            }
        }
        prefixes[at].children = (first, Node::new(prefixes.len()));
        at += 1;
    }
    prefixes
}
