//! An automaton as a language model.

use std::borrow::Borrow;

use pdfa_core::{Alphabet, Distribution, Pdfa, StateId};

use super::guide::Guide;
use super::{LanguageModel, ModelError, PrefixId, PrefixMap, PrefixTrie, Query, fingerprint};

/// A [`Pdfa`], owned or borrowed, as a [`LanguageModel`]. It follows zero-probability edges too.
pub struct AutomatonModel<P> {
    model: P,
    /// `None` once a prefix has left the automaton.
    states: PrefixMap<Option<StateId>>,
    guide: Option<Box<dyn Guide>>,
}

impl<P: Borrow<Pdfa>> AutomatonModel<P> {
    /// Wraps an automaton.
    pub fn new(model: P) -> Self {
        Self { states: PrefixMap::new(Some(model.borrow().initial())), model, guide: None }
    }

    /// Declares the guide that [`constrain`](crate::guide::constrain) built the automaton under, so that
    /// a learner that ends on a budget keeps to it too.
    pub fn keeping_to(self, guide: Option<Box<dyn Guide>>) -> Self {
        Self { guide, ..self }
    }

    /// The state after a prefix, if the automaton has the edges for it.
    pub(crate) fn state(&mut self, prefixes: &PrefixTrie, prefix: PrefixId) -> Option<StateId> {
        let model = self.model.borrow();
        let Ok(state) =
            self.states.get::<std::convert::Infallible>(prefixes, prefix, |state, symbol| {
                Ok(state.and_then(|state| model.step(state, symbol)).map(|edge| edge.target))
            });
        state
    }
}

impl<P: Borrow<Pdfa>> LanguageModel for AutomatonModel<P> {
    fn alphabet(&self) -> &Alphabet {
        self.model.borrow().alphabet()
    }

    fn separator(&self) -> &str {
        self.model.borrow().separator()
    }

    fn identity(&self) -> String {
        format!("automaton {}", fingerprint(self.model.borrow().to_json()))
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let states: Vec<_> =
            queries.iter().map(|query| self.state(prefixes, query.prefix)).collect();
        Ok(states.into_iter().map(|state| Some(self.model.borrow().distribution(state?))).collect())
    }

    fn answer_keys(&mut self, prefixes: &PrefixTrie, batch: &[PrefixId]) -> Vec<Option<usize>> {
        // Reading the rows in a loop of their own lets the cache misses of a large model overlap.
        let parents = batch.iter().filter_map(|&prefix| prefixes.split_last(prefix));
        let sources: Vec<_> = parents.filter_map(|step| self.state(prefixes, step.0)).collect();
        for source in sources {
            let edges = self.model.borrow().edges(source);
            std::hint::black_box((edges.first().copied(), edges.last().copied()));
        }
        batch.iter().map(|&prefix| self.state(prefixes, prefix).map(StateId::index)).collect()
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        Some(&mut **self.guide.as_mut()?)
    }
}
