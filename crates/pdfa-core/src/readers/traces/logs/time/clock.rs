//! Reading a whole column of times one way.

use super::dates;
use super::stamp::{Kind, OpenDate, Stamp};
use crate::log::FileLine;
use crate::log::Report;
use crate::traces::error::{Setting, TraceError, ambiguous, malformed, quote};
use crate::traces::{DateOrder, ReadOptions};

/// What the times so far have settled.
#[derive(Default)]
pub struct Clock {
    pattern: Option<String>,
    /// The first time's kind and line.
    first: Option<(Kind, u64)>,
    /// The orders in which every date so far is valid. There is at least one.
    pub orders: Vec<DateOrder>,
    /// The last date that had a say in them.
    last_date: Option<OpenDate>,
    /// The place and text of the first date that differs between those orders.
    doubt: Option<(FileLine, String)>,
    /// The first number with a leading zero.
    padded: Option<(FileLine, String)>,
    /// The first time, for as long as all are times of day, or numbers that may be dates.
    cyclic: Option<(FileLine, String)>,
}

impl Clock {
    pub fn new(options: &ReadOptions) -> Self {
        Self {
            pattern: options.time_format.clone(),
            orders: options.date_orders(),
            ..Self::default()
        }
    }

    pub fn kind(&self) -> Option<Kind> {
        self.first.map(|(kind, _)| kind)
    }

    /// Times that may not sort as they seem to are an error if sorting `moves` an event of some case.
    pub fn check_sorting<'a>(
        &self,
        report: &Report,
        moves: impl Fn() -> Option<&'a str>,
    ) -> Result<(), TraceError> {
        let Some((place, text)) = self.padded.as_ref().or(self.cyclic.as_ref()) else {
            return Ok(());
        };
        let Some(case) = moves() else { return Ok(()) };
        let (reason, pattern, effect) = if self.kind() == Some(Kind::TimeOfDay) {
            ("has no date, so a case may run past midnight", "%H:%M:%S", "sorts within one day")
        } else {
            ("may be a number or a date", "number", "or a pattern such as %d%m%Y sorts by it")
        };
        let (text, case) = (quote(text), quote(case));
        let problem =
            format!("the time {text} {reason}, and sorting would change the order of case {case}");
        Err(or_file_order(report.blame(ambiguous(problem).at(place.line()), place.file())).or_set(
            Setting::TimeFormat,
            pattern,
            effect,
        ))
    }

    /// Asks for the order of a date's parts if `differs` finds a case in which it changes `what`.
    pub fn check_dates<'a>(
        &self,
        report: &Report,
        what: &str,
        differs: impl Fn([DateOrder; 2]) -> Option<&'a str>,
    ) -> Result<(), TraceError> {
        let Some((place, text)) = &self.doubt else { return Ok(()) };
        let case = self.orders[1..].iter().find_map(|&other| differs([self.orders[0], other]));
        let Some(case) = case else { return Ok(()) };
        let (text, case) = (quote(text), quote(case));
        let error = ambiguous(format!(
            "the date {text} can be read in more than one way, which changes {what} of case {case}"
        ));
        let error = report.blame(error.at(place.line()), place.file());
        Err(self.orders.iter().fold(error, |error, order| {
            let effect = match order {
                DateOrder::DayMonthYear => "reads the day first",
                DateOrder::MonthDayYear => "reads the month first",
                DateOrder::YearMonthDay => "reads the year first",
            };
            error.or_set(Setting::DateOrder, order.name(), effect)
        }))
    }

    fn note_misgivings(&mut self, text: &str, kind: Kind, place: FileLine) {
        let is_number = kind == Kind::Number;
        if is_number && matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..]) {
            self.padded.get_or_insert_with(|| (place, text.to_owned()));
        }
        if self.first.is_none() {
            self.cyclic = Some((place, text.to_owned()));
        }
        self.cyclic
            .take_if(|_| kind != Kind::TimeOfDay && !(is_number && dates::may_be_date(text)));
    }

    /// Whether a text is no time at all, as against one that does not go with the others.
    pub fn is_unreadable(&self, text: &str) -> bool {
        dates::parse_as(self.pattern.as_deref(), text).is_none()
    }

    pub fn read(&mut self, text: &str, place: FileLine) -> Result<Stamp, TraceError> {
        let fault = |problem: &str| bad_time(text, problem, place);
        let parsed = dates::parse_as(self.pattern.as_deref(), text);
        let (stamp, kind) = match (parsed, &self.pattern) {
            _ if text.is_empty() => Err(fault("is empty")),
            (Some(parsed), _) => Ok(parsed),
            (_, Some(pattern)) => {
                Err(fault(&format!("does not fit the pattern {}", quote(pattern))))
            }
            (_, None) => Err(fault("is no valid date or number in a usual spelling").or_set(
                Setting::TimeFormat,
                "",
                "describes it with a strftime pattern",
            )),
        }?;
        if self.pattern.is_none() {
            self.note_misgivings(text, kind, place);
        }
        let (first_kind, first_line) = *self.first.get_or_insert((kind, place.line()));
        if kind != first_kind {
            let [this, that] = [kind, first_kind].map(Kind::description);
            return Err(fault(&format!("is {this}, but line {first_line} has {that}")));
        }
        self.narrow(stamp, text, place)
    }

    /// Rules out the orders in which this time's date is not valid, and gives the time back.
    #[inline]
    pub fn narrow(
        &mut self,
        stamp: Stamp,
        text: &str,
        place: FileLine,
    ) -> Result<Stamp, TraceError> {
        let is_new = |date: &OpenDate| self.last_date != Some(*date);
        let Some(date) = stamp.open_date.filter(is_new) else { return Ok(stamp) };
        let days = || self.orders.iter().filter_map(|&order| date.midnight(order));
        let Some(day) = days().next() else {
            let orders: Vec<_> = self.orders.iter().map(|order| order.name()).collect();
            let orders = orders.join(" or ");
            let problem = format!(
                "is no date in the order {orders}, which was chosen or fits the rows above"
            );
            return Err(bad_time(text, &problem, place));
        };
        if self.doubt.is_none() && days().any(|other| other != day) {
            self.doubt = Some((place, text.to_owned()));
        }
        self.orders.retain(|&order| date.midnight(order).is_some());
        self.last_date = Some(date);
        Ok(stamp)
    }
}

fn bad_time(text: &str, problem: &str, place: FileLine) -> TraceError {
    or_file_order(malformed(format!("the time {} {problem}", quote(text))).at(place.line()))
}

pub fn or_file_order(error: TraceError) -> TraceError {
    error.or_set(Setting::Time, "none", "keeps the rows in file order")
}
