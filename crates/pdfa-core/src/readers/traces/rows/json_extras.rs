//! What [`write_json_line`](crate::traces::write_json_line) adds to a row: cuts, times and values.
//!
//! Other programs use such names for other things, so a field of another shape is ignored.

use std::fmt;

use serde::Deserialize;
use serde::de::{Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;

use super::json_values::Name;
use crate::Symbol;
use crate::log::{Cuts, Event, Report, Slots, Time, Trace, Value};

type Field<'a> = Option<&'a RawValue>;

#[derive(Clone, Copy, Default)]
pub(super) struct Extras<'a> {
    open: Field<'a>,
    cut: Field<'a>,
    times: Field<'a>,
    starts: Field<'a>,
    dates: Field<'a>,
    values: Field<'a>,
}

impl<'a> Extras<'a> {
    /// Where to keep the field with this name, if it is one of these.
    pub fn field(&mut self, key: &str) -> Option<&mut Field<'a>> {
        Some(match key {
            "open" => &mut self.open,
            "cut" => &mut self.cut,
            "times" => &mut self.times,
            "starts" => &mut self.starts,
            "dates" => &mut self.dates,
            "values" => &mut self.values,
            _ => return None,
        })
    }

    /// Adds them to a trace that has its symbols.
    #[inline]
    pub fn add_to(self, trace: &mut Trace, slots: &mut Slots, report: &mut Report) {
        if parse(self.open) == Some(true) {
            let cut = parse::<&str>(self.cut);
            trace.cut =
                Cuts { start: matches!(cut, Some("start" | "both")), end: cut != Some("start") };
        }
        if self.times.or(self.starts).or(self.values).is_some() {
            self.add_details(trace, slots, report);
        }
    }

    fn add_details(self, trace: &mut Trace, slots: &mut Slots, report: &mut Report) {
        let length = trace.symbols.len();
        let [times, starts] = [self.times, self.starts].map(|it| list::<&RawValue>(it, length));
        let all_values = list::<Pairs<'_>>(self.values, length);
        for step in 0..length {
            let time_in = |times: &[&RawValue]| Time::from_decimal(times.get(step)?.get());
            let pairs = all_values.get(step).map_or(&[][..], |pairs| &pairs.0);
            let values = pairs.iter().filter_map(|(name, value)| {
                let value =
                    value.as_str().map(Value::Text).or(value.as_f64().map(Value::Number))?;
                Some((slots.intern(&name.0), value))
            });
            let (time, start, values) =
                (time_in(&times), time_in(&starts), &Vec::from_iter(values));
            trace
                .details
                .push(step, &Event { time, start, values, ..Event::new(Symbol::default()) });
        }
        report.has_dates |= !trace.details.times.is_empty() && parse(self.dates) != Some(false);
    }
}

#[inline]
fn parse<'a, T: Deserialize<'a>>(field: Field<'a>) -> Option<T> {
    serde_json::from_str(field?.get()).ok()
}

/// An array's members if it has so many, and else none.
fn list<'a, T: Deserialize<'a>>(field: Field<'a>, length: usize) -> Vec<T> {
    parse::<Vec<T>>(field).filter(|list| list.len() == length).unwrap_or_default()
}

/// An object's fields, in their order and with any that repeat.
struct Pairs<'a>(Vec<(Name<'a>, serde_json::Value)>);

impl<'de> Deserialize<'de> for Pairs<'de> {
    fn deserialize<D: Deserializer<'de>>(json: D) -> Result<Self, D::Error> {
        json.deserialize_map(Pairs(Vec::new()))
    }
}

impl<'de> Visitor<'de> for Pairs<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut object: A) -> Result<Self, A::Error> {
        while let Some(pair) = object.next_entry()? {
            self.0.push(pair);
        }
        Ok(self)
    }
}
