//! The interpolated Kneser-Ney n-gram model: the baseline for learning from traces.

use std::collections::HashMap;

use pdfa_core::{Sample, Symbol};

/// Stands before every trace, as often as a context needs.
const START: u32 = u32::MAX;
const END: u32 = u32::MAX - 1;

/// The n-grams of one length.
#[derive(Clone, Debug, Default)]
struct Order {
    /// The count of each n-gram. Below the top order, the number of symbols seen before it.
    counts: HashMap<Box<[u32]>, f64>,
    /// For each context, the sum of its n-grams' counts, and their number.
    contexts: HashMap<Box<[u32]>, (f64, f64)>,
    discount: f64,
}

/// An n-gram model over a sample's alphabet, with one discount for each order.
#[derive(Clone, Debug)]
pub struct KneserNey {
    /// From the unigrams up.
    orders: Vec<Order>,
    uniform: f64,
}

impl KneserNey {
    /// The model with contexts of `order - 1` symbols. Each order's discount is Ney's estimate
    /// n₁ / (n₁ + 2n₂), from its numbers of n-grams with the counts 1 and 2. Panics if `order` is 0.
    pub fn new(sample: &Sample, order: usize) -> Self {
        assert!(order > 0, "an n-gram has at least one symbol");
        let mut orders = vec![Order::default(); order];
        for (trace, count) in sample.iter() {
            for gram in padded(trace, order).windows(order) {
                *orders[order - 1].counts.entry(gram.into()).or_default() += count as f64;
            }
        }
        for longer in (1..order).rev() {
            let (below, above) = orders.split_at_mut(longer);
            for gram in above[0].counts.keys() {
                *below[longer - 1].counts.entry(gram[1..].into()).or_default() += 1.0;
            }
        }
        for Order { counts, contexts, discount } in &mut orders {
            for (gram, count) in counts.iter() {
                let (total, kinds) = contexts.entry(gram[..gram.len() - 1].into()).or_default();
                (*total, *kinds) = (*total + count, *kinds + 1.0);
            }
            let seen = |times| counts.values().filter(|&&count| count == times).count() as f64;
            let (once, twice) = (seen(1.0), seen(2.0));
            *discount = if once > 0.0 && twice > 0.0 { once / (once + 2.0 * twice) } else { 0.5 };
        }
        Self { orders, uniform: 1.0 / (sample.alphabet().len() + 1) as f64 }
    }

    /// The same model with this discount, between 0 and 1, at every order.
    pub fn with_discount(mut self, discount: f64) -> Self {
        self.orders.iter_mut().for_each(|order| order.discount = discount);
        self
    }

    /// The natural logarithm of the probability of a trace over the sample's alphabet.
    pub fn log_probability(&self, trace: &[Symbol]) -> f64 {
        let order = self.orders.len();
        padded(trace, order).windows(order).map(|gram| self.probability(gram).ln()).sum()
    }

    /// The probability of an n-gram's last symbol after the others.
    fn probability(&self, gram: &[u32]) -> f64 {
        let mut probability = self.uniform;
        for (context_length, order) in self.orders.iter().enumerate() {
            let gram = &gram[gram.len() - 1 - context_length..];
            let Some((total, kinds)) = order.contexts.get(&gram[..context_length]) else { break };
            let kept = order.counts.get(gram).map_or(0.0, |count| count - order.discount);
            probability = (kept + order.discount * kinds * probability) / total;
        }
        probability
    }
}

fn padded(trace: &[Symbol], order: usize) -> Vec<u32> {
    let symbols = trace.iter().map(|symbol| symbol.index() as u32);
    std::iter::repeat_n(START, order - 1).chain(symbols).chain([END]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn sample() -> Sample {
        Sample::from_traces(["a b", "a b", "b"].map(str::split_whitespace)).unwrap()
    }

    #[test]
    fn a_bigram_model_agrees_with_the_formula() {
        // One symbol comes before a, two come before b, and one before the end.
        let unigram = |continuations: f64| (continuations - 0.5 + 0.5 * 3.0 / 3.0) / 4.0;
        let b_first = (1.0 - 0.5 + 0.5 * 2.0 * unigram(2.0)) / 3.0;
        let end_after_b = (3.0 - 0.5 + 0.5 * unigram(1.0)) / 3.0;
        let model = KneserNey::new(&sample(), 2).with_discount(0.5);
        let probability = model.log_probability(&[Symbol::new(1)]).exp();
        assert!((probability - b_first * end_after_b).abs() < 1e-12);
    }

    #[test]
    fn every_context_sums_to_one() {
        let model = KneserNey::new(&sample(), 3);
        for context in [[START, START], [START, 0], [0, 1], [1, 1], [1, 0]] {
            let next = [0, 1, END].map(|next| model.probability(&[context[0], context[1], next]));
            assert!((next.iter().sum::<f64>() - 1.0).abs() < 1e-12);
        }
    }
}
