//! What happens to the files around an output, with a shell's redirections and under signals.
#![cfg(unix)]

use std::fs;
use std::os::unix::process::ExitStatusExt;
use std::process::{Child, Command};
use std::time::Duration;

use crate::harness::{Folder, TWO_STATES};

/// Runs a script in which `$0` is the command.
fn shell(folder: &Folder, script: &str) -> Child {
    let mut command = Command::new("sh");
    command.current_dir(folder.0.path()).args(["-c", script, env!("CARGO_BIN_EXE_pdfa")]);
    command.spawn().unwrap()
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
    for (prefix, fatal_signal) in [("", libc::SIGHUP), ("trap '' HUP;", libc::SIGTERM)] {
        let folder = Folder::with(&[("model.json", TWO_STATES)]);
        let script = format!(r#"{prefix} exec "$0" sample model.json -n 100000000 -o drawn.txt"#);
        let mut child = shell(&folder, &script);
        let sizes = || fs::read_dir(folder.0.path()).unwrap().flat_map(|file| file?.metadata());
        while sizes().filter(|file| file.len() > 0).count() < 2 {
            assert!(child.try_wait().unwrap().is_none());
            std::thread::sleep(Duration::from_millis(10));
        }
        let signal = |name: &str| shell(&folder, &format!("kill -{name} {}", child.id())).wait();
        signal("HUP").unwrap();
        if fatal_signal == libc::SIGTERM {
            signal("TERM").unwrap();
        }
        assert_eq!(child.wait().unwrap().signal(), Some(fatal_signal));
        assert_eq!(sizes().count(), 1);
    }
}
