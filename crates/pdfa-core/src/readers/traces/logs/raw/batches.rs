//! JSON that holds many events in one value, as OpenTelemetry and CloudWatch write it.

use serde_json::{Map, Value};

use super::fields::LEADING_LINES;
use crate::traces::ReadOptions;
use crate::traces::input::Head;
use crate::traces::logs::columns::{MESSAGE, SYMBOL};
use crate::traces::rows::json_values;

/// Finds the events in a value: the members of its lists that have a message or a symbol.
pub(super) struct Batches {
    /// The field that the user named for either.
    named: Option<String>,
}

impl Batches {
    /// There are batches if most of the first rows hold events, and are none themselves.
    pub fn of(head: &Head, options: &ReadOptions) -> Option<Self> {
        let named = options.message.as_ref().or(options.symbols.first());
        let batches = Self { named: named.and_then(|it| it.split('.').next()).map(str::to_owned) };
        let rows = json_values::leading(head, LEADING_LINES, |row| Some(row.to_owned()));
        let objects = || rows.iter().filter(|row| row.starts_with('{')).take(10);
        let is_batch = |row: &&String| {
            let is_event = serde_json::from_str(row).is_ok_and(|it| batches.is_event(&it));
            !is_event && batches.events(row).is_ok_and(|events| !events.is_empty())
        };
        (2 * objects().filter(is_batch).count() > objects().count()).then_some(batches)
    }

    fn is_event(&self, object: &Map<String, Value>) -> bool {
        let keys = object.iter().filter(|(_, value)| !value.is_array());
        let keys: Vec<_> = keys.map(|(key, _)| key.clone()).collect();
        match &self.named {
            Some(name) => !MESSAGE.candidates(&keys, Some(name)).is_empty(),
            None => MESSAGE.usual(&keys).or(SYMBOL.usual(&keys)).is_some(),
        }
    }

    /// Each event of a row as a JSON object, which also has the plain fields of the objects around it.
    pub fn events(&self, row: &str) -> serde_json::Result<Vec<String>> {
        let mut events = Vec::new();
        self.gather(simplified(serde_json::from_str(row)?), &Map::new(), &mut events);
        Ok(events)
    }

    /// The parser limits how deep this goes.
    fn gather(&self, value: Value, around: &Map<String, Value>, events: &mut Vec<String>) {
        let Value::Object(object) = value else { return };
        let mut fields = around.clone();
        if self.is_event(&object) {
            fields.extend(object);
            return events.push(Value::Object(fields).to_string());
        }
        let (lists, plain): (Vec<_>, Vec<_>) = object.into_iter().partition(|it| it.1.is_array());
        fields.extend(plain.into_iter().take(MAX_SHARED.saturating_sub(around.len())));
        for (_, list) in lists {
            let Value::Array(members) = list else { continue };
            members.into_iter().for_each(|member| self.gather(member, &fields, events));
        }
    }
}

/// An event gets at most so many fields from the objects around it.
const MAX_SHARED: usize = 32;

/// A value without OpenTelemetry's types: `{"stringValue": x}` becomes `x`, and a list of
/// `{"key": k, "value": v}` becomes an object.
fn simplified(value: Value) -> Value {
    let is_pair = |member: &Value| member["key"].is_string() && member.get("value").is_some();
    let is_type =
        |key: &String| matches!(&**key, "stringValue" | "intValue" | "doubleValue" | "boolValue");
    match value {
        Value::Object(object) if object.len() == 1 && object.keys().all(is_type) => {
            object.into_values().next().unwrap_or_default()
        }
        Value::Object(object) => {
            object.into_iter().map(|(key, it)| (key, simplified(it))).collect()
        }
        Value::Array(members) if members.iter().all(is_pair) => {
            let pair = |mut member: Value| {
                let key = member["key"].as_str().unwrap_or_default().to_owned();
                (key, simplified(member["value"].take()))
            };
            members.into_iter().map(pair).collect()
        }
        Value::Array(members) => members.into_iter().map(simplified).collect(),
        plain => plain,
    }
}
