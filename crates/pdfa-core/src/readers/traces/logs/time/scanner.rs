//! Dates and times as spreadsheets, databases and people write them.
//!
//! `jiff` needs a pattern for each such spelling, and there are hundreds. It also cannot leave the
//! order of day and month open until the whole column has been seen.

use std::num::NonZeroU8;

use super::stamp::{Kind, OpenDate, Stamp, midnight};

const MONTHS: &str = "january february march april may june july august september october \
                      november december";
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday";
/// Words that carry nothing, such as the T of ISO 8601 and the end of "2nd" or of "p.m.".
const FILLERS: &[&str] = &["t", "at", "of", "st", "nd", "rd", "th", "m", "uhr"];
/// Names of time zones, with their hours east of Greenwich.
const ZONES: [(&[&str], i64); 7] = [
    (&["z", "utc", "gmt", "ut", "wet"], 0),
    (&["cet", "west"], 1),
    (&["cest", "eet"], 2),
    (&["edt"], -4),
    (&["est"], -5),
    (&["mst", "pdt"], -7),
    (&["pst"], -8),
];

pub(super) fn scan(text: &str) -> Option<(Stamp, Kind)> {
    Scanner { rest: text, ..Scanner::default() }.scan()
}

/// Takes the pieces of a date and time from the front of a text, in whatever order they come.
#[derive(Default)]
struct Scanner<'a> {
    rest: &'a str,
    /// The date's numbers, each with its count of digits.
    numbers: [(u64, usize); 3],
    number_count: usize,
    named_month: Option<u64>,
    /// Hours, minutes and seconds.
    clock: Option<[u64; 3]>,
    nanoseconds: u32,
    /// In seconds east of Greenwich.
    offset: Option<i64>,
    /// Whether the last number was the clock's, so that a sign starts an offset.
    after_clock: bool,
}

impl<'a> Scanner<'a> {
    fn scan(mut self) -> Option<(Stamp, Kind)> {
        while let Some(next) = self.rest.chars().next() {
            match next {
                '0'..='9' => self.number()?,
                'a'..='z' | 'A'..='Z' => self.word()?,
                '+' | '-' if self.after_clock => self.offset()?,
                // A zone's name after its offset, as in GMT+0100 (CET).
                '[' | '(' if self.offset.is_some() => break,
                _ if next.is_whitespace() || "-/.,:_[]年月日".contains(next) => {
                    self.rest = &self.rest[next.len_utf8()..];
                }
                _ => return None,
            }
        }
        self.finish()
    }

