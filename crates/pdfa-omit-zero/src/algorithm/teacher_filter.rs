//! The wrapper that makes the paper's Teacher-Filter baseline of QNT.

use std::rc::Rc;

use pdfa_core::{Alphabet, Distribution, Symbol};
use pdfa_oracles::language_model::{PrefixId, Probabilities};
use pdfa_oracles::{Guide, LanguageModel, ModelError, PrefixTrie, Query};

/// Answers that nothing can follow an undefined prefix, without asking the model. It must be asked
/// about a prefix before that prefix's extensions, as a cache does.
pub(crate) struct Filtered<M> {
    model: M,
    /// The symbols that can follow each prefix so far.
    supports: Vec<Option<Rc<[Symbol]>>>,
}

impl<M: LanguageModel> Filtered<M> {
    pub fn new(model: M) -> Self {
        Self { model, supports: Vec::new() }
    }

    fn is_defined(&self, trie: &PrefixTrie, prefix: PrefixId) -> bool {
        trie.split_last(prefix).is_none_or(|(parent, symbol)| {
            let support = self.supports.get(parent.index()).and_then(Option::as_ref);
            support.is_some_and(|support| support.binary_search(&symbol).is_ok())
        })
    }

    /// Puts only the defined queries to `ask`, and notes the `next` symbols of its answers.
    fn filter<A: Default>(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
        ask: impl FnOnce(&mut M, &[Query<'_>]) -> Result<Vec<A>, ModelError>,
        next: fn(&A) -> &[(Symbol, f64)],
    ) -> Result<Vec<A>, ModelError> {
        let places: Vec<_> =
            (0..queries.len()).filter(|&at| self.is_defined(trie, queries[at].prefix)).collect();
        let defined: Vec<_> = places.iter().map(|&at| queries[at]).collect();
        let mut answers: Vec<A> = queries.iter().map(|_| A::default()).collect();
        self.supports.resize(trie.prefix_count(), None);
        for (at, answer) in places.into_iter().zip(ask(&mut self.model, &defined)?) {
            let support = next(&answer).iter().map(|entry| entry.0).collect();
            (self.supports[queries[at].prefix.index()], answers[at]) = (Some(support), answer);
        }
        Ok(answers)
    }
}

impl<M: LanguageModel> LanguageModel for Filtered<M> {
    fn alphabet(&self) -> &Alphabet {
        self.model.alphabet()
    }

    fn separator(&self) -> &str {
        self.model.separator()
    }

    fn identity(&self) -> String {
        self.model.identity()
    }

    fn evaluate(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let ask = |model: &mut M, defined: &[Query<'_>]| model.evaluate(trie, defined);
        self.filter(trie, queries, ask, |answer| answer.as_ref().map_or(&[], Distribution::next))
    }

    fn probabilities(
        &mut self,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        let ask =
            |model: &mut M, defined: &[Query<'_>]| model.probabilities(trie, defined, temperature);
        self.filter(trie, queries, ask, |answer| &answer.next)
    }

    fn is_partial(&self) -> bool {
        self.model.is_partial()
    }

    fn inner_queries(&self) -> usize {
        self.model.inner_queries()
    }

    fn limit_inner_queries(&mut self, most: usize) {
        self.model.limit_inner_queries(most);
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        self.model.guide()
    }
}
