//! Choosing what to draw: the edges that carry the most flow, and the states that they join.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use crate::analysis::{AnalysisError, Flow};
use crate::{Edge, Pdfa, PdfaBuilder, StateId};

/// The most edges that an SVG picture or an HTML page draws.
pub const MAX_DRAWN_EDGES: usize = 1_000;

/// Unless told otherwise, a picture has at most this many edges.
const READABLE_EDGES: usize = 50;
/// Unless told otherwise, a picture that shows this share of all steps ends at the first edge whose
/// likeliest symbol's probability, times the share that is still missing, is a trifle.
const ENOUGH: f64 = 0.9;
const TRIFLE: f64 = 5e-4;
/// A transition less likely than this may be there only because of smoothing.
const SMOOTHING: f64 = 0.002;
/// An HTML page lets its reader go up to this many edges.
const EXPLORABLE_EDGES: usize = 300;
/// A state's likeliest way on counts this many times over, so that few paths end in mid-air.
const CONTINUATION_BONUS: f64 = 4.0;
/// In a model that may never stop, each step counts this much of the one before it.
const SURVIVAL: f64 = 0.99;

/// The part of a model that carries the most flow, ready to be drawn.
///
/// An *edge* of a picture is all the transitions from one state to another. Its *flow* is the
/// number of times that a trace takes it, on average. For a model that may never stop, only about
/// the first hundred steps of a trace count.
#[derive(Clone, Debug)]
pub struct Picture<'a> {
    pub(super) model: &'a Pdfa,
    pub(super) flow: Flow,
    /// The visits to each state, which are finite even if the model never stops.
    pub(super) visits: Vec<f64>,
    /// The states, in the order in which the arrows reach them.
    pub(super) states: Vec<StateId>,
    /// Roughly heaviest first. Each starts at the initial state or where an earlier one ends.
    pub(super) arrows: Vec<Arrow>,
    /// How many of the arrows the picture shows.
    pub(super) shown: usize,
    /// Whether the arrows are all that a trace can take.
    pub(super) complete: bool,
}

/// An edge of a picture. Its ends are positions in [`Picture::states`].
#[derive(Clone, Debug)]
pub(super) struct Arrow {
    pub source: usize,
    pub target: usize,
    pub probability: f64,
    pub flow: f64,
    /// Likeliest first.
    pub transitions: Vec<Edge>,
}

impl<'a> Picture<'a> {
    /// Chooses `max_edges` edges, or for `None`, as many as are easy to read.
    pub fn new(model: &'a Pdfa, max_edges: Option<usize>) -> Result<Self, AnalysisError> {
        let flow = Flow::new(model)?;
        let finite = if flow.terminates() { &flow } else { &Flow::new(&cut_short(model))? };
        let visits = finite.visits().to_vec();
        let (states, arrows) = (vec![model.initial()], Vec::new());
        let mut picture = Self { model, flow, visits, states, arrows, shown: 0, complete: false };
        picture.grow(max_edges.unwrap_or(0).max(EXPLORABLE_EDGES));
        picture.shown = max_edges.unwrap_or_else(|| picture.readable()).min(picture.arrows.len());
        Ok(picture)
    }

    /// Adds the heaviest arrow out of the states so far, again and again.
    fn grow(&mut self, limit: usize) {
        let mut positions: HashMap<_, _> = HashMap::from([(self.model.initial(), 0)]);
        let mut waiting = BinaryHeap::new();
        let mut opened = 0;
        loop {
            if let Some(&state) = self.states.get(opened) {
                for (place, target, probability) in
                    self.ways_on(state).into_iter().take(limit.saturating_add(1))
                {
                    let leads = place == 0 && probability > self.model.stop(state);
                    let bonus = if leads { CONTINUATION_BONUS } else { 1.0 };
                    // The bits of a number that is not negative sort as the number does.
                    let priority = (bonus * probability * self.visits[state.index()]).to_bits();
                    waiting.push((priority, Reverse((opened, place)), target));
                }
                opened += 1;
            }
            if self.arrows.len() == limit {
                break;
            }
            let Some((_, Reverse((source, _)), target)) = waiting.pop() else { break };
            let target = *positions.entry(target).or_insert_with(|| {
                self.states.push(target);
                self.states.len() - 1
            });
            let transitions = Vec::new();
            self.arrows.push(Arrow { source, target, probability: 0.0, flow: 0.0, transitions });
        }
        self.complete = waiting.is_empty();
        self.fill_arrows();
    }

