//! What happens to the files around an output, with a shell's redirections and under signals.
#![cfg(unix)]

use std::fs;
use std::io::Write;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use crate::harness::{Folder, TWO_STATES};

/// Runs a script in which `$0` is the command.
fn shell(folder: &Folder, script: &str) -> Child {
    let mut command = Command::new("sh");
    command.current_dir(folder.0.path()).args(["-c", script, env!("CARGO_BIN_EXE_pdfa")]);
    command.stdin(Stdio::piped()).spawn().unwrap()
}

#[test]
fn descriptors_are_added_to() {
    let folder = Folder::with(&[("model.json", TWO_STATES)]);
    let drawn = folder.run("sample model.json -n 3").out;
    for redirection in ["/dev/stdout >> log", "/dev/stderr 2>> log", "/dev/fd/3 3>> log"] {
        folder.write("log", "kept\n");
        let script = format!(r#""$0" sample model.json -n 3 -o {redirection}"#);
        assert!(shell(&folder, &script).wait().unwrap().success());
        assert!(folder.read("log").starts_with(&format!("kept\n{drawn}")), "{redirection}");
    }
}

#[test]
fn a_hangup_leaves_nothing_behind_unless_it_is_ignored() {
    for (prefix, survives) in [("", false), ("trap '' HUP;", true)] {
        let folder = Folder::with(&[("model.json", TWO_STATES)]);
        let files = || fs::read_dir(folder.0.path()).unwrap().count();
        let script = format!(r#"{prefix} exec "$0" score model.json - -o scores.csv"#);
        let mut child = shell(&folder, &script);
        let mut input = child.stdin.take().unwrap();
        // More than a pipe holds, so that the command is at work when this returns.
        input.write_all("a b\n".repeat(500_000).as_bytes()).unwrap();
        while files() < 2 {
            std::thread::sleep(Duration::from_millis(10));
        }
        let hang_up = format!("kill -HUP {}", child.id());
        assert!(shell(&folder, &hang_up).wait().unwrap().success());
        let _open = (!survives).then_some(input);
        let finished = child.wait().unwrap().success();
        assert!(finished || !survives);
        assert_eq!(folder.0.path().join("scores.csv").exists(), finished);
        assert_eq!(files(), 1 + usize::from(finished));
    }
}
