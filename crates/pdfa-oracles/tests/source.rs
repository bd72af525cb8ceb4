//! Opening a source by its name, and asking it with and without its constraint.

use pdfa_core::{Outcome, Symbol};
use pdfa_oracles::budget::Run;
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::language_model::Allowed;
use pdfa_oracles::source::{Description, Kind, Request, Settings, Source};
use pdfa_oracles::{Decoding, ModelError, PrefixTrie, Query};

const COIN: &str = r#"{"format": "pdfa", "version": 1, "alphabet": ["h", "t"], "separator": "",
    "initial": 0, "states": [{"stop": 0.1, "next": {"h": [0.6, 0], "t": [0.3, 0]}}]}"#;

fn open_coin() -> Source {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, COIN).unwrap();
    Source::open(file.path(), &Settings::default()).unwrap()
}

#[test]
fn a_name_tells_the_kind_of_source() {
    let names = ["hf:a/b", "cmd:serve", "https://host/v1", "http:model.json", "C:\\model.json"];
    let kinds = [Kind::HuggingFace, Kind::Command, Kind::Server, Kind::File, Kind::File];
    assert_eq!(names.map(Kind::of), kinds);
}

#[test]
fn a_source_answers_both_without_its_constraint_and_under_it() {
    let constraint = Some(Constraint::pattern("[ht]").unwrap());
    let decoding = Decoding::default().with_temperature(0.5).unwrap();
    let request = Request { constraint, decoding, ..Request::default() };
    let (mut source, run) = (open_coin(), Run::default());
    let description = Description::new(source.name(), &request);
    assert_eq!(description.pattern.as_deref(), Some("[ht]"));
    assert_eq!(description.decoding.as_deref(), Some("temperature 0.5"));

    // The temperature squares the probabilities, which then sum to 0.46.
    let [heads, tails] = [0, 1].map(Symbol::new);
    let allowed = Some(Allowed { stop: false, symbols: &[tails] });
    let (trie, query) = (PrefixTrie::default(), [Query { prefix: PrefixTrie::ROOT, allowed }]);
    let unmasked =
        source.unguided(&request, &run).unwrap().model.probabilities(&trie, &query, 0.5).unwrap();
    assert!((unmasked[0].total() - 0.09 / 0.46).abs() < 1e-12);
    assert_eq!(unmasked[0].likeliest.unwrap().0, Outcome::Symbol(heads));

    let masked =
        source.constrained(&request, &run).unwrap().into_model().after(&[]).unwrap().unwrap();
    assert!((masked.probability(Outcome::Symbol(tails)) - 0.09 / 0.45).abs() < 1e-12);
}

#[test]
fn a_setting_that_would_be_ignored_is_refused() {
    let refusal = |request| open_coin().constrained(&request, &Run::default()).err();
    let prompted = refusal(Request { prompt: "Hi".into(), ..Request::default() });
    assert!(matches!(prompted, Some(ModelError::TakesNoPrompt)));
    let listed = refusal(Request { symbols: Some(vec!["h".into()]), ..Request::default() });
    assert!(matches!(listed, Some(ModelError::TakesNoSymbols)));
}

#[cfg(unix)]
#[test]
fn a_child_that_a_cancelled_run_ended_is_started_again() {
    // The first child that is started never replies.
    const SCRIPT: &str = r#"echo '{"alphabet": ["a"]}'
        mkdir "$0.started" 2>/dev/null && sleep 60
        while read request; do echo '{"distributions": [{"stop": 0.25, "next": {"a": 0.75}}]}'; done"#;
    let folder = tempfile::tempdir().unwrap();
    let script = folder.path().join("serve.sh");
    std::fs::write(&script, SCRIPT).unwrap();
    let name = format!("cmd:sh '{}'", script.display());
    let mut source = Source::open(name, &Settings::default()).unwrap();
    let mut first_step =
        |run: &Run| source.constrained(&Request::default(), run)?.into_model().after(&[]);

    let cancelled = Run::default();
    cancelled.cancel();
    assert!(matches!(first_step(&cancelled), Err(ModelError::Interrupted)));
    assert_eq!(first_step(&Run::default()).unwrap().unwrap().stop(), 0.25);
}
