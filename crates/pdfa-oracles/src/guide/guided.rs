//! A model under a guide.

use std::sync::Arc;

use pdfa_core::{Distribution, Symbol};

use super::{Guide, GuideRow, GuideState};
use crate::language_model::{Allowed, PrefixMap, Probabilities, Prompt, Then, same_symbols_as};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// Stands for a probability of which only an upper bound is known.
const UNKNOWN: f64 = 1e-300;

/// A model whose weights a guide multiplies.
///
/// If the model has zeros, a prefix may be left with no way on, which is an error when it is
/// met. For an automaton, [`constrain`](super::constrain) prunes those beforehand.
pub struct Guided<'g, M> {
    model: M,
    guide: Box<dyn Guide + 'g>,
    /// `None` once a prefix has left the guide.
    states: PrefixMap<Option<GuideState>>,
    then: Then,
}

type Rows = Vec<Option<Arc<GuideRow>>>;

impl<'g, M: LanguageModel> Guided<'g, M> {
    /// Wraps a model that has no guide yet.
    pub fn new(mut model: M, guide: Box<dyn Guide + 'g>) -> Result<Self, ModelError> {
        if model.guide().is_some() {
            return Err(ModelError::failed("the model has a guide already: join the two into one"));
        }
        Ok(Self { model, guide, states: PrefixMap::new(Some(GuideState::START)), then: Then::End })
    }

    /// Sets what counts as stopping in its [true probabilities](LanguageModel::probabilities).
    pub fn then(self, then: Then) -> Self {
        Self { then, ..self }
    }

    /// What the guide allows after each query's prefix.
    fn rows(&mut self, trie: &PrefixTrie, queries: &[Query<'_>]) -> Result<Rows, ModelError> {
        let row_after = |query: &Query<'_>| {
            let state = self.states.get::<ModelError>(trie, query.prefix, |state, symbol| {
                let Some(state) = state else { return Ok(None) };
                Ok(self.guide.row(state)?.step(symbol).map(|step| step.1))
            })?;
            state.map(|state| self.guide.row(state)).transpose()
        };
        queries.iter().map(row_after).collect()
    }
}

/// The queries that are still within the guide, about only what it allows.
fn narrowed<'r>(queries: &[Query<'_>], rows: &'r Rows) -> Vec<Query<'r>> {
    let narrow = |(query, row): (&Query<'_>, &'r Option<Arc<GuideRow>>)| {
        let row = row.as_ref()?;
        let allowed = Some(Allowed { stop: row.stop > 0.0, symbols: &row.symbols });
        Some(Query { prefix: query.prefix, allowed })
    };
    queries.iter().zip(rows).filter_map(narrow).collect()
}

/// The entries that a row allows, each with the row's weight. Both are in alphabet order.
fn allowed<'a>(
    row: &'a GuideRow,
    entries: &'a [(Symbol, f64)],
) -> impl Iterator<Item = (Symbol, f64, f64)> + 'a {
    let mut at = 0;
    entries.iter().filter_map(move |&(symbol, probability)| {
        if row.symbols.get(at).is_some_and(|&next| next < symbol) {
            at += row.symbols[at..].partition_point(|&other| other < symbol);
        }
        let weight = row.moves.get(at).filter(|_| row.symbols[at] == symbol)?.0;
        at += 1;
        Some((symbol, probability, weight))
    })
}

impl<M: LanguageModel> LanguageModel for Guided<'_, M> {
    same_symbols_as!(model);

    fn identity(&self) -> String {
        format!("{}, {}", self.model.identity(), self.guide.identity())
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let rows = self.rows(prefixes, queries)?;
        let mut answers = self.model.evaluate(prefixes, &narrowed(queries, &rows))?.into_iter();
        let weigh = |row: &Option<Arc<GuideRow>>| {
            let (row, answer) = (row.as_ref()?, answers.next()??);
            let next = allowed(row, answer.next()).map(|(symbol, p, weight)| (symbol, p * weight));
            Distribution::from_weights(row.stop * answer.stop(), next)
        };
        Ok(rows.iter().map(weigh).collect())
    }

    /// The model's true probabilities times the guide's weights. They sum to the chance that the
    /// model keeps to the guide for one more step by itself.
    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        let rows = self.rows(prefixes, queries)?;
        let answers =
            self.then.ask(&mut self.model, prefixes, &narrowed(queries, &rows), temperature)?;
        let mut answers = answers.into_iter();
        let tempered =
            |weight: f64| if weight == 1.0 { 1.0 } else { weight.powf(temperature.recip()) };
        let mut weigh = |row: &Option<Arc<GuideRow>>| {
            let (row, mut answer) = (row.as_ref()?, answers.next()?.folded());
            if answer.total() == 0.0 && answer.open > 0.0 {
                // Nothing is known but what is allowed, which is still no dead end.
                answer.stop = UNKNOWN;
                answer.next = row.symbols.iter().map(|&symbol| (symbol, UNKNOWN)).collect();
            }
            let next = allowed(row, &answer.next).map(|(symbol, p, w)| (symbol, p * tempered(w)));
            answer.next = next.filter(|entry| entry.1 > 0.0).collect();
            answer.stop *= tempered(row.stop);
            answer.open *= tempered(row.moves.iter().map(|step| step.0).fold(row.stop, f64::max));
            Some(answer)
        };
        Ok(rows.iter().map(|row| weigh(row).unwrap_or_default()).collect())
    }

    fn is_partial(&self) -> bool {
        self.model.is_partial()
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.model.set_prompt(prompt)
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        Some(&mut *self.guide)
    }
}
