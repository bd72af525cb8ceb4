//! The command, run as a user would run it. One program, so that the tests link once.

mod audit;
mod completions;
mod export;
mod extract;
mod harness;
#[cfg(feature = "hf")]
mod hugging_face;
mod jobs;
mod learn;
mod learn_published;
mod map;
mod on_call;
mod outliers;
mod outputs;
mod predict;
mod questions;
mod raw_logs;
mod sample;
mod score;
mod served;
#[cfg(feature = "hf")]
mod server;
mod trace_files;
