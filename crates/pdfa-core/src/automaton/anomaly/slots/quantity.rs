//! A slot that holds amounts or waits, of which only the large ones surprise.

use std::f64::consts::LN_2;
use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// Past this many values from the top, an exponential tail is fitted.
const TAIL: usize = 10;
/// In the tail, one nat of surprise takes at least this rise in a value's logarithm. So ten times
/// the largest value of training is 7.7 nats more surprising than that value.
const LEAST_SCALE: f64 = 0.3;
/// However alike the training values were, up to this many times their median is no surprise,
const ORDINARY: f64 = 2.0;
/// and from there one nat takes at least this rise in the logarithm.
const STEEPEST: f64 = 0.1;
/// The usual range leaves out this share at each end.
const UNUSUAL_SHARE: f64 = 0.025;

/// How large the values of a slot were in training.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Quantity {
    count: u64,
    /// The least difference that means anything, such as a clock's tick. It is added to a value
    /// before the logarithm is taken, so that 0 has one.
    resolution: f64,
    /// The range of 95% of the values.
    usual: (f64, f64),
    /// Ranks from 1, each with its value: the largest eleven, then ranks that about double, and
    /// last the median.
    ranked: Vec<(u64, f64)>,
}

impl Quantity {
    /// The fewest values that make a quantity.
    pub const MIN_VALUES: usize = 30;

    /// Sums up some values, in time linear in their number. `None` if they are too few.
    pub fn new(values: &mut [f64], resolution: f64) -> Option<Self> {
        let count = Some(values.len()).filter(|&count| count >= Self::MIN_VALUES)?;
        let at_rank = |values: &mut [f64], rank: usize| {
            *values.select_nth_unstable_by(rank - 1, |a, b| b.total_cmp(a)).1
        };
        let beyond = (UNUSUAL_SHARE * count as f64) as usize;
        let usual = (at_rank(values, count - beyond), at_rank(values, beyond + 1));
        let halves = std::iter::successors(Some(count / 2), |rank| Some(rank / 2));
        let ranks = halves.take_while(|&rank| rank > TAIL + 1).chain((1..=TAIL + 1).rev());
        let (mut ranked, mut larger) = (Vec::new(), count);
        for rank in ranks {
            ranked.push((rank as u64, at_rank(&mut values[..larger], rank)));
            larger = rank;
        }
        ranked.reverse();
        Some(Self { count: count as u64, resolution, usual, ranked })
    }

    pub(super) fn usual(&self) -> RangeInclusive<f64> {
        self.usual.0..=self.usual.1
    }

    /// The surprise of a value, in nats: about the negative logarithm of the share of values that
    /// reach it. `is_own` leaves it out of the training values.
    #[inline]
    pub(super) fn surprise(&self, value: f64, is_own: bool) -> f64 {
        let median = self.ranked[self.ranked.len() - 1].1;
        let excess = (value + self.resolution) / (ORDINARY * (median.max(0.0) + self.resolution));
        if excess <= 1.0 {
            return 0.0;
        }
        self.rarity(value, is_own).min(excess.ln() / STEEPEST)
    }

    fn rarity(&self, value: f64, is_own: bool) -> f64 {
        let level = |value: f64| (value.max(0.0) + self.resolution).ln();
        let others = (self.count - u64::from(is_own)) as f64;
        let largest = |rank: usize| {
            let is_displaced = is_own && self.ranked[rank - 1].1 <= value;
            self.ranked[rank - 1 + usize::from(is_displaced)].1
        };
        let by_rank = if value > largest(1) {
            others.ln() + (level(value) - level(largest(1))) / LEAST_SCALE
        } else {
            // The value is above the median, so some rank has a smaller one.
            let below = self.ranked.partition_point(|knot| knot.1 >= value);
            let (high, low) = (self.ranked[below - 1], self.ranked[below]);
            let between = (high.1 - value) / (high.1 - low.1) * (low.0 - high.0 - 1) as f64;
            (others / (high.0 as f64 + between + f64::from(!is_own))).ln()
        };
        if value <= largest(TAIL) {
            return by_rank;
        }
        // A few faults in training would hide one another by their ranks, but they do not sway a
        // tail that is fitted by its median.
        let edge = level(largest(TAIL));
        let scale = ((level(largest(TAIL / 2)) - edge) / LN_2).max(LEAST_SCALE);
        by_rank.max((others / TAIL as f64).ln() + (level(value) - edge) / scale)
    }

    pub(super) fn is_valid(&self) -> bool {
        self.count >= Self::MIN_VALUES as u64
            && self.resolution > 0.0
            && self.ranked.len() > TAIL
            && self.ranked.is_sorted_by(|a, b| a.0 < b.0 && a.1 >= b.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_training_value_is_judged_as_the_others_would_judge_it() {
        let values: Vec<f64> = (1..=200).map(|rank| 1e4 / f64::from(rank).powf(1.5)).collect();
        let all = Quantity::new(&mut values.clone(), 1.0).unwrap();
        for (at, &value) in values.iter().enumerate().take(TAIL) {
            let mut others = [&values[..at], &values[at + 1..]].concat();
            let as_new = Quantity::new(&mut others, 1.0).unwrap().surprise(value, false);
            assert!((all.surprise(value, true) - as_new).abs() < 1e-9, "rank {at}");
        }
    }
}
