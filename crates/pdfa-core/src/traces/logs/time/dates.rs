//! Reading one time. `jiff` reads ISO 8601, RFC 2822 and `strftime` patterns.

use jiff::civil::Time;
use jiff::fmt::temporal::Pieces;
use jiff::fmt::{rfc2822, strtime};

use super::scanner;
use super::stamp::{Kind, Stamp, midnight, seconds_since_epoch};

/// Reads a time by a `strftime` pattern, or as a `number`.
pub(in crate::traces::logs) fn parse_as(pattern: &str, text: &str) -> Option<(Stamp, Kind)> {
    if pattern == "number" {
        return Some((number(text)?, Kind::Number));
    }
    let parts = strtime::parse(pattern, text).ok()?;
    let time = parts.to_time().unwrap_or(Time::midnight());
    let (seconds, kind) = match (parts.to_timestamp(), parts.to_date()) {
        (Ok(instant), _) => {
            let nanoseconds = instant.as_nanosecond();
            return Some((from_nanoseconds(nanoseconds)?, Kind::Zoned));
        }
        (_, Ok(date)) => (seconds_since_epoch(date.to_datetime(Time::midnight())), Kind::Local),
        _ if parts.year().is_none()
            && let Some((month, day)) = parts.month().zip(parts.day()) =>
        {
            (midnight(2000, month as u64, day as u64)?, Kind::Yearless)
        }
        _ if parts.hour().is_some() && parts.day().is_none() => (0, Kind::TimeOfDay),
        _ => return None,
    };
    let nanoseconds = time.duration_since(Time::midnight()).as_nanos();
    Some((from_nanoseconds(i128::from(seconds) * 1_000_000_000 + nanoseconds)?, kind))
}

fn from_nanoseconds(nanoseconds: i128) -> Option<Stamp> {
    let seconds = nanoseconds.div_euclid(1_000_000_000).try_into().ok()?;
    let nanoseconds = nanoseconds.rem_euclid(1_000_000_000) as u32;
    Some(Stamp { seconds, nanoseconds, open_date: None })
}

/// Reads a number, or a date and time in any usual spelling.
pub(in crate::traces::logs) fn parse(text: &str) -> Option<(Stamp, Kind)> {
    let plain = || Some((number(text)?, Kind::Number));
    standard(text).or_else(plain).or_else(|| scanner::scan(text))
}

/// Only a text that starts as a standard form does is tried, since failing is slow.
fn standard(text: &str) -> Option<(Stamp, Kind)> {
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', ..] | [_, _, _, _, _, _, _, _, b'T', ..] => {
            let pieces = Pieces::parse(text).ok()?;
            let (time, offset) = (pieces.time().unwrap_or_default(), pieces.to_numeric_offset());
            let seconds = seconds_since_epoch(pieces.date().to_datetime(Time::midnight()))
                + time.duration_since(Time::midnight()).as_secs()
                - i64::from(offset.map_or(0, |offset| offset.seconds()));
            let stamp =
                Stamp { seconds, nanoseconds: time.subsec_nanosecond() as u32, open_date: None };
            Some((stamp, if offset.is_some() { Kind::Zoned } else { Kind::Local }))
        }
        [_, _, _, b',', ..] => {
            let instant = rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
            Some((from_nanoseconds(instant.as_nanosecond())?, Kind::Zoned))
        }
        _ => None,
    }
}

/// If a number is a Unix time of this century, how many of its units make a second.
pub(in crate::traces::logs) fn unix_units(number: f64) -> Option<f64> {
    [1.0, 1e3, 1e6, 1e9].into_iter().find(|units| (9.4e8..4.1e9).contains(&(number / units)))
}

/// Whether a number may as well be a date with its day or month first, such as 31122023 or 31.12.
pub(in crate::traces::logs) fn may_be_date(number: &str) -> bool {
    let is_day = |a, b, year| midnight(year, a, b).or(midnight(year, b, a)).is_some();
    if let Some((first, second)) = number.split_once('.') {
        let parts = first.parse().ok().zip(second.parse().ok());
        return second.len() <= 2 && parts.is_some_and(|(a, b)| is_day(a, b, 2000));
    }
    let Ok(value) = number.parse::<u64>() else { return false };
    let date = match number.len() {
        6 => return is_day(value / 10_000, value / 100 % 100, value % 100),
        7 | 8 => value,
        // With a time of day after it.
        12 => value / 10_000,
        14 => value / 1_000_000,
        _ => return false,
    };
    let year = date % 10_000;
    (1900..2100).contains(&year) && is_day(date / 1_000_000, date / 10_000 % 100, year)
}

fn number(text: &str) -> Option<Stamp> {
    if let Ok(seconds) = text.parse() {
        return Some(Stamp { seconds, ..Stamp::default() });
    }
    let number: f64 = match text.split_once(',') {
        // With three digits after it, the comma may as well mark thousands.
        Some((whole, fraction)) if fraction.len() != 3 => format!("{whole}.{fraction}").parse(),
        _ => text.parse(),
    }
    .ok()?;
    (number.abs() < 9e18).then(|| Stamp::from_seconds(number))
}
