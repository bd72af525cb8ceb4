//! Parsers for the values of options.

use std::num::NonZeroUsize;
use std::time::Duration;

/// Parses a positive whole number.
pub fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, at least 1")
}

/// Parses a positive number of seconds.
pub fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|seconds| *seconds > 0.0 && *seconds <= 1e9);
    seconds
        .map(Duration::from_secs_f64)
        .ok_or("expected a number of seconds, above 0 and at most 1e9")
}
