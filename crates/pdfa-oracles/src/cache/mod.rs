//! The prefix cache: the one door to a model, which asks each question once and keeps the budget.

mod answer;
pub(crate) mod file;
mod follow;
mod measured;

pub(crate) use file::json_line;
pub use file::{CacheFile, CacheFileError};

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;
use pdfa_core::{Distribution, Symbol};

pub(crate) use answer::Answer;
pub use answer::{Asking, Mass};
pub use follow::Steps;

use crate::budget::{Budget, Halt, Limit};
use crate::language_model::PrefixId;
use crate::{LanguageModel, ModelError, PrefixTrie};

/// The most prefixes that a model is asked about at once.
pub const MAX_BATCH: usize = 256;

/// Keeps a run with no budget of queries to a few gigabytes.
const MAX_QUERIES: usize = 100_000_000;

pdfa_core::define_id! {
    /// One of the distinct answers in a [`PrefixCache`].
    pub struct AnswerId
}

/// The answer that nothing can follow.
const NOTHING: AnswerId = AnswerId::new(0);

#[derive(Clone, Copy, Debug, Default)]
enum Slot {
    #[default]
    Unasked,
    Queued,
    Answered {
        answer: AnswerId,
        defined: bool,
    },
}

/// A model, its prefixes, and the answers that it has given.
///
/// A prefix is *defined* if each of its symbols has a positive probability after those before it.
pub struct PrefixCache<'m> {
    model: Box<dyn LanguageModel + 'm>,
    trie: PrefixTrie,
    slots: Vec<Slot>,
    asking: Asking,
    answers: Vec<Option<Answer>>,
    by_content: HashTable<AnswerId>,
    by_key: Vec<Option<AnswerId>>,
    hasher: RandomState,
    probabilities: usize,
    /// The most probabilities in one answer.
    widest: usize,
    queries: usize,
    undefined_queries: usize,
    /// The limits on further questions.
    pub budget: Budget,
}

impl<'m> PrefixCache<'m> {
    /// An empty cache with no limits, which takes only whole distributions.
    pub fn new(model: impl LanguageModel + 'm) -> Self {
        Self::asking(model, Asking::Whole)
    }

    /// An empty cache with no limits, which asks in this way.
    pub fn asking(model: impl LanguageModel + 'm, asking: Asking) -> Self {
        Self {
            asking,
            widest: 1,
            model: Box::new(model),
            trie: PrefixTrie::default(),
            slots: Vec::new(),
            answers: vec![None],
            by_content: HashTable::new(),
            by_key: Vec::new(),
            hasher: RandomState::default(),
            probabilities: 0,
            queries: 0,
            undefined_queries: 0,
            budget: Budget::default(),
        }
    }

    /// The model.
    pub fn model(&self) -> &dyn LanguageModel {
        &*self.model
    }

    /// The model's guide, if it has one.
    pub fn guide(&mut self) -> Option<&mut dyn crate::Guide> {
        self.model.guide()
    }

    /// The prefixes so far, answered or not.
    pub fn trie(&self) -> &PrefixTrie {
        &self.trie
    }

    /// A prefix with one more symbol. This asks nothing.
    #[inline]
    pub fn child(&mut self, parent: PrefixId, symbol: Symbol) -> PrefixId {
        self.trie.child(parent, symbol)
    }

    /// The number of prefixes that the model has evaluated, [inside it](LanguageModel::inner_queries) too.
    pub fn queries(&self) -> usize {
        self.queries + self.model.inner_queries()
    }

    /// How many of those were undefined.
    pub fn undefined_queries(&self) -> usize {
        self.undefined_queries
    }

    /// The number of distinct answers, which includes that nothing can follow.
    pub fn answer_count(&self) -> usize {
        self.answers.len()
    }

    /// Which answer a prefix got, if it has been asked about.
    #[inline]
    pub fn answer_id(&self, prefix: PrefixId) -> Option<AnswerId> {
        match self.slots.get(prefix.index())? {
            Slot::Answered { answer, .. } => Some(*answer),
            Slot::Unasked | Slot::Queued => None,
        }
    }

    /// An answer, which is `None` if nothing can follow.
    pub fn answer(&self, id: AnswerId) -> Option<&Distribution> {
        self.answers[id.index()].as_ref().map(|answer| &*answer.next)
    }

    /// How much probability an answer shares out.
    pub fn mass(&self, id: AnswerId) -> Mass {
        self.answers[id.index()].as_ref().map_or(Mass::WHOLE, |answer| answer.mass)
    }

    /// Whether any answer has left probability open.
    pub fn has_open_mass(&self) -> bool {
        self.answers.iter().flatten().any(|answer| answer.mass.open > 0.0)
    }

    /// The distribution after a prefix, if it has been asked about and something can follow.
    pub fn distribution(&self, prefix: PrefixId) -> Option<&Distribution> {
        self.answer(self.answer_id(prefix)?)
    }

