//! What the formats with an event a row have in common.

use crate::Symbol;
use crate::traces::error::TraceError;
use crate::traces::input::Patience;
use crate::traces::report::Report;
use crate::traces::source::{Findings, Names};

/// The key of an event's lifecycle transition in XES.
pub(super) const LIFECYCLE: &str = "lifecycle:transition";

/// An event as its row has it. What it lacks is empty.
pub(super) struct Event<'a> {
    pub line: u64,
    /// Its case id, or the text in which a pattern is to find it.
    pub case: &'a str,
    /// Its symbol, or the message whose template is.
    pub symbol: &'a str,
    pub time: &'a str,
}

pub(super) enum Row<'a> {
    Event(Event<'a>),
    /// A line at the margin that lacks the mark of an entry, such as a time. It is an event if it
    /// names a case, unless it is in a stack trace and the last event was of that case too.
    #[cfg_attr(not(feature = "raw-logs"), allow(dead_code))]
    Unmarked {
        event: Event<'a>,
        in_stack_trace: bool,
    },
    /// A row with no event. It has been counted if it is worth a mention.
    Skipped,
    End,
}

/// One format's parser of rows.
pub(super) trait Events {
    /// Whether the next row comes in time.
    fn wait(&mut self, patience: Patience) -> bool;

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError>;
}

/// What the events' times are for.
#[derive(Clone, PartialEq)]
pub(super) enum Timing {
    None,
    /// They put a case's events in order.
    Sorted,
    /// They are in a column with this unusual heading. The file's order holds, but must agree.
    Watched(String),
    /// They were found in a text log. A file's order holds, and they only merge several files.
    Logged,
}

/// A file's rows, and what to make of them.
pub(super) struct EventFile<'a> {
    pub events: Box<dyn Events + 'a>,
    pub has_messages: bool,
    pub timing: Timing,
}

/// Turns messages into symbols.
pub(super) trait Templater {
    fn symbol(&mut self, message: &str, names: &mut Names) -> Symbol;

    /// Whether those symbols only stand in until [`Self::finish`].
    fn is_provisional(&self) -> bool {
        false
    }

    /// After the last message, puts the final symbols in place of provisional ones.
    fn finish(self: Box<Self>, _: &mut [Symbol], _: &mut Findings) {}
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
