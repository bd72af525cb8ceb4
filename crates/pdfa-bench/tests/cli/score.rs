use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use crate::harness::{Folder, TWO_STATES};

const MONDAY: &str = include_str!("../../../../examples/logs/monday.log");
pub const TUESDAY: &str = include_str!("../../../../examples/logs/tuesday.log");

pub fn rows(csv: &str) -> Vec<Vec<String>> {
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records();
    records.map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect()
}

#[test]
fn a_row_says_how_likely_a_trace_is_and_where_it_is_worst() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("t.txt", "b\n<empty>\na c a\n")]);
    let printed = folder.run("score m.json t.txt");
    assert!(printed.out.starts_with(
        "trace,length,log_probability,anomalous,worst_position,worst_symbol,worst_log_probability,\
         p_value,line\n"
    ));
    let rows = rows(&printed.out);
    let close = |cell: &str, p: f64| (cell.parse::<f64>().unwrap() - p.ln()).abs() < 1e-12;
    assert!(close(&rows[0][2], 0.02) && close(&rows[0][6], 0.1));
    assert_eq!([0, 1, 3, 4, 5].map(|at| &rows[0][at]), ["1", "1", "false", "1", "b"]);
    assert_eq!([0, 1, 4, 5].map(|at| &rows[1][at]), ["2", "0", "1", "<stop>"]);
    assert_eq!(rows[2], ["3", "3", "-inf", "true", "2", "c", "-inf", "", "3"]);
    assert!(printed.summary.contains("1 of 3"));
}

#[test]
fn no_id_or_symbol_becomes_a_formula() {
    let cases = [
        ("=1+1", "<0x3D>1+1"),
        (" @x", " <0x40>x"),
        ("-A1", "<0x2D>A1"),
        ("\t+1", "<0x09>+1"),
        ("a;=1", "a;<0x3D>1"),
        ("<stop>", "<0x3C>stop>"),
        ("-12", "-12"),
        ("say \"a, b\"", "say \"a, b\""),
    ];
    let line = |(name, _)| format!("{}\n", serde_json::json!({"id": name, "trace": [name]}));
    let folder = Folder::with(&[("m.json", TWO_STATES), ("t.jsonl", &cases.map(line).concat())]);
    let rows = rows(&folder.run("score m.json t.jsonl").out);
    let cells: Vec<_> = rows.iter().map(|row| (&*row[0], &*row[5])).collect();
    assert_eq!(cells, cases.map(|(_, cell)| (cell, cell)));
}

#[test]
fn a_bad_file_is_named_and_leaves_the_output_alone() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("t.txt", "a\n\nb\n"), ("out", "old")]);
    folder.fails("score m.json t.txt -o out", 1, &["t.txt", "line 2", "--blank-lines"]);
    assert_eq!(folder.read("out"), "old");
    assert_eq!(rows(&folder.run("score m.json t.txt --blank-lines empty").out).len(), 3);
    folder.fails("score m.json missing.txt", 1, &["missing.txt"]);
    folder.fails("score m.json t.txt --format nonsense", 2, &["lines"]);
    folder.fails("score - -", 2, &["standard input"]);
}

#[test]
fn rows_keep_their_order_across_batches() {
    let lengths = (0..30_000).map(|row| 1 + row % 7);
    let traces: String = lengths.clone().map(|length| "b ".repeat(length) + "\n").collect();
    let folder = Folder::with(&[("m.json", TWO_STATES), ("t.txt", &traces)]);
    let printed = folder.run("score m.json t.txt").out;
    assert_eq!(printed.lines().count(), 30_001);
    for ((row, length), number) in printed.lines().skip(1).zip(lengths).zip(1..) {
        let cells: Vec<f64> = row.split(',').take(3).map(|cell| cell.parse().unwrap()).collect();
        assert_eq!(cells[..2], [f64::from(number), length as f64]);
        assert!((cells[2] - (0.1 * 0.4f64.powi(length as i32 - 1) * 0.2).ln()).abs() < 1e-9);
    }
    folder.write("t.txt", traces + "\nb\n");
    folder.fails("score m.json t.txt -o out.csv", 1, &["line 30001"]);
}

fn normal_model() -> Folder {
    let folder = Folder::with(&[("monday.log", MONDAY), ("tuesday.log", TUESDAY)]);
    folder.run(r"learn monday.log --case-pattern 'order-\d+' -o m.json");
    folder
}

