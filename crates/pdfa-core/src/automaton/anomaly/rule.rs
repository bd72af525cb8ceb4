//! What a model knows of normal traces, beyond their probabilities.

use serde::{Deserialize, Serialize};

use super::curve::Curve;
use super::families::{Checked, Evidence, Families};
use super::views::{Measure, View, Views, Vocabulary};
use crate::log::{Cuts, Pace};
use crate::{Alphabet, Pdfa, Symbol};

/// The share of normal traces that a rule flags, if its sample was large enough to honour that.
pub const DEFAULT_FALSE_POSITIVE_RATE: f64 = 0.002;

/// Gives each trace a p-value. It belongs to one alphabet, and to no model's state numbers.
#[derive(Clone, Debug, PartialEq)]
pub struct AnomalyRule(#[doc(hidden)] pub Parts);

/// The contents of an [`AnomalyRule`].
#[derive(Clone, Debug, PartialEq)]
pub struct Parts {
    /// The symbols of the traces to be judged.
    pub alphabet: Alphabet,
    /// The default rate of false alarms.
    pub false_positive_rate: f64,
    /// The number of traces that the p-values were calibrated on, if that is known.
    pub calibration_traces: Option<u64>,
    /// The share of the training traces that were set aside as abnormal.
    pub contamination: f64,
    /// The codes in which the views are written.
    pub vocabulary: Vocabulary,
    /// An automaton over those codes for each view that a check needs.
    pub automata: [Option<Pdfa>; 3],
    /// What is measured.
    pub checks: Vec<Check>,
    /// How the checks' evidence becomes one score.
    pub combination: Combination,
    /// The families of evidence. In a rule from a version 1 file, that score is the only evidence.
    pub families: Option<Families>,
    /// From the strongest evidence to the negative logarithm of the p-value.
    pub calibration: Curve,
}

impl Parts {
    #[inline]
    pub(super) fn p_value(&self, evidence: f64) -> f64 {
        (-self.calibration.at(evidence)).exp()
    }

    /// The evidence from a trace's symbols. What a cut trace has gives no more evidence than the
    /// whole of it would, so it can be ranked among whole traces.
    ///
    /// `model_step` is the surprise of its least likely step under the model. `steps` gives the
    /// log-probabilities of some codes in a view, and `oddness` is that of a pair of codes.
    #[inline]
    pub(super) fn weigh<'v, Steps: Iterator<Item = f64>>(
        &self,
        views: &'v Views,
        cut: Cuts,
        model_step: f64,
        steps: impl Fn(View, &'v [Symbol]) -> Steps,
        oddness: impl Fn([usize; 2]) -> f64,
    ) -> Evidence {
        let value = |measure: Measure| match (measure, measure.view()) {
            (Measure::Presence, _) => self.vocabulary.presence(views, 0, cut.any()),
            (_, None) => model_step,
            (_, Some(view)) if !cut.any() => measure.of_steps(views, steps(view, views.of(view))),
            (Measure::OrderStep, Some(view)) => {
                // The automaton remembers two symbols, so only two steps depend on a cut start.
                let known =
                    steps(view, views.of(view)).take(views.of(view).len() + usize::from(!cut.end));
                measure.of_steps(views, known.skip(2 * usize::from(cut.start)))
            }
            (Measure::Counts, Some(view)) => {
                // The surprise that a run goes on for so long, whatever the other counts are.
                let repeats =
                    |run: &'v [Symbol]| -steps(view, run).take(run.len()).skip(1).sum::<f64>();
                views.runs().map(repeats).fold(0.0, f64::max)
            }
            // A mean over a part of a trace cannot be ranked among the means of whole ones.
            _ => 0.0,
        };
        let mut worst_step = (0.0, Measure::ModelStep);
        let (score, measure) = self.combination.of(self.checks.iter().map(|check| {
            let value = value(check.measure);
            if matches!(check.measure, Measure::ModelStep | Measure::OrderStep) {
                worst_step = (value, check.measure);
            }
            (check.measure, check.evidence.at(value))
        }));
        let Some(families) = &self.families else {
            return Evidence { whole: score, measure, ..Evidence::NONE };
        };
        let step = families.pairs.as_ref().map_or(0.0, |pairs| {
            let all = pairs.of(views.of(View::Order), cut).map(|(_, pair)| oddness(pair));
            families
                .step
                .evidence(all.fold(0.0, |most, one| if one > most { one } else { most }).ln())
        });
        let (whole, measure) = families.of_whole(
            Checked { score: (score, measure), worst_step },
            &self.vocabulary,
            views.novelty(),
            0,
        );
        Evidence { whole, step, details: 0.0, measure }
    }
}

/// A measure, and the evidence that each of its values gives.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Check {
    /// What is measured.
    pub measure: Measure,
    /// From the measure to its evidence.
    pub evidence: Curve,
}

/// How several checks' evidence becomes one score.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Combination {
    /// Their sum, as in Fisher's method.
    Sum,
    /// The strongest check alone.
    Max,
}

impl Combination {
    /// The score, and the measure that gave the most evidence.
    #[inline]
    pub fn of(self, evidence: impl Iterator<Item = (Measure, f64)>) -> (f64, Measure) {
        let (mut sum, mut strongest) = (0.0, (0.0, Measure::ModelStep));
        for (measure, evidence) in evidence {
            sum += evidence;
            if evidence > strongest.0 {
                strongest = (evidence, measure);
            }
        }
        match self {
            Self::Sum => (sum, strongest.1),
            Self::Max => strongest,
        }
    }
}

impl AnomalyRule {
    /// The share of normal traces that is flagged at most, unless another is asked for.
    pub fn false_positive_rate(&self) -> f64 {
        self.0.false_positive_rate
    }

    /// The share of the training traces that were set aside as abnormal. If they were normal after
    /// all, false alarms can exceed the rate by so much.
    pub fn contamination(&self) -> f64 {
        self.0.contamination
    }

    /// How long the training cases waited next to each symbol.
    pub(crate) fn pace(&self) -> Option<&Pace> {
        Some(&self.0.families.as_ref()?.slots.pace)
    }

    /// The least rate that the training sample can honour: 1 / (n + 1) for n traces. Smaller
    /// p-values only rank traces. `None` if the model file does not say.
    pub fn least_rate(&self) -> Option<f64> {
        self.0.calibration_traces.map(|traces| 1.0 / (traces as f64 + 1.0))
    }
}

/// A rule was given to a model with other symbols, or with the same ones in another order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the anomaly rule is for another alphabet than the model's")]
pub struct OtherAlphabet;

impl Pdfa {
    /// The rule that tells anomalous traces from normal ones, if the model has one.
    pub fn anomaly_rule(&self) -> Option<&AnomalyRule> {
        self.anomaly_rule.as_deref()
    }

    /// The same model with another rule, or with none.
    pub fn with_anomaly_rule(mut self, rule: Option<AnomalyRule>) -> Result<Self, OtherAlphabet> {
        if rule.as_ref().is_some_and(|rule| rule.0.alphabet != self.alphabet) {
            return Err(OtherAlphabet);
        }
        self.anomaly_rule = rule.map(Box::new);
        Ok(self)
    }
}