    /// Each state that follows this one, with its place from the likeliest and its probability.
    fn ways_on(&self, state: StateId) -> Vec<(usize, StateId, f64)> {
        let mut row = self.model.row(state);
        row.sort_by_key(|edge| edge.target);
        let total = |edges: &[Edge]| edges.iter().map(|edge| edge.probability).sum::<f64>();
        let groups = row.chunk_by(|a, b| a.target == b.target);
        let mut ways: Vec<_> = groups.map(|edges| (edges[0].target, total(edges))).collect();
        ways.sort_by(|a, b| b.1.total_cmp(&a.1));
        ways.iter().enumerate().map(|(place, way)| (place, way.0, way.1)).collect()
    }

    /// Gives the chosen arrows their transitions, which would be too many to keep for the others.
    fn fill_arrows(&mut self) {
        let ends = |arrow: &Arrow| (arrow.source, self.states[arrow.target]);
        let by_ends: HashMap<_, _> = self.arrows.iter().map(ends).zip(0usize..).collect();
        for (source, &state) in self.states.iter().enumerate() {
            for edge in self.model.row(state) {
                if let Some(&index) = by_ends.get(&(source, edge.target)) {
                    let arrow = &mut self.arrows[index];
                    arrow.probability += edge.probability;
                    arrow.flow += edge.probability * self.visits[state.index()];
                    arrow.transitions.push(edge);
                }
            }
        }
        for arrow in &mut self.arrows {
            arrow.transitions.sort_by(|a, b| b.probability.total_cmp(&a.probability));
        }
    }

    fn readable(&self) -> usize {
        if self.is_small() {
            return self.arrows.len();
        }
        let most = READABLE_EDGES.min(self.arrows.len());
        let suffices = |&count: &usize| {
            let coverage = self.coverage(count);
            let likeliest = self.arrows[count].transitions[0].probability;
            coverage >= ENOUGH && (1.0 - coverage) * likeliest < TRIFLE
        };
        (0..most).find(suffices).unwrap_or(most)
    }

    /// Whether the model has few transitions, and none that looks like mere smoothing.
    pub(super) fn is_small(&self) -> bool {
        let mut transitions = self.arrows.iter().flat_map(|arrow| &arrow.transitions);
        transitions.clone().nth(READABLE_EDGES).is_none()
            && transitions.all(|edge| edge.probability >= SMOOTHING)
    }

    /// How many states the first `count` arrows join.
    pub(super) fn state_count(&self, count: usize) -> usize {
        self.arrows[..count].iter().map(|arrow| arrow.target).max().unwrap_or(0) + 1
    }

    /// For each of those states, the last arrow of the likeliest prefix along those arrows.
    pub(super) fn ways_in(&self, count: usize) -> Vec<Option<usize>> {
        let mut ways = vec![None; self.state_count(count)];
        let mut costs = vec![f64::INFINITY; ways.len()];
        costs[0] = 0.0;
        let mut improved = true;
        while std::mem::take(&mut improved) {
            for (index, arrow) in self.arrows[..count].iter().enumerate() {
                let cost = costs[arrow.source] + arrow.transitions[0].probability.ln().abs();
                if cost < costs[arrow.target] {
                    (costs[arrow.target], ways[arrow.target], improved) = (cost, Some(index), true);
                }
            }
        }
        ways
    }

    /// The share of all emitted symbols that take one of the first `count` arrows.
    pub(super) fn coverage(&self, count: usize) -> f64 {
        let onward = |state: StateId| self.visits[state.index()] * (1.0 - self.model.stop(state));
        let total: f64 = self.model.states().map(onward).sum();
        let drawn: f64 = self.arrows[..count].iter().map(|arrow| arrow.flow).sum();
        if total > 0.0 { (drawn / total).min(1.0) } else { 1.0 }
    }
}

/// The same model, except that each step may also end the trace, so that all visits are finite.
fn cut_short(model: &Pdfa) -> Pdfa {
    let mut builder = PdfaBuilder::like(model);
    builder.set_initial(model.initial());
    let scaled = |edge: &Edge| Edge { probability: SURVIVAL * edge.probability, ..*edge };
    for state in model.states() {
        let stop = 1.0 - SURVIVAL * (1.0 - model.stop(state));
        builder.add_state(stop, model.edges(state).iter().map(scaled), model.backoff(state));
    }
    builder.build_unchecked()
}
