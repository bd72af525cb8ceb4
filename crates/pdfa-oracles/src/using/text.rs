//! When a model's traces stand for plain text, and how they are spelled.

use pdfa_core::traces::{ModelSymbols, TraceReader};
use pdfa_core::{Alphabet, Symbol};

use crate::source::Constrained;

/// Whether a model's symbols are pieces of text, so that one text may be split in many ways.
pub fn has_tokens(model: &Constrained<'_>) -> bool {
    model.alphabet().has_tokens(model.separator())
}

/// Whether a model was extracted from another, with a symbol for each character or byte. Its
/// [draws](super::Draw::text) are best read as plain text.
pub fn is_extracted_text(model: &Constrained<'_>) -> bool {
    let Constrained::Automaton { model, .. } = model else { return false };
    let alphabet = model.alphabet();
    let is_single = |at| alphabet.text(at).len() == 1 || alphabet.name(at).chars().count() == 1;
    model.provenance().is_some()
        && model.separator().is_empty()
        && alphabet.symbols().all(is_single)
}

/// Whether a reader's traces are texts, which the model may split into tokens in any way.
pub(super) fn are_texts(model: &Constrained<'_>, reader: &TraceReader<'_>) -> bool {
    has_tokens(model) && reader.reads_text()
}

/// The bytes of a trace's text.
pub(super) fn spell(trace: &[Symbol], alphabet: &Alphabet) -> Vec<u8> {
    trace.iter().flat_map(|&symbol| alphabet.text(symbol)).copied().collect()
}

/// A text as a trace of [`Characters`](crate::characters::Characters).
pub(super) fn byte_symbols(text: &[u8]) -> Vec<Symbol> {
    text.iter().map(|&byte| Symbol::new(byte.into())).collect()
}

impl<'a> From<&'a Constrained<'_>> for ModelSymbols<'a> {
    fn from(source: &'a Constrained<'_>) -> Self {
        match source {
            Constrained::Automaton { model, .. } => (&**model).into(),
            Constrained::Model(model) => Self {
                alphabet: model.alphabet(),
                separator: model.separator(),
                reading: None,
                pace: None,
            },
        }
    }
}
