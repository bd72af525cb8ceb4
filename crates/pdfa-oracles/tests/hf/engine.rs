//! An outside engine as a source.

use std::collections::HashMap;

use pdfa_core::Outcome;
use pdfa_oracles::ModelError;
use pdfa_oracles::audit::{Audit, AuditError, Options, audit};
use pdfa_oracles::budget::Run;
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{Engine, Sequence, Vocabulary};
use pdfa_oracles::language_model::Prompt;
use pdfa_oracles::source::{Request, Settings, Source, Then};

use super::{assert_close, assert_fails, tiny};

/// The tiny tokenizer has a token for each byte, five merged ones and two special ones.
const TOKENS: usize = 263;

/// Makes a token three times as likely as any other if the sequence has had it.
#[derive(Default)]
struct Parrot {
    /// Each prefix by its number. A network would keep keys and values here.
    seen: HashMap<usize, Vec<u32>>,
}

#[derive(Debug, thiserror::Error)]
#[error("no shouting")]
struct Shouting;

impl Engine for Parrot {
    fn identity(&self) -> String {
        "parrot".to_owned()
    }

    fn token_count(&self) -> usize {
        TOKENS
    }

    fn logits(&mut self, batch: &[Sequence]) -> Result<Vec<f32>, ModelError> {
        let mut logits = vec![0.0; batch.len() * TOKENS];
        for (Sequence { tokens, prefixes }, row) in batch.iter().zip(logits.chunks_mut(TOKENS)) {
            for (at, (&token, &prefix)) in tokens.iter().zip(prefixes).enumerate() {
                let known = self.seen.entry(prefix).or_insert_with(|| tokens[..=at].to_vec());
                assert_eq!(known[..], tokens[..=at]);
                row[token as usize] = match char::from_u32(token) {
                    Some('!') => return Err(ModelError::failed(Shouting)),
                    Some('?') => f32::NAN,
                    Some('-') => f32::NEG_INFINITY,
                    _ => 3f32.ln(),
                };
            }
        }
        Ok(logits)
    }
}

fn parrot() -> Source {
    let tokenizer = tiny(Architecture::Gpt2).read("tiny/tokenizer.json");
    let config = r#"{"eos_token_id": 262, "chat_template": "x{{ messages[0].content }}"}"#;
    let vocabulary = Vocabulary::from_json(&tokenizer, config).unwrap();
    Source::from_engine(Parrot::default(), vocabulary, "parrot", &Settings::default()).unwrap()
}

fn choose(source: &mut Source, request: Request, texts: [&str; 2]) -> Result<Audit, AuditError> {
    let request = Request { constraint: Constraint::choices(texts).ok(), ..request };
    audit(source, &Options { tolerance: 0.0, ..request.into() }, &Run::default())
}

fn after(prompt: impl Into<Prompt>) -> Request {
    Request { prompt: prompt.into(), ..Request::default() }
}

#[test]
fn an_engine_gets_prompts_chat_templates_symbols_and_constraints() {
    let mut source = parrot();
    let symbols = Some(vec!["yy".to_owned(), "z".to_owned()]);
    for (request, texts, odds) in [
        (after("ax"), ["x", "y"], 3.0),
        (after("ay"), ["x", "y"], 1.0 / 3.0),
        (after(Prompt::chat(None, Some("a"))), ["x", "y"], 3.0),
        // After one y, it and the z have a weight of 3 each, and all other tokens of 1.
        (Request { symbols, ..after("z") }, ["yy", "z"], 1.0 / 3.0 * 3.0 / 267.0),
        (after("x"), ["x", "y"], 3.0),
    ] {
        let found = choose(&mut source, request, texts).unwrap().texts;
        let [first, second] =
            texts.map(|text| found.iter().find(|it| it.text == text).unwrap().constrained.low);
        assert_close(first / second, odds, 1e-5);
    }
    let ruled_out = choose(&mut source, after("-"), ["x", "-"]).unwrap();
    assert_close(ruled_out.texts[0].conditioned.low, 1.0, 1e-12);
}

#[test]
fn after_a_plain_prompt_any_token_that_breaks_off_the_word_ends_the_text() {
    let mut source = parrot();
    let mut valid =
        |then| choose(&mut source, Request { then, ..after("x") }, ["x", "x,"]).unwrap().valid.low;
    // The x has a weight of 3, and so has the comma once it is written.
    let (x, comma) = (3.0 / 265.0, 1.0 / 265.0);
    assert_close(valid(Some(Then::End)), x * (1.0 / 265.0 + comma / 267.0), 1e-5);
    let alphabet = parrot().constrained(&after("x"), &Run::default()).unwrap().alphabet().clone();
    let is_word = |byte: u8| byte >= 0x80 || byte.is_ascii_alphanumeric() || byte == b'_';
    let lengthening =
        alphabet.symbols().filter(|&symbol| is_word(alphabet.text(symbol)[0])).count();
    assert_close(valid(None), x * (1.0 - (lengthening + 2) as f64 / 265.0), 1e-5);
}

#[test]
fn free_text_keeps_the_probability_of_special_tokens_and_a_constraint_forbids_them() {
    let (mut source, run) = (parrot(), Run::default());
    let mut first = |constraint| {
        let request = Request { constraint, ..after("<|begin|>") };
        let mut model = source.constrained(&request, &run).unwrap().into_model();
        let special = Outcome::Symbol(model.alphabet().get("<|begin|>").unwrap());
        let next = model.after(&[]).unwrap().unwrap();
        (next.stop(), next.probability(special))
    };
    let (stop, special) = first(None);
    assert_close(stop, 1.0 / 265.0, 1e-5);
    assert_close(special, 3.0 / 265.0, 1e-5);
    assert_eq!(first(Constraint::pattern("(?s).*").ok()).1, 0.0);
    let options = Options { truncate: Some(1), top: 300, ..after("<|begin|>").into() };
    let texts = audit(&mut source, &options, &run).unwrap().texts;
    assert_eq!(texts[0].text, "<|begin|>");
    assert_close(
        texts.iter().find(|it| it.text.is_empty()).unwrap().constrained.low,
        1.0 / 265.0,
        1e-5,
    );
}

#[test]
fn an_engines_own_error_comes_back_and_leaves_it_usable() {
    let (mut source, texts) = (parrot(), ["x", "y"]);
    let error = choose(&mut source, after("!"), texts).unwrap_err();
    assert!(matches!(error, AuditError::Model(ModelError::Failed(own)) if own.is::<Shouting>()));
    assert_fails(choose(&mut source, after("?"), texts), &["a logit of NaN"]);
    assert_fails(choose(&mut source, after(""), texts), &["needs a prompt"]);
    assert_eq!(choose(&mut source, after("y"), texts).unwrap().texts[0].text, "y");
}
