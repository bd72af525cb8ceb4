//! Learns the [rule for anomalies](pdfa_core::anomaly) of a sample.
//!
//! 1. Each training trace is measured as if it were new. The three views' automata are counts, from
//!    which the trace is taken out exactly (`automata`, `counted`). The model itself is learned again without
//!    the trace's fold (`folds`).
//! 2. Each measure's ranks among the training traces turn it into evidence (`curves`).
//! 3. The evidence is added up into a score, and the scores are ranked once more. A new trace's
//!    rank among them is its p-value, as in conformal prediction.

mod automata;
mod counted;
mod curves;
mod folds;

use pdfa_core::anomaly::parts::{Check, Combination, Measure, Parts};
use pdfa_core::anomaly::{AnomalyRule, DEFAULT_FALSE_POSITIVE_RATE};
use pdfa_core::{Pdfa, Sample};

use self::automata::{Automata, vocabulary};
pub(crate) use self::curves::ranks;
pub(crate) use self::folds::{Folds, HeldOut};

/// A rule needs this many independent traces.
pub(crate) const MIN_TRACES: u64 = 10;
/// A step that is this many nats rarer than one in all the sample's steps was never seen. How
/// much rarer a model makes it depends only on its smoothing, and differs from fold to fold.
const NEVER_SEEN: f64 = 2.0;
/// Abnormal traces hide each other, so the most unusual are set aside and chosen again so often.
const TRIMMING_ROUNDS: usize = 3;

/// How the measures' evidence adds up.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    /// Of the least likely step, the order, the counts, the set and presence.
    each: [f64; 5],
    /// A value that this share of the traces reach is no evidence.
    common: f64,
}

/// Normal traces often have one odd step, count or symbol, so those weigh less than the two means.
const AGAINST_NORMAL: Weights = Weights { each: [0.5, 1.0, 0.5, 1.0, 0.75], common: 1.0 };
/// A log's own faults teach the automata their order and counts, but what they have or lack stays
/// rare. With such weights, a common variant would outrank one wrong step if it counted in full.
pub(crate) const WITHIN_A_LOG: Weights = Weights { each: [0.5, 1.0, 0.75, 1.5, 2.5], common: 0.1 };

/// The rule for a sample in which distinct trace i stands for `draws[i]` independent traces, of
/// which the share `contamination` may be abnormal. `None` with under ten draws.
///
/// With `refit`, the rule also weighs the least likely step under the model that will hold it.
/// `refit` must then learn a model like that one, from so many draws of each distinct trace.
pub(crate) fn fit_rule(
    sample: &Sample,
    draws: &[u64],
    refit: Option<impl FnMut(&[u64]) -> Pdfa>,
    contamination: f64,
    seed: u64,
) -> Option<AnomalyRule> {
    if draws.iter().sum::<u64>() < MIN_TRACES {
        return None;
    }
    let folds = Folds::enough(sample, draws, seed);
    let traces = &folds.held_out();
    let scores = refit.map(|refit| folds.scores(traces, refit, drop));
    let model_scores = scores.as_deref();
    let calibrator = Calibrator { folds: &folds, traces, model_scores, weights: AGAINST_NORMAL };
    Some(AnomalyRule(calibrator.calibrate(contamination).rule))
}

/// What a rule is made from.
#[derive(Clone, Copy)]
pub(crate) struct Calibrator<'a> {
    pub folds: &'a Folds<'a>,
    /// The distinct traces that the folds hold out, each with its draws.
    pub traces: &'a [(usize, u64)],
    /// Their scores, if the rule is to weigh the model's own steps.
    pub model_scores: Option<&'a [HeldOut]>,
    pub weights: Weights,
}

/// A rule, and what it makes of the traces that it was calibrated on.
pub(crate) struct Calibration {
    pub rule: Parts,
    /// Each trace's score as if it were new, and the measure that gave the most evidence.
    pub scores: Vec<(f64, Measure)>,
    /// The draws of each that count as normal.
    pub kept: Vec<u64>,
}

