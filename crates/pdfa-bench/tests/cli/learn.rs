//! `pdfa learn` on traces.

use crate::harness::Folder;

fn log() -> Folder {
    let traces = "open read close\nopen write sync close\nopen read read close\n".repeat(500);
    Folder::with(&[("log.txt", &traces)])
}

fn json(text: &str) -> serde_json::Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn the_summary_and_the_stats_describe_the_model() {
    let folder = log();
    let summary = folder.run("learn log.txt -o model.json --stats stats.json").summary;
    let (model, stats) = (json(&folder.read("model.json")), json(&folder.read("stats.json")));
    assert_eq!(stats["states"], model["states"].as_array().unwrap().len());
    // Three traces, equally likely, have 14 steps between them.
    let bits = stats["held_out_bits_per_symbol"].as_f64().unwrap();
    assert!((bits - 3.0 * 3f64.log2() / 14.0).abs() < 0.005);
    for part in ["1500 traces", "(lines)", &format!("{bits:.3} bits a symbol on 150 traces")] {
        assert!(summary.contains(part), "{summary}");
    }
    let summary = folder.run("learn log.txt --max-states 3").summary;
    assert!(summary.contains("--max-states costs 0."), "{summary}");
}

#[test]
fn the_format_does_not_matter() {
    let folder = log();
    let counted = |trace| format!("{{\"trace\": {trace}, \"count\": 500}}\n");
    let traces = [
        r#"["open","write","sync","close"]"#,
        r#"["open","read","read","close"]"#,
        r#"["open","read","close"]"#,
    ];
    folder.write("log.jsonl", traces.map(counted).concat());
    assert_eq!(folder.run("learn log.jsonl").out, folder.run("learn log.txt").out);
    assert_eq!(json(&folder.run("learn log.txt --format chars").out)["separator"], "");
}

#[test]
fn a_failure_leaves_the_old_model() {
    let folder = Folder::with(&[("empty.txt", ""), ("log.txt", "a\n"), ("model.json", "old")]);
    folder.fails("learn empty.txt -o model.json", 1, &["empty.txt"]);
    folder.fails("learn missing.txt -o model.json", 1, &["missing.txt"]);
    folder.fails("learn log.txt -o model.json --max-states 0", 2, &["--max-states"]);
    folder.fails("learn log.txt -o log.txt", 2, &["named twice"]);
    assert_eq!(folder.read("model.json"), "old");
}
