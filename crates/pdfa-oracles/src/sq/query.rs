//! The queries, and what an oracle promises.
//!
//! A query is data about a [`TransitionGraph`], so an oracle can answer it by solving, by counting
//! or by sampling. Oracles may panic on a state that the graph does not have.

use std::error::Error;

use pdfa_core::analysis::AnalysisError;
use pdfa_core::{Alphabet, StateId, Symbol, TransitionGraph};

/// A set of strings of which none is a prefix of another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Prefixes {
    /// The strings that reach a state for the first time.
    Reaching(StateId),
    /// Each of those, followed by a symbol.
    Through(StateId, Symbol),
    /// The strings that reach a state at any time, followed by a symbol for which it has no edge.
    /// These are a candidate's strings. If the state has that edge, there are none.
    Leaving(StateId, Symbol),
}

impl Prefixes {
    /// What is left of a trace after its prefix in this set, if it has one.
    pub fn strip<'a>(self, graph: &TransitionGraph, trace: &'a [Symbol]) -> Option<&'a [Symbol]> {
        let (mut state, mut rest) = (TransitionGraph::INITIAL, trace);
        loop {
            match self {
                Self::Reaching(wanted) if state == wanted => return Some(rest),
                Self::Through(wanted, symbol) if state == wanted => {
                    return rest.strip_prefix(&[symbol]);
                }
                _ => {}
            }
            let (&symbol, after) = rest.split_first()?;
            let Some(target) = graph.target(state, symbol) else {
                return (self == Self::Leaving(state, symbol)).then_some(after);
            };
            (state, rest) = (target, after);
        }
    }
}

/// A set of traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Event {
    /// Those with more symbols than this.
    LongerThan(u64),
    /// Those with a prefix in this set.
    StartsWith(Prefixes),
    /// Those that end on first reaching this state.
    EndsOnReaching(StateId),
}

impl Event {
    /// Whether a trace is in the set.
    pub fn contains(self, graph: &TransitionGraph, trace: &[Symbol]) -> bool {
        match self {
            Self::LongerThan(length) => trace.len() as u64 > length,
            Self::StartsWith(prefixes) => prefixes.strip(graph, trace).is_some(),
            Self::EndsOnReaching(state) => {
                Prefixes::Reaching(state).strip(graph, trace) == Some(&[])
            }
        }
    }
}

/// The question "how differently do traces go on after these two sets of prefixes?".
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct DiffQuery {
    /// The two sets.
    pub sets: [Prefixes; 2],
    /// α: the answer must be off by less than this.
    pub tolerance: f64,
    /// β: the probability below which a set is too rare to judge.
    pub threshold: f64,
}

/// Why an oracle gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OracleError {
    /// The tolerance is finer than the oracle's traces can honour.
    #[error("a query's tolerance takes about {needed:.1e} traces, but the oracle has {available}")]
    TooFewTraces {
        /// How many would do.
        needed: f64,
        /// How many it has, or may draw.
        available: u64,
    },
    /// The probability of a length this large would take too long to work out.
    #[error("the probability of over {0} symbols takes more than 2e10 steps, which is the limit")]
    TooLong(u64),
    /// An exact answer is past a limit of the analysis.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    /// The source of the answers failed.
    #[error(transparent)]
    Failed(Box<dyn Error + Send + Sync>),
}

impl OracleError {
    /// Wraps an oracle's own error, or a message.
    pub fn failed(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Failed(error.into())
    }
}

/// Estimates the probabilities of events.
pub trait StatisticalOracle {
    /// The symbols of the traces.
    fn alphabet(&self) -> &Alphabet;

    /// Each event's probability, in order, within `tolerance`. It may fall outside 0 to 1.
    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError>;

    /// One event's probability.
    fn probability(
        &mut self,
        graph: &TransitionGraph,
        event: Event,
        tolerance: f64,
    ) -> Result<f64, OracleError> {
        let answer = self.probabilities(graph, &[event], tolerance)?.pop();
        answer.ok_or_else(|| OracleError::failed("the oracle gave no answer to a query"))
    }
}

/// Estimates L∞ distances between suffix distributions.
pub trait DiffOracle {
    /// The largest difference between a suffix's probability after one set and after the other.
    ///
    /// The answer must be `None`, the "?" of the literature, if either set's probability is below
    /// the threshold. It must be a number if both are above three times the threshold.
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError>;
}

impl<O: StatisticalOracle + ?Sized> StatisticalOracle for &mut O {
    fn alphabet(&self) -> &Alphabet {
        (**self).alphabet()
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        (**self).probabilities(graph, events, tolerance)
    }
}

impl<O: DiffOracle + ?Sized> DiffOracle for &mut O {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        (**self).diff(graph, query)
    }
}
