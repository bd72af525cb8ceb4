//! Points in time, and their kinds.

use std::num::NonZeroU8;

use jiff::civil::{Date, DateTime};

use crate::log::Time;
use crate::traces::DateOrder;

pub const DAY: f64 = 86_400.0;
/// The length of the year that dates with none are put in.
pub const YEAR: f64 = 366.0 * DAY;

pub(super) const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);

/// A point in time, or a number that stands for one.
#[derive(Clone, Copy, Debug, Default)]
pub struct Stamp {
    pub seconds: i64,
    pub nanoseconds: u32,
    /// A date that is still to be added, once the order of its parts is known.
    pub open_date: Option<OpenDate>,
}

impl Stamp {
    pub fn from_seconds(seconds: f64) -> Self {
        let nanoseconds = ((seconds - seconds.floor()) * 1e9) as u32;
        Self { seconds: seconds.floor() as i64, nanoseconds, open_date: None }
    }

    /// Its time, without any open date.
    #[inline]
    pub fn time(self) -> Time {
        Time::new(self.seconds, self.nanoseconds)
    }

    /// The time that a number stands for, if so many of its units make a second.
    #[inline]
    pub fn in_units(self, units: i64) -> Self {
        if units == 1 {
            return self;
        }
        let rest = self.seconds.rem_euclid(units) * 1_000_000_000 + i64::from(self.nanoseconds);
        Self { seconds: self.seconds.div_euclid(units), nanoseconds: (rest / units) as u32, ..self }
    }
}

impl From<Time> for Stamp {
    fn from(time: Time) -> Self {
        Self { seconds: time.seconds(), nanoseconds: time.nanoseconds(), open_date: None }
    }
}

impl From<DateTime> for Stamp {
    #[inline]
    fn from(time: DateTime) -> Self {
        let since = time.duration_since(EPOCH);
        let seconds = since.as_secs() - i64::from(since.subsec_nanos() < 0);
        Self { seconds, nanoseconds: time.subsec_nanosecond() as u32, open_date: None }
    }
}

/// The three numbers of a date such as 01/02/2024.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct OpenDate(pub u8, pub NonZeroU8, pub u16);

impl OpenDate {
    /// The day's first second, if there is such a day.
    pub fn midnight(self, order: DateOrder) -> Option<i64> {
        let (first, second, third) = (self.0.into(), self.1.get().into(), self.2.into());
        match order {
            DateOrder::DayMonthYear => midnight(third, second, first),
            DateOrder::MonthDayYear => midnight(third, first, second),
            DateOrder::YearMonthDay => midnight(first, second, third),
        }
    }
}

/// Times compare only with others of their kind.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Number,
    TimeOfDay,
    /// Such a date is put in the leap year 2000.
    Yearless,
    Local,
    Zoned,
}

impl Kind {
    pub fn description(self) -> &'static str {
        match self {
            Self::Number => "a number",
            Self::TimeOfDay => "a time of day with no date",
            Self::Yearless => "a date with no year",
            Self::Local => "a date with no time zone",
            Self::Zoned => "a date with a time zone",
        }
    }
}

pub(super) fn midnight(year: u64, month: u64, day: u64) -> Option<i64> {
    let year = match year {
        0..69 => year + 2000,
        69..100 => year + 1900,
        _ => year,
    };
    let date = Date::new(year.try_into().ok()?, month.try_into().ok()?, day.try_into().ok()?);
    Some(date.ok()?.duration_since(EPOCH.date()).as_secs())
}
