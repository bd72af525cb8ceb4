//! The times of events.
//!
//! [`dates`] reads one time into a [`stamp`], which may leave the order of a date's parts open. A
//! [`clock`] settles that by all of a log's times, and a [`running`] clock guesses it as they come.

pub(super) mod clock;
pub(super) mod dates;
pub(super) mod running;
mod scanner;
pub(super) mod stamp;
