//! The main loop: build the hypothesis, ask an equivalence query, update the tree.

use pdfa_core::{Pdfa, StateId, Symbol};
use pdfa_oracles::budget::{Halt, Limit, Run};
use pdfa_oracles::cache::{Asking, PrefixCache};
use pdfa_oracles::equivalence::{Counterexample, Hypothesis, Teacher, Verdict};
use pdfa_oracles::{EquivalenceOracle, LanguageModel, Partition};

use crate::algorithm::counterexample::{find_splits, still_refutes};
use crate::algorithm::sift::Sifter;
use crate::algorithm::teacher_filter::Filtered;
use crate::{Algorithm, Config, Error, Extraction, Statistics, Status, Tree, closing};

/// The number of queries after which the first spot check is due.
const FIRST_SPOT_CHECK: usize = 16;

/// A run of Omit-Zero, which can be taken a step at a time.
pub struct Learner<'m> {
    pub(crate) sifter: Sifter<'m>,
    oracle: Box<dyn EquivalenceOracle + 'm>,
    /// The latest counterexamples, which are used again until they are spent.
    counterexamples: Vec<Counterexample>,
    equivalence_queries: usize,
    next_spot_check: usize,
    status: Option<Status>,
}

/// Why there is no next step.
enum End {
    Finished(Status),
    Failed(Error),
}

impl From<Halt> for End {
    fn from(halt: Halt) -> Self {
        match halt {
            Halt::Budget(limit) => Self::Finished(Status::Budget(limit)),
            Halt::Model(error) => Self::Failed(error.into()),
        }
    }
}

impl<'m> Learner<'m> {
    /// Asks the model about the empty prefix, which makes the first state.
    pub fn new(
        model: impl LanguageModel + 'm,
        partition: impl Partition + 'm,
        oracle: impl EquivalenceOracle + 'm,
        config: Config,
    ) -> Result<Self, Error> {
        Self::asking(Asking::Bounded, model, partition, oracle, config)
    }

    /// The same, with a choice of how the model is asked. With [`Asking::Unmasked`], the result is
    /// conditioned on the model's guide.
    pub fn asking(
        asking: Asking,
        model: impl LanguageModel + 'm,
        partition: impl Partition + 'm,
        oracle: impl EquivalenceOracle + 'm,
        config: Config,
    ) -> Result<Self, Error> {
        let cache = match config.algorithm {
            Algorithm::TeacherFilter => PrefixCache::asking(Filtered::new(model), asking),
            Algorithm::OmitZero | Algorithm::Qnt => PrefixCache::asking(model, asking),
        };
        Ok(Self {
            sifter: Sifter::new(Teacher::new(cache, partition), config)?,
            oracle: Box::new(oracle),
            counterexamples: Vec::new(),
            equivalence_queries: 0,
            next_spot_check: FIRST_SPOT_CHECK,
            status: None,
        })
    }

    /// Lets a run cancel the learner. The budget stays that of its [`Config`].
    pub fn cancelled_by(mut self, run: &Run) -> Self {
        let cache = &mut self.sifter.teacher.cache;
        cache.run = run.clone().with_budget(cache.run.budget().clone());
        self
    }

    /// Takes steps until the run ends.
    pub fn run(&mut self) -> Result<Extraction, Error> {
        loop {
            if let Some(status) = self.step()? {
                let (model, statistics) = (self.model()?, self.statistics());
                return Ok(Extraction { model, status, statistics });
            }
        }
    }

    /// Sifts one batch of open edges or, if there are none, asks one equivalence query and updates
    /// the tree. Gives the status once the run has ended.
    pub fn step(&mut self) -> Result<Option<Status>, Error> {
        if self.status.is_none() {
            match if self.sifter.frontier.len() > 0 { self.build() } else { self.test() } {
                Ok(()) => {}
                Err(End::Finished(status)) => self.status = Some(status),
                Err(End::Failed(error)) => return Err(error),
            }
        }
        Ok(self.status)
    }

    /// *build*: for each leaf u, and each σ in its support only, τ(u, σ) = sift(uσ).
    fn build(&mut self) -> Result<(), End> {
        self.sifter.sift_batch()?;
        if let Some(probability) = self.sifter.frontier.top_probability()
            && self.sifter.refused_edges == 0
            && (self.reuse_counterexamples() || self.spot_check(probability)?)
        {
            self.update()?;
        }
        Ok(())
    }

