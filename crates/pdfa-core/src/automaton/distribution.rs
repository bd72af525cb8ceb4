//! Next-symbol distributions.

use rand::{Rng, RngExt};

use crate::{Outcome, Symbol};

/// A probability distribution over the symbols and stopping. Only its support is stored.
#[derive(Clone, Debug, PartialEq)]
pub struct Distribution {
    stop: f64,
    next: Vec<(Symbol, f64)>,
}

impl Distribution {
    /// The distribution proportional to these weights, or `None` if they are all 0. A symbol that
    /// comes twice gets the sum of its weights.
    ///
    /// # Panics
    /// If a weight is negative, or the total is not finite.
    pub fn from_weights(stop: f64, next: impl IntoIterator<Item = (Symbol, f64)>) -> Option<Self> {
        let mut next: Vec<_> = next.into_iter().collect();
        let total = stop + next.iter().map(|entry| entry.1).sum::<f64>();
        assert!(
            total.is_finite() && stop >= 0.0 && next.iter().all(|entry| entry.1 >= 0.0),
            "weights must be finite and not negative"
        );
        (total > 0.0).then(|| {
            next.iter_mut().for_each(|entry| entry.1 /= total);
            Self::tidy(stop / total, next)
        })
    }

    /// The distribution with exactly these probabilities, or `None` unless they are distinct
    /// symbols' probabilities that sum to 1 within 1e-6.
    pub fn from_probabilities(stop: f64, mut next: Vec<(Symbol, f64)>) -> Option<Self> {
        next.sort_by_key(|entry| entry.0);
        let total = stop + next.iter().map(|entry| entry.1).sum::<f64>();
        let valid = stop >= 0.0
            && next.iter().all(|entry| entry.1 >= 0.0)
            && next.windows(2).all(|pair| pair[0].0 != pair[1].0)
            && (total - 1.0).abs() <= crate::automaton::builder::SUM_TOLERANCE;
        valid.then(|| Self::tidy(stop, next))
    }

    /// Sorts the entries, drops zeros and adds up repeats.
    pub(crate) fn tidy(stop: f64, mut next: Vec<(Symbol, f64)>) -> Self {
        next.retain(|entry| entry.1 > 0.0);
        next.sort_by_key(|entry| entry.0);
        next.dedup_by(|later, earlier| {
            let repeat = later.0 == earlier.0;
            if repeat {
                earlier.1 += later.1;
            }
            repeat
        });
        Self { stop: stop.abs(), next }
    }

    /// The probability of stopping.
    pub fn stop(&self) -> f64 {
        self.stop
    }

    /// The symbols with a positive probability, in alphabet order.
    pub fn next(&self) -> &[(Symbol, f64)] {
        &self.next
    }

    /// Where a symbol stands in [`next`](Self::next), if its probability is positive.
    #[inline]
    pub fn position(&self, symbol: Symbol) -> Option<usize> {
        self.next.binary_search_by_key(&symbol, |entry| entry.0).ok()
    }

    /// The probability of an outcome.
    pub fn probability(&self, outcome: Outcome) -> f64 {
        match outcome {
            Outcome::Stop => self.stop,
            Outcome::Symbol(symbol) => self.position(symbol).map_or(0.0, |at| self.next[at].1),
        }
    }

    /// The outcomes with a positive probability: stopping first, then in alphabet order.
    pub fn outcomes(&self) -> impl Iterator<Item = (Outcome, f64)> + Clone {
        let stop = (self.stop > 0.0).then_some((Outcome::Stop, self.stop));
        stop.into_iter().chain(self.next.iter().map(|&(symbol, p)| (Outcome::Symbol(symbol), p)))
    }

    /// The outcomes from likeliest to least likely, with ties in the order of
    /// [`outcomes`](Self::outcomes).
    pub fn ranked(&self) -> Vec<(Outcome, f64)> {
        let mut ranked: Vec<_> = self.outcomes().collect();
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked
    }

    /// Like [`from_weights`](Self::from_weights), with stopping as an entry among the others.
    pub fn from_outcomes(weights: impl IntoIterator<Item = (Outcome, f64)>) -> Option<Self> {
        let (mut stop, mut next) = (0.0, Vec::new());
        for (outcome, weight) in weights {
            match outcome {
                Outcome::Stop => stop += weight,
                Outcome::Symbol(symbol) => next.push((symbol, weight)),
            }
        }
        Self::from_weights(stop, next)
    }

    /// The sum of the absolute differences between two distributions, from 0 to 2.
    pub fn l1(&self, other: &Self) -> f64 {
        let (mut left, mut right) = (self.next(), other.next());
        let mut total = (self.stop - other.stop).abs();
        while let ([(a, p), left_rest @ ..], [(b, q), right_rest @ ..]) = (left, right) {
            let (p, q) = (if a <= b { *p } else { 0.0 }, if b <= a { *q } else { 0.0 });
            total += (p - q).abs();
            left = if a <= b { left_rest } else { left };
            right = if b <= a { right_rest } else { right };
        }
        total + left.iter().chain(right).map(|entry| entry.1).sum::<f64>()
    }

    /// One random outcome, in time linear in the support. [`Sampler`](crate::Sampler) is faster
    /// for many draws.
    pub fn draw(&self, random: &mut impl Rng) -> Outcome {
        let mut left: f64 = random.random();
        let mut drawn = Outcome::Stop;
        for (outcome, probability) in self.outcomes() {
            drawn = outcome;
            left -= probability;
            if left < 0.0 {
                break;
            }
        }
        drawn
    }
}
