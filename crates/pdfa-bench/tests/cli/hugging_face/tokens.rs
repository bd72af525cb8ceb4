//! From tokens to symbols and texts.

use pdfa_bench::transformers::Architecture;
use pdfa_core::Pdfa;
use pdfa_oracles::LanguageModel;
use pdfa_oracles::hf::{HfModel, HfOptions};
use serde_json::{Map, Value, json};

use super::{after, assert_close, edit_json, load, probability, tiny, with_symbols};
use crate::harness::Folder;

fn texts(model: &HfModel) -> Vec<&[u8]> {
    model.alphabet().symbols().map(|symbol| model.alphabet().text(symbol)).collect()
}

#[test]
fn the_vocabulary_is_every_token_that_writes_something() {
    let model = load(&tiny(Architecture::Gpt2), &HfOptions::default());
    let bytes = (0..=u8::MAX).map(|byte| vec![byte]);
    let merged = ["ab", " a", " ab", "12", "é"].map(Vec::from);
    assert_eq!(texts(&model), bytes.chain(merged).collect::<Vec<_>>());
}

#[test]
fn a_text_has_all_its_tokenisations_in_the_model_and_in_the_automaton() {
    let folder = tiny(Architecture::Llama);
    let source = "hf:tiny --pattern ' abé' --prompt Hi";
    let summary = folder.run(&format!("extract {source} -o model.json")).summary;
    assert!(summary.contains("status: exact"), "{summary}");
    assert_eq!(Pdfa::from_json(folder.read("model.json").as_bytes()).unwrap().separator(), "");

    let starts = ["<0x20>ab", "<0x20>a b", "<0x20> ab", "<0x20> a b"];
    let traces = starts.map(|start| format!("{start} é\n{start} <0xC3> <0xA9>\n"));
    folder.write("traces.txt", traces.concat());
    let [direct, extracted] = [source, "model.json"].map(|source| {
        let table = folder.run(&format!("score {source} traces.txt")).out;
        let log = |row: &str| row.split(',').nth(2).unwrap().parse::<f64>().unwrap();
        table.lines().skip(1).map(|row| log(row).exp()).collect::<Vec<_>>()
    });
    assert_close(direct.iter().sum(), 1.0, 1e-5);
    direct.iter().zip(extracted).for_each(|(&direct, found)| assert_close(found, direct, 0.011));

    let drawn = folder.run(&format!("sample {source} -n 20")).out;
    assert_eq!(
        drawn.lines().filter(|line| traces.concat().lines().any(|t| t == *line)).count(),
        20
    );
}

/// Gives the model a tokenizer like Llama 2's, which puts a space in front of the text.
fn use_sentence_piece(folder: &Folder, step: &str, description: Value) {
    edit_json(folder, "tiny/tokenizer.json", |tokenizer| {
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
        let mut tokens = load(&folder, &HfOptions::default());
        assert_eq!(texts(&tokens)[256..], [" ", "a", "b", " a", "ab"].map(str::as_bytes));
        // The byte and the letter are two symbols.
        assert_ne!(probability(&mut tokens, &[], "a"), probability(&mut tokens, &[], "a<#2>"));

        let options = HfOptions { prompt: "<|begin|>a".into(), ..with_symbols(&["ab", " a", "!"]) };
        let mut listed = load(&folder, &options);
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
    let mut one = load(&folder, &HfOptions::default());
    edit_json(&folder, "tiny/config.json", |config| {
        config["eos_token_id"] = json!([config["eos_token_id"], b'.']);
    });
    let mut two = load(&folder, &HfOptions::default());
    assert_eq!(two.alphabet().get("."), None);
    let expected = after(&mut one, &[]).stop() + probability(&mut one, &[], ".");
    assert_close(after(&mut two, &[]).stop(), expected, 1e-9);
}

#[test]
fn special_tokens_are_read_in_the_prompt_and_are_plain_text_in_a_symbol() {
    let options = HfOptions { prompt: "<|end|>".into(), ..with_symbols(&["<|end|>"]) };
    let mut model = load(&tiny(Architecture::Gpt2), &options);
    after(&mut model, &[]);
    // The prompt, and all but the last of the symbol's seven bytes.
    assert_eq!(model.forward_tokens(), 1 + 6);
}

#[test]
fn a_cache_file_is_refused_for_another_prompt_or_other_weights() {
    let folder = tiny(Architecture::Gpt2);
    let extract = "extract hf:tiny --pattern '[xy]{3}' --cache answers.jsonl";
    assert_eq!(folder.run(extract).out, folder.run(extract).out);
    folder.fails(&format!("{extract} --prompt x"), 1, &["answers.jsonl"]);
    Architecture::Gpt2.save_random(&folder.0.path().join("tiny"), 1).unwrap();
    folder.fails(extract, 1, &["answers.jsonl"]);
}
