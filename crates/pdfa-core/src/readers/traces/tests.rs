use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Alphabet;

pub(super) fn named(path: &str) -> ReadOptions {
    ReadOptions { extension: Format::from_path(path.as_ref()), ..ReadOptions::default() }
}

pub(super) fn all(mut reader: TraceReader<'_>) -> (Vec<Trace>, Alphabet) {
    let (mut traces, mut trace) = (Vec::new(), Trace::default());
    while reader.read(&mut trace).unwrap() {
        traces.push(trace.clone());
    }
    (traces, reader.alphabet().clone())
}

/// Each trace as `a|b`, after `id:` if it has one.
pub(super) fn show(traces: &[Trace], alphabet: &Alphabet) -> Vec<String> {
    let show = |trace: &Trace| {
        let names: Vec<_> = trace.symbols.iter().map(|&symbol| alphabet.name(symbol)).collect();
        let colon = if trace.id.is_empty() { "" } else { ":" };
        format!("{}{colon}{}", trace.id, names.join("|"))
    };
    traces.iter().map(show).collect()
}

#[track_caller]
pub(super) fn read(file: impl AsRef<[u8]>, options: &ReadOptions) -> Vec<String> {
    let (traces, alphabet) =
        all(TraceReader::new(file.as_ref(), options, Alphabet::default()).unwrap());
    show(&traces, &alphabet)
}

#[track_caller]
pub(super) fn report(file: &str, options: &ReadOptions) -> Report {
    read_sample(file.as_bytes(), options).unwrap().1
}

/// Windows of so many events.
pub(super) fn by_count(events: u64) -> ReadOptions {
    ReadOptions { window: events.try_into().ok().map(Window::Events), ..named("-") }
}

pub(super) fn by_time(milliseconds: u64) -> ReadOptions {
    ReadOptions { window: milliseconds.try_into().ok().map(Window::Milliseconds), ..named("-") }
}

pub(super) fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    }
}

#[track_caller]
fn read_for(
    file: &str,
    options: &ReadOptions,
    alphabet: &Alphabet,
    separator: &str,
) -> Vec<String> {
    let model = ModelSymbols { alphabet, separator, reading: None, pace: None };
    let (traces, alphabet) = all(TraceReader::new_for(file.as_bytes(), options, model).unwrap());
    show(&traces, &alphabet)
}

