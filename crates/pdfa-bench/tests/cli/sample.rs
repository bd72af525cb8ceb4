use crate::harness::{Folder, TWO_STATES};

/// It can say only " 42", in two ways.
pub const TOKENS: &str = r#"{"format": "pdfa", "version": 1, "alphabet": [" 4", "2", " 42"],
 "separator": "", "initial": 0, "states": [{"stop": 0, "next": {" 4": [0.5, 1], " 42": [0.5, 2]}},
 {"stop": 0, "next": {"2": [1, 2]}}, {"stop": 1}]}"#;

#[test]
fn the_seed_decides_the_traces() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let first = folder.run("sample m.json -n 50 --seed 1");
    assert_eq!((first.out.lines().count(), first.summary.as_str()), (50, ""));
    folder.run("sample m.json -n 50 --seed 1 -o again.txt");
    assert_eq!(folder.read("again.txt"), first.out);
    assert_ne!(folder.run("sample m.json -n 50 --seed 2").out, first.out);
}

#[test]
fn conditioned_draws_are_those_that_the_source_prefers() {
    // Half of the traces start with "a", but only a quarter of those end there.
    let source = r#"{"format": "pdfa", "version": 1, "alphabet": ["a", "b"], "initial": 0, "states": [
        {"stop": 0, "next": {"a": [0.5, 1], "b": [0.5, 2]}}, {"stop": 0.25, "next": {"b": [0.75, 2]}}, {"stop": 1}]}"#;
    let folder = Folder::with(&[("m.json", source)]);
    for (options, share, summary) in [
        ("", 0.5, ""),
        ("--conditioned", 0.2, "conditioned with --then end: exact"),
        ("--conditioned --then anything", 0.5, "--then anything, from 3 queries: exact"),
    ] {
        let printed = folder.run(&format!("sample m.json -n 2000 --pattern a|b {options}"));
        let count = printed.out.lines().filter(|&line| line == "a").count();
        assert!((count as f64 / 2000.0 - share).abs() < 0.04, "{options}: {count}");
        assert!(printed.summary.contains(summary), "{}", printed.summary);
    }
    folder.fails("sample m.json --pattern a|b --then end", 2, &["--then", "conditioned"]);
}

#[test]
fn the_output_cannot_replace_the_input() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    folder.fails("sample m.json -o ./m.json", 2, &["m.json", "replace"]);
    assert_eq!(folder.read("m.json"), TWO_STATES);
}

#[test]
fn a_cut_draw_never_passes_for_a_trace() {
    let endless = TWO_STATES
        .replace("0.2,", "0,")
        .replace("[0.4, 0]", "[0.4, 1]")
        .replace("\"b\": [0.4", "\"b\": [0.6");
    let folder =
        Folder::with(&[("m.json", TWO_STATES), ("endless.json", &endless.replace("0.8", "0.75"))]);
    folder.fails("sample endless.json", 1, &["may never stop", "--truncate"]);
    folder.fails("sample m.json -n 100 --max-length 2 -o out.txt", 1, &["had not stopped after 2"]);
    assert_eq!(folder.0.path().read_dir().unwrap().count(), 2);
    let printed = folder.run("sample endless.json -n 50 --truncate 3");
    let cut = printed.out.lines().filter(|line| line.split(' ').count() == 3).count();
    assert!(printed.summary.contains(&format!("{cut} of 50 draws were cut")));
}

#[test]
fn draws_keep_to_a_pattern() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let printed = folder.run("sample m.json -n 100 --pattern 'b (a|b)'");
    let distinct: std::collections::BTreeSet<_> = printed.out.lines().collect();
    assert_eq!(Vec::from_iter(distinct), ["b a", "b b"]);
}

#[test]
fn characters_writes_plain_text() {
    let folder = Folder::with(&[("m.json", TOKENS), ("lines.json", &TOKENS.replace(" 4", "\\n4"))]);
    assert_eq!(folder.run("sample m.json -n 9 --characters").out, " 42\n".repeat(9));
    assert_eq!(folder.run("sample lines.json -n 1 --characters").out, "<0x0A>42\n");
    assert!(folder.run("sample m.json").summary.contains("--characters"));
    folder.run("extract m.json --characters -o spelled.json");
    assert_eq!(folder.run("sample spelled.json -n 2").out, " 42\n 42\n");
}
