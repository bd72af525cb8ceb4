//! Names and numbers, as people read them.

use std::fmt::Display;

use crate::escape::escape_also;

/// A name with nothing invisible in it. Spaces between words stay, and those at the ends show as ␣.
fn visible(name: &str) -> String {
    // XML forbids the last two, and the others would reorder the text around the name.
    let unfit = |_, c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}');
    let spaced = escape_also(name, unfit).replace("<0x20>", " ");
    let rest = spaced.trim_start_matches(' ');
    let middle = rest.trim_end_matches(' ');
    let marks = |count| "␣".repeat(count);
    format!("{}{middle}{}", marks(spaced.len() - rest.len()), marks(rest.len() - middle.len()))
}

/// A name with nothing invisible in it, and with the middle left out past `longest` characters.
pub fn short(name: &str, longest: usize) -> String {
    let characters: Vec<char> = visible(name).chars().collect();
    if characters.len() <= longest {
        return characters.iter().collect();
    }
    let tail = &characters[characters.len() - longest / 3..];
    let head = &characters[..(longest - tail.len()).saturating_sub(1)];
    head.iter().chain(&['…']).chain(tail).take(longest).collect()
}

/// Text for an element or a quoted attribute of XML, HTML or Graphviz's HTML-like labels.
pub fn markup(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;").replace('"', "&quot;")
}

/// A probability with about two digits. Only certainty, up to rounding, reads as 100%.
pub fn percent(probability: f64) -> String {
    match 100.0 * probability {
        0.0 => "0%".to_owned(),
        ..0.01 => "<0.01%".to_owned(),
        share @ ..0.995 => format!("{share:.2}%"),
        share @ ..9.95 => format!("{share:.1}%"),
        share @ ..99.5 => format!("{share:.0}%"),
        ..99.999_999_9 => ">99%".to_owned(),
        _ => "100%".to_owned(),
    }
}

/// A number that is not negative, with about three digits.
pub fn figure(number: f64) -> String {
    match number {
        f64::INFINITY => "∞".to_owned(),
        ..=0.0 => "0".to_owned(),
        ..0.001 | 1e9.. => format!("{number:.2e}"),
        _ => format!("{number:.*}", (2.0 - (number + 1e-9).log10().floor()).max(0.0) as usize),
    }
}

/// A number to three digits, which displays with no zeros at its end.
pub fn rounded(number: f64) -> f64 {
    figure(number).parse().unwrap_or(number)
}

/// A length of time in its natural unit, such as "3.5 h".
pub fn duration(seconds: f64) -> String {
    const DAY: f64 = 86_400.0;
    // Each unit's name and length, and how many of it call for the next.
    const UNITS: [(&str, f64, f64); 5] = [
        ("ms", 1e-3, 999.5),
        ("s", 1.0, 90.0),
        ("min", 60.0, 90.0),
        ("h", 3_600.0, 48.0),
        ("days", DAY, 730.0),
    ];
    let fitting = UNITS.into_iter().find(|&(_, length, most)| seconds < length * most);
    let (unit, length, _) = fitting.unwrap_or(("years", 365.25 * DAY, f64::INFINITY));
    match seconds / length {
        0.0 => "0 s".to_owned(),
        ..0.05 => format!("<0.1 {unit}"),
        count @ ..9.95 => format!("{} {unit}", (10.0 * count).round() / 10.0),
        count => format!("{} {unit}", grouped(count.round())),
    }
}

/// A count with commas, such as "12,500".
pub fn grouped(count: impl Display) -> String {
    let mut digits = count.to_string();
    for at in (1..digits.len()).rev().skip(2).step_by(3) {
        digits.insert(at, ',');
    }
    digits
}

/// A count with its noun, such as "1 state" or "12,500 queries".
pub fn counted(count: impl Display, noun: &str) -> String {
    let before_y = noun.strip_suffix('y').filter(|stem| !stem.ends_with(['a', 'e', 'o', 'u']));
    match (grouped(count), before_y) {
        (count, _) if count == "1" => format!("1 {noun}"),
        (count, Some(stem)) => format!("{count} {stem}ies"),
        (count, None) => format!("{count} {noun}s"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_white_space_between_words_stays_blank() {
        assert_eq!(visible(" ER Triage  "), "␣ER Triage␣␣");
        assert_eq!(visible(" "), "␣");
        assert_eq!(visible("a\nb\u{ffff}"), "a<0x0A>b<0xEF><0xBF><0xBF>");
        assert_eq!(visible("<0x20>"), "<0x3C>0x20>");
    }

    #[test]
    fn a_shortened_name_keeps_to_any_length() {
        assert_eq!(
            [0, 1, 2, 4, 5].map(|longest| short("abcde", longest)),
            ["", "…", "a…", "ab…e", "abcde"]
        );
    }

    #[test]
    fn rounding_never_claims_certainty() {
        let shown = [0.0, 1e-9, 0.0042, 0.042, 0.42, 0.997, 1.0].map(percent);
        assert_eq!(shown, ["0%", "<0.01%", "0.42%", "4.2%", "42%", ">99%", "100%"]);
        assert_eq!(counted(1_234_567, "state"), "1,234,567 states");
        assert_eq!(counted(100, "state"), "100 states");
    }

    #[test]
    fn durations_take_their_natural_unit() {
        let shown = [0.0, 0.04, 61.0, 12_600.0, 259_200.0, 1e11].map(super::duration);
        assert_eq!(shown, ["0 s", "40 ms", "61 s", "3.5 h", "3 days", "3,169 years"]);
    }
}
