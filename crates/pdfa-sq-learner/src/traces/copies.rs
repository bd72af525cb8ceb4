//! Telling copies of a trace from independent draws of it.

use pdfa_core::{Sample, Scorer};

use super::QuickFit;

/// For each distinct trace of a sample, how many independent draws its count stands for.
pub fn independent_draws(sample: &Sample) -> Vec<u64> {
    let counts: Vec<u64> = sample.iter().map(|(_, count)| count).collect();
    let singles = counts.iter().filter(|&&count| count == 1).count();
    if counts.len() < 100 || 2 * singles > counts.len() {
        return counts;
    }
    let mut draws = vec![1; counts.len()];
    for _ in 0..4 {
        let model = QuickFit::default().fit(sample, &draws);
        let (scorer, total) = (Scorer::new(&model), draws.iter().sum::<u64>() as f64);
        let expected = |(trace, _)| total * scorer.log_probability(trace).exp();
        let expected: Vec<f64> = sample.iter().map(expected).collect();
        let rare = counts.iter().zip(&expected).filter(|(_, expected)| **expected < 0.05);
        let (sum, rare) = rare.fold((0.0, 0.0), |(sum, n), (&c, _)| (sum + c as f64, n + 1.0));
        if rare < 30.0 || sum < 1.25 * rare {
            return counts;
        }
        for ((draws, &count), expected) in draws.iter_mut().zip(&counts).zip(expected) {
            *draws = (count as f64 * rare / sum).min(1.0 + 30.0 * expected).round().max(1.0) as u64;
        }
    }
    draws
}
