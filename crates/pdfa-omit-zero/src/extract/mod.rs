//! The whole job in one call: learn within a budget, measure the result, and record both in it.

mod automaton;
mod fidelity;
mod schedule;

use pdfa_core::Pdfa;
use pdfa_core::characters::MAX_STATES;
use pdfa_core::job::{Progress, Run};
use pdfa_core::provenance::{self, Measured, Origin, Provenance};
use pdfa_oracles::cache::Asking;
use pdfa_oracles::equivalence::ExactEquivalence;
use pdfa_oracles::source::{Cache, Constrained, Description, Request, Source, Unguided};
use pdfa_oracles::{
    AutomatonModel, Guide, Guided, LanguageModel, ModelError, SampledEquivalence,
    StandardPartition, characters, guide,
};

use crate::{Algorithm, Config, Error, Extraction, Learner, Statistics, Status};
pub use automaton::extract_automaton;
pub use fidelity::Fidelity;
use schedule::{Schedule, measuring_queries};

/// A result keeps its source's alphabet unless that has this many more symbols than edges use.
const UNUSED_SYMBOLS: usize = 100;

/// How to [`extract`].
#[derive(Clone, Debug, Default)]
pub struct Options {
    /// The prompt, the constraint and the decoding.
    pub request: Request,
    /// Which distributions count as the same.
    pub partition: StandardPartition,
    /// Which learner.
    pub algorithm: Algorithm,
    /// Whether to condition the source on its constraint, and not to mask it a step at a time.
    pub conditioned: bool,
    /// How a result is checked against a source that is not an automaton.
    pub check: SampledEquivalence,
    /// About how many more prefixes to ask about, to measure L1. By default it is as many again, or
    /// a tenth if a budget ran out.
    pub fidelity_queries: Option<usize>,
    /// The seed for the draws that measure L1.
    pub seed: u64,
}

impl From<Request> for Options {
    fn from(request: Request) -> Self {
        Self { request, ..Self::default() }
    }
}

/// What [`extract`] gives.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Extracted {
    /// The automaton, with its [provenance](Pdfa::provenance).
    pub model: Pdfa,
    /// How the run ended.
    pub status: Status,
    /// What it cost.
    pub statistics: Statistics,
    /// How far the automaton is from its source.
    pub fidelity: Fidelity,
}

/// Extracts an automaton from a source, and measures how far it is from it.
///
/// A language model gets [safe limits](pdfa_core::job::Budget::or_defaults) where the run's budget
/// has none. A deadline is for the whole job, and leaves time to write the result. A cancelled run
/// gives what was learned so far.
pub fn extract(source: &mut Source, options: &Options, run: &Run) -> Result<Extracted, Error> {
    let Options { request, conditioned, .. } = options;
    run.budget().check()?;
    request.check_conditioning(*conditioned)?;
    let origin = origin(Description::new(source.name(), request), *conditioned);
    // A file that was itself extracted, and is taken as it is, still stands for its own source.
    let is_as_it_is =
        origin.constraint.is_none() && origin.decoding.is_none() && !origin.conditioned;
    let earlier = source.automaton().filter(|_| is_as_it_is).and_then(|file| {
        let Provenance { origin, run, .. } = file.provenance()?;
        let mut measured = file.measured();
        measured.separator.get_or_insert_with(|| file.separator().to_owned());
        Some((origin.clone(), run.clone(), measured))
    });
    let mut job = Job { options, run, cache: source.cache() };
    let is_spelled = *conditioned && request.characters;
    let (extraction, fidelity, measured) = if *conditioned {
        job.conditioned(source.unguided(request, run)?)?
    } else {
        match source.constrained_to_extract(request, run)? {
            Constrained::Automaton { model, guide } => job.automaton(&model, guide)?,
            Constrained::Model(model) => job.language_model(model, Asking::Bounded)?,
        }
    };
    let Extraction { status, statistics, .. } = extraction;
    let (model, fidelity) = tidy(extraction, fidelity, &measured, is_spelled)?;
    let run = provenance::Run {
        status: status.into(),
        partition: options.partition.to_string(),
        queries: statistics.queries,
        l1: fidelity.l1,
        l1_interval: fidelity.interval,
        l1_is_certain: fidelity.draws == 0,
    };
    let (origin, run, measured) = match earlier {
        Some((origin, first, measured)) => (origin, first.followed_by(&run), measured),
        None => (origin, run, measured),
    };
    let model = model.with_provenance(origin, run, &measured);
    Ok(Extracted { model, status, statistics, fidelity })
}

fn origin(description: Description, conditioned: bool) -> Origin {
    let Description { source, prompt, constraint, pattern, decoding, then } = description;
    let prompt = prompt.map(|prompt| prompt.to_string());
    let then = then.filter(|_| conditioned).map(|then| then.to_string());
    Origin { source, prompt, constraint, pattern, decoding, conditioned, then }
}

