//! The choices that a file can leave open.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::error::{Fault, Setting};
use super::{DateOrder, Format, Frame, Order, Window};
use crate::job::Run;

/// How to read a trace file. What is left open is worked out from the file, and is an error if
/// the file does not settle it.
///
/// A *column* is a table's heading or number (from 1), a field of JSON or logfmt, or a key in XES.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// The format, whatever the file looks like.
    pub format: Option<Format>,
    /// For bytes that have no path, the format that their name suggests: see [`Format::from_path`].
    pub extension: Option<Format>,
    /// Whether a file that neither of those speaks for is plain text, to be read as `chars`.
    pub is_text: bool,
    /// The text's encoding, if it is not UTF-8 and has no byte order mark or XML declaration.
    pub encoding: Option<Encoding>,
    /// What blank lines between traces mean, in `lines` and `chars`.
    pub blank_lines: Option<BlankLines>,
    /// What stands between the symbols of a trace, in place of white space.
    pub separator: Option<String>,
    /// The column that holds the case id.
    pub case: Option<String>,
    /// A regular expression whose first match in a line, or in the `case` column, is the case id.
    /// If it has groups, the first that takes part is.
    pub case_pattern: Option<String>,
    /// Cuts a log that has no cases into pieces.
    pub window: Option<Window>,
    /// The columns that make up the symbol, joined with `+`. In XES, a classifier's name will do.
    pub symbols: Vec<String>,
    /// The column of free text whose template is the symbol.
    pub message: Option<String>,
    /// The column that holds a whole trace.
    pub trace: Option<String>,
    /// Whether symbols that are not named follow the log's first classifier of activities, and end
    /// in the event's lifecycle transition unless that is `complete`.
    pub lifecycle: bool,
    /// Whether the log is read for its [map](crate::map::reading).
    pub for_map: bool,
    /// What puts a case's events in order.
    pub order: Order,
    /// How to read dates that do not start with a year of four digits.
    pub date_order: Option<DateOrder>,
    /// A `strftime` pattern for times in an unusual spelling, or `number` for plain numbers.
    pub time_format: Option<String>,
    /// Ends a case that has been silent for so long, by the log's own times or while the reader
    /// waits for input. Without it, a case lasts until the input ends.
    pub idle: Option<Duration>,
    /// Whether every case is whole. Otherwise, where a log has times, they show which cases its
    /// start or its end has [cut](crate::log::Cuts).
    pub complete: bool,
    /// The columns of a table whose cells become the events' [values](crate::log::Case::values).
    pub values: Vec<String>,
    /// Tables in memory. A path that is the name of one stands for it.
    pub frames: Vec<Arc<dyn Frame>>,
    /// Whether to skip a raw log's values, for a job that has no use for them.
    pub without_values: bool,
    /// Regular expressions for events to leave out. They are sought in a raw log's lines, and else in
    /// the symbols. `<*>` stands for any text. A model's own are added to these.
    pub ignore: Vec<String>,
    /// It hears how many bytes have been read. Cancelling it is an error, [`Fault::Cancelled`].
    pub run: Run,
    /// Ends the input early, which is no error.
    pub stop: StopReading,
}

impl ReadOptions {
    /// The frame that a path stands for, if it is no file.
    pub(super) fn frame(&self, path: &Path) -> Option<&Arc<dyn Frame>> {
        self.frames.iter().find(|frame| path.as_os_str() == frame.name())
    }

    /// Whether the cases come from something other than a column alone.
    pub(super) fn cuts_lines(&self) -> bool {
        self.case_pattern.is_some() || self.window.is_some()
    }

    pub(super) fn names_columns(&self) -> bool {
        let named = [&self.case, &self.message, &self.trace].into_iter().any(Option::is_some);
        named || !self.symbols.is_empty() || matches!(self.order, Order::Columns(_))
    }

    /// A setting that the format has no use for must not be ignored in silence.
    pub(super) fn check(&self, format: Format) -> Result<(), Fault> {
        let has_trace_cells = format.is_table() && self.trace.is_some();
        let has_rows = format.has_event_rows() && !has_trace_cells;
        let has_events = has_rows || format == Format::Xes;
        let has_dates = has_rows && self.order != Order::File;
        let has_words = matches!(format, Format::Lines | Format::IdLines) || has_trace_cells;
        let has_blanks = matches!(format, Format::Lines | Format::Chars);
        let has_cases = self.case.is_some() || self.case_pattern.is_some();
        let given_and_used = [
            (Setting::BlankLines, self.blank_lines.is_some(), has_blanks),
            (Setting::Separator, self.separator.is_some(), has_words),
            (Setting::Case, self.case.is_some(), has_events || has_trace_cells),
            (Setting::CasePattern, self.case_pattern.is_some(), has_rows),
            (Setting::Window, self.window.is_some(), has_rows && !has_cases),
            (Setting::Symbol, !self.symbols.is_empty(), has_events),
            (Setting::Message, self.message.is_some(), has_rows && self.symbols.is_empty()),
            (Setting::Trace, self.trace.is_some(), has_trace_cells || format == Format::Jsonl),
            (Setting::Value, !self.values.is_empty(), has_rows && format.is_table()),
            (Setting::Time, self.order != Order::Usual, has_events),
            (Setting::DateOrder, self.date_order.is_some(), has_dates),
            (Setting::TimeFormat, self.time_format.is_some(), has_dates),
        ];
        match given_and_used.into_iter().find(|&(_, given, used)| given && !used) {
            Some((setting, ..)) => Err(Fault::Unused(setting, format)),
            None => Ok(()),
        }
    }
}

/// A way to end a pipe that would never end, as if it had. Its clones share one flag.
#[derive(Clone, Debug, Default)]
pub struct StopReading(Arc<AtomicBool>);

impl StopReading {
    /// Takes the input as ended. The cases that are still open then come out as
    /// [cut](crate::log::Cuts).
    pub fn raise(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    pub(super) fn is_raised(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// A character encoding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Encoding(pub(super) &'static encoding_rs::Encoding);

impl Encoding {
    /// The encoding with a label of the WHATWG standard, such as `windows-1252` or `shift_jis`.
    /// Python's spellings, such as `latin-1` and `utf_16_le`, work too.
    pub fn from_label(label: &str) -> Option<Self> {
        let bare = label.replace(['-', '_'], "");
        let spellings = [label.to_owned(), label.replace('_', "-"), bare.replace("utf", "utf-")];
        let known =
            |label: &String| encoding_rs::Encoding::for_label_no_replacement(label.as_bytes());
        spellings.iter().find_map(known).map(Self)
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
