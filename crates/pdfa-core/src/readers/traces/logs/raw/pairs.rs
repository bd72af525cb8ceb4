//! The `key=value` pairs of a line. They are scanned by hand, since they also stand amid free text.

use std::borrow::Cow;

use super::fields::{LEADING_LINES, Notes, Record};
use crate::traces::input::Head;

fn is_in_key(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'-' | b'@')
}

/// Whether a line starts with a pair.
#[inline]
pub(super) fn starts_line(line: &str) -> bool {
    let length = line.bytes().take_while(is_in_key).count();
    length > 0 && line.as_bytes().get(length) == Some(&b'=')
}

/// Each key, with its value as it is written.
#[inline]
fn pairs(mut rest: &str) -> impl Iterator<Item = (&str, &str)> {
    std::iter::from_fn(move || {
        let (before, after) = rest.split_once('=')?;
        let key = &before[before.len() - before.bytes().rev().take_while(is_in_key).count()..];
        let mut escaped = false;
        let closes = |byte: u8| {
            let closes = byte == b'"' && !escaped;
            escaped = byte == b'\\' && !escaped;
            closes
        };
        let closing = after.strip_prefix('"').and_then(|inside| inside.bytes().position(closes));
        let length = closing
            .map(|at| at + 2)
            .or_else(|| after.bytes().position(|byte| byte.is_ascii_whitespace()));
        let value;
        (value, rest) = after.split_at(length.unwrap_or(after.len()));
        Some((key, value))
    })
}

/// A value without its quotes, or without the punctuation of the sentence that it stands in.
#[inline]
fn value(written: &str) -> Cow<'_, str> {
    // A stray byte after an id must not make another case.
    let written = written.trim_end_matches(char::REPLACEMENT_CHARACTER);
    match written.strip_prefix('"').and_then(|rest| rest.strip_suffix('"')) {
        Some(inside) if inside.contains('\\') => {
            serde_json::from_str(written).map_or(inside.into(), Cow::Owned)
        }
        Some(inside) => inside.into(),
        None if written.contains(['(', '[', '{']) => written.into(),
        None => written.trim_end_matches([',', ';', ':', '.', ')', ']', '}']).into(),
    }
}

/// Notes the wanted pairs of a line.
#[inline]
pub(super) fn read(line: &str, notes: &mut impl Notes) {
    for (key, written) in pairs(line) {
        if !key.is_empty() && notes.wants(key) {
            notes.note(key, &value(written));
        }
    }
}

/// The pairs of those of the first lines that have any.
pub(super) fn leading(head: &Head) -> Vec<Record> {
    let record = |line| {
        let mut record = Record::new();
        read(line, &mut record);
        Some(record).filter(|record| !record.is_empty())
    };
    head.lines().take(LEADING_LINES).filter_map(record).collect()
}
