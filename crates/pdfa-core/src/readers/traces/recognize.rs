//! Telling a file's format from its first rows, its name, and the model that it is read for.

use serde_json::Value;

use super::Format;
use super::ReadOptions;
use super::SavedReading;
use super::error::{Setting, TraceError, ambiguous};
use super::input::{Head, LEADING_ROWS};
use super::logs;
use super::rows::splitter::{SEPARATORS, items, phrases};
use super::rows::{counted, id_lines, json_values};
use super::source::{Names, Plan, Purpose};
use crate::escape::EMPTY;

/// How to read a file, for a model with these names and this saved reading. Without one, no name is known.
pub(super) fn plan(
    index: usize,
    purpose: Purpose,
    head: Head,
    mut options: ReadOptions,
    names: &Names,
    saved: Option<&SavedReading>,
) -> Result<Plan, TraceError> {
    if head.text.trim().is_empty() && options.format != Some(Format::Chars) {
        return Ok(Plan {
            index,
            pace: names.pace.clone(),
            purpose,
            head,
            format: Format::Lines,
            options,
            saved: None,
            frame: None,
        });
    }
    let may_unwrap = saved.is_none_or(|saved| !saved.edition.is_first()) && !names.are_joined;
    let (head, wrapped) = if may_unwrap { logs::unwrap(head, &options) } else { (head, None) };
    let plain = wrapped.map_or_else(|| format(&head, &options), Ok);
    let saved = saved.filter(|saved| applies(saved, names, &head, &options, plain.as_ref().ok()));
    let (format, separator) = if let Some(saved) = saved {
        // Tables and XES are told for certain. Other text may be the saved kind of log in disguise.
        let is_certain = |format: &Format| {
            options.format.is_some() || format.is_table() || *format == Format::Xes
        };
        let otherwise = if saved.format == Format::Xes { Format::Csv } else { saved.format };
        (plain.ok().filter(is_certain).unwrap_or(otherwise), None)
    } else if let Some(better) = improve(names, plain.as_ref().ok(), &head, &options) {
        if better.0 == Format::Chars && may_list_tokens(names, &head) {
            return Err(ambiguous(
                "the rows may be lists of the model's tokens, or texts with spaces, which none of its tokens has",
            )
            .or_set(Setting::Format, "lines", "reads each word as a token")
            .or_set(Setting::Format, "chars", "reads each row as a text"));
        }
        better
    } else {
        // Times such as 09:00:00,120 look like ids that repeat.
        (plain.or_else(|error| logs::refuse_raw_log(&head, Format::Lines).and(Err(error)))?, None)
    };
    let format = match format {
        Format::Lines if options.separator.take_if(|it| it.is_empty()).is_some() => Format::Chars,
        format => format,
    };
    options.check(format)?;
    options.separator = options.separator.or(separator.map(str::to_owned));
    let options = saved.map_or(options.clone(), |saved| saved.complete(&options));
    Ok(Plan {
        index,
        purpose,
        head,
        format,
        options,
        saved: saved.cloned(),
        frame: None,
        pace: names.pace.clone(),
    })
}

/// The format that a file has for a reader that knows no model.
pub(super) fn format(head: &Head, options: &ReadOptions) -> Result<Format, TraceError> {
    let (rows, named) = (head.rows(), options.extension);
    let named_as_table = named.is_some_and(Format::is_table);
    let is_log = options.cuts_lines() || options.message.is_some();
    let is_xml =
        || ["<?xml ", "<log ", "<log>"].iter().any(|tag| head.text.trim_start().starts_with(tag));
    let format = if let Some(format) = options.format {
        format
    } else if named.is_none() && options.is_text {
        Format::Chars
    } else if named.is_none() && is_marked_as_lines(head) {
        Format::Lines
    } else if !is_log && let Some(format) = counted::recognize(&rows, head.is_whole(), named) {
        format
    } else if let Some(format) = named.filter(|_| !named_as_table) {
        format
    } else if named.is_none() && is_xml() {
        Format::Xes
    } else if named.is_none() && json_values::fits(head) {
        Format::Jsonl
    } else if let Some(format) = logs::recognize(head, options) {
        format
    } else if options.names_columns() || options.time_format.is_some() || (is_log && named_as_table)
    {
        named.unwrap_or(Format::Csv)
    } else if is_log {
        Format::Log
    } else if options.separator.is_some() {
        let has_header = rows.first().is_some_and(|row| id_lines::is_header(row));
        if has_header { Format::IdLines } else { Format::Lines }
    } else if id_lines::fits(&rows, named_as_table)? {
        Format::IdLines
    } else {
        named.unwrap_or(Format::Lines)
    };
    let has_events = format == Format::Jsonl && options.trace.is_none() && has_json_events(head);
    Ok(if has_events { Format::JsonEvents } else { format })
}

/// Only `lines` starts with the empty trace or an escape, which is how its writer settles doubt.
pub(super) fn is_marked_as_lines(head: &Head) -> bool {
    head.text.starts_with(EMPTY) || head.text.starts_with("<0x")
}

/// Whether rows list tokens, and are not plain text. That each word is a token shows nothing.
pub(super) fn lists_tokens(head: &Head) -> bool {
    is_marked_as_lines(head) || has_escapes(head)
}

/// Whether rows with no escape look like lists of tokens, and could not be the model's texts.
fn may_list_tokens(names: &Names, head: &Head) -> bool {
    let rows = head.rows();
    let spaced = rows.iter().filter(|row| row.contains(' ')).count();
    let is_token = |word: &str| word == EMPTY || names.knows(word);
    names.are_tokens
        && 4 * spaced >= rows.len().max(1)
        && rows.iter().flat_map(|row| row.split(' ')).all(is_token)
        && !names
            .alphabet
            .symbols()
            .take(names.known)
            .any(|it| names.alphabet.text(it).contains(&b' '))
}

