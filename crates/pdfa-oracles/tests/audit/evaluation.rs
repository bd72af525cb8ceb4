//! Summaries, advice and the page, on small automata whose answers can be worked out by hand.

use pdfa_core::Pdfa;
use pdfa_core::job::{Spelling, Table};
use pdfa_oracles::audit::{Advice, Audit, Evaluation, Options, audit};
use pdfa_oracles::budget::Run;
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::language_model::Example;
use pdfa_oracles::source::{Request, Settings, Source};
use serde_json::{Value, json};

/// A model whose states have these edges. State 1 is added, and stops.
fn source(first: Value, later: &[Value]) -> Source {
    let rows = [&[first, json!({})], later].concat();
    let mut alphabet = Vec::from_iter(rows.iter().flat_map(|row| row.as_object().unwrap().keys()));
    alphabet.sort();
    alphabet.dedup();
    let state = |row: &Value| json!({"stop": u8::from(*row == json!({})), "next": row});
    let model = json!({"format": "pdfa", "version": 1, "alphabet": alphabet, "separator": "",
                       "initial": 0, "states": Vec::from_iter(rows.iter().map(state))});
    let model = Pdfa::from_json(model.to_string().as_bytes()).unwrap();
    Source::from_automaton(model, "<i>", &Settings::default())
}

/// Starts with "a" so often, and then goes on with "rt" one time in a hundred.
fn art_or_law(a: f64) -> Source {
    source(json!({"a": [a, 2], "law": [1.0 - a, 1]}), &[json!({"rt": [0.01, 1], "<b>": [0.99, 1]})])
}

fn options(constraint: Constraint) -> Options {
    Request { constraint: Some(constraint), ..Request::default() }.into()
}

fn choices(texts: &[&str]) -> Options {
    options(Constraint::choices(texts).unwrap())
}

fn run(mut source: Source, options: &Options) -> Audit {
    audit(&mut source, options, &Run::default()).unwrap()
}

/// Gives each line, as far as they go, one of the audits.
fn evaluate(options: &Options, lines: Value, audits: Vec<Audit>) -> Evaluation {
    let examples = Example::parse_list(&lines.to_string()).unwrap();
    let mut evaluation = Evaluation::new(&art_or_law(0.5), options, &examples);
    examples.into_iter().zip(audits).for_each(|(example, it)| evaluation.push(example, Ok(it)));
    evaluation
}

#[test]
fn a_summary_counts_only_what_the_figures_show() {
    let options = choices(&["art", "law"]);
    let lines = json!([
        {"prompt": "changed", "id": 7, "expected": "law"},
        {"prompt": "the same", "id": 8, "expected": " law"},
        {"prompt": "a tie", "id": 9, "expected": "art"},
        {"prompt": "not a choice", "expected": "Law"},
        {"prompt": "not reached"},
    ]);
    let audits = [0.9, 0.2, 0.5, 0.2].map(|a| run(art_or_law(a), &options));
    let evaluation = evaluate(&options, lines, audits.into());
    let expected = json!({
        "prompts": 5, "audited": 4, "failed": 0, "missing": 1, "unsettled": 0,
        "changed": 1, "unchanged": 2, "undecided": 1, "unusable_expected": 1,
        "accuracy": [{"field": null, "prompts": 4,
            "constrained": {"correct": 1, "undecided": 1, "low": 0.25, "high": 0.5},
            "conditioned": {"correct": 2, "undecided": 0, "low": 0.5, "high": 0.5}}],
    });
    assert_eq!(json!(evaluation.summary()), expected);
    for shown in [evaluation.text(Spelling::Flags), evaluation.page(Spelling::Flags)] {
        assert!(shown.contains("the run ended with no audit for 1 of 5 prompts"));
        assert!(shown.contains("changes the likeliest answer for 1 of 4 prompts"));
        assert!(shown.contains("25% to 50% (1 to 2 of 4) constrained, 50% (2 of 4) conditioned"));
    }
    let mut csv = Vec::new();
    evaluation.answers().write_csv(&mut csv).unwrap();
    let csv = String::from_utf8(csv).unwrap();
    let rows = Vec::from_iter(csv.lines().map(|row| Vec::from_iter(row.split(','))));
    let column = |name| rows[0].iter().position(|&it| it == name).unwrap();
    let first = ["id", "constrained", "conditioned", "changed"].map(|name| rows[1][column(name)]);
    assert_eq!(first, ["7", "art", "law", "true"]);
    assert_eq!(rows[3][column("constrained")], "");
}

