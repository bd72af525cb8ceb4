//! A prompt gets the tokens that transformers would give it.
//!
//! The expected texts come from `apply_chat_template`, with transformers 5.27.

use pdfa_oracles::LanguageModel;
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{HfModel, HfOptions};
use pdfa_oracles::language_model::Prompt;
use pdfa_oracles::source::{Request, Settings, Source};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{after, assert_close, assert_fails, tiny};

const BEGIN: u32 = 261;
const END: u32 = 262;

fn tokens(model: &mut HfModel, prompt: impl Into<Prompt>) -> Vec<u32> {
    model.set_prompt(&prompt.into()).unwrap();
    model.prompt_tokens().to_vec()
}

#[test]
fn only_a_tokenizer_that_adds_a_begin_token_adds_one() {
    let [mut plain, mut adding] =
        [Architecture::Gpt2, Architecture::Llama].map(|it| tiny(it).load());
    assert_eq!(tokens(&mut plain, "x"), [120]);
    assert_eq!(tokens(&mut plain, "<|begin|>x"), [BEGIN, 120]);
    assert_eq!(tokens(&mut adding, "x"), [BEGIN, 120]);
    assert_eq!([tokens(&mut plain, ""), tokens(&mut adding, "")], [[BEGIN]; 2]);
}

#[test]
fn a_conversation_gets_its_begin_token_from_the_template_alone() {
    let mut model = tiny(Architecture::Mistral).load();
    assert_eq!(tokens(&mut model, Prompt::chat(None, Some("x"))), [BEGIN, 117, 120, END, 62]);
}

#[test]
fn a_model_that_cannot_take_a_conversation_says_why() {
    let (folder, chat) = (tiny(Architecture::Gpt2), Prompt::chat(Some("s"), Some("u")));
    assert_fails(folder.load().set_prompt(&chat), &["no chat template"]);
    for (template, part) in [
        ("{{ raise_exception('System role not supported') }}", "System role not supported"),
        ("\n{% if %}", "its line 2"),
    ] {
        folder.write("tiny/chat_template.jinja", template);
        assert_fails(folder.load().set_prompt(&chat), &[part]);
    }
}

#[test]
fn templates_give_what_they_give_in_transformers() {
    #[derive(Deserialize)]
    struct Case {
        template: Value,
        messages: Prompt,
        expected: String,
    }
    let folder = tiny(Architecture::Qwen3);
    folder.edit_json("config.json", |config| config["max_position_embeddings"] = json!(999));
    for case in serde_json::from_str::<Vec<Case>>(include_str!("templates.json")).unwrap() {
        folder.edit_json("tokenizer_config.json", |all| all["chat_template"] = case.template);
        let mut model = folder.load();
        let expected = tokens(&mut model, &*case.expected);
        assert_eq!(tokens(&mut model, case.messages), expected, "{}", case.expected);
    }
}

#[test]
fn a_configured_prefix_space_is_honoured_and_a_model_that_is_not_causal_is_refused() {
    let folder = tiny(Architecture::Gpt2);
    let (spaced, identity) = (tokens(&mut folder.load(), " x"), folder.load().identity());
    folder.write("tiny/tokenizer_config.json", r#"{"add_prefix_space": true}"#);
    assert_eq!(tokens(&mut folder.load(), "x"), spaced);
    assert_ne!(folder.load().identity(), identity);
    folder.edit_json("config.json", |config| config["is_causal"] = json!(false));
    assert_fails(HfModel::load(&folder.path("tiny"), &HfOptions::default()), &["is_causal"]);
}

#[test]
fn a_changed_prompt_gives_the_answers_of_a_fresh_load_and_reuses_the_shared_start() {
    let folder = tiny(Architecture::Llama);
    let options = |prompt: &str| HfOptions { prompt: prompt.into(), ..HfOptions::default() };
    let mut model = folder.load_with(&options("Hello x"));
    after(&mut model, &["z"]);
    let before = model.forward_tokens();
    model.set_prompt(&"Hello y".into()).unwrap();
    assert_eq!(
        after(&mut model, &["z"]),
        after(&mut folder.load_with(&options("Hello y")), &["z"])
    );
    assert_eq!(model.forward_tokens(), before + 2);
}

#[test]
#[ignore = "downloads GPT-2, 550 MB"]
fn gpt2_gives_she_what_transformers_gives_it() {
    let request = Request {
        prompt: "The doctor said that".into(),
        symbols: Some(vec![" he".to_owned(), " she".to_owned()]),
        constraint: Some(Constraint::pattern(" (he|she)").unwrap()),
        ..Request::default()
    };
    let mut source = Source::open("hf:openai-community/gpt2", &Settings::default()).unwrap();
    let first =
        after(&mut source.constrained(&request, &Default::default()).unwrap().into_model(), &[]);
    assert_close(first.next()[1].1, 0.319221, 2e-4);
}