    /// *EQ*, unless the last counterexamples still serve.
    fn test(&mut self) -> Result<(), End> {
        if self.sifter.refused_edges > 0 {
            return Err(End::Finished(Status::Budget(Limit::States)));
        }
        if !self.reuse_counterexamples() {
            self.equivalence_queries += 1;
            let Sifter { hypothesis, teacher, .. } = &mut self.sifter;
            self.counterexamples = match self.oracle.compare(hypothesis, teacher)? {
                Verdict::Differs(counterexamples) => counterexamples,
                _ if teacher.cache.has_open_mass() => return Err(End::Finished(Status::Partial)),
                Verdict::Equivalent => return Err(End::Finished(Status::Exact)),
                Verdict::Passed => return Err(End::Finished(Status::Sampled)),
            };
        }
        self.update()
    }

    /// *update*: splits the leaves that the counterexamples refute.
    fn update(&mut self) -> Result<(), End> {
        let splits =
            find_splits(&self.counterexamples, &self.sifter.hypothesis, &mut self.sifter.teacher)?;
        // Only an exact oracle, in a run that goes on to its end, is sure to find every wrong edge.
        let is_lazy =
            self.oracle.is_exact() && !self.sifter.teacher.cache.run.budget().is_limited();
        self.sifter.split_leaves(&splits, is_lazy);
        if splits.is_empty() { Err(End::Failed(Error::FalseCounterexample)) } else { Ok(()) }
    }

    /// An exact oracle's counterexamples cost no queries, so those are not worth keeping.
    fn reuse_counterexamples(&mut self) -> bool {
        if self.oracle.is_exact() {
            return false;
        }
        let Sifter { hypothesis, teacher, .. } = &mut self.sifter;
        self.counterexamples
            .retain(|counterexample| still_refutes(counterexample, hypothesis, teacher));
        !self.counterexamples.is_empty()
    }

    /// On a budget the hypothesis may never be complete, and a wrong edge on a likely path costs
    /// more than an open one on a rare path. So each time the queries double, an eighth as many
    /// go on looking for errors as likely as the next open edge; sooner, while that finds some.
    fn spot_check(&mut self, probability: f64) -> Result<bool, Halt> {
        let Sifter { hypothesis, teacher, .. } = &mut self.sifter;
        let queries = teacher.cache.queries();
        if queries < self.next_spot_check {
            return Ok(false);
        }
        let strings = ((4.0 / probability) as usize).min(queries);
        self.counterexamples = self.oracle.spot_check(hypothesis, teacher, strings, queries / 8)?;
        let found = !self.counterexamples.is_empty();
        self.next_spot_check = teacher.cache.queries() + if found { queries / 16 } else { queries };
        Ok(found)
    }

    /// What the run has done so far.
    pub fn statistics(&self) -> Statistics {
        let cache = &self.sifter.teacher.cache;
        // The filter answers the undefined queries itself.
        let is_filtered = self.sifter.algorithm == Algorithm::TeacherFilter;
        let filtered = if is_filtered { cache.undefined_queries() } else { 0 };
        Statistics {
            states: self.sifter.hypothesis.state_count(),
            open_edges: self.sifter.frontier.len() + self.sifter.refused_edges,
            queries: cache.queries() - filtered,
            undefined_queries: cache.undefined_queries() - filtered,
            merged_directly: false,
            equivalence_queries: self.equivalence_queries,
        }
    }

    /// The classification tree. Its leaves are the states of the [`hypothesis`](Self::hypothesis).
    pub fn tree(&self) -> &Tree {
        &self.sifter.tree
    }

    /// The hypothesis as it stands, open edges and all.
    pub fn hypothesis(&self) -> &Hypothesis {
        &self.sifter.hypothesis
    }

    /// The access string of a state of the hypothesis.
    pub fn access_string(&self, state: StateId) -> Vec<Symbol> {
        self.sifter.teacher.cache.trie().symbols(self.sifter.hypothesis.access(state))
    }

    /// The automaton that would result if the budget ran out now. This asks the model nothing.
    pub fn model(&mut self) -> Result<Pdfa, Error> {
        closing::close(&mut self.sifter)
    }

    /// The model with the answers paid for, to measure [`Fidelity`](crate::Fidelity) with.
    pub fn into_cache(self) -> PrefixCache<'m> {
        self.sifter.teacher.cache
    }
}
