//! The automaton: its symbols and states, what it may carry, and how it scores and samples.
//!
//! Nothing here opens a file or draws a picture. `cargo xtask layers` checks that.

pub(crate) mod alphabet;
pub mod anomaly;
pub(crate) mod builder;
pub mod characters;
pub(crate) mod distribution;
pub mod escape;
pub(crate) mod graph;
pub(crate) mod ids;
pub mod look_ahead;
pub(crate) mod minimize;
pub(crate) mod model;
pub(crate) mod pattern;
pub mod provenance;
pub(crate) mod reading;
mod refine;
pub(crate) mod sample;
pub(crate) mod sampler;
pub(crate) mod scorer;
pub(crate) mod solver;
#[cfg(test)]
mod tests;
mod trim;
