//! Reading a whole column of times one way.

use super::dates;
use super::stamp::{Kind, Stamp};
use crate::traces::error::{Setting, TraceError, ambiguous, malformed, quote};
use crate::traces::options::{DateOrder, ReadOptions};

/// What the times so far have settled.
pub(in crate::traces::logs) struct Clock {
    pattern: Option<String>,
    /// The first time's kind and line.
    first: Option<(Kind, u64)>,
    /// The orders in which every date so far is valid. There is at least one.
    pub orders: Vec<DateOrder>,
    /// The line and text of the first date that differs between those orders.
    doubt: Option<(u64, String)>,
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

    pub fn kind(&self) -> Option<Kind> {
        self.first.map(|(kind, _)| kind)
    }

    /// What the times leave open is an error if it changes a trace. `differs` gives the first case
    /// whose trace is not the same in two orders, of which `None` is the file's.
    pub fn check<'a>(
        &self,
        differs: impl Fn([Option<DateOrder>; 2]) -> Option<&'a str>,
    ) -> Result<(), TraceError> {
        let first = Some(self.orders[0]);
        if let Some((line, text)) = self.padded.as_ref().or(self.cyclic.as_ref())
            && let Some(case) = differs([None, first])
        {
            let (reason, pattern, effect) = match self.kind() {
                Some(Kind::TimeOfDay) => (
                    "has no date, so a case may run past midnight",
                    "%H:%M:%S",
                    "sorts within one day",
                ),
                _ => (
                    "may be a number or a date",
                    "number",
                    "or a pattern such as %d%m%Y sorts by it",
                ),
            };
            let (text, case) = (quote(text), quote(case));
            let problem = format!(
                "the time {text} {reason}, and sorting would change the order of case {case}"
            );
            return Err(or_file_order(ambiguous(problem).at(*line)).or_set(
                Setting::TimeFormat,
                pattern,
                effect,
            ));
        }
        self.check_dates("the order", |orders| differs(orders.map(Some)))
    }

    /// Asks for the order of a date's parts if `differs` finds a case in which it changes `what`.
    pub fn check_dates<'a>(
        &self,
        what: &str,
        differs: impl Fn([DateOrder; 2]) -> Option<&'a str>,
    ) -> Result<(), TraceError> {
        if let Some((line, text)) = &self.doubt
            && let Some(case) =
                self.orders[1..].iter().find_map(|&other| differs([self.orders[0], other]))
        {
            let (text, case) = (quote(text), quote(case));
            let error = ambiguous(format!(
                "the date {text} can be read in more than one way, which changes {what} of case {case}"
            ));
            return Err(self.orders.iter().fold(error.at(*line), |error, order| {
                let effect = match order {
                    DateOrder::DayMonthYear => "reads the day first",
                    DateOrder::MonthDayYear => "reads the month first",
                    DateOrder::YearMonthDay => "reads the year first",
                };
                error.or_set(Setting::DateOrder, order.name(), effect)
            }));
        }
        Ok(())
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

    /// Whether a text is no time at all, as against one that does not go with the others.
    pub fn is_unreadable(&self, text: &str) -> bool {
        let parsed = self.pattern.as_ref().map(|pattern| dates::parse_as(pattern, text));
        parsed.unwrap_or_else(|| dates::parse(text)).is_none()
    }

    pub fn read(&mut self, text: &str, line: u64) -> Result<Stamp, TraceError> {
        let fault = |problem: &str| {
            or_file_order(malformed(format!("the time {} {problem}", quote(text))).at(line))
        };
        let (stamp, kind) = match &self.pattern {
            _ if text.is_empty() => Err(fault("is empty")),
            Some(pattern) => dates::parse_as(pattern, text)
                .ok_or_else(|| fault(&format!("does not fit the pattern {}", quote(pattern)))),
            None => dates::parse(text).ok_or_else(|| {
                let error = fault("is no valid date or number in a usual spelling");
                error.or_set(Setting::TimeFormat, "", "describes it with a strftime pattern")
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
                    "is no date in the order {}, which was chosen or fits the rows above",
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

pub(in crate::traces::logs) fn or_file_order(error: TraceError) -> TraceError {
    error.or_set(Setting::Time, "none", "keeps the rows in file order")
}
