//! An automaton with hidden states, and the forward and backward passes over a batch.
//!
//! In each state it draws an outcome. Unless that is stopping, it then draws the next state. A
//! *belief* is the distribution of the state, given the symbols so far.

use std::ops::Range;

use fearless_simd::{Level, dispatch, prelude::*};
use pdfa_core::Symbol;
use pdfa_core::job::checkpoint;

use super::batch::Batch;
use super::matrix::*;

/// What the next state depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// The state alone: a hidden Markov model.
    Markov,
    /// The state and the symbol.
    Free,
}

/// A number for each choice that an automaton can make: its probability, or its expected count.
#[derive(Clone)]
pub struct Automaton {
    pub kind: Kind,
    pub symbols: usize,
    /// Every row has a value for each state. There is a row for each symbol, one for stopping and
    /// one for starting. The square matrices of transitions follow, with a row for each source.
    pub table: Matrix,
}

impl Automaton {
    /// `states` must be a multiple of [`LANES`].
    pub fn zeros(kind: Kind, states: usize, symbols: usize) -> Self {
        let matrices = if kind == Kind::Free { symbols } else { 1 };
        Self { kind, symbols, table: Matrix::zeros(symbols + 2 + matrices * states, states) }
    }

    #[inline(always)]
    pub fn states(&self) -> usize {
        self.table.width()
    }

    #[inline(always)]
    pub fn stop_row(&self) -> usize {
        self.symbols
    }

    #[inline(always)]
    pub fn start_row(&self) -> usize {
        self.symbols + 1
    }

    /// The rows of the transitions that follow a symbol.
    #[inline(always)]
    pub fn transition_rows(&self, symbol: Symbol) -> Range<usize> {
        let matrix = if self.kind == Kind::Free { symbol.index() } else { 0 };
        let first = self.symbols + 2 + matrix * self.states();
        first..first + self.states()
    }

    /// The rows of each distinct matrix of transitions.
    pub fn matrices(&self) -> impl Iterator<Item = Range<usize>> + use<> {
        let (states, rows) = (self.states(), self.table.height());
        (self.symbols + 2..rows).step_by(states).map(move |first| first..first + states)
    }
}

/// The working memory of the passes. Its matrices have a row for each node of a batch.
#[derive(Default)]
pub struct Passes {
    /// The distribution of the state that gave the node's last symbol.
    sources: Matrix,
    /// The belief after the node's prefix.
    beliefs: Matrix,
    /// The slope of the log-likelihood with respect to that belief.
    slopes: Matrix,
    /// The probability of the node's last symbol, given those before it.
    probabilities: Vec<f32>,
    /// For the nodes of one group, the slopes with respect to `sources`.
    source_slopes: Matrix,
    /// The automaton's table, with each matrix transposed.
    transposed: Matrix,
}

impl Passes {
    /// The probability of each of a batch's [steps](Batch::step_weights).
    pub fn predict(&mut self, automaton: &Automaton, batch: &Batch) -> Vec<f32> {
        let stops = automaton.table.row(automaton.stop_row());
        dispatch!(Level::new(), simd => {
            self.forward(simd, automaton, batch);
            let mut steps = self.probabilities[1..].to_vec();
            for end in batch.stops() {
                steps.push(dot(simd, self.beliefs.row(end.node), stops));
            }
            steps
        })
    }

    /// The belief at each node of a batch.
    pub fn beliefs(&mut self, automaton: &Automaton, batch: &Batch) -> &Matrix {
        self.predict(automaton, batch);
        &self.beliefs
    }

