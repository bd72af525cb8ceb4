//! `cmd:` sources, served by shell scripts.
#![cfg(unix)]

use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::extract::stats;
use crate::harness::Folder;

const GREETING: &str = r#"echo '{"alphabet": ["a", "b"], "separator": ""}'"#;

/// Answers every prefix with `$1`, and keeps the requests.
const LOOP: &str = r#"while read -r request; do
  echo "$request" >> requests
  printf '{"distributions": [%s' "$1"
  for _ in $(echo "$request" | tr -cd '[' | cut -c 3- | sed 's/./x /g'); do printf ', %s' "$1"; done
  echo ']}'
done"#;

const COIN: &str = r#""cmd:sh serve.sh '{\"stop\": 0.5, \"next\": [0.25, 0.25]}'""#;

fn serving(script: &str) -> Folder {
    Folder::with(&[("serve.sh", &format!("{GREETING}\n{script}")), ("out.json", "mine")])
}

fn is_running(pid: &str) -> bool {
    let state = Command::new("ps").args(["-o", "stat=", "-p", pid.trim()]).output().unwrap().stdout;
    !matches!(state.trim_ascii().first(), None | Some(b'Z'))
}

fn wait_until(condition: impl Fn() -> bool) {
    let met = (0..3_000).any(|_| {
        std::thread::sleep(Duration::from_millis(10));
        condition()
    });
    assert!(met);
}

#[test]
fn a_served_model_is_extracted_and_its_answers_are_kept() {
    let folder = serving(LOOP);
    let extract =
        |options: &str| format!("extract {COIN} --cache cache --stats stats.json {options}");
    folder.run(&extract("--pattern 'a[ab]*' --max-queries 3"));
    assert_eq!(stats(&folder)["status"], "budget");
    let first = folder.run(&extract("--pattern 'a[ab]*'")).out;
    assert_eq!(
        (&stats(&folder)["status"], &stats(&folder)["states"]),
        (&json!("sampled"), &json!(2))
    );
    assert!(stats(&folder)["cached_answers"].as_u64().unwrap() >= 3);

    let paid = folder.read("requests");
    assert_eq!(folder.run(&extract("--pattern 'a[ab]*'")).out, first);
    assert_eq!(folder.read("requests"), paid);
    folder.fails(&extract("--pattern 'b[ab]*'"), 1, &["cache", "another model", "a[ab]*"]);
}

#[test]
fn a_bad_reply_is_named() {
    let folder = serving(LOOP);
    for (row, message) in [
        (r#"{\"stop\": NaN, \"next\": {}}"#, "NaN"),
        (r#"{\"stop\": 0.5, \"next\": {\"a\": 0.25}}"#, "sum to 0.75"),
        (r#"{\"stop\": 1.5, \"next\": {\"a\": -0.5}}"#, "negative"),
        (r#"{\"stop\": 0.5, \"next\": {\"z\": 0.5}}"#, "\"z\" is not in the alphabet"),
        (r#"{\"stop\": 0.5, \"next\": [0.5]}"#, "1 probabilities for 2 symbols"),
        ("loading weights", "loading weights"),
    ] {
        let arguments = format!(r#"extract "cmd:sh serve.sh '{row}'" -o out.json"#);
        folder.fails(&arguments, 1, &["cmd:sh serve.sh", "request 1", message]);
    }
    assert_eq!(folder.read("out.json"), "mine");
}

#[test]
fn a_child_that_dies_or_hangs_leaves_nothing_behind() {
    for (script, message) in [("exit 3", "exit status: 3"), ("wait", "timed out")] {
        let folder = serving(&format!("sleep 600 2>&- & echo $! > pid; read -r _; {script}"));
        folder.fails("extract 'cmd:sh serve.sh' --timeout 3 -o out.json", 1, &[message]);
        wait_until(|| !is_running(&folder.read("pid")));
        assert_eq!(folder.read("out.json"), "mine");
    }
}

#[test]
fn ctrl_c_gives_the_model_so_far() {
    // The child sends the signal itself, before its first reply.
    let folder = serving(
        &LOOP
            .replace("  printf '{", "  [ -e told ] || { : > told; kill -INT $PPID; }\n  printf '{"),
    );
    let printed = folder
        .run(&format!("extract {COIN} --pattern '[ab]{{1,500}}' -o out.json --stats stats.json"));
    assert!(printed.summary.contains("interrupted"));
    assert_eq!(stats(&folder)["budget"], "interrupt");
    assert_eq!(folder.run("sample out.json -n 20").out.lines().count(), 20);
}

#[test]
fn a_served_model_scores_and_predicts_like_its_automaton() {
    let folder = serving(LOOP);
    let constraint = "--pattern 'a[ab]{0,3}' --temperature 2";
    folder.run(&format!("extract {COIN} {constraint} -o m.json"));
    let drawn = folder.run(&format!("sample {COIN} {constraint} -n 40")).out;
    assert!(drawn.lines().all(|trace| trace.starts_with('a') && trace.len() <= 7));
    folder.write("traces.txt", drawn + "b a\na z\n<empty>\n");
    for command in ["score", "predict"] {
        let served = folder.run(&format!("{command} {COIN} traces.txt {constraint}")).out;
        assert_eq!(served, folder.run(&format!("{command} m.json traces.txt")).out);
    }
}
