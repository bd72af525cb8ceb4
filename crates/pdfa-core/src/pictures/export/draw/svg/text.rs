//! The room that text takes, which must be known before any font is at hand.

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
