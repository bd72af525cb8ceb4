//! Finding the places where a word is a value, such as a user's name.
//!
//! Messages that differ in one word may be one template or several: "user ann left" and "user bob
//! left", but "job started" and "job failed". A variable takes many words, and new ones keep coming.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::mask::{VALUE, has_letters, join_values, tokens};

// How many different words make a place a variable. The fewer there are, the more else it takes.
/// If the message has two other words, and the rare words are a fair share of the lines, or other
/// messages vary among the same words.
const FEW_WORDS: u32 = 4;
const LINES_A_RARE_WORD: u64 = 20;
/// If half of them are rare.
const MANY_WORDS: u32 = 12;
/// The same, where the messages agree only as far as the next word.
const MANY_WORDS_LOOSELY: u32 = 20;
/// In any case.
const COUNTLESS_WORDS: u32 = 50;

/// Variables are sought among so many distinct messages. Masking those makes room for rarer ones in
/// the next sample.
const MAX_SAMPLED: usize = 30_000;
const MAX_SAMPLES: usize = 3;

/// Each round masks one more place in a message.
const MAX_ROUNDS: usize = 8;

/// A place in a message, by what stands around it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Variable {
    before: String,
    after: String,
    /// Whether `after` is the whole rest of the message, and not just as far as the next word.
    to_end: bool,
}

/// A hash of a place, which stands for it in tables.
type Key = u64;

#[derive(Clone, Copy)]
struct Place<'a> {
    key: Key,
    before: &'a str,
    token: &'a str,
    after: &'a str,
    to_end: bool,
}

/// Each word or value of a message, once with all that follows it and once with just the next word.
fn places(message: &str) -> Vec<Place<'_>> {
    let mut at = 0;
    let spans = tokens(message).map(|token| {
        at += token.len();
        (at - token.len(), token)
    });
    let spans: Vec<_> = spans.filter(|(_, token)| *token == VALUE || has_letters(token)).collect();
    let (mut places, mut next_word_end) = (Vec::new(), message.len());
    for &(start, token) in spans.iter().rev() {
        let (before, end) = (&message[..start], start + token.len());
        let mut add = |after, to_end| {
            places.push(Place { key: key(before, after, to_end), before, token, after, to_end });
        };
        if next_word_end < message.len() {
            add(&message[end..next_word_end], false);
        }
        add(&message[end..], true);
        if token != VALUE {
            next_word_end = end;
        }
    }
    places.reverse();
    places
}

fn key(before: &str, after: &str, to_end: bool) -> Key {
    FixedState::default().hash_one((before, after, to_end))
}

/// What has stood in one place.
#[derive(Clone, Copy, Default)]
struct Evidence {
    words: u32,
    /// The words that came once or twice.
    rare_words: u32,
    /// The words that other messages vary among too, as users do who both log in and log out.
    shared_words: u32,
    /// The lines with any of the words.
    lines: u64,
    /// Whether a masked value has stood there too.
    has_value: bool,
}

impl Evidence {
    fn shows_variable(self, place: &Place<'_>) -> bool {
        let keep_coming = 2 * self.rare_words >= self.words;
        let has = |many| self.words >= if keep_coming { many } else { COUNTLESS_WORDS };
        if !place.to_end {
            return has(MANY_WORDS_LOOSELY) && has_letters(place.before);
        }
        let around = tokens(place.before).chain(tokens(place.after));
        let context = around.filter(|token| has_letters(token)).take(2).count();
        if has(MANY_WORDS) {
            return context > 0;
        }
        let is_set_apart = place.before.trim_end().ends_with(['=', ':', '(', '[', '"', '\'']);
        // A rare failure among common outcomes is what a log is read for, so it must stay apart.
        let none_dominates = self.lines <= LINES_A_RARE_WORD * u64::from(self.rare_words);
        let all_shared = self.shared_words == self.words;
        let has_few = self.words + u32::from(is_set_apart) >= FEW_WORDS;
        context + usize::from(is_set_apart) >= 2
            && (self.has_value || (has_few && (all_shared || (keep_coming && none_dominates))))
    }
}

/// The variable places of a log's messages.
#[derive(Debug)]
pub struct Variables(HashMap<Key, Variable>);

impl Variables {
    pub fn new(list: impl Iterator<Item = Variable>) -> Self {
        Self(list.map(|place| (key(&place.before, &place.after, place.to_end), place)).collect())
    }

    pub fn into_list(self) -> Vec<Variable> {
        let mut list: Vec<_> = self.0.into_values().collect();
        list.sort();
        list
    }

