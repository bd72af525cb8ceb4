//! Learning from a finite sample, with nothing to tune.
//!
//! 1. The safe/candidate loop builds a *skeleton*, by a Bayesian comparison of what follows each
//!    candidate with what follows each safe (`rule`, `judge`, `futures`).
//! 2. Each edge is judged again, on all the traffic that it turned out to carry (`review`).
//! 3. Where the way into a state still says something about what comes next, that way becomes a
//!    state of its own, which backs off to the one with a shorter memory (`contexts`).
//! 4. Each state's probabilities are smoothed toward those of the state that it backs off to
//!    (`smoothing`, `estimate`), and states that gain nothing are left out (`assemble`).
//!
//! All this is done on nine tenths of the traces, and measured on the rest. Steps 2 to 4 are then
//! done again on all of them. The result carries no (ε, δ) guarantee.

mod assemble;
mod contexts;
mod corpus;
mod estimate;
mod futures;
mod held_out;
mod judge;
mod pairs;
mod review;
mod rising;
mod rule;
mod skeleton;
mod smoothing;
mod training;

use std::num::NonZeroUsize;

use pdfa_core::anomaly::AnomalyRule;
use pdfa_core::{Pdfa, Sample};

use corpus::Corpus;
use futures::Futures;
pub use held_out::HeldOut;
use held_out::worst_steps;
use judge::Bar;
use training::{Outlook, Shape, Trained, Training};

/// Each decision looks at every state of the skeleton, so their number is bounded.
const MAX_SKELETON_STATES: usize = 20_000;
/// The nats by which a new state must explain its evidence better than any other.
const MARGIN: f64 = 6.0;
/// The search for a small model raises the margin by this factor at a time.
const MARGIN_STEP: f64 = 3.0;
/// See [`Entrant::needs_history`].
const DOUBTFUL_SHARE: f64 = 0.04;

/// What kind of model is wanted. The default suits most uses.
#[derive(Clone, Debug)]
pub struct Config {
    /// The most states that the model may have.
    pub max_states: Option<NonZeroUsize>,
    /// Whether every trace over the alphabet is possible. If not, the model keeps to the edges seen.
    pub smoothing: bool,
    /// Chooses the tenth of the traces that is held out.
    pub seed: u64,
}

impl Default for Config {
    fn default() -> Self {
        Self { max_states: None, smoothing: true, seed: 0 }
    }
}

/// A model, and how far to trust it.
#[derive(Clone, Debug)]
pub struct Learned {
    /// The model, learned from all the traces. From ten traces up, it has an [`AnomalyRule`].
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
    let whole = Corpus::whole(sample);
    let (corpus, held_out) =
        whole.split(config.seed).map_or((whole, None), |(most, rest)| (most, Some(rest)));
    let futures = &Futures::new(corpus);
    let contest = Contest { training: Training { corpus, futures, config }, held_out };

    let bar = Bar { margin: MARGIN, max_states: MAX_SKELETON_STATES };
    let mut best = contest.enter(Shape::Merged, bar, usize::MAX);
    let needs_history = best.needs_history();
    if needs_history && held_out.is_some() {
        best = best.or_better(contest.enter(Shape::Classes, bar, usize::MAX));
    }
    progress(Stage::Final);
    let learned = contest.conclude(best, usize::MAX);

    let states = learned.model.state_count();
    let Some(max_states) = config.max_states.map(usize::from).filter(|&max| max < states) else {
        return Ok(learned);
    };
    progress(Stage::Shrinking);
    let unlimited = Some(Unlimited { states, held_out: learned.held_out });
    drop(learned);
    let best = contest.best_small(max_states, needs_history);
    Ok(Learned { unlimited, ..contest.conclude(best, max_states) })
}

/// Compares models on the held-out traces, or on their own if there are too few for that.
struct Contest<'a> {
    training: Training<'a>,
    held_out: Option<Corpus<'a>>,
}

struct Entrant {
    trained: Trained,
    score: HeldOut,
}

impl Entrant {
    /// Whether its skeleton leaves much to the contexts, or fits its own traces far better than
    /// others. Only then can [`Shape::Classes`] repay the time.
    fn needs_history(&self) -> bool {
        let Outlook { skeleton, saved } = self.trained.outlook;
        let measured = self.score.bits_per_symbol.unwrap_or(0.0) * std::f64::consts::LN_2;
        skeleton > 0.0
            && saved + (measured - (skeleton - saved)).max(0.0) > DOUBTFUL_SHARE * skeleton
    }

    fn or_better(self, other: Self) -> Self {
        if other.score.is_better_than(&self.score) { other } else { self }
    }
}

impl Contest<'_> {
    fn enter(&self, shape: Shape, bar: Bar, max_states: usize) -> Entrant {
        let trained = self.training.train(shape, bar, max_states);
        let score = HeldOut::measure(&trained.model, self.held_out.unwrap_or(self.training.corpus));
        Entrant { trained, score }
    }

    /// A low margin spends the few states on the first differences found, and a high one on the
    /// greatest. This tries each, until one leaves states unspent.
    fn best_small(&self, max_states: usize, needs_history: bool) -> Entrant {
        let room = self.training.skeleton_room(max_states).min(MAX_SKELETON_STATES);
        let mut bar = Bar { margin: MARGIN, max_states: room };
        let mut best = self.enter(Shape::Merged, bar, max_states);
        let mut spent = best.trained.skeleton_states;
        if needs_history {
            best = best.or_better(self.enter(Shape::Classes, bar, max_states));
        }
        while spent > 1 && 3 * spent > 2 * room {
            bar.margin *= MARGIN_STEP;
            let entrant = self.enter(Shape::Merged, bar, max_states);
            spent = entrant.trained.skeleton_states;
            best = best.or_better(entrant);
        }
        best
    }

    /// The winner, carried on to all the traces.
    fn conclude(&self, winner: Entrant, max_states: usize) -> Learned {
        let Entrant { mut trained, score } = winner;
        if let Some(held_out) = self.held_out {
            let sample = self.training.corpus.sample();
            let unseen = worst_steps(&trained.model, held_out);
            let corpus = Corpus::whole(sample);
            trained = Training { corpus, ..self.training }.retrain(trained, max_states);
            let rule =
                AnomalyRule::calibrate(sample, unseen, worst_steps(&trained.model, held_out));
            trained.model = trained.model.with_anomaly_rule(rule);
        }
        let Trained { model, skeleton_states, .. } = trained;
        Learned { model, skeleton_states, held_out: self.held_out.map(|_| score), unlimited: None }
    }
}
