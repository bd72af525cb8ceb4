use pdfa_core::Pdfa;
use serde_json::Value;

use crate::harness::{Folder, TWO_STATES};

fn folder() -> Folder {
    Folder::with(&[("m.json", TWO_STATES), ("out.json", "old")])
}

fn json(folder: &Folder, name: &str) -> Value {
    serde_json::from_str(&folder.read(name)).unwrap()
}

#[test]
fn a_target_is_learned_with_its_guarantee() {
    let folder = folder();
    let run =
        folder.run("learn --target m.json --epsilon 0.05 -o out.json --stats s.json --seed 3");
    assert!(run.summary.contains("\nguarantee: L1 ≤ 0.05"), "{}", run.summary);
    let stats = json(&folder, "s.json");
    assert_eq!((&stats["states"], &stats["transitions"]), (&2.into(), &4.into()));
    assert_eq!((&stats["guaranteed"], &stats["diff_queries"]), (&true.into(), &6.into()));
    assert!(
        stats["sq_queries"].as_u64() > Some(8) && stats["l1_interval"][1].as_f64() < Some(1e-9)
    );
    let model = Pdfa::from_json(folder.read("out.json").as_bytes()).unwrap();
    assert!((model.stop(model.initial()) - 0.1).abs() < 1e-12);

    let loose = "--states 50 --mu 1e-3 --least-stop 0.01 --expected-length 100";
    assert!(folder.run(&format!("learn --target m.json {loose}")).summary.contains("\nguarantee"));
}

#[test]
fn parameters_that_the_target_contradicts_are_refused() {
    let folder = folder();
    for (option, part) in [
        ("--states 1", "below the target's number of states, 2"),
        ("--mu 0.9", "above the target's distinguishability"),
        ("--least-stop 0.15", "above the target's least stop probability, 0.1"),
        ("--expected-length 2", "below the target's expected length"),
    ] {
        folder.fails(
            &format!("learn --target m.json -o out.json {option}"),
            1,
            &["m.json", option, part],
        );
    }
    folder.fails("learn --target m.json -o out.json --states 1 --force", 1, &["more than n = 1"]);
    assert_eq!(folder.read("out.json"), "old");

    let run = folder.run("learn --target m.json --mu 0.9 --force --stats s.json");
    assert!(run.summary.contains("no guarantee: --mu 0.9"), "{}", run.summary);
    let stats = json(&folder, "s.json");
    assert_eq!((&stats["states"], &stats["guaranteed"]), (&1.into(), &false.into()));
    assert!(stats["l1_interval"][0].as_f64() > Some(0.1));
}

#[test]
fn a_target_that_may_never_stop_is_refused() {
    let folder = Folder::with(&[(
        "m.json",
        r#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0, "states": [
            {"stop": 0.25, "next": {"a": [0.75, 1]}}, {"stop": 0, "next": {"a": [1, 1]}}]}"#,
    )]);
    folder.fails("learn --target m.json", 1, &["m.json", "may never stop", "0.25"]);
}

#[test]
fn options_that_do_not_fit_are_bad_usage() {
    let folder = folder();
    for (arguments, part) in [
        ("", "TRACES"),
        ("--target m.json --epsilon 0", "above 0"),
        ("--target m.json --epsilon 1.5", "at most 1"),
        ("--target m.json --mu nan", "above 0"),
        ("--target m.json t.txt", "--target"),
        ("--target m.json --max-states 3", "--max-states"),
        ("--target m.json --format lines", "--format"),
        ("--target m.json -o m.json", "replace"),
        ("t.txt --epsilon 0.1", "--mu"),
        ("t.txt --mu 0.1 --no-smoothing", "--no-smoothing"),
        ("t.txt --mu 0.1 --least-stop 0.1", "--least-stop"),
    ] {
        folder.fails(&format!("learn {arguments}"), 2, &[part]);
    }
}

#[test]
fn the_published_rule_on_traces_claims_nothing() {
    let folder = folder();
    folder.run("sample m.json -n 50000 -o t.txt");
    let run = folder.run("learn t.txt --mu 0.1 -o out.json --stats s.json");
    assert!(run.summary.contains("no guarantee"), "{}", run.summary);
    let stats = json(&folder, "s.json");
    assert_eq!((&stats["states"], &stats["guaranteed"]), (&2.into(), &false.into()));
    assert!(stats["traces_needed"].as_f64() > Some(1e20));
    folder.fails("learn t.txt --mu 0.001", 1, &["t.txt", "--mu 0.001", "50000"]);
}
