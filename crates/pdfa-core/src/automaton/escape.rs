//! The one escape that lets any symbol name through a format that splits on white space.
//!
//! `<0xHH>` stands for the byte with hexadecimal value `HH`, and `<0x>` for no bytes at all.
//!
//! ```
//! use pdfa_core::escape::{escape, unescape};
//!
//! assert_eq!(escape("ER Triage"), "ER<0x20>Triage");
//! assert_eq!(escape("<stop>"), "<0x3C>stop>");
//! assert_eq!(escape(r"C:\new<b>"), r"C:\new<b>");
//! assert_eq!(unescape("ER<0x20>Triage"), "ER Triage");
//! ```

use std::borrow::Cow;

/// The word that stands for the empty trace.
pub const EMPTY: &str = "<empty>";
/// The word that stands for the end of a trace.
pub const STOP: &str = "<stop>";

const OPENING: &str = "<0x";
const NOTHING: &str = "<0x>";

/// A name as one word: not empty, free of white space and control characters, and neither
/// [`EMPTY`] nor [`STOP`]. Most names come back as they are.
pub fn escape(name: &str) -> Cow<'_, str> {
    escape_also(name, |_, _| false)
}

/// Like [`escape`], and also escapes the characters that `special` picks by byte offset and value.
pub fn escape_also(name: &str, special: impl Fn(usize, char) -> bool) -> Cow<'_, str> {
    if name.is_empty() {
        return NOTHING.into();
    }
    let reserved = name == EMPTY || name == STOP;
    let unfit = |at: usize, c: char| {
        c.is_whitespace()
            || c.is_control()
            || c == '\u{feff}'
            || (reserved && at == 0)
            || special(at, c)
    };
    if !name.char_indices().any(|(at, c)| unfit(at, c)) && unescape(name) == name {
        return name.into();
    }
    let mut word = String::new();
    for (at, c) in name.char_indices() {
        if unfit(at, c) || name[at..].starts_with(OPENING) {
            push_escaped(&mut word, c.encode_utf8(&mut [0; 4]).as_bytes());
        } else {
            word.push(c);
        }
    }
    word.into()
}

/// The name that a word stands for: the inverse of [`escape`].
pub fn unescape(word: &str) -> Cow<'_, str> {
    if !word.contains(OPENING) {
        return word.into();
    }
    let mut bytes = Vec::with_capacity(word.len());
    let mut rest = word.as_bytes();
    while let [first, tail @ ..] = rest {
        if let Some(after) = rest.strip_prefix(NOTHING.as_bytes()) {
            rest = after;
        } else {
            let (byte, after) = leading_escape(rest).unwrap_or((*first, tail));
            bytes.push(byte);
            rest = after;
        }
    }
    name_of_bytes(&bytes).into()
}

/// Bytes as text: valid UTF-8 as it is, and every other byte escaped.
pub fn name_of_bytes(bytes: &[u8]) -> String {
    let mut name = String::with_capacity(bytes.len());
    for chunk in bytes.utf8_chunks() {
        name.push_str(chunk.valid());
        push_escaped(&mut name, chunk.invalid());
    }
    name
}

fn leading_escape(bytes: &[u8]) -> Option<(u8, &[u8])> {
    let [high, low, b'>', rest @ ..] = bytes.strip_prefix(OPENING.as_bytes())? else {
        return None;
    };
    let digit = |byte: &u8| char::from(*byte).to_digit(16);
    Some(((digit(high)? * 16 + digit(low)?) as u8, rest))
}

fn push_escaped(word: &mut String, bytes: &[u8]) {
    word.extend(bytes.iter().map(|byte| format!("{OPENING}{byte:02X}>")));
}
