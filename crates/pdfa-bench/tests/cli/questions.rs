use pdfa_core::Pdfa;
use pdfa_core::provenance::{Measured, Measurement, Origin, Run, Status};
use serde_json::{Value, json};

use crate::harness::{Folder, TWO_STATES};

/// A model with this alphabet, separator and states.
pub fn model(alphabet: &[&str], separator: &str, states: Value) -> String {
    let model = json!({"format": "pdfa", "version": 1, "initial": 0,
        "alphabet": alphabet, "separator": separator, "states": states});
    model.to_string()
}

fn coin(name: &str, stop: f64) -> String {
    model(&[name], " ", json!([{"stop": stop, "next": {name: [1.0 - stop, 0]}}]))
}

fn answer(folder: &Folder, arguments: &str) -> Value {
    serde_json::from_str(&folder.run(&format!("{arguments} --json")).out).unwrap()
}

#[track_caller]
fn assert_close(found: &Value, expected: f64) {
    assert!((found.as_f64().unwrap() - expected).abs() < 1e-6, "{found} is not {expected}");
}

#[test]
fn info_has_the_figures_of_a_coin() {
    let folder = Folder::with(&[("m.json", &coin("a\u{1b}[2J", 0.5))]);
    let info = answer(&folder, "info m.json --top 3");
    assert_close(&info["expected_length"], 1.0);
    assert_close(&info["entropy_bits"], 2.0);
    assert_close(&info["length_distribution"][2], 0.125);
    assert_eq!(info["likeliest_traces"][1]["trace"], json!(["a\u{1b}[2J"]));
    let text = folder.run("info m.json").out;
    assert!(text.contains("0.500  <empty>") && text.contains("0.250  a<0x1B>[2J"), "{text}");
}

#[test]
fn a_model_that_never_stops_gets_answers() {
    let folder = Folder::with(&[("m.json", &coin("a", 0.0)), ("n.json", &coin("a", 0.5))]);
    let info = answer(&folder, "info m.json");
    assert_eq!(
        (&info["termination_probability"], &info["expected_length"]),
        (&json!(0.0), &json!("inf"))
    );
    assert!(folder.run("info m.json").out.contains("no trace ends"));
    assert_eq!(
        folder.run("probability m.json --pattern '.*' --top 3").out.lines().next(),
        Some("0.0")
    );
    assert_close(&answer(&folder, "compare m.json n.json")["l1"], 2.0);
}

#[test]
fn probabilities_can_be_conditional_or_negated() {
    let folder = Folder::with(&[("m.json", &coin("a", 0.5))]);
    assert_eq!(folder.run("probability m.json --pattern 'a( a)?'").out, "0.375\n");
    assert_eq!(folder.run("probability m.json --pattern 'a( a)?' --not").out, "0.625\n");
    assert_eq!(folder.run("probability m.json --pattern 'a a' --given 'a.*'").out, "0.25\n");
    assert_eq!(folder.run("probability m.json --pattern 'a a' --not --given 'a.*'").out, "0.75\n");
    assert!(folder.run("probability m.json --pattern aa").summary.contains("whole text"));
    folder.fails("probability m.json --pattern a --given b", 1, &["--given"]);
    folder.fails("probability m.json --pattern '('", 2, &["--pattern"]);
}

#[test]
fn a_text_is_summed_over_its_tokenisations() {
    let states = json!([
        {"stop": 0, "next": {"a": [0.3, 1], "ab": [0.3, 2], "b": [0.4, 2]}},
        {"stop": 0, "next": {"b": [1, 2]}}, {"stop": 1}]);
    let folder = Folder::with(&[("m.json", &model(&["a", "b", "ab"], "", states))]);
    let info = answer(&folder, "info m.json");
    assert_eq!(info["likeliest_traces"][0]["trace"], json!(["b"]));
    assert_eq!(info["likeliest_texts"][0]["text"], "ab");
    assert_close(&info["likeliest_texts"][0]["probability"], 0.6);
    let matching = answer(&folder, "probability m.json --pattern '.*b' --given 'a.*' --top 5");
    assert_eq!(matching["likeliest_texts"].as_array().unwrap().len(), 1);
    assert_close(&matching["likeliest_texts"][0]["probability"], 1.0);
}