    /// Sets `counts` to how often the automaton is expected to have made each choice in a batch.
    /// Also gives the beliefs, and the slopes with respect to them.
    pub fn count(
        &mut self,
        automaton: &Automaton,
        batch: &Batch,
        counts: &mut Automaton,
    ) -> (&Matrix, &Matrix) {
        let (table, states) = (&automaton.table, automaton.states());
        self.transposed.reshape(table.height(), states);
        for rows in automaton.matrices() {
            transpose(table.rows(rows.clone()), self.transposed.rows_mut(rows), states);
        }
        counts.table.all_mut().fill(0.0);
        dispatch!(Level::new(), simd => {
            self.forward(simd, automaton, batch);
            self.backward(simd, automaton, batch, &mut counts.table);
            // A choice's expected count is its probability times the slope with respect to that.
            counts.table.all_mut().iter_mut().zip(table.all()).for_each(|(slope, p)| *slope *= p);
        });
        (&self.beliefs, &self.slopes)
    }

    #[inline(always)]
    fn forward<S: Simd>(&mut self, simd: S, automaton: &Automaton, batch: &Batch) {
        checkpoint();
        let Self { sources, beliefs, probabilities, .. } = self;
        let (table, states) = (&automaton.table, automaton.states());
        sources.reshape(batch.nodes.len(), states);
        beliefs.reshape(batch.nodes.len(), states);
        probabilities.resize(batch.nodes.len(), 0.0);
        beliefs.row_mut(0).copy_from_slice(table.row(automaton.start_row()));
        for group in &batch.groups {
            let emissions = table.row(group.symbol.index());
            for node in group.nodes.clone() {
                let before = beliefs.row(batch.nodes[node].parent as usize);
                probabilities[node] = dot(simd, before, emissions);
                let scale = probabilities[node].recip();
                set_product(simd, sources.row_mut(node), scale, before, emissions);
            }
            let (nodes, matrix) = (&group.nodes, automaton.transition_rows(group.symbol));
            let after = beliefs.rows_mut(nodes.clone());
            multiply(sources.rows(nodes.clone()), table.rows(matrix), after, states);
        }
    }

    /// Adds the slope of the batch's log-likelihood with respect to each probability.
    #[inline(always)]
    fn backward<S: Simd>(
        &mut self,
        simd: S,
        automaton: &Automaton,
        batch: &Batch,
        out: &mut Matrix,
    ) {
        let Self { sources, beliefs, slopes, probabilities, source_slopes, transposed } = self;
        let (table, states) = (&automaton.table, automaton.states());
        slopes.reshape(batch.nodes.len(), states);
        source_slopes.reshape(batch.nodes.len(), states);
        slopes.all_mut().fill(0.0);
        for end in &batch.ends {
            if end.stops {
                let (belief, stops) = (beliefs.row(end.node), table.row(automaton.stop_row()));
                let scale = end.weight / dot(simd, belief, stops);
                add_scaled(simd, slopes.row_mut(end.node), scale, stops);
                add_scaled(simd, out.row_mut(automaton.stop_row()), scale, belief);
            } else {
                slopes.row_mut(end.node).iter_mut().for_each(|slope| *slope += end.weight);
            }
        }
        for group in batch.groups.iter().rev() {
            let (nodes, symbol) = (&group.nodes, group.symbol.index());
            let matrix = transposed.rows(automaton.transition_rows(group.symbol));
            let earlier = source_slopes.rows_mut(0..nodes.len());
            multiply(slopes.rows(nodes.clone()), matrix, earlier, states);
            for (row, node) in nodes.clone().enumerate() {
                let (parent, earlier) = (batch.nodes[node].parent as usize, source_slopes.row(row));
                let scale = probabilities[node].recip();
                add_product(simd, slopes.row_mut(parent), scale, earlier, table.row(symbol));
                add_product(simd, out.row_mut(symbol), scale, earlier, beliefs.row(parent));
            }
        }
        add_scaled(simd, out.row_mut(automaton.start_row()), 1.0, slopes.row(0));
        for group in &batch.by_symbol {
            let (nodes, matrix) = (&group.nodes, automaton.transition_rows(group.symbol));
            let (sources, slopes) = (sources.rows(nodes.clone()), slopes.rows(nodes.clone()));
            add_transposed_product(sources, slopes, out.rows_mut(matrix), states);
        }
    }
}
