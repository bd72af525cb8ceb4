//! Helpers that the `pdfa` crates share. They are no part of the public interface.

mod groups;
mod priority;
pub mod targets;
mod wording;

pub use groups::Groups;
pub use priority::Priority;
pub use wording::{counted, figure, grouped, markup, percent, short};
