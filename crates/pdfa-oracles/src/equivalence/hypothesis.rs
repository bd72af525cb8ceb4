//! A learner's current guess, in the terms that an equivalence oracle needs.

use pdfa_core::{StateId, Symbol};

use crate::equivalence::ClassId;
use crate::language_model::PrefixId;

pdfa_core::define_id! {
    /// An edge of a [`Hypothesis`], numbered as they are added.
    pub struct EdgeId
}

#[derive(Clone, Copy, Debug)]
struct State {
    access: PrefixId,
    class: ClassId,
    first_edge: u32,
    edge_count: u32,
}

/// A growing automaton whose states are labelled with classes. State 0 is initial. A state's
/// distribution is the teacher's answer for its access string. An edge with no target is *open*.
#[derive(Clone, Debug, Default)]
pub struct Hypothesis {
    states: Vec<State>,
    edges: Vec<(Symbol, Option<StateId>)>,
}

impl Hypothesis {
    /// The state of the empty string.
    pub const INITIAL: StateId = StateId::new(0);

    /// Adds a state, with an open edge for each of these symbols, which come in alphabet order.
    pub fn add_state(
        &mut self,
        access: PrefixId,
        class: ClassId,
        symbols: impl IntoIterator<Item = Symbol>,
    ) -> StateId {
        let first = self.edges.len();
        self.edges.extend(symbols.into_iter().map(|symbol| (symbol, None)));
        let edge_count = (EdgeId::new(self.edges.len()).index() - first) as u32;
        self.states.push(State { access, class, first_edge: first as u32, edge_count });
        StateId::new(self.states.len() - 1)
    }

    /// Gives an edge a target, or opens it again.
    pub fn set_target(&mut self, edge: EdgeId, target: Option<StateId>) {
        self.edges[edge.index()].1 = target;
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.states.len()
    }

    /// Every state, in order.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + use<> {
        (0..self.states.len()).map(StateId::new)
    }

    /// The string that a state stands for.
    #[inline]
    pub fn access(&self, state: StateId) -> PrefixId {
        self.states[state.index()].access
    }

    /// The class of a state's distribution.
    #[inline]
    pub fn class(&self, state: StateId) -> ClassId {
        self.states[state.index()].class
    }

    /// A state's edges, in alphabet order.
    #[inline]
    pub fn edges(&self, state: StateId) -> impl ExactSizeIterator<Item = EdgeId> + use<> {
        let State { first_edge, edge_count, .. } = self.states[state.index()];
        (first_edge..first_edge + edge_count).map(|index| EdgeId::new(index as usize))
    }

    /// The symbol on an edge.
    #[inline]
    pub fn symbol(&self, edge: EdgeId) -> Symbol {
        self.edges[edge.index()].0
    }

    /// Where an edge leads, unless it is open.
    #[inline]
    pub fn target(&self, edge: EdgeId) -> Option<StateId> {
        self.edges[edge.index()].1
    }

    /// A state's edge for a symbol, if it has one.
    pub fn edge(&self, state: StateId, symbol: Symbol) -> Option<EdgeId> {
        let State { first_edge, edge_count, .. } = self.states[state.index()];
        let edges = &self.edges[first_edge as usize..][..edge_count as usize];
        let at = edges.binary_search_by_key(&symbol, |edge| edge.0).ok()?;
        Some(EdgeId::new(first_edge as usize + at))
    }

    /// Where a symbol leads from a state, if it has an edge that is not open.
    pub fn step(&self, state: StateId, symbol: Symbol) -> Option<StateId> {
        self.target(self.edge(state, symbol)?)
    }
}
