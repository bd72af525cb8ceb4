//! The automaton, on flat tables.

use super::reading::SavedReading;
use crate::anomaly::AnomalyRule;
use crate::provenance::Provenance;
use crate::{Alphabet, Distribution, StateId, Symbol};

/// A transition out of a state.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// The symbol that it emits.
    pub symbol: Symbol,
    /// The state that it leads to.
    pub target: StateId,
    /// Its probability, which may be 0.
    pub probability: f64,
}

/// Where a state looks up the symbols that it has no edge for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Backoff {
    /// The factor on the probabilities found there. It may exceed 1.
    pub weight: f64,
    /// The state to look in.
    pub target: StateId,
}

/// A probabilistic deterministic finite automaton.
///
/// A `Pdfa` that exists is valid: its states sum to 1, and its back-off chains end. It need not
/// terminate. Make one with [`PdfaBuilder`](crate::PdfaBuilder) or [`Pdfa::load`]. Methods
/// panic on a state that is not this model's.
#[derive(Clone, Debug, PartialEq)]
pub struct Pdfa {
    pub(crate) alphabet: Alphabet,
    pub(crate) separator: String,
    pub(crate) initial: StateId,
    pub(crate) stops: Vec<f64>,
    /// Ends at the last state that has one, so a model with none pays nothing.
    pub(crate) backoffs: Vec<Option<Backoff>>,
    /// State q's edges are `edges[row_starts[q]..row_starts[q + 1]]`, sorted by symbol.
    pub(crate) row_starts: Vec<usize>,
    pub(crate) edges: Vec<Edge>,
    pub(crate) anomaly_rule: Option<Box<AnomalyRule>>,
    pub(crate) reading: Option<Box<SavedReading>>,
    pub(crate) provenance: Option<Box<Provenance>>,
}

impl Pdfa {
    /// The model's symbols.
    pub fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    /// What stands between symbols when a trace is read as text.
    pub fn separator(&self) -> &str {
        &self.separator
    }

    /// A trace's text: the texts of its symbols, with the separator between them.
    pub fn text(&self, trace: &[Symbol]) -> Vec<u8> {
        let parts: Vec<_> = trace.iter().map(|&symbol| self.alphabet.text(symbol)).collect();
        parts.join(self.separator.as_bytes())
    }

    /// The same model with another [`separator`](Self::separator).
    pub fn with_separator(mut self, separator: impl Into<String>) -> Self {
        self.separator = separator.into();
        self
    }

    /// Takes over the records that hold for any model with the same probabilities as `original`.
    pub(crate) fn with_records_of(mut self, original: &Self) -> Self {
        self.anomaly_rule.clone_from(&original.anomaly_rule);
        self.provenance.clone_from(&original.provenance);
        self
    }

    /// The state in which every trace starts.
    pub fn initial(&self) -> StateId {
        self.initial
    }

    /// The number of states, which is at least 1.
    pub fn state_count(&self) -> usize {
        self.stops.len()
    }

    /// The number of stored edges with a positive probability. Back-off adds none.
    pub fn transition_count(&self) -> usize {
        self.edges.iter().filter(|edge| edge.probability > 0.0).count()
    }

    /// Every state, in order.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.state_count()).map(StateId::new)
    }

    /// The probability of stopping in a state.
    #[inline]
    pub fn stop(&self, state: StateId) -> f64 {
        self.stops[state.index()]
    }

    /// A state's back-off, if it has one.
    #[inline]
    pub fn backoff(&self, state: StateId) -> Option<Backoff> {
        *self.backoffs.get(state.index())?
    }

    /// A state's own edges, sorted by symbol: zeros included, back-off not.
    #[inline]
    pub fn edges(&self, state: StateId) -> &[Edge] {
        &self.edges[self.row_starts[state.index()]..self.row_starts[state.index() + 1]]
    }

    /// The state itself with weight 1, then each state on its back-off chain with the product of
    /// the weights so far.
    #[inline]
    pub fn chain(&self, state: StateId) -> impl Iterator<Item = (StateId, f64)> {
        std::iter::successors(Some((state, 1.0)), |&(state, weight)| {
            self.backoff(state).map(|backoff| (backoff.target, weight * backoff.weight))
        })
    }

    /// The edge that a symbol takes from a state, through back-off if need be. Its probability
    /// may be 0.
    #[inline]
    pub fn step(&self, state: StateId, symbol: Symbol) -> Option<Edge> {
        self.chain(state).find_map(|(state, weight)| {
            let edges = self.edges(state);
            let edge = edges[edges.binary_search_by_key(&symbol, |edge| edge.symbol).ok()?];
            Some(Edge { probability: weight * edge.probability, ..edge })
        })
    }

    /// Every edge with a positive probability out of a state, back-off spelled out, sorted by symbol.
    pub fn row(&self, state: StateId) -> Vec<Edge> {
        let mut row = Vec::new();
        for (state, weight) in self.chain(state) {
            let scaled = |edge: &Edge| Edge { probability: weight * edge.probability, ..*edge };
            row.extend(self.edges(state).iter().map(scaled));
        }
        // The sort is stable, so the nearest state's edge for a symbol is the one that stays.
        row.sort_by_key(|edge| edge.symbol);
        row.dedup_by_key(|edge| edge.symbol);
        row.retain(|edge| edge.probability > 0.0);
        row
    }

    /// A state's next-symbol distribution.
    pub fn distribution(&self, state: StateId) -> Distribution {
        let entry = |edge: &Edge| (edge.symbol, edge.probability);
        let next = match self.backoff(state) {
            None => self.edges(state).iter().map(entry).collect(),
            Some(_) => self.row(state).iter().map(entry).collect(),
        };
        Distribution::tidy(self.stop(state), next)
    }

    /// The state after a prefix, or `None` if the prefix has probability 0.
    pub fn state_after(&self, prefix: &[Symbol]) -> Option<StateId> {
        prefix.iter().try_fold(self.initial, |state, &symbol| {
            self.step(state, symbol).filter(|edge| edge.probability > 0.0).map(|edge| edge.target)
        })
    }
}
