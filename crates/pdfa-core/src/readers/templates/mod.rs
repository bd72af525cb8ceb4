//! The templates of log lines, mined with no settings. This module needs the feature `raw-logs`.
//!
//! ```
//! use pdfa_core::templates::Miner;
//!
//! let mut miner = Miner::default();
//! let first = miner.add(b"2026-03-01 09:00:01 INFO Sent 512 bytes to 10.0.0.7");
//! miner.add(b"2026-03-01 09:00:02 WARN Lost connection 4");
//! let mined = miner.finish();
//! assert_eq!(mined.name(first), "Sent <*> bytes to <*>");
//!
//! // Saved templates give later lines the same names.
//! let mut matcher = mined.into_templates().matcher();
//! assert_eq!(matcher.name(b"2026-03-02 17:30:00 INFO Sent 9 bytes to db.example.org"), "Sent <*> bytes to <*>");
//! ```
//!
//! A line becomes a name in five steps:
//!
//! 1. `mask` replaces what looks like a value by `<*>`. Only this step runs for every line.
//! 2. `header` cuts off the fields that all the log's lines begin with, and leaves the message.
//!    Only a `level` of error or worse is kept, as `ERROR`.
//! 3. `variables` masks the places where the log shows that words are values too, such as user names.
//! 4. `slots` names the places of the values, and `naming` puts back those that name the event.
//! 5. Messages with the same words share the name of the commonest one, so that an empty value or
//!    a longer list makes no new template.
//!
//! The Drain crates have no step 2, which matters most, and their templates change as lines come.

mod header;
mod level;
mod mask;
mod matcher;
mod naming;
mod requests;
mod slots;
#[cfg(test)]
mod tests;
mod variables;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::iter;
use std::ops::Range;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::automaton::reading::Edition;
use crate::define_id;
use header::Header;
pub(crate) use level::Level;
pub(crate) use mask::{Line, MAX_LINE, is_name_in_date};
use mask::{Masked, Unmasked, has_letters, join_values, tokens};
pub use matcher::Matcher;
use naming::Candidate;
use slots::Blank;
pub(crate) use slots::Filling;
use variables::{Variable, Variables};

/// What the name of a line starts with if its level is error or worse.
pub(crate) const ERROR: &str = "ERROR ";

define_id! {
    /// A line with its plain values masked. Shapes are numbered without gaps.
    pub struct Shape
}

/// What the lines of one shape say.
#[derive(Clone, Debug)]
pub(crate) struct Meaning {
    /// Their template.
    pub name: String,
    pub level: Option<Level>,
    pub blanks: Vec<Blank>,
}

/// A shape whose header has been cut off.
struct Message<'a> {
    shape: Unmasked<'a>,
    text: &'a str,
    level: Option<Level>,
    edition: Edition,
}

impl<'a> Message<'a> {
    fn new(shape: Unmasked<'a>, header: &Header, edition: Edition) -> Self {
        let text = header.cut(shape.line, edition);
        let cut = &shape.line[..shape.line.len() - text.len()];
        let level = shape.level.max(header.level(cut, edition)).or_else(|| {
            // The line lacks the header, or the log's headers have no level.
            let first = text.split(' ').find(|field| has_letters(field));
            Level::marked(first.filter(|_| !edition.is_first())?)
        });
        Self { shape, text, level, edition }
    }

    /// Its values, given what the variables have made of it.
    fn blanks(&self, template: &str) -> Vec<Blank> {
        match self.edition {
            Edition::First => Vec::new(),
            _ => slots::blanks(&self.shape, self.text, template),
        }
    }

    /// Its meaning, by a name that messages with the same words do not share yet.
    fn into_meaning(self, mut name: String, mut blanks: Vec<Blank>, named: &Named) -> Meaning {
        if let Some(slots) = named.get(&words(&name, self.edition)) {
            name = slots::fill(self.text, &blanks, slots);
            blanks.retain(|blank| blank.text().is_none() || !slots.contains(&blank.slot));
        }
        if self.level.is_some_and(Level::is_error) {
            // The message may say so itself.
            let own = [ERROR, "ERROR: "].into_iter().find(|own| name.starts_with(own));
            name.replace_range(
                ..own.filter(|_| !self.edition.is_first()).map_or(0, str::len),
                ERROR,
            );
        }
        Meaning { name, level: self.level, blanks }
    }
}

/// The slots that hold an event's name, by the words of their templates.
type Named = BTreeMap<String, Vec<String>>;

/// A message without its values and punctuation.
fn words(message: &str, edition: Edition) -> String {
    let words = tokens(message, edition).filter(|token| has_letters(token));
    words.flat_map(|word| [word, " "]).collect()
}

