//! Limits on a run, and the ways in which one ends early.

use std::time::Instant;

use super::parameter::InvalidParameter;

/// What a run may spend. The default has no limits.
#[derive(Clone, Debug, Default)]
pub struct Budget {
    /// States in the result.
    pub states: Option<usize>,
    /// Distinct prefixes that the model evaluates. With none given, a run ends at 100 million.
    pub queries: Option<usize>,
    /// Probabilities held in memory, over all the distinct answers, at 16 bytes each. This is
    /// checked between batches, and is what binds when the alphabet is a whole vocabulary.
    pub probabilities: Option<usize>,
    /// When to stop. This is checked between batches.
    pub deadline: Option<Instant>,
}

impl Budget {
    /// The default for [`queries`](Self::queries): under a minute of GPT-2 on two cores.
    pub const QUERIES: usize = 40_000;
    /// The default for [`probabilities`](Self::probabilities), which keeps a model over a whole
    /// vocabulary to a size that can be loaded at once.
    pub const PROBABILITIES: usize = 3_000_000;

    /// The same with limits that are safe on any language model, where none are set. A budget of
    /// states or queries allows five times the probabilities. A deadline takes the place of the
    /// default for queries, and never allows more memory.
    pub fn or_defaults(self) -> Self {
        let is_larger = self.states.or(self.queries).is_some() && self.deadline.is_none();
        let probabilities = Self::PROBABILITIES * if is_larger { 5 } else { 1 };
        Self {
            queries: self.queries.or(self.deadline.is_none().then_some(Self::QUERIES)),
            probabilities: self.probabilities.or(Some(probabilities)),
            ..self
        }
    }

    /// The same with a deadline this many seconds from now.
    pub fn with_seconds(self, seconds: f64) -> Result<Self, InvalidParameter> {
        let allowed = InvalidParameter::seconds("max_seconds", seconds)?;
        Ok(Self { deadline: Some(Instant::now() + allowed), ..self })
    }

    /// Fails if a limit is 0, within which no job has a result.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        InvalidParameter::at_least_one("max_states", self.states)?;
        InvalidParameter::at_least_one("max_queries", self.queries)?;
        InvalidParameter::at_least_one("max_probabilities", self.probabilities)
    }

    /// Whether any limit is set.
    pub fn is_limited(&self) -> bool {
        self.states.or(self.queries).or(self.probabilities).is_some() || self.deadline.is_some()
    }
}

/// What ended a run early.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, thiserror::Error)]
#[serde(rename_all = "lowercase")]
pub enum Limit {
    /// [`Budget::states`].
    #[error("the budget of states is spent")]
    States,
    /// [`Budget::queries`].
    #[error("the budget of queries is spent")]
    Queries,
    /// [`Budget::probabilities`].
    #[error("the budget of stored probabilities is spent")]
    Probabilities,
    /// [`Budget::deadline`].
    #[error("the time is up")]
    Time,
    /// The [`Run`](super::Run) was cancelled.
    #[error("interrupted")]
    Interrupt,
}
