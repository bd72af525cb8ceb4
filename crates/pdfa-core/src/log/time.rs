//! When an event happened.

use std::fmt;
use std::num::NonZeroU32;

const NANOSECONDS: i64 = 1_000_000_000;

/// A point in time, exact to the nanosecond. It counts from the start of 1970 if its log
/// [has dates](super::Report::has_dates). If not, a "second" is the log's own unit.
///
/// An unknown time is `None`.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Time {
    // The seconds come in two halves, and the nanoseconds count from 1, so that an `Option<Time>`
    // takes 12 bytes and not 24.
    high: i32,
    low: u32,
    nanoseconds: NonZeroU32,
}

impl Time {
    /// So many seconds, and then so many nanoseconds.
    #[inline]
    pub fn new(seconds: i64, nanoseconds: u32) -> Self {
        let seconds = seconds.saturating_add(i64::from(nanoseconds) / NANOSECONDS);
        let nanoseconds = NonZeroU32::MIN.saturating_add(nanoseconds % NANOSECONDS as u32);
        Self { high: (seconds >> 32) as i32, low: seconds as u32, nanoseconds }
    }

    /// So many seconds.
    pub fn from_seconds(count: i64) -> Self {
        Self::new(count, 0)
    }

    /// So many milliseconds.
    pub fn from_milliseconds(count: i64) -> Self {
        Self::from_units(count, 1_000)
    }

    /// So many microseconds.
    pub fn from_microseconds(count: i64) -> Self {
        Self::from_units(count, 1_000_000)
    }

    /// So many nanoseconds.
    pub fn from_nanoseconds(count: i64) -> Self {
        Self::from_units(count, NANOSECONDS)
    }

    #[inline]
    fn from_units(count: i64, in_a_second: i64) -> Self {
        let nanoseconds = count.rem_euclid(in_a_second) * (NANOSECONDS / in_a_second);
        Self::new(count.div_euclid(in_a_second), nanoseconds as u32)
    }

    /// The time that displays as this decimal number of seconds.
    pub(crate) fn from_decimal(text: &str) -> Option<Self> {
        let (whole, fraction) = text.split_once('.').unwrap_or((text, "0"));
        let digits = fraction.get(..fraction.len().min(9))?;
        fraction.bytes().all(|byte| byte.is_ascii_digit()).then_some(())?;
        let nanoseconds = digits.parse::<u32>().ok()? * 10_u32.pow(9 - digits.len() as u32);
        let seconds: i64 = whole.parse().ok()?;
        Some(match text.starts_with('-') {
            true => Self::new(seconds.checked_sub(1)?, NANOSECONDS as u32 - nanoseconds),
            false => Self::new(seconds, nanoseconds),
        })
    }

    /// Its whole seconds, rounded down.
    #[inline]
    pub fn seconds(self) -> i64 {
        i64::from(self.high) << 32 | i64::from(self.low)
    }

    /// The nanoseconds past its whole seconds.
    #[inline]
    pub fn nanoseconds(self) -> u32 {
        self.nanoseconds.get() - 1
    }

    /// Its seconds with their fraction, which for today's dates is exact to about a microsecond.
    pub fn as_f64(self) -> f64 {
        self.since(Self::from_seconds(0))
    }

    /// The seconds from another time to this one. They are negative if the other is later.
    #[inline]
    pub fn since(self, other: Self) -> f64 {
        let fraction = f64::from(self.nanoseconds()) - f64::from(other.nanoseconds());
        self.seconds().saturating_sub(other.seconds()) as f64 + fraction / 1e9
    }

    /// The time so many seconds later.
    #[inline]
    pub fn plus_seconds(self, seconds: i64) -> Self {
        Self::new(self.seconds().saturating_add(seconds), self.nanoseconds())
    }
}

impl fmt::Display for Time {
    /// Its seconds as an exact decimal number, such as `1772528577.48`.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (seconds, nanoseconds) = (self.seconds(), i64::from(self.nanoseconds()));
        if nanoseconds == 0 {
            return write!(formatter, "{seconds}");
        }
        let (sign, whole, mut fraction) = match seconds {
            0.. => ("", seconds, nanoseconds),
            _ => ("-", -(seconds + 1), NANOSECONDS - nanoseconds),
        };
        let mut digits = 9;
        while fraction % 10 == 0 {
            (fraction, digits) = (fraction / 10, digits - 1);
        }
        write!(formatter, "{sign}{whole}.{fraction:0digits$}")
    }
}

impl fmt::Debug for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Time({} s + {} ns)", self.seconds(), self.nanoseconds())
    }
}
