use crate::harness::{Folder, TWO_STATES};

#[test]
fn each_prefix_gets_a_line() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("p.txt", "<empty>\na\nz\n")]);
    let printed = folder.run("predict m.json p.txt");
    let expected = [
        r#"{"stop":0.1,"next":{"a":0.8,"b":0.1}}"#,
        r#"{"stop":0.2,"next":{"a":0.4,"b":0.4}}"#,
        r#"{"stop":0.0,"next":{},"impossible":true}"#,
    ];
    assert_eq!(printed.out.lines().collect::<Vec<_>>(), expected);
    assert!(printed.summary.contains("1 of 3"));
    assert!(
        folder
            .run("predict m.json p.txt --top 1")
            .out
            .starts_with(r#"{"stop":0.1,"next":{"a":0.8}}"#)
    );
    assert!(
        folder
            .run("predict m.json p.txt --top-k 1")
            .out
            .starts_with(r#"{"stop":0.0,"next":{"a":1.0}}"#)
    );
}

#[test]
fn the_summary_counts_ignored_blank_lines() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("p.txt", "\na\n")]);
    let summary = folder.run("predict m.json p.txt --blank-lines empty").summary;
    assert!(summary.contains("ignored 1 blank line ") && summary.contains("<empty>"), "{summary}");
}
