//! Regular expressions for the numbers in a range, which outlines-core does not enforce.
//! They are written as plain decimals, with no exponent.

use std::collections::BTreeSet;

use super::path::{Keywords, Result, SchemaPath};

/// Up to here a float holds every whole number. A limit beyond it is drawn in, never out.
const LARGEST: f64 = ((1_u64 << 53) - 1) as f64;

/// One end of a range.
#[derive(Clone, Copy)]
struct End {
    value: f64,
    is_included: bool,
}

/// The numbers that a schema allows. There is at least one.
pub(super) struct Range {
    low: Option<End>,
    high: Option<End>,
    has_fractions: bool,
}

impl Range {
    /// The range of a `number` or an `integer`, or `None` if the keywords set no limit.
    pub fn read(keywords: &Keywords, name: &str, at: &SchemaPath) -> Result<Option<Self>> {
        let has_fractions = name == "number";
        // `sign` is 1 for the lower end, and -1 for the upper one, which is read as its mirror image.
        let end = |names: [&str; 2], sign: f64| {
            let mut tightest: Option<End> = None;
            for (keyword, is_included) in names.into_iter().zip([true, false]) {
                let Some(limit) = keywords.get(keyword) else { continue };
                let not_a_number = || at.faulty(format!("`{keyword}` must be a number"));
                let value = sign * limit.as_f64().ok_or_else(not_a_number)?;
                let end = match (has_fractions, is_included) {
                    _ if value >= LARGEST => return Err(at.unsupported(keyword, " beyond ±2^53")),
                    _ if value < -LARGEST => End { value: -LARGEST, is_included: true },
                    (true, _) => End { value, is_included },
                    (false, true) => End { value: value.ceil(), is_included },
                    (false, false) => End { value: value.floor() + 1.0, is_included: true },
                };
                tightest = tightest.filter(|other| other.value > end.value).or(Some(end));
            }
            Ok(tightest.map(|end| End { value: sign * end.value, ..end }))
        };
        let low = end(["minimum", "exclusiveMinimum"], 1.0)?;
        let high = end(["maximum", "exclusiveMaximum"], -1.0)?;
        if low.zip(high).is_some_and(|(low, high)| is_empty(low, high)) {
            return Err(at.nothing(format!("no {name} lies between its minimum and its maximum")));
        }
        Ok((low.is_some() || high.is_some()).then_some(Self { low, high, has_fractions }))
    }

    /// All its numbers, if they are whole and at most `most`.
    pub fn listed(&self, most: usize) -> Option<Vec<i64>> {
        let (low, high) = (self.low?.value, self.high?.value);
        let is_short = !self.has_fractions && high - low < most as f64;
        is_short.then(|| (low as i64..=high as i64).collect())
    }

    pub fn regex(&self) -> String {
        let mirrored = |end: End| End { value: -end.value, ..end };
        let mut parts = Vec::from_iter(self.unsigned(self.low, self.high, 0.0));
        if self.low.is_none_or(|low| low.value < 0.0) {
            let least = if self.has_fractions { 0.0 } else { 1.0 };
            let negative = self.unsigned(self.high.map(mirrored), self.low.map(mirrored), least);
            parts.extend(negative.map(|digits| format!("-{digits}")));
        }
        format!("({})", parts.join("|"))
    }

    /// The numbers from `low` to `high` that are at least `least`, if there are any.
    fn unsigned(&self, low: Option<End>, high: Option<End>, least: f64) -> Option<String> {
        let low = low.filter(|low| low.value >= least);
        let low = low.unwrap_or(End { value: least, is_included: true });
        if high.is_some_and(|high| is_empty(low, high)) {
            return None;
        }
        let is_whole = |end: End| end.is_included && end.value.fract() == 0.0;
        let first = low.value as u64;
        Some(match high.map(|high| high.value as u64) {
            last if !self.has_fractions => naturals(first, last),
            _ if !is_whole(low) || !high.is_none_or(is_whole) => decimals(low, high),
            // Whole limits have shorter expressions, and released cache files name those.
            None => format!(r"{}(\.[0-9]+)?", naturals(first, None)),
            Some(last) if last == first => format!(r"{last}(\.0+)?"),
            Some(last) => {
                format!(r"({}(\.[0-9]+)?|{last}(\.0+)?)", naturals(first, Some(last - 1)))
            }
        })
    }
}

