//! Finding the places where a word is a value, such as a user's name.
//!
//! Messages that differ in one word may be one template or several: "user ann left" and "user bob
//! left", but "job started" and "job failed". A variable takes many words, and new ones keep coming.

use std::cmp::Reverse;
use std::hash::{BuildHasher, Hash};

use foldhash::quality::FixedState;
use hashbrown::{HashMap, HashSet};
use serde::{Deserialize, Serialize};

use super::Edition;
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

/// The most words in a name such as "Mary Ann Smith", or characters where there are no spaces.
const MAX_PHRASE: usize = 4;

/// A place in a message, by what stands around it.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize)]
pub struct Variable {
    before: String,
    after: String,
    /// Whether `after` is the whole rest of the message, and not just as far as the next word.
    to_end: bool,
    /// Whether it holds a phrase of several words.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_phrase: bool,
}

/// A hash of a place, which stands for it in tables.
type Key = u64;

#[derive(Clone, Copy)]
struct Place<'a> {
    key: Key,
    message: &'a str,
    before: &'a str,
    token: &'a str,
    after: &'a str,
    to_end: bool,
    /// How many words and values the token has.
    length: usize,
}

impl Place<'_> {
    /// The message, with a value in this place.
    fn masked(&self) -> String {
        let rest = &self.message[self.before.len() + self.token.len()..];
        join_values(&[self.before, VALUE, rest].concat())
    }
}

/// Each word or value of a message, once with all that follows it and once with just the next word.
/// Then likewise each phrase of up to `longest` of them, which has only spaces or nothing between.
fn places(message: &str, longest: usize, edition: Edition) -> Vec<Place<'_>> {
    let mut at = 0;
    let spans = tokens(message, edition).map(|token| {
        at += token.len();
        (at - token.len(), token)
    });
    let spans: Vec<_> = spans.filter(|(_, token)| *token == VALUE || has_letters(token)).collect();
    // Hashing each place's surroundings anew would take quadratic time.
    let (befores, afters) =
        (running_hashes(message.bytes()), running_hashes(message.bytes().rev()));
    let (mut places, mut next_word_end) = (Vec::new(), message.len());
    for (last, &(start, token)) in spans.iter().enumerate().rev() {
        let end = start + token.len();
        let mut add = |start: usize, after: &'_ str, after_hash, to_end, length| {
            let key = key(befores[start], after_hash, to_end, length > 1);
            let (before, token) = (&message[..start], &message[start..end]);
            let after = &message[end..][..after.len()];
            places.push(Place { key, message, before, token, after, to_end, length });
        };
        let (rest, rest_hash) = (&message[end..], afters[message.len() - end]);
        for length in 2..=longest.min(last + 1) {
            let ((start, word), (next, _)) = (spans[last + 1 - length], spans[last + 2 - length]);
            if !matches!(&message[start + word.len()..next], "" | " " | "'") {
                break;
            }
            add(start, rest, rest_hash, true, length);
        }
        if next_word_end < message.len() {
            let after = &message[end..next_word_end];
            add(start, after, hash(after.bytes().rev()), false, 1);
        }
        add(start, rest, rest_hash, true, 1);
        if token != VALUE {
            next_word_end = end;
        }
    }
    places.reverse();
    places
}

fn mix(hash: u64, byte: u8) -> u64 {
    (hash.rotate_left(23) ^ (u64::from(byte) + 1)).wrapping_mul(0x9E37_79B9_7F4A_7C15)
}

fn hash(bytes: impl Iterator<Item = u8>) -> u64 {
    bytes.fold(0, mix)
}

/// The [`hash`] of the first 0, 1, 2 … bytes.
fn running_hashes(bytes: impl Iterator<Item = u8>) -> Vec<u64> {
    let mut last = 0;
    let hashes = bytes.map(|byte| {
        last = mix(last, byte);
        last
    });
    [0].into_iter().chain(hashes).collect()
}

