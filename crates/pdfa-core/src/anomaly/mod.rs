//! Which traces to flag, at a chosen rate of false alarms.
//!
//! A trace is anomalous if it is impossible, or if it fails one of two checks.
//!
//! - **Its least likely step** is less likely than nearly every normal trace's.
//! - **Its set of symbols** is one that no training trace had. This finds work that was skipped or
//!   that does not belong, however far apart the steps that show it. It is used only if the
//!   training traces show that a new set is rarer than the false alarms allowed.
//!
//! ```
//! use pdfa_core::anomaly::{Anomaly, Detector};
//! # let json = br#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0,
//! #   "anomaly": {"false_positive_rate": 0.01, "thresholds": [[0.01, -3.0]]},
//! #   "states": [{"stop": 0.99, "next": {"a": [0.01, 0]}}]}"#;
//! let model = pdfa_core::Pdfa::from_json(json)?;
//! let trace = [model.alphabet().get("a").unwrap()];
//! let score = pdfa_core::Scorer::new(&model).score(&trace);
//! assert_eq!(Detector::new(&model, None).check(&trace, &score), Some(Anomaly::RareStep));
//! # Ok::<(), pdfa_core::ModelFileError>(())
//! ```

mod file;
mod symbol_sets;
mod thresholds;

use crate::{Pdfa, Sample, Symbol, TraceScore};
pub(crate) use file::RuleFile;
pub use symbol_sets::SetDifference;
use symbol_sets::{SetIndex, SymbolSets};
use thresholds::Thresholds;

/// The share of normal traces that a rule may flag, unless another is asked for.
pub const DEFAULT_FALSE_POSITIVE_RATE: f64 = 0.002;

/// What a model knows of normal traces, beyond their probabilities.
#[derive(Clone, Debug, PartialEq)]
pub struct AnomalyRule {
    false_positive_rate: f64,
    thresholds: Thresholds,
    symbol_sets: Option<SymbolSets>,
}

impl AnomalyRule {
    /// The rule for a model of `sample`, given the least likely steps of some of its traces, as
    /// (log-probability, count): `unseen` under a model that was learned without them, and `seen`
    /// under the model itself. `None` if all those traces were impossible.
    pub fn calibrate(
        sample: &Sample,
        unseen: Vec<(f64, u64)>,
        seen: Vec<(f64, u64)>,
    ) -> Option<Self> {
        Some(Self {
            false_positive_rate: DEFAULT_FALSE_POSITIVE_RATE,
            thresholds: Thresholds::calibrate(unseen, seen)?,
            symbol_sets: SymbolSets::of(sample),
        })
    }
}

impl Pdfa {
    /// The rule that tells anomalous traces from possible ones, if the model has one.
    pub fn anomaly_rule(&self) -> Option<&AnomalyRule> {
        self.anomaly_rule.as_deref()
    }

    /// The same model with another rule, which must be for the same alphabet, or with none.
    pub fn with_anomaly_rule(mut self, rule: Option<AnomalyRule>) -> Self {
        self.anomaly_rule = rule.map(Box::new);
        self
    }
}

/// Why a trace is anomalous.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anomaly {
    /// Its worst step has probability 0.
    Impossible,
    /// Its worst step is below [`Detector::threshold`].
    RareStep,
    /// No training trace had the same set of symbols. See [`Detector::difference`].
    NewSymbolSet,
}

/// A model's rule at one rate of false alarms. The default flags only impossible traces.
#[derive(Clone, Debug, Default)]
pub struct Detector<'a> {
    threshold: Option<f64>,
    sets: Option<SetIndex<'a>>,
}

impl<'a> Detector<'a> {
    /// Flags about this share of normal traces at most, or the share stored in the model. A higher
    /// rate flags every trace that a lower one does.
    pub fn new(model: &'a Pdfa, false_positive_rate: Option<f64>) -> Self {
        let Some(rule) = model.anomaly_rule() else { return Self::default() };
        let rate = false_positive_rate.unwrap_or(rule.false_positive_rate);
        let novelty = rule.symbol_sets.as_ref().map_or(0.0, |sets| sets.novelty);
        // New sets get three times their estimated rate, which rests on a handful of traces.
        let step_rate = (rate - 3.0 * novelty).max(rate.min(novelty));
        let sets = rule.symbol_sets.as_ref().filter(|_| rate >= 1.5 * novelty);
        Self {
            threshold: (step_rate > 0.0).then(|| rule.thresholds.at(step_rate)),
            sets: sets.map(|sets| SetIndex::new(sets, model.alphabet().len())),
        }
    }

    /// The log-probability below which a step makes its trace anomalous.
    pub fn threshold(&self) -> Option<f64> {
        self.threshold
    }

    /// The first check that a trace fails, given its score under the detector's model.
    #[inline]
    pub fn check(&mut self, trace: &[Symbol], score: &TraceScore) -> Option<Anomaly> {
        if score.log_probability == f64::NEG_INFINITY {
            Some(Anomaly::Impossible)
        } else if self.threshold.is_some_and(|threshold| score.worst.log_probability < threshold) {
            Some(Anomaly::RareStep)
        } else {
            (!self.sets.as_mut()?.contains(trace)).then_some(Anomaly::NewSymbolSet)
        }
    }

    /// How a trace's set of symbols differs from the nearest one in training, if sets are checked.
    pub fn difference(&self, trace: &[Symbol]) -> Option<SetDifference> {
        self.sets.as_ref()?.difference(trace)
    }
}
