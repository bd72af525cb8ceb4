//! `hf:` sources through the command, on small random models.

use pdfa_core::Pdfa;
use pdfa_oracles::hf::random::Architecture;

use crate::harness::Folder;

/// A scratch folder with a model in `tiny`.
pub fn tiny(architecture: Architecture) -> Folder {
    let folder = Folder::with(&[]);
    architecture.save_random(&folder.0.path().join("tiny"), 0).unwrap();
    folder
}

#[track_caller]
fn assert_close(found: f64, expected: f64, relative_error: f64) {
    assert!((found / expected - 1.0).abs() <= relative_error, "{found} is not {expected}");
}

#[test]
fn each_way_to_give_a_prompt_comes_to_the_same_tokens() {
    let folder = tiny(Architecture::Qwen3);
    let written = "<|begin|>sBe brief<|end|>uHi\n<|end|>>";
    folder.write("prompt.txt", format!("\u{feff}{}", written.replace('\n', "\r\n")));
    folder.write("system.json", r#"[{"role": "system", "content": "Be brief"}]"#);
    folder.write("user.json", r#"{"messages": [{"role": "user", "content": "Hi\n"}]}"#);
    folder.write("prefix.txt", "x\n");
    let predict = |options: &str| folder.run(&format!("predict hf:tiny prefix.txt {options}")).out;
    let expected = predict(&format!("--prompt '{written}'"));
    for options in [
        "--prompt-file prompt.txt",
        "--system 'Be brief' --user 'Hi\n'",
        "--system 'Be brief' --messages user.json",
        "--messages system.json --user 'Hi\n'",
    ] {
        assert_eq!(predict(options), expected, "{options}");
    }
    assert_ne!(predict("--system 'Be brief' --user Hi"), expected);
}

#[test]
fn bad_options_are_named() {
    let folder = tiny(Architecture::Gpt2);
    folder.write("text.txt", "c\n");
    folder.fails("sample hf:tiny --symbols text.txt", 1, &["text.txt is not a JSON array"]);
    folder.fails("sample hf:tiny --messages text.txt", 1, &["text.txt", "not a list of messages"]);
    folder.fails("sample hf:tiny --user Hi", 1, &["hf:tiny", "no chat template"]);
    folder.fails("sample hf:tiny --user Hi --prompt Hi", 2, &["cannot be used with"]);
    folder.fails("sample hf:tiny --tokenizer tiny", 2, &["--tokenizer is only for a server"]);
    folder.fails("sample model.json --prompt x", 2, &["--prompt is only for an hf: source"]);
    folder.fails("sample hf:./absent", 1, &["neither a folder nor a model name"]);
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

#[test]
fn a_cache_file_is_refused_for_another_prompt_or_other_weights() {
    let folder = tiny(Architecture::Gpt2);
    let extract = "extract hf:tiny --pattern '[xy]{3}' --cache answers.jsonl";
    assert_eq!(folder.run(extract).out, folder.run(extract).out);
    folder.fails(&format!("{extract} --prompt x"), 1, &["answers.jsonl"]);
    Architecture::Gpt2.save_random(&folder.0.path().join("tiny"), 1).unwrap();
    folder.fails(extract, 1, &["answers.jsonl"]);
}

#[test]
fn the_number_of_threads_changes_no_byte() {
    let folder = tiny(Architecture::Gpt2);
    let [one, five] = ["1", "5"].map(|threads| {
        let mut command = folder.command("extract hf:tiny --pattern '[0-9]+' --max-queries 300");
        command.env("RAYON_NUM_THREADS", threads).assert().success().get_output().stdout.clone()
    });
    assert!(one == five);
}

#[test]
#[ignore = "downloads distilgpt2, 350 MB"]
fn distilgpt2_knows_the_capital_of_france() {
    let name = "distilbert/distilgpt2";
    let pattern = "--prompt 'The capital of France is' --pattern ' (Paris|Oslo)'";
    let folder = Folder::with(&[]);
    let summary = folder.run(&format!("extract hf:{name} {pattern} -o city.json")).summary;
    assert!(summary.contains("status: exact"), "{summary}");
    assert_eq!(folder.run("sample city.json --top-k 1 -n 1").out, "<0x20>Paris\n");
}
