//! A slot that holds one of a few words or codes.

use std::fmt;

use serde::{Deserialize, Serialize};

use crate::log::Value;

/// A value that this share of the lines have is no surprise.
const COMMON_SHARE: f64 = 0.05;
/// So many nats are added to the surprise of a new value.
const NEW_VALUE: f64 = 2.0;

/// A [`Value`] that owns its text.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(untagged)]
pub enum Code {
    /// Such as 404.
    Number(f64),
    /// Such as `declined`.
    Word(String),
}

impl Code {
    /// The same, borrowed.
    #[inline]
    pub fn value(&self) -> Value<'_> {
        match self {
            Self::Number(number) => Value::Number(*number),
            Self::Word(word) => Value::Text(word),
        }
    }
}

impl From<Value<'_>> for Code {
    fn from(value: Value<'_>) -> Self {
        match value {
            Value::Number(number) => Self::Number(number),
            Value::Text(word) => Self::Word(word.to_owned()),
        }
    }
}

impl fmt::Display for Code {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Number(number) => number.fmt(formatter),
            Self::Word(word) => word.fmt(formatter),
        }
    }
}

/// Each value that a slot had in training, with its number of lines. The commonest comes first.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Closed(pub Vec<(Code, u32)>);

impl Closed {
    pub(super) fn lines(&self) -> u64 {
        self.0.iter().map(|entry| u64::from(entry.1)).sum()
    }

    pub(super) fn count(&self, value: Value<'_>) -> u64 {
        self.0.iter().find(|entry| entry.0.value() == value).map_or(0, |entry| entry.1.into())
    }

    /// The surprise of a value, in nats. `is_own` leaves out one line that has it.
    ///
    /// A new value counts about twice what a rare one does, so that it outranks the oddities that
    /// chance puts among the training cases. It counts for less in a slot that has many values, or
    /// values that came only once, unless it is of a new class.
    pub(super) fn surprise(&self, value: Value<'_>, is_own: bool) -> f64 {
        let own = u64::from(is_own);
        let (count, lines) = (self.count(value).saturating_sub(own), (self.lines() - own) as f64);
        if count > 0 {
            let share = count as f64 / lines;
            return if share < COMMON_SHARE { -share.ln() } else { 0.0 };
        }
        let singles = self.0.iter().filter(|entry| entry.1 == 1).count() as u64;
        let kinds = (self.0.len() as u64 - own).max(1) as f64;
        let openness = match self.is_of_new_class(value, own) {
            true => 1.0,
            false => kinds.sqrt() * (1 + singles.saturating_sub(own)) as f64,
        };
        2.0 * (lines / openness).ln() + NEW_VALUE
    }

    /// Whether it is a code of three digits, and no other line's code starts with the same digit. In
    /// HTTP and its kin that digit is the class, so rare 4xx do not make a 500 less of a surprise.
    fn is_of_new_class(&self, value: Value<'_>, own: u64) -> bool {
        let class = |value| match value {
            Value::Number(code @ 100.0..600.0) => Some((code / 100.0) as u8),
            _ => None,
        };
        let alike = self.0.iter().filter(|entry| class(entry.0.value()) == class(value));
        class(value).is_some() && alike.map(|entry| u64::from(entry.1)).sum::<u64>() <= own
    }

    pub(super) fn is_valid(&self) -> bool {
        self.lines() > 1
    }
}
