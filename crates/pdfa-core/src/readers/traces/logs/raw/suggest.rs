//! What to tell someone who gives a raw log and no way to cut it.

use super::fields::{LEADING_LINES, Record, keys};
use super::stack_traces::is_indented;
use super::stamps::{StampFinder, is_timed};
use crate::traces::Format;
use crate::traces::error::{Fault, Setting, TraceError, ambiguous};
use crate::traces::input::Head;
use crate::traces::logs::columns::likeliest_id;

const LEVELS: [&str; 7] = ["TRACE", "DEBUG", "INFO", "WARN", "WARNING", "ERROR", "FATAL"];

/// Fails if rows that would be read as traces in this format are a text log: they have times, or levels and ids.
pub fn refuse_raw_log(head: &Head, format: Format) -> Result<(), TraceError> {
    let entries = || head.lines().take(LEADING_LINES).filter(|line| !is_indented(line));
    let has_level = |line: &&str| {
        let words = line.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
        words.take(4).any(|word| LEVELS.iter().any(|level| level.eq_ignore_ascii_case(word)))
    };
    let has_levels = 10 * entries().filter(has_level).count() > 8 * entries().count();
    if is_timed(head) || (has_levels && likeliest_pattern(head).is_some()) {
        let effect = "reads each line as a trace all the same";
        return Err(uncut(head, Format::Log, &[]).or_set(Setting::Format, format.name(), effect));
    }
    Ok(())
}

pub(super) fn uncut(head: &Head, format: Format, records: &[Record]) -> TraceError {
    let mut error = TraceError::from(Fault::Uncut);
    let is_list = |value: &str| serde_json::from_str::<Vec<serde::de::IgnoredAny>>(value).is_ok();
    if let Some((key, _)) =
        records.first().and_then(|first| first.iter().find(|(_, value)| is_list(value)))
        && format == Format::JsonEvents
    {
        error = error.or_set(Setting::Trace, key, "takes that list as a whole trace");
    }
    let field = likeliest_field(records).filter(|_| format != Format::Log);
    let (setting, value, effect) = match (field, likeliest_pattern(head)) {
        (Some(field), _) => {
            (Setting::Case, field, "groups lines by the field that looks most like a session's id")
        }
        (None, Some(pattern)) => {
            (Setting::CasePattern, pattern, "groups lines by what looks most like a session's id")
        }
        (None, None) if format == Format::Log => (
            Setting::CasePattern,
            String::new(),
            "groups lines by a regular expression for a session's id",
        ),
        (None, None) => (Setting::Case, String::new(), "names the field with a session's id"),
    };
    let windows = "or a time such as 5m cuts a log that has no sessions";
    error.or_set(setting, &value, effect).or_set(Setting::Window, "100", windows)
}

/// The error for JSON events in which no field has a usual name for what happened.
pub(super) fn no_message(records: &[Record]) -> TraceError {
    let words = |key: &String| -> usize {
        let values = records.iter().flatten().filter(|pair| pair.0 == *key);
        values
            .flat_map(|pair| pair.1.split(' '))
            .filter(|it| it.chars().all(char::is_alphabetic))
            .count()
    };
    let wordiest = keys(records).into_iter().rev().max_by_key(words).unwrap_or_default();
    ambiguous("no field of the JSON events has a usual name for a message or a symbol")
        .or_set(Setting::Message, &wordiest, "names the field of free text that says what happened")
        .or_set(Setting::Symbol, "", "names a field whose values are the symbols as they stand")
}

pub(super) fn likeliest_field(records: &[Record]) -> Option<String> {
    let values = records.iter().flatten().map(|(key, value)| (key.clone(), value.as_str()));
    likeliest_id(values, records.len())
}

/// Gives each word with a digit a pattern that would find it, and takes the best pattern.
fn likeliest_pattern(head: &Head) -> Option<String> {
    let (mut finder, mut found, mut entries) = (StampFinder::default(), Vec::new(), 0);
    for line in head.lines().take(LEADING_LINES).filter(|line| !is_indented(line)) {
        let (time, first, mut at) = (finder.find(line).unwrap_or_default(), found.len(), 0);
        for piece in line.split_inclusive(|c| !is_in_word(c)).take(200) {
            let word = piece.trim_end_matches(|c| !is_in_word(c));
            if !time.contains(&at)
                && word.contains(|c: char| c.is_ascii_digit())
                && let Some(pattern) = pattern_for(&line[..at], word, &line[at + word.len()..])
                && !found[first..].iter().any(|(seen, _)| *seen == pattern)
            {
                found.push((pattern, word));
            }
            at += piece.len();
        }
        entries += 1;
    }
    likeliest_id(found.into_iter(), entries)
}

fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || matches!(c, '_' | '-')
}

/// A pattern for words like this one: by its key, its prefix, its form, or the word before it.
fn pattern_for(before: &str, word: &str, after: &str) -> Option<String> {
    let (lead, link) = before.split_at(before.trim_end_matches(['=', ':', '[', '#', ' ']).len());
    let key = &lead[lead.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '_').len()..];
    let (prefix, rest) = word.split_at(word.bytes().take_while(u8::is_ascii_alphabetic).count());
    let is_hex =
        word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit() || byte == b'-');
    let by_key = || format!(r"{key}{}([\w-]+)", link.replace('[', r"\["));
    // Part of an address, a version or a measurement.
    if after.strip_prefix('.').is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit())) {
        None
    } else if !key.is_empty() && link == "=" {
        Some(by_key())
    } else if is_hex && word.len() == 36 {
        Some("[0-9a-f]{8}-[0-9a-f-]{27}".to_owned())
    } else if is_hex && word.contains(char::is_alphabetic) && !word.contains('-') {
        Some(format!(r"\b[0-9a-f]{{{}}}\b", word.len()))
    } else if !prefix.is_empty() && rest.starts_with(['_', '-']) {
        Some(format!(r"{prefix}{}[\w-]+", &rest[..1]))
    } else if !prefix.is_empty() && rest.bytes().all(|byte| byte.is_ascii_digit()) {
        Some(format!(r"\b{prefix}\d+"))
    } else {
        (!key.is_empty() && (1..=2).contains(&link.len())).then(by_key)
    }
}
