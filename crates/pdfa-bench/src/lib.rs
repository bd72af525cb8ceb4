//! The workbench behind the `pdfa` command: random targets and baselines for experiments.
//!
//! Install this crate for the command. To use the learners from Rust, depend on `pdfa-sq-learner`
//! or `pdfa-omit-zero` instead.

pub mod jobs;
pub mod kneser_ney;

#[doc(inline)]
pub use pdfa_core::internal::targets;

/// Runs the examples of the guide to the crates, all of which this one depends on.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide-crates.md")]
struct GuideExamples;
