//! The one-call answers: on two models, on two logs, and on extracted models.

use pdfa_core::analysis::{
    Bounds, CompareOptions, Flow, Question, QuestionError, Summary, compare, compare_logs,
    estimate_l1,
};
use pdfa_core::internal::targets::{Family, nicaud};
use pdfa_core::provenance::{Measured, Measurement, Origin, Run, Status};
use pdfa_core::{Pdfa, Sample, SampleBuilder, Sampler, seeded};
use serde_json::{Value, json};

fn model(alphabet: &[&str], separator: &str, states: Value) -> Pdfa {
    let file = json!({"format": "pdfa", "version": 1, "initial": 0,
        "alphabet": alphabet, "separator": separator, "states": states});
    Pdfa::from_json(file.to_string().as_bytes()).unwrap()
}

/// A model that says these tokens and nothing else.
fn saying(tokens: &[&str]) -> Pdfa {
    let steps =
        tokens.iter().zip(1..).map(|(&token, to)| json!({"stop": 0, "next": {token: [1, to]}}));
    model(tokens, "", steps.chain([json!({"stop": 1})]).collect())
}

#[track_caller]
fn assert_holds(bounds: Bounds, truth: f64) {
    assert!(bounds.lower - 1e-9 <= truth && truth <= bounds.upper + 1e-9, "{truth} {bounds:?}");
}

#[test]
fn an_estimate_matches_symbols_by_name() {
    let coin = |alphabet: &[&str], stop: f64| {
        model(alphabet, " ", json!([{"stop": stop, "next": {"a": [1.0 - stop, 0]}}]))
    };
    assert_eq!(estimate_l1(&coin(&["a", "b"], 0.5), &coin(&["b", "a"], 0.5), 0).interval, [0.0; 2]);
    let drawn = estimate_l1(&coin(&["a", "b"], 0.25), &coin(&["c", "a"], 0.5), 0);
    let [lower, upper] = drawn.interval;
    assert!(drawn.draws > 0 && upper - lower < 0.05);
    assert_holds(Bounds { lower, upper }, 0.625);
}

#[test]
fn tokenizers_are_compared_by_their_texts() {
    let (whole, split) = (saying(&[" 42"]), saying(&[" ", "4", "2"]));
    let same = compare(&whole, &split, &CompareOptions::default()).unwrap();
    assert!(same.characters && same.exact);
    assert_eq!((same.l1, same.kl_a_b, same.traces.len()), (0.0, Some(0.0), 0));
    let by_tokens = CompareOptions { tokens: true, ..CompareOptions::default() };
    assert_holds(compare(&whole, &split, &by_tokens).unwrap().l1_bounds, 2.0);
    let other = compare(&whole, &saying(&[" 4", "é"]), &CompareOptions::default()).unwrap();
    let mut texts: Vec<_> = other.traces.iter().map(|row| row.trace.concat()).collect();
    texts.sort();
    assert_eq!(texts, [" 42", " 4é"]);
}

#[test]
fn texts_with_no_finite_automaton_get_bounds_that_hold() {
    // Both spell only runs of a. The first needs very many states to do so by characters.
    let tokens = model(
        &["a", "aa"],
        "",
        json!([
        {"stop": 0.01, "next": {"a": [0.001, 0], "aa": [0.989, 0]}}]),
    );
    let letters = model(&["a"], "", json!([{"stop": 0.01, "next": {"a": [0.99, 0]}}]));
    let (mut reach, mut l1, mut kl) = ([0.0, 1.0], 0.0, 0.0);
    for length in 0..10_000 {
        let (p, q): (f64, f64) = (0.01 * reach[1], 0.01 * 0.99f64.powi(length));
        (l1, kl) = (l1 + (p - q).abs(), kl + p * (p / q).ln());
        reach = [reach[1], 0.001 * reach[1] + 0.989 * reach[0]];
    }
    let found = compare(&tokens, &letters, &CompareOptions::default()).unwrap();
    assert!(!found.exact && found.l1_bounds.width() < 0.05);
    assert_holds(found.l1_bounds, l1);
    let [lower, upper] = found.kl_a_b_interval.unwrap();
    assert_holds(Bounds { lower, upper }, kl);
}

