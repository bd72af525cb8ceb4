//! A JSON object for each event. A field inside another is named with a dot, as in `span.id`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::Value;
use serde_json::value::RawValue;

use super::fields::{Fields, LEADING_LINES, Record};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::{Head, Patience, TextLines};
use crate::traces::logs::events::{Events, Row};
use crate::traces::report::Report;
use crate::traces::rows::json_values::{self, JsonValues, Name, problem};

/// The fields of the first events. A list's value is its JSON.
pub(super) fn leading(head: &Head) -> Vec<Record> {
    let record = |event: Value| {
        let (mut record, mut open) = (Record::new(), vec![(String::new(), event)]);
        while let Some((key, value)) = open.pop() {
            let dot = if key.is_empty() { "" } else { "." };
            match value {
                Value::Object(inner) => open.extend(
                    inner
                        .into_iter()
                        .rev()
                        .map(|(part, value)| (format!("{key}{dot}{part}"), value)),
                ),
                Value::String(text) => record.push((key, text)),
                Value::Null => {}
                other => record.push((key, other.to_string())),
            }
        }
        record
    };
    json_values::leading(head, LEADING_LINES)
        .into_iter()
        .filter(Value::is_object)
        .map(record)
        .collect()
}

pub(super) struct JsonEvents<'a> {
    values: JsonValues<'a>,
    fields: Fields,
    /// Whether to count a damaged line and go on, as in a raw log.
    is_lenient: bool,
}

impl<'a> JsonEvents<'a> {
    pub fn new(text: TextLines<'a>, head: &Head, fields: Fields, is_lenient: bool) -> Self {
        Self { values: JsonValues::new(text, head), fields, is_lenient }
    }
}

impl Events for JsonEvents<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.values.wait(patience)
    }

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError> {
        let Some((line, row)) = self.values.next()? else { return Ok(Row::End) };
        if !row.starts_with('{') {
            report.continuations += 1;
            return Ok(Row::Skipped);
        }
        self.fields.clear();
        match (Object { fields: &mut self.fields, path: "" }).read(row) {
            Ok(()) => Ok(self.fields.event(line, row, "", report)),
            Err(_) if self.is_lenient => {
                report.unreadable += 1;
                Ok(Row::Skipped)
            }
            Err(error) => {
                Err(malformed(format!("not an event in JSON: {}", problem(&error))).at(line))
            }
        }
    }
}

/// Notes the wanted fields of an object. It goes no deeper than their names do.
struct Object<'a> {
    fields: &'a mut Fields,
    /// The object's own name, which is empty at the top.
    path: &'a str,
}

impl Object<'_> {
    fn read(self, text: &str) -> serde_json::Result<()> {
        let mut json = serde_json::Deserializer::from_str(text);
        json.deserialize_map(self).and_then(|()| json.end())
    }
}

impl<'de> Visitor<'de> for Object<'_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(Name(key)) = object.next_key()? {
            let key =
                if self.path.is_empty() { key } else { Cow::Owned(format!("{}.{key}", self.path)) };
            if key.is_empty() || !self.fields.wants(&key) {
                object.next_value::<IgnoredAny>()?;
                continue;
            }
            let written = object.next_value::<&RawValue>()?.get();
            let noted = match written.as_bytes()[0] {
                b'{' => Object { fields: self.fields, path: &key }.read(written),
                b'"' => {
                    serde_json::from_str(written).map(|Name(text)| self.fields.note(&key, &text))
                }
                b'n' => Ok(()),
                _ => {
                    self.fields.note(&key, written);
                    Ok(())
                }
            };
            noted.map_err(serde::de::Error::custom)?;
        }
        Ok(())
    }
}
