//! One model: its flow, lengths, rankings and patterns, and the answers about its source.

use super::*;
use crate::internal::targets::Family;
use crate::{Pattern, Scorer};

#[test]
fn flow_matches_enumeration() {
    for seed in 0..40 {
        let model = random_model(&names(3), 5, 0.7, &mut seeded(seed));
        let (mut visits, mut length, mut entropy) = ([0.0; 5], 0.0, 0.0);
        for (trace, state, mass) in traces(&model, model.initial()) {
            let probability = mass * model.stop(state);
            visits[state.index()] += mass;
            length += probability * trace.len() as f64;
            entropy -= probability * probability.ln();
        }
        let flow = Flow::new(&model).unwrap();
        assert!(flow.visits().iter().zip(visits).all(|(found, sum)| (found - sum).abs() < 1e-5));
        assert_close(flow.expected_length(), length, 1e-3);
        assert_close(flow.entropy(), entropy, 1e-3);
        assert_eq!(flow.termination_probability(), 1.0);
    }
}

#[test]
fn a_trap_behind_an_overridden_edge_is_not_reached() {
    let states = json!([
        {"stop": 0.5, "next": {"a": [0, 0]}, "backoff": [5e11, 1]},
        {"stop": 0, "next": {"a": [0.999999999999, 1], "b": [1e-12, 0]}}]);
    let flow = Flow::new(&written(&["a", "b"], " ", states)).unwrap();
    assert_close(flow.visits()[0], 2.0, 1e-12);
    assert_eq!(flow.visits()[1], 0.0);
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
            let scored = Scorer::new(&model).log_probability(&trace.symbols);
            assert_close(scored.exp(), expected[at], 1e-9);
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
fn a_summary_of_a_large_model_agrees_with_the_parts() {
    // Few traces of many states are found near the start, and many by a search of the whole.
    let model = Family::Sparse.generate(3_000, 6, 1);
    let summary = Summary::new(&model, 20).unwrap();
    for (few, all) in summary.likeliest_traces.iter().zip(model.likeliest_traces(1_000).unwrap()) {
        assert!((few.log_probability - all.log_probability).abs() < 1e-12);
    }
    assert_eq!(summary.likeliest_traces.len(), 20);
    let ending = Flow::new(&model).unwrap().termination_probability();
    assert_eq!(summary.length_distribution, model.length_distribution(0.999 * ending).unwrap());
}

#[test]
fn answers_about_an_extracted_model_bound_its_source() {
    // The source stops with 0.25 and then with 0.9. Only its first step was asked about.
    let guess =
        guessed(written(&["a", "b"], " ", json!([{"stop": 0.25, "next": {"a": [0.75, 0]}}])));
    let states =
        json!([{"stop": 0.25, "next": {"a": [0.75, 1]}}, {"stop": 0.9, "next": {"b": [0.1, 1]}}]);
    let source = written(&["a", "b"], " ", states);

    for (pattern, given) in [("", None), (".*b", None), ("a", Some("a.*")), ("a b", Some(".*b"))] {
        for negated in [false, true] {
            let question = Question { pattern, given, negated, top: Some(2) };
            let (answer, truth) = (question.ask(&guess).unwrap(), question.ask(&source).unwrap());
            assert_holds(answer.bounds.unwrap(), truth.probability.unwrap());
            assert_eq!(answer.bounds.unwrap().is_exact(), pattern.is_empty());
            assert_eq!(answer.probability.is_none(), given == Some(".*b"));
        }
    }
    let impossible = Question { given: Some("b.*"), ..Question::new("a") };
    assert_eq!(impossible.ask(&guess), Err(QuestionError::ImpossibleCondition));

    let texts = Summary::new(&guess, 40).unwrap().texts.unwrap().likeliest_texts;
    assert_eq!(texts[0].bounds, Some(Bounds::exactly(0.25)));
    for text in texts {
        assert_holds(text.bounds.unwrap(), source.text_log_probability(text.text.as_bytes()).exp());
    }
    let apart = compared(&guess, &source);
    assert!(apart.l1 > 0.5);
    assert_holds(apart.source_l1_bounds.unwrap(), 0.0);
    // The empty trace was measured, so a model that lacks it is certainly that far away.
    let other = written(&["a"], " ", json!([{"stop": 0, "next": {"a": [1, 1]}}, {"stop": 1}]));
    let bounds = compared(&guess, &other).source_l1_bounds.unwrap();
    assert!(bounds.lower >= 0.5 - 1e-9);
    assert_holds(bounds, 2.0 * (1.0 - 0.75 * 0.9));
    apart.traces.iter().for_each(|row| assert_holds(row.bounds[0].unwrap(), row.b));
}
