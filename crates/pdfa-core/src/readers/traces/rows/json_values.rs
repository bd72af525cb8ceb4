//! The rows of a JSON file: its lines, or the members of the one array that it is.
//!
//! `serde_json` cannot pause inside an array, or say on which line a member starts, so the members
//! are cut out here, by their brackets, and parsed one by one.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserialize, Deserializer, IgnoredAny, Visitor};

use crate::traces::ReadOptions;
use crate::traces::error::{TraceError, malformed, too_large};
use crate::traces::input::{Feed, Head, MAX_LINE_BYTES, Patience, TextLines};

#[derive(Clone, Copy, PartialEq)]
enum Shape {
    Lines,
    /// Values that may take several lines, as `jq` prints them.
    Indented,
    Array,
}

impl Shape {
    fn of(head: &Head) -> Self {
        let start = head.text.trim_start();
        let inside = start.strip_prefix('[').map(str::trim_start);
        if inside.is_some_and(|inside| inside.starts_with(['[', '{'])) {
            Self::Array
        } else if head.lines().next().is_some_and(|first| matches!(first.trim(), "{" | "[")) {
            Self::Indented
        } else {
            Self::Lines
        }
    }
}

/// Whether a file is JSON, and not traces of brackets such as `[ [ ] ]`.
pub fn fits(head: &Head) -> bool {
    let (rows, start) = (head.rows(), head.text.trim_start());
    let is_object = |row: &&&str| row.starts_with("{\"");
    let parse = |row: &str| serde_json::from_str::<IgnoredAny>(row).ok();
    let first_is_valid = || match Shape::of(head) {
        Shape::Lines => rows.first().copied().and_then(parse).is_some(),
        _ => !leading(head, 1, parse).is_empty(),
    };
    start.starts_with("{\"")
        || 2 * rows.iter().filter(is_object).count() > rows.len()
        || (start.starts_with(['[', '{'])
            && (rows.is_empty() || rows.iter().any(|row| row.contains(['"', ','])))
            && first_is_valid())
}

/// Those of the first rows that can be parsed, up to any that is too long to be worth holding.
pub fn leading<T>(head: &Head, count: usize, parse: fn(&str) -> Option<T>) -> Vec<T> {
    let Ok(feed) = Feed::from_reader(head.text.as_bytes(), &ReadOptions::default()) else {
        return Vec::new();
    };
    let mut values = JsonValues::new(TextLines::new(feed).lenient(), head);
    let next = |_| Some(parse(values.next().ok()?.filter(|(_, row)| row.len() < 1 << 20)?.1));
    (0..count).map_while(next).flatten().collect()
}

pub struct JsonValues<'a> {
    text: TextLines<'a>,
    shape: Shape,
    /// The line that is being cut up, its number, and how much of it is done.
    line: String,
    number: u64,
    at: usize,
    value: String,
    is_in_array: bool,
}

impl<'a> JsonValues<'a> {
    pub fn new(text: TextLines<'a>, head: &Head) -> Self {
        let (line, number, at, value, is_in_array) = Default::default();
        Self { text, shape: Shape::of(head), line, number, at, value, is_in_array }
    }

    /// Whether the next row starts in time.
    #[inline]
    pub fn wait(&mut self, patience: Patience) -> bool {
        self.line.len() > self.at + 1 || self.text.wait(patience)
    }

    /// The next row, and the line on which it starts.
    #[inline]
    pub fn next(&mut self) -> Result<Option<(u64, &str)>, TraceError> {
        if self.shape == Shape::Lines { self.text.next_row() } else { self.cut() }
    }

    fn cut(&mut self) -> Result<Option<(u64, &str)>, TraceError> {
        let (mut start, mut depth, mut in_string, mut escaped) = (0, 0_usize, false, false);
        self.value.clear();
        loop {
            let mut from = self.at;
            while let Some(&byte) = self.line.as_bytes().get(self.at) {
                self.at += 1;
                match byte {
                    _ if std::mem::take(&mut escaped) => {}
                    b'\\' if in_string => escaped = true,
                    b'"' if depth > 0 => in_string = !in_string,
                    _ if in_string => {}
                    b'[' if self.shape == Shape::Array && !self.is_in_array => {
                        self.is_in_array = true
                    }
                    b'[' | b'{' if depth == 0 => {
                        (depth, from, start) = (1, self.at - 1, self.number)
                    }
                    b'[' | b'{' => depth += 1,
                    b']' | b'}' if depth == 1 => {
                        self.value.push_str(&self.line[from..self.at]);
                        return Ok(Some((start, &self.value)));
                    }
                    b']' | b'}' if depth > 1 => depth -= 1,
                    b']' if self.is_in_array => self.is_in_array = false,
                    _ if depth > 0 || byte == b',' || byte.is_ascii_whitespace() => {}
                    _ => return Err(malformed("expected a JSON array or object").at(self.number)),
                }
            }
            if depth > 0 {
                self.value.extend([&self.line[from..], " "]);
            }
            if self.value.len() > MAX_LINE_BYTES {
                let problem = "the JSON value is longer than 256 MiB, which is the limit";
                return Err(too_large(problem).at(start));
            }
            match self.text.next_row()? {
                Some((number, line)) => {
                    line.clone_into(&mut self.line);
                    (self.number, self.at) = (number, 0);
                }
                None if depth == 0 && !self.is_in_array => return Ok(None),
                None => return Err(malformed("the JSON is cut short").at(self.number)),
            }
        }
    }
}

/// What is wrong with a row. The parser sees one at a time, so its own line number says nothing.
pub fn problem(error: &serde_json::Error) -> String {
    error.to_string().replace(" at line 1 column ", " at column ")
}

/// A string, or a whole number as its digits.
pub struct Name<'a>(pub Cow<'a, str>);

impl<'de> Deserialize<'de> for Name<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_any(NameVisitor).map(Name)
    }
}

struct NameVisitor;

impl<'de> Visitor<'de> for NameVisitor {
    type Value = Cow<'de, str>;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("a string or a whole number")
    }

    fn visit_borrowed_str<E>(self, text: &'de str) -> Result<Self::Value, E> {
        Ok(text.into())
    }

    fn visit_str<E>(self, text: &str) -> Result<Self::Value, E> {
        Ok(text.to_owned().into())
    }

    fn visit_u64<E>(self, number: u64) -> Result<Self::Value, E> {
        Ok(number.to_string().into())
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self::Value, E> {
        Ok(number.to_string().into())
    }
}
