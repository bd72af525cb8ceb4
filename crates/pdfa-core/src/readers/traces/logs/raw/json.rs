//! A JSON object for each event. A field inside another is named with a dot, as in `span.id`.

use std::borrow::Cow;
use std::fmt;

use serde::de::{Deserializer, IgnoredAny, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::batches::Batches;
use super::fields::{Fields, LEADING_LINES, Notes, Record};
use crate::log::Report;
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::{Head, Patience};
use crate::traces::logs::events::{Events, Mark, Row};
use crate::traces::rows::json_values::{self, JsonValues, Name, problem};

/// The fields of the first events. A list's value is its JSON.
pub(super) fn leading(head: &Head, batches: Option<&Batches>) -> Vec<Record> {
    let rows = json_values::leading(head, LEADING_LINES, |row| Some(row.to_owned())).into_iter();
    let events = rows.flat_map(|row| match batches {
        Some(batches) => batches.events(&row).unwrap_or_default(),
        None => vec![row],
    });
    let record = |event: String| {
        let mut record = Record::new();
        Object { notes: &mut record, path: "" }.read(&event).is_ok().then_some(record)
    };
    events.take(LEADING_LINES).filter_map(record).collect()
}

pub(super) struct JsonEvents<'a> {
    values: JsonValues<'a>,
    fields: Fields,
    has_started: bool,
    batches: Option<Batches>,
    /// The last batch's line, its events that are still to come, and the one that is being read.
    batch: (u64, std::vec::IntoIter<String>, String),
}

impl<'a> JsonEvents<'a> {
    pub fn new(values: JsonValues<'a>, fields: Fields, batches: Option<Batches>) -> Self {
        Self { values, fields, has_started: false, batches, batch: Default::default() }
    }
}

impl Events for JsonEvents<'_> {
    fn wait(&mut self, patience: Patience) -> bool {
        self.batch.1.len() > 0 || self.values.wait(patience)
    }

    fn next(&mut self, report: &mut Report) -> Result<Row<'_>, TraceError> {
        let (line, row) = if let Some(event) = self.batch.1.next() {
            self.batch.2 = event;
            (self.batch.0, &*self.batch.2)
        } else {
            let Some((line, row)) = self.values.next()? else { return Ok(Row::End) };
            if let Some(Ok(events)) = self.batches.as_ref().map(|batches| batches.events(row)) {
                self.batch = (line, events.into_iter(), String::new());
                return Ok(Row::Skipped);
            }
            (line, row)
        };
        if !row.starts_with('{') {
            // A banner has no line before it to go on from.
            *if self.has_started { &mut report.continuations } else { &mut report.unreadable } += 1;
            return Ok(Row::Skipped);
        }
        self.has_started = true;
        self.fields.clear();
        match (Object { notes: &mut self.fields, path: "" }).read(row) {
            Ok(()) => Ok(self.fields.event(line, row, "", Mark::Entry, report)),
            // A raw log may have damaged lines, but an event log may not.
            Err(_) if self.fields.has_messages() => {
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
struct Object<'a, N> {
    notes: &'a mut N,
    /// The object's own name, which is empty at the top.
    path: &'a str,
}

impl<N: Notes> Object<'_, N> {
    fn read(self, text: &str) -> serde_json::Result<()> {
        let mut json = serde_json::Deserializer::from_str(text);
        json.deserialize_map(self).and_then(|()| json.end())
    }
}

impl<'de, N: Notes> Visitor<'de> for Object<'_, N> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(Name(key)) = object.next_key()? {
            let key =
                if self.path.is_empty() { key } else { Cow::Owned(format!("{}.{key}", self.path)) };
            if key.is_empty() || !self.notes.wants(&key) {
                object.next_value::<IgnoredAny>()?;
                continue;
            }
            let written = object.next_value::<&RawValue>()?.get();
            let noted = match written.as_bytes()[0] {
                b'{' => Object { notes: self.notes, path: &key }.read(written),
                b'"' if !written.contains('\\') => {
                    self.notes.note(&key, &written[1..written.len() - 1]);
                    Ok(())
                }
                b'"' => {
                    serde_json::from_str(written).map(|Name(text)| self.notes.note(&key, &text))
                }
                b'n' => Ok(()),
                _ => {
                    self.notes.note(&key, written);
                    Ok(())
                }
            };
            noted.map_err(serde::de::Error::custom)?;
        }
        Ok(())
    }
}
