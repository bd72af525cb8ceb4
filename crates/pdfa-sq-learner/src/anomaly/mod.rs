//! Learns the [rule for anomalies](pdfa_core::anomaly) of a sample.
//!
//! 1. Each training trace is measured as if it were new. The three views' automata are counts,
//!    from which the trace is taken out exactly (`automata`, `counted`). The model itself is
//!    learned again without the trace's fold (`folds`).
//! 2. Each measure's ranks among the training traces turn it into evidence (`curves`).
//! 3. That evidence is added up into a score for the whole trace. It is one family of evidence. The
//!    others are its least likely step, its oddest pair of neighbours (`pairs`), and the codes, amounts and waits (`slots`).
//! 4. Each training case (`cases`) gets the evidence of its strongest family, and is ranked once
//!    more. A new case's rank among them is its p-value, as in conformal prediction.

mod automata;
mod cases;
mod counted;
mod curves;
mod folds;
mod pairs;

use pdfa_core::anomaly::parts::{
    Check, Checked, Combination, Curve, Evidence, Families, Family, Measure, Novelty, Parts,
    Vocabulary, is_error,
};
use pdfa_core::anomaly::{AnomalyRule, DEFAULT_FALSE_POSITIVE_RATE};
use pdfa_core::internal::map_in_halves;
use pdfa_core::log::Log;
use pdfa_core::{Pdfa, Sample, Symbol};

use self::automata::{Automata, vocabulary};
use self::cases::{HeldCase, held_cases};
use self::curves::{Shape, ranks};
pub(crate) use self::folds::{FoldScore, Folds};

/// A rule needs this many independent traces.
pub(crate) const MIN_TRACES: u64 = 10;
/// A step that is this many nats rarer than one in all the sample's steps was never seen. How
/// much rarer a model makes it depends only on its smoothing, and differs from fold to fold.
const NEVER_SEEN: f64 = 2.0;
/// The least likely step is this many nats less evidence than an equally rare pair of neighbours,
/// since it rests on a model and not on counts.
const BEHIND_PAIRS: f64 = 1.5;
/// Abnormal traces hide each other, so the most unusual are set aside and chosen again so often.
const TRIMMING_ROUNDS: usize = 3;

/// How the measures' evidence adds up.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    /// Of the least likely step, the order, the counts, the set and presence.
    each: [f64; 5],
    /// A value that this share of the traces reach is no evidence.
    common: f64,
    /// This is added to the evidence of amounts and waits.
    quantities: f64,
    /// And this to that of the oddest pair, where the order is strict.
    step: f64,
    /// Whether each family is [`curves::tamed`].
    tames: bool,
}

/// Normal traces often have one odd step, count or symbol, so those weigh less than the two means.
const AGAINST_NORMAL: Weights = Weights {
    each: [0.5, 1.0, 0.5, 1.0, 0.75],
    common: 1.0,
    quantities: 0.0,
    step: 0.9,
    tames: true,
};
/// A log's own faults teach the automata their order and counts, but what they have or lack stays
/// rare. With such weights, a common variant would outrank one wrong step if it counted in full.
/// Faults that share a cause share their ranks, so a healthy case's odd pair or long wait is held back.
pub(crate) const WITHIN_A_LOG: Weights = Weights {
    each: [0.5, 1.0, 0.75, 1.5, 2.5],
    common: 0.1,
    quantities: -6.0,
    step: -3.0,
    tames: false,
};

/// The rule for a sample in which distinct trace i stands for `draws[i]` independent traces, of
/// which the share `contamination` may be abnormal. `None` with under ten draws. It knows the
/// waits and values of the log that the sample is from, if that is given.
///
/// With `refit`, the rule also weighs the least likely step under the model that will hold it.
/// `refit` must then learn a model like that one, from so many draws of each distinct trace.
pub(crate) fn fit_rule(
    sample: &Sample,
    log: Option<&Log>,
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
    Some(AnomalyRule(calibrate(&folds, log, scores.as_deref(), AGAINST_NORMAL, contamination).rule))
}

