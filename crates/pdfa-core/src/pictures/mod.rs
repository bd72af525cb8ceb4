//! What is made to be looked at: a log's map, pictures and pages, and other tools' formats.

#[cfg(feature = "export")]
pub mod export;
pub mod map;
