//! A model over tokens as one over characters.
//!
//! Many sequences of tokens may spell one text. After each byte, [`Spellings`] has the probability
//! of every token that the text so far may be in the middle of.
//! [`TextScorer`] follows those for one text, and [`Pdfa::to_characters`] for all.
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_core::characters::MAX_STATES;
//!
//! let tokens = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["4", "2", "42"], "separator": "",
//!          "initial": 0, "states": [{"stop": 0, "next": {"4": [0.3, 1], "42": [0.7, 2]}},
//!                                   {"stop": 0.5, "next": {"2": [0.5, 2]}}, {"stop": 1}]}"#,
//! )?;
//! assert!((tokens.text_log_probability(b"42").exp() - 0.85).abs() < 1e-12);
//!
//! let spelled = tokens.to_characters(MAX_STATES)?;
//! assert_eq!(spelled.model.alphabet().names().collect::<Vec<_>>(), ["2", "4"]);
//! assert_eq!(spelled.error, 0.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod determinize;
mod pieces;
mod scorer;
mod spellings;
mod utf8;

pub use pieces::Pieces;
pub(crate) use scorer::Position;
pub use scorer::TextScorer;
pub use spellings::{Spellings, Token, TokenRow};

use crate::{Alphabet, Edge, Pdfa, PdfaBuilder, Symbol, TooManyEdges};

/// A limit for [`Pdfa::to_characters`] that takes a few seconds at most to reach.
pub const MAX_STATES: usize = 100_000;

/// The alphabet in which symbol i is the byte i.
pub fn bytes() -> Alphabet {
    Alphabet::from_texts((0..=u8::MAX).map(|byte| [byte]))
}

/// A model whose symbols spell another's texts.
#[derive(Clone, Debug, PartialEq)]
pub struct Spelled {
    /// The model. It is minimal, has no separator, and lists only the symbols that it uses.
    pub model: Pdfa,
    /// The probability that a text takes an edge that was guessed, past the limit of size. With 0
    /// the model is exact up to rounding; otherwise it is within twice this in L1.
    pub error: f64,
}

impl Pdfa {
    /// The natural logarithm of a text's probability, summed over all the traces that spell it.
    /// For many texts, use a [`TextScorer`].
    pub fn text_log_probability(&self, text: &[u8]) -> f64 {
        TextScorer::new(self).log_probability(text)
    }

    /// The same distribution of texts, with a symbol for each byte. It no longer depends on how
    /// texts were cut into tokens. An exact one may need infinitely many states, so only the
    /// `max_states` likeliest are worked out.
    pub fn to_bytes(&self, max_states: usize) -> Result<Spelled, TooManyEdges> {
        let Spelled { model, error } = determinize::determinize(self, max_states);
        // Sums in different orders differ in their last bits, which must not keep states apart.
        let class = |state| {
            let next = model.distribution(state);
            next.outcomes().map(|(outcome, p)| (outcome, rounded(p))).collect::<Vec<_>>()
        };
        Ok(Spelled { model: model.quotient(class)?.without_unused_symbols(), error })
    }

    /// Like [`to_bytes`](Self::to_bytes), with a symbol for each Unicode character. Bytes stay apart
    /// if joining them makes the model many times larger, as when any character can come.
    pub fn to_characters(&self, max_states: usize) -> Result<Spelled, TooManyEdges> {
        let Spelled { model, error } = self.to_bytes(max_states)?;
        Ok(Spelled { model: utf8::join(&model).unwrap_or(model), error })
    }

    /// The same distribution over the symbols that some edge has. A model with a rule for anomalies
    /// keeps all its symbols, since the rule refers to them.
    pub fn without_unused_symbols(mut self) -> Pdfa {
        let mut is_used = vec![self.anomaly_rule.is_some(); self.alphabet.len()];
        self.edges.iter().for_each(|edge| is_used[edge.symbol.index()] = true);
        if is_used.contains(&false) {
            let (mut alphabet, mut renamed) = (Alphabet::default(), Vec::new());
            for symbol in self.alphabet.symbols() {
                renamed.push(Symbol::new(alphabet.len()));
                if is_used[symbol.index()] {
                    let new = alphabet.intern(self.alphabet.name(symbol));
                    let text = self.alphabet.unusual_texts.get(&symbol);
                    alphabet.unusual_texts.extend(text.map(|text| (new, text.clone())));
                }
            }
            self.edges.iter_mut().for_each(|edge| edge.symbol = renamed[edge.symbol.index()]);
            self.alphabet = alphabet;
        }
        self
    }
}

/// A positive number to about ten digits.
fn rounded(number: f64) -> u64 {
    (number.to_bits() + (1 << 19)) >> 20
}

/// A model with no separator, from each state's probability of stopping and its edges.
fn assemble(alphabet: Alphabet, rows: impl IntoIterator<Item = (f64, Vec<Edge>)>) -> Pdfa {
    let mut builder = PdfaBuilder::new(alphabet);
    rows.into_iter().for_each(|(stop, edges)| _ = builder.add_state(stop, edges, None));
    builder.build_unchecked().with_separator("")
}
