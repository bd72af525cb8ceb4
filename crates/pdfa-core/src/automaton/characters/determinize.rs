//! Weighted subset construction over bytes, likeliest texts first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::scorer::{Position, TextScorer};
use super::spellings::Span;
use super::{Spelled, assemble, rounded};
use crate::automaton::solver::Chain;
use crate::internal::Priority;
use crate::{Edge, Pdfa, StateId, Symbol};

/// The spans of tokens and the edges that a state may have on average, before the limit counts as reached.
const SIZE_OF_STATE: usize = 20;
/// Each edge of a state follows all its spans. This many such steps count as one in its size.
const STEPS_IN_SIZE: usize = 4;

/// The states so far.
struct Subsets<'m> {
    scorer: TextScorer<'m>,
    positions: Vec<Position>,
    rows: Vec<(f64, Vec<Edge>)>,
    by_weights: HashMap<(u64, Vec<(Span, u64)>), StateId>,
    /// The edges with no target yet, as a state and an index in its row.
    open: BinaryHeap<(Priority, Reverse<(StateId, usize)>)>,
    size: usize,
}

fn weights(position: &Position) -> (u64, Vec<(Span, u64)>) {
    let spans = position.spellings.candidates.iter().map(|own| (own.span, rounded(own.weight)));
    (rounded(position.stop), spans.collect())
}

/// Positions with the same support allow the same texts.
fn support(position: &Position) -> (bool, Vec<Span>) {
    (position.stop > 0.0, position.spellings.candidates.iter().map(|own| own.span).collect())
}

fn heaviest(position: &Position) -> Option<Span> {
    let masses = position.spellings.candidates.iter().map(|own| (Priority(own.mass()), own.span));
    masses.max().map(|heaviest| heaviest.1)
}

impl Subsets<'_> {
    fn add(&mut self, position: Position, log_probability: f64) -> StateId {
        let state = StateId::new(self.rows.len());
        let bytes = position.spellings.next_bytes(&self.scorer.pieces);
        let total = position.stop + bytes.iter().sum::<f64>();
        let mut edges = Vec::new();
        for (byte, weight) in bytes.into_iter().enumerate().filter(|entry| entry.1 > 0.0) {
            let probability = weight / total;
            let priority = Priority(log_probability + probability.ln());
            self.open.push((priority, Reverse((state, edges.len()))));
            edges.push(Edge { symbol: Symbol::new(byte), target: state, probability });
        }
        let spans = position.spellings.row_count();
        self.size += spans + edges.len() + spans * edges.len() / STEPS_IN_SIZE;
        // A trace that goes on for ever without adding text leaves its text as it is.
        self.rows.push((if total > 0.0 { position.stop / total } else { 1.0 }, edges));
        self.by_weights.insert(weights(&position), state);
        self.positions.push(position);
        state
    }
}

/// Past the limit, an edge goes to the likeliest state with the same support, else with the same
/// heaviest span, else to a state that stops.
pub(super) fn determinize(model: &Pdfa, max_states: usize) -> Spelled {
    let (positions, rows, by_weights, open) = Default::default();
    let mut all =
        Subsets { scorer: TextScorer::new(model), positions, rows, by_weights, open, size: 0 };
    all.add(all.scorer.start(), 0.0);
    let (mut similar, mut guessed) = (None, Vec::new());
    while let Some((Priority(log_probability), Reverse((source, at)))) = all.open.pop() {
        let byte = all.rows[source.index()].1[at].symbol.index() as u8;
        let (_, position) = all.scorer.advance(&all.positions[source.index()], &[byte]);
        let has_room = all.rows.len() < max_states && all.size / SIZE_OF_STATE < max_states;
        all.rows[source.index()].1[at].target = match all.by_weights.get(&weights(&position)) {
            Some(&known) => known,
            None if has_room => all.add(position, log_probability),
            None => {
                guessed.push((source, at));
                let (by_support, by_heaviest): &(HashMap<_, _>, HashMap<_, _>) = similar
                    .get_or_insert_with(|| {
                        let states = all.positions.iter().enumerate().rev();
                        states.map(|(at, own)| ((support(own), at), (heaviest(own), at))).unzip()
                    });
                let nearest = by_support.get(&support(&position));
                let nearest = nearest.or_else(|| by_heaviest.get(&heaviest(&position)));
                StateId::new(nearest.copied().unwrap_or(all.rows.len()))
            }
        };
    }
    let error = chance_of_taking(&all.rows, guessed);
    all.rows.push((1.0, Vec::new()));
    Spelled { model: assemble(super::bytes(), all.rows), error }
}

/// The probability that a text takes one of these edges.
fn chance_of_taking(rows: &[(f64, Vec<Edge>)], mut edges: Vec<(StateId, usize)>) -> f64 {
    if edges.is_empty() {
        return 0.0;
    }
    edges.sort_unstable();
    let (mut chain, mut taken, mut edges) = (Chain::default(), Vec::new(), edges.iter().peekable());
    for (index, (stop, row)) in rows.iter().enumerate() {
        let (mut own, mut arcs) = (0.0, Vec::new());
        for (at, edge) in row.iter().enumerate() {
            match edges.next_if_eq(&&(StateId::new(index), at)) {
                Some(_) => own += edge.probability,
                None => arcs.push((edge.target, edge.probability)),
            }
        }
        chain.add_state(stop + own, arcs);
        taken.push(own);
    }
    chain.visits(StateId::new(0)).map_or(1.0, |visits| {
        let parts = visits.iter().zip(taken).filter(|part| part.1 > 0.0).map(|(n, p)| n * p);
        parts.sum::<f64>().clamp(f64::MIN_POSITIVE, 1.0)
    })
}
