//! Slow definitions that share no code with the learner.

use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use pdfa_core::internal::targets::{Family, nicaud};
use pdfa_core::{Alphabet, Distribution, Pdfa, StateId, Symbol};
use pdfa_oracles::{
    AutomatonModel, LanguageModel, ModelError, Partition, PrefixTrie, Query, StandardPartition,
};

pub fn partition(name: &str) -> StandardPartition {
    name.parse().unwrap()
}

pub fn targets(states: usize, seeds: u64) -> impl Iterator<Item = Pdfa> {
    (0..seeds).flat_map(move |seed| {
        let symbols = 2 + seed as usize % 5;
        let families = Family::ALL.map(|family| family.generate(states, symbols, seed));
        families.into_iter().chain([nicaud(states, symbols, 0.8, seed)])
    })
}

pub type Class = (bool, Vec<Symbol>, Vec<u64>);

pub fn class(model: &Pdfa, state: StateId, partition: StandardPartition) -> Class {
    let (next, mut key) = (model.distribution(state), Vec::new());
    partition.write_key(&next, &mut key);
    (next.stop() > 0.0, next.next().iter().map(|entry| entry.0).collect(), key)
}

/// The number of states of the quotient, by Moore's refinement.
pub fn quotient_size(model: &Pdfa, partition: StandardPartition) -> usize {
    let states = model.reachable();
    let mut blocks: BTreeMap<StateId, usize> = states.iter().map(|&state| (state, 0)).collect();
    let mut count = 0;
    loop {
        let mut numbers = BTreeMap::new();
        let refine = |&state: &StateId| {
            let successors: Vec<_> =
                model.row(state).iter().map(|edge| blocks[&edge.target]).collect();
            let unused = numbers.len();
            (state, *numbers.entry((class(model, state, partition), successors)).or_insert(unused))
        };
        blocks = states.iter().map(refine).collect();
        if std::mem::replace(&mut count, numbers.len()) == numbers.len() {
            return count;
        }
    }
}

pub fn are_equivalent(left: &Pdfa, right: &Pdfa, partition: StandardPartition) -> bool {
    let (mut pending, mut seen) = (vec![(left.initial(), right.initial())], BTreeSet::new());
    while let Some((p, q)) = pending.pop() {
        if class(left, p, partition) != class(right, q, partition) {
            return false;
        }
        let pairs = left.row(p).into_iter().zip(right.row(q)).map(|(a, b)| (a.target, b.target));
        pending.extend(pairs.filter(|&pair| seen.insert(pair)));
    }
    true
}

/// A target that takes down each batch of prefixes that it is asked about.
pub struct Spy<'a> {
    model: AutomatonModel<&'a Pdfa>,
    batches: &'a RefCell<Vec<Vec<Vec<Symbol>>>>,
}

impl<'a> Spy<'a> {
    pub fn new(target: &'a Pdfa, batches: &'a RefCell<Vec<Vec<Vec<Symbol>>>>) -> Self {
        Self { model: AutomatonModel::new(target), batches }
    }
}

impl LanguageModel for Spy<'_> {
    fn alphabet(&self) -> &Alphabet {
        self.model.alphabet()
    }

    fn identity(&self) -> String {
        self.model.identity()
    }

    fn evaluate(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        self.batches
            .borrow_mut()
            .push(queries.iter().map(|query| trie.symbols(query.prefix)).collect());
        self.model.evaluate(trie, queries)
    }
}

/// A model of characters in which every prefix has a distribution of its own, like a neural one.
pub struct Babbler(pub Alphabet);

impl Babbler {
    pub fn new(characters: &str) -> Self {
        Self(Alphabet::new(characters.chars().map(String::from)).unwrap())
    }
}

impl LanguageModel for Babbler {
    fn alphabet(&self) -> &Alphabet {
        &self.0
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        "babbler".to_owned()
    }

    fn evaluate(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let answer = |query: &Query<'_>| {
            let symbols = trie.symbols(query.prefix);
            let seed = symbols
                .iter()
                .fold(1u64, |seed, symbol| seed.wrapping_mul(31) ^ symbol.index() as u64);
            let mut random = pdfa_core::seeded(seed);
            let mut weight = || rand::RngExt::random_range(&mut random, 0.1..1.0f64).powi(3);
            Distribution::from_weights(
                3.0 * weight(),
                self.0.symbols().map(|symbol| (symbol, weight())),
            )
        };
        Ok(queries.iter().map(answer).collect())
    }
}
