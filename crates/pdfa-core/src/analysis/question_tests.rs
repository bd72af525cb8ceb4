//! Lengths, rankings, patterns and differences, against brute force.

use std::collections::BTreeMap;

use super::tests::{assert_close, model, names, random_model, traces};
use super::*;
use crate::{Pattern, Pdfa, Scorer, seeded};

/// Nearly every trace's text with its probability.
fn texts(model: &Pdfa) -> BTreeMap<String, f64> {
    let mut texts = BTreeMap::new();
    for (trace, state, mass) in traces(model, model.initial()) {
        let words: Vec<_> = trace.iter().map(|&symbol| model.alphabet().name(symbol)).collect();
        *texts.entry(words.join(model.separator())).or_default() += mass * model.stop(state);
    }
    texts
}

fn descending(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.filter(|&value| value > 0.0).collect();
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

fn models() -> impl Iterator<Item = Pdfa> {
    (0..25).map(|seed| random_model(&names(4), 6, 0.8, &mut seeded(seed)))
}

#[test]
fn lengths_match_enumeration() {
    for model in models() {
        let mut expected = [0.0; 100];
        for (trace, state, mass) in traces(&model, model.initial()) {
            expected[trace.len()] += mass * model.stop(state);
        }
        let found = model.length_distribution(0.9999).unwrap();
        assert!(found.iter().sum::<f64>() >= 0.9999);
        assert!(found.iter().zip(expected).all(|(found, all)| (found - all).abs() < 1e-7));
    }
}

#[test]
fn likeliest_traces_match_enumeration() {
    for model in models() {
        let expected = descending(texts(&model).into_values());
        let found = model.likeliest_traces(20).unwrap();
        assert_eq!(found.len(), expected.len().min(20));
        for (at, trace) in found.iter().enumerate() {
            assert_close(trace.log_probability.exp(), expected[at], 1e-9);
            assert_close(
                Scorer::new(&model).log_probability(&trace.symbols).exp(),
                expected[at],
                1e-9,
            );
            assert!(found[..at].iter().all(|earlier| earlier.symbols != trace.symbols));
        }
    }
}

#[test]
fn ties_among_long_traces_cost_nothing() {
    let rows: Vec<_> = (1..=3_000).map(|next| [(0.5, next); 2]).collect();
    let mut states: Vec<_> = rows.iter().map(|row| (0.0, &row[..])).collect();
    states.push((1.0, &[]));
    let found = model(&states).likeliest_traces(5).unwrap();
    assert_eq!(found.len(), 5);
    assert_close(found[4].log_probability, 3_000.0 * 0.5f64.ln(), 1e-9);
    assert_eq!(model(&states).length_distribution(2.0).unwrap().len(), 3_001);
}

#[test]
fn endless_traces_are_in_no_answer() {
    let leaky = model(&[(0.25, &[(0.5, 0), (0.25, 1)]), (0.0, &[(0.5, 1), (0.5, 1)])]);
    let anything = &mut Pattern::new(".*", " ").unwrap();
    assert_close(leaky.probability_of(anything).unwrap(), 0.5, 1e-12);
    assert_eq!(leaky.length_distribution(0.4).unwrap(), [0.25, 0.125, 0.0625]);
    assert_close(leaky.likeliest_traces(3).unwrap()[2].log_probability.exp(), 0.0625, 1e-12);

    let endless = model(&[(0.0, &[(1.0, 0)])]);
    assert_eq!(endless.likeliest_traces(3).unwrap(), []);
    assert_eq!(endless.probability_of(anything).unwrap(), 0.0);
    assert!(endless.length_distribution(1.0).unwrap().iter().all(|&p| p == 0.0));
    assert_eq!(TraceDifferences::new(&endless, &endless, 3).unwrap().traces, []);
}

#[test]
fn texts_are_summed_over_their_traces() {
    let cases = [
        (["a", "b", "ab", "aba"], "", true),
        (["a", "", "aa", "b"], "", true),
        (["a", "a a", "", "b"], " ", true),
        (["a", "ab", "b", "c"], " ", false),
    ];
    for (tokens, separator, shared) in cases {
        for seed in 0..12 {
            let model = random_model(&tokens.map(str::to_owned), 4, 0.8, &mut seeded(seed));
            let model = model.with_separator(separator);
            assert_eq!(model.may_share_texts(), shared);
            let (all, found) = (texts(&model), model.likeliest_texts(8).unwrap());
            let expected = descending(all.values().copied());
            // The enumeration leaves out the least likely texts.
            assert!(!found.cut_short && found.texts.len() >= expected.len().min(8));
            for (text, expected) in found.texts.iter().zip(expected) {
                let own = all[std::str::from_utf8(&text.bytes).unwrap()];
                let found = text.log_probability.exp();
                assert!((found - expected).abs() < 1e-8 && (found - own).abs() < 1e-8);
            }
            let is_wanted = |text: &str| text.contains('b') && text.ends_with('a');
            let expected =
                descending(all.iter().filter(|(text, _)| is_wanted(text)).map(|(_, &p)| p));
            if let Some(expected) = expected.get(..3) {
                let found = model.likeliest_matches(&[".*b.*", ".*a"], 3).unwrap().texts;
                assert_eq!(found.len(), 3);
                for (text, expected) in found.iter().zip(expected) {
                    assert!(is_wanted(std::str::from_utf8(&text.bytes).unwrap()));
                    assert!((text.log_probability.exp() - expected).abs() < 1e-8);
                }
            }
        }
    }
}

#[test]
fn pattern_probabilities_match_enumeration() {
    for model in models() {
        let sum = |keep: &dyn Fn(&str) -> bool| -> f64 {
            texts(&model).iter().filter(|(text, _)| keep(text)).map(|(_, p)| p).sum()
        };
        let [mut has, mut ends] = [".*s1 s.*", "|.*2"].map(|text| Pattern::new(text, " ").unwrap());
        let is_given = |text: &str| text.is_empty() || text.ends_with('2');
        let alone = model.probability_of(&mut has).unwrap();
        let both = model.probability_given(&mut has, &mut ends).unwrap();
        assert!((alone - sum(&|text| text.contains("s1 s"))).abs() < 1e-6);
        assert!((both.given() - sum(&is_given)).abs() < 1e-6);
        assert!((both.matched - sum(&|text| is_given(text) && text.contains("s1 s"))).abs() < 1e-6);
    }
}

#[test]
fn differences_match_enumeration() {
    for (seed, first) in models().enumerate() {
        let other_names = ["s3", "x", "s0", "s1"].map(str::to_owned);
        let second = random_model(&other_names, 4, 0.8, &mut seeded(100 + seed as u64));
        let (a, b) = (texts(&first), texts(&second));
        let only_b = b.iter().filter(|(text, _)| !a.contains_key(*text)).map(|(_, &p)| p);
        let gaps = a.iter().map(|(text, p)| (p - b.get(text).unwrap_or(&0.0)).abs());
        let expected = descending(gaps.chain(only_b));
        let found = TraceDifferences::new(&first, &second, 5).unwrap();
        assert_eq!(found.traces.len(), expected.len().min(5));
        for (trace, expected) in found.traces.iter().zip(&expected) {
            assert!((trace.size() - expected).abs() < 1e-10);
        }
        assert!(found.others_at_most >= expected.get(5).unwrap_or(&0.0) - 1e-10);

        let states = Comparison::new(&first, &second).unwrap().differing_states(100).unwrap();
        assert!(!states.is_empty());
        for StateDifference { pair: StatePair { states: [p, q], .. }, prefix, distance } in states {
            let twin = |symbol| second.alphabet().get(first.alphabet().name(symbol));
            let twin_prefix: Vec<_> = prefix.iter().map(|&symbol| twin(symbol).unwrap()).collect();
            assert_eq!(
                [first.state_after(&prefix), second.state_after(&twin_prefix)],
                [p, q].map(Some)
            );
            let overlap = |edge: &crate::Edge| {
                Some((edge.probability * second.step(q, twin(edge.symbol)?)?.probability).sqrt())
            };
            let shared: f64 = first.row(p).iter().filter_map(overlap).sum();
            let stops = (first.stop(p) * second.stop(q)).sqrt();
            assert!((distance.powi(2) - (1.0 - shared - stops)).abs() < 1e-12);
        }
    }
}
