//! What a guide is. The module `guide` has the guides themselves.

use std::sync::Arc;

use pdfa_core::Symbol;

use super::ModelError;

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
}

/// A deterministic weighted automaton over a model's symbols, which may be built as it is used.
/// Every state that it leads to allows something.
pub trait Guide: Send {
    /// A text that changes whenever the weights would.
    fn identity(&self) -> String;

    /// A regular expression that every allowed text matches, if the guide knows one.
    fn regex(&self) -> Option<&str> {
        None
    }

    /// What is allowed in [`GuideState::START`], or in a state that an earlier row led to.
    fn row(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError>;

    /// A part of a state's row such that following these parts alone leads to a stop, wherever the
    /// guide can stop. A vast guide should give one move, so that a run can be closed cheaply.
    fn way_out(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        self.row(state)
    }
}

impl<G: Guide + ?Sized> Guide for &mut G {
    fn identity(&self) -> String {
        (**self).identity()
    }

    fn regex(&self) -> Option<&str> {
        (**self).regex()
    }

    fn row(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        (**self).row(state)
    }

    fn way_out(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        (**self).way_out(state)
    }
}