#[test]
fn an_answer_that_is_not_listed_may_be_the_likeliest() {
    let options = choices(&["art", "law"]);
    let mut found = run(art_or_law(0.9), &options);
    found.texts.truncate(1);
    found.texts[0].constrained.low = 0.4;
    found.unlisted = 0.6;
    let evaluation = evaluate(&options, json!([{"prompt": "p", "expected": "art"}]), vec![found]);
    let answer = &evaluation.trials[0].answers[0];
    assert_eq!((&answer.constrained.likeliest, answer.constrained.correct), (&None, None));
    assert_eq!(answer.changed, None);
}

#[cfg(feature = "json-schema")]
#[test]
fn each_enum_field_is_judged_across_line_breaks() {
    let schema = br#"{"properties": {"ok": {"type": "boolean"}, "n": {"enum": [1, 2]}},
                      "required": ["ok", "n"]}"#;
    let options = options(Constraint::json_schema_with(schema, r"\s*").unwrap());
    let first = json!({"{\n\t\"ok\": true\n,": [0.7, 2], "{\"ok\":false,": [0.3, 2]});
    let found =
        run(source(first, &[json!({"\n\"n\":1\n}": [0.4, 1], "\"n\":2}": [0.6, 1]})]), &options);
    let lines = [json!({"ok": true, "n": 1.0}), json!(2), json!("{\"n\": 2}")];
    let lines = lines.iter().map(|expected| json!({"prompt": "p", "expected": expected})).collect();
    let accuracy = evaluate(&options, lines, vec![found; 3]).summary().accuracy;
    let counts =
        accuracy.iter().map(|it| (it.field.as_deref(), it.constrained.correct, it.prompts));
    assert_eq!(Vec::from_iter(counts), [(Some("ok"), 1, 1), (Some("n"), 2, 3)]);
}

#[test]
fn advice_names_a_missing_space_and_a_shared_start() {
    let advice = |prompt: &str, source: Source, texts: &[&str]| {
        let options = choices(texts);
        let found = run(source, &options);
        evaluate(&options, json!([prompt]), vec![found]).trials.remove(0).advice
    };
    let spaced = || source(json!({" he": [0.9, 1], "he": [0.06, 1], "she": [0.04, 1]}), &[]);
    assert_eq!(advice("Then", spaced(), &["he", "she"]), [Advice::AddSpace("he".into())]);
    assert_eq!(advice("Then ", spaced(), &["he", "she"]), [Advice::MoveSpace]);
    assert_eq!(advice("Then", spaced(), &[" he", "he"]), []);
    let reword = Advice::Reword { start: "a".into(), choice: Some("art".into()) };
    assert_eq!(advice("In\n", art_or_law(0.9), &["art", "law"]), [reword]);
    assert_eq!(advice("In\n", art_or_law(0.01), &["art", "law"]), []);
}

#[test]
fn a_users_text_stays_text_on_the_page() {
    let options = choices(&["art", "law"]);
    let lines = json!([{"prompt": "<s>", "id": "<s>", "<s>": "<s>", "expected": "<s>"}]);
    let page =
        evaluate(&options, lines, vec![run(art_or_law(0.9), &options)]).page(Spelling::Flags);
    assert!(page.contains("<code>&lt;b&gt;</code>") && page.contains("&lt;i&gt;"));
    assert!(!page.contains("<s>") && !page.contains("<dd><i>"));
}
