//! The sets of symbols that occur together in normal traces.

use std::cmp::Reverse;

use hashbrown::{HashMap, HashSet};

use crate::{Sample, Symbol};

/// The sets are kept only if a new one is at most this likely.
const MAX_NOVELTY: f64 = 0.02;
/// And only if they hold at most this many symbols in all.
const MAX_SIZE: usize = 20_000;

#[derive(Clone, Debug, PartialEq)]
pub(super) struct SymbolSets {
    /// The estimated chance that a normal trace has none of these sets.
    pub novelty: f64,
    /// Each is sorted. The most frequent comes first.
    pub sets: Vec<Vec<Symbol>>,
}

impl SymbolSets {
    pub fn of(sample: &Sample) -> Option<Self> {
        let mut fingerprints = Fingerprints::new(sample.alphabet().len());
        let (mut found, mut size) = (HashMap::new(), 0);
        for (trace, count) in sample.iter() {
            let (_, traces) = found.entry(fingerprints.of(trace)).or_insert_with(|| {
                let set = set_of(trace);
                size += set.len();
                (set, 0)
            });
            *traces += count;
            if size > MAX_SIZE {
                return None;
            }
        }
        // Good and Turing's estimate, with one more for what no sample can rule out.
        let seen_once = found.values().filter(|(_, traces)| *traces == 1).count();
        let novelty = (seen_once + 1) as f64 / sample.trace_count() as f64;
        let mut sets: Vec<_> = found.into_values().map(|(set, n)| (Reverse(n), set)).collect();
        sets.sort_unstable();
        let sets = sets.into_iter().map(|(_, set)| set).collect();
        (novelty <= MAX_NOVELTY).then_some(Self { novelty, sets })
    }
}

pub(super) fn set_of(trace: &[Symbol]) -> Vec<Symbol> {
    let mut set = trace.to_vec();
    set.sort_unstable();
    set.dedup();
    set
}

/// Gives a trace 64 bits that depend only on its set of symbols. They are exact up to 64 symbols.
#[derive(Clone, Debug)]
struct Fingerprints {
    /// For each symbol, the last trace that had it.
    last_seen: Vec<u64>,
    traces: u64,
}

impl Fingerprints {
    fn new(symbols: usize) -> Self {
        Self { last_seen: vec![0; symbols], traces: 0 }
    }

    #[inline]
    fn of(&mut self, trace: &[Symbol]) -> u64 {
        if self.last_seen.len() <= 64 {
            return trace.iter().fold(0, |bits, symbol| bits | 1 << (symbol.index() % 64));
        }
        self.traces += 1;
        let hasher = foldhash::quality::FixedState::default();
        trace.iter().fold(0, |sum: u64, symbol| {
            let last_seen = self.last_seen.get_mut(symbol.index());
            let is_new =
                last_seen.is_none_or(|last| std::mem::replace(last, self.traces) != self.traces);
            sum.wrapping_add(u64::from(is_new) * std::hash::BuildHasher::hash_one(&hasher, symbol))
        })
    }
}

/// How a trace's symbols differ from those of the nearest training traces.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SetDifference {
    /// The symbols that they do not have, each with the number of symbols before its first place
    /// in the trace, in that order.
    pub extra: Vec<(usize, Symbol)>,
    /// The symbols that only they have.
    pub missing: Vec<Symbol>,
}

#[derive(Clone, Debug)]
pub(super) struct SetIndex<'a> {
    sets: &'a [Vec<Symbol>],
    known: HashSet<u64>,
    fingerprints: Fingerprints,
}

impl<'a> SetIndex<'a> {
    pub fn new(sets: &'a SymbolSets, symbols: usize) -> Self {
        let mut fingerprints = Fingerprints::new(symbols);
        let known = sets.sets.iter().map(|set| fingerprints.of(set)).collect();
        Self { sets: &sets.sets, known, fingerprints }
    }

    #[inline]
    pub fn contains(&mut self, trace: &[Symbol]) -> bool {
        self.known.contains(&self.fingerprints.of(trace))
    }

    pub fn difference(&self, trace: &[Symbol]) -> Option<SetDifference> {
        let own = set_of(trace);
        let is_own = |symbol: &Symbol| own.binary_search(symbol).is_ok();
        let nearest = self.sets.iter().min_by_key(|set| {
            own.len() + set.len() - 2 * set.iter().filter(|symbol| is_own(symbol)).count()
        })?;
        let mut listed: HashSet<Symbol> = nearest.iter().copied().collect();
        Some(SetDifference {
            extra: trace.iter().copied().enumerate().filter(|&(_, s)| listed.insert(s)).collect(),
            missing: nearest.iter().copied().filter(|symbol| !is_own(symbol)).collect(),
        })
    }
}
