//! Names and numbers, as a picture shows them.

pub use crate::internal::{counted, figure, grouped, markup, percent, short};

/// The most characters of a name that a label shows, and that a list on the page shows.
pub const IN_LABEL: usize = 48;
pub const IN_LIST: usize = 200;

/// A number of seconds in its most natural unit, such as "3.5 h".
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

/// About how wide a text is in Helvetica or Arial, for a font of size 1.
pub fn width(text: &str) -> f64 {
    let advance = |c| match c {
        'i' | 'j' | 'l' | '\'' | '|' => 0.24,
        ' ' | 'f' | 't' | 'I' | '.' | ',' | ':' | ';' | '!' | '/' | '\\' | '[' | ']' => 0.29,
        'r' | '(' | ')' | '-' | '"' | '{' | '}' => 0.35,
        'm' | 'w' | 'M' | '%' => 0.85,
        'W' | '@' | '…' | '\u{2e80}'.. => 1.05,
        'A'..='Z' | '&' | '\u{80}'.. => 0.71,
        _ => 0.56,
    };
    text.chars().map(advance).sum()
}

/// A sentence, broken between words into lines of at most this [`width`].
pub fn wrapped(sentence: &str, most: f64) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for word in sentence.split(' ') {
        match lines.last_mut() {
            Some(line) if width(line) + width(" ") + width(word) <= most => {
                *line = format!("{line} {word}");
            }
            _ => lines.push(word.to_owned()),
        }
    }
    lines
}

#[cfg(test)]
mod tests {
    #[test]
    fn durations_take_their_natural_unit() {
        let shown = [0.0, 0.04, 61.0, 12_600.0, 259_200.0, 1e11].map(super::duration);
        assert_eq!(shown, ["0 s", "40 ms", "61 s", "3.5 h", "3 days", "3,169 years"]);
    }
}
