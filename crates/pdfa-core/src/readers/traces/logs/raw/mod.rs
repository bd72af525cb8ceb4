//! Raw logs: text lines, logfmt and JSON events.

mod fields;
mod json;
mod pairs;
mod stack_traces;
mod stamps;
mod suggest;
#[cfg(test)]
mod tests;
mod text;

use self::fields::Fields;
pub use self::suggest::refuse_raw_log;
use super::columns::{self, CASE, MESSAGE, SYMBOL};
use super::events::{EventFile, Events, Timing};
use super::time::clock::or_file_order;
use crate::traces::Format;
use crate::traces::SavedReading;
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::{Feed, Head, TextLines};
use crate::traces::rows::json_values::JsonValues;
use crate::traces::source::{Plan, Profile};
use crate::traces::{Order, ReadOptions};

/// Whether the first rows are logfmt, or text that has the case's field as a `key=value` pair.
pub(super) fn recognize(head: &Head, options: &ReadOptions) -> Option<Format> {
    let rows: Vec<_> = head.rows().into_iter().filter(|row| row.contains('=')).collect();
    let keys = || fields::keys(&pairs::leading(head));
    let is_logfmt =
        3 * rows.iter().filter(|row| pairs::starts_line(row)).count() > head.rows().len();
    // Traces of assignments, such as `x=1 y=2`, are no log.
    let has_roles = |keys: Vec<String>| {
        MESSAGE.usual(&keys).or(CASE.usual(&keys).and(SYMBOL.usual(&keys))).is_some()
    };
    if is_logfmt && (options.names_columns() || options.cuts_lines() || has_roles(keys())) {
        return Some(Format::Logfmt);
    }
    let named = options.case.as_ref().or(options.message.as_ref()).or(options.symbols.first());
    named.is_some_and(|name| keys().contains(name)).then_some(Format::Log)
}

pub(super) fn open<'a>(feed: Feed<'a>, plan: &Plan) -> Result<EventFile<'a>, TraceError> {
    let (head, format) = (&plan.head, plan.format);
    let leading =
        if format == Format::JsonEvents { json::leading(head) } else { pairs::leading(head) };
    let options = fields::choose(&leading, format, &plan.options)
        .ok_or_else(|| suggest::uncut(head, format, &leading))?;
    let has_messages = options.symbols.is_empty();
    let saved = plan.saved.as_ref().and_then(|saved| saved.timed);
    let is_timed = format == Format::Log && saved.unwrap_or_else(|| stamps::is_timed(head));
    let is_newest_first =
        is_timed && options.order == Order::Usual && stamps::is_newest_first(head, &options);

    let otherwise = if is_newest_first { "in time order" } else { "in file order" };
    let guesses = columns::guesses(&plan.options, &options, suggest::likeliest_field(&leading));
    let profile =
        Profile { layout: columns::layout(&options, otherwise), guesses, ..Profile::default() };
    // Only what was asked for decides whether to save a reading, which then names every field.
    let reading = SavedReading::of(format, &plan.options).map(|_| SavedReading {
        timed: Some(is_timed),
        ..SavedReading::of(format, &options).unwrap_or_default()
    });

    let timing = match options.order {
        Order::Columns(_) => Timing::Sorted,
        _ if is_newest_first && (options.idle.is_some() || options.window.is_some()) => {
            return Err(or_file_order(malformed(
                "the log has its newest line first, so it cannot be followed or cut into windows; reverse its lines",
            )));
        }
        _ if is_newest_first => Timing::Sorted,
        Order::Usual if is_timed => Timing::Logged,
        _ => Timing::None,
    };
    let (mut lines, fields) = (TextLines::new(feed), Fields::new(&options, &leading));
    if format == Format::Log || has_messages {
        lines = lines.lenient();
    }
    if head.text.contains('\n') {
        lines = lines.ending_in_line_feeds();
    }
    let events: Box<dyn Events> = match format {
        Format::JsonEvents => {
            Box::new(json::JsonEvents { values: JsonValues::new(lines, head), fields })
        }
        _ => Box::new(text::TextEvents::new(lines, head, format, is_timed, fields)),
    };
    Ok(EventFile { events, has_messages, timing, profile, reading })
}
