//! What a model says after one prefix, and the ways to ask for it.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use pdfa_core::Distribution;

use crate::language_model::{Probabilities, ask_checked};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// What a [`PrefixCache`](super::PrefixCache) asks its model for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Asking {
    /// Whole distributions. It is an error if the model cannot give one.
    Whole,
    /// Distributions, of which a [partial](LanguageModel::is_partial) model may leave some open.
    Bounded,
    /// [True probabilities](LanguageModel::probabilities), which under a guide sum to less than 1.
    Unmasked {
        /// The temperature to take them at.
        temperature: f64,
    },
}

/// How much probability an answer's distribution stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Mass {
    /// Each outcome has at least this times its share of the distribution.
    pub known: f64,
    /// The outcomes together may have this much more.
    pub open: f64,
}

impl Mass {
    /// The distribution is the whole truth.
    pub const WHOLE: Self = Self { known: 1.0, open: 0.0 };

    /// The most probability that keeps to the constraint. It is below 1 only for unmasked answers.
    pub fn valid(self) -> f64 {
        self.known + self.open
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Answer {
    pub next: Arc<Distribution>,
    pub mass: Mass,
}

impl Hash for Answer {
    fn hash<H: Hasher>(&self, state: &mut H) {
        (self.next.stop().to_bits(), self.mass.known.to_bits()).hash(state);
        self.next.next().iter().for_each(|&(symbol, p)| (symbol, p.to_bits()).hash(state));
    }
}

impl Asking {
    /// The answers to these queries. `None` means that nothing can follow.
    pub(super) fn ask(
        self,
        model: &mut dyn LanguageModel,
        trie: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Answer>>, ModelError> {
        let temperature = match self {
            Self::Unmasked { temperature } => temperature,
            Self::Bounded if model.is_partial() => 1.0,
            Self::Whole | Self::Bounded => {
                let whole = |next| Answer { next: Arc::new(next), mass: Mass::WHOLE };
                let answers = ask_checked(model, trie, queries)?.into_iter();
                return Ok(answers.map(|next| next.map(whole)).collect());
            }
        };
        let answers = one_each(model.probabilities(trie, queries, temperature)?, queries)?;
        Ok(answers.into_iter().map(|answer| self.scale(answer)).collect())
    }

    fn scale(self, answer: Probabilities) -> Option<Answer> {
        let (known, open) = (answer.total(), answer.open);
        let next = Distribution::from_weights(answer.stop, answer.next);
        let (next, whole) = match self {
            // Under a constraint that is conditioned on, a dead end is an ending that counts for nothing.
            Self::Unmasked { .. } => {
                (next.or_else(|| Distribution::from_weights(1.0, []))?, (known + open).max(1.0))
            }
            Self::Whole | Self::Bounded => (next?, known + open),
        };
        let mass = Mass { known: known / whole, open: open / whole };
        Some(Answer { next: Arc::new(next), mass })
    }
}

/// Checks that each query got an answer.
pub(super) fn one_each<A>(answers: Vec<A>, queries: &[Query<'_>]) -> Result<Vec<A>, ModelError> {
    let (got, asked) = (answers.len(), queries.len());
    if got != asked {
        return Err(ModelError::failed(format!("the model gave {got} answers to {asked} queries")));
    }
    Ok(answers)
}
