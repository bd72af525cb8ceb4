use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Alphabet;

pub(super) fn named(path: &str) -> ReadOptions {
    ReadOptions { extension: Format::from_path(path.as_ref()), ..ReadOptions::default() }
}

fn traces(file: &[u8], options: &ReadOptions) -> Result<(Vec<Trace>, Alphabet), TraceError> {
    let mut reader = TraceReader::new(file, options, Alphabet::default())?;
    let (mut traces, mut trace) = (Vec::new(), Trace::default());
    while reader.read(&mut trace)? {
        traces.push(trace.clone());
    }
    Ok((traces, reader.alphabet().clone()))
}

/// Each trace as `a|b`, after `id:` if it has one.
#[track_caller]
pub(super) fn read(file: &str, options: &ReadOptions) -> Vec<String> {
    let (traces, alphabet) = traces(file.as_bytes(), options).unwrap();
    let show = |trace: &Trace| {
        let names: Vec<_> = trace.symbols.iter().map(|&symbol| alphabet.name(symbol)).collect();
        let colon = if trace.id.is_empty() { "" } else { ":" };
        format!("{}{colon}{}", trace.id, names.join("|"))
    };
    traces.iter().map(show).collect()
}

#[track_caller]
pub(super) fn fails(file: impl AsRef<[u8]>, options: &ReadOptions, parts: &[&str]) {
    let message = read_sample(file.as_ref(), options).unwrap_err().to_string();
    for part in parts {
        assert!(message.contains(part), "{part:?} is not in {message:?}");
    }
}

#[test]
fn lines_split_on_any_white_space_and_any_line_end() {
    let file = "\n \na\tb\u{a0}c \r\n<empty>\r  a-very-long<0x20>word é\n\n";
    assert_eq!(read(file, &named("t")), ["a|b|c", "", "a-very-long word|é"]);
    assert_eq!(read("a é\n<empty>", &named("t.chars")), ["a| |é", ""]);
}

#[test]
fn blank_lines_between_traces_need_a_choice() {
    let file = "\na\r\n\r\n\r\nb\n\n";
    let with = |choice| ReadOptions { blank_lines: Some(choice), ..named("t") };
    fails(file, &named("t"), &["line 3", "--blank-lines skip|empty"]);
    assert_eq!(read(file, &with(BlankLines::Skip)), ["a", "b"]);
    assert_eq!(read(file, &with(BlankLines::Empty)), ["a", "", "", "b"]);
}

#[test]
fn what_is_not_text_is_refused_at_its_line() {
    let many = "a b c\r\n".repeat(30_000);
    fails([many.as_bytes(), b"caf\xE9\n"].concat(), &named("t"), &["line 30001", "UTF-8"]);
    fails("a\nb\0\n", &named("t"), &["line 2", "UTF-8"]);
    fails("\n\n", &named("t"), &["no traces"]);
}

#[test]
fn counted_formats_are_recognised_under_any_name() {
    for name in ["t", "t.jsonl", "t.abbadingo.gz"] {
        assert_eq!(read("3 2\n2 0 1\n0\n\n1 1\n", &named(name)), ["0|1", "", "1"]);
    }
    assert_eq!(read("Run 7\n2 2\n2 0 1\n0\n", &named("t")), ["0|1", ""]);
    let file = "4 4\n1 2 0 1\n0 1 2\n-1 0\n1 0\n";
    let (sample, report) = read_sample(file.as_bytes(), &named("t")).unwrap();
    assert_eq!((sample.trace_count(), sample.alphabet().len()), (2, 4));
    assert_eq!(report.to_string(), "abbadingo; left out: 2 labelled 0 or -1");
}

#[test]
fn numeric_lines_stay_lines() {
    assert_eq!(read("5 22\n", &named("t")), ["5|22"]);
    assert_eq!(read("5 22\n2 5 5\n22 5 5\n5 22\n", &named("t")).len(), 4);
    assert_eq!(read("0 1\n1 0\n1 1\n", &named("t")).len(), 3);
}

#[test]
fn wrong_counts_and_lengths_are_errors() {
    fails("3 2\n2 0 1\n1 0\n", &named("t"), &["line 1", "is 3", "after 2", "--format lines"]);
    fails("1 2\n2 0 1\n1 0\n", &named("t"), &["line 3", "more follow"]);
    fails("3 2\n2 0 1\n1 0\n4 0 1\n", &named("t"), &["line 4", "given as 4", "it is 2"]);
    fails("a b\n", &named("t.pautomac"), &["line 1", "header"]);
    fails("1 4000000000\n2 0 1\n", &named("t"), &["line 1", "limit"]);
    fails("1 2\n0 2 0 1\n", &named("t"), &["nothing to learn"]);
}

