//! What goes into a run, and what comes out.

use pdfa_core::Pdfa;
use pdfa_oracles::ModelError;
use pdfa_oracles::budget::{Budget, Limit};

/// Omit-Zero, or one of the two baselines of its paper.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Algorithm {
    /// Follows only the symbols with a positive probability.
    #[default]
    OmitZero,
    /// Follows every symbol, and compares all strings. The result keeps its zero-probability
    /// edges, and the states that differ only behind them.
    Qnt,
    /// Follows every symbol, but answers undefined strings with one special class, whose state is
    /// dropped from the result.
    TeacherFilter,
}

/// How to learn. The default is Omit-Zero with no limits, which never ends on a model whose
/// quotient is infinite: give a real language model a budget.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// Which learner.
    pub algorithm: Algorithm,
    /// What it may spend.
    pub budget: Budget,
}

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The result is equivalent to the model, up to the partition.
    Exact,
    /// The result passed an equivalence query that tried only some strings.
    Sampled,
    /// A budget ran out, and the open edges went to their nearest states.
    Budget(Limit),
}

/// What a run has done so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Statistics {
    /// States in the hypothesis.
    pub states: usize,
    /// Edges of the hypothesis that have no target yet.
    pub open_edges: usize,
    /// Distinct prefixes that the model evaluated, for equivalence queries too.
    pub queries: usize,
    /// How many of those had probability 0.
    pub undefined_queries: usize,
    /// Equivalence queries on complete hypotheses.
    pub equivalence_queries: usize,
}

/// A finished run.
#[derive(Clone, Debug)]
pub struct Extraction {
    /// The automaton.
    pub model: Pdfa,
    /// How far it can be trusted.
    pub status: Status,
    /// What it cost.
    pub statistics: Statistics,
}

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model or its guide failed.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// The result needs a state for each state of the guide.
    #[error(
        "a budget of {0} states is too small: the guide alone has more, and the result needs one for each"
    )]
    TooFewStates(usize),
    /// An equivalence oracle gave a string on which the hypothesis is right, or is not defined.
    #[error("the equivalence oracle gave a counterexample that is none")]
    FalseCounterexample,
}
