//! Reading a text a byte at a time, along all the traces that spell it.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use super::Pieces;
use crate::{Edge, Pdfa, StateId};

/// Symbols with no text may form a cycle. It is followed this often, or until its weight is this small.
const SILENT_ROUNDS: usize = 10_000;
const FADED: f64 = 1e-18;

/// Inside a token: a state, the part of its sorted row that fits the text, and the bytes read of it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct Place {
    state: StateId,
    start: u32,
    end: u32,
    depth: u32,
}

/// All that matters of a text so far.
#[derive(Clone, Debug, Default)]
pub(super) struct Position {
    /// The probability that the text ends here.
    pub stop: f64,
    /// Sorted places, each with the factor on its edges' probabilities.
    pub places: Vec<(Place, f64)>,
}

/// Gives the probability of plain texts.
#[derive(Debug)]
pub struct TextScorer<'m> {
    model: &'m Pdfa,
    pieces: Pieces,
    rows: Vec<OnceLock<Box<[Edge]>>>,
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
            let (probability, next) = self.advance(&position, byte);
            steps.push(probability.ln());
            if probability == 0.0 {
                return steps;
            }
            position = next;
        }
        steps.push(position.stop.min(1.0).ln());
        steps
    }

    fn row(&self, state: StateId) -> &[Edge] {
        self.rows[state.index()].get_or_init(|| {
            let mut row = self.model.row(state);
            self.pieces.sort(&mut row, |edge| edge.symbol);
            row.into()
        })
    }

    fn edges(&self, place: Place) -> &[Edge] {
        &self.row(place.state)[place.start as usize..place.end as usize]
    }

    fn narrow(&self, place: Place, byte: Option<u8>) -> Place {
        let (row, part) = (self.row(place.state), place.start as usize..place.end as usize);
        let part = self.pieces.narrow(row, |edge| edge.symbol, part, place.depth as usize, byte);
        Place { start: part.start as u32, end: part.end as u32, ..place }
    }

    fn whole_row(&self, state: StateId, depth: usize) -> Place {
        Place { state, start: 0, end: self.row(state).len() as u32, depth: depth as u32 }
    }

    /// The probability that a place stands for.
    pub(super) fn mass(&self, &(place, factor): &(Place, f64)) -> f64 {
        factor * self.edges(place).iter().map(|edge| edge.probability).sum::<f64>()
    }

    /// Before the first byte.
    pub(super) fn start(&self) -> Position {
        let initial = self.model.initial();
        let first = self.whole_row(initial, self.pieces.skipped_at_start());
        self.settle(self.model.stop(initial), vec![(first, 1.0)])
    }

    /// Adds the probability of each next byte to its entry.
    pub(super) fn next_bytes(&self, position: &Position, probabilities: &mut [f64; 256]) {
        for &(place, factor) in &position.places {
            for edge in self.edges(place) {
                let byte = self.pieces.get(edge.symbol)[place.depth as usize];
                probabilities[usize::from(byte)] += factor * edge.probability;
            }
        }
    }

    /// The probability of a byte, and the position after it.
    pub(super) fn advance(&self, position: &Position, byte: u8) -> (f64, Position) {
        let narrowed = position.places.iter().map(|&(place, factor)| {
            (Place { depth: place.depth + 1, ..self.narrow(place, Some(byte)) }, factor)
        });
        let mut places: Vec<_> = narrowed.filter(|(place, _)| place.start < place.end).collect();
        let probability = places.iter().fold(0.0, |sum, place| sum + self.mass(place));
        if probability < f64::MIN_POSITIVE {
            return (0.0, Position::default());
        }
        places.iter_mut().for_each(|place| place.1 /= probability);
        (probability.min(1.0), self.settle(0.0, places))
    }

    /// Moves the tokens that have been read whole on to their targets.
    fn settle(&self, mut stop: f64, mut places: Vec<(Place, f64)>) -> Position {
        let mut settled = 0;
        for round in 0.. {
            let mut arrived = BTreeMap::new();
            for (place, factor) in &mut places[settled..] {
                let ended = self.narrow(*place, None);
                place.start = ended.end;
                for edge in self.edges(ended) {
                    *arrived.entry(edge.target).or_insert(0.0) += *factor * edge.probability;
                }
            }
            settled = places.len();
            arrived.retain(|_, weight| round < 2 || (*weight > FADED && round < SILENT_ROUNDS));
            if arrived.is_empty() {
                break;
            }
            for (state, weight) in arrived {
                stop += weight * self.model.stop(state);
                places.push((self.whole_row(state, 0), weight));
            }
        }
        places.retain(|(place, factor)| place.start < place.end && *factor > 0.0);
        places.sort_by_key(|place| place.0);
        places.dedup_by(|later, earlier| {
            earlier.1 += if later.0 == earlier.0 { later.1 } else { 0.0 };
            later.0 == earlier.0
        });
        Position { stop, places }
    }
}
