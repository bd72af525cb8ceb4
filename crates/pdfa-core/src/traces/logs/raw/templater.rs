//! Symbols for messages: by mining templates, or by those that a model has saved.

use std::borrow::Cow;

use crate::Symbol;
use crate::templates::{Matcher, Miner, Shape, Templates};
use crate::traces::error::{TraceError, malformed};
use crate::traces::input::uncoloured;
use crate::traces::logs::events::Templater;
use crate::traces::source::{Findings, Names};

pub(in crate::traces::logs) fn templater(
    saved: Option<serde_json::Value>,
) -> Result<Box<dyn Templater>, TraceError> {
    Ok(match saved.map(serde_json::from_value::<Templates>) {
        Some(Ok(templates)) => Box::new(templates.matcher()),
        Some(Err(error)) => {
            return Err(malformed(format!("the model's templates are damaged: {error}")));
        }
        None => Box::new(Miner::default()),
    })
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

impl Templater for Matcher {
    fn symbol(&mut self, message: &str, names: &mut Names) -> Symbol {
        names.intern(self.name(plain(message).as_bytes()))
    }
}

impl Templater for Miner {
    fn symbol(&mut self, message: &str, _: &mut Names) -> Symbol {
        Symbol::new(self.add(plain(message).as_bytes()).index())
    }

    fn is_provisional(&self) -> bool {
        true
    }

    fn finish(self: Box<Self>, symbols: &mut [Symbol], findings: &mut Findings) {
        let mined = Miner::finish(*self);
        let shapes = 0..symbols.iter().max().map_or(0, |last| last.index() + 1);
        let named: Vec<_> =
            shapes.map(|shape| findings.names.intern(mined.name(Shape::new(shape)))).collect();
        symbols.iter_mut().for_each(|symbol| *symbol = named[symbol.index()]);
        let templates =
            serde_json::to_value(mined.into_templates()).expect("templates are plain data");
        findings.reading.get_or_insert_default().templates = Some(templates);
    }
}
