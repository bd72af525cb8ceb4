//! Finding the slots that hold an event's name, which must stay in its symbol.
//!
//! `Running step load_users` and `Logged in ann` both have a variable. But steps are a closed set,
//! they change within a case, and each follows from the one before.

use std::collections::BTreeMap;

use hashbrown::HashMap;

use super::mask::{VALUE, tokens};
use super::requests::is_method;
use super::slots::{Blank, Filling};
use super::{Edition, Shape};

/// A slot with more different texts is no set of names.
const MAX_NAMES: usize = 500;
/// A message with no other words is named by so many different texts, however rare they are.
const FEW_NAMES: usize = 12;
/// In a closed set, at most one line in so many has a text that comes only once.
const LINES_A_SINGLE: u64 = 20;
const MIN_LINES: u64 = 30;
/// The share of a name's changes in which it must follow from what came before.
const PREDICTED: f64 = 0.7;
/// Only so many first events of a log are looked at in their cases.
const MAX_EVENTS: usize = 200_000;

/// A shape, with its template so far.
pub struct Candidate<'a> {
    /// The template's words, which identify it.
    pub words: &'a str,
    pub template: &'a str,
    pub blanks: &'a [Blank],
    pub lines: u64,
}

/// What has stood in one slot of one template.
#[derive(Default)]
struct Tally<'a> {
    lines_by_text: HashMap<&'a str, u64>,
    /// Whether it holds a dotted name or a route that is all that the message says.
    is_whole_message: bool,
    is_route: bool,
    /// The lines that were looked at in their cases.
    seen: u64,
    /// Those that have another text than the case's last one in this slot.
    changed: u64,
    /// The changes whose context, which is the template before and that last text, had come before.
    repeated: u64,
    /// Those of them that went to the same text as the last time.
    predicted: u64,
}

impl Tally<'_> {
    fn is_closed(&self) -> bool {
        let (counts, texts) = (self.lines_by_text.values(), self.lines_by_text.len());
        let (lines, singles) = (counts.clone().sum::<u64>(), counts.filter(|&&it| it == 1).count());
        let is_settled = lines >= MIN_LINES && singles as u64 * LINES_A_SINGLE <= lines;
        (is_settled && texts <= MAX_NAMES) || (self.is_whole_message && texts <= FEW_NAMES)
    }

    fn holds_names(&self) -> bool {
        let changes = self.changed > 0 && 4 * self.changed >= self.seen;
        let follows = 2 * self.repeated >= self.changed
            && self.predicted as f64 >= PREDICTED * self.repeated as f64;
        self.is_whole_message || (changes && (follows || self.is_route))
    }
}

/// Whether a template has a word that is no key, level or method.
fn has_prose(template: &str) -> bool {
    let mut tokens = tokens(template, Edition::LATEST).peekable();
    while let Some(token) = tokens.next() {
        let is_prose = token.bytes().any(|byte| byte.is_ascii_lowercase() || !byte.is_ascii());
        if is_prose && token != VALUE && tokens.peek() != Some(&"=") {
            return true;
        }
    }
    false
}

/// The slots that hold names, by the words of their templates.
pub fn find(
    shapes: &[Candidate<'_>],
    cases: impl Iterator<Item: Iterator<Item = Shape>>,
) -> BTreeMap<String, Vec<String>> {
    let (mut indices, mut tallies) = (HashMap::new(), Vec::<Tally<'_>>::new());
    // For each shape, the index of each slot's tally with the shape's text in it.
    let mut texts = vec![Vec::new(); shapes.len()];
    for (shape, texts) in shapes.iter().zip(&mut texts) {
        let first_name = shape.blanks.iter().position(|it| matches!(it.filling, Filling::Name(_)));
        for (at, blank) in shape.blanks.iter().enumerate() {
            let Some(text) = blank.text() else { continue };
            let index = *indices.entry((shape.words, &*blank.slot)).or_insert(tallies.len());
            tallies.resize_with(indices.len(), Tally::default);
            let tally = &mut tallies[index];
            *tally.lines_by_text.entry(text).or_default() += shape.lines;
            if first_name == Some(at) {
                tally.is_whole_message |= !has_prose(shape.template);
                tally.is_route |= shape.words.split(' ').any(|word| is_method(word.as_bytes()));
            }
            texts.push((index, text));
        }
    }
    let is_closed: Vec<_> = tallies.iter().map(Tally::is_closed).collect();
    texts.iter_mut().for_each(|texts| texts.retain(|&(index, _)| is_closed[index]));

    let (mut last_in_case, mut last_in_context, mut events) = (HashMap::new(), HashMap::new(), 0);
    for case in cases {
        let mut before = None;
        last_in_case.clear();
        for shape in case.take(MAX_EVENTS - events) {
            for &(index, text) in &texts[shape.index()] {
                let (tally, last) = (&mut tallies[index], last_in_case.insert(index, text));
                tally.seen += 1;
                if last.is_some_and(|last| last != text) {
                    let expected = last_in_context.insert((index, before, last), text);
                    tally.changed += 1;
                    tally.repeated += u64::from(expected.is_some());
                    tally.predicted += u64::from(expected == Some(text));
                }
            }
            (before, events) = (Some(shapes[shape.index()].words), events + 1);
        }
    }

    let mut named = BTreeMap::<String, Vec<String>>::new();
    for ((words, slot), index) in indices {
        if is_closed[index] && tallies[index].holds_names() {
            named.entry(words.to_owned()).or_default().push(slot.to_owned());
        }
    }
    named.values_mut().for_each(|slots| slots.sort());
    named
}
