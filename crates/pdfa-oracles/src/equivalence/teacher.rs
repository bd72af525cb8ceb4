//! A model as a learner sees it: each prefix has a class.

use hashbrown::HashMap;
use pdfa_core::{Distribution, Symbol};

use crate::Partition;
use crate::cache::{Mass, PrefixCache, entry};
use crate::language_model::PrefixId;
use crate::partition::outcome_word;

pdfa_core::define_id! {
    /// A class of a [`Partition`], numbered by one [`Teacher`] as it meets them.
    pub struct ClassId
}

impl ClassId {
    /// The class of the answer that nothing can follow.
    pub const NOTHING: Self = Self::new(0);
}

/// A [`PrefixCache`] with a [`Partition`].
pub struct Teacher<'m> {
    /// The model and its answers.
    pub cache: PrefixCache<'m>,
    classes: Classes<'m>,
    by_answer: Vec<Option<ClassId>>,
}

struct Classes<'m> {
    partition: Box<dyn Partition + 'm>,
    by_key: HashMap<Vec<u64>, ClassId>,
    key: Vec<u64>,
}

impl Classes<'_> {
    fn of(&mut self, answer: Option<&Distribution>, mass: Mass) -> ClassId {
        let Some(distribution) = answer else { return ClassId::NOTHING };
        self.key.clear();
        self.key.push(distribution.outcomes().count() as u64);
        self.key.extend(distribution.outcomes().map(|(outcome, _)| outcome_word(outcome)));
        self.partition.write_key(distribution, &mut self.key);
        // The chance of keeping to a constraint is compared as a distribution of its own.
        if mass.valid() < 1.0 - 1e-9 {
            let keeping =
                Distribution::from_weights(1.0 - mass.valid(), [(Symbol::new(0), mass.valid())]);
            keeping.inspect(|keeping| self.partition.write_key(keeping, &mut self.key));
        }
        let unused = ClassId::new(self.by_key.len() + 1);
        *self.by_key.entry_ref(&self.key[..]).or_insert(unused)
    }
}

impl<'m> Teacher<'m> {
    /// Joins the two.
    pub fn new(cache: PrefixCache<'m>, partition: impl Partition + 'm) -> Self {
        let classes =
            Classes { partition: Box::new(partition), by_key: HashMap::new(), key: Vec::new() };
        Self { cache, classes, by_answer: Vec::new() }
    }

    /// The class of what follows a prefix, or `None` if the cache has no answer for it yet.
    #[inline]
    pub fn class(&mut self, prefix: PrefixId) -> Option<ClassId> {
        let class = entry(&mut self.by_answer, self.cache.answer_id(prefix)?.index());
        Some(*class.get_or_insert_with(|| {
            self.classes.of(self.cache.distribution(prefix), self.cache.mass(prefix))
        }))
    }

    /// The class of any distribution.
    pub fn classify(&mut self, distribution: &Distribution) -> ClassId {
        self.classes.of(Some(distribution), Mass::WHOLE)
    }
}
