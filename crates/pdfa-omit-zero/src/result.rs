//! What comes out of a run.

use pdfa_core::{Pdfa, provenance};
use pdfa_oracles::budget::Limit;

/// How a run ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Status {
    /// The result is equivalent to the model, up to the partition.
    Exact,
    /// The result passed an equivalence query that tried only some strings.
    Sampled,
    /// A budget ran out, and the open edges went to their nearest states.
    Budget(Limit),
    /// The result passed its equivalence query, but the model's answers left some probability open.
    Partial,
}

impl From<Status> for provenance::Status {
    fn from(status: Status) -> Self {
        match status {
            Status::Exact => Self::Exact,
            Status::Sampled => Self::Sampled,
            Status::Budget(_) => Self::Budget,
            Status::Partial => Self::Partial,
        }
    }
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
    /// Whether learning a known automaton grew so slow that its states were merged directly.
    pub merged_directly: bool,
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
