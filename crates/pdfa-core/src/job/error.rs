//! Why a job on a log or a model failed.

use std::fmt::Display;

use super::{Cancelled, InvalidParameter, Message};

/// Why a job on a log or a model that is in memory failed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum JobError {
    /// The parameters make no sense, alone or together.
    #[error("{0}")]
    Usage(Message),
    /// The job cannot be done on this input, as with too few traces or too large a model.
    #[error("{0}")]
    Input(Message),
    /// The run ended before there was a result.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
}

impl JobError {
    /// A [`JobError::Input`] that names no option.
    pub fn input(problem: impl Display) -> Self {
        Self::Input(Message::plain(problem))
    }
}

impl From<InvalidParameter> for JobError {
    fn from(InvalidParameter { name, problem }: InvalidParameter) -> Self {
        Self::Usage(Message::new(|spelling| format!("{} {problem}", spelling.option(name))))
    }
}
