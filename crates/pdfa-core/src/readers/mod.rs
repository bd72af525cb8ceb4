//! Everything that turns files into models and traces, and writes them back.

pub mod files;
#[cfg(feature = "raw-logs")]
pub mod templates;
pub mod traces;
