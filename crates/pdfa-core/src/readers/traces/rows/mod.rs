//! The formats with a whole trace in each row.

pub(super) mod counted;
pub(super) mod id_lines;
mod json_extras;
pub(super) mod json_values;
mod jsonl;
mod lines;
pub(super) mod splitter;
pub(super) mod words;

use self::splitter::Splitter;
use super::Format;
use super::error::TraceError;
use super::input::{Feed, TextLines};
use super::source::{Plan, Source};

/// The parser for a file.
pub(super) fn open<'a>(
    feed: Feed<'a>,
    plan: &Plan,
) -> Result<Box<dyn Source<'a> + 'a>, TraceError> {
    let (text, options) = (TextLines::new(feed), &plan.options);
    let separator = options.separator.as_deref().or((plan.format == Format::Chars).then_some(""));
    let splitter = || Splitter::new(separator);
    Ok(match plan.format {
        Format::IdLines => Box::new(id_lines::IdLines::new(text, splitter())),
        Format::Pautomac | Format::Abbadingo => Box::new(counted::Counted::new(text, plan.format)?),
        Format::Jsonl => Box::new(jsonl::Jsonl {
            values: json_values::JsonValues::new(text, &plan.head),
            key: options.trace.clone().unwrap_or("trace".to_owned()),
        }),
        _ => Box::new(lines::Lines::new(text, splitter(), options.blank_lines)),
    })
}
