//! What a model remembers of how its traces were read. It is plain data, which the readers act on.

mod format;

use std::num::NonZeroU64;

use serde::{Deserialize, Serialize};

pub use self::format::Format;
use crate::{Pdfa, Sample};

/// What it takes to read new files as the training files were read.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(default)]
pub struct SavedReading {
    pub(crate) format: Format,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) case: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) case_pattern: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) window: Option<Window>,
    /// The most windows of time in a row that were empty. The first releases left such windows out.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) longest_silence: Option<u64>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) symbols: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) message: Option<String>,
    pub(crate) lifecycle: bool,
    pub(crate) order: Order,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) date_order: Option<DateOrder>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) time_format: Option<String>,
    /// Whether a text log's entries start with times, so that a line without one continues an entry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) timed: Option<bool>,
    /// Whether a text log's entries go on in indented lines.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub(crate) joined: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) values: Vec<String>,
    /// It holds for files of every format, unlike the rest.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) ignore: Vec<String>,
    #[serde(skip_serializing_if = "Edition::is_first")]
    pub(crate) edition: Edition,
    /// Plain JSON, so that a build without the miner keeps it through loading and saving.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) templates: Option<serde_json::Value>,
}

/// The rules by which raw lines become symbols. A model keeps its own, since other rules would give
/// symbols that it does not know.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(crate) enum Edition {
    /// That of a model file which names none. It knows fewer levels, no wrappers and no values.
    #[default]
    First,
    Second,
}

impl Edition {
    pub const LATEST: Self = Self::Second;

    pub fn is_first(&self) -> bool {
        *self == Self::First
    }
}

impl Pdfa {
    /// How the model's training files were read, if new files cannot be read without that.
    pub fn reading(&self) -> Option<&SavedReading> {
        self.reading.as_deref()
    }

    /// The same model, with the separator and the reading of the sample that it was learned from.
    pub fn with_reading_of(mut self, sample: &Sample) -> Self {
        self.reading = sample.reading().cloned().map(Box::new);
        self.with_separator(sample.separator())
    }
}

/// The size of the pieces into which a log with no cases is cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Window {
    /// So many events.
    Events(NonZeroU64),
    /// So much time. Windows start at its multiples, and an empty one is an empty trace.
    Milliseconds(NonZeroU64),
}

/// What puts a case's rows in order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Order {
    /// The column with a usual name for a time, or the file if there is none.
    #[default]
    Usual,
    /// The file.
    File,
    /// The time in these columns, which are joined with spaces.
    Columns(Vec<String>),
}

/// How to read a date such as 01/02/03.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    /// 1 February 2003.
    DayMonthYear,
    /// 2 January 2003.
    MonthDayYear,
    /// 3 February 2001.
    YearMonthDay,
}

impl DateOrder {
    /// Every order.
    pub const ALL: [Self; 3] = [Self::DayMonthYear, Self::MonthDayYear, Self::YearMonthDay];

    /// `dmy`, `mdy` or `ymd`.
    pub fn name(self) -> &'static str {
        match self {
            Self::DayMonthYear => "dmy",
            Self::MonthDayYear => "mdy",
            Self::YearMonthDay => "ymd",
        }
    }
}
