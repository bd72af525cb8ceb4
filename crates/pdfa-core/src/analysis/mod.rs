//! Exact analysis: figures worked out from the automaton, with no sampling.
//!
//! | To get | Use |
//! |---|---|
//! | Expected visits and length, termination probability, entropy | [`Flow`] |
//! | The distribution of lengths | [`Pdfa::length_distribution`](crate::Pdfa::length_distribution) |
//! | The likeliest traces or texts | [`Pdfa::likeliest_traces`](crate::Pdfa::likeliest_traces), [`Pdfa::likeliest_texts`](crate::Pdfa::likeliest_texts) |
//! | The probability of a pattern | [`Pdfa::probability_of`](crate::Pdfa::probability_of), [`Pdfa::probability_given`](crate::Pdfa::probability_given) |
//! | The traces and states where two models differ most | [`TraceDifferences`], [`Comparison::differing_states`] |
//! | KL divergence, bounds on the L1 distance | [`Comparison`] |
//! | L∞ distances between states, and the distinguishability | [`Suffixes`] |
//! | Visits and absorption in a chain of your own, such as a product | [`Chain`] |
//!
//! Only [`Suffixes`] and the search for texts spell back-off out, and a model need not terminate. Each state's
//! probabilities are taken to sum to exactly 1. Logarithms are natural.
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_core::analysis::{Comparison, Effort, Flow};
//!
//! let coin = |stop: f64| {
//!     let state = format!(r#"{{"stop": {stop}, "next": {{"a": [{}, 0]}}}}"#, 1.0 - stop);
//!     let head = r#""format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0"#;
//!     Pdfa::from_json(format!(r#"{{{head}, "states": [{state}]}}"#).as_bytes())
//! };
//! assert!((Flow::new(&coin(0.25)?)?.expected_length() - 3.0).abs() < 1e-12);
//!
//! let l1 = Comparison::new(&coin(0.25)?, &coin(0.5)?)?.l1(Effort::default())?;
//! assert!(l1.lower <= 0.625 && 0.625 <= l1.upper && l1.upper - l1.lower < 1e-5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod chain;
mod choices;
mod closest;
mod comparison;
mod components;
mod differences;
mod eliminate;
mod flow;
mod iterate;
mod l1;
mod lengths;
mod likeliest;
mod matching;
mod product;
#[cfg(test)]
mod question_tests;
mod suffixes;
mod system;
#[cfg(test)]
pub(crate) mod tests;
mod texts;

pub use chain::Chain;
pub use choices::MAX_BRANCHES;
pub use comparison::{Comparison, StatePair};
pub use differences::{StateDifference, TraceDifference, TraceDifferences};
pub use flow::Flow;
pub use l1::{Bounds, Effort};
pub use likeliest::LikelyTrace;
pub use matching::{Conditional, MatchingError};
pub use suffixes::Suffixes;
pub use texts::{LikelyText, LikelyTexts};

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

/// `visits` times `value`, where nothing stays nothing however often it comes.
fn times(visits: f64, value: f64) -> f64 {
    if value == 0.0 { 0.0 } else { visits * value }
}
