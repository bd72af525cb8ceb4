//! What the formats with an event a row have in common.

use crate::log::grouper::Sorting;
use crate::log::{Report, Time, is_standard_transition};
use crate::templates::Level;
use crate::traces::SavedReading;
use crate::traces::error::TraceError;
use crate::traces::input::Patience;
use crate::traces::source::Profile;

/// The key of an event's lifecycle transition in XES.
pub(super) const LIFECYCLE: &str = "lifecycle:transition";

/// An event as its row has it. What it lacks is empty.
pub(super) struct EventRow<'a> {
    pub line: u64,
    /// Its case id, or the text in which a pattern is to find it.
    pub case: &'a str,
    /// Its symbol, or the message whose template is.
    pub symbol: &'a str,
    pub time: &'a str,
    pub start: &'a str,
    /// Its time and its start, where a frame has them as times. Their texts are then empty.
    pub typed: [Option<Time>; 2],
    /// Its lifecycle transition and its instance.
    pub lifecycle: [&'a str; 2],
    /// Its values, each after the name of its slot. A format fills this only if the options ask.
    pub values: Vec<(&'a str, &'a str)>,
    pub mark: Mark,
    pub raw: Raw<'a>,
}

/// What only the rows of a raw log have.
#[derive(Clone, Copy, Default)]
pub(super) struct Raw<'a> {
    /// The whole line.
    pub text: &'a str,
    /// Its time as the message spells it, if the message is the whole line.
    pub time: &'a str,
    /// The level in its fields.
    pub level: Option<Level>,
}

/// Whether a line of a text log has what marks its entries, such as a time.
#[derive(Clone, Copy)]
pub(super) enum Mark {
    Entry,
    /// It has not, but is an event all the same if it names a case.
    Missing,
    /// Likewise, unless the last event was of that case too.
    InStackTrace,
}

pub(super) enum Row<'a> {
    Event(EventRow<'a>),
    /// A row with no event. It has been counted if it is worth a mention.
    Skipped,
    End,
}

/// One format's parser of rows.
pub(super) trait Events {
    /// Whether the next row comes in time.
    fn wait(&mut self, patience: Patience) -> bool;

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError>;

    /// The heading of the column with the times, if the rows are a table's.
    fn time_column(&self) -> Option<&str> {
        None
    }
}

/// What the events' times are for.
#[derive(Clone, Default, PartialEq)]
pub(super) enum Timing {
    #[default]
    None,
    /// They put a case's events in order.
    Sorted,
    /// They are in a column with this unusual heading. The file's order holds, but must agree.
    Watched(String),
    /// They were found in a text log. A file's order holds, and they only merge several files.
    Logged,
}

impl Timing {
    pub fn sorting(&self) -> Sorting {
        match self {
            Self::None | Self::Watched(_) => Sorting::Never,
            Self::Sorted => Sorting::ByTime,
            Self::Logged => Sorting::MergeFiles,
        }
    }
}

/// A file's rows, and what to make of them.
pub(super) struct EventFile<'a> {
    pub events: Box<dyn Events + 'a>,
    pub has_messages: bool,
    pub timing: Timing,
    pub profile: Profile,
    pub reading: Option<SavedReading>,
}

/// The transition that an event keeps beside its symbol. Whoever names the symbol's columns has
/// said what tells activities apart, so a status is then dropped.
#[inline]
pub(super) fn kept_transition(text: &str, is_symbol_named: bool) -> &str {
    if is_symbol_named && !is_standard_transition(text) { "" } else { text }
}

/// A symbol of several parts. `complete` adds nothing, as it is what an event means by default.
#[inline]
pub(super) fn compose<'a: 'b, 'b>(
    mut parts: impl ExactSizeIterator<Item = &'a str>,
    transition: &'a str,
    buffer: &'b mut String,
) -> &'b str {
    let adds = !transition.is_empty() && !transition.eq_ignore_ascii_case("complete");
    let first = parts.next().unwrap_or_default();
    if parts.len() == 0 && !adds {
        return first;
    }
    first.clone_into(buffer);
    buffer.extend(parts.chain(adds.then_some(transition)).flat_map(|part| ["+", part]));
    buffer
}
