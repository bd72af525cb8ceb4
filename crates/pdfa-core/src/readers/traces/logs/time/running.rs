//! Reading the times of a stream, where each is needed at once and none may stop the reading.

use super::dates;
use super::stamp::{DAY, Kind, OpenDate, Stamp, YEAR};
use crate::traces::{DateOrder, ReadOptions};

/// A time of day that is so many seconds before the last belongs to the next day.
const JITTER: f64 = 3_600.0;

/// Turns times into seconds. What a time leaves open, such as its year or the order of its day and
/// month, is settled so that it comes soon after the one before.
#[derive(Default)]
pub struct RunningClock {
    pattern: Option<String>,
    orders: Vec<DateOrder>,
    /// The last time that could be read: as it was written, in seconds, and without any guess at
    /// the order of its date's parts.
    pub text: String,
    pub seconds: Option<f64>,
    pub stamp: Option<Stamp>,
    /// The last open date, and the midnight that it was taken for.
    day: Option<(OpenDate, i64)>,
    /// Whether the times are in seconds, and whether they also spell out their day.
    pub has_dates: bool,
    pub knows_day: bool,
}

impl RunningClock {
    pub fn new(options: &ReadOptions) -> Self {
        Self {
            pattern: options.time_format.clone(),
            orders: options.date_orders(),
            ..Self::default()
        }
    }

    /// This time, or the last one if it cannot be read.
    #[inline]
    pub fn read(&mut self, text: &str) -> Option<f64> {
        if text != self.text
            && !text.is_empty()
            && let Some(seconds) = self.parse(text)
        {
            text.clone_into(&mut self.text);
            self.seconds = Some(seconds);
        }
        self.seconds
    }

    fn parse(&mut self, text: &str) -> Option<f64> {
        let (stamp, kind) = dates::parse_as(self.pattern.as_deref(), text)?;
        let midnight = stamp.open_date.map_or(Some(0), |date| self.midnight(date))?;
        let seconds =
            Stamp { open_date: None, ..stamp }.seconds(DateOrder::YearMonthDay) + midnight as f64;
        let behind = self.seconds.map_or(0.0, |last| last - seconds);
        let units = if kind == Kind::Number { dates::unix_units(seconds) } else { Some(1.0) };
        self.has_dates = units.is_some();
        let is_open = stamp.open_date.is_some() && self.orders.len() > 1;
        self.knows_day =
            self.has_dates && !is_open && !matches!(kind, Kind::TimeOfDay | Kind::Yearless);
        let seconds = match kind {
            Kind::TimeOfDay => seconds + DAY * ((behind - JITTER) / DAY).ceil(),
            Kind::Yearless => seconds + YEAR * (behind / YEAR).round(),
            _ => seconds / units.unwrap_or(1.0),
        };
        // A time of day counts from the last date, and so is as open as that is.
        let day = self.day.filter(|_| is_open || kind == Kind::TimeOfDay);
        let since_day = Stamp::from_seconds(seconds - day.map_or(0, |day| day.1) as f64);
        self.stamp = Some(Stamp { open_date: day.map(|day| day.0), ..since_day });
        Some(seconds)
    }

    /// From one date to the next is the shortest step that any order of their parts gives.
    fn midnight(&mut self, date: OpenDate) -> Option<i64> {
        let days = || self.orders.iter().filter_map(|&order| Some((order, date.midnight(order)?)));
        let stepped = self.day.and_then(|(last, midnight)| {
            let steps = days().filter_map(|(order, day)| Some(day - last.midnight(order)?));
            Some(midnight + steps.min_by_key(|step| step.abs())?)
        });
        let midnight = stepped.or_else(|| Some(days().next()?.1))?;
        self.day = Some((date, midnight));
        Some(midnight)
    }
}
