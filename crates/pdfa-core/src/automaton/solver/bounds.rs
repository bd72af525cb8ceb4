//! A figure that is known only to lie in an interval.

use serde::{Serialize, Serializer};

/// An interval that holds a figure. As JSON it is `[lower, upper]`.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bounds {
    /// The figure is at least this.
    pub lower: f64,
    /// The figure is at most this.
    pub upper: f64,
}

impl Bounds {
    /// The bounds on a figure that is known.
    pub fn exactly(figure: f64) -> Self {
        Self { lower: figure, upper: figure }
    }

    /// Whether the bounds differ by no more than rounding.
    pub fn is_exact(self) -> bool {
        self.width() <= 1e-9 * self.upper
    }

    /// The bounds that follow from two on one figure.
    pub(crate) fn and(self, other: Self) -> Self {
        let upper = self.upper.min(other.upper);
        Self { lower: self.lower.max(other.lower).min(upper), upper }
    }

    /// Wider by `slack` on each side, within 0 to `most`.
    pub(crate) fn widened(self, slack: f64, most: f64) -> Self {
        Self { lower: (self.lower - slack).max(0.0), upper: (self.upper + slack).min(most) }
    }

    /// The distance between the bounds.
    pub fn width(self) -> f64 {
        self.upper - self.lower
    }
}

impl Serialize for Bounds {
    fn serialize<S: Serializer>(&self, json: S) -> Result<S::Ok, S::Error> {
        [self.lower, self.upper].serialize(json)
    }
}
