//! Why a run fails.

use pdfa_core::job::InvalidParameter;
use pdfa_oracles::ModelError;

/// Why a run failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The model or its guide failed.
    #[error(transparent)]
    Model(ModelError),
    /// The result needs a state for each state of the guide.
    #[error(
        "a budget of {0} states is too small: the guide alone has more, and the result needs one for each"
    )]
    TooFewStates(usize),
    /// An equivalence oracle gave a string on which the hypothesis is right, or is not defined.
    #[error("the equivalence oracle gave a counterexample that is none")]
    FalseCounterexample,
    /// The budget ended the run before there could be any result that keeps to the guide.
    #[error(
        "the time ran out before there was a model: the source is too slow, or its constraint too large"
    )]
    OutOfTime,
    /// An option or a budget is out of its range.
    #[error(transparent)]
    Parameter(#[from] InvalidParameter),
    /// Conditioning found no allowed text with a probability that a float can hold.
    #[error(
        "no allowed text was found whose probability is above 1e-308, so there is nothing to condition on"
    )]
    NothingValid,
}

impl From<ModelError> for Error {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::Interrupted => Self::OutOfTime,
            error => Self::Model(error),
        }
    }
}
