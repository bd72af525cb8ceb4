//! Reading a whole column of times one way.

use super::dates::{self, Kind, Stamp};
use crate::traces::error::quote;
use crate::traces::{DateOrder, Fault, ReadOptions};

/// What the times so far have settled.
pub(super) struct Clock {
    pattern: Option<String>,
    /// The first time's kind and line.
    pub first: Option<(Kind, u64)>,
    /// The orders in which every date so far is valid. There is at least one.
    pub orders: Vec<DateOrder>,
    /// The line and text of the first date that differs between those orders.
    pub doubt: Option<(u64, String)>,
    /// The first number with a leading zero.
    padded: Option<(u64, String)>,
    /// The first time, for as long as all are times of day, or numbers that may be dates.
    cyclic: Option<(u64, String)>,
}

impl Clock {
    pub fn new(options: &ReadOptions) -> Self {
        let orders = options.date_order.map_or(DateOrder::ALL.to_vec(), |order| vec![order]);
        Self {
            pattern: options.time_format.clone(),
            first: None,
            orders,
            doubt: None,
            padded: None,
            cyclic: None,
        }
    }

    /// If sorting by these times may be wrong: a line and its time, why, and how to sort anyway.
    pub fn misgiving(&self) -> Option<(&(u64, String), &'static str, &'static str)> {
        let time = self.padded.as_ref().or(self.cyclic.as_ref())?;
        Some(match self.first?.0 {
            Kind::TimeOfDay => (
                time,
                "has no date, so a case may run past midnight",
                "sort within one day with a --time-format such as '%H:%M:%S'",
            ),
            _ => (
                time,
                "may be a number or a date",
                "choose --time-format number or a pattern such as --time-format '%d%m%Y'",
            ),
        })
    }

    fn note_misgivings(&mut self, text: &str, kind: Kind, line: u64) {
        let is_number = kind == Kind::Number;
        if is_number && matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            self.padded.get_or_insert_with(|| (line, text.to_owned()));
        }
        if self.first.is_none() {
            self.cyclic = Some((line, text.to_owned()));
        }
        self.cyclic
            .take_if(|_| kind != Kind::TimeOfDay && !(is_number && dates::may_be_date(text)));
    }

    pub fn read(&mut self, text: &str, line: u64) -> Result<Stamp, Fault> {
        let fault = |problem: &str| {
            let problem = format!("the time {} {problem}", quote(text));
            Fault::Malformed(format!("{problem} (--time none keeps the rows in file order)"))
        };
        let (stamp, kind) = match &self.pattern {
            _ if text.is_empty() => Err(fault("is empty")),
            Some(pattern) => dates::parse_as(pattern, text)
                .ok_or_else(|| fault(&format!("does not fit --time-format {}", quote(pattern)))),
            None => dates::parse(text).ok_or_else(|| {
                fault("is no valid date or number in a usual spelling; describe it with --time-format")
            }),
        }?;
        if self.pattern.is_none() {
            self.note_misgivings(text, kind, line);
        }
        let (first_kind, first_line) = *self.first.get_or_insert((kind, line));
        if kind != first_kind {
            let [this, that] = [kind, first_kind].map(Kind::description);
            return Err(fault(&format!("is {this}, but line {first_line} has {that}")));
        }
        if let Some(date) = stamp.open_date {
            let days = || self.orders.iter().filter_map(|&order| date.midnight(order));
            let Some(day) = days().next() else {
                let orders: Vec<_> = self.orders.iter().map(|order| order.name()).collect();
                return Err(fault(&format!(
                    "is no date in the order {}, which --date-order or the rows above leave",
                    orders.join(" or ")
                )));
            };
            if self.doubt.is_none() && days().any(|other| other != day) {
                self.doubt = Some((line, text.to_owned()));
            }
            self.orders.retain(|&order| date.midnight(order).is_some());
        }
        Ok(stamp)
    }
}
