//! Options that several subcommands share.

pub mod budget;
pub mod constraint;
pub mod prompt;
pub mod source;
pub mod traces;
pub mod values;
pub mod verdicts;
