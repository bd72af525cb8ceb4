//! The published rule on a sample, for someone who knows µ.

use pdfa_core::Sample;
use pdfa_oracles::sq::SampleOracle;

use super::{DEFAULT_EPSILON, LearnError, Learned, Parameters, Thresholds, learn_above};

/// The settings for a run on a sample's own frequencies.
///
/// L and π are taken from the sample. β is raised until a candidate that is judged has enough
/// traces to tell µ from noise, so lighter ones lead to the sink. The result has no guarantee: see
/// [`LearnedFromSample::traces_needed`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FiniteSample {
    /// µ: at most the least L∞ distance between two states of the source.
    pub distinguishability: f64,
    /// ε: the L1 distance aimed at.
    pub epsilon: f64,
    /// n, if it is known.
    pub states: Option<usize>,
}

/// What a run on a sample gives.
#[derive(Clone, Debug)]
pub struct LearnedFromSample {
    /// The model, and how it came about.
    pub learned: Learned,
    /// The number of traces that a candidate needed, to be judged.
    pub least_judged: f64,
    /// About how many traces it would take to honour the theorem's θ with probability 1 − δ, if
    /// the model's n and π were known to be the source's.
    pub traces_needed: f64,
}

impl FiniteSample {
    /// δ: the chance allowed of a misleading sample.
    pub const DELTA: f64 = 0.05;

    /// Only µ is known. ε is 0.1.
    pub fn new(distinguishability: f64) -> Self {
        Self { distinguishability, epsilon: DEFAULT_EPSILON, states: None }
    }

    /// Runs the algorithm.
    pub fn learn(self, sample: &Sample) -> Result<LearnedFromSample, LearnError> {
        let (traces, symbols) = (sample.trace_count().max(1) as f64, sample.symbol_count());
        let parameters = Parameters {
            epsilon: self.epsilon,
            // No more states can be told apart than the sample has prefixes.
            states: self
                .states
                .unwrap_or(1 + sample.iter().map(|(trace, _)| trace.len()).sum::<usize>()),
            distinguishability: self.distinguishability,
            least_stop: 1.0 / traces,
            expected_length: symbols as f64 / traces,
        };
        // By Hoeffding's inequality, one suffix's shares in two groups of this many traces from
        // one state differ by µ/2 with probability at most δ. The oracle cuts at 2β.
        let enough = 4.0 * (2.0 / Self::DELTA).ln() / self.distinguishability.powi(2);
        let mut oracle = SampleOracle::new(sample, Self::DELTA).empirical();
        let mut learned = learn_above(&mut oracle, parameters, enough / (2.0 * traces))?;
        learned.model = learned.model.with_reading_of(sample);
        let least_judged = (2.0 * learned.thresholds.beta * traces).ceil();
        if least_judged > traces {
            return Err(LearnError::TooFewToJudge(least_judged));
        }

        let stops = learned.graph.states().map(|safe| learned.model.stop(safe));
        let least_stop = stops.filter(|&stop| stop > 0.0).fold(1.0, f64::min);
        let found = Parameters { states: learned.graph.state_count(), least_stop, ..parameters };
        let theta =
            Thresholds::new(found, sample.alphabet().len(), learned.thresholds.length).theta;
        let traces_needed = traces * (oracle.tolerance(&learned.graph) / theta).powi(2);
        Ok(LearnedFromSample { learned, least_judged, traces_needed })
    }
}
