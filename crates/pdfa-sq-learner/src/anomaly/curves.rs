//! Curves from ranks: how far out a value is among those of the training traces.

use pdfa_core::anomaly::parts::{Curve, Measure};

use super::counted::rounded;

/// Past this many traces from the top, ranks give way to an exponential tail.
const TAIL_TRACES: u64 = 10;
/// A few odd training traces make the tail of the counts so flat that a runaway loop would pass. So
/// from the first multiple of the tail's median value, its scale is at most the second.
const RUNAWAY: (f64, f64) = (3.0, 0.05);
/// The wildest of n training traces gets at most ln n plus the first number of nats. So does a new one
/// that is up to the second number of times as far out in the tail.
const WILDEST: (f64, f64) = (4.0, 1.5);
/// To outrank one of n training traces, a new one must beat its score by the first number plus the
/// second over n. Equal traces score differently, since their automata differ by one trace in n.
const TIE: (f64, f64) = (0.05, 40.0);

/// The distinct values from the largest down, each with the weight of those that reach it.
pub(crate) fn ranks(values: impl Iterator<Item = (f64, u64)>) -> Vec<(f64, u64)> {
    let mut ranks: Vec<_> = values.filter(|&(_, weight)| weight > 0).collect();
    ranks.sort_unstable_by(|a, b| b.0.total_cmp(&a.0));
    let mut reached = 0;
    for (_, weight) in &mut ranks {
        reached += *weight;
        *weight = reached;
    }
    ranks.dedup_by(|next, kept| {
        kept.1 = if next.0 == kept.0 { next.1 } else { kept.1 };
        next.0 == kept.0
    });
    ranks
}

/// The first and last of some ranks, and those that have grown by a factor, from the least value up.
fn thinned(ranks: &[(f64, u64)], growth: f64) -> Vec<(f64, u64)> {
    let mut kept: Vec<(f64, u64)> = Vec::new();
    for (at, &rank) in ranks.iter().enumerate() {
        let has_grown = kept.last().is_none_or(|last| rank.1 as f64 >= growth * last.1 as f64);
        if has_grown || at + 1 == ranks.len() {
            kept.push(rank);
        }
    }
    kept.reverse();
    kept
}

/// How a curve follows some ranks.
#[derive(Clone, Copy)]
pub(super) struct Shape {
    /// Multiplies the evidence.
    pub weight: f64,
    /// A value that this share of the traces reach is no evidence.
    pub common: f64,
    /// The least rise in the measure that is worth one unit of evidence before weighting.
    pub least_scale: f64,
    /// The rise that is worth one unit in the tail, if that is not to be fitted.
    pub fixed_scale: Option<f64>,
    /// Whether the tail steepens as [`RUNAWAY`] says.
    pub catches_runaways: bool,
}

impl Default for Shape {
    fn default() -> Self {
        Self {
            weight: 1.0,
            common: 1.0,
            least_scale: 1.0,
            fixed_scale: None,
            catches_runaways: false,
        }
    }
}

impl Shape {
    /// The shape for one of the whole trace's measures.
    pub fn of(measure: Measure, weight: f64, common: f64) -> Self {
        let least_scale = if matches!(measure, Measure::Order | Measure::Set) { 0.05 } else { 0.5 };
        let catches_runaways = measure == Measure::Counts;
        Self { weight, common, least_scale, fixed_scale: None, catches_runaways }
    }
}

/// The evidence that each value of a measure gives: the negative logarithm of the share of traces
/// that reach it. The tail is smooth, so a new trace gains nothing by just passing the largest.
pub(super) fn evidence(shape: Shape, ranks: &[(f64, u64)]) -> Curve {
    let Shape { weight, common, least_scale, .. } = shape;
    let total = ranks[ranks.len() - 1].1;
    let at_rank = |rank: u64| ranks.partition_point(|&(_, reached)| reached < rank);
    let tail = TAIL_TRACES.min(total / 2);
    let (edge, middle) = (at_rank(tail), at_rank(tail / 2));
    let mut knots: Vec<(f64, f64)> = Vec::new();
    for (value, reached) in thinned(&ranks[edge..], 1.3) {
        let value = rounded(value);
        let steepest = knots.last().map_or(0.0, |last| last.1 + (value - last.0) / least_scale);
        knots.push((value, (total as f64 / reached as f64).ln().min(steepest)));
    }
    // The median excess is not swayed by a few wild traces, as the mean is.
    let scale =
        shape.fixed_scale.unwrap_or((ranks[middle].0 - ranks[edge].0) / std::f64::consts::LN_2);
    knots.iter_mut().for_each(|knot| knot.1 = rounded(weight * (knot.1 + common.ln()).max(0.0)));
    let mut curve = Curve { knots, slope: rounded(weight / scale.max(least_scale)) };
    if shape.catches_runaways {
        let start = rounded(RUNAWAY.0 * ranks[middle].0);
        curve.knots.push((start, curve.at(start)));
        curve.slope = rounded(weight / scale.min(RUNAWAY.1 * ranks[middle].0).max(least_scale));
    }
    curve
}

/// The same curve, but flatter where it would give the `wildest` of so many training traces far more
/// evidence than its rank does. Else one odd trace in one family would hide every fault in the others.
pub(super) fn tamed(mut curve: Curve, wildest: f64, traces: u64) -> Curve {
    let most = (traces as f64).ln() + WILDEST.0;
    if let Some(&(edge, evidence)) = curve.knots.last()
        && curve.at(wildest) > most
        && evidence < most - 1.0
    {
        let bend = edge + (most - 1.0 - evidence) / curve.slope;
        let knots = [(bend, most - 1.0), (edge + WILDEST.1 * (wildest - edge), most)];
        curve.knots.extend(knots.map(|(x, y)| (rounded(x), rounded(y))));
    }
    curve
}

/// The p-value of each score, as evidence. If k of n traces reach the score it is (k + 1) / (n + 1),
/// and past them all it falls slowly, so that traces can still be ranked.
pub(super) fn calibration(ranks: &[(f64, u64)]) -> Curve {
    let total = ranks[ranks.len() - 1].1 as f64 + 1.0;
    let tie = TIE.0 + TIE.1 / total;
    let knot = |(score, reached): (f64, u64)| (score + tie, (total / (reached as f64 + 1.0)).ln());
    let excesses = std::iter::successors(Some(1.0), |&excess: &f64| Some(2.0 * excess)).take(24);
    let beyond =
        excesses.map(|excess| (ranks[0].0 + tie + excess - 1.0, (total * excess).ln() + 1e-6));
    let knots = thinned(ranks, 1.05).into_iter().map(knot).chain(beyond);
    Curve { knots: knots.map(|(x, y)| (rounded(x), rounded(y))).collect(), slope: 0.0 }
}
