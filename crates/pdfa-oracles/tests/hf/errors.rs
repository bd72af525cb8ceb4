//! Bad input gets a message that names the cause.

use std::fs;

use pdfa_core::Symbol;
use pdfa_oracles::hf::random::{Architecture, CONTEXT_WINDOW};
use pdfa_oracles::hf::{HfModel, HfOptions};
use pdfa_oracles::source::{Settings, Source};
use pdfa_oracles::{LanguageModel, ModelError};
use serde_json::json;

use super::{Folder, assert_fails, tiny, with_symbols};

#[track_caller]
fn assert_refused(folder: &Folder, options: &HfOptions, parts: &[&str]) {
    let model = HfModel::load(&folder.path("tiny"), options).map_err(ModelError::from);
    assert_fails(model.and_then(|mut model| model.after(&[])), parts);
}

#[test]
fn a_prefix_may_fill_the_context_window_but_not_exceed_it() {
    let folder = tiny(Architecture::Gpt2);
    let (mut model, prefix) = (folder.load(), [Symbol::new(70); CONTEXT_WINDOW]);
    model.after(&prefix[1..]).unwrap();
    assert!(matches!(model.after(&prefix), Err(ModelError::TooLong(_))));
    assert_fails(model.after(&prefix), &["49 tokens", "context window of 48"]);
    assert_fails(model.set_prompt(&"x".repeat(100).into()), &["100 tokens"]);
    model.after(&prefix[1..]).unwrap();
}

#[test]
fn bad_symbols_are_named() {
    let folder = tiny(Architecture::Gpt2);
    assert_refused(&folder, &with_symbols(&["c", "c"]), &["\"c\" twice"]);
    assert_refused(&folder, &with_symbols(&["c", ""]), &["symbol 2 of the list has no text"]);
    assert_refused(&folder, &with_symbols(&[]), &["is empty"]);
    folder.edit_json("tokenizer.json", |all| all["normalizer"] = json!({"type": "Lowercase"}));
    assert_refused(&folder, &with_symbols(&["C"]), &["cannot spell the symbol \"C\""]);
}

#[test]
fn a_configuration_that_cannot_be_honoured_is_refused() {
    let folder = tiny(Architecture::Qwen2);
    let original = folder.read("tiny/config.json");
    for (field, value, parts) in [
        ("model_type", json!("mamba"), &["architecture `mamba`", "vllm serve", "cmd:"][..]),
        ("hidden_act", json!("relu"), &["activation `relu`", "llama-server"]),
        ("rope_scaling", json!({"type": "yarn"}), &["`yarn` rotary scaling"]),
        ("quantization_config", json!({"bits": 4}), &["quantised"]),
        ("num_attention_heads", json!(0), &["config.json", "do not fit together"]),
        ("num_hidden_layers", json!(3), &["lack `layers.2."]),
        ("intermediate_size", json!(7), &["has shape [100, 72], but config.json implies [7, 72]"]),
        ("eos_token_id", json!(999), &["token 999"]),
        ("eos_token_id", json!(null), &["no eos_token_id"]),
        ("bos_token_id", json!(null), &["needs a prompt"]),
    ] {
        folder.write("tiny/config.json", &original);
        folder.edit_json("config.json", |config| config[field] = value);
        assert_refused(&folder, &HfOptions::default(), parts);
    }
}

#[test]
fn a_gguf_file_is_told_how_to_be_served() {
    for name in ["q4.gguf", "hf:q4.gguf"] {
        assert_fails(Source::open(name, &Settings::default()), &["llama-server -m q4.gguf"]);
    }
    let folder = tiny(Architecture::Gpt2);
    fs::rename(folder.path("tiny/config.json"), folder.path("tiny/q4.gguf")).unwrap();
    assert_refused(&folder, &HfOptions::default(), &["GGUF", "llama-server"]);
}

#[test]
fn damaged_weights_are_refused() {
    let (folder, options) = (tiny(Architecture::Gpt2), HfOptions::default());
    let path = folder.path("tiny/model.safetensors");
    let mut weights = fs::read(&path).unwrap();
    for len in [0, 100, weights.len() - 1] {
        fs::write(&path, &weights[..len]).unwrap();
        assert_refused(&folder, &options, &["model.safetensors", "cut off or damaged"]);
    }
    let tail = weights.len() - 1000;
    weights[tail..].fill(0xff);
    fs::write(&path, &weights).unwrap();
    assert_refused(&folder, &options, &["not a number"]);
    fs::remove_file(&path).unwrap();
    assert_refused(&folder, &options, &["without model.safetensors", "cmd:"]);
}
