//! The formats of trace files.

use std::fmt;
use std::path::Path;

use serde::{Deserialize, Serialize};

/// A way to write traces down.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Format {
    /// A trace a line, with white space between its symbols.
    #[default]
    Lines,
    /// A trace a line, and a symbol a character.
    Chars,
    /// `id,s1 s2 s3`, as log-anomaly data sets come.
    IdLines,
    /// A header `traces symbols`, then `length s1 s2 …`. SPiCe uses it too.
    Pautomac,
    /// A header `traces symbols`, then `label length s1 s2 …`.
    Abbadingo,
    /// An array of symbols a line, or `{"trace": [...], "count": n}`.
    Jsonl,
    /// A table with an event a row. Commas, semicolons, tabs or bars may stand between its cells.
    Csv,
    /// The same, by the name that it has with tabs.
    Tsv,
    /// The XML standard for event logs.
    Xes,
    /// A text log: an event a line, whose symbol is the line's template.
    Log,
    /// An event a line, as `key=value` pairs.
    Logfmt,
    /// A JSON object for each event.
    JsonEvents,
}

impl Format {
    /// Every format.
    pub const ALL: &[Self] = &[
        Self::Lines,
        Self::Chars,
        Self::IdLines,
        Self::Pautomac,
        Self::Abbadingo,
        Self::Jsonl,
        Self::Csv,
        Self::Tsv,
        Self::Xes,
        Self::Log,
        Self::Logfmt,
        Self::JsonEvents,
    ];

    /// The format's name, which is also its file extension.
    pub fn name(self) -> &'static str {
        match self {
            Self::Lines => "lines",
            Self::Chars => "chars",
            Self::IdLines => "id-lines",
            Self::Pautomac => "pautomac",
            Self::Abbadingo => "abbadingo",
            Self::Jsonl => "jsonl",
            Self::Csv => "csv",
            Self::Tsv => "tsv",
            Self::Xes => "xes",
            Self::Log => "log",
            Self::Logfmt => "logfmt",
            Self::JsonEvents => "json-events",
        }
    }

    /// The format with this name, in any letter case.
    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|format| format.name().eq_ignore_ascii_case(name))
    }

    /// The format that a file's extension stands for. A last `.gz` does not count.
    pub fn from_path(path: &Path) -> Option<Self> {
        let name = path.file_name()?.to_string_lossy().to_lowercase();
        match name.strip_suffix(".gz").unwrap_or(&name).rsplit_once('.')?.1 {
            "json" | "ndjson" => Some(Self::Jsonl),
            // Files of every kind are called logs.
            "log" => None,
            extension => Self::from_name(extension),
        }
    }

    pub(crate) fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
    }

    pub(crate) fn is_raw(self) -> bool {
        matches!(self, Self::Log | Self::Logfmt | Self::JsonEvents)
    }

    /// Whether a row is an event that names its own fields, so that it may lack some.
    pub(crate) fn has_fields(self) -> bool {
        matches!(self, Self::Logfmt | Self::JsonEvents)
    }

    /// Whether a row is an event, and not a whole trace.
    pub(crate) fn has_event_rows(self) -> bool {
        self.is_table() || self.is_raw()
    }

    /// The [`separator`](crate::Pdfa::separator) for a model of such traces.
    pub fn separator(self) -> &'static str {
        if self == Self::Chars { "" } else { " " }
    }
}

impl fmt::Display for Format {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.name())
    }
}
