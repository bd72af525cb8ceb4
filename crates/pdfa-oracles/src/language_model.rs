//! Anything that gives next-symbol probabilities.

use std::error::Error;

use pdfa_core::{Alphabet, Distribution, Outcome, Symbol};

use crate::{PrefixId, PrefixTrie};

/// The outcomes that a guide leaves open after a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowed<'a> {
    /// Whether stopping is among them.
    pub stop: bool,
    /// The symbols among them, in alphabet order.
    pub symbols: &'a [Symbol],
}

impl Allowed<'_> {
    /// Whether an outcome is open.
    pub fn contains(&self, outcome: Outcome) -> bool {
        match outcome {
            Outcome::Stop => self.stop,
            Outcome::Symbol(symbol) => self.symbols.binary_search(&symbol).is_ok(),
        }
    }
}

/// The question "what comes after this prefix?".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Query<'a> {
    /// The prefix.
    pub prefix: PrefixId,
    /// If given, only the ratios between these outcomes matter to the caller, so the model may
    /// leave the others out and normalise what remains. It need not.
    pub allowed: Option<Allowed<'a>>,
}

impl From<PrefixId> for Query<'_> {
    fn from(prefix: PrefixId) -> Self {
        Self { prefix, allowed: None }
    }
}

/// Why a language model gave no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ModelError {
    /// The model itself failed.
    #[error(transparent)]
    Failed(Box<dyn Error + Send + Sync>),
}

impl ModelError {
    /// Wraps a model's own error, or a message.
    pub fn failed(error: impl Into<Box<dyn Error + Send + Sync>>) -> Self {
        Self::Failed(error.into())
    }
}

/// Maps a prefix to a distribution over the next symbol and stopping.
pub trait LanguageModel {
    /// The symbols.
    fn alphabet(&self) -> &Alphabet;

    /// What stands between symbols when a trace is read as text.
    fn separator(&self) -> &str {
        " "
    }

    /// A text that changes whenever the answers would. A cache file is refused if it differs.
    fn identity(&self) -> String;

    /// Answers a batch of queries, in order. `None` means that nothing can follow the prefix.
    ///
    /// A prefix's ancestors need not have been asked about, and may be in the same batch. To keep
    /// something for each prefix between calls, use a [`PrefixMap`](crate::PrefixMap).
    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError>;

    /// The distribution after one prefix.
    fn after(&mut self, prefix: &[Symbol]) -> Result<Option<Distribution>, ModelError> {
        let mut prefixes = PrefixTrie::default();
        let query = prefixes.insert(prefix).into();
        Ok(self.evaluate(&prefixes, &[query])?.pop().flatten())
    }
}
