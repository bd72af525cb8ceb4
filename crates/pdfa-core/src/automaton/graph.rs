//! An automaton's shape, before it has probabilities.

use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;

use crate::{StateId, Symbol};

/// A growing, partial, deterministic transition graph. State 0 is initial.
#[derive(Clone, Debug)]
pub struct TransitionGraph {
    rows: Vec<Vec<(Symbol, StateId)>>,
    targets: HashMap<(StateId, Symbol), StateId>,
    revision: Revision,
}

/// Stands for a graph's contents: two graphs with one revision are the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Revision(u64);

impl Revision {
    fn unused() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

impl Default for TransitionGraph {
    /// The initial state alone.
    fn default() -> Self {
        Self { rows: vec![Vec::new()], targets: HashMap::new(), revision: Revision::unused() }
    }
}

impl TransitionGraph {
    /// The state in which every string starts.
    pub const INITIAL: StateId = StateId::new(0);

    /// Adds a state with no edges.
    pub fn add_state(&mut self) -> StateId {
        self.rows.push(Vec::new());
        self.revision = Revision::unused();
        StateId::new(self.rows.len() - 1)
    }

    /// Adds an edge. Panics if `source` has one for the symbol already, or a state does not exist.
    pub fn add_edge(&mut self, source: StateId, symbol: Symbol, target: StateId) {
        assert!(target.index() < self.rows.len(), "state {target} does not exist");
        let earlier = self.targets.insert((source, symbol), target);
        assert!(earlier.is_none(), "state {source} has an edge for symbol {symbol} already");
        self.rows[source.index()].push((symbol, target));
        self.revision = Revision::unused();
    }

    /// Changes whenever the graph does, so that an oracle can tell whether its work still holds.
    pub fn revision(&self) -> Revision {
        self.revision
    }

    /// Where a symbol leads from a state.
    #[inline]
    pub fn target(&self, source: StateId, symbol: Symbol) -> Option<StateId> {
        self.targets.get(&(source, symbol)).copied()
    }

    /// A state's edges, in the order in which they were added.
    pub fn edges(&self, source: StateId) -> &[(Symbol, StateId)] {
        &self.rows[source.index()]
    }

    /// The number of states.
    pub fn state_count(&self) -> usize {
        self.rows.len()
    }

    /// The number of edges.
    pub fn edge_count(&self) -> usize {
        self.targets.len()
    }

    /// Every state, in order.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.state_count()).map(StateId::new)
    }
}
