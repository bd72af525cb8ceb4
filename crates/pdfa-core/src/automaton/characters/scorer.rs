//! Reading a text a byte at a time, along all the traces that spell it.

use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock};

use super::{Pieces, Spellings, Token, TokenRow};
use crate::{Edge, Pdfa, StateId};

/// Symbols with no text may form a cycle. It is followed this often, or until its weight is this small.
const SILENT_ROUNDS: usize = 10_000;
const FADED: f64 = 1e-18;

/// All that matters of a text so far.
#[derive(Clone, Debug, Default)]
pub(crate) struct Position {
    /// The probability that the text ends here.
    pub stop: f64,
    /// The tokens that may come next or be under way, each linked to its target.
    pub spellings: Spellings<StateId>,
    /// How many finished tokens were followed to get here from the position before.
    pub work: usize,
}

/// Gives the probability of plain texts.
#[derive(Debug)]
pub struct TextScorer<'m> {
    model: &'m Pdfa,
    pub(crate) pieces: Pieces,
    rows: Vec<OnceLock<Arc<TokenRow<StateId>>>>,
}

impl<'m> TextScorer<'m> {
    /// A scorer for this model's texts: its symbols' texts, with its separator between them.
    pub fn new(model: &'m Pdfa) -> Self {
        let pieces = Pieces::new(model.alphabet(), model.separator());
        Self { model, pieces, rows: vec![OnceLock::new(); model.state_count()] }
    }

    /// The natural logarithm of a text's probability, summed over all the traces that spell it.
    pub fn log_probability(&self, text: &[u8]) -> f64 {
        self.steps(text).iter().sum()
    }

    /// The log-probability of each byte after those before it, and then of stopping. They end at
    /// the first that is impossible.
    pub fn steps(&self, text: &[u8]) -> Vec<f64> {
        let (mut position, mut steps) = (self.start(), Vec::with_capacity(text.len() + 1));
        for &byte in text {
            let (probability, next) = self.advance(&position, &[byte]);
            steps.push(probability.ln());
            if probability == 0.0 {
                return steps;
            }
            position = next;
        }
        steps.push(position.stop.min(1.0).ln());
        steps
    }

    fn row(&self, state: StateId) -> Arc<TokenRow<StateId>> {
        let token =
            |Edge { symbol, probability, target }| Token { symbol, probability, link: target };
        let sorted = || {
            TokenRow::new(state.index(), self.model.row(state).into_iter().map(token), &self.pieces)
        };
        Arc::clone(self.rows[state.index()].get_or_init(sorted))
    }

    /// Before the first byte.
    pub(crate) fn start(&self) -> Position {
        let (initial, mut spellings) = (self.model.initial(), Spellings::default());
        spellings.add(self.row(initial), 1.0, true, &self.pieces);
        self.settle(self.model.stop(initial), spellings)
    }

    /// The probability of some bytes, and the position after them. No token may end inside them.
    pub(crate) fn advance(&self, position: &Position, bytes: &[u8]) -> (f64, Position) {
        let after = position.spellings.after(bytes, &self.pieces);
        after.map(|(p, spellings)| (p.min(1.0), self.settle(0.0, spellings))).unwrap_or_default()
    }

    /// Moves the tokens that have been read whole on to their targets.
    fn settle(&self, mut stop: f64, mut spellings: Spellings<StateId>) -> Position {
        let (mut settled, mut work) = (0, 0);
        for round in 0.. {
            let mut arrived = BTreeMap::new();
            spellings.take_finished(settled, &self.pieces, |token, probability, _| {
                *arrived.entry(token.link).or_insert(0.0) += probability;
                work += 1;
            });
            settled = spellings.row_count();
            arrived.retain(|_, weight| round < 2 || (*weight > FADED && round < SILENT_ROUNDS));
            if arrived.is_empty() {
                break;
            }
            for (state, weight) in arrived {
                stop += weight * self.model.stop(state);
                spellings.add(self.row(state), weight, false, &self.pieces);
            }
        }
        spellings.merge();
        Position { stop, spellings, work }
    }
}
