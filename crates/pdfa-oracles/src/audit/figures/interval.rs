//! The mean of draws, with a confidence interval.

use crate::audit::Probability;

/// The normal quantile for an interval that covers 95 times in 100.
const Z: f64 = 1.959_964;

/// An estimate, and the two ends of its interval.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub value: f64,
    pub interval: [f64; 2],
}

impl Estimate {
    /// The mean of draws from 0 to 1, of which `None` may be anything and is guessed to be `guess`.
    pub fn mean(draws: impl Iterator<Item = Option<f64>>, guess: f64) -> Option<Self> {
        let (mut count, mut unknown, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
        for draw in draws {
            let value = draw.unwrap_or(0.0);
            (count, unknown) = (count + 1.0, unknown + f64::from(draw.is_none()));
            (sum, squares) = (sum + value, squares + value * value);
        }
        (count > unknown).then(|| Self::from_sums(count, unknown, [sum, squares], guess))
    }

    /// The same, from the sums of the known draws and of their squares.
    ///
    /// The end towards one half is Wilson's. His other end is too bold after one or two hits, so that
    /// is Agresti and Coull's. Both allow for rare values that have not come up.
    pub fn from_sums(count: f64, unknown: f64, [sum, squares]: [f64; 2], guess: f64) -> Self {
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
        Self { value: (sum + guess * unknown) / count, interval }
    }

    /// These bounds, with this as their estimate.
    pub fn within(self, bounds: Probability) -> Probability {
        bounds.drawn(self.value, self.interval)
    }

    pub fn scaled(self, base: f64, scale: f64) -> Self {
        Self { value: base + scale * self.value, interval: self.interval.map(|x| base + scale * x) }
    }
}