impl Calibrator<'_> {
    /// Sets aside up to this share of the traces, the most unusual, and calibrates on the others.
    pub fn calibrate(self, contamination: f64) -> Calibration {
        let traces = self.traces;
        let mut calibration = self.calibrate_on(&vec![true; traces.len()]);
        let abnormal = (contamination.clamp(0.0, 0.5) * self.total() as f64).round() as u64;
        for _ in (0..TRIMMING_ROUNDS).filter(|_| abnormal > 0) {
            let scores = calibration.scores.iter().map(|score| score.0);
            let ranks = ranks(scores.clone().zip(traces.iter().map(|&(_, draws)| draws)));
            let (highest_kept, _) = ranks[ranks.partition_point(|rank| rank.1 <= abnormal)];
            let is_kept: Vec<_> = scores.map(|score| score <= highest_kept).collect();
            calibration = self.calibrate_on(&is_kept);
        }
        calibration
    }

    fn total(self) -> u64 {
        self.traces.iter().map(|&(_, draws)| draws).sum()
    }

    fn calibrate_on(self, is_kept: &[bool]) -> Calibration {
        let Self { folds, traces, model_scores, weights } = self;
        let sample = folds.sample;
        let kept: Vec<u64> = traces
            .iter()
            .zip(is_kept)
            .map(|(&(_, draws), &kept)| draws * u64::from(kept))
            .collect();
        let sequences = || traces.iter().map(|&(trace, _)| sample.trace(trace)).zip(&kept);
        // If some traces are set aside, those that were not scored are not known to be normal.
        let (vocabulary, least_spread) = match is_kept.contains(&false) {
            true => vocabulary(sample, sequences()),
            false => vocabulary(sample, sample.iter().map(|(trace, _)| trace).zip(folds.draws)),
        };
        let mut automata = Automata::new(&vocabulary, sequences());

        let step = if model_scores.is_some() { Measure::ModelStep } else { Measure::OrderStep };
        let measures = [step, Measure::Order, Measure::Counts, Measure::Set, Measure::Presence];
        let steps =
            sample.iter().zip(folds.draws).map(|((trace, _), n)| (trace.len() as u64 + 1) * n);
        let never_seen = (steps.sum::<u64>() as f64).ln() + NEVER_SEEN;
        let mut values = automata.measure((&vocabulary, least_spread), sequences(), measures);
        for (values, held_out) in values.iter_mut().zip(model_scores.unwrap_or_default()) {
            let surprise = -held_out.score.worst.log_probability;
            values[0] = if held_out.has_unseen { never_seen } else { surprise.min(never_seen) };
        }

        let check = |(at, measure): (usize, Measure)| {
            let ranks = ranks(values.iter().map(|values| values[at]).zip(kept.iter().copied()));
            let mut evidence = curves::evidence(measure, weights.each[at], weights.common, &ranks);
            if measure == Measure::ModelStep {
                let last = evidence.knots.last().map_or(0.0, |knot| knot.0).max(never_seen);
                evidence.knots.push((last, evidence.at(last)));
                evidence.slope = 0.0;
            }
            Check { measure, evidence }
        };
        let checks: Vec<_> = measures.into_iter().enumerate().map(check).collect();
        let combination = Combination::Sum;
        let score = |values: &[f64; 5]| {
            let evidence = checks.iter().zip(values);
            combination
                .of(evidence.map(|(check, &value)| (check.measure, check.evidence.at(value))))
        };
        let scores: Vec<_> = values.iter().map(score).collect();
        let ranks = ranks(scores.iter().map(|score| score.0).zip(kept.iter().copied()));
        let calibration_traces = kept.iter().sum();
        let rule = Parts {
            alphabet: sample.alphabet().clone(),
            false_positive_rate: stated_rate(calibration_traces),
            calibration_traces: Some(calibration_traces),
            contamination: 1.0 - calibration_traces as f64 / self.total() as f64,
            automata: automata.saved.map(Some),
            vocabulary,
            checks,
            combination,
            calibration: curves::calibration(&ranks),
        };
        Calibration { rule, scores, kept }
    }
}

/// The default rate, or 1.5 / (n + 1) rounded up if that is more. A new trace then has
/// to outrank all n, which one in n + 1 does. The rest is a margin, since the curves and the automata
/// are fitted to those same n traces.
fn stated_rate(traces: u64) -> f64 {
    let unit: u64 = if traces < 150 { 1_000 } else { 10_000 };
    ((3 * unit).div_ceil(2 * (traces + 1)) as f64 / unit as f64).max(DEFAULT_FALSE_POSITIVE_RATE)
}
