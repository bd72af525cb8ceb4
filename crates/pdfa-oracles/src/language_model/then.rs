//! Where an allowed text ends, when a model is conditioned on a constraint.

use std::fmt;
use std::str::FromStr;

use pdfa_core::analysis::Bounds;
use pdfa_core::{Alphabet, Symbol};
use serde::Serialize;

use super::{LanguageModel, ModelError, PrefixId, PrefixTrie, Probabilities, Query};

/// What must follow an allowed text, for the unmasked model to count as having written it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Then {
    /// The end of the text, as after a chat model's reply.
    End,
    /// That, or any token that the constraint forbids and that does not lengthen the text's last
    /// word. So " he" may go on with " was" or ",", but not with "lped".
    Anything,
}

impl fmt::Display for Then {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::End { "end" } else { "anything" })
    }
}

impl FromStr for Then {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        let named = [Self::End, Self::Anything].into_iter().find(|then| then.to_string() == name);
        named.ok_or("it must be `end` or `anything`")
    }
}

/// A model's answer to a query, where [anything](Then::Anything) may follow the text.
#[derive(Clone, Debug, PartialEq)]
pub struct OpenEnded {
    /// The outcomes that were asked about.
    pub asked: Probabilities,
    /// The probability of *moving on*: of a token that was not asked about, and does not lengthen
    /// the last word. It is 0 unless stopping was asked about.
    pub moving_on: Bounds,
}

impl From<Probabilities> for OpenEnded {
    fn from(asked: Probabilities) -> Self {
        Self { asked, moving_on: Bounds { lower: 0.0, upper: 0.0 } }
    }
}

impl OpenEnded {
    /// The same answer, with moving on counted as stopping.
    pub fn folded(self) -> Probabilities {
        let Self { asked, moving_on } = self;
        let (stop, open) = (asked.stop + moving_on.lower, asked.open + moving_on.width());
        Probabilities { stop, open, ..asked }
    }
}

impl Then {
    /// The model's true probabilities. Under [`Then::End`] it never moves on.
    pub(crate) fn ask(
        self,
        model: &mut (impl LanguageModel + ?Sized),
        trie: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<OpenEnded>, ModelError> {
        if self == Self::Anything {
            return model.open_ended_probabilities(trie, queries, temperature);
        }
        let answers = model.probabilities(trie, queries, temperature)?;
        Ok(answers.into_iter().map(OpenEnded::from).collect())
    }
}

impl Query<'_> {
    /// Whether the model may [move on](OpenEnded::moving_on) here: the text may stop, and some
    /// outcomes are not asked about.
    pub(crate) fn may_move_on(&self) -> bool {
        self.allowed.is_some_and(|allowed| allowed.stop)
    }
}

/// Whether a byte is part of a word: a letter, a digit, `_`, or anything beyond ASCII.
pub(crate) fn is_word_byte(byte: &u8) -> bool {
    !byte.is_ascii() || byte.is_ascii_alphanumeric() || *byte == b'_'
}

/// Whether a prefix's text ends in a word. The empty one does not.
pub(crate) fn ends_in_word(alphabet: &Alphabet, trie: &PrefixTrie, prefix: PrefixId) -> bool {
    let last = trie.split_last(prefix).and_then(|(_, symbol)| alphabet.text(symbol).last());
    last.is_some_and(is_word_byte)
}

/// Whether a symbol makes the last word of a prefix's text longer.
pub(crate) fn lengthens_word(
    model: &(impl LanguageModel + ?Sized),
    trie: &PrefixTrie,
    prefix: PrefixId,
    symbol: Symbol,
) -> bool {
    let alphabet = model.alphabet();
    let first = model.separator().as_bytes().first().or(alphabet.text(symbol).first());
    first.is_some_and(is_word_byte) && ends_in_word(alphabet, trie, prefix)
}

/// [`LanguageModel::open_ended_probabilities`], by asking about every symbol where the model may move on.
pub(super) fn pick_open_ended(
    model: &mut (impl LanguageModel + ?Sized),
    trie: &PrefixTrie,
    queries: &[Query<'_>],
    temperature: f64,
) -> Result<Vec<OpenEnded>, ModelError> {
    let wider =
        queries.iter().map(|&query| if query.may_move_on() { query.prefix.into() } else { query });
    let answers = model.probabilities(trie, &Vec::from_iter(wider), temperature)?;
    let pick = |(mut answer, query): (Probabilities, &Query<'_>)| {
        let Some(allowed) = query.allowed.filter(|_| query.may_move_on()) else {
            return answer.into();
        };
        let is_asked = |symbol| allowed.symbols.binary_search(&symbol).is_ok();
        let others = answer.next.extract_if(.., |entry| !is_asked(entry.0));
        let moving_on = others.filter(|entry| !lengthens_word(model, trie, query.prefix, entry.0));
        let lower = moving_on.fold(0.0, |sum, entry| sum + entry.1);
        OpenEnded { moving_on: Bounds { lower, upper: lower + answer.open }, asked: answer }
    };
    Ok(answers.into_iter().zip(queries).map(pick).collect())
}
