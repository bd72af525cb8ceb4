//! Models over characters, against sums over every trace.

use std::collections::BTreeMap;

use pdfa_core::characters::{MAX_STATES, TextScorer};
use pdfa_core::{Alphabet, Edge, Pdfa, PdfaBuilder, StateId, seeded};
use rand::RngExt;

const TOKENS: [&[u8]; 8] = [b"a", b"b", b"ab", b"ab", b"", b"\xC3", b"\xA9", b"a\xC3\xA9"];

/// With `states` states, whose edges lead forwards unless it is `cyclic`.
fn random_model(seed: u64, states: usize, cyclic: bool) -> Pdfa {
    let (random, alphabet) = (&mut seeded(seed), Alphabet::from_texts(TOKENS));
    let mut builder = PdfaBuilder::new(alphabet.clone());
    for state in 0..states {
        let (first, mut edges) = (if cyclic { 0 } else { state + 1 }, Vec::new());
        for symbol in alphabet.symbols() {
            if first < states && random.random_bool(0.5) {
                let target = StateId::new(random.random_range(first..states));
                edges.push(Edge { symbol, target, probability: random.random_range(0.01..0.12) });
            }
        }
        let stop = 1.0 - edges.iter().map(|edge| edge.probability).sum::<f64>();
        builder.add_state(stop, edges, None);
    }
    builder.build().unwrap().with_separator(["", "", "a"][seed as usize % 3])
}

/// Each text's probability, over the traces that are likelier than `least`.
fn texts(model: &Pdfa, least: f64) -> BTreeMap<Vec<u8>, f64> {
    let (mut texts, mut pending) = (BTreeMap::new(), vec![(model.initial(), vec![], 1.0)]);
    while let Some((state, parts, mass)) = pending.pop() {
        if model.stop(state) > 0.0 {
            let text = parts.join(model.separator().as_bytes());
            *texts.entry(text).or_default() += mass * model.stop(state);
        }
        for edge in model.row(state).iter().filter(|edge| mass * edge.probability > least) {
            let parts = [&parts[..], &[model.alphabet().text(edge.symbol)]].concat();
            pending.push((edge.target, parts, mass * edge.probability));
        }
    }
    texts
}

#[test]
fn a_finite_model_keeps_every_text() {
    for model in (0..60).map(|seed| random_model(seed, 5, false)) {
        let (expected, scorer) = (texts(&model, 0.0), TextScorer::new(&model));
        for (text, probability) in &expected {
            assert!((scorer.log_probability(text) - probability.ln()).abs() < 1e-9);
        }
        assert_eq!(scorer.log_probability(b"c"), f64::NEG_INFINITY);
        for spelled in [model.to_bytes(MAX_STATES), model.to_characters(MAX_STATES)] {
            let spelled = spelled.unwrap();
            let found = texts(&spelled.model, 0.0);
            assert_eq!(spelled.error, 0.0);
            assert!(found.keys().eq(expected.keys()));
            assert!(found.values().zip(expected.values()).all(|(a, b)| (a / b - 1.0).abs() < 1e-8));
            assert_eq!(Pdfa::from_json(spelled.model.to_json().as_bytes()).unwrap(), spelled.model);
        }
    }
}

#[test]
fn past_the_limit_the_error_bounds_the_distance() {
    let mut guessed = 0;
    for (seed, limit) in (0..30).zip([1, 4, 30].into_iter().cycle().skip(1)) {
        let model = random_model(seed / 3, 3, true);
        let spelled = model.to_bytes(limit).unwrap();
        let scorer = TextScorer::new(&model);
        let excess = |(text, own): (Vec<u8>, f64)| own - scorer.log_probability(&text).exp();
        let excess: f64 =
            texts(&spelled.model, 1e-6).into_iter().map(excess).map(|gap| gap.max(0.0)).sum();
        assert!(excess <= spelled.error + 1e-9, "{excess} against {}", spelled.error);
        assert!(spelled.model.state_count() <= limit + 1);
        guessed += usize::from(excess > 1e-6);
    }
    assert!(guessed > 5);
}

#[test]
fn two_ways_to_cut_a_text_give_one_model() {
    let chain = |tokens: &[&[u8]]| {
        let alphabet = Alphabet::from_texts(tokens.iter().chain([&&b"unused"[..]]));
        let mut builder = PdfaBuilder::new(alphabet.clone());
        for symbol in alphabet.symbols().take(tokens.len()) {
            let target = StateId::new(symbol.index() + 1);
            builder.add_state(0.0, [Edge { symbol, target, probability: 1.0 }], None);
        }
        builder.add_state(1.0, [], None);
        builder.build().unwrap().with_separator("").to_characters(MAX_STATES).unwrap().model
    };
    let model = chain(&[b" 4", b"2\xC3", b"\xA9"]);
    assert_eq!(model, chain(&[b" ", b"42", "é".as_bytes()]));
    assert_eq!(model.alphabet().names().collect::<Vec<_>>(), [" ", "2", "4", "é"]);
}