/// Whether a leading row has an escape other than those for line breaks, which `chars` has too.
fn has_escapes(head: &Head) -> bool {
    let mut rows = head.lines().take(LEADING_ROWS);
    rows.any(|row| row.replace("<0x0A>", "").replace("<0x0D>", "").contains("<0x"))
}

/// Whether the first rows are objects that hold no trace.
fn has_json_events(head: &Head) -> bool {
    let holds_trace =
        |(key, value): (&String, &Value)| key.eq_ignore_ascii_case("trace") && value.is_array();
    let is_event = |row: &Value| row.as_object().is_some_and(|it| !it.iter().any(holds_trace));
    let rows = json_values::leading(head, LEADING_ROWS, |row| serde_json::from_str(row).ok());
    !rows.is_empty() && rows.iter().all(is_event)
}

/// A format and separator that suit the model better than a `plain` guess, if nothing was asked for.
fn improve(
    names: &Names,
    plain: Option<&Format>,
    head: &Head,
    options: &ReadOptions,
) -> Option<(Format, Option<&'static str>)> {
    let is_asked = options.format.or(options.extension).is_some()
        || options.separator.is_some()
        || options.names_columns()
        || options.cuts_lines();
    let is_rows = matches!(plain, None | Some(Format::Lines | Format::IdLines));
    let may_be_text = is_rows || plain.is_some_and(|format| format.has_fields());
    if is_asked || !may_be_text {
        None
    } else if takes_as_text(names, head) {
        Some((Format::Chars, None))
    } else {
        best_reading(names, &head.rows(), names.most_words).filter(|_| is_rows)
    }
}

/// Whether the model's symbols join with nothing between them, and the rows do not list them.
fn takes_as_text(names: &Names, head: &Head) -> bool {
    let rows: Vec<_> = head.lines().take(LEADING_ROWS).filter(|row| row.trim() != EMPTY).collect();
    if names.are_tokens {
        return !lists_tokens(head);
    }
    let is_listed = |row: &&&str| {
        let symbols = id_lines::fields(row)
            .filter(|(id, _)| id.contains(|c: char| c.is_ascii_digit()) && !id.contains(' '));
        let has_words = |text: &str| text.split_whitespace().all(|word| names.knows(word));
        !row.starts_with(' ')
            && (has_words(row)
                || symbols.is_some_and(|(_, trace)| trace.contains(' ') && has_words(trace)))
    };
    names.are_joined && !has_escapes(head) && 2 * rows.iter().filter(is_listed).count() < rows.len()
}

/// Whether a file is a log like those that the model was learned from, and not ready traces.
fn applies(
    saved: &SavedReading,
    names: &Names,
    head: &Head,
    options: &ReadOptions,
    plain: Option<&Format>,
) -> bool {
    if saved.only_names_columns() {
        let may_be_table = options.format.is_none_or(Format::is_table)
            && options.trace.is_none()
            && options.separator.is_none();
        return match plain {
            Some(Format::Xes) => saved.format == Format::Xes,
            Some(format) if format.is_raw() => false,
            _ => may_be_table && logs::has_columns(head, &saved.complete(options)),
        };
    }
    let rows = head.rows();
    let is_spelled_out = || {
        // A log of one word a line is made of the model's names too.
        let may_be_log = saved.window.is_some() && !rows.iter().any(|row| row.contains(' '));
        let longest = if saved.format.is_raw() { 1 } else { names.most_words };
        is_marked_as_lines(head) || (!may_be_log && best_reading(names, &rows, longest).is_some())
    };
    match plain {
        Some(format) if format.is_raw() => saved.format != Format::Xes,
        Some(Format::Csv | Format::Tsv | Format::Xes) => {
            options.trace.is_none() && !saved.format.is_raw()
        }
        Some(Format::Lines | Format::IdLines) | None => {
            saved.format != Format::Xes
                && options.format.is_none()
                && options.separator.is_none()
                && !is_spelled_out()
        }
        Some(_) => false,
    }
}

/// The format and separator under which the most rows are made of the model's names alone.
/// Of equals the plainer wins, and there is none unless it fits a row in four.
fn best_reading(
    names: &Names,
    rows: &[&str],
    most_words: usize,
) -> Option<(Format, Option<&'static str>)> {
    if names.known == 0 {
        return None;
    }
    let has_words =
        |text: &str| phrases(text, names, most_words).iter().all(|name| names.knows(name));
    let has_chars = names.are_joined && !names.are_tokens;
    let fits = |row: &str, reading| match reading {
        _ if row == EMPTY => true,
        (Format::IdLines, _) => id_lines::fields(row).is_some_and(|(id, trace)| {
            !id.contains(' ') && !names.knows(id) && !trace.is_empty() && has_words(trace)
        }),
        (Format::Chars, _) => {
            has_chars && row.chars().all(|c| names.knows(c.encode_utf8(&mut [0; 4])))
        }
        (_, Some(separator)) => items(row, separator).all(|name| names.knows(&name)),
        (_, None) => has_words(row),
    };
    let plain = [Format::Lines, Format::Chars, Format::IdLines].map(|format| (format, None));
    let readings =
        plain.into_iter().chain(SEPARATORS.map(|separator| (Format::Lines, Some(separator))));
    // One very long row says enough.
    let rows = &rows
        [..rows.iter().position(|row| row.len() > 1 << 16).map_or(rows.len(), |long| long + 1)];
    let counts =
        readings.map(|reading| (rows.iter().filter(|row| fits(row, reading)).count(), reading));
    let (count, best) = counts.rev().max_by_key(|&(count, _)| count)?;
    (count > 0 && 4 * count >= rows.len()).then_some(best)
}
