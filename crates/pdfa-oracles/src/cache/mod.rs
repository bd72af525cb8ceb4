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
use answer::one_each;
pub use answer::{Asking, Mass};
pub use follow::Steps;

use crate::budget::{Budget, Halt, Limit, Run};
use crate::language_model::{OpenEnded, PrefixId, Prompt, Then};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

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
/// In place of an answer: the prefix is in the batch that is being made, or was never asked about.
const QUEUED: AnswerId = AnswerId::new(u32::MAX as usize - 1);
const UNASKED: AnswerId = AnswerId::new(u32::MAX as usize);

/// A model, its prefixes, and the answers that it has given.
///
/// A prefix is *defined* if each of its symbols has a positive probability after those before it.
pub struct PrefixCache<'m> {
    model: Box<dyn LanguageModel + 'm>,
    trie: PrefixTrie,
    asking: Asking,
    /// The distinct answers, and three ways to find one. A key is the model's own, from
    /// [`LanguageModel::answer_keys`].
    answers: Vec<Option<Answer>>,
    by_prefix: Vec<AnswerId>,
    by_content: HashTable<AnswerId>,
    by_key: Vec<Option<AnswerId>>,
    hasher: RandomState,
    /// Which of the answered prefixes are undefined. It ends with the last that is.
    undefined: Vec<bool>,
    /// The probabilities in all the answers.
    probabilities: usize,
    /// The most probabilities in one answer.
    widest: usize,
    queries: usize,
    undefined_queries: usize,
    /// The run whose budget and cancellation limit further questions.
    pub run: Run,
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
            undefined: Vec::new(),
            answers: vec![None],
            by_prefix: Vec::new(),
            by_content: HashTable::new(),
            by_key: Vec::new(),
            hasher: RandomState::default(),
            probabilities: 0,
            queries: 0,
            undefined_queries: 0,
            run: Run::default(),
        }
    }

    /// The same cache, for this run.
    pub fn within(self, run: Run) -> Self {
        Self { run, ..self }
    }

    /// Replaces the run's budget.
    pub fn set_budget(&mut self, budget: Budget) {
        self.run = self.run.clone().with_budget(budget);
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

    pub(crate) fn trie_mut(&mut self) -> &mut PrefixTrie {
        &mut self.trie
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

    /// How many more queries the run allows. It fails if there may be none.
    pub fn queries_left(&self) -> Result<usize, Limit> {
        self.run.check_clock()?;
        let left = self.run.budget().queries.unwrap_or(MAX_QUERIES).saturating_sub(self.queries());
        if left == 0 { Err(Limit::Queries) } else { Ok(left) }
    }

    /// How many of the evaluated prefixes were undefined.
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
        self.by_prefix.get(prefix.index()).copied().filter(|&id| id < QUEUED)
    }

    /// The answer after a prefix, if it has been asked about and something can follow.
    fn answer(&self, prefix: PrefixId) -> Option<&Answer> {
        self.answers[self.answer_id(prefix)?.index()].as_ref()
    }

    /// How much probability the distribution after a prefix shares out.
    pub fn mass(&self, prefix: PrefixId) -> Mass {
        self.answer(prefix).map_or(Mass::WHOLE, |answer| answer.mass)
    }

    /// Whether any answer has left probability open.
    pub fn has_open_mass(&self) -> bool {
        self.answers.iter().flatten().any(|answer| answer.mass.open > 0.0)
    }

    /// The distribution after a prefix, if it has been asked about and something can follow.
    pub fn distribution(&self, prefix: PrefixId) -> Option<&Distribution> {
        Some(&self.answer(prefix)?.next)
    }

    /// Gets answers for the prefixes that have none, in batches and in order. If the budget runs
    /// out, the answers so far are kept.
    ///
    /// # Panics
    /// If a prefix's parent has no answer yet.
    pub fn fill(&mut self, prefixes: &[PrefixId]) -> Result<(), Halt> {
        self.by_prefix.resize(self.trie.prefix_count(), UNASKED);
        let mut missing = Vec::with_capacity(prefixes.len());
        for &prefix in prefixes {
            if self.by_prefix[prefix.index()] == UNASKED {
                self.by_prefix[prefix.index()] = QUEUED;
                missing.push(prefix);
            }
        }
        missing.iter().for_each(|prefix| self.by_prefix[prefix.index()] = UNASKED);
        let mut rest = &missing[..];
        while let Some(batch) = self.take_batch(&mut rest)? {
            match self.answer_batch(batch) {
                // There were too few inner queries for the whole batch, but a part may fit.
                Err(Halt::Budget(Limit::Queries)) if batch.len() > 1 => {
                    batch.chunks(1).try_for_each(|single| self.fill(single))?;
                }
                answered => answered?,
            }
        }
        Ok(())
    }

    /// Takes as many questions as the budget allows at once, if there are any left.
    fn take_batch<'q, Q>(&self, rest: &mut &'q [Q]) -> Result<Option<&'q [Q]>, Limit> {
        if rest.is_empty() {
            return Ok(None);
        }
        // A batch that runs out of inner queries is lost, so allow for twice their mean so far.
        let cost = 1 + (2 * self.model.inner_queries()).div_ceil(self.queries.max(1));
        let queries = self.queries_left()?.div_ceil(cost);
        let answers = match self.run.budget().probabilities {
            Some(most) if self.probabilities >= most => return Err(Limit::Probabilities),
            Some(most) => (most - self.probabilities).div_ceil(self.widest),
            None => usize::MAX,
        };
        Ok(rest.split_off(..queries.min(answers).min(MAX_BATCH).min(rest.len())))
    }

    fn answer_batch(&mut self, batch: &[PrefixId]) -> Result<(), Halt> {
        let are_defined: Vec<bool> = batch.iter().map(|&prefix| self.is_defined(prefix)).collect();
        let keys = self.model.answer_keys(&self.trie, batch);
        let known = |key: &Option<usize>| *self.by_key.get((*key)?)?;
        let known: Vec<Option<AnswerId>> = keys.iter().map(known).collect();
        let unknown = batch.iter().zip(&known).filter(|pair| pair.1.is_none());
        let mut fresh =
            self.evaluate(&unknown.map(|pair| *pair.0).collect::<Vec<_>>())?.into_iter();
        for (at, (&prefix, is_defined)) in batch.iter().zip(are_defined).enumerate() {
            self.queries += usize::from(known[at].is_some());
            let answer = known[at]
                .unwrap_or_else(|| fresh.next().flatten().map_or(NOTHING, |next| self.store(next)));
            if !is_defined {
                self.undefined_queries += 1;
                *entry(&mut self.undefined, prefix.index()) = true;
            } else if answer == NOTHING {
                return Err(self.dead_end(prefix).into());
            }
            if let Some(key) = keys[at] {
                *entry(&mut self.by_key, key) = Some(answer);
            }
            self.by_prefix[prefix.index()] = answer;
        }
        Ok(())
    }

    /// Asks about a batch of prefixes, and keeps no answer.
    pub(crate) fn evaluate(&mut self, batch: &[PrefixId]) -> Result<Vec<Option<Answer>>, Halt> {
        let queries: Vec<_> = batch.iter().map(|&prefix| prefix.into()).collect();
        let asking = self.asking;
        self.spend(batch.len(), |model, trie| asking.ask(model, trie, &queries))
    }

    /// The [true probabilities](LanguageModel::probabilities) for a batch of queries. No answer is
    /// kept, since each may span a vocabulary.
    pub(crate) fn probabilities(
        &mut self,
        queries: &[Query<'_>],
        temperature: f64,
        then: Then,
    ) -> Result<Vec<OpenEnded>, Halt> {
        self.spend(queries.len(), |model, trie| {
            one_each(then.ask(model, trie, queries, temperature)?, queries)
        })
    }

    /// Has `ask` put `count` queries to the model, if the run allows that many, and counts them.
    fn spend<A>(
        &mut self,
        count: usize,
        ask: impl FnOnce(&mut dyn LanguageModel, &PrefixTrie) -> Result<Vec<A>, ModelError>,
    ) -> Result<Vec<A>, Halt> {
        if count == 0 {
            return Ok(Vec::new());
        }
        let spare = self.queries_left()?.checked_sub(count).ok_or(Limit::Queries)?;
        self.model.limit_inner_queries(spare);
        let answers = ask(&mut *self.model, &self.trie);
        // The model may be borrowed, and outlive this budget.
        self.model.limit_inner_queries(usize::MAX);
        let answers = answers.map_err(|error| self.halt(error))?;
        self.queries += count;
        Ok(answers)
    }

    /// Tells a model or a guide that gave up because the run is over from one that failed.
    pub(crate) fn halt(&self, error: ModelError) -> Halt {
        match error {
            ModelError::Failed(cause) if cause.is::<Limit>() => Limit::Queries.into(),
            ModelError::Interrupted => {
                self.run.check_clock().err().unwrap_or(Limit::Interrupt).into()
            }
            error => error.into(),
        }
    }

    /// Changes the model's prompt. It is for a cache that has kept no answers.
    pub(crate) fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.model.set_prompt(prompt)
    }

    pub(crate) fn dead_end(&self, prefix: PrefixId) -> ModelError {
        ModelError::dead_end(self.model.alphabet(), &self.trie.symbols(prefix))
    }

    fn was_undefined(&self, prefix: PrefixId) -> bool {
        self.undefined.get(prefix.index()) == Some(&true)
    }

    fn is_defined(&self, prefix: PrefixId) -> bool {
        let Some((parent, symbol)) = self.trie.split_last(prefix) else { return true };
        assert!(self.answer_id(parent).is_some(), "a prefix was asked about before its parent");
        !self.was_undefined(parent)
            && self.distribution(parent).is_some_and(|next| next.position(symbol).is_some())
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

/// A table's entry. The table grows to hold it.
pub(crate) fn entry<T: Clone + Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize(index + 1, T::default());
    }
    &mut table[index]
}
