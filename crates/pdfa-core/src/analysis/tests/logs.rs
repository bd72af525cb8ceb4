//! Two logs: false alarms, and changes that must be found.

use super::*;
use crate::internal::targets::Family;
use crate::{Sample, SampleBuilder, Sampler};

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
        let states = json!([
            {"stop": 0, "next": {"open": [1, 1]}}, {"stop": 0.2, "next": {"pay": [0.8, 2]}},
            {"stop": 0.98 - retry, "next": {"retry": [retry, 1], last: [0.02, 3]}}, {"stop": 1}]);
        written(&["open", "pay", "retry", last], " ", states)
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
    let names = Alphabet::new(["a"]).unwrap();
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
