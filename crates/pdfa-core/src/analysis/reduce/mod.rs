//! The best automaton with few states, for reading.
//!
//! [`Search`] anneals the transitions of a small automaton to fit some traces. [`Pdfa::reduce`]
//! does the same for a model, on traces drawn from it.
//!
//! ```
//! use std::num::NonZeroUsize;
//!
//! use pdfa_core::Sample;
//! use pdfa_core::reduce::Search;
//!
//! let log = ["open read close", "open close", "open read read close"].repeat(50);
//! let sample = Sample::from_traces(log.iter().map(|line| line.split(' ')))?;
//! let traces = sample.iter().map(|(trace, count)| (trace, count as f64));
//! let shape = Search::new(NonZeroUsize::new(10).unwrap()).shape(traces, None);
//!
//! // Before `open`, after each number of reads, and after `close`.
//! assert_eq!(shape.state_count(), 5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The objective is the exact log-likelihood of the traces, less a cost for each edge in use.
//! `tree` holds the traces, `replay` keeps the objective up to date as transitions change, `start`
//! makes the first automaton, and `anneal` moves on from there.
//!
//! [`Pdfa::reduce`]: crate::Pdfa::reduce

mod anneal;
mod model;
mod replay;
mod shape;
mod start;
#[cfg(test)]
mod tests;
mod tree;

use std::num::NonZeroUsize;

use crate::internal::{Priority, both};
use crate::{Pdfa, Symbol, seeded};
use anneal::{Schedule, anneal};
pub use model::Reduction;
pub use shape::Shape;
use tree::{Path, PrefixTree};

/// Bounds the table of transitions, and the pairs of states that are ranked for merging.
const MAX_STATES: usize = 1_000;

/// How to look for a small automaton.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Search {
    /// The most states that the result may have. It never has over 1,000.
    pub max_states: NonZeroUsize,
    /// What an edge or an ending must add to the log-likelihood to be worth having, in nats.
    /// More gives a tidier automaton.
    pub edge_cost: f64,
    /// The same seed and traces give the same result.
    pub seed: u64,
}

impl Search {
    /// A search with the default settings.
    pub fn new(max_states: NonZeroUsize) -> Self {
        Self { max_states, edge_cost: 1.5, seed: 0 }
    }

    /// The best transitions found for traces with weights. A larger model of the same traces, over the
    /// same symbols, gives the search a better start.
    pub fn shape<'a>(
        &self,
        traces: impl Iterator<Item = (&'a [Symbol], f64)> + Clone,
        larger: Option<&Pdfa>,
    ) -> Shape {
        self.shape_of(traces.map(|(trace, weight)| Path::whole(trace, weight)), larger)
    }

    fn shape_of<'a>(
        &self,
        paths: impl Iterator<Item = Path<'a>> + Clone,
        larger: Option<&Pdfa>,
    ) -> Shape {
        let states = self.max_states.get().min(MAX_STATES);
        let tree = PrefixTree::new(paths, states, &mut seeded(self.seed));
        let first = |larger| start::first_automaton(&tree, states, self.edge_cost, larger);
        let run = |first, schedule, stream| {
            let mut random = seeded(self.seed);
            random.set_stream(stream);
            anneal(first, schedule, &mut random)
        };
        // Runs differ by a few percent, so each of two cores has a try.
        let (afresh, [polished, explored]) = both(
            || run(first(None), Schedule::EXPLORE, 1),
            || {
                let first = first(larger);
                [run(first.clone(), Schedule::POLISH, 2), run(first, Schedule::EXPLORE, 3)]
            },
        );
        let runs = [polished, explored, afresh];
        Shape::new(runs.iter().max_by_key(|run| Priority(run.objective())).expect("there are runs"))
    }
}