/// A rule, and what it makes of the traces that it was calibrated on.
pub(crate) struct Calibration {
    pub rule: Parts,
    /// The evidence in each held-out trace's symbols, as if it were new.
    pub traces: Vec<Evidence>,
    /// Whether the slots were fitted to each of the log's cases.
    pub fitted: Vec<bool>,
    /// The strongest evidence of each [`HeldCase`].
    scores: Vec<f64>,
    /// The distinct scores of those that count as normal, from the largest down, each with the
    /// draws that reach it.
    pub ranks: Vec<(f64, u64)>,
}

/// Calibrates on the cases that the folds hold out, less the most unusual, of which it sets aside up
/// to the share `contamination`. With `model_scores`, the rule weighs the model's own steps.
pub(crate) fn calibrate(
    folds: &Folds<'_>,
    log: Option<&Log>,
    model_scores: Option<&[FoldScore]>,
    weights: Weights,
    contamination: f64,
) -> Calibration {
    let cases = held_cases(folds, log);
    let total = cases.iter().map(|case| case.draws).sum::<u64>();
    let abnormal = (contamination.clamp(0.0, 0.5) * total as f64).round() as u64;
    let round = |cases: &[HeldCase]| {
        let mut draws = vec![0; folds.held_out.len()];
        cases.iter().for_each(|case| draws[case.trace] += case.draws);
        let set_aside = total - draws.iter().sum::<u64>();
        Round { folds, log, model_scores, weights, cases, draws, set_aside }.calibrate()
    };
    let mut calibration = round(&cases);
    for _ in (0..TRIMMING_ROUNDS).filter(|_| abnormal > 0) {
        let scored = cases.iter().zip(&calibration.scores);
        let ranks = ranks(scored.clone().map(|(case, &score)| (score, case.draws)));
        let (highest_kept, _) = ranks[ranks.partition_point(|rank| rank.1 <= abnormal)];
        let kept = scored.map(|(&case, &score)| HeldCase {
            draws: case.draws * u64::from(score <= highest_kept),
            ..case
        });
        calibration = round(&kept.collect::<Vec<_>>());
    }
    calibration
}

/// One calibration, on the cases that are not set aside.
struct Round<'a> {
    folds: &'a Folds<'a>,
    log: Option<&'a Log>,
    model_scores: Option<&'a [FoldScore]>,
    weights: Weights,
    /// One that is set aside has no draws.
    cases: &'a [HeldCase],
    /// Their draws of each held-out trace.
    draws: Vec<u64>,
    set_aside: u64,
}

