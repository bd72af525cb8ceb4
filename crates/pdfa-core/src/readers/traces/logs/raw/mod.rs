//! Raw logs: text lines, logfmt and JSON events.

mod batches;
mod entries;
mod fields;
mod json;
mod pairs;
mod roles;
mod stack_traces;
mod stamps;
mod suggest;
#[cfg(test)]
mod tests;
mod text;

use self::batches::Batches;
use self::entries::Entries;
use self::fields::{Fields, LEADING_LINES};
pub use self::suggest::refuse_raw_log;
use super::columns::{self, CASE, MESSAGE, SYMBOL};
use super::events::{EventFile, Events, Timing};
use super::time::clock::or_file_order;
use crate::traces::Format;
use crate::traces::SavedReading;
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::{Feed, Head, TextLines, TimePlace, Unwrapper};
use crate::traces::rows::json_values::JsonValues;
use crate::traces::source::{Plan, Profile};
use crate::traces::{Order, ReadOptions};

/// Whether most of the first lines are so.
fn mostly(head: &Head, is_so: impl Fn(&str) -> bool) -> bool {
    let lines = head.lines().take(LEADING_LINES);
    2 * lines.clone().filter(|line| is_so(line)).count() > lines.count()
}

fn is_object(line: &str) -> bool {
    line.starts_with("{\"")
}

/// Takes a container's wrappers off the first lines. If they had any, it also gives their format.
pub fn unwrap(head: Head, options: &ReadOptions) -> (Head, Option<Format>) {
    let named = options.symbols.iter().chain(&options.message).chain(&options.case);
    let asks_for_wrapper = options.is_text
        || options.format.is_some_and(|format| !format.is_raw())
        || named.into_iter().any(|name| {
            ["log", "stream", "attrs"].contains(&name.split('.').next().unwrap_or_default())
        });
    if asks_for_wrapper || !mostly(&head, Unwrapper::fits) {
        return (head, None);
    }
    let mut unwrapper = Unwrapper::default();
    let inner = head.unwrapped(unwrapper.clone());
    let format = recognize(&inner, options).unwrap_or(Format::Log);
    unwrapper.time_place = match format {
        Format::JsonEvents => TimePlace::InJson,
        Format::Logfmt => TimePlace::InPair,
        _ if stamps::is_timed(&inner) => TimePlace::Nowhere,
        _ => TimePlace::BeforeText,
    };
    (head.unwrapped(unwrapper), Some(format))
}

/// Whether the first rows are JSON events below a banner, logfmt, or text that has the case's field
/// as a `key=value` pair.
pub(super) fn recognize(head: &Head, options: &ReadOptions) -> Option<Format> {
    if mostly(head, is_object) {
        return Some(Format::JsonEvents);
    }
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
    let (is_json, is_first_edition) = (format == Format::JsonEvents, plan.edition().is_first());
    let batches =
        (is_json && !is_first_edition).then(|| Batches::of(head, &plan.options)).flatten();
    let leading =
        if is_json { json::leading(head, batches.as_ref()) } else { pairs::leading(head) };
    let options =
        roles::choose(&leading, plan).ok_or_else(|| suggest::uncut(head, format, &leading))?;
    if is_json && !is_first_edition && options.symbols.is_empty() && options.message.is_none() {
        return Err(suggest::no_message(&leading));
    }
    let saved_joins = plan.saved.as_ref().map(|saved| saved.joined);
    let joined = format == Format::Log && saved_joins.unwrap_or_else(|| entries::are_joined(head));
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
    let is_worth_saving = has_messages || SavedReading::of(format, &plan.options).is_some();
    let reading = is_worth_saving.then(|| SavedReading {
        joined,
        edition: plan.edition(),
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
    let mut lines = TextLines::new(feed).unwrapping(head.unwrapper.clone());
    let fields = Fields::new(&options, &leading, plan);
    if format == Format::Log || has_messages {
        lines = lines.lenient();
    }
    if head.text.contains('\n') {
        lines = lines.ending_in_line_feeds();
    }
    let events: Box<dyn Events> = match format {
        Format::JsonEvents => {
            Box::new(json::JsonEvents::new(JsonValues::new(lines, head), fields, batches))
        }
        _ => Box::new(text::TextEvents::new(
            Entries::new(lines, joined),
            head,
            format,
            is_timed,
            fields,
        )),
    };
    Ok(EventFile { events, has_messages, timing, profile, reading })
}