    /// Finds the variables of messages with their counts, and masks them.
    pub fn find(messages: &mut Vec<(String, u64)>) -> Self {
        let (mut found, originals) = (Self(HashMap::new()), messages.clone());
        for _ in 0..MAX_SAMPLES {
            let (known, mut sample) = (found.0.len(), tally(messages.iter().cloned()));
            if sample.len() > MAX_SAMPLED {
                sample.sort_by_cached_key(|message| FixedState::default().hash_one(&message.0));
                sample.truncate(MAX_SAMPLED);
            }
            found.extend(sample);
            if found.0.len() == known {
                break;
            }
            // From the start again, just as a later line will be masked.
            messages.clone_from(&originals);
            messages.iter_mut().for_each(|(message, _)| found.mask(message));
        }
        found
    }

    fn extend(&mut self, mut messages: Vec<(String, u64)>) {
        for _ in 0..MAX_ROUNDS {
            let evidence = gather(&messages);
            let known = self.0.len();
            for (message, _) in &messages {
                // Where several places qualify, the one with the most words is the likeliest.
                let candidates = places(message).into_iter().filter(|place| place.token != VALUE);
                let candidates =
                    candidates.filter_map(|place| Some((*evidence.get(&place.key)?, place)));
                let best = (candidates.filter(|(evidence, place)| evidence.shows_variable(place)))
                    .max_by_key(|(evidence, place)| (evidence.words, place.to_end));
                if let Some((_, Place { key, before, after, to_end, .. })) = best {
                    let variable =
                        || Variable { before: before.into(), after: after.into(), to_end };
                    self.0.entry(key).or_insert_with(variable);
                }
            }
            if self.0.len() == known {
                break;
            }
            messages.iter_mut().for_each(|(message, _)| self.mask(message));
            messages = tally(messages.into_iter());
        }
    }

    /// Masks the words of a message that stand in variable places.
    pub fn mask(&self, message: &mut String) {
        let is_variable =
            |place: &Place<'_>| place.token != VALUE && self.0.contains_key(&place.key);
        while let Some(Place { before, token, .. }) = places(message).into_iter().find(is_variable)
        {
            *message =
                join_values(&[before, VALUE, &message[before.len() + token.len()..]].concat());
        }
    }
}

/// One message's token in one place.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Sighting {
    place: Key,
    /// A hash of the word, or `None` for a value.
    word: Option<u64>,
    lines: u64,
    /// How many words and values the message has.
    length: usize,
}

/// The evidence at each place where more than one thing has stood.
fn gather(messages: &[(String, u64)]) -> HashMap<Key, Evidence> {
    let mut seen = Vec::new();
    for (message, lines) in messages {
        let places = places(message);
        let length = places.iter().filter(|place| place.to_end).count();
        seen.extend(places.iter().map(|place| {
            let word = (place.token != VALUE).then(|| FixedState::default().hash_one(place.token));
            Sighting { place: place.key, word, lines: *lines, length }
        }));
    }
    seen.sort_unstable();
    let same_word = |a: &Sighting, b: &Sighting| a.word == b.word;
    let kinds = |place: &[Sighting]| place.chunk_by(same_word).count();
    let places = seen.chunk_by(|a, b| a.place == b.place).filter(|place| kinds(place) > 1);

    // Messages of one length may be one statement with two variables, so only other lengths count.
    let mut first_length = HashMap::new();
    let varied = places.clone().filter(|place| kinds(place) >= FEW_WORDS as usize).flatten();
    let elsewhere =
        varied.filter(|seen| *first_length.entry(seen.word).or_insert(seen.length) != seen.length);
    let shared: HashSet<_> = elsewhere.map(|seen| seen.word).collect();

    let weigh = |place: &[Sighting]| {
        let mut evidence = Evidence::default();
        for token in place.chunk_by(same_word) {
            if token[0].word.is_none() {
                evidence.has_value = true;
            } else {
                let lines: u64 = token.iter().map(|seen| seen.lines).sum();
                evidence.words += 1;
                evidence.lines += lines;
                evidence.rare_words += u32::from(lines <= 2);
                evidence.shared_words += u32::from(shared.contains(&token[0].word));
            }
        }
        (place[0].place, evidence)
    };
    places.map(weigh).collect()
}

/// The distinct messages with their total counts, in no order.
pub fn tally(messages: impl Iterator<Item = (String, u64)>) -> Vec<(String, u64)> {
    let mut counts = HashMap::<_, u64>::new();
    messages.for_each(|(message, count)| *counts.entry(message).or_default() += count);
    counts.into_iter().collect()
}