/// The key of a place, from the hash of the text before it and that of the text after it, reversed.
fn key(before: u64, after: u64, to_end: bool, is_phrase: bool) -> Key {
    FixedState::default().hash_one((before, after, to_end, is_phrase))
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
        let around = [place.before, place.after].map(|text| tokens(text, Edition::LATEST));
        let context = around.into_iter().flatten().filter(|it| has_letters(it)).take(2).count();
        if place.length > 1 {
            return has(MANY_WORDS_LOOSELY) && context == 2;
        }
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
pub struct Variables {
    places: HashMap<Key, Variable>,
    /// The most words that one of them may hold.
    longest: usize,
    edition: Edition,
}

impl Variables {
    pub fn new(list: &[Variable], edition: Edition) -> Self {
        let keyed = |place: &Variable| {
            let (before, after) = (hash(place.before.bytes()), hash(place.after.bytes().rev()));
            (key(before, after, place.to_end, place.is_phrase), place.clone())
        };
        let longest = if list.iter().any(|place| place.is_phrase) { MAX_PHRASE } else { 1 };
        Self { places: list.iter().map(keyed).collect(), longest, edition }
    }

    pub fn into_list(self) -> Vec<Variable> {
        let mut list: Vec<_> = self.places.into_values().collect();
        list.sort();
        list
    }

    /// Finds the variables of messages with their counts, and masks them.
    pub fn find(messages: &mut Vec<(String, u64)>) -> Self {
        let (mut found, originals) = (Self::new(&[], Edition::LATEST), messages.clone());
        for _ in 0..MAX_SAMPLES {
            let (known, mut sample) = (found.places.len(), tally(messages.iter().cloned()));
            if sample.len() > MAX_SAMPLED {
                sample.sort_by_cached_key(|message| FixedState::default().hash_one(&message.0));
                sample.truncate(MAX_SAMPLED);
            }
            found.extend(&sample);
            if found.places.len() == known {
                break;
            }
            // From the start again, just as a later line will be masked.
            messages.clone_from(&originals);
            messages.iter_mut().for_each(|(message, _)| *message = found.masked(message));
        }
        found
    }

    /// Single words are tried first and then ever longer phrases, so that a phrase takes in no word
    /// that the messages share.
    fn extend(&mut self, originals: &[(String, u64)]) {
        let (mut messages, mut longest) = (originals.to_vec(), 1);
        for _ in 0..MAX_ROUNDS + MAX_PHRASE {
            if self.add_likeliest(&messages, longest) {
                messages.iter_mut().for_each(|(message, _)| *message = self.masked(message));
                messages = tally(messages.into_iter());
            } else if longest == MAX_PHRASE {
                break;
            } else {
                longest += 1;
            }
        }
        self.add_whole_names(originals);
    }

    /// Where many names were masked a word at a time, lets one place hold them whole. It then also
    /// fits a name whose words have not come together before.
    fn add_whole_names(&mut self, originals: &[(String, u64)]) {
        let evidence = gather(originals, MAX_PHRASE);
        for (message, _) in originals {
            let mut masked = None;
            for place in places(message, MAX_PHRASE, self.edition) {
                if place.length > 1
                    && !self.places.contains_key(&place.key)
                    && evidence.get(&place.key).is_some_and(|it| it.shows_variable(&place))
                    && *masked.get_or_insert_with(|| self.masked(message)) == place.masked()
                {
                    self.add(&place);
                }
            }
        }
    }

    fn add(&mut self, &Place { key, before, after, to_end, length, .. }: &Place<'_>) {
        let is_phrase = length > 1;
        self.longest = if is_phrase { MAX_PHRASE } else { self.longest };
        let variable =
            || Variable { before: before.into(), after: after.into(), to_end, is_phrase };
        self.places.entry(key).or_insert_with(variable);
    }

    /// Whether a word looks like more of a name that is masked beside it: a character with no space
    /// between, or a capitalised word after a variable.
    fn continues_name(&self, place: &Place<'_>, all: &[Place<'_>]) -> bool {
        let is_joined = place.before.ends_with(VALUE) || place.after.starts_with(VALUE);
        let is_capitalised = matches!(place.token.as_bytes(), [b'A'..=b'Z', b'a'..=b'z', ..]);
        let is_just_before = |other: &Place<'_>| {
            other.before.len() + VALUE.len() + 1 == place.before.len()
                && self.places.contains_key(&other.key)
        };
        let follows_variable = || place.before.ends_with("<*> ") && all.iter().any(is_just_before);
        place.to_end
            && place.length == 1
            && ((is_joined && !place.token.is_ascii()) || (is_capitalised && follows_variable()))
    }

    /// Adds each message's likeliest variable, which is the shortest, and then the one with the most
    /// words. Returns whether any is new.
    fn add_likeliest(&mut self, messages: &[(String, u64)], longest: usize) -> bool {
        let (evidence, known) = (gather(messages, longest), self.places.len());
        for (message, _) in messages {
            let all = places(message, longest, self.edition);
            let best = (all.iter().filter(|place| place.token != VALUE))
                .filter_map(|place| Some((*evidence.get(&place.key)?, place)))
                .filter(|(evidence, place)| {
                    evidence.shows_variable(place)
                        || (evidence.words >= FEW_WORDS && self.continues_name(place, &all))
                })
                .max_by_key(|(evidence, it)| (Reverse(it.length), evidence.words, it.to_end));
            best.into_iter().for_each(|(_, place)| self.add(place));
        }
        self.places.len() > known
    }

    /// A message with the words masked that stand in variable places.
    pub fn masked(&self, message: &str) -> String {
        let is_variable =
            |place: &Place<'_>| place.token != VALUE && self.places.contains_key(&place.key);
        let mut message = message.to_owned();
        loop {
            let variables =
                places(&message, self.longest, self.edition).into_iter().filter(is_variable);
            match variables.min_by_key(|place| place.length) {
                Some(place) => message = place.masked(),
                None => return message,
            }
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
fn gather(messages: &[(String, u64)], longest: usize) -> HashMap<Key, Evidence> {
    let mut seen = Vec::new();
    for (message, lines) in messages {
        let places = places(message, longest, Edition::LATEST);
        let length = places.iter().filter(|place| place.to_end && place.length == 1).count();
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

/// The distinct messages with their total counts. They are sorted, since the variables that are found
/// in one message bear on the next, and must be the same on every run.
pub fn tally<T: Hash + Ord>(messages: impl Iterator<Item = (T, u64)>) -> Vec<(T, u64)> {
    let mut counts = HashMap::<_, u64>::new();
    messages.for_each(|(message, count)| *counts.entry(message).or_default() += count);
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_unstable();
    counts
}