    /// Gets answers for the prefixes that have none, in batches and in order. If the budget runs
    /// out, the answers so far are kept.
    ///
    /// # Panics
    /// If a prefix's parent has no answer yet.
    pub fn fill(&mut self, prefixes: &[PrefixId]) -> Result<(), Halt> {
        self.slots.resize(self.trie.prefix_count(), Slot::Unasked);
        let (mut rest, mut batch, mut defined) = (prefixes, Vec::new(), Vec::new());
        while !rest.is_empty() {
            let room = self.room();
            batch.clear();
            defined.clear();
            while let [prefix, later @ ..] = rest {
                if matches!(self.slots[prefix.index()], Slot::Unasked) {
                    if batch.len() >= room? {
                        break;
                    }
                    batch.push(*prefix);
                    defined.push(self.is_defined(*prefix));
                    self.slots[prefix.index()] = Slot::Queued;
                }
                rest = later;
            }
            batch.iter().for_each(|prefix| self.slots[prefix.index()] = Slot::Unasked);
            self.answer_batch(&batch, &defined)?;
        }
        Ok(())
    }

    fn answer_batch(&mut self, batch: &[PrefixId], defined: &[bool]) -> Result<(), Halt> {
        let keys = self.model.answer_keys(&self.trie, batch);
        let known = |key: &Option<usize>| *self.by_key.get((*key)?)?;
        let known: Vec<Option<AnswerId>> = keys.iter().map(known).collect();
        let unknown = batch.iter().zip(&known).filter(|pair| pair.1.is_none());
        let mut fresh =
            self.evaluate(&unknown.map(|pair| *pair.0).collect::<Vec<_>>())?.into_iter();
        for (at, (&prefix, &defined)) in batch.iter().zip(defined).enumerate() {
            self.queries += usize::from(known[at].is_some());
            self.undefined_queries += usize::from(!defined);
            let answer = known[at]
                .unwrap_or_else(|| fresh.next().flatten().map_or(NOTHING, |next| self.store(next)));
            if answer == NOTHING && defined {
                return Err(self.dead_end(prefix).into());
            }
            if let Some(key) = keys[at] {
                self.by_key.resize(self.by_key.len().max(key + 1), None);
                self.by_key[key] = Some(answer);
            }
            self.slots[prefix.index()] = Slot::Answered { answer, defined };
        }
        Ok(())
    }

    /// How many prefixes the next batch may have.
    fn room(&self) -> Result<usize, Limit> {
        self.budget.check_clock()?;
        let queries = self.budget.queries.unwrap_or(MAX_QUERIES).saturating_sub(self.queries());
        match self.budget.probabilities {
            _ if queries == 0 => Err(Limit::Queries),
            Some(most) if self.probabilities >= most => Err(Limit::Probabilities),
            Some(most) => {
                Ok((most - self.probabilities).div_ceil(self.widest).min(queries).min(MAX_BATCH))
            }
            None => Ok(queries.min(MAX_BATCH)),
        }
    }

    fn evaluate(&mut self, batch: &[PrefixId]) -> Result<Vec<Option<Answer>>, Halt> {
        if batch.is_empty() {
            return Ok(Vec::new());
        }
        let queries: Vec<_> = batch.iter().map(|&prefix| prefix.into()).collect();
        match self.asking.ask(&mut *self.model, &self.trie, &queries) {
            Err(ModelError::Interrupted) => {
                Err(self.budget.check_clock().err().unwrap_or(Limit::Interrupt))?
            }
            answers => Ok(answers.inspect(|_| self.queries += batch.len())?),
        }
    }

    fn dead_end(&self, prefix: PrefixId) -> ModelError {
        ModelError::dead_end(self.model.alphabet(), &self.trie.symbols(prefix))
    }

    fn is_defined(&self, prefix: PrefixId) -> bool {
        let Some((parent, symbol)) = self.trie.split_last(prefix) else { return true };
        let Slot::Answered { answer, defined } = self.slots[parent.index()] else {
            panic!("a prefix was asked about before its parent");
        };
        defined && self.answer(answer).is_some_and(|next| next.position(symbol).is_some())
    }

    /// Equal answers are kept once, so a model with few states takes a few bytes a prefix.
    fn store(&mut self, answer: Answer) -> AnswerId {
        let Self { answers, by_content, hasher, .. } = self;
        let (size, answer) = (answer.next.next().len() + 1, Some(answer));
        let is_same = |id: &AnswerId| answers[id.index()] == answer;
        let rehash = |id: &AnswerId| hasher.hash_one(&answers[id.index()]);
        let entry = by_content.entry(hasher.hash_one(&answer), is_same, rehash);
        *entry
            .or_insert_with(|| {
                (self.probabilities, self.widest) =
                    (self.probabilities + size, self.widest.max(size));
                answers.push(answer);
                AnswerId::new(answers.len() - 1)
            })
            .get()
    }
}
