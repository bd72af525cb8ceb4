//! What follows an allowed text, and sampling from the conditioned side.

use pdfa_core::characters::TextScorer;
use pdfa_oracles::audit::{Conditioned, condition};
use pdfa_oracles::language_model::Prompt;
use pdfa_oracles::source::Then;

use super::*;

const TEXTS: [&str; 8] = ["", "a", "ab", "a a", "a ab", "b ", "cab,", "c a"];

fn words(toy: &Toy, decoding: Decoding, then: Then) -> (Subject, Truth) {
    let (source, request) = source(toy, Constraint::choices(TEXTS).ok(), decoding);
    let truth = toy.brute_force_then(Some(&TEXTS.map(String::from)), decoding, then);
    ((source, Request { then: Some(then), ..request }), truth)
}

#[test]
fn bounds_hold_and_close_where_anything_may_follow() {
    for seed in 0..3 {
        for (decoding, listed) in decodings().into_iter().flat_map(|d| [(d, 8), (d, 5)]) {
            let toy = Toy { listed, ..Toy::with_words(seed, 9) };
            let (mut subject, truth) = words(&toy, decoding, Then::Anything);
            for queries in (1..20).chain([5_000]) {
                let audit = audit(&mut subject, &options(&EVENTS, seed), &within(queries)).unwrap();
                let case = format!("seed {seed}, {decoding}, {listed} listed, {queries} queries");
                assert_holds(&figures(&audit, &truth), &case);
                assert!(queries < 5_000 || listed < 8 || audit.status == Status::Settled, "{case}");
            }
        }
    }
}

#[test]
fn only_a_plain_prompt_is_followed_by_anything() {
    let constraint = Constraint::choices(TEXTS).ok();
    let then = |prompt, then| {
        Request { prompt, then, constraint: constraint.clone(), ..Request::default() }.then()
    };
    assert_eq!(then("She said".into(), None), Then::Anything);
    assert_eq!(then("She said".into(), Some(Then::End)), Then::End);
    assert_eq!(then(Prompt::default(), None), Then::End);
    assert_eq!(then(Prompt::chat(None, Some("Hi")), None), Then::End);
}

/// The L1 distance between a conditioned automaton and the truth.
fn error(found: &Conditioned, truth: &Truth) -> f64 {
    let scorer = TextScorer::new(&found.model);
    let probability = |text: &str| scorer.steps(text.as_bytes()).iter().sum::<f64>().exp();
    truth.texts.iter().map(|(text, p)| (probability(text) - p[1]).abs()).sum()
}

#[test]
fn the_conditioned_distribution_is_exact_where_the_tree_settles() {
    for (seed, then) in (0..6).flat_map(|seed| [(seed, Then::End), (seed, Then::Anything)]) {
        let ((mut source, request), truth) =
            words(&Toy::with_words(seed, 9), decodings()[seed as usize % 2], then);
        let found = condition(&mut source, &request, 10_000, None, 0, &Run::default()).unwrap();
        assert!(found.basis.is_exact() && found.basis.draws == 0, "{:?}", found.basis);
        assert!(error(&found, &truth) < 1e-4, "seed {seed}, then {then}");
    }
}

/// Texts of four to six letters, of which a small budget finishes few.
fn many_words(then: Then) -> (Subject, Truth) {
    let mut texts: Vec<_> =
        six_letters().flat_map(|text| [4, 5, 6].map(|end| text[..end].to_owned())).collect();
    texts.sort();
    texts.dedup();
    let toy = Toy::with_words(5, 20);
    let (source, request) =
        source(&toy, Constraint::pattern("[abc]{4,6}").ok(), Decoding::default());
    (
        (source, Request { then: Some(then), ..request }),
        toy.brute_force_then(Some(&texts), Decoding::default(), then),
    )
}

#[test]
fn weighted_draws_stand_in_for_the_texts_that_the_search_does_not_reach() {
    const RUNS: u64 = 8;
    for then in [Then::End, Then::Anything] {
        let ((mut source, request), truth) = many_words(then);
        let budget = Budget { queries: Some(2_000), probabilities: Some(12), ..Budget::default() };
        let mut means = [0.0; 3];
        for seed in 0..RUNS {
            let Conditioned { model, basis } =
                condition(&mut source, &request, 1_000, None, seed, &budget.clone().into())
                    .unwrap();
            let size = basis.effective_sample_size.unwrap();
            assert!(!basis.is_exact() && 10.0 < size && size < basis.draws as f64, "{basis:?}");
            let scorer = TextScorer::new(&model);
            for (mean, (_, holds)) in means.iter_mut().zip(EVENTS) {
                let texts = truth.texts.keys().filter(|text| holds(text));
                *mean += texts
                    .map(|text| scorer.steps(text.as_bytes()).iter().sum::<f64>().exp())
                    .sum::<f64>()
                    / RUNS as f64;
            }
        }
        for (mean, (pattern, holds)) in means.into_iter().zip(EVENTS) {
            assert!(
                (mean - truth.of(holds)[1]).abs() < 0.03,
                "{pattern} then {then}: {mean}, {:?}",
                truth.of(holds)
            );
        }
    }
}

#[test]
fn estimates_cover_where_anything_may_follow() {
    let (mut subject, truth) = many_words(Then::Anything);
    let (mut intervals, mut covered) = (0, 0);
    for seed in 0..40 {
        let budget = Budget { queries: Some(600), probabilities: Some(12), ..Budget::default() };
        let audit =
            audit(&mut subject, &Options { top: 0, ..options(&EVENTS, seed) }, &budget.into())
                .unwrap();
        let events = audit
            .events
            .iter()
            .zip(EVENTS)
            .map(|(event, (_, holds))| (event.sides.conditioned, truth.of(holds)[1]));
        for (p, truth) in events.chain([(audit.valid, truth.valid)]) {
            let Some([from, to]) = p.interval else { continue };
            (intervals, covered) =
                (intervals + 1, covered + usize::from((from..=to).contains(&truth)));
        }
    }
    assert!(intervals > 100 && covered * 100 >= intervals * 93, "{covered} of {intervals}");
}

#[test]
fn a_run_that_finds_no_text_says_so() {
    let ((mut source, request), _) = many_words(Then::End);
    let result = condition(&mut source, &request, 10, None, 0, &within(1));
    assert!(matches!(result, Err(AuditError::NoText(Some(Limit::Queries)))));
}
