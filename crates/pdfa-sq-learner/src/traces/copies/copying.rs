//! How often a draw is copied, and so how many draws lie behind a count.

use pdfa_core::Sample;

use crate::traces::constants::*;

/// How often a draw comes: the counts of the rare traces, in rising order.
pub(super) struct Copying {
    counts: Vec<u64>,
    /// The sum of the counts up to each, and of their squares.
    sums: Vec<(f64, f64)>,
}

impl Copying {
    /// `None` unless the rare traces clearly come more than once.
    pub fn of(sample: &Sample, expected: &[f64]) -> Option<Self> {
        let rare = sample
            .iter()
            .zip(expected)
            .filter(|(_, expected)| MAX_UNDERESTIMATE * **expected < 1.0);
        let mut counts: Vec<u64> = rare.map(|((_, count), _)| count).collect();
        counts.sort_unstable();
        let sums = counts.iter().map(|&count| count as f64).scan((0.0, 0.0), |sums, count| {
            *sums = (sums.0 + count, sums.1 + count * count);
            Some(*sums)
        });
        let (sums, traces): (Vec<_>, _) = (sums.collect(), counts.len());
        let mean = sums.last()?.0 / traces as f64;
        let enough = if counts[traces / 2] > 1 { MIN_RARE_TRACES } else { MANY_RARE_TRACES };
        let is_clear = traces >= enough && mean > MIN_COPY_RATE + 1.0 / (traces as f64).sqrt();
        is_clear.then_some(Self { counts, sums })
    }

    /// The draws behind a count, where a model expects so many.
    pub fn draws(&self, count: u64, expected: f64) -> f64 {
        // None of its draws can have come more often than the trace did.
        let possible = self.counts.partition_point(|&copies| copies <= count);
        let Some(&(sum, squares)) = self.sums[..possible].last() else { return 1.0 };
        let mean = sum / possible as f64;
        // The variance over the mean: 0 if all draws are copied alike, and large with bursts.
        let dispersion = (squares / sum - mean).max(0.0);
        // The posterior mean, under an exponential prior whose mean is what the model expects.
        // The more the copying varies, the less the count says, and the more the model does.
        (count as f64 + dispersion) / (mean + dispersion / expected.max(f64::MIN_POSITIVE))
    }
}
