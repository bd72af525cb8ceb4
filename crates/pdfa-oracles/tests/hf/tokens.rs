//! From tokens to symbols and texts.

use pdfa_oracles::LanguageModel;
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::hf::{HfModel, HfOptions};
use serde_json::{Map, Value, json};

use super::{Folder, after, assert_close, probability, tiny, with_symbols};

fn texts(model: &HfModel) -> Vec<&[u8]> {
    model.alphabet().symbols().map(|symbol| model.alphabet().text(symbol)).collect()
}

#[test]
fn the_vocabulary_is_every_token_but_the_end_with_the_special_ones_last() {
    let model = tiny(Architecture::Gpt2).load();
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]);
    let merged = ["ab", " a", " ab", "12", "é"].map(Vec::from);
    assert_eq!(texts(&model)[..261], bytes.chain(merged).collect::<Vec<_>>());
    let alphabet = model.alphabet();
    let special = alphabet.symbols().filter(|&symbol| alphabet.is_special(symbol));
    let special = alphabet.names_of(&Vec::from_iter(special));
    assert_eq!(special[..2], ["<|begin|>", "<|token 263|>"]);
    assert_eq!(alphabet.len(), 261 + special.len());
}

/// Gives the model a tokenizer like Llama 2's, which puts a space in front of the text.
fn use_sentence_piece(folder: &Folder, step: &str, description: Value) {
    folder.edit_json("tokenizer.json", |tokenizer| {
        let bytes = (0..=u8::MAX).map(|byte| format!("<0x{byte:02X}>"));
        let tokens = bytes.chain(["▁", "a", "b", "▁a", "ab"].map(String::from));
        let vocabulary: Map<_, _> = tokens.zip((0..).map(Value::from)).collect();
        tokenizer["model"] = json!({"type": "BPE", "byte_fallback": true, "vocab": vocabulary,
                                    "merges": [["▁", "a"], ["a", "b"]]});
        tokenizer["decoder"] = json!({"type": "Sequence", "decoders": [{"type": "ByteFallback"}]});
        tokenizer["pre_tokenizer"] = Value::Null;
        tokenizer[step] = description;
    });
}

#[test]
fn a_space_marker_is_a_space_and_is_added_only_to_the_prompt() {
    let prepend = json!({"type": "Sequence", "normalizers": [
        {"type": "Prepend", "prepend": "▁"},
        {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}]});
    let metaspace = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "first"});
    for (step, description) in [("normalizer", prepend), ("pre_tokenizer", metaspace)] {
        let folder = tiny(Architecture::Llama);
        use_sentence_piece(&folder, step, description);
        let mut tokens = folder.load();
        assert_eq!(texts(&tokens)[256..261], [" ", "a", "b", " a", "ab"].map(str::as_bytes));
        // The byte and the letter are two symbols.
        assert_ne!(probability(&mut tokens, &[], "a"), probability(&mut tokens, &[], "a<#2>"));

        let options = HfOptions { prompt: "a".into(), ..with_symbols(&["ab", " a", "!"]) };
        let mut listed = folder.load_with(&options);
        let stops = after(&mut listed, &["ab"]).stop() / after(&mut tokens, &[" a", "ab"]).stop();
        for symbol in ["ab", " a", "!"] {
            let expected = stops * probability(&mut tokens, &[" a", "ab"], symbol);
            assert_close(probability(&mut listed, &["ab"], symbol), expected, 1e-9);
        }
    }
}

#[test]
fn several_end_tokens_add_up() {
    let folder = tiny(Architecture::Qwen2);
    let mut one = folder.load();
    folder.edit_json("config.json", |config| {
        config["eos_token_id"] = json!([config["eos_token_id"], b'.']);
    });
    let mut two = folder.load();
    assert_eq!(two.alphabet().get("."), None);
    let expected = after(&mut one, &[]).stop() + probability(&mut one, &[], ".");
    assert_close(after(&mut two, &[]).stop(), expected, 1e-9);
}

#[test]
fn the_end_tokens_of_the_generation_config_overrule_the_models() {
    let folder = tiny(Architecture::Qwen2);
    let mut plain = folder.load();
    folder.write("tiny/generation_config.json", r#"{"eos_token_id": [46, 33]}"#);
    let overruled = after(&mut folder.load(), &[]);
    let ends = probability(&mut plain, &[], ".") + probability(&mut plain, &[], "!");
    assert_close(overruled.stop(), ends, 1e-9);
}

#[test]
fn special_tokens_are_read_in_the_prompt_and_are_plain_text_in_a_symbol() {
    let options = HfOptions { prompt: "<|end|>".into(), ..with_symbols(&["<|end|>"]) };
    let mut model = tiny(Architecture::Gpt2).load_with(&options);
    after(&mut model, &[]);
    // The prompt, and all but the last of the symbol's seven bytes.
    assert_eq!(model.forward_tokens(), 1 + 6);
}
