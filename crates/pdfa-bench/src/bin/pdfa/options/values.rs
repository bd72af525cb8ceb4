//! Parsers for the values of options.

use std::num::NonZeroUsize;

/// Parses a positive whole number.
pub fn at_least_one(text: &str) -> Result<NonZeroUsize, &'static str> {
    text.parse().map_err(|_| "expected a whole number, at least 1")
}
