//! Two models: their distances, and where they differ.

use rand::seq::SliceRandom;

use super::*;
use crate::Scorer;
use crate::internal::targets::nicaud;

/// For each trace of the first model, its probability under both.
fn probabilities(first: &Pdfa, second: &Pdfa) -> Vec<(f64, f64)> {
    let (scorer, mut alphabet) = (Scorer::new(second), second.alphabet().clone());
    let both = |(trace, state, mass): (Vec<Symbol>, StateId, f64)| {
        let renamed = trace.iter().map(|&symbol| alphabet.intern(first.alphabet().name(symbol)));
        (mass * first.stop(state), scorer.log_probability(&renamed.collect::<Vec<_>>()).exp())
    };
    traces(first, first.initial()).into_iter().map(both).collect()
}

/// A model that says these tokens and nothing else.
fn saying(tokens: &[&str]) -> Pdfa {
    let steps =
        tokens.iter().zip(1..).map(|(&token, to)| json!({"stop": 0, "next": {token: [1, to]}}));
    written(tokens, "", steps.chain([json!({"stop": 1})]).collect())
}

#[test]
fn distances_match_enumeration() {
    let (mut finite, mut cut_short) = (0, 0);
    for seed in 0..60 {
        let random = &mut seeded(seed);
        let mut others = names(if seed % 4 == 0 { 3 } else { 2 });
        others.shuffle(random);
        let (first, second) =
            (random_model(&names(2), 4, 0.7, random), random_model(&others, 3, 0.6, random));
        let both = probabilities(&first, &second);
        let comparison = Comparison::new(&first, &second).unwrap();
        let kl: f64 = both.iter().map(|(p, q)| p * (p / q).ln()).sum();
        assert_close(comparison.kl().unwrap(), kl, 1e-4);
        assert_close(Comparison::new(&second, &first).unwrap().reverse_kl().unwrap(), kl, 1e-4);
        finite += usize::from(kl.is_finite());

        let l1: f64 = both.iter().map(|(p, q)| 2.0 * (p - q).max(0.0)).sum();
        let widths = [0, 100, 1_000_000].map(|steps| {
            let bounds = comparison.l1(Effort { width: 1e-5, steps }).unwrap();
            assert!(bounds.lower <= l1 + 1e-6 && l1 <= bounds.upper + 1e-12, "{l1} {bounds:?}");
            bounds.width()
        });
        for most_edges in [0, 5, 12] {
            let part = Comparison::within(&first, &second, most_edges).unwrap();
            let bounds = part.l1(Effort { width: 1e-5, steps: 1_000 }).unwrap();
            assert!(bounds.lower <= l1 + 1e-6 && l1 <= bounds.upper + 1e-12, "{l1} {bounds:?}");
            match part.kl() {
                Ok(found) => assert_close(found, kl, 1e-4),
                Err(error) => assert!(matches!(error, AnalysisError::TooManyPairs(_))),
            }
            cut_short += usize::from(!part.is_complete());
        }
        assert!(widths[2] <= 1.1e-5 && widths[1] <= widths[0], "{widths:?}");
    }
    assert!((10..55).contains(&finite) && cut_short > 50, "{finite} {cut_short}");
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
            assert_eq!(first.state_after(&prefix), Some(p));
            assert_eq!(second.state_after(&twin_prefix), Some(q));
            let overlap = |edge: &Edge| {
                Some((edge.probability * second.step(q, twin(edge.symbol)?)?.probability).sqrt())
            };
            let shared: f64 = first.row(p).iter().filter_map(overlap).sum();
            let stops = (first.stop(p) * second.stop(q)).sqrt();
            assert!((distance.powi(2) - (1.0 - shared - stops)).abs() < 1e-12);
        }
    }
}

