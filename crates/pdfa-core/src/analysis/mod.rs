//! Figures worked out from automata, and the comparison of two logs.
//!
//! Each job is one call:
//!
//! | To get | Call |
//! |---|---|
//! | A model's size, lengths, entropy and likeliest traces | [`Summary::new`] |
//! | The probability of a pattern | [`Question::ask`] |
//! | How far apart two models are, and where | [`compare`] |
//! | Where two logs differ, and whether by more than chance | [`compare_logs`] |
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_core::analysis::{CompareOptions, Question, Summary, compare};
//!
//! let coin = |stop: f64| {
//!     let state = format!(r#"{{"stop": {stop}, "next": {{"a": [{}, 0]}}}}"#, 1.0 - stop);
//!     let head = r#""format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0"#;
//!     Pdfa::from_json(format!(r#"{{{head}, "states": [{state}]}}"#).as_bytes())
//! };
//! let (slow, fair) = (coin(0.25)?, coin(0.5)?);
//! assert_eq!(Summary::new(&slow, 10)?.expected_length, 3.0);
//! assert_eq!(Question::new("a( a)?").ask(&fair)?.probability, Some(0.375));
//! assert!((compare(&slow, &fair, &CompareOptions::default())?.l1 - 0.625).abs() < 1e-5);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Their parts are public too:
//!
//! | To get | Use |
//! |---|---|
//! | Expected visits and length, termination probability, entropy | [`Flow`] |
//! | The distribution of lengths | [`Pdfa::length_distribution`](crate::Pdfa::length_distribution) |
//! | The likeliest traces or texts | [`Pdfa::likeliest_traces`](crate::Pdfa::likeliest_traces), [`Pdfa::likeliest_texts`](crate::Pdfa::likeliest_texts) |
//! | The probability of a compiled pattern | [`Pdfa::probability_of`](crate::Pdfa::probability_of), [`Pdfa::probability_given`](crate::Pdfa::probability_given) |
//! | The traces and states where two models differ most | [`TraceDifferences`], [`Comparison::differing_states`] |
//! | KL divergence, bounds on the L1 distance | [`Comparison`] |
//! | The L1 distance by random draws | [`estimate_l1`] |
//! | L∞ distances between states, and the distinguishability | [`Suffixes`] |
//! | Visits and absorption in a chain of your own, such as a product | [`Chain`] |
//!
//! Only [`Suffixes`] and the work on texts spell back-off out, and a model need not terminate. Each
//! state's probabilities are taken to sum to exactly 1. Logarithms are natural.

mod choices;
mod infinity;
mod logs;
mod pair;
pub mod reduce;
mod single;
mod suffixes;
#[cfg(test)]
pub(crate) mod tests;

pub use crate::automaton::solver::{AnalysisError, Bounds, Chain, MAX_BRANCHES, MatchingError};
pub use logs::{
    Activity, Change, EmptyLog, LogDifferences, NextStep, SlotValue, Subject, Variant, Wait,
    compare_cases, compare_logs,
};
pub use pair::compare::compare;
pub use pair::comparison::{Comparison, StatePair};
pub use pair::estimate::{Estimate, estimate_l1};
pub use pair::findings::{CompareOptions, ComparedState, ComparedTrace, ModelDifferences};
pub use pair::l1::Effort;
pub use pair::states::StateDifference;
pub use pair::traces::{TraceDifference, TraceDifferences};
pub use single::flow::Flow;
pub use single::likeliest::LikelyTrace;
pub use single::matching::Conditional;
pub use single::question::{Answer, Question, QuestionError};
pub use single::ranked::{RankedText, RankedTexts};
pub use single::source::Extraction;
pub use single::summary::{RankedTrace, Summary};
pub use single::texts::{LikelyText, LikelyTexts};
pub use suffixes::Suffixes;