/// Drops a vocabulary's unused symbols, and makes whole characters of bytes, or of tokens if the
/// model `is_spelled`.
fn tidy(
    Extraction { mut model, status, .. }: Extraction,
    mut fidelity: Fidelity,
    measured: &Measured,
    is_spelled: bool,
) -> Result<(Pdfa, Fidelity), Error> {
    let alphabet = model.alphabet();
    let mut is_used = vec![false; alphabet.len()];
    let edges = model.states().flat_map(|state| model.edges(state));
    edges.for_each(|edge| is_used[edge.symbol.index()] = true);
    let is_bytes = alphabet.len() == 256 && *alphabet == characters::bytes();
    if is_spelled || (is_bytes && is_used[128..].contains(&true)) {
        // The measured prefixes bound the distance only while the model has their symbols.
        if status == Status::Exact && fidelity.draws > 0 {
            model = model.with_provenance(
                Origin::default(),
                provenance::Run::new(status.into()),
                measured,
            );
            fidelity = fidelity.or_at_most(model.distance_from_source().unwrap_or(2.0));
        }
        let limit = if is_bytes { usize::MAX } else { MAX_STATES };
        let spelled = model.to_characters(limit).map_err(ModelError::failed)?;
        return Ok((spelled.model, fidelity.widened(2.0 * spelled.error)));
    }
    let unused = is_used.iter().filter(|&&is_used| !is_used).count();
    Ok((if unused > UNUSED_SYMBOLS { model.without_unused_symbols() } else { model }, fidelity))
}

struct Job<'a> {
    options: &'a Options,
    run: &'a Run,
    cache: Option<Cache>,
}

/// A result, how far it is from the source, and what is known of that source.
type Findings = (Extraction, Fidelity, Measured);

impl Job<'_> {
    fn conditioned(&mut self, parts: Unguided<'_>) -> Result<Findings, Error> {
        let Unguided { model, automaton, guide } = parts;
        let (Request { constraint, decoding, .. }, budget) =
            (&self.options.request, self.run.budget());
        let asking = Asking::Unmasked { temperature: decoding.temperature() };
        match (automaton, guide) {
            (Some(automaton), mut guide) => {
                let target = guide::condition(automaton, guide.as_deref_mut(), *decoding, budget)?;
                // The cache file is the unconditioned automaton's.
                self.cache = None;
                let (alphabet, separator) = (target.alphabet(), target.separator());
                let guide = constraint.as_ref().map(|own| own.guide(alphabet, separator, budget));
                self.automaton(&target, guide.transpose()?)
            }
            (None, Some(guide)) => {
                let guided = Guided::new(model, guide)?.then(self.options.request.then());
                self.language_model(guided, asking)
            }
            (None, None) => self.language_model(model, asking),
        }
    }

    fn automaton(
        &mut self,
        target: &Pdfa,
        guide: Option<Box<dyn Guide>>,
    ) -> Result<Findings, Error> {
        let Options { partition, algorithm, seed, .. } = *self.options;
        // Only QNT looks behind zero-probability edges, and the rest fits in cache better.
        let trimmed = (algorithm != Algorithm::Qnt).then(|| target.trim());
        let target = &*automaton::as_seen_by(trimmed.as_ref().unwrap_or(target), algorithm)?;
        let mut model: Box<dyn LanguageModel> =
            Box::new(AutomatonModel::new(target).keeping_to(guide));
        if let Some(cache) = &self.cache {
            model = Box::new(cache.around(model).map_err(ModelError::failed)?);
        }
        let mut schedule = Schedule::new(self.run.budget().clone(), false);
        let config = Config { algorithm, budget: schedule.learning(0, 0) };
        let learner = Learner::new(model, partition, ExactEquivalence::new(target), config)?
            .cancelled_by(self.run);
        let extraction = automaton::run(learner, target, |learner| {
            schedule.update(learner);
        })?;
        let fidelity = if automaton::is_copy(&extraction.model, target) {
            Fidelity::default()
        } else {
            Fidelity::against_automaton(&extraction.model, target, seed)
        };
        // A result with its source's very probabilities needs no record of them.
        let is_copy = fidelity.interval[1] == 0.0;
        Ok((extraction, fidelity, if is_copy { Measured::default() } else { Measured::of(target) }))
    }

    fn language_model(
        &mut self,
        model: impl LanguageModel,
        asking: Asking,
    ) -> Result<Findings, Error> {
        let Options { partition, algorithm, seed, fidelity_queries, conditioned, .. } =
            *self.options;
        let may_settle = conditioned && !self.run.budget().is_limited();
        let mut schedule = Schedule::new(self.run.budget().clone().or_defaults(), may_settle);
        let config = Config { algorithm, budget: schedule.learning(0, 0) };
        let mut learner =
            Learner::asking(asking, model, partition, self.options.check.clone(), config)?
                .cancelled_by(self.run);
        while learner.step()?.is_none() {
            schedule.update(&mut learner);
        }
        let extraction = learner.run()?;
        let cache = learner.into_cache();
        let measured = cache.measured();
        let run = schedule.measuring(self.run, &extraction.model);
        run.report(Progress { stage: "measuring L1", done: 0, total: None, unit: "" });
        let queries = fidelity_queries.unwrap_or_else(|| measuring_queries(&extraction));
        let fidelity = Fidelity::against_model(&extraction.model, cache, queries, &run, seed)?;
        Ok((extraction, fidelity, measured))
    }
}