impl Round<'_> {
    fn traces(&self) -> impl Iterator<Item = (&[Symbol], &u64)> + Clone {
        self.folds
            .held_out
            .iter()
            .map(|&(trace, _)| self.folds.sample.trace(trace))
            .zip(&self.draws)
    }

    fn calibrate(&self) -> Calibration {
        let sample = self.folds.sample;
        // If some traces are set aside, those that were not scored are not known to be normal.
        let normal: Vec<_> = match self.set_aside {
            0 => sample.iter().map(|(trace, _)| trace).zip(self.folds.draws).collect(),
            _ => self.traces().collect(),
        };
        let (vocabulary, least_spread) = vocabulary(sample, normal.iter().copied());
        let mut automata = Automata::new(&vocabulary, self.traces());
        let (checks, worst_step, checked) = self.checks(&mut automata, &vocabulary, least_spread);

        let pairs = pairs::count(&vocabulary, normal.into_iter());
        let step = pairs
            .as_ref()
            .and_then(|pairs| pairs::family(pairs, &vocabulary, self.traces(), self.weights.step));
        // Where normal traces make odd pairs by chance, they take unlikely steps too.
        let worst_step = step.as_ref().map_or_else(Family::default, |(family, _)| Family {
            curve: worst_step,
            offset: family.offset - BEHIND_PAIRS,
        });
        let (pairs, (step, steps)) = (pairs.filter(|_| step.is_some()), step.unwrap_or_default());
        let sum_ranks =
            ranks(checked.iter().map(|checked| checked.score.0).zip(self.draws.iter().copied()));
        // A one-off has its evidence bounded in another way.
        let is_plain = |(trace, &draws): (&[Symbol], &u64)| {
            draws > 0 && vocabulary.novelty(trace, 1) != Novelty::OneOff
        };
        let plain = checked.iter().zip(self.traces()).filter(|(_, trace)| is_plain(*trace));
        let wildest = plain.map(|(checked, _)| checked.score.0).fold(0.0, f64::max);
        let single =
            |&symbol: &_| vocabulary.spread(symbol) == 1 && is_error(sample.alphabet(), symbol);
        let mut families = Families {
            whole: self.tamed(curves::evidence(Shape::default(), &sum_ranks), wildest),
            worst_step,
            step,
            pairs,
            details: Default::default(),
            slots: Default::default(),
            single_errors: sample.alphabet().symbols().filter(single).count() as u64,
        };
        let evidence = |(at, (trace, &draws)): (usize, (&[_], &u64))| {
            let own = draws.min(1);
            let (whole, measure) =
                families.of_whole(checked[at], &vocabulary, vocabulary.novelty(trace, own), own);
            Evidence {
                whole,
                step: steps.get(at).copied().unwrap_or(0.0),
                details: families.of_errors(trace, sample.alphabet(), &vocabulary, own),
                measure,
            }
        };
        let traces: Vec<_> = self.traces().enumerate().map(evidence).collect();
        let (fitted, details) = self.fit_details(&mut families);

        let score = |(case, details): (&HeldCase, f64)| traces[case.trace].strongest().max(details);
        let scores: Vec<_> = self.cases.iter().zip(details).map(score).collect();
        let ranks = self.ranks(scores.iter().copied());
        let calibration_traces = self.draws.iter().sum();
        let rule = Parts {
            alphabet: sample.alphabet().clone(),
            false_positive_rate: stated_rate(calibration_traces),
            calibration_traces: Some(calibration_traces),
            contamination: self.set_aside as f64 / (calibration_traces + self.set_aside) as f64,
            automata: automata.saved.map(Some),
            vocabulary,
            checks,
            combination: Combination::Sum,
            families: Some(families),
            calibration: curves::calibration(&ranks),
        };
        Calibration { rule, traces, fitted, scores, ranks }
    }

    fn tamed(&self, curve: Curve, wildest: f64) -> Curve {
        if self.weights.tames {
            curves::tamed(curve, wildest, self.draws.iter().sum())
        } else {
            curve
        }
    }

    /// The ranks of a number for each case.
    fn ranks(&self, values: impl Iterator<Item = f64>) -> Vec<(f64, u64)> {
        ranks(values.zip(self.cases.iter().map(|case| case.draws)))
    }

    /// The checks of the whole trace, and the curve for its least likely step alone. Also gives what they
    /// find in each held-out trace.
    fn checks(
        &self,
        automata: &mut Automata,
        vocabulary: &Vocabulary,
        least_spread: u64,
    ) -> (Vec<Check>, Curve, Vec<Checked>) {
        let Self { folds, model_scores, weights, .. } = *self;
        let step = if model_scores.is_some() { Measure::ModelStep } else { Measure::OrderStep };
        let measures = [step, Measure::Order, Measure::Counts, Measure::Set, Measure::Presence];
        let steps = folds
            .sample
            .iter()
            .zip(folds.draws)
            .map(|((trace, _), n)| (trace.len() as u64 + 1) * n);
        let never_seen = (steps.sum::<u64>() as f64).ln() + NEVER_SEEN;
        let mut values = automata.measure(vocabulary, least_spread, self.traces(), measures);
        for (values, held_out) in values.iter_mut().zip(model_scores.unwrap_or_default()) {
            let surprise = -held_out.score.worst.log_probability;
            values[0] = if held_out.has_unseen { never_seen } else { surprise.min(never_seen) };
        }

        let curve = |at: usize, shape: Shape| {
            let ranks =
                ranks(values.iter().map(|values| values[at]).zip(self.draws.iter().copied()));
            let mut evidence = curves::evidence(shape, &ranks);
            if measures[at] == Measure::ModelStep {
                let last = evidence.knots.last().map_or(0.0, |knot| knot.0).max(never_seen);
                evidence.knots.push((last, evidence.at(last)));
                evidence.slope = 0.0;
            }
            evidence
        };
        let check = |(at, measure): (usize, Measure)| {
            let evidence = curve(at, Shape::of(measure, weights.each[at], weights.common));
            Check { measure, evidence }
        };
        let checks: Vec<_> = measures.into_iter().enumerate().map(check).collect();
        let sum = |values: &[f64; 5]| {
            let evidence = checks.iter().zip(values);
            Combination::Sum
                .of(evidence.map(|(check, &value)| (check.measure, check.evidence.at(value))))
        };
        let checked = values
            .iter()
            .map(|values| Checked { score: sum(values), worst_step: (values[0], step) })
            .collect();
        // The surprise is in nats already, so its tail needs no scale of its own.
        let alone = curve(0, Shape { fixed_scale: Some(1.0), ..Shape::default() });
        (checks, alone, checked)
    }

    /// Fits the slots and their families. Returns which of the log's cases they were fitted to, and
    /// the evidence of each held case's values and waits.
    fn fit_details(&self, families: &mut Families) -> (Vec<bool>, Vec<f64>) {
        let Some(log) = self.log else { return (Vec::new(), vec![0.0; self.cases.len()]) };
        let mut fitted = vec![self.set_aside == 0; log.cases().len()];
        let kept = self.cases.iter().filter(|held| held.draws > 0);
        kept.filter_map(|held| held.case).for_each(|case| fitted[case] = true);
        let cases =
            log.cases().zip(&fitted).filter_map(|(case, &is_fitted)| is_fitted.then_some(case));
        families.slots = pdfa_core::anomaly::parts::fit_slots(log, cases);

        let of_case = |case: usize| {
            let oddities = families.slots.oddities(log.case(case), log.slots(), fitted[case]);
            oddities.map(|oddity| oddity.surprise)
        };
        let surprises =
            map_in_halves(self.cases.len(), |at| self.cases[at].case.map_or([0.0; 3], of_case));
        let quantities = self.weights.quantities;
        for (kind, offset) in [0.0, quantities, quantities].into_iter().enumerate() {
            // A slot's surprise is in nats already, so its tail needs no scale of its own.
            let shape = Shape { fixed_scale: Some(1.0), ..Shape::default() };
            let ranks = self.ranks(surprises.iter().map(|all| all[kind]));
            let curve = self.tamed(curves::evidence(shape, &ranks), ranks[0].0);
            families.details[kind] = Family { curve, offset };
        }
        let strongest =
            |&all: &[f64; 3]| families.of_surprises(all).into_iter().fold(0.0, f64::max);
        (fitted, surprises.iter().map(strongest).collect())
    }
}

/// The default rate, or 1.5 / (n + 1) rounded up if that is more. A new trace then has
/// to outrank all n, which one in n + 1 does. The rest is a margin, since the curves and the automata
/// are fitted to those same n traces.
fn stated_rate(traces: u64) -> f64 {
    let unit: u64 = if traces < 150 { 1_000 } else { 10_000 };
    ((3 * unit).div_ceil(2 * (traces + 1)) as f64 / unit as f64).max(DEFAULT_FALSE_POSITIVE_RATE)
}
