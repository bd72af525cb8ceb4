//! The algorithm on a known model, whose true parameters can be worked out.

use pdfa_core::analysis::{AnalysisError, Bounds, Comparison, Effort};
use pdfa_core::job::{InvalidParameter, Progress, report};
use pdfa_core::{Pdfa, TransitionGraph};
use pdfa_oracles::sq::{ExactOracle, Exchange, Observed};

use super::{Contradiction, DEFAULT_EPSILON, LearnError, Learned, Parameters, learn};

/// The settings for a run with exact answers about a model. Each of the [`Parameters`] that is
/// `None` is the target's own.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct KnownTarget {
    /// ε. The default is 0.1.
    pub epsilon: Option<f64>,
    /// n.
    pub states: Option<usize>,
    /// µ.
    pub distinguishability: Option<f64>,
    /// π.
    pub least_stop: Option<f64>,
    /// L.
    pub expected_length: Option<f64>,
    /// Whether to run even with parameters that the target contradicts.
    pub force: bool,
}

/// What a run on a known model gives.
#[derive(Clone, Debug)]
pub struct LearnedFromTarget {
    /// The model, and how it came about.
    pub learned: Learned,
    /// What the learner was told.
    pub parameters: Parameters,
    /// Which of those are untrue. The guarantee holds if none is, and µ was checked.
    pub contradictions: Vec<Contradiction>,
    /// Why the given µ could not be checked.
    pub unchecked: Option<UnknownMu>,
    /// Certified bounds on the L1 distance that was reached.
    pub l1: Result<Bounds, AnalysisError>,
}

/// Why a target's µ cannot be worked out.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum UnknownMu {
    /// It rounds to 0.
    #[error("two states differ by less than a float can hold")]
    Underflow,
    /// The search for it is past a limit.
    #[error(transparent)]
    Analysis(AnalysisError),
}

impl KnownTarget {
    /// Fails if a parameter that is given is out of its range.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        let fractions = [
            ("epsilon", self.epsilon),
            ("mu", self.distinguishability),
            ("least_stop", self.least_stop),
        ];
        for (name, value) in fractions {
            let is_valid = value.is_none_or(|value| 0.0 < value && value <= 1.0);
            InvalidParameter::check(name, is_valid, "a number above 0 and at most 1")?;
        }
        InvalidParameter::check("states", self.states != Some(0), "at least 1")?;
        let is_valid =
            self.expected_length.is_none_or(|length| (0.0..f64::INFINITY).contains(&length));
        InvalidParameter::check("expected_length", is_valid, "a finite number, and not negative")
    }

    /// Runs the algorithm. A run that [watches](pdfa_core::job::Run::watch) it is told how many of
    /// the target's states have been found.
    pub fn learn(self, target: &Pdfa) -> Result<LearnedFromTarget, LearnError> {
        self.check()?;
        let mut oracle = ExactOracle::new(target)?;
        let true_mu = match oracle.distinguishability() {
            Ok(0.0) => Err(UnknownMu::Underflow),
            found => found.map_err(UnknownMu::Analysis),
        };
        let mu = self.distinguishability.map_or(true_mu, Ok).map_err(LearnError::UnknownMu)?;
        let epsilon = self.epsilon.unwrap_or(DEFAULT_EPSILON);
        let truth = Parameters::of_target_with(&oracle, epsilon, true_mu.unwrap_or(mu));
        let parameters = Parameters {
            epsilon,
            states: self.states.unwrap_or(truth.states),
            distinguishability: mu,
            least_stop: self.least_stop.unwrap_or(truth.least_stop),
            expected_length: self.expected_length.unwrap_or(truth.expected_length),
        };
        let contradictions = parameters.contradictions(truth);
        if !contradictions.is_empty() && !self.force {
            return Err(LearnError::Contradicted(contradictions));
        }

        let observer = |graph: &TransitionGraph, _: Exchange| {
            let (done, total) = (graph.state_count() as u64, Some(truth.states as u64));
            report(Progress { stage: "finding states", done, total, unit: "states" });
        };
        let mut learned = learn(Observed { oracle, observer }, parameters)?;
        learned.model = learned.model.with_separator(target.separator());
        let effort = Effort { width: epsilon / 1_000.0, steps: 1_000_000 };
        let l1 = Comparison::new(target, &learned.model).and_then(|both| both.l1(effort));
        Ok(LearnedFromTarget { learned, parameters, contradictions, unchecked: true_mu.err(), l1 })
    }
}
