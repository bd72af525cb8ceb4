//! Reading the times of a log, one after the other.

use super::dates;
use super::stamp::{DAY, Kind, OpenDate, Stamp, YEAR};
use crate::log::{FileLine, Report, Time, push_sparse};
use crate::traces::error::{Setting, TraceError, ambiguous, malformed, quote};
use crate::traces::{DateOrder, ReadOptions};

/// A time of day that is so many seconds before the last belongs to the next day.
const JITTER: f64 = 3_600.0;
/// A text log's dates are not in an order under which it lasts this many times as long as under
/// another. Taking days for months or for years stretches it far more.
const MAX_STRETCH: i64 = 4;
/// A date that is so many seconds from all the others stands for a missing one.
const CENTURY: i64 = 100 * YEAR as i64;

/// What a clock may assume of its times.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Times {
    /// They are in any order, and all of one kind.
    #[default]
    Column,
    /// Each comes soon after the one before, which settles a missing day or year.
    Logged,
    /// Likewise, and each is needed at once, so the order of a date's parts is guessed too.
    Live,
}

/// Reads times, and knows what those so far have settled.
#[derive(Default)]
pub struct Clock {
    times: Times,
    pattern: Option<String>,
    /// The orders of a date's parts that the options allow.
    allowed: Vec<DateOrder>,
    /// Those in which every date so far is valid. There is at least one.
    pub orders: Vec<DateOrder>,
    /// Whether dates have come that no one order fits, as when a log's files are from two machines.
    mixes_orders: bool,
    /// For each held event, the date that is still to be added to its time. It is empty if none is.
    open_dates: Vec<Option<OpenDate>>,

    /// The last time that could be read: as it was written, parsed and read, and as a best guess.
    text: String,
    parsed: Option<(Stamp, Kind)>,
    stamp: Option<Stamp>,
    pub now: Option<Time>,
    /// The last open date, and the midnight that it was taken for.
    day: Option<(OpenDate, i64)>,
    /// Whether the times are in seconds, and whether they also spell out their day.
    pub has_dates: bool,
    pub knows_day: bool,
    /// Whether the last time was a date with no zone, which a change of the clocks would shift.
    pub is_local: bool,

    /// A column's first time: its kind, its line, and if it is a date, its units in a second.
    first: Option<(Kind, u64, Option<i64>)>,
    /// The line and text of the first date that differs between the orders.
    doubt: Option<(FileLine, String)>,
    /// The first number with a leading zero.
    padded: Option<(FileLine, String)>,
    /// The first time, for as long as all are times of day, or numbers that may be dates.
    cyclic: Option<(FileLine, String)>,
    /// A column's earliest dates, and its latest with their seconds negated.
    extremes: [Least; 2],
}

/// The least of some numbers with its line, and the least of those that differ from it.
#[derive(Default)]
struct Least {
    first: Option<(i64, FileLine)>,
    second: Option<i64>,
}

impl Least {
    #[inline]
    fn add(&mut self, number: i64, line: FileLine) {
        match self.first {
            Some((first, _)) if number == first => {}
            Some((first, _)) if number > first => {
                self.second = Some(self.second.map_or(number, |second| second.min(number)));
            }
            _ => self.second = self.first.replace((number, line)).map(|first| first.0),
        }
    }
}

impl Clock {
    pub fn new(options: &ReadOptions, times: Times) -> Self {
        let allowed = options.date_order.map_or(DateOrder::ALL.to_vec(), |order| vec![order]);
        let (pattern, orders) = (options.time_format.clone(), allowed.clone());
        Self { times, pattern, allowed, orders, ..Self::default() }
    }

    /// Like [`Self::read`], for a cell that may be `typed` as a time, and then has no text.
    #[inline]
    pub fn read_cell(
        &mut self,
        text: &str,
        typed: Option<Time>,
        line: FileLine,
    ) -> Result<Option<Stamp>, TraceError> {
        let Some(time) = typed else { return self.read(text, line) };
        self.note_extremes(time.seconds(), line);
        (self.now, self.has_dates, self.knows_day) = (Some(time), true, true);
        Ok(Some(time.into()))
    }

    /// Reads the next time. An empty text is an unknown one.
    #[inline]
    pub fn read(&mut self, text: &str, line: FileLine) -> Result<Option<Stamp>, TraceError> {
        if text.is_empty() {
            return Ok(None);
        }
        if text != self.text {
            self.stamp = Some(self.parse(text, line)?);
            text.clone_into(&mut self.text);
        }
        Ok(self.stamp)
    }

