//! The times of events.

pub(super) mod clock;
pub(super) mod dates;
pub(super) mod running;
mod scanner;
pub(super) mod stamp;
