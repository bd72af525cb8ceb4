//! `.ci/check_exports.py` also loads these formats in the tools that they are for.

use serde_json::{Value, json};

use crate::harness::{Folder, TWO_STATES};
use crate::questions::model;

const FORMATS: [&str; 7] = ["html", "svg", "dot", "prism", "sdfa", "openfst", "pautomac"];

#[test]
fn the_extension_names_the_format() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    for format in FORMATS {
        let name = format!("out.{}", format.to_uppercase());
        folder.run(&format!("export m.json -o {name}"));
        assert_eq!(folder.read(&name), folder.run(&format!("export m.json --to {format}")).out);
    }
    assert_eq!(folder.read("out.OPENFST.syms"), "<eps>\t0\na\t1\nb\t2\n");
}

#[test]
fn mistakes_leave_the_output_alone() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("bad.json", "{"), ("old.svg", "old")]);
    folder.fails("export m.json", 2, &["--to"]);
    folder.fails("export m.json -o m.png", 2, &["extension", "svg|"]);
    folder.fails("export m.json -o old.svg --max-edges 1001", 2, &["1000"]);
    folder.fails("export m.json -o old.svg --to prism --max-edges 5", 2, &["only for pictures"]);
    folder.fails("export m.json -o old.svg --to openfst --symbol-table old.svg", 2, &["twice"]);
    folder.fails("export m.json -o old.svg --max-states 1001", 2, &["--max-states", "1000"]);
    folder.fails("export bad.json -o old.svg", 1, &["bad.json"]);
    folder.write("long.json", TWO_STATES.replace("\"a\"", &format!("\"{}\"", "a".repeat(5_000))));
    folder.fails("export long.json -o old.svg --to openfst", 1, &["4000 bytes"]);
    assert_eq!(folder.read("old.svg"), "old");
}

#[test]
fn back_off_is_spelled_out() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let sdfa: Value = serde_json::from_str(&folder.run("export m.json --to sdfa").out).unwrap();
    assert_eq!(sdfa["transitions"][1], json!({"from": 0, "to": 1, "label": "b", "prob": "1/10"}));
    let prism = folder.run("export m.json --to prism").out;
    assert!(prism.contains("q=0 -> 0.8:(q'=1)&(sym'=1) + 0.1:(q'=1)&(sym'=2) + 0.1:(q'=2)"));
    assert!(folder.run("export m.json --to pautomac").out.contains("\t(0,b,1) 1.0\n"));
}

#[test]
fn a_pautomac_export_reads_back_with_its_names() {
    let states = json!([{"stop": 0.5, "next": {"a (b, c)": [0.25, 0], "7": [0.25, 0]}}]);
    let folder = Folder::with(&[("m.json", &model(&["7", "a (b, c)"], " ", states))]);
    folder.run("export m.json -o m.pautomac");
    let sdfa = |name| folder.run(&format!("export {name} --to sdfa")).out;
    assert_eq!(sdfa("m.pautomac"), sdfa("m.json"));
}

#[test]
fn a_picture_keeps_the_heaviest_edges_and_says_what_it_left_out() {
    let states = json!([
        {"stop": 0, "next": {"rare": [0.1, 1], "common": [0.9, 2]}},
        {"stop": 1, "next": {}},
        {"stop": 1, "next": {}},
    ]);
    let folder = Folder::with(&[("m.json", &model(&["rare", "common"], " ", states))]);
    for format in ["svg", "dot"] {
        let whole = folder.run(&format!("export m.json --to {format}")).out;
        assert!(whole.contains("The whole model: 3 states and 2 edges."));
        let part = folder.run(&format!("export m.json --to {format} --max-edges 1")).out;
        assert!(part.contains("common") && !part.contains("rare "));
        assert!(part.contains("Left out: 1 state and rarer edges, with 10% of all steps."));
    }
}

#[test]
fn odd_models_work_in_every_format() {
    let ring = |at: usize| json!({"stop": 0, "next": {"a": [1, (at + 1) % 20_000]}});
    let folder = Folder::with(&[
        ("endless.json", &model(&["a"], " ", (0..20_000).map(ring).collect())),
        ("empty.json", &model(&[], " ", json!([{"stop": 1, "next": {}}]))),
    ]);
    for format in FORMATS {
        for name in ["endless", "empty"] {
            let text = folder.run(&format!("export {name}.json --to {format}")).out;
            assert!(!text.is_empty() && !text.contains("NaN"), "{name} as {format}");
        }
    }
    assert!(folder.run("export endless.json --to svg").out.contains("may never stop"));
}
