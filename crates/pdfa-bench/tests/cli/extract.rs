use pdfa_core::Pdfa;
use serde_json::{Value, json};

use crate::harness::{Folder, TWO_STATES};

pub fn stats(folder: &Folder) -> Value {
    serde_json::from_str(&folder.read("stats.json")).unwrap()
}

#[test]
fn a_model_file_is_learned_exactly() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    for algorithm in ["omit-zero", "qnt", "teacher-filter"] {
        let printed =
            folder.run(&format!("extract m.json --algorithm {algorithm} --stats stats.json"));
        let expected = Pdfa::from_json(TWO_STATES.as_bytes()).unwrap().minimize().unwrap();
        let model = Pdfa::from_json(printed.out.as_bytes()).unwrap();
        assert_eq!(model.provenance().unwrap().origin.source, "m.json");
        assert!(model.states().all(|state| model.edges(state) == expected.edges(state)));
        assert_eq!(model.state_count(), expected.state_count());
        let stats = stats(&folder);
        assert_eq!((&stats["status"], &stats["queries"]), (&json!("exact"), &json!(5)));
        assert_eq!(stats["l1_interval"], json!([0.0, 0.0]));
    }
}

#[test]
fn a_budget_shows_in_the_summary_and_the_statistics() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let printed = folder.run("extract m.json --max-states 1 -o out.json --stats stats.json");
    assert!(printed.summary.contains("status: budget") && printed.summary.contains("--max-states"));
    let stats = stats(&folder);
    assert_eq!((&stats["states"], &stats["budget"]), (&json!(1), &json!("states")));
    assert!(stats["l1_interval"][0].as_f64().unwrap() > 0.5);
}

#[test]
fn conditioning_differs_from_masking() {
    // Half of the traces start with "a", but few of those end there.
    let source = r#"{"format": "pdfa", "version": 1, "alphabet": ["a", "b"], "initial": 0, "states": [
        {"stop": 0, "next": {"a": [0.5, 1], "b": [0.5, 2]}}, {"stop": 0.25, "next": {"b": [0.75, 2]}}, {"stop": 1}]}"#;
    let folder = Folder::with(&[("m.json", source)]);
    for (option, expected, then) in [
        ("", 0.5, None),
        ("--conditioned", 0.2, Some("end")),
        ("--conditioned --then anything", 0.5, Some("anything")),
    ] {
        let printed = folder.run(&format!("extract m.json --pattern a|b {option}"));
        let model = Pdfa::from_json(printed.out.as_bytes()).unwrap();
        assert!((model.text_log_probability(b"a").exp() - expected).abs() < 1e-12);
        assert_eq!(model.provenance().unwrap().origin.conditioned, !option.is_empty());
        assert_eq!(model.provenance().unwrap().origin.then.as_deref(), then);
    }
}

#[test]
fn nonsense_is_refused_and_the_output_stays() {
    let folder = Folder::with(&[
        ("m.json", TWO_STATES),
        ("out.json", "mine"),
        ("cut.json", &TWO_STATES[..90]),
    ]);
    for (arguments, status, message) in [
        ("missing.json", 1, "missing.json"),
        ("cut.json", 1, "cut.json: the model file is cut short at line 3"),
        ("m.json --partition quantize:0", 2, "--partition"),
        ("m.json --max-queries 0", 2, "--max-queries"),
        ("m.json --max-seconds nan", 2, "--max-seconds"),
        ("m.json --temperature -1", 2, "temperature"),
        ("m.json --top-p 1.5", 2, "top-p"),
        ("m.json --conditioned --top-k 2", 2, "--top-k"),
        ("m.json --epsilon 0", 2, "epsilon"),
        ("m.json --pattern 'a('", 2, "unclosed group"),
        ("m.json --pattern ab", 1, "joined by \" \""),
        ("m.json --pattern 'a b a b' --max-states 3", 1, "too small"),
        ("m.json --stats nowhere/stats.json", 1, "nowhere/stats.json"),
        ("m.json --cache cut.json", 1, "other kind of file"),
        ("cmd:", 2, "needs a program"),
        ("cmd:./no-such-program", 1, "cannot start"),
    ] {
        folder.fails(&format!("extract -o out.json {arguments}"), status, &[message]);
        assert_eq!(folder.read("out.json"), "mine");
    }
    assert_eq!(folder.read("cut.json"), TWO_STATES[..90]);
}

#[test]
fn a_difference_beyond_the_longest_draw_is_measured() {
    let link = |at: usize| format!(r#"{{"stop": 0, "next": {{"a": [1, {}]}}}},"#, at + 1);
    let head = r#""format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0"#;
    let chain = format!(
        r#"{{{head}, "states": [{} {{"stop": 1}}]}}"#,
        String::from_iter((0..1_500).map(link))
    );
    let folder = Folder::with(&[("chain.json", &chain)]);
    folder.run("extract chain.json --max-states 1200 --stats stats.json");
    assert!(stats(&folder)["l1_interval"][0].as_f64().unwrap() > 1.99);
    folder.fails("extract chain.json --stats -", 2, &["standard output"]);
}
