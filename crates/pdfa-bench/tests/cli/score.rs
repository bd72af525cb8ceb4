use crate::harness::{Folder, TWO_STATES};

fn rows(csv: &str) -> Vec<Vec<String>> {
    let records = csv::Reader::from_reader(csv.as_bytes()).into_records();
    records.map(|record| record.unwrap().iter().map(str::to_owned).collect()).collect()
}

#[test]
fn a_row_says_how_likely_a_trace_is_and_where_it_is_worst() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("t.txt", "b\n<empty>\na c a\n")]);
    let printed = folder.run("score m.json t.txt");
    assert!(printed.out.starts_with(
        "trace,length,log_probability,anomalous,worst_position,worst_symbol,worst_log_probability\n"
    ));
    let rows = rows(&printed.out);
    let close = |cell: &str, p: f64| (cell.parse::<f64>().unwrap() - p.ln()).abs() < 1e-12;
    assert!(close(&rows[0][2], 0.02) && close(&rows[0][6], 0.1));
    assert_eq!([0, 1, 3, 4, 5].map(|at| &rows[0][at]), ["1", "1", "false", "1", "b"]);
    assert_eq!([0, 1, 4, 5].map(|at| &rows[1][at]), ["2", "0", "1", "<stop>"]);
    assert_eq!(rows[2], ["3", "3", "-inf", "true", "2", "c", "-inf"]);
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
