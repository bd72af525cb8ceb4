//! A language model over characters, against the exact sum over all tokenizations.

use pdfa_core::characters::TextScorer;
use pdfa_core::{Alphabet, Edge, Outcome, Pdfa, PdfaBuilder, StateId, Symbol, seeded};
use pdfa_oracles::budget::Run;
use pdfa_oracles::cache::{Asking, PrefixCache};
use pdfa_oracles::characters::Characters;
use pdfa_oracles::guide::constrain;
use pdfa_oracles::{AutomatonModel, Decoding, Guided, LanguageModel, PatternGuide};
use rand::RngExt;

/// Every token can follow every state.
fn token_model(seed: u64) -> Pdfa {
    let tokens = ["a", "b", "aa", "ab", "ba", "aaa", "aab", "aaaa"];
    let (random, alphabet) = (&mut seeded(seed), Alphabet::from_texts(tokens));
    let mut builder = PdfaBuilder::new(alphabet.clone());
    for _ in 0..4 {
        let edge = |symbol| {
            let target = StateId::new(random.random_range(0..4));
            Edge { symbol, target, probability: random.random_range(0.01..0.12) }
        };
        let edges: Vec<_> = alphabet.symbols().map(edge).collect();
        let stop = 1.0 - edges.iter().map(|edge| edge.probability).sum::<f64>();
        builder.add_state(stop, edges, None);
    }
    builder.build().unwrap().with_separator(if seed % 3 == 2 { "a" } else { "" })
}

fn bytes(text: &str) -> Vec<Symbol> {
    text.bytes().map(|byte| Symbol::new(byte.into())).collect()
}

/// Checks that each step's bounds hold the truth, and gives the largest open mass.
fn check(model: impl LanguageModel, exact: &Pdfa, text: &str) -> f64 {
    let (truth, trace) = (TextScorer::new(exact).steps(text.as_bytes()), bytes(text));
    let characters = Characters::new(model, &Run::default()).unwrap();
    let (mut widest, mut steps) = (0.0, 0);
    PrefixCache::asking(characters, Asking::Bounded)
        .follow_with_mass(&[&trace], |_, at, next, mass| {
            let outcome = trace.get(at).map_or(Outcome::Stop, |&byte| Outcome::Symbol(byte));
            let (least, truth) = (mass.known * next.probability(outcome), truth[at].exp());
            assert!(least - 1e-12 <= truth && truth <= least + mass.open + 1e-12, "{text} at {at}");
            (widest, steps) = (mass.open.max(widest), steps + 1);
        })
        .unwrap();
    assert_eq!(steps, truth.len());
    widest
}

#[test]
fn short_texts_are_exact_and_long_ones_are_bounded() {
    for model in (0..9).map(token_model) {
        for text in ["", "a", "aab", "baaab"] {
            assert_eq!(check(AutomatonModel::new(&model), &model, text), 0.0);
        }
        assert!(check(AutomatonModel::new(&model), &model, &"a".repeat(30)) > 0.0);
    }
}

#[test]
fn a_forced_byte_is_certain_and_costs_no_query() {
    let model = token_model(0);
    let guide = || PatternGuide::new("a{12}(ab|ba)a", model.alphabet(), "").unwrap();
    let guided = || Guided::new(AutomatonModel::new(&model), Box::new(guide())).unwrap();
    let exact = constrain(&model, Some(&mut guide()), Decoding::default()).unwrap();
    check(guided(), &exact, "aaaaaaaaaaaabaa");

    let mut characters = Characters::new(guided(), &Run::default()).unwrap();
    let next = characters.after(&bytes("aaaaaaaaaaaaa")).unwrap().unwrap();
    assert_eq!((next.next(), characters.inner_queries()), (&[(bytes("b")[0], 1.0)][..], 0));
}
