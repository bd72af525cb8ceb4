//! The model's basics against brute force, on seeded random automata.

use std::collections::{BTreeMap, BTreeSet};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use rand::RngExt;
use rand::seq::SliceRandom;

use crate::analysis::tests::{names, random_model};
use crate::escape::{EMPTY, STOP, escape, unescape};
use crate::*;

fn small_model(seed: u64) -> Pdfa {
    let random = &mut seeded(seed);
    random_model(&names(random.random_range(2..5)), random.random_range(1..9), 0.05, random)
}

/// Every string of up to `length` symbols.
fn strings(alphabet: &Alphabet, length: usize) -> Vec<Vec<Symbol>> {
    let (mut strings, mut done) = (vec![Vec::new()], 0);
    while let Some(string) = strings.get(done).filter(|string| string.len() < length).cloned() {
        strings.extend(alphabet.symbols().map(|symbol| [&string[..], &[symbol]].concat()));
        done += 1;
    }
    strings
}

/// The definition of back-off, word for word.
fn defined_step(model: &Pdfa, state: StateId, symbol: Symbol) -> (f64, StateId) {
    match (model.edges(state).iter().find(|edge| edge.symbol == symbol), model.backoff(state)) {
        (Some(edge), _) => (edge.probability, edge.target),
        (None, None) => (0.0, state),
        (None, Some(backoff)) => {
            let (probability, target) = defined_step(model, backoff.target, symbol);
            (backoff.weight * probability, target)
        }
    }
}

fn probability(model: &Pdfa, trace: &[Symbol]) -> f64 {
    let (mass, state) = trace.iter().fold((1.0, model.initial()), |(mass, state), &symbol| {
        let (probability, target) = defined_step(model, state, symbol);
        (mass * probability, target)
    });
    mass * model.stop(state)
}

#[test]
fn scoring_trimming_and_minimising_keep_each_probability() {
    for model in (0..200).map(small_model) {
        let variants = [model.trim(), model.expand().unwrap(), model.minimize().unwrap()];
        for variant in variants.iter().chain([&model]) {
            assert_eq!(&Pdfa::from_json(variant.to_json().as_bytes()).unwrap(), variant);
            let scorer = Scorer::new(variant);
            for string in strings(model.alphabet(), 4) {
                let found = scorer.log_probability(&string).exp();
                assert!((found - probability(&model, &string)).abs() < 1e-12);
            }
        }
    }
}

#[test]
fn sparse_scoring_follows_back_off() {
    let random = &mut seeded(1);
    let model = random_model(&names(2_000), 200, 0.05, random);
    let (sampler, scorer, mut trace) = (Sampler::new(&model), Scorer::new(&model), Vec::new());
    for _ in 0..500 {
        sampler.draw(random, 1_000, &mut trace).unwrap();
        assert!((scorer.log_probability(&trace) - probability(&model, &trace).ln()).abs() < 1e-9);
    }
    let worst = scorer.score(&[Symbol::new(2_000), Symbol::new(0)]).worst;
    assert_eq!((worst.position, worst.log_probability), (0, f64::NEG_INFINITY));
}

#[test]
fn the_reachable_states_are_those_that_strings_reach() {
    for model in (0..300).map(small_model) {
        let strings = strings(model.alphabet(), model.state_count().min(7));
        let expected: BTreeSet<_> = strings.iter().filter_map(|s| model.state_after(s)).collect();
        assert_eq!(model.reachable().len(), expected.len());
        assert_eq!(BTreeSet::from_iter(model.reachable()), expected);
    }
}

#[test]
fn draws_come_with_their_probabilities() {
    const DRAWS: f64 = 20_000.0;
    for seed in 0..40 {
        let (model, random) = (small_model(seed), &mut seeded(seed));
        let (sampler, mut trace, mut counts) = (Sampler::new(&model), Vec::new(), BTreeMap::new());
        for _ in 0..DRAWS as usize {
            sampler.draw(random, 10_000, &mut trace).unwrap();
            *counts.entry(trace.clone()).or_insert(0.0) += 1.0;
        }
        assert!(counts.keys().all(|trace| probability(&model, trace) > 0.0));
        for string in strings(model.alphabet(), 2) {
            let expected = DRAWS * probability(&model, &string);
            let found = counts.get(&string).unwrap_or(&0.0);
            assert!(
                (found - expected).abs() <= 5.0 * expected.sqrt() + 3.0,
                "{found} for {expected}"
            );
        }
    }
}

#[test]
fn a_quotient_has_a_state_for_each_distinct_future() {
    for seed in 0..300 {
        // Two rows only, so that most states differ only further on, if at all.
        let (random, size) = (&mut seeded(seed), 1 + seed as usize % 8);
        let mut builder = PdfaBuilder::new(Alphabet::new(names(2)).unwrap());
        for _ in 0..size {
            let width = if random.random_bool(0.8) { 2 } else { 1 };
            let edge = |symbol| Edge {
                symbol: Symbol::new(symbol),
                target: StateId::new(random.random_range(0..size)),
                probability: 0.5 / width as f64,
            };
            builder.add_state(0.5, (0..width).map(edge), None);
        }
        let model = builder.build().unwrap();
        let strings = strings(model.alphabet(), size);
        let future = |initial| {
            let from = Pdfa { initial, ..model.clone() };
            strings.iter().map(|string| probability(&from, string).to_bits()).collect::<Vec<_>>()
        };
        let futures: BTreeSet<_> = model.reachable().into_iter().map(future).collect();
        let minimal = model.minimize().unwrap();
        assert_eq!(minimal.state_count(), futures.len());
        assert!(strings.iter().all(|s| probability(&minimal, s) == probability(&model, s)));
    }
}

