//! Names and numbers, as a picture shows them.

pub use crate::internal::{counted, figure, grouped, markup, percent, short};

/// The most characters of a name that a label shows, and that a list on the page shows.
pub const IN_LABEL: usize = 32;
pub const IN_LIST: usize = 200;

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
