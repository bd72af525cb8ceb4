//! The texts in a raw log's slots, as values.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;
use hashbrown::{HashMap, HashSet};

use crate::log::{Slot, Slots, Value};
use crate::templates::is_name_in_date;

/// A slot that has had so many different texts with digits holds ids. Further ones say nothing,
/// and are left out to save memory.
const MAX_IDS: usize = 1_000;
/// A longer text is a document, such as a stack trace, and no value.
const MAX_TEXT: usize = 256;

#[derive(Default)]
pub(super) struct ValueReader {
    /// For each slot, the hashes of its texts with digits.
    ids: Vec<HashSet<u64>>,
    /// The slots for numbers with a unit, such as `took (ms)` for `took`.
    in_units: HashMap<(Slot, &'static str), Slot>,
}

impl ValueReader {
    /// The value of a text in a slot, if it is worth keeping.
    #[inline]
    pub fn read<'a>(
        &mut self,
        slot: Slot,
        text: &'a str,
        slots: &mut Slots,
    ) -> Option<(Slot, Value<'a>)> {
        // A sentence may end with the value.
        let text = text.strip_suffix('.').unwrap_or(text);
        if text.is_empty() || text.len() > MAX_TEXT || is_name_in_date(text.as_bytes()) {
            return None;
        }
        if let Some((number, unit)) = quantity(text) {
            let slot = match unit {
                "" => slot,
                _ => *self.in_units.entry((slot, unit)).or_insert_with(|| {
                    let name = format!("{} ({unit})", slots.name(slot));
                    slots.intern(&name)
                }),
            };
            return Some((slot, Value::Number(number)));
        }
        if text.bytes().any(|byte| byte.is_ascii_digit()) {
            if self.ids.len() <= slot.index() {
                self.ids.resize_with(slot.index() + 1, HashSet::new);
            }
            let ids = Some(&mut self.ids[slot.index()]).filter(|ids| ids.len() < MAX_IDS)?;
            ids.insert(FixedState::default().hash_one(text));
        }
        Some((slot, Value::Text(text)))
    }
}

/// A number and its unit, which may be empty. Durations are in `ms` and sizes in `bytes`.
#[inline]
fn quantity(text: &str) -> Option<(f64, &'static str)> {
    // Java writes a duration as in ISO 8601: `PT1M30.5S`.
    if let Some(iso) = text.strip_prefix("PT") {
        let lower = iso.to_ascii_lowercase();
        return leading_number(&lower).and_then(|(it, rest)| Some((milliseconds(it, rest)?, "ms")));
    }
    if let Some(seconds) = clock_seconds(text) {
        return Some((seconds, "seconds"));
    }
    let (number, rest) = leading_number(text.strip_prefix('$').unwrap_or(text))?;
    let unit = rest.strip_prefix(' ').unwrap_or(rest);
    let bytes = match unit {
        "" => return Some((number, "")),
        "%" => return Some((number, "%")),
        "K" => return Some((number * 1e3, "")),
        "M" => return Some((number * 1e6, "")),
        "G" => return Some((number * 1e9, "")),
        // A proxy lists the times of a request's stages, and last their sum: `1/0/2/35/38`.
        _ if unit.starts_with('/') && unit.matches('/').count() >= 3 => {
            let last = unit[1..].split('/').try_fold(0, |_, part| part.parse::<i32>().ok())?;
            return Some((last.into(), ""));
        }
        "B" => 1.0,
        "kB" | "KB" => 1e3,
        "MB" => 1e6,
        "GB" => 1e9,
        "TB" => 1e12,
        "KiB" | "Ki" => 1024.0,
        "MiB" | "Mi" => 1024_f64.powi(2),
        "GiB" | "Gi" => 1024_f64.powi(3),
        "TiB" | "Ti" => 1024_f64.powi(4),
        _ => return Some((milliseconds(number, unit)?, "ms")),
    };
    Some((number * bytes, "bytes"))
}

/// The seconds in `0:25:02.5`, as Python and .NET write a duration. It may also be a time of day,
/// so it gets a unit of its own, with which a slot whose numbers keep growing stays open.
#[inline]
fn clock_seconds(text: &str) -> Option<f64> {
    let ([_, b':', _, _, b':', ..] | [_, _, b':', _, _, b':', ..]) = text.as_bytes() else {
        return None;
    };
    let number = |part: &str| part.parse::<f64>().ok().filter(|it| (0.0..100.0).contains(it));
    text.splitn(3, ':').try_fold(0.0, |sum, part| Some(60.0 * sum + number(part)?))
}

/// The length of a duration, from its first number and what follows. Go writes `1m30.5s`, and systemd `1min 30.5s`.
fn milliseconds(mut number: f64, mut rest: &str) -> Option<f64> {
    let mut total = 0.0;
    loop {
        let (unit, more) =
            rest.split_at(rest.find(|c: char| c.is_ascii_digit()).unwrap_or(rest.len()));
        total += number
            * match unit.trim_end() {
                "ns" => 1e-6,
                "us" | "µs" | "μs" => 1e-3,
                "ms" => 1.0,
                "s" | "sec" => 1e3,
                "m" | "min" => 6e4,
                "h" => 3.6e6,
                _ => return None,
            };
        if more.is_empty() {
            return Some(total);
        }
        (number, rest) = leading_number(more)?;
    }
}

/// The number that a text starts with, and the rest. Commas may mark its thousands.
#[inline]
fn leading_number(text: &str) -> Option<(f64, &str)> {
    let is_numeric = |byte: &u8| matches!(byte, b'0'..=b'9' | b'.' | b'-' | b',');
    let (digits, rest) = text.split_at(text.bytes().take_while(is_numeric).count());
    let number = |text: &str| match Value::parse(text) {
        Value::Number(number) => Some(number),
        Value::Text(_) => None,
    };
    match digits {
        "" => None,
        // Most are short whole numbers, which are quicker to read as such.
        _ if !digits.starts_with(['0', '-'])
            && !rest.starts_with(['e', 'E'])
            && let Ok(whole) = digits.parse::<u32>() =>
        {
            Some((whole.into(), rest))
        }
        _ if rest.starts_with(['e', 'E']) => Some((number(text)?, "")),
        _ if digits.as_bytes().contains(&b',') => {
            let is_group = |group: &str| group.find('.').unwrap_or(group.len()) == 3;
            let is_grouped = digits.split(',').skip(1).all(is_group);
            Some((number(&digits.replace(',', "")).filter(|_| is_grouped)?, rest))
        }
        _ => Some((number(digits)?, rest)),
    }
}