#[test]
fn a_million_states_in_a_ring_need_no_recursion() {
    const SIZE: usize = 1_000_000;
    let mut builder = PdfaBuilder::new(Alphabet::new(["a"]).unwrap());
    for index in 0..SIZE {
        let stop = if index % (SIZE / 2) == 0 { 0.5 } else { 0.0 };
        let (symbol, target) = (Symbol::new(0), StateId::new((index + 1) % SIZE));
        builder.add_state(stop, [Edge { symbol, target, probability: 1.0 - stop }], None);
    }
    let model = builder.build().unwrap();
    assert_eq!(model.minimize().unwrap().state_count(), SIZE / 2);
    let found = Scorer::new(&model).log_probability(&vec![Symbol::new(0); SIZE]);
    assert!((found - 0.125f64.ln()).abs() < 1e-12);
}

#[test]
fn a_bad_model_file_names_its_fault() {
    let file = |states: &str| {
        format!(
            r#"{{"format":"pdfa","version":1,"alphabet":["a"],"initial":0,"states":[{states}]}}"#
        )
    };
    let chain: Vec<_> =
        (0..1_002).map(|at| format!(r#"{{"stop":1,"backoff":[1,{}]}}"#, at + 1)).collect();
    for (text, message) in [
        (" \n".to_owned(), "empty"),
        (file("")[..30].to_owned(), "cut short at line 1"),
        (r#"{"format":"pdfa","version":7,"states":{}}"#.to_owned(), "version 7"),
        (file(r#"{"stop":1}"#).replace("pdfa", "dfa"), "format is \"dfa\""),
        (file(r#"{"stop":1}"#).replace(r#"["a"]"#, r#"["a","a"]"#), "\"a\" twice"),
        (file(""), "has 0 states"),
        (file(r#"{"stop":1},{"stop":0.5}"#), "state 1 has probabilities that sum to 0.5"),
        (file(r#"{"stop":1.5,"next":{"a":[-0.5,0]}}"#), "state 0 has 1.5 as a probability"),
        (file(r#"{"stop":0,"next":{"b":[1,0]}}"#), "\"b\", which is not in the alphabet"),
        (file(r#"{"stop":0,"next":{"a":[0.5,0],"a":[0.5,0]}}"#), "two edges for \"a\""),
        (file(r#"{"stop":0,"next":{"a":[1,4]}}"#), "state 4, which does not exist"),
        (file(r#"{"stop":1,"backoff":[-1,0]}"#), "weight -1"),
        (file(r#"{"stop":1,"backoff":[1,1]},{"stop":1,"backoff":[1,0]}"#), "cycle"),
        (file(&(chain.join(",") + r#",{"stop":1}"#)), "more than 1000 states"),
        (file("\n{\"stop\":\"1\"}"), "line 2"),
    ] {
        let found = Pdfa::from_json(text.as_bytes()).unwrap_err().to_string();
        assert!(found.contains(message), "{message:?} is not in {found:?}");
    }
}

#[test]
fn tokens_keep_their_bytes_and_stay_distinct() {
    let texts: [&[u8]; 6] = [b"a", b"a", b"a<#2>", b"\xE2\x80", b"<0xE2><0x80>", b" \"\n"];
    let mut builder = PdfaBuilder::new(Alphabet::from_texts(texts));
    builder.add_state(1.0, [], None);
    let model = Pdfa::from_json(builder.build().unwrap().to_json().as_bytes()).unwrap();
    assert_eq!(
        model.alphabet().symbols().map(|s| model.alphabet().text(s)).collect::<Vec<_>>(),
        texts
    );
}

#[test]
fn a_sample_does_not_depend_on_order() {
    let random = &mut seeded(3);
    let trace = |_| {
        let length = random.random_range(0..40) / random.random_range(1..20);
        (0..length).map(|_| ["10", "9", "b", "a"][random.random_range(0..4)]).collect()
    };
    let mut traces: Vec<Vec<&str>> = (0..2_000).map(trace).collect();
    let sample = Sample::from_traces(&traces).unwrap();
    traces.shuffle(random);
    assert_eq!(Sample::from_traces(&traces).unwrap(), sample);
    assert_eq!(sample.alphabet().names().collect::<Vec<_>>(), ["9", "10", "a", "b"]);
    assert!(sample.iter().is_sorted_by(|a, b| a.0 < b.0));
    assert_eq!(sample.trace_count(), 2_000);
    assert_eq!(sample.symbol_count(), traces.iter().map(|trace| trace.len() as u64).sum::<u64>());
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 3_000, ..Default::default() })]

    #[test]
    fn any_name_survives_as_one_word(name in r"(<0x|>|E2|C3|A9|20|<empty>|<stop>|\s|.){0,8}") {
        let word = escape(&name);
        prop_assert!(!word.is_empty() && !word.contains(char::is_whitespace));
        prop_assert!(word != EMPTY && word != STOP);
        prop_assert_eq!(unescape(&word), name.as_str());
    }
}

#[test]
fn probabilities_must_be_of_distinct_symbols() {
    let entries = |symbols: [usize; 3]| symbols.map(|at| (Symbol::new(at), 0.25)).to_vec();
    assert!(Distribution::from_probabilities(0.25, entries([2, 0, 1])).is_some());
    assert!(Distribution::from_probabilities(0.25, entries([2, 0, 2])).is_none());
}
