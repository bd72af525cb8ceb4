//! JSON lines: an array of symbols, or an object with one under `trace`.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use serde::de::{self, Deserialize, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::reader::Source;
use super::text::TextLines;
use super::{Fault, Report, Trace, TraceError};
use crate::Alphabet;

/// Whether these leading rows are JSON, and not traces of brackets such as `[ [ ] ]`.
pub(super) fn fits(rows: &[&str]) -> bool {
    rows.first().is_some_and(|first| {
        first.starts_with("{\"")
            || (first.starts_with(['[', '{'])
                && serde_json::from_str::<IgnoredAny>(first).is_ok()
                && rows.iter().any(|row| row.contains(['"', ','])))
    })
}

pub(super) struct Jsonl<R>(pub TextLines<R>);

impl<R: Read> Source for Jsonl<R> {
    fn read(
        &mut self,
        alphabet: &mut Alphabet,
        trace: &mut Trace,
        _: &mut Report,
    ) -> Result<bool, TraceError> {
        let Some((line, row)) = self.0.next_row()? else { return Ok(false) };
        trace.line = line;
        let mut json = serde_json::Deserializer::from_str(row);
        json.deserialize_any(Row { alphabet, trace }).and_then(|()| json.end()).map_err(
            |error| {
                // The parser sees one line at a time, so its own line number says nothing.
                let problem = error.to_string().replace(" at line 1 column ", " at column ");
                Fault::Malformed(format!("not a trace in JSON lines: {problem}")).at(line)
            },
        )?;
        Ok(true)
    }
}

/// Reads a row straight into the trace.
struct Row<'a> {
    alphabet: &'a mut Alphabet,
    trace: &'a mut Trace,
}

impl<'de> Visitor<'de> for Row<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array of symbols")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut symbols: A) -> Result<(), A::Error> {
        while let Some(Name(name)) = symbols.next_element()? {
            self.trace.symbols.push(self.alphabet.intern(&name));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut has_trace = false;
        while let Some(Name(key)) = object.next_key()? {
            let is = |name: &str| key.eq_ignore_ascii_case(name);
            if is("trace") {
                if std::mem::replace(&mut has_trace, true) {
                    return Err(de::Error::duplicate_field("trace"));
                }
                object.next_value_seed(Row { alphabet: self.alphabet, trace: self.trace })?;
            } else if is("count") {
                self.trace.count = count(&object.next_value()?).map_err(de::Error::custom)?;
            } else if is("id") || is("case") {
                let id = object.next_value::<Option<Name<'_>>>()?;
                self.trace.id.replace_range(.., &id.map_or(Cow::Borrowed(""), |id| id.0));
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        if has_trace { Ok(()) } else { Err(de::Error::missing_field("trace")) }
    }
}

impl<'de> de::DeserializeSeed<'de> for Row<'_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, json: D) -> Result<(), D::Error> {
        json.deserialize_seq(self)
    }
}

/// Data frames write a count as `3.0`, and some databases as `"3"`.
fn count(value: &serde_json::Value) -> Result<u64, String> {
    let whole = |count: &f64| *count >= 0.0 && count.fract() == 0.0;
    value
        .as_u64()
        .or_else(|| value.as_f64().filter(whole).map(|count| count as u64))
        .or_else(|| value.as_str()?.parse().ok())
        .ok_or_else(|| "the count must be a whole number, 0 or more".to_owned())
}

/// A string, or a whole number as its digits.
struct Name<'a>(Cow<'a, str>);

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
