//! Learning from a finite sample, with nothing to tune.
//!
//! 1. The safe/candidate loop builds a *skeleton*, by a Bayesian comparison of what follows each
//!    candidate with what follows each safe (`rule`, `judge`, `futures`).
//! 2. Each edge is judged again, on all the traffic that it turned out to carry (`review`).
//! 3. Where the way into a state still says something about what comes next, that way becomes a
//!    state of its own, which backs off to the one with a shorter memory (`contexts`, `history`).
//! 4. Each state's probabilities are smoothed toward those of the state that it backs off to
//!    (`smoothing`, `estimate`), and states that gain nothing are left out (`assemble`).
//!
//! All this is done on nine tenths of the traces, and measured on the rest (`contest`), where other
//! skeletons compete if there are signs that they may do better (`lengths`). Steps 2 to 4
//! are then done again on all of them. The result
//! carries no (ε, δ) guarantee.

mod adjacent;
mod assemble;
mod contest;
mod contexts;
mod copies;
mod corpus;
mod counts;
mod estimate;
mod futures;
mod held_out;
mod history;
mod judge;
mod lengths;
mod pairs;
mod quick;
mod review;
mod rising;
mod rule;
mod skeleton;
mod smoothing;
mod training;

use std::num::NonZeroUsize;

use pdfa_core::{Pdfa, Sample};

use contest::Contest;
pub use copies::independent_draws;
use corpus::Corpus;
use futures::Futures;
pub use held_out::HeldOut;
pub(crate) use quick::QuickFit;
use training::Training;

/// What kind of model is wanted. The default suits most uses.
#[derive(Clone, Debug)]
pub struct Config {
    /// The most states that the model may have.
    pub max_states: Option<NonZeroUsize>,
    /// Whether every trace over the alphabet is possible. If not, the model keeps to the edges seen.
    pub smoothing: bool,
    /// Chooses the tenth of the traces that is held out.
    pub seed: u64,
    /// Whether the model gets an [anomaly rule](pdfa_core::anomaly). That takes up to as long again.
    pub anomaly_rule: bool,
    /// The share of the traces that may be abnormal, from 0 to 0.5. Only the anomaly rule uses it.
    pub contamination: f64,
}

impl Default for Config {
    fn default() -> Self {
        Self { max_states: None, smoothing: true, seed: 0, anomaly_rule: true, contamination: 0.0 }
    }
}

/// A model, and how far to trust it.
#[derive(Clone, Debug)]
pub struct Learned {
    /// The model, learned from all the traces. From ten traces up, it has an [anomaly rule](pdfa_core::anomaly).
    pub model: Pdfa,
    /// How many of its states come from merging. The others remember how those were reached, but
    /// for one that they may all back off to.
    pub skeleton_states: usize,
    /// How a model of nine tenths of the traces did on the rest. `None` with under ten traces.
    pub held_out: Option<HeldOut>,
    /// What there would have been without [`Config::max_states`], if that made a difference.
    pub unlimited: Option<Unlimited>,
}

/// The model that was too large.
#[derive(Clone, Copy, Debug)]
pub struct Unlimited {
    /// Its number of states.
    pub states: usize,
    /// To compare with [`Learned::held_out`].
    pub held_out: Option<HeldOut>,
}

/// What the learner is about to do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Stage {
    /// Learn from nine tenths of the traces, to measure on the rest.
    Trial,
    /// Learn from all of them.
    Final,
    /// Look for a model within [`Config::max_states`].
    Shrinking,
}

/// The sample is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there are no traces to learn from")]
pub struct NoTraces;

/// Learns a model. It depends only on the sample and the configuration.
pub fn learn(sample: &Sample, config: &Config) -> Result<Learned, NoTraces> {
    learn_with_progress(sample, config, |_| ())
}

/// [`learn`], telling `progress` of each stage as it starts.
pub fn learn_with_progress(
    sample: &Sample,
    config: &Config,
    mut progress: impl FnMut(Stage),
) -> Result<Learned, NoTraces> {
    if sample.distinct_count() == 0 {
        return Err(NoTraces);
    }
    progress(Stage::Trial);
    let draws = independent_draws(sample);
    let whole = Corpus::new(sample, &draws);
    let (corpus, held_out) =
        whole.split(config.seed).map_or((whole, None), |(most, rest)| (most, Some(rest)));
    let futures = &Futures::new(corpus);
    let contest = Contest { training: Training { corpus, futures, config }, held_out };
    let (best, rivals) = contest.best();
    progress(Stage::Final);
    let learned = contest.conclude(best, usize::MAX);

    let states = learned.model.state_count();
    let Some(max_states) = config.max_states.map(usize::from).filter(|&max| max < states) else {
        return Ok(learned);
    };
    progress(Stage::Shrinking);
    let unlimited = Some(Unlimited { states, held_out: learned.held_out });
    drop(learned);
    let best = contest.best_small(max_states, &rivals);
    Ok(Learned { unlimited, ..contest.conclude(best, max_states) })
}
