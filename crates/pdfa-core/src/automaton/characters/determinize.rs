//! Weighted subset construction over bytes, likeliest texts first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::scorer::{Place, Position, TextScorer};
use super::{Spelled, assemble, rounded};
use crate::automaton::solver::Chain;
use crate::internal::Priority;
use crate::{Edge, Pdfa, StateId, Symbol};

/// The places and edges that a state may have on average, before the limit counts as reached.
const SIZE_OF_STATE: usize = 20;
/// Each edge of a state follows all its places. This many such steps count as one in its size.
const STEPS_IN_SIZE: usize = 4;

/// The states so far.
struct Subsets<'m> {
    scorer: TextScorer<'m>,
    positions: Vec<Position>,
    rows: Vec<(f64, Vec<Edge>)>,
    by_weights: HashMap<(u64, Vec<(Place, u64)>), StateId>,
    /// The edges with no target yet, as a state and a place in its row.
    open: BinaryHeap<(Priority, Reverse<(StateId, usize)>)>,
    size: usize,
}

fn weights(position: &Position) -> (u64, Vec<(Place, u64)>) {
    let places = position.places.iter().map(|&(place, factor)| (place, rounded(factor)));
    (rounded(position.stop), places.collect())
}

/// Positions with the same support allow the same texts.
fn support(position: &Position) -> (bool, Vec<Place>) {
    (position.stop > 0.0, position.places.iter().map(|place| place.0).collect())
}

impl Subsets<'_> {
    fn add(&mut self, position: Position, log_probability: f64) -> StateId {
        let (state, mut bytes) = (StateId::new(self.rows.len()), [0.0; 256]);
        self.scorer.next_bytes(&position, &mut bytes);
        let total = position.stop + bytes.iter().sum::<f64>();
        let mut edges = Vec::new();
        for (byte, weight) in bytes.into_iter().enumerate().filter(|entry| entry.1 > 0.0) {
            let probability = weight / total;
            let priority = Priority(log_probability + probability.ln());
            self.open.push((priority, Reverse((state, edges.len()))));
            edges.push(Edge { symbol: Symbol::new(byte), target: state, probability });
        }
        let places = position.places.len();
        self.size += places + edges.len() + places * edges.len() / STEPS_IN_SIZE;
        // A trace that goes on for ever without adding text leaves its text as it is.
        self.rows.push((if total > 0.0 { position.stop / total } else { 1.0 }, edges));
        self.by_weights.insert(weights(&position), state);
        self.positions.push(position);
        state
    }

    fn heaviest(&self, position: &Position) -> Option<Place> {
        let masses =
            position.places.iter().map(|place| (Priority(self.scorer.mass(place)), place.0));
        masses.max().map(|heaviest| heaviest.1)
    }
}

/// Past the limit, an edge goes to the likeliest state with the same support, else with the same
/// heaviest place, else to a state that stops.
pub(super) fn determinize(model: &Pdfa, max_states: usize) -> Spelled {
    let (positions, rows, by_weights, open) = Default::default();
    let mut all =
        Subsets { scorer: TextScorer::new(model), positions, rows, by_weights, open, size: 0 };
    all.add(all.scorer.start(), 0.0);
    let (mut similar, mut guessed) = (None, Vec::new());
    while let Some((Priority(log_probability), Reverse((source, at)))) = all.open.pop() {
        let byte = all.rows[source.index()].1[at].symbol.index() as u8;
        let (_, position) = all.scorer.advance(&all.positions[source.index()], byte);
        let has_room = all.rows.len() < max_states && all.size / SIZE_OF_STATE < max_states;
        all.rows[source.index()].1[at].target = match all.by_weights.get(&weights(&position)) {
            Some(&known) => known,
            None if has_room => all.add(position, log_probability),
            None => {
                guessed.push((source, at));
                let (by_support, by_heaviest): &(HashMap<_, _>, HashMap<_, _>) = similar
                    .get_or_insert_with(|| {
                        let states = all.positions.iter().enumerate().rev();
                        states
                            .map(|(at, own)| ((support(own), at), (all.heaviest(own), at)))
                            .unzip()
                    });
                let nearest = by_support.get(&support(&position));
                let nearest = nearest.or_else(|| by_heaviest.get(&all.heaviest(&position)));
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