#[test]
fn a_raw_log_s_faults_are_traced_to_their_lines() {
    let printed = normal_model().run("score m.json tuesday.log --explain");
    assert!(printed.summary.contains("false-positive rate 0.003"), "{}", printed.summary);
    let flagged: Vec<_> = rows(&printed.out).into_iter().filter(|row| row[3] == "true").collect();
    let faults = [("order-2041", "Label"), ("order-2127", "Charged"), ("order-2210", "retrying")];
    assert_eq!(flagged.len(), faults.len(), "{flagged:?}");
    for (row, (order, word)) in flagged.iter().zip(faults) {
        let line = TUESDAY.lines().nth(row[9].parse::<usize>().unwrap() - 1).unwrap();
        assert!(row[0] == order && line.contains(order) && line.contains(word), "{row:?}: {line}");
        assert!(!row[7].is_empty() && row[8].parse::<f64>().unwrap() <= 0.003);
    }
}

#[test]
fn a_row_comes_while_the_input_is_still_open() {
    let folder = normal_model();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pdfa"));
    command.current_dir(folder.0.path()).args(["score", "m.json", "-", "--idle", "30s"]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = command.spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let lines: Vec<_> = TUESDAY.split_inclusive('\n').take(150).collect();
    input.write_all(lines.concat().as_bytes()).unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(rows.nth(1).unwrap().starts_with("order-20"));
    drop(input);
    let others: Vec<_> = rows.collect();
    assert_eq!(1 + others.len(), lines.iter().filter(|line| line.contains("received")).count());
    assert!(others.iter().all(|row| row.contains(",false,")), "an open session was blamed");
    assert!(child.wait().unwrap().success());
}

#[test]
fn a_live_row_is_in_its_file_at_once() {
    let folder = normal_model();
    folder.write("live.csv", "old");
    let mut command = Command::new(env!("CARGO_BIN_EXE_pdfa"));
    command.current_dir(folder.0.path()).args("score m.json - --idle 30s -o live.csv".split(' '));
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    input
        .write_all(TUESDAY.split_inclusive('\n').take(150).collect::<String>().as_bytes())
        .unwrap();
    let has_row = |_| {
        std::thread::sleep(std::time::Duration::from_millis(10));
        folder.read("live.csv").contains("\norder-20")
    };
    assert!((0..6_000).any(has_row));
    let early = folder.read("live.csv");
    drop(input);
    assert!(child.wait().unwrap().success());
    assert!(folder.read("live.csv").strip_prefix(&early).is_some_and(|rest| !rest.is_empty()));
}

#[test]
fn an_open_session_is_blamed_for_a_step_that_it_has() {
    let printed = normal_model().run("score m.json tuesday.log --idle 1h --explain");
    let flagged: Vec<_> = rows(&printed.out).into_iter().filter(|row| row[3] == "true").collect();
    let orders: Vec<_> = flagged.iter().map(|row| &row[0]).collect();
    assert_eq!(orders, ["order-2041", "order-2127", "order-2210"]);
    assert!(flagged[0][7].starts_with("rare step: Label printed"), "{}", flagged[0][7]);
}

#[test]
fn with_several_files_a_row_names_its_own() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("1.txt", "a\nb\n"), ("2.txt", "c\n")]);
    let printed = folder.run("score m.json 1.txt 2.txt --explain").out;
    assert!(printed.lines().next().unwrap().ends_with(",reason,file,p_value,line"));
    let last = &rows(&printed)[2];
    assert_eq!([0, 8, 10].map(|at| &last[at]), ["3", "2.txt", "1"]);
    assert!(last[7].starts_with("unknown symbol: c at 1; expected a (80%)"));
}

#[test]
fn a_rate_needs_a_rule_and_enough_traces() {
    let folder = Folder::with(&[("plain.json", TWO_STATES), ("t.txt", &"a b\na\n".repeat(10))]);
    folder.fails("score plain.json t.txt --false-positive-rate 0.1", 2, &["anomaly rule"]);
    folder.fails("score plain.json t.txt --false-positive-rate 5", 2, &["from 0 to 0.5"]);
    folder.run("learn t.txt -o m.json");
    assert!(folder.run("score m.json t.txt").summary.contains("false-positive rate 0.072"));
    let summary = folder.run("score m.json t.txt --false-positive-rate 0.001").summary;
    assert!(summary.contains("too few traces") && summary.contains("0.0476"), "{summary}");
}
