//! The learner from traces, beside the Kneser-Ney baseline.

use pdfa_bench::kneser_ney::KneserNey;
use pdfa_core::{Sample, Scorer, Symbol, seeded};
use pdfa_sq_learner::traces::{Config, learn};
use rand::RngExt;

type Names = Vec<String>;

/// Sentences that mostly copy a stretch of an earlier one, over words with Zipf's frequencies.
fn text(sentences: usize) -> Vec<Names> {
    let (mut random, mut text) = (seeded(3), Vec::<Names>::new());
    while text.len() < sentences {
        let mut sentence = Names::new();
        while sentence.is_empty() || random.random_bool(0.7) {
            if text.is_empty() || random.random_bool(0.5) {
                sentence.push(format!("w{}", 400f64.powf(random.random()) as u32));
            } else {
                let earlier = &text[random.random_range(0..text.len())];
                let stretch = &earlier[random.random_range(0..earlier.len())..];
                sentence.extend(stretch.iter().take(4).cloned());
            }
        }
        text.push(sentence);
    }
    text
}

/// Holds out every tenth trace, less those with a symbol that the others lack.
fn assert_beats_kneser_ney(mut traces: Vec<Names>, orders: &[usize]) {
    let fresh: Vec<_> =
        (0..traces.len() / 10).rev().map(|at| traces.swap_remove(10 * at)).collect();
    let sample = Sample::from_traces(&traces).unwrap();
    let fresh: Vec<Vec<Symbol>> =
        fresh.iter().filter_map(|names| sample.alphabet().trace(names).ok()).collect();
    let model = learn(&sample, &Config { anomaly_rule: false, ..Config::default() }).unwrap().model;
    let scorer = Scorer::new(&model);
    let ours: f64 = fresh.iter().map(|trace| scorer.log_probability(trace)).sum();
    for &order in orders {
        let baseline = KneserNey::new(&sample, order);
        let theirs: f64 = fresh.iter().map(|trace| baseline.log_probability(trace)).sum();
        assert!(ours > theirs, "{ours} against {theirs} at order {order}");
    }
}

#[test]
fn text_is_predicted_better_than_by_kneser_ney() {
    assert_beats_kneser_ney(text(8_000), &[2, 3, 4, 5]);
}

#[test]
fn characters_are_predicted_better_than_by_kneser_ney() {
    let letters = |words: &Names| words.concat().chars().map(String::from).collect();
    assert_beats_kneser_ney(text(6_000).iter().map(letters).collect(), &[6]);
}
