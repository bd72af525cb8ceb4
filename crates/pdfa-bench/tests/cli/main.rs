//! The command, run as a user would run it. One program, so that the tests link once.

mod completions;
mod export;
mod extract;
mod harness;
mod learn_published;
#[cfg(feature = "hf")]
mod hugging_face;
mod predict;
mod questions;
mod sample;
mod score;
mod served;
mod trace_files;
