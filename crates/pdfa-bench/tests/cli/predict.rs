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
fn a_long_file_gets_the_lines_of_its_parts() {
    let long = "<empty>\n".repeat(5_000) + &"a\n<empty>\n".repeat(5_000);
    let folder =
        Folder::with(&[("m.json", TWO_STATES), ("p.txt", "<empty>\na\n"), ("long.txt", &long)]);
    let short = folder.run("predict m.json p.txt").out;
    let (first, second) = short.split_at(short.find('\n').unwrap() + 1);
    let expected = first.repeat(5_000) + &[second, first].concat().repeat(5_000);
    assert!(folder.run("predict m.json long.txt").out == expected);
}

#[test]
fn the_summary_counts_ignored_blank_lines() {
    let folder = Folder::with(&[("m.json", TWO_STATES), ("p.txt", "\na\n")]);
    let summary = folder.run("predict m.json p.txt --blank-lines empty").summary;
    assert!(summary.contains("ignored 1 blank line ") && summary.contains("<empty>"), "{summary}");
}

#[test]
fn lines_carry_their_case_across_several_files() {
    let log = |case| format!("case,activity\n{case},a\n");
    let folder =
        Folder::with(&[("m.json", TWO_STATES), ("1.csv", &log("x")), ("2.csv", &log("y"))]);
    let line = |id| format!("{{\"id\":\"{id}\",\"stop\":0.2,\"next\":{{\"a\":0.4,\"b\":0.4}}}}\n");
    assert_eq!(folder.run("predict m.json 1.csv 2.csv").out, line("x") + &line("y"));
}

#[test]
fn a_name_with_a_space_is_not_impossible() {
    let model = TWO_STATES.replace("\"a\"", "\"Assign seriousness\"");
    let folder = Folder::with(&[("m.json", &model), ("p.txt", "Assign seriousness\n")]);
    assert!(folder.run("predict m.json p.txt").out.starts_with(r#"{"stop":0.2,"#));
}

#[test]
fn plain_text_is_a_prefix_however_it_is_split() {
    let folder = Folder::with(&[("m.json", crate::sample::TOKENS), ("p.txt", " 4\n")]);
    assert_eq!(folder.run("predict m.json p.txt").out, "{\"stop\":0.0,\"next\":{\"2\":1.0}}\n");
}
