//! Where the values of a shape's lines stand, and what their slots are called.
//!
//! A slot is named after the template's word before it. The name so depends only on the template's
//! words, and is the same when a model's saved templates read another log.

use std::ops::Range;

use hashbrown::HashMap;

use super::Edition;
use super::mask::{Unmasked, VALUE, has_letters, join_values, tokens};
use super::requests::is_method;
use crate::internal::is_among;

/// Of a list of values with no word between them, only so many have slots.
const MAX_LISTED: usize = 16;

/// Words that do not say what the value after them is.
const VAGUE: &str = "after and are before for from has into over than the took via was with";

/// The endings of source files. The number in `server.go:42` moves with each release.
const SOURCES: &str = "c cc cpp cs ex go h java js kt php py rb rs scala swift ts";

/// A value in the lines of one shape.
#[derive(Clone, Debug)]
pub struct Blank {
    /// The name of its slot.
    pub slot: String,
    pub filling: Filling,
    /// Where it stands in the masked message. It is empty for a value in the header.
    range: Range<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Filling {
    /// From the first of these spans of a line to the last. An address with its port has two.
    Spans(usize, usize),
    /// The same words on every line of the shape, in a place that the log shows to be a variable.
    Words(String),
    /// The same dotted name or route on every line of the shape.
    Name(String),
}

impl Blank {
    /// Its text, if that is the same on every line of the shape.
    pub fn text(&self) -> Option<&str> {
        match &self.filling {
            Filling::Spans(..) => None,
            Filling::Words(text) | Filling::Name(text) => Some(text),
        }
    }
}

/// The values in a shape's `message`, which the variables have made into `template`.
pub fn blanks(shape: &Unmasked<'_>, message: &str, template: &str) -> Vec<Blank> {
    let in_header = shape.line[..shape.line.len() - message.len()].matches(VALUE).count();
    let mut blanks = Vec::new();
    let first_word = tokens(message, Edition::LATEST).find(|token| has_letters(token));
    // A web server's status stands anywhere. Other headers hold process ids, threads and hosts.
    if first_word.is_some_and(|word| is_method(word.as_bytes())) {
        blanks.extend((0..in_header).map(|index| Blank {
            slot: format!("the header's {} value", ordinal(index + 1)),
            filling: Filling::Spans(index, index),
            range: 0..0,
        }));
    }
    let mut constants = tokens(template, Edition::LATEST).filter(|it| has_letters(it)).peekable();
    // The last constant word and where it ends, and how many values have come since.
    let (mut word, mut word_end, mut listed) = ("", 0, 0);
    let (mut end, mut index, mut uses) = (0, in_header, HashMap::new());
    for token in tokens(message, Edition::LATEST) {
        let start = end;
        end += token.len();
        let filling = if token == VALUE {
            index += 1;
            match shape.names.binary_search_by_key(&(index - 1), |name| name.0) {
                Ok(found) => Filling::Name(shape.names[found].1.to_owned()),
                Err(_) => Filling::Spans(index - 1, index - 1),
            }
        } else if constants.next_if_eq(&token).is_some() {
            (word, word_end, listed) = (token, end, 0);
            continue;
        } else if has_letters(token) {
            Filling::Words(token.to_owned())
        } else {
            continue;
        };
        if listed > 0
            && let Some(last) = blanks.last_mut()
            && last.extend(&filling, &message[last.range.end..start])
        {
            last.range.end = end;
        } else if listed < MAX_LISTED {
            listed += 1;
            let name = slot_name(word, &message[word_end..start], listed);
            let count = uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            let slot = if *count == 1 { name } else { format!("{name} #{count}") };
            blanks.push(Blank { slot, filling, range: start..end });
        }
    }
    blanks
}

impl Blank {
    /// Takes in the next value if the two are one: the parts of `10:30`, or the words of a name.
    fn extend(&mut self, next: &Filling, gap: &str) -> bool {
        match (&mut self.filling, next, gap) {
            (Filling::Spans(_, last), &Filling::Spans(next, _), ":" | ",") => *last = next,
            (Filling::Words(words), Filling::Words(next), "" | " " | "'") => {
                words.extend([gap, next]);
            }
            _ => return false,
        }
        true
    }
}

/// What to call the value with this position, from 1, among those after a word. `link` is between.
fn slot_name(word: &str, link: &str, position: usize) -> String {
    let is_key = link.trim_start_matches(['"', '\'', ' ']).starts_with(['=', ':']);
    let is_noun = word.len() > 2
        && !link.contains(',')
        && word.bytes().all(|byte| byte.is_ascii_alphabetic() || byte == b'_')
        && !(word.ends_with("ed") || word.ends_with("ing") || is_method(word.as_bytes()))
        && !VAGUE.split(' ').any(|vague| vague.eq_ignore_ascii_case(word));
    let is_source = |(_, ending)| link == ":" && is_among(ending, SOURCES);
    match position {
        1 if word.rsplit_once('.').is_some_and(is_source) => format!("{word} line"),
        _ if word.is_empty() => format!("the {} value", ordinal(position)),
        1 if is_key || is_noun => word.to_owned(),
        1 => format!("the value after \"{word}\""),
        _ => format!("the {} value after \"{word}\"", ordinal(position)),
    }
}

fn ordinal(number: usize) -> String {
    let ending = match (number % 10, number / 10 % 10) {
        (_, 1) => "th",
        (1, _) => "st",
        (2, _) => "nd",
        (3, _) => "rd",
        _ => "th",
    };
    format!("{number}{ending}")
}

/// The template of a masked message in which the texts in these slots stay.
pub fn fill(message: &str, blanks: &[Blank], slots: &[String]) -> String {
    let (mut template, mut at) = (String::new(), 0);
    for blank in blanks.iter().filter(|blank| !blank.range.is_empty()) {
        let kept = blank.text().filter(|_| slots.contains(&blank.slot));
        template.extend([&message[at..blank.range.start], kept.unwrap_or(VALUE)]);
        at = blank.range.end;
    }
    join_values(&(template + &message[at..]))
}