#[test]
fn compare_finds_the_distances_and_where_they_come_from() {
    let folder = Folder::with(&[
        ("a.json", &coin("a", 0.25)),
        ("b.json", &coin("a", 0.5)),
        ("c.json", &coin("c", 0.5)),
    ]);
    let drift = answer(&folder, "compare a.json b.json");
    assert_close(&drift["l1"], 0.625);
    assert_close(&drift["kl_a_b"], 3.0 * 1.5f64.ln() + 0.5f64.ln());
    assert_eq!(drift["traces"][0], json!({"trace": [], "a": 0.25, "b": 0.5}));
    assert_eq!(drift["states"][0]["states"], json!([0, 0]));
    let apart = answer(&folder, "compare b.json c.json");
    assert_close(&apart["l1"], 1.0);
    assert_eq!(apart["kl_b_a"], "inf");
    let same = folder.run("compare a.json a.json").out;
    assert!(same.starts_with("L1 distance  0 ") && !same.contains("differ"), "{same}");
}

#[test]
fn compare_takes_two_logs() {
    let before = "pay ship\npay\n".repeat(50);
    let after = format!("{before}{}", "pay refund\n".repeat(20));
    let folder = Folder::with(&[("a.txt", &before), ("b.txt", &after), ("m.json", TWO_STATES)]);
    assert_eq!(answer(&folder, "compare a.txt b.txt")["new_activities"][0]["activity"], "refund");
    let text = folder.run("compare a.txt b.txt").out;
    assert!(text.contains("more than chance") && text.contains("17% * refund"), "{text}");
    let piped = folder.command("compare a.txt -").write_stdin(after).assert().success();
    assert_eq!(piped.get_output().stdout, text.as_bytes());
    assert!(folder.run("compare a.txt a.txt").out.contains("could be chance"));

    folder.fails("compare a.txt m.json", 1, &["m.json is a model, and a.txt is not"]);
    folder.write("cut.json", &TWO_STATES[..100]);
    folder.fails("compare cut.json m.json", 1, &["cut.json", "cut short"]);
}

#[test]
fn an_extracted_model_gives_bounds_and_its_source() {
    let guess = Pdfa::from_json(coin("a", 0.25).as_bytes()).unwrap();
    let first = Measurement::new(guess.distribution(guess.initial()));
    let measured = Measured::new(guess.alphabet().clone(), vec![first]);
    let origin = Origin { source: "hf:coin".to_owned(), ..Origin::default() };
    let guess = guess.with_provenance(origin, Run::new(Status::Budget), &measured);
    let folder = Folder::with(&[("m.json", &guess.to_json())]);

    let printed = folder.run("probability m.json --pattern 'a b'");
    assert_eq!(printed.out, "0 to 0.750\n");
    assert!(printed.summary.contains("hf:coin") && !printed.summary.contains("no trace matches"));
    assert_eq!(folder.run("probability m.json --pattern ''").out, "0.25\n");
    let json = answer(&folder, "probability m.json --choice a");
    assert_eq!(
        (&json["bounds"], &json["provenance"]["status"]),
        (&json!([0.0, 0.75]), &json!("budget"))
    );
    let info = folder.run("info m.json").out;
    assert!(info.contains("hf:coin") && info.contains("0 to 0.750  a\n"), "{info}");
    assert!(folder.run("compare m.json m.json").out.contains("between the sources  0 to 2.00"));
}

#[test]
fn a_pautomac_model_stands_for_the_model_that_it_came_from() {
    let folder = Folder::with(&[("m.json", &TWO_STATES.replace("\"b\"", "\"(b, c)\""))]);
    folder.run("export m.json --to pautomac -o m.txt");
    assert_close(&answer(&folder, "compare m.json m.txt")["l1"], 0.0);
}

#[test]
fn a_tiny_probability_is_neither_wrong_nor_impossible() {
    let states = json!([{"stop": 0.2, "next": {"a": [0.4, 0], "b": [0.4, 0]}}]);
    let folder = Folder::with(&[("m.json", &model(&["a", "b"], "", states))]);
    let ask = |question: &str| format!("probability m.json --pattern {question}");
    for question in ["'.*b' --given 'a{700}.*'", "'.*b|a{900}' --given '.*'"] {
        assert_close(&answer(&folder, &ask(question))["probability"], 0.4);
    }
    assert_close(&answer(&folder, &ask("'a{900}.*' --not"))["probability"], 1.0);
    for count in [800, 812, 900] {
        let tiny = format!("'a{{{count}}}.*'");
        for question in [format!("'.*b' --given {tiny}"), format!("{tiny} --given 'a.*'"), tiny] {
            folder.fails(&ask(&question), 1, &["too small", "1e-290"]);
        }
    }
    folder.fails(&ask("'.{0,2000}' --not --given 'a*'"), 1, &["too small"]);
    folder.fails(&ask("a --given 'a{900}c'"), 1, &["no trace matches"]);
    assert!(folder.run(&ask("'a{900}c'")).summary.contains("no trace matches"));
}
