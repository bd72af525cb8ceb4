use serde_json::Value;

use crate::harness::{Folder, TWO_STATES};

fn assert_exact(figure: &Value, expected: f64) {
    let near = |key: &str| (figure[key].as_f64().unwrap() - expected).abs() < 1e-9;
    assert!(near("low") && near("high") && near("estimate"), "{figure} is not {expected}");
    assert_eq!(figure.as_object().unwrap().len(), 3);
}

#[test]
fn json_has_both_sides_of_each_text_and_event() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let printed = folder.run("audit m.json --choice b --choice 'a a' --event 'a.*' --json");
    let audit: Value = serde_json::from_str(&printed.out).unwrap();
    // Unmasked, "a a" has 0.8 × 0.4 × 0.1 and "b" has 0.1 × 0.2.
    let (constrained, conditioned) = (0.8 / 0.9, 0.032 / 0.052);
    assert_eq!(audit["texts"][0]["text"], "a a");
    assert_eq!(audit["events"][0]["pattern"], "a.*");
    for list in ["texts", "events"] {
        assert_exact(&audit[list][0]["constrained"], constrained);
        assert_exact(&audit[list][0]["conditioned"], conditioned);
    }
    assert_exact(&audit["valid"], 0.052);
    assert_exact(&audit["distance"], 2.0 * (constrained - conditioned));
    assert_eq!(audit["queries"], 4);
    assert!(printed.summary.contains("settled"));
}

#[test]
fn a_page_goes_to_its_file_and_the_tables_to_the_terminal() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let printed = folder.run("audit m.json --pattern 'b|a a' --top 1 -o report.html");
    let table = "constrained  conditioned  text\n0.889        0.615        a a\n\n";
    assert!(printed.out.starts_with(table), "{}", printed.out);
    let page = folder.read("report.html");
    assert!(["m.json", "b|a a", "0.889", "0.615"].iter().all(|part| page.contains(part)));
}

#[test]
fn a_spent_budget_gives_an_interval_and_names_its_option() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let run = |seed| {
        folder.run(&format!("audit m.json --event '.*b' --max-queries 300 --json --seed {seed}"))
    };
    let printed = run(1);
    let audit: Value = serde_json::from_str(&printed.out).unwrap();
    assert!(audit["events"][0]["constrained"]["interval"].is_array());
    assert!(printed.summary.contains("--max-queries"), "{}", printed.summary);
    assert_eq!(run(1).out, printed.out);
    assert_ne!(run(2).out, printed.out);
}

#[test]
fn a_slip_is_named() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    folder.fails("audit m.json --event '('", 2, &["--event", "unclosed group"]);
    folder.fails("audit m.json --choice a --pattern a", 2, &["--choice", "--pattern"]);
    folder.fails("audit m.json --choice a --truncate 3", 2, &["--truncate"]);
    folder.fails("audit m.json --choice a -o x.svg", 2, &[".svg", ".html"]);
    folder.fails("audit m.json --choice a --whitespace ' *'", 2, &["--json-schema"]);
    folder.fails("audit m.json --choice z", 1, &["no sequence of the model's symbols"]);
}

#[cfg(feature = "json-schema")]
#[test]
fn an_unsupported_keyword_is_named_before_the_model_is_opened() {
    let folder =
        Folder::with(&[("s.json", "\u{feff}{\"type\": \"integer\",\r\n\"multipleOf\": 2}")]);
    folder.fails("audit missing.json --json-schema s.json", 1, &["s.json", "`multipleOf`"]);
}

#[cfg(feature = "hf")]
#[test]
fn prompts_on_one_load_or_from_a_cache_give_what_each_gives_alone() {
    let folder = Folder::with(&[("prompts.txt", "The man\nA woman\n")]);
    let architecture = pdfa_oracles::hf::random::Architecture::Gpt2;
    architecture.save_random(&folder.0.path().join("tiny"), 0).unwrap();
    let run = |options: &str| {
        folder.run(&format!("audit hf:tiny --pattern '[0-9]{{1,2}}' --json {options}"))
    };
    let alone = run("--prompt 'The man'").out + &run("--prompt 'A woman'").out;
    let together = run("--prompts prompts.txt --cache answers.jsonl").out;
    let mut found = lines(&together);
    assert!(found[0].as_object_mut().unwrap().remove("summary").is_some());
    assert_eq!(found, lines(&alone));
    let cached = folder.read("answers.jsonl");
    let again = run("--prompts prompts.txt --cache answers.jsonl");
    assert_eq!((again.out, folder.read("answers.jsonl")), (together, cached));
}

#[cfg(feature = "hf")]
fn lines(json: &str) -> Vec<Value> {
    json.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[cfg(feature = "hf")]
#[test]
fn a_failing_prompt_loses_none_of_the_others() {
    let long = format!("{{\"id\": \"long\", \"prompt\": \"{}\"}}\n", "x".repeat(100));
    let last = r#"{"id": "last", "prompt": "b", "status": "mine", "expected": 1}"#;
    let folder = Folder::with(&[("p.jsonl", &format!("\"a\"\n{}{last}", long.repeat(4)))]);
    let architecture = pdfa_oracles::hf::random::Architecture::Gpt2;
    architecture.save_random(&folder.0.path().join("tiny"), 0).unwrap();
    for file in ["out.html", "out.jsonl", "out.csv"] {
        let command = format!("audit hf:tiny --choice 1 --choice 2 --prompts p.jsonl -o {file}");
        folder.fails(&command, 1, &["prompt 2 (the first of 4", "context window", "2 of 6"]);
    }
    assert!(folder.read("out.html").contains("The audit failed for 4 of 6 prompts."));
    assert!(folder.read("out.csv").lines().nth(6).unwrap().starts_with("5,last,mine,"));
    let found = lines(&folder.read("out.jsonl"));
    assert_eq!(found[0]["summary"]["accuracy"][0]["prompts"], 1);
    assert_eq!([&found[1]["id"], &found[1]["status"]], ["long", "failed"]);
    assert_eq!([&found[5]["input_status"], &found[5]["status"]], ["mine", "settled"]);
}
