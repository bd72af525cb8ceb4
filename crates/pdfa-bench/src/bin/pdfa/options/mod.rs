//! Options that several subcommands share.

pub mod hugging_face;
pub mod source;
pub mod traces;
pub mod values;
