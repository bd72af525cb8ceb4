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
//! A line becomes a name in four steps:
//!
//! 1. `mask` replaces what looks like a value by `<*>`. Only this step runs for every line.
//! 2. `header` cuts off the fields that all the log's lines begin with, and leaves the message.
//!    Only a level of error or worse is kept, as `ERROR`.
//! 3. `variables` masks the places where the log shows that words are values too, such as user names.
//! 4. Messages with the same words share the name of the commonest one, so that an empty value or
//!    a longer list makes no new template.
//!
//! The Drain crates have no step 2, which matters most, and their templates change as lines come.

mod header;
mod mask;
#[cfg(test)]
mod tests;
mod variables;

use std::borrow::Cow;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use crate::define_id;
use header::Header;
use mask::{has_letters, join_values, mask, tokens};
use variables::{Variable, Variables};

/// A matcher forgets the masked lines that it has met when they take this many bytes.
const MAX_REMEMBERED: usize = 8 << 20;

define_id! {
    /// A line with its plain values masked. Shapes are numbered without gaps.
    pub struct Shape
}

/// Takes a log's lines, or their messages, and then finds their templates.
#[derive(Debug, Default)]
pub struct Miner {
    shapes: HashMap<Box<[u8]>, Shape>,
    counts: Vec<u64>,
    masked: Vec<u8>,
}

impl Miner {
    /// Takes a line. Lines of one shape get one name, which other shapes may share.
    pub fn add(&mut self, line: &[u8]) -> Shape {
        mask(line, &mut self.masked);
        let shape = self.shapes.get(&self.masked[..]).copied().unwrap_or_else(|| {
            let shape = Shape::new(self.counts.len());
            self.shapes.insert(self.masked[..].into(), shape);
            self.counts.push(0);
            shape
        });
        self.counts[shape.index()] += 1;
        shape
    }

    /// Settles the templates. They do not depend on the order of the lines.
    pub fn finish(self) -> Mined {
        let mut lines: Vec<(Cow<'_, str>, u64)> = vec![Default::default(); self.counts.len()];
        for (text, shape) in &self.shapes {
            lines[shape.index()] = (String::from_utf8_lossy(text), self.counts[shape.index()]);
        }
        let header = Header::find(lines.iter().map(|(line, count)| (&**line, *count)));
        let mut messages: Vec<_> =
            lines.iter().map(|(line, count)| (join_values(header.cut(line)), *count)).collect();
        let variables = Variables::find(&mut messages);
        for ((message, _), (line, _)) in messages.iter_mut().zip(&lines) {
            message.insert_str(0, header.severity(line));
        }

        let mut commonest: Vec<_> = variables::tally(messages.iter().cloned());
        commonest.sort_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let (mut names, mut by_words) = (Vec::new(), HashMap::new());
        for (message, _) in commonest {
            by_words.entry(words(&message)).or_insert_with(|| {
                names.push(message);
                names.len() - 1
            });
        }
        let name_of = messages.iter().map(|(message, _)| by_words[&words(message)]).collect();
        Mined { templates: Templates { header, variables: variables.into_list(), names }, name_of }
    }
}

/// A message without its values and punctuation.
fn words(message: &str) -> String {
    tokens(message).filter(|token| has_letters(token)).flat_map(|word| [word, " "]).collect()
}

/// The template of each shape.
#[derive(Debug)]
pub struct Mined {
    templates: Templates,
    name_of: Vec<usize>,
}

impl Mined {
    /// A shape's template, such as `Receiving block <*> src: <*>`.
    pub fn name(&self, shape: Shape) -> &str {
        &self.templates.names[self.name_of[shape.index()]]
    }

    /// What it takes to give later lines the same names.
    pub fn into_templates(self) -> Templates {
        self.templates
    }
}

/// What a [`Miner`] found, in a form to save.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Templates {
    header: Header,
    variables: Vec<Variable>,
    names: Vec<String>,
}

impl Templates {
    /// Gets ready to name lines.
    pub fn matcher(&self) -> Matcher {
        Matcher {
            header: self.header.clone(),
            variables: Variables::new(self.variables.iter().cloned()),
            by_words: self.names.iter().map(|name| (words(name), name.clone())).collect(),
            remembered: HashMap::new(),
            remembered_bytes: 0,
            masked: Vec::new(),
        }
    }
}

/// Names lines by saved templates, in bounded memory.
#[derive(Debug)]
pub struct Matcher {
    header: Header,
    variables: Variables,
    by_words: HashMap<String, String>,
    remembered: HashMap<Vec<u8>, String>,
    remembered_bytes: usize,
    masked: Vec<u8>,
}

impl Matcher {
    /// A line's template. A new kind of line is named by its own message, with the values masked.
    pub fn name(&mut self, line: &[u8]) -> &str {
        mask(line, &mut self.masked);
        if self.remembered_bytes > MAX_REMEMBERED {
            self.remembered.clear();
            self.remembered_bytes = 0;
        }
        self.remembered.entry_ref(&self.masked[..]).or_insert_with(|| {
            let line = String::from_utf8_lossy(&self.masked);
            let mut message = join_values(self.header.cut(&line));
            self.variables.mask(&mut message);
            message.insert_str(0, self.header.severity(&line));
            let name = self.by_words.get(&words(&message)).cloned().unwrap_or(message);
            self.remembered_bytes += self.masked.len() + name.len() + size_of::<[String; 4]>();
            name
        })
    }
}
