//! What the learner must be told, and the thresholds that follow.

use pdfa_core::analysis::AnalysisError;
use pdfa_core::job::InvalidParameter;
use pdfa_oracles::sq::ExactOracle;

use super::KnownTarget;

/// A parameter may be on the wrong side of the true one by this share, for rounding.
const ROUNDING: f64 = 1e-9;

/// The accuracy wanted, and bounds that must be true of the target's minimal automaton.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Parameters {
    /// ε: the L1 distance allowed, above 0 and at most 1.
    pub epsilon: f64,
    /// n: at least the number of states.
    pub states: usize,
    /// µ: at most the least L∞ distance between two states' suffix distributions.
    pub distinguishability: f64,
    /// π: at most the least positive stop probability.
    pub least_stop: f64,
    /// L: at least the expected length.
    pub expected_length: f64,
}

/// A parameter that is not true of the target.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[error(
    "{given} is {} the target's {meaning}, {truth}",
    if .given > .truth { "above" } else { "below" }
)]
pub struct Contradiction {
    /// Its letter: n, µ, π or L.
    pub letter: char,
    meaning: &'static str,
    given: f64,
    truth: f64,
}

impl Parameters {
    /// The tightest parameters that are true of an oracle's target.
    pub fn of_target(oracle: &mut ExactOracle, epsilon: f64) -> Result<Self, AnalysisError> {
        let distinguishability = oracle.distinguishability()?;
        Ok(Self::of_target_with(oracle, epsilon, distinguishability))
    }

    /// The same with a µ of your own, which saves the search for it.
    pub fn of_target_with(oracle: &ExactOracle, epsilon: f64, distinguishability: f64) -> Self {
        Self {
            epsilon,
            states: oracle.target().state_count(),
            distinguishability,
            least_stop: oracle.least_stop(),
            expected_length: oracle.expected_length(),
        }
    }

    /// Those that claim more than the tightest true ones.
    pub(super) fn contradictions(self, truth: Self) -> Vec<Contradiction> {
        let check = |letter, meaning, is_upper_bound, of: fn(Self) -> f64| {
            let (given, truth) = (of(self), of(truth));
            let excess = if is_upper_bound { truth - given } else { given - truth };
            (excess > ROUNDING * truth).then_some(Contradiction { letter, meaning, given, truth })
        };
        let checks = [
            check('n', "number of states", true, |it| it.states as f64),
            check('µ', "distinguishability", false, |it| it.distinguishability),
            check('π', "least stop probability", false, |it| it.least_stop),
            check('L', "expected length", true, |it| it.expected_length),
        ];
        checks.into_iter().flatten().collect()
    }

    pub(super) fn check(self) -> Result<(), InvalidParameter> {
        let given = KnownTarget {
            epsilon: Some(self.epsilon),
            states: Some(self.states),
            distinguishability: Some(self.distinguishability),
            least_stop: Some(self.least_stop),
            expected_length: Some(self.expected_length),
            force: false,
        };
        given.check()
    }
}

/// The tolerances and thresholds of a run.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Thresholds {
    /// ℓ: all but ε/6 of the traces have at most this many symbols.
    pub length: u64,
    /// α: the tolerance of the L∞ queries, and the distance below which a candidate is merged.
    pub alpha: f64,
    /// β: the threshold of the L∞ queries. Candidates are weighed to within half of it.
    pub beta: f64,
    /// θ: the tolerance of the queries for the probabilities. It is a sixth of the published one.
    pub theta: f64,
}

impl Thresholds {
    pub(super) fn new(parameters: Parameters, symbols: usize, length: u64) -> Self {
        let Parameters { epsilon, states, distinguishability, least_stop, expected_length } =
            parameters;
        let symbols = symbols.max(1) as f64;
        let beta = epsilon / (24.0 * states as f64 * symbols);
        let least_probability = f64::min(beta / (expected_length + 1.0), least_stop);
        let published = 7.0 * epsilon * beta / (72.0 * (symbols + 1.0) * (length as f64 + 1.0));
        Self {
            length,
            alpha: distinguishability / 2.0,
            beta,
            theta: published * least_probability / 6.0,
        }
    }
}
