//! An audit's findings in words, for a terminal or a page.

use std::fmt::{self, Display, Formatter};

use pdfa_core::escape::{EMPTY, STOP};
use pdfa_core::internal::{figure, percent, short};

use crate::audit::results::{Audit, Bend, Field, FieldValue, Probability, Sides, Status, Text};
use crate::source::Then;

/// Two ends with three digits each, rounded outwards; or one number, if both round to it.
fn range(low: f64, high: f64) -> String {
    let rounded = |number: f64, round: fn(f64) -> f64, nudge: f64| {
        let unit = 10f64.powf(number.log10().floor() - 2.0);
        figure(if unit.is_normal() { round(number / unit + nudge) * unit } else { number })
    };
    match figure(low) {
        same if same == figure(high) => same,
        _ => format!("{} to {}", rounded(low, f64::floor, 1e-9), rounded(high, f64::ceil, -1e-9)),
    }
}

impl Probability {
    /// The estimate from draws and its interval.
    pub(super) fn drawn_estimate(&self) -> Option<(f64, [f64; 2])> {
        self.estimate.zip(self.interval)
    }

    /// The bounds on what is left beside some probabilities that exclude each other.
    pub(super) fn rest(parts: impl Iterator<Item = Self>) -> Self {
        let (low, high) = parts.fold((1.0, 1.0), |(low, high), it| (low - it.high, high - it.low));
        Self::new(f64::max(low, 0.0), high, f64::NAN)
    }
}

/// The bounds, such as `0.859 to 0.861`, after the estimate and its interval if there were draws.
impl Display for Probability {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let bounds = range(self.low, self.high);
        let drawn = self.drawn_estimate().map(|(it, [from, to])| (figure(it), range(from, to)));
        formatter.pad(&match drawn {
            None => bounds,
            Some((estimate, same)) if same == bounds => format!("≈{estimate} (surely {bounds})"),
            Some((estimate, likely)) => format!("≈{estimate} (95%: {likely}; surely {bounds})"),
        })
    }
}

/// The bounds as a percentage, or as two.
pub(super) fn percentage(probability: Probability) -> String {
    match (percent(probability.low), percent(probability.high)) {
        (low, high) if low == high || probability.high < 1e-4 => high,
        (_, high) if probability.low < 1e-4 => format!("at most {high}"),
        (low, high) => format!("{low} to {high}"),
    }
}

/// Like [`short`], for a text in which the bytes that are not UTF-8 are escaped already.
pub(super) fn shown(text: &str, longest: usize) -> String {
    let once =
        |text: String, digit| text.replace(&format!("<0x3C>0x{digit}"), &format!("<0x{digit}"));
    "89ABCDEF".chars().fold(short(text, longest), once)
}

pub(super) fn quoted(text: &str) -> String {
    format!("`{}`", shown(text, 60).replace('`', "<0x60>"))
}

impl Display for Bend {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match &self.symbol {
            None => write!(out, "At the start the mask")?,
            Some(symbol) => {
                let place = match self.after.as_str() {
                    "" => "at the start".to_owned(),
                    text => format!("after {}", quoted(text)),
                };
                let Sides { constrained, conditioned } = self.sides;
                let (symbol, share) = (quoted(symbol), percentage(constrained));
                write!(out, "{symbol} {place} gets {share} constrained")?;
                if conditioned.bounds().width() < 0.5 {
                    write!(out, ", {} conditioned", percentage(conditioned))?;
                }
                write!(out, ". Then the mask")?;
            }
        }
        write!(out, " keeps {} of what the model would say", percentage(self.kept))?;
        match self.wanted.as_deref() {
            Some(STOP) => write!(out, " (it wants to stop)")?,
            Some(wanted) => write!(out, " (it wants {})", quoted(wanted))?,
            None => {}
        }
        let ends_there = |text: &str| {
            let added = text.strip_prefix(&self.after).map(str::trim_start);
            added == Some(self.symbol.as_deref().unwrap_or("").trim_start())
        };
        match &self.forced {
            Some(text) if ends_there(text) => write!(out, ", since the text must end there."),
            Some(text) => write!(out, ", and it is forced into {}.", quoted(text)),
            None => write!(out, "."),
        }
    }
}

impl Display for Status {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Self::Settled => write!(out, "settled"),
            Self::Sampled => write!(out, "not settled, so estimated from draws"),
            Self::Budget(limit) => write!(out, "not settled: {limit}"),
            Self::TooLong => write!(out, "not settled: some texts run past the greatest length"),
            Self::Incomplete => {
                write!(out, "not settled: some probabilities were left out, or too small to use")
            }
        }
    }
}

/// What the conditioned side takes to follow an allowed text, after the name of its setting.
pub(super) fn what_follows(then: Then) -> &'static str {
    match then {
        Then::End => "end (the conditioned side has the model end after an allowed text)",
        Then::Anything => {
            "anything (the conditioned side lets the model go on after an allowed text)"
        }
    }
}

/// The rows of a table. Each label is on one line, with nothing invisible in it.
pub(super) type Rows = Vec<(String, Sides)>;

impl Audit {
    pub(super) fn event_rows(&self) -> Rows {
        self.events.iter().map(|event| (short(&event.pattern, 200), event.sides)).collect()
    }

    pub(super) fn text_rows(&self) -> Rows {
        let row = |&Text { ref text, constrained, conditioned }: &Text| {
            let label = if text.is_empty() { EMPTY.to_owned() } else { shown(text, 200) };
            (label, Sides { constrained, conditioned })
        };
        self.texts.iter().map(row).collect()
    }

    /// A sentence on the texts that are not listed, if the search followed only the events.
    pub(super) fn caveat(&self) -> Option<String> {
        let is_partial = self.description.constraint.is_none() && !self.events.is_empty();
        (is_partial && self.unlisted > 0.0 && !self.texts.is_empty())
            .then(|| format!("Any text that is not listed has {}", range(0.0, self.unlisted)))
    }
}

impl Field {
    pub(super) fn rows(&self) -> Rows {
        let row = |FieldValue { value, sides }: &FieldValue| {
            let label = value.as_ref().map(|value| short(&value.to_string(), 200));
            (label.unwrap_or("(absent)".to_owned()), *sides)
        };
        self.values.iter().map(row).collect()
    }
}

/// Its name, and how much of it could not be settled.
impl Display for Field {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "Field {}", quoted(&self.name))?;
        if self.settled {
            return Ok(());
        }
        let [constrained, conditioned] =
            [self.open_constrained, self.open_conditioned].map(percent);
        write!(out, ", not settled: {constrained} is open constrained,")?;
        write!(out, " and {conditioned} conditioned")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_partial_character_is_escaped_once() {
        assert_eq!(shown(" <0xE2>\n", 60), "␣<0xE2><0x0A>");
    }

    #[test]
    fn printed_bounds_hold_the_true_ones() {
        assert_eq!(range(0.8596, 0.86101), "0.859 to 0.862");
        assert_eq!(range(0.86009, 0.86011), "0.860");
        assert_eq!(range(0.0, 1.234e-7), "0 to 1.24e-7");
        assert_eq!(range(0.25, 1.0), "0.250 to 1.00");
    }
}
