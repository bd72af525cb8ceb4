//! The limits of the analysis, and its errors.

use crate::PatternError;

/// The most edges that an exact analysis may hold, for one model or for the product of two.
pub const MAX_BRANCHES: usize = 100_000_000;

/// Why a figure could not be worked out.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AnalysisError {
    /// The model, or the product of two, needs more than [`MAX_BRANCHES`].
    #[error("the exact analysis needs more than {MAX_BRANCHES} edges, which is the limit")]
    TooLarge,
    /// Two models have more pairs of states than were followed.
    #[error("the models run through more than {0} pairs of states, which is the limit")]
    TooManyPairs(usize),
    /// A finite expected number of visits is too large for an `f64`.
    #[error("a state is visited more than 1e290 times on average, which is the limit")]
    Overflow,
    /// The linear solver reached its limit of work.
    #[error("the expected visits did not settle within the solver's limit of work")]
    Unsettled,
    /// The search for an L∞ distance reached its limit of work.
    #[error("two states are so alike that the search for their L∞ distance reached its limit")]
    SearchTooLong,
}

/// Why a pattern's probability could not be worked out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchingError {
    /// A pattern could not be followed.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The product of the model and the patterns could not be solved.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
    /// A probability is above 0, but too small for an `f64`.
    #[error(
        "some traces match, but their probability is too small to work out: below 1e-290, which is the limit"
    )]
    TooSmall,
}
