//! `pdfa learn` on traces.

use std::path::Path;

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
    for part in ["1,500 traces", "(lines)", &format!("{bits:.3} bits a symbol on 150 traces")] {
        assert!(summary.contains(part), "{summary}");
    }
    let summary = folder.run("learn log.txt --max-states 3").summary;
    assert!(summary.contains("--max-states costs 0."), "{summary}");
}

#[test]
fn the_anomaly_rule_states_its_rate_and_can_be_left_out() {
    let folder = log();
    let summary = folder.run("learn log.txt --contamination 0.01 --stats stats.json").summary;
    assert_eq!(json(&folder.read("stats.json"))["false_positive_rate"], 0.002);
    assert!(summary.contains("(1 in 500), or up to"), "{summary}");
    let model = folder.run("learn log.txt --no-anomaly-rule --stats stats.json").out;
    assert!(json(&model)["anomaly"].is_null());
    assert!(json(&folder.read("stats.json"))["false_positive_rate"].is_null());
    folder.fails("learn log.txt --contamination 0.7", 2, &["--contamination"]);
}

#[test]
fn the_shop_has_few_states_however_often_it_is_read() {
    let shop = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/shop.txt");
    let shop = std::fs::read_to_string(shop).unwrap();
    let folder = Folder::with(&[("a.txt", &shop), ("b.txt", &shop), ("c.txt", &shop)]);
    let (once, thrice) = (folder.run("learn a.txt"), folder.run("learn a.txt b.txt c.txt"));
    assert!(json(&once.out)["states"].as_array().unwrap().len() <= 20);
    assert_eq!(json(&once.out)["states"], json(&thrice.out)["states"]);
    assert!(!once.summary.contains("copies"), "{}", once.summary);
    assert!(thrice.summary.contains("discounted 1,600 traces as copies"), "{}", thrice.summary);
    let kept = folder.run("learn a.txt b.txt c.txt --keep-copies").summary;
    assert!(kept.contains("on 240 traces"), "{kept}");
}

#[test]
fn thorough_says_why_it_kept_the_ordinary_model() {
    let folder = Folder::with(&[("few.txt", "a b\na c\nb\n")]);
    let (thorough, ordinary) =
        (folder.run("learn few.txt --thorough"), folder.run("learn few.txt"));
    let line = "thorough: kept the ordinary model, since hidden states need 200 independent traces";
    assert!(thorough.summary.contains(line), "{}", thorough.summary);
    assert_eq!(thorough.out, ordinary.out);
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