    fn take(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.bytes().take_while(wanted).count());
        self.rest = rest;
        taken
    }

    fn digits(&mut self) -> Option<(u64, usize)> {
        let digits = self.take(u8::is_ascii_digit);
        Some((digits.parse().ok()?, digits.len()))
    }

    /// Takes one of these marks, if a digit follows it.
    fn mark(&mut self, marks: &[u8]) -> Option<u8> {
        let [mark, b'0'..=b'9', ..] = *self.rest.as_bytes() else { return None };
        marks.contains(&mark).then(|| {
            self.rest = &self.rest[1..];
            mark
        })
    }

    fn has_date(&self) -> bool {
        self.number_count + usize::from(self.named_month.is_some()) == 3
    }

    fn number(&mut self) -> Option<()> {
        let (value, digits) = self.digits()?;
        self.after_clock = self.has_date() || (digits <= 2 && self.rest.starts_with(':'));
        if self.after_clock {
            return self.time_of_day(value, digits);
        }
        if self.number_count == 0 && matches!(digits, 6 | 8) {
            self.numbers = [(value / 10_000, 4), (value / 100 % 100, 2), (value % 100, 2)];
            self.number_count = 3;
        } else {
            *self.numbers.get_mut(self.number_count)? = (value, digits);
            self.number_count += 1;
        }
        Some(())
    }

    fn time_of_day(&mut self, first: u64, digits: usize) -> Option<()> {
        let mut clock = match digits {
            1 | 2 => [first, 0, 0],
            4 => [first / 100, first % 100, 0],
            6 => [first / 10_000, first / 100 % 100, first % 100],
            _ => return None,
        };
        let mut has_seconds = digits == 6;
        if digits <= 2
            && let Some(mark) = self.mark(b":.-h")
        {
            clock[1] = self.digits()?.0;
            has_seconds = self.mark(&[mark]).is_some();
            if has_seconds {
                clock[2] = self.digits()?.0;
            }
        }
        if has_seconds && self.mark(b".,:").is_some() {
            let padded = self.take(u8::is_ascii_digit).bytes().chain(std::iter::repeat(b'0'));
            self.nanoseconds =
                padded.take(9).fold(0, |sum, digit| 10 * sum + u32::from(digit - b'0'));
        }
        let is_valid = clock[0] <= 24 && clock[1] < 60 && clock[2] <= 60;
        (self.clock.replace(clock).is_none() && is_valid).then_some(())
    }

    fn offset(&mut self) -> Option<()> {
        let sign = if self.mark(b"+-")? == b'+' { 1 } else { -1 };
        let (hours, minutes) = match self.digits()? {
            (both, 3 | 4) => (both / 100, both % 100),
            (hours, _) if self.mark(b":").is_some() => (hours, self.digits()?.0),
            (hours, _) => (hours, 0),
        };
        self.after_clock = false;
        (hours < 24 && minutes < 60).then(|| {
            self.offset = Some(sign * (3_600 * hours + 60 * minutes) as i64);
        })
    }

    fn word(&mut self) -> Option<()> {
        let word = self.take(u8::is_ascii_alphabetic);
        let among = |words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
        let place_in = |names: &str| {
            let is_start = |name: &str| {
                word.len() >= 3
                    && name.get(..word.len()).is_some_and(|s| s.eq_ignore_ascii_case(word))
            };
            names.split(' ').position(is_start)
        };
        if among(FILLERS) {
        } else if let Some((_, hours)) = ZONES.iter().find(|(names, _)| among(names)) {
            self.offset.get_or_insert(3_600 * hours);
        } else if among(&["am", "a", "pm", "p"]) {
            let hour =
                self.clock.as_mut().map(|clock| &mut clock[0]).filter(|hour| **hour <= 12)?;
            *hour = *hour % 12 + if among(&["pm", "p"]) { 12 } else { 0 };
        } else if let Some(month) = place_in(MONTHS) {
            self.named_month = Some(month as u64 + 1);
        } else {
            place_in(WEEKDAYS)?;
        }
        Some(())
    }

    fn finish(self) -> Option<(Stamp, Kind)> {
        let [hours, minutes, seconds] = self.clock.unwrap_or_default();
        let seconds = (3_600 * hours + 60 * minutes + seconds) as i64 - self.offset.unwrap_or(0);
        let mut stamp = Stamp { seconds, nanoseconds: self.nanoseconds, open_date: None };
        match (&self.numbers[..self.number_count], self.named_month) {
            ([], None) => return self.clock.map(|_| (stamp, Kind::TimeOfDay)),
            (&[(year, 4), (month, _), (day, _)], None)
            | (&[(year, 4), (day, _)] | &[(day, _), (year, _)], Some(month)) => {
                stamp.seconds += midnight(year, month, day)?;
            }
            (&[(day, ..=2)], Some(month)) if self.clock.is_some() => {
                stamp.seconds += midnight(2000, month, day)?;
                return Some((stamp, Kind::Yearless));
            }
            (&[(first, ..=2), (second, _), (third, _)], None) => {
                let second = NonZeroU8::new(second.try_into().ok()?)?;
                stamp.open_date = Some(OpenDate(first as u8, second, third.try_into().ok()?));
            }
            _ => return None,
        }
        Some((stamp, if self.offset.is_some() { Kind::Zoned } else { Kind::Local }))
    }
}
