//! The times of events.
//!
//! [`dates`] reads one time into a [`stamp`], which may leave the order of a date's parts open. The
//! [`clock`] guesses that order as the times come, and settles it once it has seen them all.

pub(super) mod change;
pub(super) mod clock;
pub(super) mod dates;
mod scanner;
pub(super) mod stamp;
