//! Finding a form of a model that is small enough to draw whole.

use std::borrow::Cow;
use std::num::NonZeroUsize;

use hashbrown::HashSet;

use super::{OfModel, words};
use crate::analysis::AnalysisError;
use crate::export::picture::detail::Detail;
use crate::export::picture::graph::Graph;
use crate::map::MAX_STATES;
use crate::reduce::Search;
use crate::{Pdfa, StateId};

/// A default picture with more arrows than this is a tangle.
const TANGLE: usize = 70;
/// The sizes to which a model is reduced, one after the other, until it is no tangle.
const SIZES: [usize; 3] = [24, 12, 6];
/// What an edge of the small automaton must gain, in nats over all the steps that the search draws.
const EDGE_COST: f64 = 40.0;
/// A model of tokens is spelled out into this many states at most.
const SPELLED_STATES: usize = 50_000;

impl<'a> OfModel<'a> {
    /// The subject and the graph of a model. It is reduced if it has more than `max_states`, or
    /// with no limit given, if it is too large to read with `max_edges`.
    pub fn new(
        given: &'a Pdfa,
        max_states: Option<NonZeroUsize>,
        max_edges: Option<usize>,
    ) -> Result<(Self, Graph, Detail), AnalysisError> {
        let (whole, guessed) = over_words(given);
        let (states, places) = Default::default();
        let mut subject =
            Self { given, whole, guessed, reduction: None, states, places, terminates: true };
        let (most, sizes) = match max_states {
            Some(limit) => (limit.get(), vec![limit.get()]),
            None => (MAX_STATES.max(max_edges.unwrap_or(0)), SIZES.to_vec()),
        };
        let mut sizes = sizes.into_iter().filter_map(NonZeroUsize::new);
        loop {
            let mut size = usize::MAX;
            if let Some(states) = reachable(subject.drawn(), most) {
                size = states.len();
                let graph = subject.graph(states)?;
                let detail = Detail::new(&graph);
                let is_asked = max_states.is_some() || max_edges.is_some();
                if is_asked || detail.readable <= TANGLE || size <= SIZES[SIZES.len() - 1] {
                    return Ok((subject, graph, detail));
                }
            }
            let smaller = sizes.find(|limit| limit.get() < size).expect("the last size is drawn");
            let search = Search { edge_cost: EDGE_COST, ..Search::new(smaller) };
            subject.reduction = Some(search.reduce(&subject.whole));
        }
    }
}

/// A model of tokens over words, and the chance that a text takes an edge that was guessed. Any
/// other model stays as it is, and so does one that is too large to spell out.
fn over_words(model: &Pdfa) -> (Cow<'_, Pdfa>, f64) {
    let is_extracted = model.separator().is_empty() && model.provenance().is_some();
    let is_tokens = is_extracted || model.alphabet().has_tokens(model.separator());
    match is_tokens.then(|| model.to_characters(SPELLED_STATES)) {
        Some(Ok(spelled)) => (Cow::Owned(words::join(&spelled.model)), spelled.error),
        _ => (Cow::Borrowed(model), 0.0),
    }
}

/// The states that a trace can reach, the initial one first, unless there are more than `most`.
fn reachable(model: &Pdfa, most: usize) -> Option<Vec<StateId>> {
    let mut states = vec![model.initial()];
    let mut seen: HashSet<_> = states.iter().copied().collect();
    let mut opened = 0;
    while let Some(&state) = states.get(opened) {
        states
            .extend(model.row(state).iter().map(|edge| edge.target).filter(|&to| seen.insert(to)));
        opened += 1;
        if states.len() > most {
            return None;
        }
    }
    Some(states)
}