#[test]
fn back_off_gives_the_figures_of_the_rows_spelled_out() {
    for seed in 0..20 {
        let random = &mut seeded(seed);
        let [first, second] = [(); 2].map(|()| random_model(&names(60), 12, 0.05, random));
        let [plain_first, plain_second] = [&first, &second].map(|model| model.expand().unwrap());
        let (flow, plain) = (Flow::new(&first).unwrap(), Flow::new(&plain_first).unwrap());
        assert_close(flow.entropy(), plain.entropy(), 1e-12);
        for (state, visits) in first.reachable().iter().zip(plain.visits()) {
            assert_close(flow.visits()[state.index()], *visits, 1e-12);
        }
        let figures = |a, b| {
            let comparison = Comparison::new(a, b).unwrap();
            let visits = comparison.pairs().unwrap().iter().map(|pair| pair.visits[1]).sum();
            [visits, comparison.l1(Effort { width: 0.0, steps: 0 }).unwrap().upper]
        };
        let expected = figures(&plain_first, &plain_second);
        for found in [figures(&first, &second), figures(&plain_first, &second)] {
            (0..2).for_each(|at| assert_close(found[at], expected[at], 1e-10));
        }
        let same = Comparison::new(&first, &plain_first).unwrap();
        assert_eq!((same.kl(), same.l1(Effort::default()).unwrap().upper), (Ok(0.0), 0.0));
    }
}

#[test]
fn endless_traces_are_counted() {
    let trapped = |p: f64| model(&[(0.25, &[(0.5, 0), (0.25, 1)]), (0.0, &[(p, 1), (1.0 - p, 1)])]);
    let flow = Flow::new(&trapped(1.0)).unwrap();
    assert_eq!(flow.visits(), [2.0, f64::INFINITY]);
    assert_eq!((flow.termination_probability(), flow.expected_length()), (0.5, f64::INFINITY));
    assert_close(flow.entropy(), 3.0 * 2f64.ln(), 1e-12);
    assert_eq!(Flow::new(&trapped(0.5)).unwrap().entropy(), f64::INFINITY);
    assert_eq!(trapped(0.5).terminates(), Ok(false));

    assert_eq!(Comparison::new(&trapped(0.5), &trapped(0.5)).unwrap().kl(), Ok(0.0));
    let apart = Comparison::new(&trapped(0.5), &trapped(0.6)).unwrap();
    assert_eq!(apart.kl(), Ok(f64::INFINITY));
    let l1 = apart.l1(Effort::default()).unwrap();
    assert!(l1.lower <= 1.0 && 1.0 <= l1.upper && l1.width() < 1e-5, "{l1:?}");
}

#[test]
fn a_tiny_stop_keeps_its_precision() {
    let stiff = |stop: f64| model(&[(stop, &[(1.0 - stop, 0)])]);
    let flow = Flow::new(&stiff(1e-15)).unwrap();
    assert_close(flow.expected_length(), 1e15, 1e-12);
    assert_close(flow.entropy(), 1.0 + 1e15f64.ln(), 1e-12);
    let kl = Comparison::new(&stiff(1e-12), &stiff(2e-12)).unwrap().kl().unwrap();
    assert_close(kl, 1.0 - 2f64.ln(), 1e-9);
}

#[test]
fn an_estimate_matches_symbols_by_name() {
    let coin = |alphabet: &[&str], stop: f64| {
        written(alphabet, " ", json!([{"stop": stop, "next": {"a": [1.0 - stop, 0]}}]))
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
    let same = compared(&whole, &split);
    assert!(same.characters && same.exact);
    assert_eq!((same.l1, same.kl_a_b, same.traces.len()), (0.0, Some(0.0), 0));
    let by_tokens = CompareOptions { tokens: true, ..CompareOptions::default() };
    assert_holds(compare(&whole, &split, &by_tokens).unwrap().l1_bounds, 2.0);
    let other = compared(&whole, &saying(&[" 4", "é"]));
    let mut texts: Vec<_> = other.traces.iter().map(|row| row.trace.concat()).collect();
    texts.sort();
    assert_eq!(texts, [" 42", " 4é"]);
}

#[test]
fn texts_with_no_finite_automaton_get_bounds_that_hold() {
    // Both spell only runs of a. The first needs very many states to do so by characters.
    let states = json!([{"stop": 0.01, "next": {"a": [0.001, 0], "aa": [0.989, 0]}}]);
    let tokens = written(&["a", "aa"], "", states);
    let letters = written(&["a"], "", json!([{"stop": 0.01, "next": {"a": [0.99, 0]}}]));
    let (mut reach, mut l1, mut kl) = ([0.0, 1.0], 0.0, 0.0);
    for length in 0..10_000 {
        let (p, q): (f64, f64) = (0.01 * reach[1], 0.01 * 0.99f64.powi(length));
        (l1, kl) = (l1 + (p - q).abs(), kl + p * (p / q).ln());
        reach = [reach[1], 0.001 * reach[1] + 0.989 * reach[0]];
    }
    let found = compared(&tokens, &letters);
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
