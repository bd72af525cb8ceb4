//! What can go wrong with a language model.

use std::error::Error;

use pdfa_core::job::Cancelled;
use pdfa_core::{Alphabet, PatternError, Symbol};

/// Why a language model gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The model itself failed. This is its own error, unchanged, so it can be downcast.
    #[error(transparent)]
    Failed(Box<dyn Error + Send + Sync>),
    /// The model was told to stop before it had answered.
    #[error("interrupted while waiting for the model")]
    Interrupted,
    /// A prefix has a positive probability, but nothing can follow it.
    #[error("dead end: after {prefix}, the model gives probability 0 to all that is allowed")]
    DeadEnd {
        /// The prefix, as [`Alphabet::describe`] shows it.
        prefix: String,
    },
    /// The model left out outcomes that a whole distribution needs, and would not give more.
    #[error(
        "after {prefix}, the server leaves out outcomes that are allowed and may have a \
         probability of up to {open:.2e}; let it list more log-probabilities (vLLM's setting is \
         max-logprobs), or audit the model, which gives bounds"
    )]
    Incomplete {
        /// The prefix, as [`Alphabet::describe`] shows it.
        prefix: String,
        /// The [open mass](super::Probabilities::open).
        open: f64,
    },
    /// A prefix does not fit in the model's context window. The text says by how much.
    #[error("{0}")]
    TooLong(String),
    /// The model cannot take this prompt or these symbols. The text says why.
    #[error("{0}")]
    Refused(String),
    /// A prompt was given to a model that has no use for one.
    #[error("this source takes no prompt")]
    TakesNoPrompt,
    /// A list of symbols was given to a model that has its own.
    #[error("this source takes no list of symbols")]
    TakesNoSymbols,
    /// A guide rules out every trace.
    #[error("{0}")]
    NothingAllowed(String),
    /// A guide's pattern cannot be used.
    #[error(transparent)]
    Pattern(#[from] PatternError),
}

impl From<Cancelled> for ModelError {
    fn from(_: Cancelled) -> Self {
        Self::Interrupted
    }
}

impl ModelError {
    /// Wraps a model's own error, or a message.
    pub fn failed(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Failed(error.into())
    }

    pub(crate) fn dead_end(alphabet: &Alphabet, prefix: &[Symbol]) -> Self {
        Self::DeadEnd { prefix: alphabet.describe(prefix) }
    }
}
