//! Rising functions that turn a measure of surprise into evidence.

use serde::{Deserialize, Serialize};

/// A rising, piecewise linear function. Its values are *evidence*: the negative logarithm of the
/// share of normal traces that reach the argument. It is 0 before its first knot.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct Curve {
    /// The corners, from left to right. Two at one place make a jump.
    pub knots: Vec<(f64, f64)>,
    /// The slope past the last knot.
    pub slope: f64,
}

impl Curve {
    /// The value at `x`, which may be infinite.
    #[inline]
    pub fn at(&self, x: f64) -> f64 {
        let (before, after) = self.knots.split_at(self.knots.partition_point(|knot| knot.0 <= x));
        match (before.last(), after.first()) {
            (None, _) => 0.0,
            (Some(low), Some(high)) => low.1 + (high.1 - low.1) * (x - low.0) / (high.0 - low.0),
            (Some(last), None) if self.slope == 0.0 => last.1,
            (Some(last), None) => last.1 + self.slope * (x - last.0),
        }
    }

    /// Whether it never falls, and is never negative.
    pub(super) fn rises(&self) -> bool {
        self.slope >= 0.0
            && self.knots.first().is_none_or(|first| first.1 >= 0.0)
            && self.knots.is_sorted_by(|a, b| a.0 <= b.0 && a.1 <= b.1)
    }
}
