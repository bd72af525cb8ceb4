//! The command, run as a user would run it. One program, so that the tests link once.

mod completions;
mod export;
mod extract;
mod harness;
#[cfg(feature = "hf")]
mod hugging_face;
mod learn;
mod learn_published;
mod predict;
mod questions;
mod sample;
mod score;
mod served;
mod trace_files;
