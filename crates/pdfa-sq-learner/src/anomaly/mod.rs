//! Learns the [rule for anomalies](pdfa_core::anomaly) of a sample.
//!
//! 1. Each training trace is measured as if it were new. The three views' automata are counts,
//!    from which the trace is taken out exactly (`automata`, `counted`). The model itself is
//!    learned again without the trace's fold (`folds`).
//! 2. Each measure's ranks among the training traces turn it into evidence (`curves`).
//! 3. The evidence is added up into a score, and the scores are ranked once more. A new trace's
//!    rank among them is its p-value, as in conformal prediction.

mod automata;
mod counted;
mod curves;
mod folds;

use pdfa_core::anomaly::parts::{Check, Combination, Measure, Parts, STEP_WEIGHT};
use pdfa_core::anomaly::{AnomalyRule, DEFAULT_FALSE_POSITIVE_RATE};
use pdfa_core::{Pdfa, Sample};

use self::automata::{Automata, vocabulary};
use self::curves::ranks;
pub(crate) use self::folds::{FoldScore, Folds};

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
const AGAINST_NORMAL: Weights = Weights { each: [STEP_WEIGHT, 1.0, 0.5, 1.0, 0.75], common: 1.0 };
/// A log's own faults teach the automata their order and counts, but what they have or lack stays
/// rare. With such weights, a common variant would outrank one wrong step if it counted in full.
pub(crate) const WITHIN_A_LOG: Weights =
    Weights { each: [STEP_WEIGHT, 1.0, 0.75, 1.5, 2.5], common: 0.1 };

/// The rule for a sample in which distinct trace i stands for `draws[i]` independent traces, of
/// which the share `contamination` may be abnormal. `None` with under ten draws.
///
/// With `refit`, the rule also weighs the least likely step under the model that will hold it.
/// `refit` must then learn a model like that one, from so many draws of each distinct trace.
pub(crate) fn fit_rule(
    sample: &Sample,
    _: Option<&pdfa_core::log::Log>,
    draws: &[u64],
    refit: Option<impl FnMut(&[u64]) -> Pdfa>,
    contamination: f64,
    seed: u64,
) -> Option<AnomalyRule> {
    if draws.iter().sum::<u64>() < MIN_TRACES {
        return None;
    }
    let folds = Folds::enough(sample, draws, seed);
    let scores = refit.map(|refit| folds.scores(refit, drop));
    Some(AnomalyRule(calibrate(&folds, scores.as_deref(), AGAINST_NORMAL, contamination).rule))
}

/// A rule, and what it makes of the traces that it was calibrated on.
pub(crate) struct Calibration {
    pub rule: Parts,
    /// Each trace's score as if it were new, and the measure that gave the most evidence.
    pub scores: Vec<(f64, Measure)>,
    /// The distinct scores of those that count as normal, from the largest down, each with the
    /// draws that reach it.
    pub ranks: Vec<(f64, u64)>,
}

/// Calibrates on the traces that the folds hold out, less the most unusual, of which it sets aside up
/// to the share `contamination`. With `model_scores`, the rule weighs the model's own steps.
pub(crate) fn calibrate(
    folds: &Folds<'_>,
    model_scores: Option<&[FoldScore]>,
    weights: Weights,
    contamination: f64,
) -> Calibration {
    let draws: Vec<u64> = folds.held_out.iter().map(|&(_, draws)| draws).collect();
    let total = draws.iter().sum::<u64>() as f64;
    let abnormal = (contamination.clamp(0.0, 0.5) * total).round() as u64;
    let mut calibration = calibrate_on(folds, model_scores, weights, &draws);
    for _ in (0..TRIMMING_ROUNDS).filter(|_| abnormal > 0) {
        let scored = calibration.scores.iter().map(|score| score.0).zip(draws.iter().copied());
        let ranks = ranks(scored.clone());
        let (highest_kept, _) = ranks[ranks.partition_point(|rank| rank.1 <= abnormal)];
        let kept = scored.map(|(score, draws)| if score <= highest_kept { draws } else { 0 });
        calibration = calibrate_on(folds, model_scores, weights, &kept.collect::<Vec<_>>());
    }
    calibration
}

/// Calibrates on so many draws of each held-out trace.
fn calibrate_on(
    folds: &Folds<'_>,
    model_scores: Option<&[FoldScore]>,
    weights: Weights,
    kept: &[u64],
) -> Calibration {
    let (sample, traces) = (folds.sample, &folds.held_out);
    let sequences = || traces.iter().map(|&(trace, _)| sample.trace(trace)).zip(kept);
    // If some traces are set aside, those that were not scored are not known to be normal.
    let (vocabulary, least_spread) = match kept.contains(&0) {
        true => vocabulary(sample, sequences()),
        false => vocabulary(sample, sample.iter().map(|(trace, _)| trace).zip(folds.draws)),
    };
    let mut automata = Automata::new(&vocabulary, sequences());

    let step = if model_scores.is_some() { Measure::ModelStep } else { Measure::OrderStep };
    let measures = [step, Measure::Order, Measure::Counts, Measure::Set, Measure::Presence];
    let steps = sample.iter().zip(folds.draws).map(|((trace, _), n)| (trace.len() as u64 + 1) * n);
    let never_seen = (steps.sum::<u64>() as f64).ln() + NEVER_SEEN;
    let mut values = automata.measure(&vocabulary, least_spread, sequences(), measures);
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
        combination.of(evidence.map(|(check, &value)| (check.measure, check.evidence.at(value))))
    };
    let scores: Vec<_> = values.iter().map(score).collect();
    let ranks = ranks(scores.iter().map(|score| score.0).zip(kept.iter().copied()));
    let calibration_traces = kept.iter().sum();
    let all: u64 = traces.iter().map(|&(_, draws)| draws).sum();
    let rule = Parts {
        alphabet: sample.alphabet().clone(),
        false_positive_rate: stated_rate(calibration_traces),
        calibration_traces: Some(calibration_traces),
        contamination: 1.0 - calibration_traces as f64 / all as f64,
        automata: automata.saved.map(Some),
        vocabulary,
        checks,
        combination,
        calibration: curves::calibration(&ranks),
    };
    Calibration { rule, scores, ranks }
}

/// The default rate, or 1.5 / (n + 1) rounded up if that is more. A new trace then has
/// to outrank all n, which one in n + 1 does. The rest is a margin, since the curves and the automata
/// are fitted to those same n traces.
fn stated_rate(traces: u64) -> f64 {
    let unit: u64 = if traces < 150 { 1_000 } else { 10_000 };
    ((3 * unit).div_ceil(2 * (traces + 1)) as f64 / unit as f64).max(DEFAULT_FALSE_POSITIVE_RATE)
}
