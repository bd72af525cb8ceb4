//! Helpers that the `pdfa` crates share. They are no part of the public interface.

mod groups;
mod hashes;
mod priority;
pub mod targets;
mod threads;
mod wording;
mod words;

pub use crate::automaton::look_ahead;
pub use groups::Groups;
pub(crate) use hashes::spread;
pub use priority::Priority;
pub use threads::{both, map_in_halves};
pub use wording::{counted, duration, figure, grouped, markup, percent, rounded, short};
pub(crate) use words::is_among;
