//! The formats, and the choices that a file can leave open.

use std::fmt;
use std::path::Path;

/// A way to write traces down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Format {
    /// A trace a line, with white space between its symbols.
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
            extension => Self::from_name(extension),
        }
    }

    pub(super) fn is_table(self) -> bool {
        matches!(self, Self::Csv | Self::Tsv)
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

/// What a blank line between two traces means.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BlankLines {
    /// Nothing.
    Skip,
    /// The empty trace.
    Empty,
}

/// What puts a case's rows in order. Rows with equal times stay in file order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

/// How to read a trace file. What is left open is worked out from the file, and is an error if
/// the file does not settle it.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format, whatever the file looks like.
    pub format: Option<Format>,
    /// The format that the file's name suggests: see [`Format::from_path`].
    pub extension: Option<Format>,
    /// Whether the reader's alphabet is that of a model with an empty separator. If its symbols are
    /// characters, a file that has them as `chars` and not as `lines` is then read as `chars`.
    pub empty_separator: bool,
    /// What blank lines between traces mean, in `lines` and `chars`.
    pub blank_lines: Option<BlankLines>,
    /// The column of a table, or the key in XES, that holds the case id.
    pub case: Option<String>,
    /// The column of a table, or the key in XES, that holds the symbol.
    pub symbol: Option<String>,
    /// What puts a table's rows in order.
    pub order: Order,
    /// How to read a table's dates, if they do not start with a year of four digits.
    pub date_order: Option<DateOrder>,
    /// A `strftime` pattern for times in an unusual spelling, or `number` for plain numbers.
    pub time_format: Option<String>,
    /// Whether an event's symbol follows the log's declared classifier and has its lifecycle transition.
    pub lifecycle: bool,
    /// Ends a session that has been silent for so long.
    pub idle: Option<std::time::Duration>,
}

impl ReadOptions {
    /// Whether only the file's content can tell its format.
    pub fn leaves_format_open(&self) -> bool {
        self.format.is_none() && self.extension.is_none()
    }

    pub(super) fn names_columns(&self) -> bool {
        self.case.is_some() || self.symbol.is_some()
    }

    pub(super) fn sorts_by_time(&self) -> bool {
        matches!(self.order, Order::Columns(_)) || self.time_format.is_some()
    }
}
