//! JSON lines: an array of symbols, or an object with one under `trace`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{self, Deserializer, IgnoredAny, MapAccess, SeqAccess, Visitor};

use super::json_extras::Extras;
use super::json_values::{JsonValues, Name, problem};
use crate::log::{Report, Trace};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::Patience;
use crate::traces::source::{Names, Next, Source};

pub(super) struct Jsonl<'a> {
    pub values: JsonValues<'a>,
    /// The field of an object that holds its trace.
    pub key: String,
}

impl Source<'_> for Jsonl<'_> {
    fn read(
        &mut self,
        trace: &mut Trace,
        names: &mut Names,
        report: &mut Report,
        patience: Patience,
    ) -> Result<Next, TraceError> {
        if !self.values.wait(patience) {
            return Ok(Next::Waiting);
        }
        let Some((line, row)) = self.values.next()? else { return Ok(Next::End) };
        trace.line = line;
        let mut json = serde_json::Deserializer::from_str(row);
        let mut row = Row { names, trace, key: &self.key, extras: Extras::default() };
        json.deserialize_any(&mut row).and_then(|()| json.end()).map_err(|error| {
            malformed(format!("not a trace in JSON lines: {}", problem(&error))).at(line)
        })?;
        row.extras.add_to(row.trace, &mut row.names.slots, report);
        Ok(Next::Trace)
    }
}

/// Reads a row straight into the trace.
struct Row<'a, 'de> {
    extras: Extras<'de>,
    names: &'a mut Names,
    key: &'a str,
    trace: &'a mut Trace,
}

impl<'de> Visitor<'de> for &mut Row<'_, 'de> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an array of symbols")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut symbols: A) -> Result<(), A::Error> {
        while let Some(Name(name)) = symbols.next_element()? {
            self.trace.symbols.push(self.names.intern(&name));
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let mut has_trace = false;
        while let Some(Name(key)) = object.next_key()? {
            let is = |name: &str| key.eq_ignore_ascii_case(name);
            if is(self.key) {
                if std::mem::replace(&mut has_trace, true) {
                    return Err(de::Error::custom(format!("duplicate field `{key}`")));
                }
                object.next_value_seed(&mut *self)?;
            } else if is("count") {
                self.trace.count = count(&object.next_value()?).map_err(de::Error::custom)?;
            } else if is("id") || is("case") {
                let id = object.next_value::<Option<Name<'_>>>()?;
                self.trace.id.replace_range(.., &id.map_or(Cow::Borrowed(""), |id| id.0));
            } else if let Some(field) = self.extras.field(&key) {
                *field = Some(object.next_value()?);
            } else {
                object.next_value::<IgnoredAny>()?;
            }
        }
        let missing = || de::Error::custom(format!("missing field `{}`", self.key));
        has_trace.then_some(()).ok_or_else(missing)
    }
}

impl<'de> de::DeserializeSeed<'de> for &mut Row<'_, 'de> {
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
