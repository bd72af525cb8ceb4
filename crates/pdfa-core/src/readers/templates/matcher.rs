//! Naming lines by saved templates.

use std::ops::Range;

use hashbrown::HashMap;

use super::header::Header;
use super::mask::{Line, Masked, Unmasked, join_values};
use super::slots::Blank;
use super::variables::Variables;
use super::{Edition, Meaning, Message, Named, Shape, Templates, words};

/// A matcher forgets the masked lines that it has met when they take this many bytes.
const MAX_REMEMBERED: usize = 8 << 20;

impl Templates {
    /// Gets ready to name lines.
    pub fn matcher(&self) -> Matcher {
        let by_words = self.names.iter().map(|name| (words(name, self.edition), name.clone()));
        Matcher {
            edition: self.edition,
            header: self.header.clone(),
            variables: Variables::new(&self.variables, self.edition),
            named: self.named.clone(),
            by_words: by_words.collect(),
            shapes: HashMap::new(),
            meanings: Vec::new(),
            remembered_bytes: 0,
            masked: Masked::default(),
        }
    }
}

/// Names lines by saved templates, in bounded memory.
#[derive(Debug)]
pub struct Matcher {
    edition: Edition,
    header: Header,
    variables: Variables,
    named: Named,
    by_words: HashMap<String, String>,
    /// The shapes that it remembers, and the meaning of each.
    shapes: HashMap<Box<[u8]>, Shape>,
    meanings: Vec<Meaning>,
    remembered_bytes: usize,
    masked: Masked,
}

/// A line that a [`Matcher`] has named.
pub(crate) struct Matched<'a> {
    pub shape: Shape,
    /// Whether the shape's number is new. Numbers start from 0 again when the matcher forgets.
    pub is_new: bool,
    pub meaning: &'a Meaning,
    pub spans: &'a [Range<usize>],
}

impl Matcher {
    /// A line's template. A new kind of line is named by its own message, with the values masked.
    pub fn name(&mut self, line: &[u8]) -> &str {
        &self.read(&Line { text: line, ..Line::default() }).meaning.name
    }

    #[inline]
    pub(crate) fn read(&mut self, line: &Line<'_>) -> Matched<'_> {
        self.masked.mask(line, self.edition);
        let known = self.shapes.get(&self.masked.shape[..]).copied();
        let (shape, is_new) = (known.unwrap_or_else(|| self.remember()), known.is_none());
        Matched { shape, is_new, meaning: &self.meanings[shape.index()], spans: &self.masked.spans }
    }

    /// Works out what the last line's shape means.
    fn remember(&mut self) -> Shape {
        if self.remembered_bytes > MAX_REMEMBERED {
            (self.shapes, self.meanings, self.remembered_bytes) = Default::default();
        }
        let text = String::from_utf8_lossy(&self.masked.shape);
        let message = Message::new(Unmasked::of(&text), &self.header, self.edition);
        let template = self.variables.masked(&join_values(message.text));
        let blanks = message.blanks(&template);
        let mut meaning = message.into_meaning(template, blanks, &self.named);
        if let Some(name) = self.by_words.get(&words(&meaning.name, self.edition)) {
            meaning.name.clone_from(name);
        }
        self.remembered_bytes +=
            2 * text.len() + (meaning.blanks.len() + 1) * 2 * size_of::<Blank>();
        let shape = Shape::new(self.meanings.len());
        self.shapes.insert(self.masked.shape[..].into(), shape);
        self.meanings.push(meaning);
        shape
    }
}
