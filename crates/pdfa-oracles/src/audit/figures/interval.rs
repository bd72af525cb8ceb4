//! Means and ratios of draws, with a confidence interval.

use crate::audit::Probability;

/// The normal quantile for an interval that covers 95 times in 100.
const Z: f64 = 1.959_964;

/// Fewer draws than this, or a smaller effective sample size, give no estimate.
pub(super) const LEAST_DRAWS: f64 = 10.0;

/// An estimate, and the two ends of its interval.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub value: f64,
    pub interval: [f64; 2],
}

/// What one draw counts for.
#[derive(Clone, Copy)]
pub(super) struct Weights {
    /// For the answer that is being estimated.
    pub inside: f64,
    /// For all answers, that one included.
    pub known: f64,
    /// The most that it may count for besides, for any answer.
    pub unknown: f64,
}

/// How many draws of equal weight are as good as draws with these weights, by Kish's formula.
pub fn effective_size(weights: impl Iterator<Item = f64> + Clone) -> f64 {
    let total: f64 = weights.clone().sum();
    if total > 0.0 {
        weights.map(|weight| (weight / total).powi(2)).sum::<f64>().recip()
    } else {
        0.0
    }
}

impl Estimate {
    /// The mean of draws from 0 to 1. Each has a known part, and the most that it may have besides.
    pub fn mean(draws: impl Iterator<Item = (f64, f64)>) -> Option<Self> {
        let (mut count, mut informative, mut unknown, mut sum, mut squares) =
            (0.0, 0.0, 0.0, 0.0, 0.0);
        for (value, more) in draws {
            (count, unknown) = (count + 1.0, unknown + more);
            (sum, squares) = (sum + value, squares + value * value);
            informative += f64::from(value >= more);
        }
        (informative >= LEAST_DRAWS).then(|| Self::from_sums(count, unknown, [sum, squares]))
    }

    /// The share of the draws' weight that is inside. The interval rests on their own spread, and
    /// allows for values that a sample of `count` equal draws could have missed.
    pub fn ratio(draws: &[Weights], count: f64) -> Option<Self> {
        let sum = |part: fn(&Weights) -> f64| draws.iter().map(part).sum::<f64>();
        let (inside, known, unknown) =
            (sum(|it| it.inside), sum(|it| it.known), sum(|it| it.unknown));
        if known <= 0.0 {
            return None;
        }
        let (least, total) = (inside / (known + unknown), known + unknown);
        let errors =
            draws.iter().map(|draw| (draw.inside - least * (draw.known + draw.unknown)) / total);
        let variance: f64 = errors.map(|error| error * error).sum();
        // The sums that `count` equal draws would have, if their mean had that variance.
        let sums = [count * least, count * (least * least + count * variance)];
        Some(Self {
            value: inside / known,
            ..Self::from_sums(count, count * unknown / total, sums)
        })
    }

    /// The mean of `count` draws from 0 to 1, from the sums of their known parts and of those parts'
    /// squares. Their other parts come to at most `unknown`.
    ///
    /// The end towards one half is Wilson's. His other end is too bold after one or two hits, so that
    /// is Agresti and Coull's. Both allow for rare values that have not come up.
    pub fn from_sums(count: f64, unknown: f64, [sum, squares]: [f64; 2]) -> Self {
        let end = |ones: f64, sign: f64| {
            let (sum, squares, padded) = (sum + ones, squares + ones, count + Z * Z);
            let middle = (sum + Z * Z / 2.0) / padded;
            let variance = match (middle - 0.5) * sign < 0.0 {
                true => (squares - sum * sum / count + Z * Z / 4.0) / padded,
                false => (squares + Z * Z / 2.0) / padded - middle * middle,
            };
            (middle + sign * Z * (variance.max(0.0) / padded).sqrt()).clamp(0.0, 1.0)
        };
        let interval = [end(0.0, -1.0), end(unknown, 1.0)];
        Self { value: sum / count, interval }
    }

    /// These bounds, with this as their estimate.
    pub fn within(self, bounds: Probability) -> Probability {
        bounds.drawn(self.value, self.interval)
    }

    pub fn scaled(self, base: f64, scale: f64) -> Self {
        Self { value: base + scale * self.value, interval: self.interval.map(|x| base + scale * x) }
    }
}
