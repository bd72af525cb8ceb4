//! Limits on a run, and the ways in which one ends early.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Instant;

use crate::ModelError;

/// Keeps a run with no budget of queries to a few gigabytes.
const MAX_QUERIES: usize = 100_000_000;

/// A flag by which another thread, such as a signal handler's, ends a run. Clones share it.
#[derive(Clone, Debug, Default)]
pub struct Interrupt(Arc<AtomicBool>);

impl Interrupt {
    /// Asks the run to end.
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether the run is to end.
    pub fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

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
    /// Ends the run when it is raised.
    pub interrupt: Interrupt,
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

    /// Whether any limit is set.
    pub fn is_limited(&self) -> bool {
        self.states.or(self.queries).or(self.probabilities).is_some() || self.deadline.is_some()
    }

    /// How many more queries there may be after these. It fails if there may be none.
    pub(crate) fn queries_left(&self, spent: usize) -> Result<usize, Limit> {
        self.check_clock()?;
        let left = self.queries.unwrap_or(MAX_QUERIES).saturating_sub(spent);
        if left == 0 { Err(Limit::Queries) } else { Ok(left) }
    }

    /// Fails if the run was interrupted or is past its deadline.
    pub fn check_clock(&self) -> Result<(), Limit> {
        if self.interrupt.is_raised() {
            Err(Limit::Interrupt)
        } else if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
            Err(Limit::Time)
        } else {
            Ok(())
        }
    }
}

/// The part of a [`Budget`] that ran out.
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
    /// [`Budget::interrupt`].
    #[error("interrupted")]
    Interrupt,
}

/// Why a question went unanswered.
#[derive(Debug, thiserror::Error)]
pub enum Halt {
    /// The budget ran out. What was learned so far still holds.
    #[error(transparent)]
    Budget(#[from] Limit),
    /// The model failed.
    #[error(transparent)]
    Model(#[from] ModelError),
}
