//! How the text of a trace falls into symbols.

use std::borrow::Cow;

use super::words::Words;
use crate::Symbol;
use crate::escape::{EMPTY, unescape};
use crate::traces::source::Names;

/// What people put between symbols, other than spaces.
pub const SEPARATORS: [&str; 5] = [",", ";", "|", "->", "\t"];

pub enum Splitter {
    /// At white space.
    Words(Words),
    /// With the symbols of the ASCII characters seen so far.
    Chars(Box<[Option<Symbol>; 128]>),
    Separated(String),
}

impl Splitter {
    pub fn new(separator: Option<&str>) -> Self {
        match separator {
            None => Self::Words(Words::new()),
            Some("") => Self::Chars(Box::new([None; 128])),
            Some(separator) => Self::Separated(separator.to_owned()),
        }
    }

    /// Puts a line's symbols in an empty trace. Returns false if the line is blank.
    #[inline]
    pub fn split(&mut self, line: &str, names: &mut Names, out: &mut Vec<Symbol>) -> bool {
        let line = if matches!(self, Self::Chars(_)) { line } else { line.trim() };
        match self {
            _ if line == EMPTY => {}
            Self::Words(words) => {
                words.split(line, names, out);
                if names.most_words > 1 && out.iter().any(|symbol| symbol.index() >= names.known) {
                    let phrases = phrases(line, names, names.most_words);
                    out.splice(.., phrases.iter().map(|name| names.intern(name)));
                }
            }
            Self::Chars(ascii) => out.extend(with_line_breaks(line).chars().map(|c| {
                let mut intern = || names.intern(c.encode_utf8(&mut [0; 4]));
                match ascii.get_mut(c as usize) {
                    Some(known) => *known.get_or_insert_with(intern),
                    None => intern(),
                }
            })),
            Self::Separated(separator) => {
                out.extend(items(line, separator).map(|name| names.intern(&name)));
            }
        }
        !line.is_empty()
    }

    /// Like [`Self::split`], for a cell, which may also hold a list in brackets.
    #[inline]
    pub fn split_cell(&mut self, cell: &str, names: &mut Names, out: &mut Vec<Symbol>) {
        match self {
            Self::Words(..) if is_list(cell) => {
                out.extend(items(cell, ",").map(|name| names.intern(&name)));
            }
            _ => _ = self.split(cell, names, out),
        }
    }
}

/// A line with the only characters put back that it cannot hold as they are.
#[inline]
fn with_line_breaks(line: &str) -> Cow<'_, str> {
    if line.contains('<') {
        line.replace("<0x0A>", "\n").replace("<0x0D>", "\r").into()
    } else {
        line.into()
    }
}

/// Whether a cell is a list as Python or JSON writes it, and not words such as `[a] [b]` or `[ ]`.
#[inline]
pub fn is_list(cell: &str) -> bool {
    let inside = cell.strip_prefix('[').and_then(|rest| rest.strip_suffix(']'));
    inside.is_some_and(|inside| {
        inside.starts_with(['"', '\'']) || !(inside.starts_with(' ') || inside.contains(['[', ']']))
    })
}

/// The names between separators, without padding, quotes, or brackets around them all. A name in
/// quotes may hold the separator. Empty ones, as a spreadsheet pads rows with, are left out.
pub fn items<'a>(text: &'a str, separator: &'a str) -> impl Iterator<Item = Cow<'a, str>> {
    let mut rest = if is_list(text) { &text[1..text.len() - 1] } else { text };
    let next = move || {
        rest = Some(rest.trim_start()).filter(|rest| !rest.is_empty())?;
        let (name, after) = quoted(rest, separator).unwrap_or_else(|| {
            let (name, after) = rest.split_once(separator).unwrap_or((rest, ""));
            (unescape(name.trim_end()), after)
        });
        rest = after;
        Some(name)
    };
    std::iter::from_fn(next).filter(|name| !name.is_empty())
}

/// The name in quotes at the start of a text, and what follows its separator.
fn quoted<'a>(text: &'a str, separator: &str) -> Option<(Cow<'a, str>, &'a str)> {
    let mark = text.chars().next().filter(|mark| matches!(mark, '"' | '\''))?;
    let end = text
        .match_indices(mark)
        .map(|(at, _)| at)
        .find(|&at| at > 0 && !text[..at].ends_with('\\'))?;
    let (inside, after) = (&text[1..end], &text[end + 1..]);
    let spaced = after.trim_start();
    // NumPy writes only a space between the items.
    let after = (after.strip_prefix(separator).or(spaced.strip_prefix(separator)))
        .or((spaced.is_empty() || spaced.len() < after.len() && spaced.starts_with(mark))
            .then_some(spaced))?;
    if !inside.contains('\\') {
        return Some((inside.into(), after));
    }
    let name = serde_json::from_str(&text[..=end]).unwrap_or_else(|_| inside.replace("\\'", "'"));
    Some((Cow::Owned(name), after))
}

/// A line's names for a model whose names may have spaces: the way to join its words that leaves
/// the fewest of them unknown, with longer names first.
pub fn phrases(line: &str, names: &Names, longest: usize) -> Vec<String> {
    let words: Vec<_> = line.split_whitespace().map(unescape).collect();
    // For the words from each place on: how many stay unknown, and how many the first name takes.
    let mut best = vec![(0, 0); words.len() + 1];
    let mut name = String::new();
    for start in (0..words.len()).rev() {
        best[start] = (best[start + 1].0 + 1, 1);
        name.clear();
        for (length, word) in (1..=longest).zip(&words[start..]) {
            name.extend([if length > 1 { " " } else { "" }, word]);
            if best[start + length].0 <= best[start].0 && names.knows(&name) {
                best[start] = (best[start + length].0, length);
            }
        }
    }
    let starts = std::iter::successors(Some(0), |&start| Some(start + best[start].1));
    let starts = starts.take_while(|&start| start < words.len());
    starts.map(|start| words[start..start + best[start].1].join(" ")).collect()
}
