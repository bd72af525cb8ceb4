//! Distances by random draws, for models that are too large and unlike to run side by side.
//!
//! Over draws x from A, the mean of 2 · max(0, 1 − B(x)/A(x)) is an unbiased estimate of the L1
//! distance, and the mean of ln(A(x)/B(x)) is one of KL(A ‖ B).

use super::comparison::{Comparison, LIKELIEST_EDGES};
use super::l1::Effort;
use super::product::aligned;
use crate::analysis::Bounds;
use crate::characters::TextScorer;
use crate::job::checkpoint;
use crate::{Pdfa, Sampler, Scorer, Symbol, seeded};

/// An interval on L1 that is wider than this is worth a try at bounds.
const WIDE: f64 = 0.05;
/// The chance that an interval misses.
const DELTA: f64 = 0.05;
/// About how many symbols and ends all the draws together may have.
const SYMBOLS: usize = 1_000_000;
/// The fewest draws, and the most.
const DRAWS: (usize, usize) = (30, 50_000);
const MAX_LENGTH: usize = SYMBOLS / DRAWS.0;

/// A figure from random draws.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Estimate {
    /// The estimate.
    pub value: f64,
    /// An interval at 95% confidence.
    pub interval: [f64; 2],
    /// The number of draws. With none, the interval always holds and the estimate is its middle.
    pub draws: usize,
    /// The draws that were judged by a prefix.
    pub cut_draws: usize,
}

impl Estimate {
    /// The L1 distance between A and B, from independent draws of A. Each is ln(B(x)/A(x)), and
    /// whether x is only a prefix. Those can only make the estimate too low, so twice their share
    /// is added to the interval, which is Maurer and Pontil's empirical Bernstein bound.
    pub fn l1_from_draws(draws: impl IntoIterator<Item = (f64, bool)>) -> Self {
        let mut cut_draws = 0;
        let (draws, value, variance) = moments(draws.into_iter().map(|(log_ratio, is_cut)| {
            cut_draws += usize::from(is_cut && log_ratio.is_finite());
            2.0 * (1.0 - log_ratio.min(0.0).exp())
        }));
        if draws < 2 {
            return Self::certain(Bounds { lower: 0.0, upper: 2.0 });
        }
        let (n, log) = (draws as f64, (4.0 / DELTA).ln());
        let radius = (2.0 * variance * log / n).sqrt() + 2.0 * 7.0 * log / (3.0 * (n - 1.0));
        let upper = value + radius + 2.0 * cut_draws as f64 / n;
        Self { value, interval: [(value - radius).max(0.0), upper.min(2.0)], draws, cut_draws }
    }

    /// KL(A ‖ B) from such draws, unless one is only a prefix. The interval is the normal
    /// approximation's, and cannot allow for a rare trace that B lacks.
    pub(super) fn kl_from_draws(draws: &[(f64, bool)]) -> Option<Self> {
        if draws.iter().any(|draw| draw.0 == f64::NEG_INFINITY) {
            return Some(Self::certain(Bounds::exactly(f64::INFINITY)));
        }
        let (count, mean, variance) = moments(draws.iter().map(|draw| -draw.0));
        let radius = 1.96 * (variance / count as f64).sqrt();
        let [value, low, high] = [mean, mean - radius, mean + radius].map(|kl| kl.max(0.0));
        let estimate = Self { value, interval: [low, high], draws: count, cut_draws: 0 };
        draws.iter().all(|draw| !draw.1).then_some(estimate)
    }

    pub(super) fn certain(Bounds { lower, upper }: Bounds) -> Self {
        Self { value: lower.midpoint(upper), interval: [lower, upper], draws: 0, cut_draws: 0 }
    }
}

/// The number of some values, their mean and their sample variance.
fn moments(values: impl Iterator<Item = f64>) -> (usize, f64, f64) {
    let (count, sum, squares) = values.fold((0, 0.0, 0.0), |(count, sum, squares), value| {
        (count + 1, sum + value, squares + value * value)
    });
    let mean = sum / count as f64;
    (count, mean, f64::max(squares - sum * mean, 0.0) / (count as f64 - 1.0))
}

/// The L1 distance between two models, whose symbols are matched by name, in about a second at most.
/// Where draws from `first` say little, as when they are long or endless, it gives bounds instead.
pub fn estimate_l1(first: &Pdfa, second: &Pdfa, seed: u64) -> Estimate {
    let second = &aligned(first, second);
    if are_equal(first, second) {
        return Estimate::certain(Bounds::default());
    }
    let drawn = Estimate::l1_from_draws(draw_traces(first, second, seed));
    let width = drawn.interval[1] - drawn.interval[0];
    if drawn.cut_draws == 0 && width < WIDE {
        return drawn;
    }
    let effort = Effort { width: WIDE / 100.0, steps: LIKELIEST_EDGES as u64 };
    let bounds =
        Comparison::within(first, second, LIKELIEST_EDGES).and_then(|pair| pair.l1(effort));
    bounds.ok().filter(|bounds| bounds.width() < width).map_or(drawn, Estimate::certain)
}

/// Whether two models are seen to be the same up to rounding, in time linear in their size.
pub(super) fn are_equal(first: &Pdfa, second: &Pdfa) -> bool {
    let most_edges = 1_000 + 8 * (first.transition_count() + second.transition_count());
    let whole = Comparison::whole([first, second], most_edges).ok().flatten();
    whole.is_some_and(|pair| pair.followed_nodes().all(|node| pair.differing(node).count() == 0))
}

/// Draws from `first`, as [`Estimate::l1_from_draws`] takes them. The models must be [`aligned`].
pub(super) fn draw_traces(first: &Pdfa, second: &Pdfa, seed: u64) -> Vec<(f64, bool)> {
    let scorers = [first, second].map(Scorer::new);
    draw(first, SYMBOLS, seed, |trace, ends| {
        scorers.each_ref().map(|scorer| scorer.steps(trace).take(trace.len() + ends).sum())
    })
}

/// The same for the distributions of texts, whose bytes take far longer to score.
pub(super) fn draw_texts(first: &Pdfa, second: &Pdfa, seed: u64) -> Vec<(f64, bool)> {
    let scorers = [first, second].map(TextScorer::new);
    draw(first, SYMBOLS / 10, seed, |trace, ends| {
        let text = first.text(trace);
        scorers.each_ref().map(|scorer| scorer.steps(&text).iter().take(text.len() + ends).sum())
    })
}

/// `score` gives a trace's log-probability under both models, with its one end or with none.
fn draw(
    model: &Pdfa,
    symbols: usize,
    seed: u64,
    score: impl Fn(&[Symbol], usize) -> [f64; 2],
) -> Vec<(f64, bool)> {
    let (sampler, mut random, mut trace) = (Sampler::new(model), seeded(seed), Vec::new());
    // The model may have been made by draws with this very seed, and these must be fresh.
    random.set_stream(1);
    // The number of draws comes from other draws, so it does not bias them.
    let (mut pilots, mut length) = (0, 0);
    while length < symbols / 50 {
        _ = sampler.draw(&mut random, MAX_LENGTH, &mut trace);
        (pilots, length) = (pilots + 1, length + trace.len() + 1);
    }
    let one = |_| {
        checkpoint();
        let is_cut = sampler.draw(&mut random, MAX_LENGTH, &mut trace).is_err();
        let [own, other] = score(&trace, usize::from(!is_cut));
        (other - own, is_cut)
    };
    (0..(symbols * pilots / length).clamp(DRAWS.0, DRAWS.1)).map(one).collect()
}