    fn parse(&mut self, text: &str, line: FileLine) -> Result<Stamp, TraceError> {
        let fault = |problem: &str| bad_time(text, problem, line);
        let like_last = self.parsed.filter(|_| self.pattern.is_none()).and_then(|(stamp, kind)| {
            Some((dates::in_same_minute(text, &self.text, stamp)?, kind))
        });
        let parsed = like_last.or_else(|| dates::parse_as(self.pattern.as_deref(), text));
        let (stamp, kind) = parsed.ok_or_else(|| match &self.pattern {
            Some(pattern) => fault(&format!("does not fit the pattern {}", quote(pattern))),
            None => fault("is no valid date or number in a usual spelling").or_set(
                Setting::TimeFormat,
                "",
                "describes it with a strftime pattern",
            ),
        })?;
        let mut units =
            if kind == Kind::Number { dates::unix_units(stamp.seconds) } else { Some(1) };
        if self.times == Times::Column {
            if self.pattern.is_none() {
                self.note_misgivings(text, kind, line);
            }
            let first = *self.first.get_or_insert((kind, line.line(), units));
            if kind != first.0 {
                let [this, that] = [kind, first.0].map(Kind::description);
                return Err(fault(&format!("is {this}, but line {} has {that}", first.1)));
            }
            if matches!(kind, Kind::Local | Kind::Zoned) && stamp.open_date.is_none() {
                self.note_extremes(stamp.seconds, line);
            }
            units = first.2;
        }
        let stamp = stamp.in_units(units.unwrap_or(1));
        let midnight = match stamp.open_date {
            Some(date) => self.midnight(date, text, line)?,
            None => 0,
        };
        let time = stamp.time().plus_seconds(midnight);
        let behind = || self.now.map_or(0.0, |last| last.since(time));
        let now = time.plus_seconds(match kind {
            Kind::TimeOfDay => (DAY * ((behind() - JITTER) / DAY).ceil()) as i64,
            Kind::Yearless => (YEAR * (behind() / YEAR).round()) as i64,
            _ => 0,
        });
        let is_open = stamp.open_date.is_some() && self.allowed.len() > 1;
        (self.now, self.has_dates) = (Some(now), units.is_some());
        self.is_local = matches!(kind, Kind::Local | Kind::Yearless);
        self.knows_day =
            self.has_dates && !is_open && !matches!(kind, Kind::TimeOfDay | Kind::Yearless);
        self.parsed = parsed;
        Ok(match (self.times, self.day) {
            (Times::Column, _) => stamp,
            // A time of day counts from the last date, and so is as open as that is.
            (Times::Logged, Some((date, midnight)))
                if !self.mixes_orders && (is_open || kind == Kind::TimeOfDay) =>
            {
                Stamp { open_date: Some(date), ..now.plus_seconds(-midnight).into() }
            }
            _ => now.into(),
        })
    }

    /// Rules out the orders in which a date is not valid, and guesses its first second: from one
    /// date to the next is the shortest step that any order gives.
    fn midnight(&mut self, date: OpenDate, text: &str, line: FileLine) -> Result<i64, TraceError> {
        if let Some((_, midnight)) = self.day.filter(|day| day.0 == date) {
            return Ok(midnight);
        }
        let fits = |&order: &DateOrder| date.midnight(order).is_some();
        if self.orders.iter().any(fits) && !self.mixes_orders {
            self.orders.retain(fits);
            if self
                .orders
                .iter()
                .any(|&order| date.midnight(order) != date.midnight(self.orders[0]))
            {
                self.doubt.get_or_insert_with(|| (line, text.to_owned()));
            }
        } else if self.times != Times::Column && self.allowed.iter().any(fits) {
            self.mixes_orders = true;
        } else {
            let orders = Vec::from_iter(self.orders.iter().map(|order| order.name())).join(" or ");
            let problem = format!(
                "is no date in the order {orders}, which was chosen or fits the rows above"
            );
            return Err(bad_time(text, &problem, line));
        }
        let orders = if self.mixes_orders { &self.allowed } else { &self.orders };
        let days = || orders.iter().filter_map(|&order| Some((order, date.midnight(order)?)));
        let stepped = self.day.and_then(|(last, midnight)| {
            let steps = days().filter_map(|(order, day)| Some(day - last.midnight(order)?));
            Some(midnight + steps.min_by_key(|step| step.abs())?)
        });
        let midnight = stepped.or_else(|| Some(days().next()?.1)).expect("an order fits");
        self.day = Some((date, midnight));
        Ok(midnight)
    }

    /// The time to keep for the event with this index. It lacks an open date until it is resolved.
    #[inline]
    pub fn hold(&mut self, event: usize, stamp: Option<Stamp>) -> Option<Time> {
        push_sparse(&mut self.open_dates, event, stamp.and_then(|stamp| stamp.open_date));
        stamp.map(Stamp::time)
    }

    pub fn has_open_dates(&self) -> bool {
        !self.open_dates.is_empty()
    }

    pub fn is_open(&self, event: usize) -> bool {
        self.open_dates.get(event).is_some_and(Option::is_some)
    }

