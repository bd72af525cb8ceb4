//! Guides: automata that multiply a model's weights, most often by 0 or 1.

mod pattern;
mod product;
mod prune;
mod weighted;

use std::sync::Arc;

use pdfa_core::{Distribution, Symbol};

pub use pattern::PatternGuide;
pub use product::constrain;
pub use weighted::WeightedGuide;

use crate::budget::Budget;
use crate::language_model::same_symbols_as;
use crate::language_model::{Allowed, PrefixMap};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

pdfa_core::define_id! {
    /// A state of a [`Guide`].
    pub struct GuideState
}

impl GuideState {
    /// The state before the first symbol.
    pub const START: Self = Self::new(0);
}

/// What a guide allows in one state.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct GuideRow {
    /// The weight of stopping.
    pub stop: f64,
    /// The symbols with a positive weight, in alphabet order.
    pub symbols: Vec<Symbol>,
    /// Each of those symbols' weight, and the state that it leads to.
    pub moves: Vec<(f64, GuideState)>,
    /// Whether the guide means never to stop from here.
    pub endless: bool,
}

impl GuideRow {
    /// Allows a symbol that comes after all those allowed so far.
    pub fn push(&mut self, symbol: Symbol, weight: f64, target: GuideState) {
        self.symbols.push(symbol);
        self.moves.push((weight, target));
    }

    /// A symbol's weight and the state that it leads to, if it is allowed.
    #[inline]
    pub fn step(&self, symbol: Symbol) -> Option<(f64, GuideState)> {
        self.symbols.binary_search(&symbol).ok().map(|at| self.moves[at])
    }

    /// Each allowed symbol with its weight and the state that it leads to.
    pub fn iter(&self) -> impl Iterator<Item = (Symbol, f64, GuideState)> {
        self.symbols
            .iter()
            .zip(&self.moves)
            .map(|(&symbol, &(weight, target))| (symbol, weight, target))
    }

    /// A distribution times these weights, or `None` if nothing is left.
    fn weigh(&self, distribution: &Distribution) -> Option<Distribution> {
        let weighed = |&(symbol, p): &(Symbol, f64)| Some((symbol, p * self.step(symbol)?.0));
        Distribution::from_weights(
            self.stop * distribution.stop(),
            distribution.next().iter().filter_map(weighed),
        )
    }
}

/// A deterministic weighted automaton over a model's symbols, which may be built as it is used.
/// Every state that it leads to allows something.
pub trait Guide {
    /// A text that changes whenever the weights would.
    fn identity(&self) -> String;

    /// What is allowed in [`GuideState::START`], or in a state that an earlier row led to.
    fn row(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError>;

    /// A part of a state's row such that following these parts alone leads to a stop, wherever the
    /// guide can stop. A vast guide should give one move, so that a run can be closed cheaply.
    fn way_out(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        self.row(state)
    }

    /// Has a guide that is built as it is used give [`ModelError::Interrupted`] shortly after the
    /// budget's deadline.
    fn watch(&mut self, _budget: &Budget) {}
}

/// A model whose weights a guide multiplies.
///
/// If the model has zeros, a prefix may be left with no way on, which is an error when it is
/// met. For an automaton, [`constrain`] prunes those beforehand.
pub struct Guided<M> {
    model: M,
    guide: Box<dyn Guide>,
    /// `None` once a prefix has left the guide.
    states: PrefixMap<Option<GuideState>>,
}

impl<M: LanguageModel> Guided<M> {
    /// Wraps a model that has no guide yet.
    pub fn new(mut model: M, guide: Box<dyn Guide>) -> Result<Self, ModelError> {
        if model.guide().is_some() {
            return Err(ModelError::failed("the model has a guide already: join the two into one"));
        }
        Ok(Self { model, guide, states: PrefixMap::new(Some(GuideState::START)) })
    }

    fn row_after(
        &mut self,
        trie: &PrefixTrie,
        query: &Query<'_>,
    ) -> Result<Option<Arc<GuideRow>>, ModelError> {
        let state = self.states.get::<ModelError>(trie, query.prefix, |state, symbol| {
            let Some(state) = state else { return Ok(None) };
            Ok(self.guide.row(state)?.step(symbol).map(|step| step.1))
        })?;
        state.map(|state| self.guide.row(state)).transpose()
    }
}

impl<M: LanguageModel> LanguageModel for Guided<M> {
    same_symbols_as!(model);

    fn identity(&self) -> String {
        format!("{}, {}", self.model.identity(), self.guide.identity())
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let rows = queries.iter().map(|query| self.row_after(prefixes, query));
        let rows = rows.collect::<Result<Vec<_>, _>>()?;
        let narrowed = queries.iter().zip(&rows).filter_map(|(query, row)| {
            let row = row.as_ref()?;
            let allowed = Some(Allowed { stop: row.stop > 0.0, symbols: &row.symbols });
            Some(Query { prefix: query.prefix, allowed })
        });
        let mut answers = self.model.evaluate(prefixes, &narrowed.collect::<Vec<_>>())?.into_iter();
        Ok(rows.iter().map(|row| row.as_ref()?.weigh(&answers.next()??)).collect())
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        Some(&mut *self.guide)
    }
}
