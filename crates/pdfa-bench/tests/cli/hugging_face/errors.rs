//! Bad input gets a message that names the cause.

use std::fs;

use pdfa_bench::transformers::{Architecture, CONTEXT_WINDOW};
use serde_json::json;

use super::{edit_json, tiny};

#[test]
fn a_prefix_may_fill_the_context_window_but_not_exceed_it() {
    let folder = tiny(Architecture::Gpt2);
    folder.write("fits.txt", "x ".repeat(CONTEXT_WINDOW - 1));
    folder.write("long.txt", "x ".repeat(CONTEXT_WINDOW));
    folder.run("predict hf:tiny fits.txt");
    folder.fails("predict hf:tiny long.txt", 1, &["49 tokens", "context window of 48"]);
    let prompt = "x".repeat(100);
    folder.fails(&format!("sample hf:tiny --prompt {prompt}"), 1, &["100 tokens"]);
}

#[test]
fn bad_symbols_and_options_are_named() {
    let folder = tiny(Architecture::Gpt2);
    for (symbols, message) in [
        (r#"["a", "b"]"#, "no sequence of the model's symbols matches the whole pattern `c+`"),
        (r#"["c", "c"]"#, "\"c\" twice"),
        (r#"["c", ""]"#, "symbol 2 of the list has no text"),
        ("[]", "is empty"),
        ("c\n", "symbols.json is not a JSON array of strings"),
    ] {
        folder.write("symbols.json", symbols);
        folder.fails("extract hf:tiny --symbols symbols.json --pattern c+", 1, &[message]);
    }
    folder.fails("sample model.json --prompt x", 2, &["--prompt is only for an hf: source"]);
    folder.fails("sample hf:./absent", 1, &["neither a folder nor a model name"]);

    folder.write("symbols.json", r#"["C"]"#);
    edit_json(&folder, "tiny/tokenizer.json", |all| {
        all["normalizer"] = json!({"type": "Lowercase"})
    });
    folder.fails("sample hf:tiny --symbols symbols.json", 1, &["cannot spell the symbol \"C\""]);
}

#[test]
fn a_configuration_that_cannot_be_honoured_is_refused() {
    let folder = tiny(Architecture::Qwen2);
    let original = folder.read("tiny/config.json");
    for (field, value, parts) in [
        ("model_type", json!("mamba"), &["architecture `mamba`", "cmd:"][..]),
        ("hidden_act", json!("relu"), &["activation `relu`", "cmd:"]),
        ("rope_scaling", json!({"type": "yarn"}), &["`yarn` rotary scaling", "cmd:"]),
        ("quantization_config", json!({"bits": 4}), &["quantised", "cmd:"]),
        ("num_attention_heads", json!(0), &["config.json", "do not fit together"]),
        ("num_hidden_layers", json!(3), &["lack `layers.2."]),
        ("intermediate_size", json!(7), &["has shape [100, 72], but config.json implies [7, 72]"]),
        ("eos_token_id", json!(999), &["token 999"]),
        ("eos_token_id", json!(null), &["no eos_token_id"]),
        ("bos_token_id", json!(null), &["needs a prompt"]),
    ] {
        folder.write("tiny/config.json", &original);
        edit_json(&folder, "tiny/config.json", |config| config[field] = value);
        folder.fails("sample hf:tiny", 1, parts);
    }
}

#[test]
fn damaged_weights_are_refused() {
    let folder = tiny(Architecture::Gpt2);
    let path = folder.0.path().join("tiny/model.safetensors");
    let mut weights = fs::read(&path).unwrap();
    for len in [0, 100, weights.len() - 1] {
        fs::write(&path, &weights[..len]).unwrap();
        folder.fails("sample hf:tiny", 1, &["model.safetensors", "cut off or damaged"]);
    }
    let tail = weights.len() - 1000;
    weights[tail..].fill(0xff);
    fs::write(&path, &weights).unwrap();
    folder.fails("sample hf:tiny", 1, &["not a number"]);
    fs::remove_file(&path).unwrap();
    folder.fails("sample hf:tiny", 1, &["without model.safetensors", "cmd:"]);
}