    /// A held event's whole time, with dates read in this order.
    #[inline]
    pub fn resolve(&self, event: usize, held: Time, order: DateOrder) -> Option<Time> {
        let Some(Some(date)) = self.open_dates.get(event) else { return Some(held) };
        Some(held.plus_seconds(date.midnight(order)?))
    }

    pub fn resolve_all(&mut self, held: &mut [Option<Time>], order: DateOrder) {
        for (event, time) in held.iter_mut().enumerate().take(self.open_dates.len()) {
            *time = time.and_then(|time| self.resolve(event, time, order));
        }
        self.open_dates = Vec::new();
    }

    /// The seconds from the first of the held times to the last, with dates read in this order.
    pub fn span(&self, held: &[Option<Time>], order: DateOrder) -> i64 {
        let times =
            held.iter().enumerate().filter_map(|(event, &time)| self.resolve(event, time?, order));
        let seconds = times.map(Time::seconds);
        seconds.clone().max().unwrap_or(0).saturating_sub(seconds.min().unwrap_or(0))
    }

    /// Of the orders that fit every date, the one under which the held times span least. Taking days
    /// for months stretches a log.
    pub fn likeliest_order(&self, held: &[Option<Time>]) -> DateOrder {
        let span = |&order: &DateOrder| self.has_open_dates().then(|| self.span(held, order));
        self.orders.iter().copied().min_by_key(span).expect("an order is left")
    }

    /// A text log is written as things happen, which rules out more orders than its dates alone do.
    pub fn rule_out_stretched_orders(&mut self, held: &[Option<Time>]) {
        if self.has_open_dates() {
            let spans: Vec<_> = self.orders.iter().map(|&order| self.span(held, order)).collect();
            let least = *spans.iter().min().expect("an order is left");
            let mut spans = spans.into_iter();
            self.orders.retain(|_| spans.next() <= Some(MAX_STRETCH.saturating_mul(least)));
        }
    }

    /// Refuses a date such as 0001-01-01 or 9999-12-31, which databases write for a missing one.
    pub fn check_placeholders(&self, report: &Report) -> Result<(), TraceError> {
        let lone = self.extremes.iter().filter_map(|Least { first, second }| {
            first.filter(|first| {
                second.is_some_and(|second| second.saturating_sub(first.0) > CENTURY)
            })
        });
        // Of only two dates, each is far from the other.
        let Some((_, line)) = lone.max_by_key(|(seconds, _)| seconds.abs()) else { return Ok(()) };
        let problem = "the date is over a century from all the others, so it seems to stand for a missing one; correct it, or leave it empty";
        Err(or_file_order(report.blame(malformed(problem).at(line.line()), line.file())))
    }

    pub fn kind(&self) -> Option<Kind> {
        self.first.map(|(kind, ..)| kind)
    }

    /// Times that may not sort as they seem to are an error if sorting `moves` an event of some case.
    pub fn check_sorting<'a>(
        &self,
        report: &Report,
        moves: impl Fn() -> Option<&'a str>,
    ) -> Result<(), TraceError> {
        let Some((line, text)) = self.padded.as_ref().or(self.cyclic.as_ref()) else {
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
        Err(or_file_order(report.blame(ambiguous(problem).at(line.line()), line.file())).or_set(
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
        let Some((line, text)) = &self.doubt else { return Ok(()) };
        let case = self.orders[1..].iter().find_map(|&other| differs([self.orders[0], other]));
        let Some(case) = case else { return Ok(()) };
        let (text, case) = (quote(text), quote(case));
        let error = ambiguous(format!(
            "the date {text} can be read in more than one way, which changes {what} of case {case}"
        ));
        let error = report.blame(error.at(line.line()), line.file());
        Err(self.orders.iter().fold(error, |error, order| {
            let effect = match order {
                DateOrder::DayMonthYear => "reads the day first",
                DateOrder::MonthDayYear => "reads the month first",
                DateOrder::YearMonthDay => "reads the year first",
            };
            error.or_set(Setting::DateOrder, order.name(), effect)
        }))
    }

    #[inline]
    fn note_extremes(&mut self, seconds: i64, line: FileLine) {
        self.extremes[0].add(seconds, line);
        self.extremes[1].add(seconds.saturating_neg(), line);
    }

    fn note_misgivings(&mut self, text: &str, kind: Kind, line: FileLine) {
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
        dates::parse_as(self.pattern.as_deref(), text).is_none()
    }
}

fn bad_time(text: &str, problem: &str, line: FileLine) -> TraceError {
    or_file_order(malformed(format!("the time {} {problem}", quote(text))).at(line.line()))
}

pub fn or_file_order(error: TraceError) -> TraceError {
    error.or_set(Setting::Time, "none", "keeps the rows in file order")
}