#[test]
fn large_products_keep_their_exact_divergence_and_unlike_ones_get_intervals() {
    let [a, b] = [1, 2].map(|seed| nicaud(300, 20, 0.0, seed));
    let options = CompareOptions { top: 1, ..CompareOptions::default() };
    let exact = compare(&a, &b, &options).unwrap();
    assert!(exact.exact && exact.kl_a_b_interval.is_none());
    assert_holds(exact.l1_bounds, estimate_l1(&a, &b, 5).value);

    let [a, b] = [1, 2].map(|seed| nicaud(1_000, 20, 0.0, seed));
    let drawn = compare(&a, &b, &options).unwrap();
    let ([low, high], kl) = (drawn.kl_b_a_interval.unwrap(), drawn.kl_b_a.unwrap());
    assert!(!drawn.exact && 0.95 * kl < low && low < kl && kl < high);
    assert!(drawn.l1_interval.is_some_and(|[low, high]| 1.0 < low && high < low + 0.1));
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
    let guess = model(&["a", "b"], " ", json!([{"stop": 0.25, "next": {"a": [0.75, 0]}}]));
    let source = model(
        &["a", "b"],
        " ",
        json!([
        {"stop": 0.25, "next": {"a": [0.75, 1]}}, {"stop": 0.9, "next": {"b": [0.1, 1]}}]),
    );
    let first = Measurement::new(guess.distribution(guess.initial()));
    let measured = Measured::new(guess.alphabet().clone(), vec![first]);
    let guess = guess.with_provenance(Origin::default(), Run::new(Status::Budget), &measured);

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
    let apart = compare(&guess, &source, &CompareOptions::default()).unwrap();
    assert!(apart.l1 > 0.5);
    assert_holds(apart.source_l1_bounds.unwrap(), 0.0);
    // The empty trace was measured, so a model that lacks it is certainly that far away.
    let other = model(&["a"], " ", json!([{"stop": 0, "next": {"a": [1, 1]}}, {"stop": 1}]));
    let bounds =
        compare(&guess, &other, &CompareOptions::default()).unwrap().source_l1_bounds.unwrap();
    assert!(bounds.lower >= 0.5 - 1e-9);
    assert_holds(bounds, 2.0 * (1.0 - 0.75 * 0.9));
    apart.traces.iter().for_each(|row| assert_holds(row.bounds[0].unwrap(), row.b));
}

fn log(source: &Pdfa, cases: usize, seed: u64) -> Sample {
    let (sampler, mut random) = (Sampler::new(source), seeded(seed));
    let (mut builder, mut trace) = (SampleBuilder::default(), Vec::new());
    for _ in 0..cases {
        sampler.draw(&mut random, 10_000, &mut trace).unwrap();
        builder.add(&trace, 1).unwrap();
    }
    builder.build(source.alphabet())
}

#[test]
fn logs_of_one_source_seldom_differ() {
    let source = Family::Ergodic.generate(4, 3, 1);
    let p_value = |seed: u64| {
        let [a, b] =
            [(20, 2 * seed), (60, 2 * seed + 1)].map(|(cases, seed)| log(&source, cases, seed));
        compare_logs(&a, &b, &CompareOptions { seed, ..CompareOptions::default() }).unwrap().p_value
    };
    let p_values: Vec<f64> = (0..200).map(p_value).collect();
    let below = |level: f64| p_values.iter().filter(|&&p| p <= level).count();
    assert!(below(0.05) <= 18 && (80..=120).contains(&below(0.5)), "{p_values:?}");
}

#[test]
fn a_change_in_a_log_is_found_and_named() {
    let shop = |retry: f64, last: &str| {
        model(
            &["open", "pay", "retry", last],
            " ",
            json!([
            {"stop": 0, "next": {"open": [1, 1]}}, {"stop": 0.2, "next": {"pay": [0.8, 2]}},
            {"stop": 0.98 - retry, "next": {"retry": [retry, 1], last: [0.02, 3]}}, {"stop": 1}]),
        )
    };
    let (before, after) = (log(&shop(0.1, "fax"), 3_000, 1), log(&shop(0.2, "mail"), 1_500, 2));
    let found = compare_logs(&before, &after, &CompareOptions::default()).unwrap();
    assert_eq!((found.cases, found.p_value), ([3_000, 1_500], 0.001));
    assert_eq!(found.new_activities[0].of.activity, "mail");
    assert_eq!(found.gone_activities[0].of.activity, "fax");
    let retries = &found.activities[0];
    assert!(retries.of.activity == "retry" && retries.p_value == Some(0.001));
    assert!((retries.a - 0.08).abs() < 0.02 && (retries.b - 0.16).abs() < 0.03);
    // What follows the other activities has not changed.
    for step in found.steps.iter().filter(|step| step.p_value <= Some(0.05)) {
        assert!(step.of.after.last().is_none_or(|last| last.as_deref() == Some("pay")), "{step:?}");
    }
}

#[test]
fn vast_counts_and_single_cases_are_compared() {
    let names = pdfa_core::Alphabet::new(["a"]).unwrap();
    let weighted = |empty: u64, other: u64| {
        let mut builder = SampleBuilder::default();
        builder.add(&[], empty).unwrap();
        builder.add(&names.trace(vec!["a"; 100]).unwrap(), other).unwrap();
        builder.build(&names)
    };
    let p_value =
        |a, b| compare_logs(&a, &b, &CompareOptions::default()).map(|found| found.p_value);
    assert_eq!(p_value(weighted(1 << 40, 1 << 40), weighted(50, 500)), Ok(0.001));
    assert_eq!(p_value(weighted(1, 0), weighted(0, 1)), Ok(1.0));
    assert!(p_value(weighted(0, 0), weighted(0, 1)).is_err());
}
