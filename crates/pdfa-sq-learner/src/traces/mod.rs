//! Learning from a finite sample, with nothing to tune. The result carries no (ε, δ) guarantee.
//!
//! | Stage | Does |
//! |---|---|
//! | `copies` | Works out how many independent draws each distinct trace stands for |
//! | `skeleton` | Merges states by the safe/candidate loop, on Bayesian evidence, and reviews each edge |
//! | `contexts` | Splits a state by the way into it, where that still says what comes next |
//! | `smoothing` | Smooths each state's probabilities toward those of the state that it backs off to |
//! | `selection` | Measures the model on a tenth of the draws that it held out, and carries it on to all of them |
//! | `hidden` | Under [`Config::thorough`], splits the states by the beliefs of automata with hidden states |
//!
//! Each stage is a folder. They share the files beside this one: `corpus` is the traces with their
//! draws, `training` joins contexts and smoothing, and `constants` has the tuned numbers.

mod constants;
mod contexts;
mod copies;
mod corpus;
mod dirichlet;
mod hidden;
mod selection;
mod skeleton;
mod smoothing;
mod tables;
mod training;

use std::num::NonZeroUsize;

use pdfa_core::internal::both;
use pdfa_core::job::{InvalidParameter, begin};
use pdfa_core::log::Log;
use pdfa_core::{Pdfa, Sample};

use crate::anomaly::fit_rule;
pub use copies::independent_draws;
use corpus::Corpus;
use selection::Selection;
pub use selection::{HeldOut, Skipped, Thorough};
pub(crate) use training::fold_learner;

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
    /// Whether repeats that chance cannot explain count as copies; see [`independent_draws`].
    pub discount_copies: bool,
    /// Whether hidden states are tried too. That takes some seconds, and gives a larger and more
    /// accurate model of a source that is not deterministic.
    pub thorough: bool,
}

impl Default for Config {
    fn default() -> Self {
        Self {
            max_states: None,
            smoothing: true,
            seed: 0,
            anomaly_rule: true,
            contamination: 0.0,
            discount_copies: true,
            thorough: false,
        }
    }
}

impl Config {
    /// Fails if a setting is out of its range, or would have no effect.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        InvalidParameter::check_share("contamination", Some(self.contamination))?;
        let can_refine = self.smoothing || !self.thorough;
        InvalidParameter::check("thorough", can_refine, "off if there is to be no smoothing")?;
        let is_used = self.anomaly_rule || self.contamination == 0.0;
        InvalidParameter::check("contamination", is_used, "0 if there is to be no anomaly rule")
    }
}

/// A model, and how far to trust it.
#[derive(Clone, Debug)]
pub struct Learned {
    /// The model, learned from all the traces. It reads traces as the sample was read.
    pub model: Pdfa,
    /// How many of its states come from merging. Of the rest, one may be there only for the others
    /// to back off to, and each other is a merged state together with the last steps into it.
    /// If hidden states won, this is the count for the ordinary model.
    pub skeleton_states: usize,
    /// How many of the sample's traces were taken for copies, and not counted.
    pub copies: u64,
    /// How a model of nine tenths of the traces did on the rest. `None` with under ten traces.
    pub held_out: Option<HeldOut>,
    /// What there would have been without [`Config::max_states`], if that made a difference.
    pub unlimited: Option<Unlimited>,
    /// What came of [`Config::thorough`], if that was set.
    pub thorough: Option<Thorough>,
}

/// The model that was too large.
#[derive(Clone, Copy, Debug)]
pub struct Unlimited {
    /// Its number of states.
    pub states: usize,
    /// To compare with [`Learned::held_out`].
    pub held_out: Option<HeldOut>,
}

/// The sample is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("there are no traces to learn from")]
pub struct NoTraces;

/// Learns a model. It depends only on the sample and the configuration.
///
/// [`jobs::learn`](crate::jobs::learn()) does this under a run, and gives a summary too.
pub fn learn(sample: &Sample, config: &Config) -> Result<Learned, NoTraces> {
    learn_from(sample, None, config)
}

/// Learns a model of a log. Its anomaly rule also knows the log's waits and values.
pub fn learn_log(log: &Log, config: &Config) -> Result<Learned, NoTraces> {
    learn_from(&log.completed_sample(), Some(log), config)
}

fn learn_from(sample: &Sample, log: Option<&Log>, config: &Config) -> Result<Learned, NoTraces> {
    if sample.distinct_count() == 0 {
        return Err(NoTraces);
    }
    begin("looking for copies");
    let draws = &match config.discount_copies {
        true => independent_draws(sample),
        false => sample.iter().map(|(_, count)| count).collect(),
    };
    // The rule can weigh the model's own steps only if the folds' rough models are like it.
    let is_like_folds = config.smoothing && config.max_states.is_none() && !config.thorough;
    let refit = is_like_folds.then(|| fold_learner(sample));
    let find_rule = || fit_rule(sample, log, draws, refit, config.contamination, config.seed);
    let find_model = || {
        begin("learning from nine tenths");
        let selection = Selection::new(Corpus::new(sample, draws), config.smoothing, config.seed);
        let mut best = selection.best();
        begin("learning from all the traces");
        let (mut model, mut skeleton_states) = selection.conclude(&best);
        let (mut held_out, mut unlimited) = (selection.measured(&best), None);
        if let Some(max_states) = config.max_states.filter(|max| max.get() < model.state_count()) {
            begin("looking for a smaller model");
            unlimited = Some(Unlimited { states: model.state_count(), held_out });
            best = selection.best_within(max_states, &best, config.seed);
            (model, skeleton_states) = selection.conclude(&best);
            held_out = selection.measured(&best);
        }
        let thorough = (config.thorough && config.smoothing).then(|| {
            let (outcome, winner) =
                selection.try_hidden_states(&best, &model, config.max_states, config.seed);
            if let Some((refined, measured)) = winner {
                (model, held_out, unlimited) = (refined, Some(measured), None);
            }
            outcome
        });
        if config.anomaly_rule {
            begin("calibrating the anomaly rule");
        }
        let copies = sample.trace_count() - draws.iter().sum::<u64>();
        Learned { model, skeleton_states, copies, held_out, unlimited, thorough }
    };
    let (rule, learned) =
        if config.anomaly_rule { both(find_rule, find_model) } else { (None, find_model()) };
    let model = learned.model.with_reading_of(sample).with_anomaly_rule(rule);
    Ok(Learned { model: model.expect("the rule is for the sample's alphabet"), ..learned })
}
