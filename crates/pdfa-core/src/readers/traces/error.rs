//! What can be wrong with a trace file, and what would settle it.

use std::{fmt, io};

use super::Format;
use crate::job::Cancelled;
use crate::log::{LogError, Report};

/// Why a trace file cannot be read, and where.
#[derive(Debug)]
pub struct TraceError {
    /// The file at fault, if it has a name.
    pub file: Option<String>,
    /// The line at fault, from 1, unless it is the file as a whole.
    pub line: Option<u64>,
    /// The cause.
    pub fault: Fault,
    /// The settings that may read the file, the likeliest first.
    pub remedies: Vec<Remedy>,
    /// Whether the file is a [frame](super::Frame), so that the line is a row.
    is_in_frame: bool,
}

/// The cause of a [`TraceError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The file is missing, or may not be read.
    #[error("cannot open it: {0}")]
    Open(io::Error),
    /// `-` is among the paths more than once.
    #[error("standard input can be read only once")]
    StandardInputTwice,
    /// The run was cancelled, or passed its deadline.
    #[error(transparent)]
    Cancelled(#[from] Cancelled),
    /// The input failed.
    #[error("cannot be read: {0}")]
    Io(io::Error),
    /// The bytes are not UTF-8 text.
    #[error("this is not UTF-8 text, or has a NUL byte")]
    NotText,
    /// The file is an archive, or is in some other binary format.
    #[error("this is {kind}, which cannot be read; {advice}")]
    Binary {
        /// What it is, such as "a zip archive".
        kind: &'static str,
        /// How to get text out of it.
        advice: &'static str,
    },
    /// There is no trace at all.
    #[error("the file is empty, or at least has no traces")]
    Empty,
    /// The text breaks the format's rules.
    #[error("{0}")]
    Malformed(String),
    /// The text has more than one reading.
    #[error("{0}")]
    Ambiguous(String),
    /// A reading that was not asked for gave traces that can hardly be the ones meant.
    #[error("{0}")]
    Degenerate(String),
    /// Nothing says which lines of a raw log make up a trace.
    #[error("this seems to be a raw log, and nothing says how to cut it into traces")]
    Uncut,
    /// A setting would be ignored.
    #[error("has no use here: the file is read as {1}")]
    Unused(Setting, Format),
    /// A setting's value makes no sense.
    #[error("is not valid: {1}")]
    Invalid(Setting, String),
    /// The file is past a limit of size, which the message names.
    #[error("{0}")]
    TooLarge(String),
    /// The crate was built without the feature that reads this format.
    #[error("reading {0} needs pdfa-core's raw-logs feature")]
    NeedsFeature(Format),
}

/// A field of [`ReadOptions`](super::ReadOptions).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "each is documented at its field")]
pub enum Setting {
    Format,
    Encoding,
    BlankLines,
    Separator,
    Case,
    CasePattern,
    Window,
    Symbol,
    Message,
    Trace,
    Value,
    Ignore,
    Time,
    DateOrder,
    TimeFormat,
}

impl Setting {
    /// Its name in words, such as `case pattern`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Format => "format",
            Self::Encoding => "encoding",
            Self::BlankLines => "blank lines",
            Self::Separator => "separator",
            Self::Case => "case",
            Self::CasePattern => "case pattern",
            Self::Window => "window",
            Self::Symbol => "symbol",
            Self::Message => "message",
            Self::Trace => "trace",
            Self::Value => "value",
            Self::Ignore => "ignore",
            Self::Time => "time",
            Self::DateOrder => "date order",
            Self::TimeFormat => "time format",
        }
    }
}

/// A setting that may read a file that was refused.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Remedy {
    /// What to set.
    pub setting: Setting,
    /// Its likely value, if the file suggests one.
    pub value: Option<String>,
    /// What that does, such as "reads a trace a line".
    pub effect: &'static str,
}

impl TraceError {
    pub(super) fn at(self, line: u64) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Adds a remedy. An empty value stands for none.
    pub(super) fn or_set(mut self, setting: Setting, value: &str, effect: &'static str) -> Self {
        let value = Some(value.to_owned()).filter(|value| !value.is_empty());
        self.remedies.push(Remedy { setting, value, effect });
        self
    }

    pub(super) fn or_lines(self) -> Self {
        self.or_set(Setting::Format, "lines", "reads a trace a line, split on white space")
    }

    pub(super) fn not_text() -> Self {
        let effect = "or another label names the file's encoding";
        Self::from(Fault::NotText).or_set(Setting::Encoding, "windows-1252", effect)
    }

    /// The whole message. `spell` writes a setting and its value as the caller's users give them.
    pub fn explain(&self, spell: impl Fn(Setting, Option<&str>) -> String) -> String {
        let mut message = self.file.as_ref().map_or(String::new(), |file| format!("{file}: "));
        message.extend(self.line.filter(|&line| line > 0).map(|line| match self.is_in_frame {
            true => format!("row {line} (from 1): "),
            false => format!("line {line}: "),
        }));
        if let Fault::Unused(setting, _) | Fault::Invalid(setting, _) = self.fault {
            message += &(spell(setting, None) + " ");
        }
        message += &self.fault.to_string();
        for Remedy { setting, value, effect } in &self.remedies {
            message += &format!("\n  {} {effect}", spell(*setting, value.as_deref()));
        }
        message
    }
}

impl Report {
    /// Puts a file's name on an error.
    pub(super) fn blame(&self, error: TraceError, file: usize) -> TraceError {
        if error.file.is_some() {
            return error;
        }
        let is_in_frame = self.frames.contains(&file);
        TraceError { file: self.files.get(file).cloned(), is_in_frame, ..error }
    }
}

impl From<LogError> for TraceError {
    fn from(error: LogError) -> Self {
        match error {
            LogError::Empty => Fault::Empty.into(),
            LogError::NoCompleteCase => malformed(error.to_string()),
            LogError::TooManyEvents | LogError::TooLarge(_) => too_large(error.to_string()),
        }
    }
}

impl From<Fault> for TraceError {
    fn from(fault: Fault) -> Self {
        Self { file: None, line: None, fault, remedies: Vec::new(), is_in_frame: false }
    }
}

impl From<io::Error> for TraceError {
    fn from(error: io::Error) -> Self {
        Fault::Io(error).into()
    }
}

impl fmt::Display for TraceError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.explain(|setting, value| match value {
            Some(value) => format!("the {} {value:?}", setting.name()),
            None => format!("the {} setting", setting.name()),
        }))
    }
}

impl std::error::Error for TraceError {}

pub(super) fn malformed(problem: impl Into<String>) -> TraceError {
    Fault::Malformed(problem.into()).into()
}

pub(super) fn ambiguous(problem: impl Into<String>) -> TraceError {
    Fault::Ambiguous(problem.into()).into()
}

pub(super) fn degenerate(problem: String) -> TraceError {
    Fault::Degenerate(problem).into()
}

pub(super) fn too_large(problem: impl Into<String>) -> TraceError {
    Fault::TooLarge(problem.into()).into()
}

/// A piece of the file in quotes, for a message. A long one is cut.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
