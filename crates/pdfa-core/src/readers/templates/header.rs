//! Finding where a line's header ends and its message begins.
//!
//! A header is a fixed number of fields, most of which are of one kind on nearly every line: a
//! time, a level, something in brackets, a program's name with a colon.

use serde::{Deserialize, Serialize};

use super::Edition;
use super::level::Level;
use super::mask::{VALUE, has_letters, tokens};
use super::requests::is_method;

/// A header has at most this many fields.
const MAX_FIELDS: usize = 16;

/// The share of lines on which a field must be of one kind. Tags get less, since the names in them
/// may have spaces.
const REGULAR: f64 = 0.9;
const REGULAR_TAG: f64 = 0.75;

/// The level that a whole field is.
fn level_of(field: &str, edition: Edition) -> Option<Level> {
    const OF_FIRST_EDITION: &str = "trace debug fine info notice warn warning dbg inf wrn v d i w \
        err error severe crit critical fatal e f";
    let bare = field.trim_matches(['[', ']', ':', ',']);
    // structlog pads its levels inside their brackets.
    let bare = if edition.is_first() { bare } else { bare.trim_end() };
    let was_known = || OF_FIRST_EDITION.split(' ').any(|level| level.eq_ignore_ascii_case(bare));
    Level::of_word(bare).filter(|_| !edition.is_first() || was_known())
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
enum Kind {
    /// `INFO`.
    Level,
    /// `sshd[<*>]:`, after which the message begins.
    Tag,
    /// `[main]`, or klog's `server.go:<*>]`.
    Bracketed,
    /// `<*>:<*>`, or a dash that stands for an empty value.
    Value,
    /// `storage.BlockManager`.
    Name,
    /// Anything but a level that ends at a bar.
    Column,
    /// Anything that a message could have: `user=<*>`, a quotation, or the `GET` of a request.
    Content,
    /// Anything else.
    Word,
}

impl Kind {
    const OF_HEADERS: [Self; 6] =
        [Self::Column, Self::Level, Self::Tag, Self::Bracketed, Self::Value, Self::Name];

    fn of(field: &str, after: &str, edition: Edition) -> Self {
        let is_source_line = || field.ends_with(":<*>]") && !field.contains('[');
        if level_of(field, edition).is_some() {
            Self::Level
        } else if !edition.is_first() && is_method(field.as_bytes()) {
            Self::Content
        } else if after.trim_start().starts_with('|') {
            Self::Column
        } else if field.starts_with(['[', '(']) && field.ends_with([']', ')'])
            || !edition.is_first() && is_source_line()
        {
            Self::Bracketed
        } else if field.contains(['=', '"', '\'', '{']) {
            Self::Content
        } else if field.ends_with(':') {
            Self::Tag
        } else if !has_letters(field) {
            Self::Value
        } else if field.trim_end_matches('.').contains('.') || field.contains(VALUE) {
            Self::Name
        } else {
            Self::Word
        }
    }
}

/// Each field's kind, and the rest of the line after it. Spaces and bars part fields, but not
/// inside brackets.
fn fields(mut rest: &str, edition: Edition) -> impl Iterator<Item = (Kind, &str)> + Clone {
    let is_gap = |c: char| c == ' ' || c == '|';
    std::iter::from_fn(move || {
        let mut depth = 0_usize;
        let outside_brackets = rest.find(|c| {
            depth = match c {
                '[' | '(' => depth + 1,
                ']' | ')' => depth.saturating_sub(1),
                _ => depth,
            };
            depth == 0 && is_gap(c)
        });
        let (field, after) = rest.split_at(outside_brackets?);
        rest = after.trim_start_matches(is_gap);
        Some((Kind::of(field, after, edition), rest))
    })
}

/// The kind of each field, or `Word` where it has no one kind.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Header(Vec<Kind>);

impl Header {
    /// The header of masked lines with their counts.
    pub fn find<'a>(lines: impl Iterator<Item = (&'a str, u64)>) -> Self {
        let mut weights = [[0_u64; Kind::Word as usize + 1]; MAX_FIELDS];
        let edition = Edition::LATEST;
        let (mut before_prose, mut total) = ([0; MAX_FIELDS], 0);
        for (line, count) in lines {
            // One very common message must not pass for a header.
            let weight = u64::from(count.ilog2() + 1);
            total += weight;
            for (at, (kind, rest)) in fields(line, edition).take(MAX_FIELDS).enumerate() {
                weights[at][kind as usize] += weight;
                if tokens(rest, edition).filter(|token| has_letters(token)).nth(1).is_some() {
                    before_prose[at] += weight;
                }
            }
        }
        let share = |weight: u64| weight as f64 / total as f64;
        let regular = |at: usize| {
            let share_of = |kind: Kind| share(weights[at][kind as usize]);
            Kind::OF_HEADERS.into_iter().find(|&kind| match kind {
                // "opened: <*>" is a message, and not a tag.
                Kind::Tag => share_of(kind) >= REGULAR_TAG && share(before_prose[at]) > 0.5,
                _ => share_of(kind) >= REGULAR,
            })
        };
        let before_content = |&at: &usize| share(weights[at][Kind::Content as usize]) < 0.5;
        let kinds =
            (0..MAX_FIELDS).take_while(before_content).map(|at| regular(at).unwrap_or(Kind::Word));
        let mut kinds: Vec<_> = kinds.collect();
        let length = length(&kinds);
        // In `order.paid id=<*>`, the last field before the pairs is the message.
        let names_event = (2..MAX_FIELDS).contains(&length)
            && matches!(kinds[length - 1..], [Kind::Value | Kind::Name]);
        kinds.truncate(length - usize::from(names_event));
        Self(kinds)
    }

    /// The level in what was cut off a masked line as its header.
    pub fn level(&self, header: &str, edition: Edition) -> Option<Level> {
        let fields = header.split([' ', '|']);
        let mut whole = fields.clone().filter_map(|field| level_of(field, edition));
        let is_regular = self.0.contains(&Kind::Level);
        match edition {
            Edition::First => whole.max().filter(|_| is_regular),
            _ => whole.find(|_| is_regular).or_else(|| fields.clone().find_map(Level::marked)),
        }
    }

    /// A masked line's message. A line that lacks the header is all message.
    pub fn cut<'a>(&self, line: &'a str, edition: Edition) -> &'a str {
        let (mut message, mut expected, mut found) = (line, 0, 0);
        let mut fields = fields(line, edition);
        for &kind in &self.0 {
            // A name with a space in it puts its colon a field or two later.
            let mut candidates = fields.by_ref().take(if kind == Kind::Tag { 3 } else { 1 });
            let field = candidates.find(|field| field.0 == kind).filter(|_| kind != Kind::Word);
            expected += usize::from(kind != Kind::Word);
            found += usize::from(field.is_some());
            if let Some((_, rest)) = field
                && 3 * found >= 2 * expected
                && has_letters(rest)
            {
                message = rest;
            }
        }
        message
    }
}

/// How many of the regular fields are header. Messages can be regular too, as when all begin with a
/// noun and its id, so a field after plain words needs more than a value to show for it.
fn length(kinds: &[Kind]) -> usize {
    let (mut length, mut has_level) = (0, false);
    for (at, &kind) in kinds.iter().enumerate() {
        let words_before = at - length;
        let is_header = match kind {
            Kind::Word | Kind::Content => false,
            _ if words_before == 0 => true,
            Kind::Column => true,
            Kind::Level => !has_level,
            Kind::Tag | Kind::Bracketed => words_before <= if has_level { 1 } else { 4 },
            Kind::Value | Kind::Name => !has_level && kinds.get(at + 1) == Some(&Kind::Value),
        };
        if is_header {
            length = at + 1;
            has_level |= kind == Kind::Level;
            if kind == Kind::Tag {
                break;
            }
        }
    }
    length
}
