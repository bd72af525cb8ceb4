//! The workbench behind the `pdfa` command: random targets and baselines for experiments.
//!
//! Install this crate for the command. To use the learners from Rust, depend on `pdfa-sq-learner`
//! or `pdfa-omit-zero` instead.

pub mod jobs;
pub mod kneser_ney;

// The Python module shares the command's options, and pip installs the command with it. So the
// command's code is compiled in too, with the names that it has as a crate of its own.
#[cfg(feature = "python")]
extern crate self as pdfa_bench;
#[cfg(feature = "python")]
#[path = "bin/pdfa/main.rs"]
#[allow(dead_code, reason = "its `main` is not called here")]
mod command;
#[cfg(feature = "python")]
mod python;
#[cfg(feature = "python")]
use command::{Cli, Usage, options, system};

#[doc(inline)]
pub use pdfa_core::internal::targets;

/// Runs the examples of the guide to the crates, all of which this one depends on.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/guide-crates.md")]
struct GuideExamples;
