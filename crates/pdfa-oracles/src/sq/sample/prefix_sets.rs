//! A sample's traces, sorted into the prefix sets of a graph as that grows.

use hashbrown::{HashMap, HashSet};
use pdfa_core::{StateId, Symbol, TransitionGraph};

use crate::sq::graph_changes::{Change, LastGraph};
use crate::sq::{Event, Prefixes};

/// Equal suffixes have equal ids.
type SuffixId = u32;

const EMPTY: SuffixId = 0;

/// What is left of one of the distinct traces.
#[derive(Clone, Copy, Debug)]
struct Rest {
    trace: u32,
    suffix: SuffixId,
}

/// The traces that start with a prefix in one set.
#[derive(Clone, Debug, Default)]
struct Group {
    rests: Vec<Rest>,
    total: u64,
    /// The suffixes of the first `tallied` rests, counted.
    counts: HashMap<SuffixId, u64>,
    tallied: usize,
    /// At k, the suffixes whose count has been from 2ᵏ to just under twice that.
    by_magnitude: Vec<Vec<SuffixId>>,
}

#[derive(Clone, Debug)]
pub(super) struct PrefixSets {
    /// Each distinct trace, as a suffix, with its count.
    traces: Vec<(SuffixId, u64)>,
    /// Each suffix's first symbol and the suffix after it, from id 1 on.
    links: Vec<(Symbol, SuffixId)>,
    /// The number of traces of each length.
    lengths: HashMap<u64, u64>,
    last_graph: LastGraph,
    groups: HashMap<Prefixes, Group>,
    /// The traces and the states that they have reached.
    reached: HashSet<(u32, StateId)>,
}

impl PrefixSets {
    pub fn new<'a>(sample: impl Iterator<Item = (&'a [Symbol], u64)>) -> Self {
        let (mut traces, mut links, mut lengths) = (Vec::new(), Vec::new(), HashMap::new());
        let mut ids = HashMap::new();
        for (trace, count) in sample {
            let whole = trace.iter().rfold(EMPTY, |rest, &symbol| {
                *ids.entry((symbol, rest)).or_insert_with(|| {
                    links.push((symbol, rest));
                    links.len() as SuffixId
                })
            });
            traces.push((whole, count));
            *lengths.entry(trace.len() as u64).or_default() += count;
        }
        let (last_graph, groups, reached) = Default::default();
        Self { traces, links, lengths, last_graph, groups, reached }
    }

    /// Brings the groups up to date. While the graph only grows, each symbol is read once.
    pub fn follow(&mut self, graph: &TransitionGraph) {
        match self.last_graph.update(graph) {
            None => {}
            Some(Change::Grown(edges)) => {
                for (source, symbol, target) in edges {
                    let parked = self.groups.remove(&Prefixes::Leaving(source, symbol));
                    for rest in parked.map_or(Vec::new(), |group| group.rests) {
                        self.walk(graph, target, rest);
                    }
                }
            }
            Some(Change::Replaced) => {
                self.groups.clear();
                self.reached.clear();
                for trace in 0..self.traces.len() {
                    let whole = Rest { trace: trace as u32, suffix: self.traces[trace].0 };
                    self.walk(graph, TransitionGraph::INITIAL, whole);
                }
            }
        }
    }

    fn walk(&mut self, graph: &TransitionGraph, mut state: StateId, mut rest: Rest) {
        loop {
            let first_time = self.reached.insert((rest.trace, state));
            if first_time {
                self.join(Prefixes::Reaching(state), rest);
            }
            let Some(link) = rest.suffix.checked_sub(1) else { return };
            let (symbol, suffix) = self.links[link as usize];
            rest.suffix = suffix;
            if first_time {
                self.join(Prefixes::Through(state, symbol), rest);
            }
            match graph.target(state, symbol) {
                Some(target) => state = target,
                None => return self.join(Prefixes::Leaving(state, symbol), rest),
            }
        }
    }

    fn join(&mut self, prefixes: Prefixes, rest: Rest) {
        let group = self.groups.entry(prefixes).or_default();
        group.rests.push(rest);
        group.total += self.traces[rest.trace as usize].1;
    }

    /// The number of traces in an event.
    pub fn count(&mut self, event: Event) -> u64 {
        match event {
            Event::LongerThan(limit) => {
                self.lengths.iter().filter(|entry| *entry.0 > limit).map(|entry| entry.1).sum()
            }
            Event::StartsWith(prefixes) => {
                self.groups.get(&prefixes).map_or(0, |group| group.total)
            }
            Event::EndsOnReaching(state) => {
                self.tally(Prefixes::Reaching(state)).map_or(0, |group| group.count(EMPTY))
            }
        }
    }

    fn tally(&mut self, prefixes: Prefixes) -> Option<&Group> {
        let group = self.groups.get_mut(&prefixes)?;
        for rest in &group.rests[group.tallied..] {
            let count = group.counts.entry(rest.suffix).or_default();
            let before = count.checked_ilog2();
            *count += self.traces[rest.trace as usize].1;
            if before != Some(count.ilog2()) {
                let magnitude = count.ilog2() as usize;
                group.by_magnitude.resize(group.by_magnitude.len().max(magnitude + 1), Vec::new());
                group.by_magnitude[magnitude].push(rest.suffix);
            }
        }
        group.tallied = group.rests.len();
        Some(group)
    }

    /// The largest difference between a suffix's shares of two groups, unless one is empty.
    pub fn distance(&mut self, sets: [Prefixes; 2]) -> Option<f64> {
        self.tally(sets[0])?;
        self.tally(sets[1])?;
        let [left, right] = sets.map(|prefixes| &self.groups[&prefixes]);
        let mut largest: f64 = 0.0;
        // Suffixes come from common to rare, until they are too rare to differ by more.
        for depth in 1..=u64::BITS as usize {
            for group in [left, right] {
                let Some(magnitude) = group.by_magnitude.len().checked_sub(depth) else { continue };
                if ((2 << magnitude) - 1u64) as f64 > largest * group.total as f64 {
                    for &suffix in &group.by_magnitude[magnitude] {
                        largest = largest.max((left.share(suffix) - right.share(suffix)).abs());
                    }
                }
            }
        }
        Some(largest)
    }
}

impl Group {
    fn count(&self, suffix: SuffixId) -> u64 {
        self.counts.get(&suffix).copied().unwrap_or(0)
    }

    fn share(&self, suffix: SuffixId) -> f64 {
        self.count(suffix) as f64 / self.total as f64
    }
}