fn is_empty(low: End, high: End) -> bool {
    low.value > high.value || low.value == high.value && !(low.is_included && high.is_included)
}

/// A number that is not negative: its whole part, and its digits after the point without zeros at
/// their end. Such pairs compare as the numbers do.
type Decimal = (u64, String);

fn decimal(end: End) -> Decimal {
    let written = end.value.abs().to_string();
    (end.value as u64, written.split_once('.').map_or("", |parts| parts.1).to_owned())
}

/// The numbers between any two ends that are not negative.
///
/// While a number is written as one of the ends is, it may yet fall on either side. The first digit
/// that differs from both ends decides, and any digits may follow it.
fn decimals(low: End, high: Option<End>) -> String {
    let (first, last) = (decimal(low), high.map(decimal));
    let fits = |whole: u64, digits: &str| {
        let number = (whole, digits.trim_end_matches('0').to_owned());
        let is_under =
            |(last, high): (&Decimal, End)| number < *last || number == *last && high.is_included;
        (number > first || number == first && low.is_included)
            && last.as_ref().zip(high).is_none_or(is_under)
    };
    let ends = Vec::from_iter([&first].into_iter().chain(&last));
    let places = ends.iter().map(|end| end.1.len()).fold(1, usize::max);
    let mut stems = BTreeSet::new();
    for (whole, digits) in ends {
        let padded = format!("{digits:0<places$}");
        stems.extend((0..=places).map(|length| (*whole, padded[..length].to_owned())));
    }

    let mut parts = Vec::new();
    for (whole, digits) in &stems {
        let (stem, is_full) = (format!(r"{whole}\.{digits}"), digits.len() == places);
        if fits(*whole, digits) {
            let zeros = if is_full { "0*" } else { "" };
            parts.push(if digits.is_empty() { whole.to_string() } else { stem.clone() + zeros });
        }
        // A final 1 stands for any digits that are not all zeros.
        let decides = |digit: &char| {
            let longer = (*whole, format!("{digits}{digit}"));
            !stems.contains(&longer) && fits(*whole, &format!("{}1", longer.1))
        };
        match String::from_iter(('0'..='9').filter(decides)) {
            deciding if deciding.is_empty() => {}
            _ if is_full => parts.push(format!("{stem}0*[1-9][0-9]*")),
            deciding => parts.push(format!("{stem}[{deciding}][0-9]*")),
        }
    }
    if last.as_ref().is_none_or(|last| last.0 > first.0 + 1) {
        let between = naturals(first.0 + 1, last.as_ref().map(|last| last.0 - 1));
        parts.push(format!(r"{between}(\.[0-9]+)?"));
    }
    format!("({})", parts.join("|"))
}

/// The whole numbers from `low` to `high`, as blocks of a stem and some free digits.
fn naturals(low: u64, high: Option<u64>) -> String {
    let digits = low.to_string().len() as u32;
    let last = high.map_or(10u128.pow(digits) - 1, u128::from);
    let (mut next, mut blocks) = (u128::from(low), Vec::new());
    while next <= last {
        let fits = |size: u128| next > 0 && next % size == 0 && next + size - 1 <= last;
        let free = (1..).take_while(|&free| fits(10u128.pow(free))).last().unwrap_or(0);
        blocks.push(format!("{}[0-9]{{{free}}}", next / 10u128.pow(free)));
        next += 10u128.pow(free);
    }
    blocks.extend(high.is_none().then(|| format!("[1-9][0-9]{{{digits},}}")));
    format!("({})", blocks.join("|"))
}
