use crate::harness::Folder;

/// The lines of these requests, each of which opens and, a minute later, closes.
fn log(requests: std::ops::Range<u32>, minute: u32, verb: &str) -> String {
    requests.map(|id| format!("2025-03-03 09:{minute:02}:{id:02} INFO {verb} req-{id}\n")).collect()
}

#[test]
fn the_suggested_pattern_reads_a_log_and_the_model_remembers_it() {
    let whole = log(0..40, 0, "opened") + &log(0..40, 1, "all done with");
    let folder = Folder::with(&[("app.log", &whole)]);
    folder.fails("learn app.log", 1, &["raw log", r"--case-pattern 'req-[\w-]+'", "--window"]);
    folder.run(r"learn app.log --case-pattern 'req-[\w-]+' -o m.json");
    let mined = folder.run(r"traces app.log --case-pattern 'req-[\w-]+'").out;
    assert_eq!(mined.lines().count(), 40);
    assert_eq!(folder.run("traces app.log --model m.json").out, mined);
    assert!(folder.run("score m.json app.log").summary.starts_with("0 of 40"));
}

#[test]
fn rotated_files_are_merged_by_their_times() {
    let (old, new) = (log(0..3, 0, "opened"), log(0..3, 1, "all done with"));
    let folder =
        Folder::with(&[("app.log.1", &old), ("app.log", &new), ("all", &(old.clone() + &new))]);
    let traces = |files| folder.run(&format!(r"traces {files} --case-pattern 'req-\d+'")).out;
    assert_eq!(traces("app.log app.log.1"), traces("all"));
}

#[test]
fn files_are_not_merged_by_a_guess_at_their_dates() {
    let (old, new) =
        ("01/02/2024 10:00:00 INFO opened r1\n", "02/01/2024 10:00:00 INFO closed r1\n");
    let folder = Folder::with(&[("app.log.1", old), ("app.log", new)]);
    let command = r"traces app.log app.log.1 --case-pattern 'r\d'";
    folder.fails(command, 1, &["app.log: line 1", "the order of case", "--date-order mdy"]);
    let out = folder.run(&format!("{command} --date-order mdy")).out;
    assert!(out.contains(r#"["opened <*>", "closed <*>"]"#), "{out}");
}
