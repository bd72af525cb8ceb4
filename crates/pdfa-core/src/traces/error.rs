//! What can be wrong with a trace file.

use std::{fmt, io};

/// Why a trace file cannot be read, and where.
#[derive(Debug)]
pub struct TraceError {
    /// The file at fault, if it has a name.
    pub file: Option<String>,
    /// The line at fault, from 1, unless it is the file as a whole.
    pub line: Option<u64>,
    /// The cause.
    pub fault: Fault,
}

/// The cause of a [`TraceError`].
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// The input failed.
    #[error("cannot be read: {0}")]
    Io(io::Error),
    /// The bytes are not UTF-8 text.
    #[error(
        "this is not UTF-8 text, or has a NUL byte; save the file as UTF-8 (a gzipped file's name must end in .gz)"
    )]
    NotText,
    /// There is no trace at all.
    #[error("the file is empty, or at least has no traces")]
    Empty,
    /// The text breaks the format's rules.
    #[error("{0}")]
    Malformed(String),
    /// The text has more than one reading. The message names the option that settles it.
    #[error("{0}")]
    Ambiguous(String),
    /// The file is past a limit of size, which the message names.
    #[error("{0}")]
    TooLarge(String),
}

impl Fault {
    pub(super) fn at(self, line: u64) -> TraceError {
        TraceError { file: None, line: Some(line), fault: self }
    }
}

impl From<Fault> for TraceError {
    fn from(fault: Fault) -> Self {
        Self { file: None, line: None, fault }
    }
}

impl From<io::Error> for TraceError {
    fn from(error: io::Error) -> Self {
        Fault::Io(error).into()
    }
}

impl fmt::Display for TraceError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(file) = &self.file {
            write!(formatter, "{file}: ")?;
        }
        match self.line {
            Some(line) => write!(formatter, "line {line}: {}", self.fault),
            None => self.fault.fmt(formatter),
        }
    }
}

impl std::error::Error for TraceError {}

/// A piece of the file in quotes, for a message. A long one is cut.
pub(super) fn quote(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("{:?}…", &text[..end]),
        None => format!("{text:?}"),
    }
}
