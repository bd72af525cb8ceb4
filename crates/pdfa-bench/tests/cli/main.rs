//! The command, run as a user would run it. One program, so that the tests link once.

mod completions;
mod export;
mod harness;
mod sample;
