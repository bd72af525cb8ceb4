//! The error for a parameter that is out of its range.

use std::time::Duration;

/// A parameter has a value that no job can use.
///
/// The name is kept apart from the rest of the message, so that each interface can spell it in its
/// own way: `false_positive_rate` in Rust, and `--false-positive-rate` in the command.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{name} {problem}")]
pub struct InvalidParameter {
    /// The parameter, with underscores between its words.
    pub name: &'static str,
    /// What is wrong, as the rest of a sentence that starts with the name: "must be at least 1".
    pub problem: String,
}

impl InvalidParameter {
    /// Fails unless `is_valid`. `expected` says what is allowed, as in "a share from 0 to 0.5".
    pub fn check(name: &'static str, is_valid: bool, expected: &str) -> Result<(), Self> {
        if is_valid { Ok(()) } else { Err(Self { name, problem: format!("must be {expected}") }) }
    }

    /// Fails if a count is given, and is 0.
    pub fn at_least_one(name: &'static str, count: Option<usize>) -> Result<(), Self> {
        Self::check(name, count != Some(0), "at least 1")
    }

    /// A positive number of seconds as a duration.
    pub fn seconds(name: &'static str, seconds: f64) -> Result<Duration, Self> {
        let is_valid = seconds > 0.0 && seconds <= 1e9;
        Self::check(name, is_valid, "a number of seconds, above 0 and at most 1e9")?;
        Ok(Duration::from_secs_f64(seconds))
    }

    /// Fails unless the value, if there is one, is a share of a log's traces: from 0 to 0.5.
    pub fn check_share(name: &'static str, share: Option<f64>) -> Result<(), Self> {
        let expected = "a share from 0 to 0.5, such as 0.01 for one in a hundred";
        Self::check(name, share.is_none_or(|share| (0.0..=0.5).contains(&share)), expected)
    }
}
