//! Loading, saving, and outputs that are replaced whole or not at all.

use std::fs;
use std::io::Write;

use pdfa_core::Pdfa;
use pdfa_core::files::{FileError, Output, could_be_model, looks_like_model};

fn model() -> Pdfa {
    let json = br#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0,
        "anomaly": {"false_positive_rate": 0.01, "thresholds": [[0.01, -3.0]]},
        "states": [{"stop": 0.5, "next": {"a": [0.5, 1]}}, {"stop": 0.5, "next": {"a": [0.5, 0]}}]}"#;
    Pdfa::from_json(json).unwrap()
}

#[test]
fn a_model_loads_as_it_was_saved_and_errors_name_the_file() {
    let folder = tempfile::tempdir().unwrap();
    let [plain, zipped, renamed] =
        ["a.json", "b.json.gz", "c"].map(|name| folder.path().join(name));
    assert!(matches!(Pdfa::load(&plain), Err(FileError::Read(path, _)) if path == plain));
    model().save(&plain).unwrap();
    model().save(&zipped).unwrap();
    assert!(fs::read(&zipped).unwrap().starts_with(&[0x1f, 0x8b]));
    fs::copy(&zipped, &renamed).unwrap();
    for path in [&plain, &zipped, &renamed] {
        assert_eq!(Pdfa::load(path).unwrap(), model());
    }
    fs::write(&plain, "").unwrap();
    assert!(Pdfa::load(&plain).unwrap_err().to_string().ends_with("a.json: the file is empty"));
}

#[test]
fn unfinished_read_only_and_folder_outputs_change_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("kept");
    fs::write(&path, "old").unwrap();
    Output::new(&path).unwrap().begin().unwrap().write_all(b"new").unwrap();
    let mut permissions = fs::metadata(&path).unwrap().permissions();
    permissions.set_readonly(true);
    fs::set_permissions(&path, permissions).unwrap();
    assert!(model().save(&path).unwrap_err().to_string().ends_with("kept: it is read-only"));
    assert!(model().save(folder.path()).unwrap_err().to_string().ends_with("it is a folder"));
    assert!(model().save(folder.path().join("missing/")).is_err());
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn links_are_followed_even_if_they_dangle() {
    let folder = tempfile::tempdir().unwrap();
    let [link, target, circle] = ["link", "target", "circle"].map(|name| folder.path().join(name));
    std::os::unix::fs::symlink("target", &link).unwrap();
    std::os::unix::fs::symlink("circle", &circle).unwrap();
    assert!(Output::new(&target).unwrap().replaces(&link));
    model().save(&link).unwrap();
    assert!(link.is_symlink() && Pdfa::load(target).unwrap() == model());
    assert!(Output::new(circle).is_err());
}

#[test]
fn the_same_distribution_keeps_its_anomaly_rule() {
    let model = model();
    assert!(model.anomaly_rule().is_some());
    for same in [model.trim(), model.expand().unwrap(), model.minimize().unwrap()] {
        assert_eq!(same.anomaly_rule(), model.anomaly_rule());
    }
    assert_eq!(model.quotient(|_| ()).unwrap().anomaly_rule(), None);
}

#[test]
fn models_are_told_from_logs() {
    let json = model().to_json();
    for text in [&json[..], &json[..60], "I: (state)\n(0) 1"] {
        assert!(looks_like_model(text.as_bytes()), "{text}");
        assert!(could_be_model(text.as_bytes()).unwrap(), "{text}");
    }
    let event = r#"{"case": 1, "activity": "pdfa"}"#;
    for text in
        ["", "pdfa alphabet", &format!("{event}\n{event}"), &format!("[{event}]"), "I: up (ok)"]
    {
        assert!(!looks_like_model(text.as_bytes()), "{text}");
    }
    for line in ["a b\n".to_owned(), format!("{event}\n"), format!("[{event}],\n")] {
        let log = line.repeat(100_000);
        let mut unread = log.as_bytes();
        assert!(!could_be_model(&mut unread).unwrap(), "{line}");
        assert!(unread.len() > log.len() / 2, "{line}");
    }
}