/// Takes a log's lines, or their messages, and then finds their templates.
#[derive(Debug, Default)]
pub struct Miner {
    shapes: HashMap<Box<[u8]>, Shape>,
    counts: Vec<u64>,
    masked: Masked,
}

impl Miner {
    /// Takes a line. Lines of one shape get one name, which other shapes may share.
    pub fn add(&mut self, line: &[u8]) -> Shape {
        self.add_line(&Line { text: line, ..Line::default() }).0
    }

    /// Like [`Self::add`], and also gives the spans of the line's values.
    pub(crate) fn add_line(&mut self, line: &Line<'_>) -> (Shape, &[Range<usize>]) {
        self.masked.mask(line, Edition::LATEST);
        let shape = self.shapes.get(&self.masked.shape[..]).copied().unwrap_or_else(|| {
            let shape = Shape::new(self.counts.len());
            self.shapes.insert(self.masked.shape[..].into(), shape);
            self.counts.push(0);
            shape
        });
        self.counts[shape.index()] += 1;
        (shape, &self.masked.spans)
    }

    /// Settles the templates. They do not depend on the order of the lines.
    pub fn finish(self) -> Mined {
        self.finish_in_cases(iter::empty::<iter::Empty<_>>())
    }

    /// Like [`Self::finish`], given the shapes of each case's lines. They show which words name an
    /// event though they look like values.
    pub(crate) fn finish_in_cases(
        self,
        cases: impl Iterator<Item: Iterator<Item = Shape>>,
    ) -> Mined {
        let (edition, counts) = (Edition::LATEST, self.counts.iter().copied());
        let mut shapes = vec![Cow::default(); self.counts.len()];
        for (text, shape) in &self.shapes {
            shapes[shape.index()] = String::from_utf8_lossy(text);
        }
        let shapes: Vec<_> = shapes.iter().map(|shape| Unmasked::of(shape)).collect();
        let lines = variables::tally(shapes.iter().map(|shape| shape.line).zip(counts.clone()));
        let header = Header::find(lines.into_iter());
        let messages: Vec<_> =
            shapes.into_iter().map(|shape| Message::new(shape, &header, edition)).collect();

        let joined = messages.iter().map(|message| join_values(message.text));
        let mut templates: Vec<_> = joined.zip(counts.clone()).collect();
        let variables = Variables::find(&mut templates).into_list();

        let (blanks, keys): (Vec<_>, Vec<_>) = iter::zip(&messages, &templates)
            .map(|(message, (template, _))| (message.blanks(template), words(template, edition)))
            .unzip();
        let candidates =
            templates.iter().zip(&blanks).zip(&keys).map(|(((template, lines), blanks), words)| {
                Candidate { words, template, blanks, lines: *lines }
            });
        let named = naming::find(&candidates.collect::<Vec<_>>(), cases);
        let mut meanings: Vec<_> = iter::zip(messages, iter::zip(templates, blanks))
            .map(|(message, ((template, _), blanks))| {
                message.into_meaning(template, blanks, &named)
            })
            .collect();
        let names = share_names(&mut meanings, counts);
        Mined { templates: Templates { edition, header, variables, named, names }, meanings }
    }
}

/// Gives meanings with the same words the commonest of their names. Returns the names that are left.
fn share_names(meanings: &mut [Meaning], counts: impl Iterator<Item = u64>) -> Vec<String> {
    let mut commonest = variables::tally(meanings.iter().map(|it| it.name.clone()).zip(counts));
    commonest.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    let (mut names, mut by_words) = (Vec::new(), HashMap::new());
    for (name, _) in commonest {
        by_words.entry(words(&name, Edition::LATEST)).or_insert_with(|| {
            names.push(name);
            names.len() - 1
        });
    }
    for Meaning { name, .. } in meanings {
        name.clone_from(&names[by_words[&words(name, Edition::LATEST)]]);
    }
    names
}

/// The template of each shape.
#[derive(Debug)]
pub struct Mined {
    templates: Templates,
    /// By shape.
    pub(crate) meanings: Vec<Meaning>,
}

impl Mined {
    /// A shape's template, such as `Receiving block <*> src: <*>`.
    pub fn name(&self, shape: Shape) -> &str {
        &self.meanings[shape.index()].name
    }

    /// What it takes to give later lines the same names.
    pub fn into_templates(self) -> Templates {
        self.templates
    }
}

/// What a [`Miner`] found, in a form to save.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Templates {
    #[serde(default)]
    edition: Edition,
    header: Header,
    variables: Vec<Variable>,
    #[serde(default, skip_serializing_if = "Named::is_empty")]
    named: Named,
    names: Vec<String>,
}
