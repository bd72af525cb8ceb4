//! What someone on call needs: a rotated log, a summary by cause, an exit status, and silence.

use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

use serde_json::Value;

use crate::harness::Folder;
use crate::score::rows;

const OLD: &str = include_str!("../../../../examples/logs/app.log.1");
const NEW: &str = include_str!("../../../../examples/logs/app.log");

fn normal_model() -> Folder {
    let folder = Folder::with(&[("old.log", OLD), ("new.log", NEW)]);
    folder.run(r"learn old.log --case-pattern 'order-\d+' -o m.json");
    folder
}

fn flagged(csv: &str) -> Vec<String> {
    rows(csv).into_iter().filter(|row| row[3] == "true").map(|row| row[0].clone()).collect()
}

#[test]
fn a_rotated_log_s_faults_are_flagged_and_grouped_and_its_cuts_are_not() {
    let folder = normal_model();
    let printed = folder.run("score m.json new.log");
    let found = flagged(&printed.out);
    for order in [3560, 3570, 3580, 3590, 3650, 3700] {
        assert!(found.contains(&format!("order-{order}")), "{order}: {}", printed.summary);
    }
    assert!(found.len() <= 8, "{}", printed.summary);
    let first =
        1 + NEW.lines().position(|line| line.contains("[order-3560] payment: Charged")).unwrap();
    let commonest: Vec<_> = printed.summary.lines().nth(2).unwrap().split_whitespace().collect();
    assert_eq!(commonest[..3], ["4", &first.to_string(), "order-3560"], "{}", printed.summary);
    assert!(flagged(&folder.run("score m.json new.log --complete").out).len() > 20);

    folder.run("traces new.log --model m.json -o new.jsonl");
    assert_eq!(flagged(&folder.run("score m.json new.jsonl").out), found);
}

#[test]
fn check_sets_the_status_and_json_has_the_columns() {
    let folder = normal_model();
    folder.fails("score m.json new.log --check -o out.csv", 3, &["traces anomalous"]);
    folder.fails(r"outliers new.log --case-pattern 'order-\d+' --check", 3, &["first line"]);
    folder.run("score m.json old.log --check --false-positive-rate 0");
    let (csv, json) = (folder.read("out.csv"), folder.run("score m.json new.log --json").out);
    assert_eq!(json.lines().count(), rows(&csv).len());
    for (row, line) in rows(&csv).iter().zip(json.lines()) {
        let line: Value = serde_json::from_str(line).unwrap();
        assert!(line["trace"] == row[0] && line["anomalous"] == (row[3] == "true"));
        assert_eq!(line["p_value"].as_f64(), row[7].parse().ok());
    }
}

#[test]
fn a_new_line_in_every_session_is_named_with_the_way_to_ignore_it() {
    let folder = normal_model();
    let with_token = |line: &str| match line.split_once("api: Order received") {
        Some((header, _)) => format!("{line}\n{header}auth: Token checked (v2)\n"),
        None => format!("{line}\n"),
    };
    folder.write("release.log", NEW.lines().map(with_token).collect::<String>());
    let summary = folder.run("score m.json release.log").summary;
    assert!(summary.contains("most of the input"), "{summary}");
    assert!(summary.contains("--ignore 'Token checked'"), "{summary}");
    assert!(
        flagged(&folder.run("score m.json release.log --ignore 'Token checked'").out).len() <= 8
    );
}

#[test]
fn a_live_session_that_is_lost_already_gets_one_row_at_once() {
    let folder = normal_model();
    let mut command = Command::new(env!("CARGO_BIN_EXE_pdfa"));
    command.current_dir(folder.0.path()).args(["score", "m.json", "-", "--idle", "1h"]);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    let mut input = child.stdin.take().unwrap();
    let lines: String = OLD.split_inclusive('\n').take(200).collect();
    let line = |text| format!("{} {text}\n", &lines.lines().last().unwrap()[..23]);
    let fault = line("ERROR [order-1] stock: Disk is full");
    write!(input, "{lines}{}{fault}", line("INFO [order-1] api: Order received from 10.0.0.1"))
        .unwrap();
    let mut rows = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert!(rows.find(|row| row.starts_with("order-1,")).unwrap().contains(",true,"));
    input.write_all(fault.as_bytes()).unwrap();
    drop(input);
    assert!(rows.all(|row| !row.starts_with("order-1,")));
    assert!(child.wait().unwrap().success());
}

