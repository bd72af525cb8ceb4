//! Limits on a run, and the ways in which one ends early.

pub use pdfa_core::job::{Budget, Limit, Run};

use crate::ModelError;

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

/// How a model that asks another passes on why that one stopped.
impl From<Halt> for ModelError {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Budget(Limit::Queries) => Self::failed(Limit::Queries),
            Halt::Budget(_) => Self::Interrupted,
            Halt::Model(error) => error,
        }
    }
}
