use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;

use crate::harness::{Folder, TWO_STATES};

fn gzipped(text: &str) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(text.as_bytes()).unwrap();
    encoder.finish().unwrap()
}

/// The rows that `score` prints, without the input lines at their ends.
fn scores(folder: &Folder, arguments: &str) -> Vec<String> {
    folder
        .run(arguments)
        .out
        .lines()
        .map(|row| row.rsplit_once(',').unwrap().0.to_owned())
        .collect()
}

#[test]
fn every_format_gives_the_same_scores() {
    let table =
        "Case ID\tActivity\tTimestamp\r\n1\tb\t13/01/2024\r\n2\tb\t1/1/2024\r\n1\ta\t2/1/2024\r\n";
    let event = |name| format!(r#"<event><string key="concept:name" value="{name}"/></event>"#);
    let xes = format!(
        "<log><trace>{}{}</trace><trace>{}</trace></log>",
        event("a"),
        event("b"),
        event("b")
    );
    let utf16 = "\u{feff}".encode_utf16().chain(table.encode_utf16()).flat_map(u16::to_le_bytes);
    let files = [
        ("t.chars", b"ab\nb\n".to_vec()),
        ("t.dat", b"2 2\n1 2 a b\n0 1 b\n".to_vec()),
        ("t.jsonl", b"[\"a\", \"b\"]\n{\"trace\": [\"b\"]}\n".to_vec()),
        ("ids.csv", b"1,a b\n2,b\n".to_vec()),
        ("excel.txt", utf16.collect()),
        ("t.TSV.GZ", gzipped(table)),
        ("t.xes.gz", gzipped(&xes)),
    ];
    let folder = Folder::with(&[("m.json", TWO_STATES), ("t.txt", "a b\nb\n")]);
    let expected = scores(&folder, "score m.json t.txt");
    for (name, bytes) in files {
        folder.write(name, bytes);
        assert_eq!(scores(&folder, &format!("score m.json {name}")), expected, "{name}");
    }
}

#[test]
fn options_settle_what_a_table_leaves_open() {
    let log = "who;what;when\nx;a;01/02/2024\nx;b;02/01/2024\n";
    let folder = Folder::with(&[("m.json", TWO_STATES), ("log.csv", log), ("t.txt", "x,b a\n")]);
    folder.fails("score m.json log.csv", 1, &["log.csv", "line 1", "--case"]);
    let named = "score m.json log.csv --case who --symbol what --time when";
    folder.fails(named, 1, &["log.csv", "line 2", "01/02/2024", "--date-order"]);
    let expected = scores(&folder, "score m.json t.txt");
    assert_eq!(scores(&folder, &format!("{named} --date-order dmy")), expected);
    assert_eq!(scores(&folder, &format!("{named} --time-format %d/%m/%Y")), expected);
}

#[test]
fn a_cut_archive_is_an_error() {
    let folder = Folder::with(&[("m.json", TWO_STATES)]);
    let whole = gzipped(&"a b\n".repeat(100_000));
    folder.write("t.gz", &whole[..whole.len() - 9]);
    folder.fails("score m.json t.gz", 1, &["t.gz", "cannot be read"]);
}

#[test]
fn a_sample_reads_back_under_the_name_that_it_was_given() {
    let folder = Folder::with(&[("m.json", &TWO_STATES.replace("\"b\"", "\"b, c\""))]);
    let scores = ["s.txt", "s.jsonl", "s.gz"].map(|name| {
        folder.run(&format!("sample m.json -n 100 -o {name}"));
        folder.run(&format!("score m.json {name}")).out
    });
    assert!(scores.iter().all(|csv| *csv == scores[0] && !csv.contains("inf")));
    folder.fails("sample m.json -o s.csv", 2, &[".jsonl"]);
}

#[test]
fn a_model_of_characters_reads_plain_text_and_its_own_samples() {
    let folder = Folder::with(&[("t.txt", "GATTACA\nGA T\n<empty>\n"), ("u.txt", "The man\n")]);
    folder.run("learn t.txt --format chars -o m.json");
    for command in ["score", "predict"] {
        let printed = folder.run(&format!("{command} m.json t.txt"));
        assert_eq!(printed.out, folder.run(&format!("{command} m.json t.txt --format chars")).out);
        assert!(printed.summary.contains("0 of 3") && !printed.summary.contains("<0x20>"));
        assert!(folder.run(&format!("{command} m.json u.txt")).summary.contains("chars"));
    }
    let as_lines = folder.run("score m.json t.txt --format lines");
    assert!(as_lines.out.contains("-inf") && !as_lines.summary.contains("<0x20>"));
    for name in ["s.txt", "s.jsonl"] {
        folder.run(&format!("sample m.json -n 50 --seed 1 -o {name}"));
    }
    assert_eq!(folder.run("score m.json s.txt").out, folder.run("score m.json s.jsonl").out);
}

#[test]
fn traces_shows_several_files_as_one() {
    let folder = Folder::with(&[
        ("jan.csv", "case,activity,time\no1,order,2025-01-31\n"),
        ("feb.tsv", "time\tcase\tactivity\n2025-02-01\to1\tpay up\n"),
        ("empty.txt", ""),
    ]);
    let mut command = folder.command("traces feb.tsv empty.txt jan.csv -");
    command.write_stdin(gzipped("{\"trace\": [\"a\"], \"count\": 3}\n")).assert().success().stdout(
        "{\"id\": \"o1\", \"trace\": [\"order\", \"pay up\"], \"times\": [1738281600, 1738368000]}\n\
         {\"id\": \"2\", \"trace\": [\"a\"], \"count\": 3}\n",
    );
    assert!(folder.run("traces jan.csv feb.tsv").summary.contains("1 case in more than one file"));
    folder.fails("traces jan.csv mar.csv", 1, &["mar.csv", "cannot open"]);
    folder.write("mar.csv", "case,activity,time\no1,,2025-03-01\n");
    folder.fails("traces jan.csv mar.csv", 1, &["mar.csv: line 2"]);
    folder.fails("traces - -", 2, &["only once"]);
}

#[test]
fn a_refusal_names_options_that_can_be_pasted() {
    let folder =
        Folder::with(&[("t.txt", &"a b;c\n".repeat(9)), ("t.csv", "case,activity\n1,a\n")]);
    folder.fails("traces t.txt", 1, &["t.txt", "--separator ';'", "--format lines"]);
    assert!(folder.run("traces t.txt --separator ';'").out.contains(r#"["a b", "c"]"#));
    folder.fails("traces t.csv --blank-lines skip", 1, &["--blank-lines has no use", "csv"]);
    folder.fails("traces t.csv --case-pattern '('", 2, &["--case-pattern"]);
    folder.fails("traces t.csv --encoding klingon", 2, &["windows-1252"]);
}

#[test]
fn an_activity_with_spaces_can_be_typed_as_it_is() {
    let folder = Folder::with(&[("m.json", &TWO_STATES.replace("\"a\"", "\"Assign it\""))]);
    folder.write("typed.txt", "Assign it\nAssign it b\n");
    folder.write("escaped.txt", "Assign<0x20>it\nAssign<0x20>it b\n");
    for command in ["score", "predict"] {
        let out = folder.run(&format!("{command} m.json typed.txt")).out;
        assert_eq!(out, folder.run(&format!("{command} m.json escaped.txt")).out);
        assert!(!out.contains("inf") && !out.contains("impossible"), "{out}");
    }
}