/// A line in each of these seconds, counted from nine o'clock.
fn beats(seconds: impl Iterator<Item = u32>) -> String {
    seconds
        .map(|at| {
            format!(
                "2026-03-02 {:02}:{:02}:{:02} INFO beat\n",
                9 + at / 3_600,
                at / 60 % 60,
                at % 60
            )
        })
        .collect()
}

#[test]
fn a_silence_is_flagged_though_training_had_an_empty_window() {
    let normal = beats((0..2_000).filter(|at| !(500..510).contains(at)));
    let outage = beats((0..2_000).filter(|at| !(600..1_200).contains(at)));
    let folder = Folder::with(&[
        ("normal.log", &normal),
        ("outage.log", &outage),
        ("none.log", &beats(0..1)),
    ]);
    folder.run("learn normal.log --window 10s -o m.json");
    // One file is read as a stream, and two are held whole.
    for files in ["outage.log", "outage.log none.log"] {
        let printed = folder.run(&format!("score m.json {files} --explain"));
        assert_eq!(rows(&printed.out).len(), 200);
        let found = flagged(&printed.out);
        assert!(
            found.len() >= 55 && found.contains(&"2026-03-02T09:19:50".to_owned()),
            "{found:?}"
        );
        assert!(printed.out.contains("silence: 60 windows in a row"), "{}", printed.out);
    }
    let alone = |file| folder.run(&format!("outliers {file} --window 10s --explain")).out;
    assert!(
        alone("outage.log").contains("silence: 60 windows")
            && flagged(&alone("outage.log")).len() >= 55
    );
    assert!(!alone("normal.log").contains("silence"));
    folder.write("later.log", beats(0..50) + &beats(0..50).replace("2026", "2126"));
    assert_eq!(rows(&folder.run("score m.json later.log").out).len(), 1_010);
    folder
        .write("stray.log", beats(0..50) + &beats(0..1).replace("2026", "2126") + &beats(50..500));
    assert!(rows(&folder.run("score m.json stray.log").out).len() <= 52);
    folder.write("joined.log", normal.repeat(2));
    folder.fails("score m.json joined.log", 1, &["times go back", "separately"]);
}

#[test]
fn an_error_field_on_a_known_message_is_flagged() {
    let log = |field: &dyn Fn(usize) -> &'static str| {
        let session = |id| {
            let line = |text, more| format!(r#"{{"req":"r-{id}","msg":"{text}"{more}}}"#) + "\n";
            line("request started", "") + &line("request done", field(id))
        };
        (0..300).map(session).collect::<String>()
    };
    let fields = [r#","error":"no route""#, r#","err":{"type":"Timeout"}"#, r#","error":"<nil>""#];
    let today = log(&|id| fields.get(id).copied().unwrap_or_default());
    let folder = Folder::with(&[("old.json", &log(&|_| "")), ("new.json", &today)]);
    folder.run("learn old.json --case req -o m.json");
    let printed = folder.run("score m.json new.json --explain").out;
    assert_eq!(flagged(&printed), ["r-0", "r-1"]);
    assert!(
        printed.contains("an error field is present, which none of 300 such lines"),
        "{printed}"
    );
}

#[test]
fn a_session_may_be_one_line() {
    let line =
        |id, status| format!("09:00:00 INFO req-{id} Replied user=u{} status={status}\n", id / 3);
    let log =
        |odd| String::from_iter((0..300).map(|id| line(id, if id == odd { 502 } else { 200 })));
    let folder = Folder::with(&[("old.log", &log(-1)), ("new.log", &log(7))]);
    folder.run(r"learn old.log --case-pattern 'req-\d+' -o m.json");
    assert_eq!(flagged(&folder.run("score m.json new.log").out), ["req-7"]);
}
