//! The models and learners that the tests share.

use std::cell::RefCell;

use pdfa_core::internal::targets::{Family, nicaud};
use pdfa_core::{Alphabet, Distribution, Pdfa, Symbol, seeded};
use pdfa_omit_zero::{Config, Extraction, Fidelity, Learner, extract_automaton};
use pdfa_oracles::budget::Budget;
use pdfa_oracles::{
    LanguageModel, ModelError, PrefixTrie, Query, SampledEquivalence, StandardPartition,
};
use rand::RngExt;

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

pub fn within(budget: Budget) -> Config {
    Config { budget, ..Config::default() }
}

pub fn queries(most: usize) -> Budget {
    Budget { queries: Some(most), ..Budget::default() }
}

pub fn states(most: usize) -> Budget {
    Budget { states: Some(most), ..Budget::default() }
}

/// A whole run under the exact partition, with exact equivalence queries.
pub fn exactly(target: &Pdfa, budget: Budget) -> Extraction {
    extract_automaton(target, partition("exact"), within(budget)).unwrap()
}

/// A learner under the exact partition, with sampled equivalence queries.
pub fn sampling<'m>(model: impl LanguageModel + 'm, budget: Budget) -> Learner<'m> {
    Learner::new(model, partition("exact"), SampledEquivalence::default(), within(budget)).unwrap()
}

/// Runs a learner, and measures its result with about this many queries.
pub fn measure(mut learner: Learner<'_>, queries: usize, seed: u64) -> (Extraction, Fidelity) {
    let result = learner.run().unwrap();
    let fidelity = Fidelity::against_model(
        &result.model,
        learner.into_cache(),
        queries,
        &Default::default(),
        seed,
    );
    (result, fidelity.unwrap())
}

/// A model whose answers to a batch of prefixes come from a function.
struct Answering<F>(Alphabet, F);

impl<F: FnMut(Vec<Vec<Symbol>>) -> Vec<Option<Distribution>>> LanguageModel for Answering<F> {
    fn alphabet(&self) -> &Alphabet {
        &self.0
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        "a function".to_owned()
    }

    fn evaluate(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        Ok(self.1(queries.iter().map(|query| trie.symbols(query.prefix)).collect()))
    }
}

/// A target that takes down each batch of prefixes that it is asked about. They must be defined.
pub fn spy(target: &Pdfa, batches: &RefCell<Vec<Vec<Vec<Symbol>>>>) -> impl LanguageModel {
    Answering(target.alphabet().clone(), |batch: Vec<Vec<Symbol>>| {
        batches.borrow_mut().push(batch.clone());
        let states = batch.iter().map(|prefix| target.state_after(prefix).expect("it is defined"));
        states.map(|state| Some(target.distribution(state))).collect()
    })
}

/// A model in which every prefix has a distribution of its own, like a neural one.
pub fn babbler<T: AsRef<[u8]>>(tokens: &[T]) -> impl LanguageModel + use<T> {
    let alphabet = Alphabet::from_texts(tokens);
    Answering(alphabet.clone(), move |batch: Vec<Vec<Symbol>>| {
        let answer = |prefix: &Vec<Symbol>| {
            let mix = |seed: u64, symbol: &Symbol| seed.wrapping_mul(31) ^ symbol.index() as u64;
            let mut random = seeded(prefix.iter().fold(1, mix));
            let mut weight = || random.random_range(0.1..1.0f64).powi(3);
            Distribution::from_weights(3.0 * weight(), alphabet.symbols().map(|s| (s, weight())))
        };
        batch.iter().map(answer).collect()
    })
}
