//! How unlikely a normal trace's least likely step can be.

/// A quantile is read from the traces only if this many lie beyond it.
const TAIL_TRACES: u64 = 5;
/// Keeps a step that is exactly at a quantile on the normal side, whatever the rounding.
const SLACK: f64 = 1e-6;

/// Rising rates, each with the log-probability that this share of traces has a step below.
#[derive(Clone, Debug, PartialEq)]
pub(super) struct Thresholds(pub Vec<(f64, f64)>);

impl Thresholds {
    /// The traces that a model has not seen show how far normal traces stray. But many traces share
    /// one worst step, and a threshold from another model could fall just above it, so the lower
    /// of the two models' quantiles counts.
    pub fn calibrate(unseen: Vec<(f64, u64)>, seen: Vec<(f64, u64)>) -> Option<Self> {
        let (unseen, seen) = (Quantiles::new(unseen)?, Quantiles::new(seen)?);
        let rates =
            [1e5, 1e4, 1e3, 1e2, 1e1].map(|scale| [1.0, 2.0, 5.0].map(|digit| digit / scale));
        let point = |&rate: &f64| {
            let threshold = unseen.at(rate).min(seen.at(rate)) - SLACK;
            (rate, (threshold * 1e4).floor() / 1e4)
        };
        Some(Self(rates.as_flattened().iter().map(point).collect()))
    }

    /// The threshold for a positive rate, interpolated in the rate's logarithm.
    pub fn at(&self, rate: f64) -> f64 {
        let (below, above) = self.0.split_at(self.0.partition_point(|point| point.0 <= rate));
        match (below.last(), above.first()) {
            (Some(low), Some(high)) => {
                low.1 + (high.1 - low.1) * (rate / low.0).ln() / (high.0 / low.0).ln()
            }
            (Some(last), None) => last.1,
            (None, Some(first)) => first.1 + (rate / first.0).ln(),
            (None, None) => f64::NEG_INFINITY,
        }
    }
}

struct Quantiles {
    /// Rising log-probabilities, each with the number of traces up to and including it.
    ranked: Vec<(f64, u64)>,
    traces: u64,
}

impl Quantiles {
    fn new(mut ranked: Vec<(f64, u64)>) -> Option<Self> {
        ranked.retain(|&(step, count)| step.is_finite() && count > 0);
        ranked.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut traces = 0;
        for (_, count) in &mut ranked {
            traces += *count;
            *count = traces;
        }
        (traces > 0).then_some(Self { ranked, traces })
    }

    /// The step with this many traces before it.
    fn ranked(&self, rank: u64) -> f64 {
        let rank = rank.min(self.traces - 1);
        self.ranked[self.ranked.partition_point(|&(_, up_to)| up_to <= rank)].0
    }

    /// Past the last few traces, the tail is taken to be exponential. Its scale is at least a nat,
    /// as it is for a model whose small probabilities are right.
    fn at(&self, rate: f64) -> f64 {
        let tail = TAIL_TRACES.min(self.traces.div_ceil(2));
        let beyond = rate * self.traces as f64;
        if beyond >= tail as f64 {
            return self.ranked(beyond as u64);
        }
        let edge = self.ranked(tail);
        let scale = (0..tail).map(|rank| edge - self.ranked(rank)).sum::<f64>() / tail as f64;
        edge + scale.max(1.0) * (beyond / tail as f64).ln()
    }
}
