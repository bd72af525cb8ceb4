//! Temperature, top-k and top-p.

use pdfa_core::Distribution;

pub use crate::language_model::decoding::Decoding;
use crate::language_model::{Probabilities, Prompt, pick_probabilities, same_symbols_as};
use crate::{Guide, LanguageModel, ModelError, PrefixTrie, Query};

/// A model under a [`Decoding`]. To have a guide apply first, wrap the guided model.
pub struct Decoded<M> {
    model: M,
    decoding: Decoding,
}

impl<M: LanguageModel> Decoded<M> {
    /// Wraps a model.
    pub fn new(model: M, decoding: Decoding) -> Self {
        Self { model, decoding }
    }
}

impl<M: LanguageModel> LanguageModel for Decoded<M> {
    same_symbols_as!(model);

    fn identity(&self) -> String {
        let (temperature, top_p) =
            (self.decoding.temperature(), self.decoding.top_p().unwrap_or(1.0));
        let top_k = self.decoding.top_k().map_or("off".to_owned(), |k| k.to_string());
        format!(
            "{}, temperature {temperature}, top-k {top_k}, top-p {top_p}",
            self.model.identity()
        )
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        // Which outcomes a cut keeps depends on all of them, not only on those that the caller wants.
        let cuts = self.decoding.cuts();
        let widen = |query: &Query<'_>| query.prefix.into();
        let whole: Vec<_> = queries.iter().map(widen).collect();
        let answers = self.model.evaluate(prefixes, if cuts { &whole } else { queries })?;
        Ok(answers.into_iter().map(|answer| Some(self.decoding.apply(answer?))).collect())
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        if self.decoding.is_plain() {
            self.model.probabilities(prefixes, queries, temperature)
        } else {
            pick_probabilities(self, prefixes, queries, temperature)
        }
    }

    fn is_partial(&self) -> bool {
        self.decoding.is_plain() && self.model.is_partial()
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.model.set_prompt(prompt)
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        self.model.guide()
    }
}
