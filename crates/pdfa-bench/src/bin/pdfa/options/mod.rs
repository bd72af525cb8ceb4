//! Options that several subcommands share.

pub mod budget;
pub mod constraint;
pub mod hugging_face;
pub mod prompt;
pub mod server;
pub mod source;
pub mod traces;
pub mod values;
