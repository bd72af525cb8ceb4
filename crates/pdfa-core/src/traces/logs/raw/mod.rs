//! Raw logs: text lines, logfmt and JSON events.

mod fields;
mod json;
mod pairs;
mod pattern;
mod stamps;
mod suggest;
mod templater;
#[cfg(test)]
mod tests;
mod text;

use self::fields::Fields;
pub(super) use self::pattern::with_case_pattern;
pub(in crate::traces) use self::suggest::refuse_raw_log;
pub(super) use self::templater::templater;
use super::columns::{self, CASE, MESSAGE, SYMBOL};
use super::events::{EventFile, Events, Timing};
use super::time::clock::or_file_order;
use super::windows::describe_cases;
use crate::traces::error::{TraceError, malformed};
use crate::traces::format::Format;
use crate::traces::input::{Feed, Head, TextLines};
use crate::traces::options::{Order, ReadOptions};
use crate::traces::saved::SavedReading;
use crate::traces::source::{Findings, Guesses, Plan};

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

pub(super) fn open<'a>(
    feed: Feed<'a>,
    plan: &Plan,
    findings: &mut Findings,
) -> Result<EventFile<'a>, TraceError> {
    let (head, format) = (&plan.head, plan.format);
    let leading =
        if format == Format::JsonEvents { json::leading(head) } else { pairs::leading(head) };
    let options = fields::choose(&leading, format, &plan.options)
        .ok_or_else(|| suggest::uncut(head, format, &leading))?;
    let has_messages = options.symbols.is_empty();
    let time = if let Order::Columns(names) = &options.order { &names[..] } else { &[] };
    let saved = plan.saved.as_ref().and_then(|saved| saved.timed);
    let is_timed = format == Format::Log && saved.unwrap_or_else(|| stamps::is_timed(head));

    let [symbols, time] = [&options.symbols[..], time]
        .map(|names| names.iter().map(String::as_str).collect::<Vec<_>>());
    let cases = describe_cases(&options, options.case.as_deref());
    let is_newest_first =
        is_timed && options.order == Order::Usual && stamps::is_newest_first(head, &options);
    let layout = columns::layout(&cases, &symbols, options.message.as_deref(), &time);
    findings.describe(
        plan,
        if is_newest_first {
            layout.replace(columns::IN_FILE_ORDER, "in time order")
        } else {
            layout
        },
    );
    findings.guesses = Guesses {
        case: options.case.clone().filter(|_| plan.options.case.is_none()),
        other_case: suggest::likeliest_field(&leading).filter(|_| plan.options.case.is_none()),
        symbol: options.symbols.first().cloned().filter(|_| plan.options.symbols.is_empty()),
    };
    if let Some(reading) =
        findings.reading.as_mut().filter(|it| it.timed.is_none() && it.format == format)
    {
        *reading = SavedReading::of(format, &options).unwrap_or_default();
        reading.timed = Some(is_timed);
    }

    let timing = match options.order {
        Order::Columns(_) => Timing::Sorted,
        Order::Usual if is_newest_first => {
            if options.idle.is_some() || options.window.is_some() {
                return Err(or_file_order(malformed(
                    "the log has its newest line first, so it cannot be followed or cut into windows; reverse its lines",
                )));
            }
            Timing::Sorted
        }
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
        Format::JsonEvents => Box::new(json::JsonEvents::new(lines, head, fields, has_messages)),
        _ => Box::new(text::TextEvents::new(lines, head, format, is_timed, fields)),
    };
    Ok(EventFile { events, has_messages, timing })
}
