//! Reading one time. `jiff` reads ISO 8601, RFC 2822 and `strftime` patterns.

use jiff::civil::Date;
use jiff::fmt::temporal::Pieces;
use jiff::fmt::{rfc2822, strtime};
use jiff::tz::Offset;

use super::scanner;
use super::stamp::{EPOCH, Kind, Stamp, midnight};

/// Reads a time by a `strftime` pattern, or as a `number`. With no pattern, any usual spelling will do.
pub fn parse_as(pattern: Option<&str>, text: &str) -> Option<(Stamp, Kind)> {
    let parts = match pattern {
        None => return parse(text),
        Some("number") => return number(text),
        Some(pattern) => strtime::parse(pattern, text).ok()?,
    };
    let (date, kind) = match (parts.to_timestamp(), parts.to_date()) {
        (Ok(instant), _) => return Some((Offset::UTC.to_datetime(instant).into(), Kind::Zoned)),
        (_, Ok(date)) => (date, Kind::Local),
        _ if let (None, Some(month), Some(day)) = (parts.year(), parts.month(), parts.day()) => {
            (Date::new(2000, month, day).ok()?, Kind::Yearless)
        }
        _ if parts.hour().is_some() && parts.day().is_none() => (EPOCH.date(), Kind::TimeOfDay),
        _ => return None,
    };
    Some((date.to_datetime(parts.to_time().unwrap_or_default()).into(), kind))
}

/// Reads a number, or a date and time in any usual spelling.
pub fn parse(text: &str) -> Option<(Stamp, Kind)> {
    standard(text).or_else(|| number(text)).or_else(|| scanner::scan(text))
}

/// Only a text that starts as a standard form does is tried, since failing is slow.
fn standard(text: &str) -> Option<(Stamp, Kind)> {
    match text.as_bytes() {
        [_, _, _, _, b'-', _, _, b'-', ..] | [_, _, _, _, _, _, _, _, b'T', ..] => {
            let pieces = Pieces::parse(text).ok()?;
            let (time, offset) = (pieces.time().unwrap_or_default(), pieces.to_numeric_offset());
            let mut stamp = Stamp::from(pieces.date().to_datetime(time));
            stamp.seconds -= i64::from(offset.map_or(0, Offset::seconds));
            Some((stamp, if offset.is_some() { Kind::Zoned } else { Kind::Local }))
        }
        [_, _, _, b',', ..] => {
            let instant = rfc2822::DateTimeParser::new().parse_timestamp(text).ok()?;
            Some((Offset::UTC.to_datetime(instant).into(), Kind::Zoned))
        }
        _ => None,
    }
}

/// Reads an ISO 8601 time that differs from the `last` one, whose stamp is given, only in the digits
/// of its seconds. Most times of a busy log do, and this is several times quicker than parsing.
#[inline]
pub fn in_same_minute(text: &str, last: &str, stamp: Stamp) -> Option<Stamp> {
    let (minute, rest) = text.as_bytes().split_first_chunk::<17>()?;
    let (last_minute, last_rest) = last.as_bytes().split_first_chunk::<17>()?;
    let is_iso = matches!(minute, [_, _, _, _, b'-', _, _, b'-', _, _, _, _, _, b':', _, _, b':']);
    if minute != last_minute || !is_iso {
        return None;
    }
    let ((seconds, nanoseconds, zone), last) = (seconds(rest)?, seconds(last_rest)?);
    zone.iter().eq(last.2).then_some(Stamp {
        seconds: stamp.seconds - last.0 + seconds,
        nanoseconds,
        ..stamp
    })
}

/// The seconds that a text starts with, their fraction in nanoseconds, and the rest of the text.
#[inline]
fn seconds(text: &[u8]) -> Option<(i64, u32, &[u8])> {
    let [tens @ b'0'..=b'5', ones @ b'0'..=b'9', ref rest @ ..] = *text else { return None };
    let seconds = i64::from(10 * (tens - b'0') + (ones - b'0'));
    let [b'.' | b',', fraction @ ..] = rest else { return Some((seconds, 0, rest)) };
    let (digits, rest) =
        fraction.split_at(fraction.iter().take_while(|it| it.is_ascii_digit()).count());
    (1..=9).contains(&digits.len()).then(|| {
        let number = digits.iter().fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
        (seconds, number * 10_u32.pow(9 - digits.len() as u32), rest)
    })
}

/// If a number is a Unix time of this century, how many of its units make a second.
pub fn unix_units(number: i64) -> Option<i64> {
    let is_in_century = |units: &i64| (940_000_000..4_100_000_000).contains(&(number / units));
    [1, 1_000, 1_000_000, 1_000_000_000].into_iter().find(is_in_century)
}

/// Whether a number may as well be a date with its day or month first, such as 31122023 or 31.12.
pub fn may_be_date(number: &str) -> bool {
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

fn number(text: &str) -> Option<(Stamp, Kind)> {
    if let Ok(seconds) = text.parse() {
        return Some((Stamp { seconds, ..Stamp::default() }, Kind::Number));
    }
    let number: f64 = match text.split_once(',') {
        // With three digits after it, the comma may as well mark thousands.
        Some((whole, fraction)) if fraction.len() != 3 => format!("{whole}.{fraction}").parse(),
        _ => text.parse(),
    }
    .ok()?;
    (number.abs() < 9e18).then(|| (Stamp::from_seconds(number), Kind::Number))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::traces::tests::seeded(2_000))]

        #[test]
        fn the_short_cut_agrees_with_parsing(
            minute in "(1969|2024)-02-2[89][T ]23:59:",
            ends in prop::array::uniform2(r"[0-6][0-9]([.,:][0-9]{0,10})?(Z| UTC|\+0[01]:00| PM)?"),
        ) {
            let [last, text] = ends.map(|end| minute.clone() + &end);
            if let Some(quick) = parse(&last).and_then(|it| in_same_minute(&text, &last, it.0)) {
                prop_assert_eq!(Some(quick.time()), parse(&text).map(|it| it.0.time()), "{} {}", last, text);
            }
        }
    }
}
