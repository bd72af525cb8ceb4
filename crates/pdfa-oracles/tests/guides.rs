//! Guides, decodings, and automata under them.

use std::num::NonZeroUsize;

use pdfa_core::internal::targets::Family;
use pdfa_core::{Alphabet, Distribution, Pdfa, Symbol};
use pdfa_oracles::cache::PrefixCache;
use pdfa_oracles::guide::{GuideState, constrain};
use pdfa_oracles::{
    AutomatonModel, Decoding, Guide, Guided, LanguageModel, ModelError, PatternGuide, WeightedGuide,
};

fn model(alphabet: &str, states: &str) -> Pdfa {
    let head = r#""format": "pdfa", "version": 1, "initial": 0"#;
    Pdfa::from_json(
        format!(r#"{{{head}, "alphabet": {alphabet}, "states": [{states}]}}"#).as_bytes(),
    )
    .unwrap()
}

#[test]
fn a_pattern_allows_only_what_the_symbols_can_complete() {
    let alphabet = Alphabet::from_texts([&b"a"[..], b"ab", b"c", b"\xC3", b"\xA9"]);
    let mut guide = PatternGuide::new("abc|é", &alphabet, "").unwrap();
    // After "a" the pattern needs a "b", which no symbol starts with.
    assert_eq!(guide.row(GuideState::START).unwrap().symbols, [1, 3].map(Symbol::new));
    assert!(matches!(PatternGuide::new("b+", &alphabet, ""), Err(ModelError::NothingAllowed(_))));

    let mut guide = PatternGuide::new("(a c)?", &alphabet, " ").unwrap();
    let start = guide.row(GuideState::START).unwrap();
    assert_eq!((start.stop, &start.symbols[..]), (1.0, &[Symbol::new(0)][..]));
    let after = guide.row(start.moves[0].1).unwrap();
    assert_eq!((after.stop, &after.symbols[..]), (0.0, &[Symbol::new(2)][..]));
}

#[test]
fn a_word_boundary_works_unless_it_may_meet_text_that_is_not_ascii() {
    let alphabet = Alphabet::new(["no", "n", "o", "é", "!"]).unwrap();
    let after_no = |regex| {
        let mut guide = PatternGuide::new(regex, &alphabet, "")?;
        let start = guide.row(GuideState::START)?;
        Ok::<_, ModelError>(guide.row(start.moves[0].1)?.symbols.clone())
    };
    assert_eq!(after_no(r"\bno\b[a-z!]").unwrap(), [Symbol::new(4)]);
    assert_eq!(after_no(r"no(?-u:\b).").unwrap(), [3, 4].map(Symbol::new));
    assert!(after_no(r"no\b.").unwrap_err().to_string().contains(r"write (?-u:\b)"));
}

#[test]
fn a_vast_pattern_is_built_only_as_far_as_it_is_used() {
    let coin = model(r#"["a", "b"]"#, r#"{"stop": 0.2, "next": {"a": [0.4, 0], "b": [0.4, 0]}}"#);
    let guide = PatternGuide::new("[ab]*a[ab]{40}", coin.alphabet(), "").unwrap();
    let mut guided = Guided::new(AutomatonModel::new(&coin), Box::new(guide)).unwrap();
    assert!(guided.after(&[Symbol::new(0); 41]).unwrap().unwrap().stop() > 0.0);
    assert_eq!(guided.after(&[Symbol::new(0); 40]).unwrap().unwrap().stop(), 0.0);
}

#[test]
fn decoding_goes_temperature_then_top_k_then_top_p() {
    let next = |weights: [f64; 4]| {
        Distribution::from_weights(weights[0], (0..3).map(|at| (Symbol::new(at), weights[at + 1])))
            .unwrap()
    };
    let top = |k| Decoding::default().with_top_k(NonZeroUsize::new(k).unwrap());
    for (decoding, weights, expected) in [
        (top(2), [1.0, 1.0, 1.0, 2.0], [1.0, 0.0, 0.0, 2.0]),
        (top(3).with_top_p(0.75).unwrap(), [1.0, 2.0, 3.0, 4.0], [0.0, 0.0, 3.0, 4.0]),
        (top(4).with_top_p(0.7).unwrap(), [1.0, 2.0, 3.0, 4.0], [0.0, 0.0, 3.0, 4.0]),
        (
            top(4).with_temperature(0.5).unwrap().with_top_p(0.8).unwrap(),
            [1.0, 2.0, 3.0, 4.0],
            [0.0, 0.0, 9.0, 16.0],
        ),
        (top(4).with_temperature(1e-9).unwrap(), [1.0, 2.0, 3.0, 4.0], [0.0, 0.0, 0.0, 1.0]),
    ] {
        assert!(decoding.apply(next(weights)).l1(&next(expected)) < 1e-12, "{decoding:?}");
    }
}

#[test]
fn dead_ends_are_pruned_from_an_automaton_and_named_otherwise() {
    // After "a" the model has only "a" for ever or "c"; after "b" it has "b".
    let source = model(
        r#"["a", "b", "c"]"#,
        r#"{"stop": 0, "next": {"a": [0.5, 1], "b": [0.25, 2], "c": [0.25, 3]}},
           {"stop": 0, "next": {"a": [0.5, 1], "c": [0.5, 3]}}, {"stop": 0, "next": {"b": [1, 3]}}, {"stop": 1}"#,
    );
    let guide = |regex| PatternGuide::new(regex, source.alphabet(), " ").unwrap();
    for regex in ["[abc] b", "(a )+b|b b"] {
        let pruned = constrain(&source, Some(&mut guide(regex)), Decoding::default()).unwrap();
        assert_eq!(pruned.distribution(pruned.initial()).next(), [(Symbol::new(1), 1.0)]);
    }
    let nothing = constrain(&source, Some(&mut guide("a b")), Decoding::default());
    assert!(matches!(nothing, Err(ModelError::NothingAllowed(_))));

    let guided = Guided::new(AutomatonModel::new(&source), Box::new(guide("[abc] b"))).unwrap();
    let error = PrefixCache::new(guided).into_steps(&[[0, 1].map(Symbol::new)]).unwrap_err();
    assert!(error.to_string().contains(r#"after ["a"]"#), "{error}");
}

#[test]
fn a_model_that_never_stops_keeps_going_under_a_guide() {
    let source = model(r#"["a", "b"]"#, r#"{"stop": 0, "next": {"a": [0.5, 0], "b": [0.5, 0]}}"#);
    let mut guide = PatternGuide::new("a( a)*|b", source.alphabet(), " ").unwrap();
    let kept = constrain(&source, Some(&mut guide), Decoding::default()).unwrap();
    assert_eq!(kept.distribution(kept.initial()).next(), [(Symbol::new(0), 1.0)]);
}

#[test]
fn the_product_agrees_with_the_wrapper() {
    let weights = model(
        r#"["s1", "other", "s0", "s2", "s3", "s4", "s5"]"#,
        r#"{"stop": 0.1, "next": {"s0": [0.3, 1], "s1": [0.1, 0], "other": [0.1, 0], "s2": [0.1, 0],
            "s3": [0.1, 1], "s4": [0.1, 0], "s5": [0.1, 1]}},
           {"stop": 0.55, "next": {}, "backoff": [0.5, 0]}"#,
    );
    for target in (0..5).flat_map(|seed| Family::ALL.map(|family| family.generate(10, 6, seed))) {
        let guide = || WeightedGuide::new(&weights, target.alphabet()).unwrap();
        let product = constrain(&target, Some(&mut guide()), Decoding::default()).unwrap();
        let mut guided = Guided::new(AutomatonModel::new(&target), Box::new(guide())).unwrap();
        for seed in 0..20 {
            let mut prefix = Vec::new();
            _ = pdfa_core::Sampler::new(&product).draw(
                &mut pdfa_core::seeded(seed),
                6,
                &mut prefix,
            );
            let expected = guided.after(&prefix).unwrap().unwrap();
            assert!(
                product.distribution(product.state_after(&prefix).unwrap()).l1(&expected) < 1e-12
            );
        }
    }
}
