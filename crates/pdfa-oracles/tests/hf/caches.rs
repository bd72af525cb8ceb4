//! Cache files: those that version 0.1 wrote, and those behind an unguided model.
//!
//! Each file in `released/caches` is from `pdfa extract hf:tiny --pattern '[xy]' --cache FILE`,
//! with the model and the prompt that its name gives. `audit.jsonl` is from the later release's
//! `pdfa audit hf:tiny --prompt Hi --pattern 'x[yz]'`, and `free.jsonl` from its `pdfa predict hf:tiny`.

use std::fs;
use std::path::Path;

use pdfa_core::Symbol;
use pdfa_oracles::ModelError;
use pdfa_oracles::audit::{Options, audit};
use pdfa_oracles::budget::Run;
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::hf::random::Architecture::{self, Gpt2, Llama, Qwen3};
use pdfa_oracles::language_model::Allowed;
use pdfa_oracles::source::{Cache, Request, Settings, Source, Then};

use super::{Folder, after, assert_close, assert_fails, at_start, tiny};

/// Reads a released cache file, and checks that its first answer is still the model's.
fn reopen(folder: &Folder, name: &str, prompt: &str) -> Result<(), ModelError> {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/caches").join(name);
    fs::copy(&released, folder.path(name)).unwrap();
    let cache = Cache::new(folder.path(name));
    let first_answer = |cache| {
        let constraint = Some(Constraint::pattern("[xy]").unwrap());
        let request = Request { prompt: prompt.into(), constraint, ..Request::default() };
        let settings = Settings { cache, ..Settings::default() };
        let mut source = Source::open(folder.source(), &settings).unwrap();
        let mut model = source.constrained(&request, &Run::default())?.into_model();
        Ok::<_, ModelError>(after(&mut model, &[]).next()[0].1)
    };
    let stored = first_answer(Some(cache.clone()));
    assert!(fs::read(released).unwrap() == fs::read(folder.path(name)).unwrap());
    assert_close(stored?, first_answer(None)?, 1e-4);
    assert_eq!(cache.hits(), 1);
    Ok(())
}

#[test]
fn a_released_cache_is_kept_where_its_answers_hold() {
    reopen(&tiny(Gpt2), "gpt2.jsonl", "").unwrap();
    reopen(&tiny(Llama), "llama-hi.jsonl", "Hi").unwrap();
    reopen(&tiny(Gpt2), "gpt2-hi.jsonl", "<|begin|>Hi").unwrap();
    let folder = tiny(Gpt2);
    folder.write("tiny/generation_config.json", r#"{"eos_token_id": [262]}"#);
    reopen(&folder, "gpt2.jsonl", "").unwrap();
}

/// The tiny GPT-2 behind a copy of a released cache file.
fn behind(folder: &Folder, name: &str) -> (Source, Cache) {
    let released = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/released/caches").join(name);
    fs::copy(released, folder.path(name)).unwrap();
    let cache = Cache::new(folder.path(name));
    let settings = Settings { cache: Some(cache.clone()), ..Settings::default() };
    (Source::open(folder.source(), &settings).unwrap(), cache)
}

#[test]
fn a_released_audits_cache_answers_all_but_what_follows_a_whole_text() {
    let folder = tiny(Gpt2);
    let (mut cached, cache) = behind(&folder, "audit.jsonl");
    let mut fresh = Source::open(folder.source(), &Settings::default()).unwrap();
    for (then, hits) in [(Then::Anything, 2), (Then::End, 4), (Then::Anything, 4)] {
        let (constraint, before) = (Constraint::pattern("x[yz]").ok(), cache.hits());
        let options = Options::from(Request {
            prompt: "Hi".into(),
            constraint,
            then: Some(then),
            ..Request::default()
        });
        let [found, truth] = [&mut cached, &mut fresh]
            .map(|source| audit(source, &options, &Run::default()).unwrap().valid.low);
        assert_close(found, truth, 1e-4);
        assert_eq!(cache.hits() - before, hits, "then {then}");
    }
}

#[test]
fn a_released_answer_without_the_special_tokens_is_asked_again() {
    let folder = tiny(Gpt2);
    let (mut source, cache) = behind(&folder, "free.jsonl");
    let mut model = source.constrained(&Request::default(), &Run::default()).unwrap().into_model();
    for hits in [0, 1] {
        assert_eq!(
            (after(&mut model, &[]).next().len(), cache.hits()),
            (model.alphabet().len(), hits)
        );
    }
}

#[test]
fn a_released_cache_is_refused_where_its_answers_have_changed() {
    let folder = tiny(Gpt2);
    assert_fails(reopen(&folder, "gpt2-hi.jsonl", "Hi"), &["gpt2-hi.jsonl", "no begin token"]);
    assert_fails(reopen(&folder, "gpt2.jsonl", "<|begin|>Hi"), &["another model, prompt"]);
    folder.write("tiny/generation_config.json", r#"{"eos_token_id": [262, 261]}"#);
    assert_fails(reopen(&folder, "gpt2.jsonl", ""), &["end tokens [261, 262]"]);
    let retrained = tiny(Gpt2);
    Architecture::Gpt2.save_random(&retrained.path("tiny"), 1).unwrap();
    assert_fails(reopen(&retrained, "gpt2.jsonl", ""), &["another model"]);
}

#[test]
fn unmasked_answers_are_kept_apart_by_prompt_outcomes_and_temperature() {
    let folder = tiny(Qwen3);
    let symbols = [97, 98].map(Symbol::new);
    let answers = |cache| {
        let settings = Settings { cache, ..Settings::default() };
        let mut source = Source::open(folder.source(), &settings).unwrap();
        let mut answers = Vec::new();
        for prompt in ["a", "b", "c"] {
            let request = Request { prompt: prompt.into(), ..Request::default() };
            let mut model = source.unguided(&request, &Run::default()).unwrap().model;
            for (stop, count, temperature) in
                [(true, 2, 1.0), (false, 2, 1.0), (true, 1, 1.0), (true, 2, 2.0)]
            {
                let allowed = Some(Allowed { stop, symbols: &symbols[..count] });
                answers.push(at_start(&mut model, allowed, temperature).unwrap());
            }
        }
        answers
    };
    let (expected, cache) = (answers(None), Cache::new(folder.path("answers.jsonl")));
    for hits in [0, 12] {
        assert_eq!(answers(Some(cache.clone())), expected);
        assert_eq!(cache.hits(), hits);
    }
}