#[test]
fn json_lines_have_counts_and_ids() {
    let file = "[\"a b\", 7]\n\n{\"count\": 3.0, \"id\": 5, \"trace\": [], \"x\": [{}]}\n";
    assert_eq!(read(file, &named("t")), ["a b|7", "5:"]);
    assert_eq!(read_sample(file.as_bytes(), &named("t")).unwrap().0.trace_count(), 4);
    fails("[]\n[null]\n", &named("t.jsonl"), &["line 2", "null", "column"]);
    fails("{\"trace\": [], \"count\": -1}", &named("t"), &["line 1", "count"]);
    fails("{\"count\": 1}", &named("t"), &["trace"]);
    assert_eq!(read("[ ]\n[ [ ] ]\n", &named("t")), ["[|]", "[|[|]|]"]);
}

#[test]
fn ids_come_before_a_comma() {
    assert_eq!(read("blk_-1,5 22\nblk_2,\n", &named("t")), ["blk_-1:5|22", "blk_2:"]);
    assert_eq!(read("Id;Event Sequence\n\"x\";\"a b\"\n", &named("t")), ["x:a|b"]);
    fails("id,sequence\nb1,\"[E5,E22]\"\n", &named("t"), &["line 2", "more than an id"]);
    assert_eq!(read("1,2 3,4\n", &named("t")), ["1,2|3,4"]);
}

#[test]
fn a_comma_in_the_first_symbol_makes_no_id() {
    assert_eq!(read(&"f(a,b) g\n".repeat(50), &named("t.txt")), ["f(a,b)|g"; 50]);
    assert_eq!(read("f(a,b) g\nh(a,b) g\n", &named("t.txt")), ["f(a,b)|g", "h(a,b)|g"]);
    assert_eq!(read("x,y g\nx,z g\n", &named("t.txt")), ["x,y|g", "x,z|g"]);
    assert_eq!(read(&"1,5 g\n".repeat(3), &named("t.txt")), ["1,5|g"; 3]);
}

#[test]
fn ids_that_repeat_need_a_format() {
    let events = "case,status\n1,Create order\n1,Ship order\n2,Create order\n";
    let others = ["b1,a b\nb2,a\nb1,b\n", "id,trace\n1,a\n1,b\n", "case,what\nx,a b\nx,c\n"];
    for file in others.into_iter().chain([events]) {
        fails(file, &named("t.txt"), &["more than once", "--format csv", "--format lines"]);
    }
    let id_lines = ReadOptions { format: Some(Format::IdLines), ..named("t.txt") };
    assert_eq!(read(others[0], &id_lines), ["b1:a|b", "b2:a", "b1:b"]);
}

#[test]
fn blank_ends_are_reported_if_blank_lines_are_traces() {
    let report = |file: &str, choice| {
        let options = ReadOptions { blank_lines: Some(choice), ..named("t") };
        read_sample(file.as_bytes(), &options).unwrap().1
    };
    assert_eq!(report("\na\n\nb\r\n\r\n \n", BlankLines::Empty).blank_ends, 3);
    assert_eq!(report("a\n\nb\n", BlankLines::Empty).to_string(), "lines");
    assert_eq!(report("\na\n\n", BlankLines::Skip).to_string(), "lines");
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn written_lines_read_back_unchanged(
        names in prop::collection::vec(prop_oneof![
            6 => "[0-2]",
            3 => prop::sample::select(&[
                "<empty>", "<stop>", "", "[\"a\"]", "{\"", "x,y", "id,trace", "<log>", "<?xml",
                "case,activity", "<0x41>", "\u{feff}",
            ]).prop_map(str::to_owned),
            1 => any::<String>(),
        ], 3),
        traces in prop::collection::vec(prop::collection::vec(0..3usize, 0..4), 1..4),
    ) {
        let mut alphabet = Alphabet::default();
        let symbols: Vec<_> = names.iter().map(|name| alphabet.intern(name)).collect();
        let mut writer = LinesWriter::new(Vec::new(), &alphabet);
        let mut expected = Vec::new();
        for trace in &traces {
            writer.write(&trace.iter().map(|&at| symbols[at]).collect::<Vec<_>>()).unwrap();
            expected.push(trace.iter().map(|&at| &*names[at]).collect::<Vec<_>>().join("|"));
        }
        let file = String::from_utf8(writer.finish().unwrap()).unwrap();
        prop_assert_eq!(read(&file, &named("t.txt")), expected);
    }

    #[test]
    fn words_are_those_of_the_standard_library(line in "x[ab \t\u{1}\u{a0}é!]{0,40}") {
        let expected = line.split_whitespace().collect::<Vec<_>>().join("|");
        prop_assert_eq!(read(&format!("{line}\n{line}"), &named("t")), [&*expected; 2]);
    }
}
