//! The error for a parameter that is out of its range.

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
}