#[track_caller]
pub(super) fn fails(file: impl AsRef<[u8]>, options: &ReadOptions, parts: &[&str]) {
    let error = read_sample(file.as_ref(), options).unwrap_err();
    let message = error.explain(|setting, value| format!("{setting:?}={}", value.unwrap_or("")));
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

fn blank_lines(choice: BlankLines) -> ReadOptions {
    ReadOptions { blank_lines: Some(choice), ..named("t") }
}

#[test]
fn blank_lines_between_traces_need_a_choice() {
    let file = "\na\r\n\r\n\r\nb\n\n";
    fails(file, &named("t"), &["line 3", "BlankLines=skip", "BlankLines=empty"]);
    assert_eq!(read(file, &blank_lines(BlankLines::Skip)), ["a", "b"]);
    assert_eq!(read(file, &blank_lines(BlankLines::Empty)), ["a", "", "", "b"]);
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
    fails("3 2\n2 0 1\n1 0\n", &named("t"), &["line 1", "is 3", "after 2", "Format=lines"]);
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
    fails("[]\n{\"count\": 1}", &named("t.jsonl"), &["line 2", "trace"]);
    assert_eq!(read("[ ]\n[ [ ] ]\n", &named("t")), ["[|]", "[|[|]|]"]);
}

#[test]
fn ids_come_before_a_comma() {
    assert_eq!(read("blk_-1,5 22\nblk_2,\n", &named("t")), ["blk_-1:5|22", "blk_2:"]);
    assert_eq!(read("Id;Event Sequence\n\"x\";\"a b\"\n", &named("t")), ["x:a|b"]);
    assert_eq!(read("id,sequence\nb1,\"[E5,E22]\"\n", &named("t")), ["b1:E5|E22"]);
    fails("id,sequence\nb1,E5,E22\n", &named("t"), &["line 2", "more than an id", "Trace="]);
    assert_eq!(read("1,2 3,4\n", &named("t")), ["1,2|3,4"]);
}

#[test]
fn a_comma_in_the_first_symbol_makes_no_id() {
    assert_eq!(read("f(a,b) g\n".repeat(50), &named("t.txt")), ["f(a,b)|g"; 50]);
    assert_eq!(read("f(a,b) g\nh(a,b) g\n", &named("t.txt")), ["f(a,b)|g", "h(a,b)|g"]);
    assert_eq!(read("x,y g\nx,z g\n", &named("t.txt")), ["x,y|g", "x,z|g"]);
    assert_eq!(read("1,5 g\n".repeat(3), &named("t.txt")), ["1,5|g"; 3]);
}

#[test]
fn ids_that_repeat_need_a_format() {
    let events = "case,status\n1,Create order\n1,Ship order\n2,Create order\n";
    let others = ["b1,a b\nb2,a\nb1,b\n", "id,trace\n1,a\n1,b\n", "case,what\nx,a b\nx,c\n"];
    for file in others.into_iter().chain([events]) {
        fails(file, &named("t.txt"), &["more than once", "Format=csv", "Format=lines"]);
    }
    let id_lines = ReadOptions { format: Some(Format::IdLines), ..named("t.txt") };
    assert_eq!(read(others[0], &id_lines), ["b1:a|b", "b2:a", "b1:b"]);
}

#[test]
fn blank_ends_are_reported_if_blank_lines_are_traces() {
    let report = |file, choice| report(file, &blank_lines(choice));
    assert_eq!(report("\na\n\nb\r\n\r\n \n", BlankLines::Empty).blank_ends, 3);
    assert_eq!(report("a\n\nb\n", BlankLines::Empty).to_string(), "lines");
    assert_eq!(report("\na\n\n", BlankLines::Skip).to_string(), "lines");
}

/// Twelve traces with this between their symbols, each after what `id` gives for its index.
fn orders(separator: &str, id: impl Fn(usize) -> String) -> String {
    let traces = ["order pay ship", "order cancel", "order pay refund"].iter().cycle().take(12);
    traces.enumerate().map(|(at, trace)| id(at) + &trace.replace(' ', separator) + "\n").collect()
}

#[test]
fn a_degenerate_reading_is_refused_with_the_setting_that_reads_the_file() {
    let clean = orders(" ", |_| String::new());
    let with = |separator: &str| ReadOptions { separator: Some(separator.into()), ..named("t") };
    for separator in [",", ", ", ";", "|", " -> "] {
        let (file, bare) = (orders(separator, |_| String::new()), separator.trim());
        fails(&file, &named("t"), &[&format!("Separator={bare}"), "Format=lines"]);
        assert_eq!(read(&file, &with(bare)), read(&clean, &named("t")));
    }
    for gap in ["\t", " "] {
        let file = orders(" ", |at| format!("u{at}{gap}"));
        fails(&file, &named("t"), &["\"u0\"", "Format=id-lines"]);
        assert_eq!(read(&file, &named("t.id-lines"))[1], "u1:order|cancel");
    }
    let lists = "['a b', 'c']\n['c']\n['a b', 'c', 'c']\n['c', \"it's, so\"]\n";
    fails(lists, &named("t"), &["Separator=,"]);
    assert_eq!(read(lists, &with(",")), ["a b|c", "c", "a b|c|c", "c|it's, so"]);
    fails("Create order\tShip it\n".repeat(5), &named("t"), &["Separator=\t"]);
    fails(format!("my traces\n{clean}"), &named("t"), &["line 1", "header"]);
    fails("GATTACA\nGATA\n".repeat(5), &named("t"), &["one event", "Format=chars"]);
    let unique: String = (0..40).map(|at| format!("a{at} b{at}\n")).collect();
    fails(&unique, &named("t"), &["only once"]);
    assert_eq!(read(&unique, &named("t.lines")).len(), 40);
}

#[test]
fn unusual_but_sound_traces_are_not_refused() {
    let prose =
        "well, the cat sat on the mat and it slept\nthe dog ran off\nso, it sat on the dog\n";
    for file in [
        prose,
        "a , b\n",
        "a\nb\n",
        "a\tb\tc\n",
        "x=1 y=2\n",
        "INFO INFO WARN\n",
        "128000 120000 7\n",
    ] {
        assert_eq!(read(file.repeat(20), &named("t")).len(), 20 * file.lines().count());
    }
}

#[test]
fn json_may_be_one_array_or_indented() {
    for file in [
        r#"[["a]", "b\""], [], {"id": 7, "trace": ["c"]}]"#,
        "[\n [\n  \"a]\",\n  \"b\\\"\"\n ],\n [],\n {\"id\": 7,\n \"trace\": [\"c\"]}\n]\n",
        "[\n \"a]\",\n \"b\\\"\"\n]\n[]\n{\n\"id\": 7, \"trace\": [\"c\"]\n}",
    ] {
        assert_eq!(read(file, &named("t")), ["a]|b\"", "", "7:c"]);
    }
    fails("[\n[\"a\"],\n[\"b\"]\n", &named("t.json"), &["line 3", "cut short"]);
    fails("[\n[\"a\"],\n[null]]", &named("t.json"), &["line 3", "null"]);
    let by_field = ReadOptions { trace: Some("steps".into()), ..named("t") };
    assert_eq!(read(r#"{"steps": ["a"]}"#, &by_field), ["a"]);
}

#[test]
fn flexfringes_attributes_are_no_part_of_a_symbol() {
    assert_eq!(read("2 3:0\n1 2 a b\n1 1 c\n", &named("t.dat")), ["a|b", "c"]);
    assert_eq!(
        read("2:1 3:2\n1 2:0.1 a:1,2/x b:3,4\n1 1:7 c:0,0\n", &named("t.dat")),
        ["a|b", "c"]
    );
}

#[test]
fn bytes_become_text_by_their_mark_or_by_a_label() {
    assert_eq!(read("\u{feff}a b\n\u{feff}a\n", &named("t")), ["a|b", "a"]);
    fails(b"caf\xE9 b\n", &named("t"), &["line 1", "Encoding="]);
    let latin = ReadOptions { encoding: Encoding::from_label("latin-1"), ..named("t") };
    assert_eq!(read(b"caf\xE9 b\n", &latin), ["café|b"]);
    let workbook = [&b"PK\x03\x04"[..], &[0; 26], b"[Content_Types].xml"].concat();
    for (start, kind) in [
        (&b"PK\x03\x04\x14\0"[..], "zip"),
        (&workbook, "xlsx"),
        (b"\x28\xB5\x2F\xFD\0", "zstd"),
        (b"\xFD7zXZ\0\0", "xz"),
        (b"PAR1\x15\x04", "Parquet"),
    ] {
        fails(start, &named("t.csv"), &[kind]);
    }
}

#[test]
fn a_model_says_how_a_line_falls_into_its_symbols() {
    let alphabet =
        Alphabet::new(["Assign seriousness", "Take in charge", "Take", "Closed"]).unwrap();
    let read = |file: &str| read_for(file, &named("-"), &alphabet, " ");
    assert_eq!(read("Assign seriousness\n"), ["Assign seriousness"]);
    assert_eq!(read("Take Take in charge new Closed\n"), ["Take|Take in charge|new|Closed"]);
    assert_eq!(
        read("Assign seriousness, Closed\nTake,new\n"),
        ["Assign seriousness|Closed", "Take|new"]
    );
    assert_eq!(read("7,Assign seriousness Closed\n"), ["7:Assign seriousness|Closed"]);
    assert_eq!(read("Assign<0x20>seriousness\n"), ["Assign seriousness"]);
    assert_eq!(read(&"Closed\n".repeat(20)), ["Closed"; 20]);

    let tokens = Alphabet::new(["4", "2", "2 4", "it"]).unwrap();
    assert_eq!(read_for("42<0x0A>\n", &named("-"), &tokens, ""), ["4|2|\n"]);
    assert_eq!(read_for("it 2\n", &named("-"), &tokens, ""), ["i|t| |2"]);
    assert_eq!(read_for("it 2<0x20>4\n", &named("-"), &tokens, ""), ["it|2 4"]);
}

#[test]
fn new_names_take_bounded_memory_beside_a_model() {
    let file: String = (0..2_000).map(|at| format!("a {at:010000}\n")).collect();
    let reader = TraceReader::new(file.as_bytes(), &named("t"), Alphabet::new(["a"]).unwrap());
    let (traces, alphabet) = all(reader.unwrap());
    assert!(traces.len() == 2_000 && alphabet.len() < 1_700);
    assert_eq!(alphabet.name(traces[1_999].symbols[1]), "<another new symbol>");
}

#[test]
fn a_batch_that_an_error_cuts_short_still_comes() {
    let file = "a b\nb\n\nc\n".as_bytes();
    let mut reader = TraceReader::new(file, &named("t"), Alphabet::default()).unwrap();
    let mut batch = Vec::new();
    assert!(reader.read_batch(&mut batch, 10).unwrap());
    assert_eq!(show(&batch, reader.alphabet()), ["a|b", "b"]);
    assert_eq!(reader.read_batch(&mut batch, 10).unwrap_err().line, Some(3));
}

#[test]
fn standard_input_is_not_read_twice() {
    let error = crate::Sample::read(&["-", "-"], &named("-")).unwrap_err();
    assert!(matches!(error.fault, Fault::StandardInputTwice));
}

#[test]
fn a_sample_of_characters_has_no_separator() {
    let (sample, _) = read_sample(&b"ab\nb\n"[..], &named("t.chars")).unwrap();
    assert_eq!(sample.separator(), "");
    assert_eq!(sample.position(&sample.alphabet().trace(["b"]).unwrap()), Some(1));
    assert_eq!(sample.position(&[]), None);
}

proptest! {
    #![proptest_config(seeded(2_000))]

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
        may_be_tokens: bool,
    ) {
        let mut alphabet = Alphabet::default();
        let symbols: Vec<_> = names.iter().map(|name| alphabet.intern(name)).collect();
        let is_long = |name: &String| name.chars().count() > 1;
        let separator = if may_be_tokens && names.iter().any(is_long) { "" } else { " " };
        let mut writer = LinesWriter::for_model(Vec::new(), &alphabet, separator);
        let mut expected = Vec::new();
        for trace in &traces {
            writer.write(&trace.iter().map(|&at| symbols[at]).collect::<Vec<_>>()).unwrap();
            expected.push(trace.iter().map(|&at| &*names[at]).collect::<Vec<_>>().join("|"));
        }
        let file = String::from_utf8(writer.finish().unwrap()).unwrap();
        if separator.is_empty() && !file.contains([' ', '<']) {
            // Single tokens stay as they are, and are read as the texts that they spell.
            prop_assert_eq!(file.lines().collect::<Vec<_>>(), expected);
        } else {
            prop_assert_eq!(read_for(&file, &named("t.txt"), &alphabet, separator), expected);
        }
    }

    #[test]
    fn words_are_those_of_the_standard_library(line in "x[ab \t\u{1}\u{a0}é!]{0,40}") {
        let expected = line.split_whitespace().collect::<Vec<_>>().join("|");
        prop_assert_eq!(read(format!("{line}\n{line}"), &named("t")), [&*expected; 2]);
    }
}
