//! Extracting from an automaton whose states are all at hand.
//!
//! Queries tell two states apart only by a string as long as the shortest that they differ after.
//! Where that is long for most states, as in a counter, learning takes quadratic time. Partition
//! refinement finds the same quotient in n log n, so it takes over when the learner's work is no
//! longer in proportion to the target.

use std::borrow::Cow;

use pdfa_core::{Edge, Pdfa};
use pdfa_oracles::equivalence::ExactEquivalence;
use pdfa_oracles::{AutomatonModel, ModelError, Partition};

use crate::{Algorithm, Config, Error, Extraction, Learner, Statistics, Status};

/// The steps down the tree that the learner may take in any case, and for each edge of the target.
/// Random automata take fewer than ten an edge.
const FREE_STEPS: usize = 200_000;
const STEPS_PER_EDGE: usize = 24;
/// An equivalence query looks at this many edges in the time of one step.
const EDGES_PER_STEP: usize = 16;

/// Learns the quotient of a known automaton under a partition, with exact equivalence queries.
pub fn extract_automaton(
    target: &Pdfa,
    partition: impl Partition,
    config: Config,
) -> Result<Extraction, Error> {
    let target = &*as_seen_by(target, config.algorithm)?;
    let oracle = ExactEquivalence::new(target);
    run(Learner::new(AutomatonModel::new(target), partition, oracle, config)?, target, |_| {})
}

/// Behind the filter, a zero-probability edge leads nowhere, and the oracle must see it so too.
pub(super) fn as_seen_by(target: &Pdfa, algorithm: Algorithm) -> Result<Cow<'_, Pdfa>, Error> {
    Ok(match algorithm {
        Algorithm::TeacherFilter => Cow::Owned(target.expand().map_err(ModelError::failed)?),
        Algorithm::OmitZero | Algorithm::Qnt => Cow::Borrowed(target),
    })
}

/// Runs a learner of `target` to its end, and calls `between` after each step.
pub(super) fn run(
    mut learner: Learner<'_>,
    target: &Pdfa,
    mut between: impl FnMut(&mut Learner<'_>),
) -> Result<Extraction, Error> {
    let budget = learner.sifter.teacher.cache.run.budget().clone();
    // The baselines, and a budget of queries, are there to measure the learner itself.
    let mut may_merge = learner.sifter.algorithm == Algorithm::OmitZero && budget.queries.is_none();
    let target_edges = target.transition_count();
    while learner.step()?.is_none() {
        between(&mut learner);
        let (statistics, sifter) = (learner.statistics(), &mut learner.sifter);
        let work =
            sifter.steps + statistics.equivalence_queries * sifter.edges.len() / EDGES_PER_STEP;
        if may_merge && work > FREE_STEPS + STEPS_PER_EDGE * target_edges.max(sifter.edges.len()) {
            may_merge = false;
            let merged =
                target.quotient(|state| sifter.teacher.classify(&target.distribution(state)));
            let fits = |model: &Pdfa| budget.states.is_none_or(|most| model.state_count() <= most);
            if let Some(model) = merged.ok().filter(fits) {
                let states = model.state_count();
                let statistics =
                    Statistics { states, open_edges: 0, merged_directly: true, ..statistics };
                return Ok(Extraction { model, status: Status::Exact, statistics });
            }
        }
    }
    learner.run()
}

/// Whether a result is its target with only identical states merged. Most are, and this is several
/// times quicker than comparing two automata in general.
pub(super) fn is_copy(result: &Pdfa, target: &Pdfa) -> bool {
    let mut images = vec![None; target.state_count()];
    images[target.initial().index()] = Some(result.initial());
    let mut pending = vec![(result.initial(), target.initial())];
    while let Some((image, state)) = pending.pop() {
        let (ours, theirs) = (result.edges(image), target.edges(state));
        let mut agree = |(our, their): (&Edge, &Edge)| {
            let image = images[their.target.index()].get_or_insert_with(|| {
                pending.push((our.target, their.target));
                our.target
            });
            *our == Edge { target: *image, ..*their }
        };
        let is_alike = result.stop(image) == target.stop(state) && ours.len() == theirs.len();
        if !(is_alike && target.backoff(state).is_none() && ours.iter().zip(theirs).all(&mut agree))
        {
            return false;
        }
    }
    true
}
