//! Symbols for messages: by mining templates, or by those that a model has saved.

use std::borrow::Cow;

use crate::Symbol;
use crate::templates::{Matcher, Miner, Shape, Templates};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::uncoloured;
use crate::traces::source::Names;

pub(super) enum Templater {
    /// Its symbols are the messages' shapes, which stand in until [`Self::finish`].
    Mining(Miner),
    Matching(Matcher),
}

impl Templater {
    pub fn new(saved: Option<serde_json::Value>) -> Result<Self, TraceError> {
        match saved.map(serde_json::from_value::<Templates>) {
            Some(Ok(templates)) => Ok(Self::Matching(templates.matcher())),
            Some(Err(error)) => {
                Err(malformed(format!("the model's templates are damaged: {error}")))
            }
            None => Ok(Self::Mining(Miner::default())),
        }
    }

    #[inline]
    pub fn symbol(&mut self, message: &str, names: &mut Names) -> Symbol {
        let message = plain(message);
        match self {
            Self::Mining(miner) => Symbol::new(miner.add(message.as_bytes()).index()),
            Self::Matching(matcher) => names.intern(matcher.name(message.as_bytes())),
        }
    }

    /// After the last message, puts the templates' symbols in place of the shapes.
    /// Returns the templates, for a model to save, if they were mined.
    pub fn finish(self, symbols: &mut [Symbol], names: &mut Names) -> Option<serde_json::Value> {
        let Self::Mining(miner) = self else { return None };
        let mined = miner.finish();
        let shapes = 0..symbols.iter().max().map_or(0, |last| last.index() + 1);
        let named: Vec<_> =
            shapes.map(|shape| names.intern(mined.name(Shape::new(shape)))).collect();
        symbols.iter_mut().for_each(|symbol| *symbol = named[symbol.index()]);
        Some(serde_json::to_value(mined.into_templates()).expect("they are plain data"))
    }
}

/// A message without the stack trace that may follow it, and without colours or stray bytes.
#[inline]
fn plain(message: &str) -> Cow<'_, str> {
    if message.is_ascii() && memchr::memchr2(b'\n', 0x1B, message.as_bytes()).is_none() {
        return message.into();
    }
    let first = uncoloured(message.trim_start().lines().next().unwrap_or_default());
    first.replace(char::REPLACEMENT_CHARACTER, "").replace('\u{a0}', " ").into()
}
