use std::time::Duration;

use proptest::prelude::*;
use proptest::sample::{Index, select};

use super::stamps::StampFinder;
use crate::log::{Case, Time};
use crate::traces::logs::time::clock::{Clock, Times};
use crate::traces::tests::{all, by_count, by_time, fails, named, read, seeded, show};
use crate::traces::{DateOrder, Log, ModelSymbols, ReadOptions, Setting, Trace, TraceReader};
use crate::{Alphabet, Sample};

const TEXT: &str = "\
2025-03-03 09:00:00,120 INFO opened req-1 from 10.0.0.1
2025-03-03 09:00:01,007 INFO opened req-2 from 10.0.0.2
2025-03-03 09:00:02,500 INFO cache is warm
2025-03-03 09:00:03,000 INFO giving up on req-1
java.io.IOException: req-1 was in the way
\tat Main.run(Main.java:7)

2025-03-03 09:07:00,000 INFO giving up on req-2
";

fn by_pattern(pattern: &str) -> ReadOptions {
    ReadOptions { case_pattern: Some(pattern.into()), ..named("app.log") }
}

fn by_field(field: &str) -> ReadOptions {
    ReadOptions { case: Some(field.into()), ..named("app.log") }
}

/// Each trace's id, and its events' lines.
fn lines<'a>(cases: impl Iterator<Item = Case<'a>>) -> Vec<String> {
    let show = |case: Case<'_>| {
        let lines = Vec::from_iter((0..case.symbols.len()).map(|step| case.line_of(step).line()));
        format!("{} {lines:?}{}", case.id, if case.cut.end { " open" } else { "" })
    };
    cases.map(show).collect()
}

fn streamed((traces, _): (Vec<Trace>, Alphabet)) -> Vec<String> {
    lines(traces.iter().map(Trace::case))
}

/// The lines of a file that has no complete case, and so makes no log.
fn unfinished(file: &str, options: &ReadOptions) -> Vec<String> {
    fails(file, options, &["nothing to learn from", "window"]);
    streamed(all(TraceReader::new(file.as_bytes(), options, Alphabet::default()).unwrap()))
}

fn log(file: impl AsRef<[u8]>, options: &ReadOptions) -> Log {
    Log::from_reader(file.as_ref(), options).unwrap()
}

/// Reads a file for a model of this sample.
fn read_after(sample: &Sample, file: &str, options: &ReadOptions) -> (Vec<Trace>, Alphabet) {
    let saved = serde_json::to_string(&sample.reading()).unwrap();
    let reading: Option<_> = serde_json::from_str(&saved).unwrap();
    let model = ModelSymbols {
        alphabet: sample.alphabet(),
        separator: " ",
        reading: reading.as_ref(),
        pace: None,
    };
    all(TraceReader::new_for(file.as_bytes(), options, model).unwrap())
}

#[test]
fn a_pattern_groups_lines_and_a_stack_trace_stays_with_its_line() {
    for file in [TEXT.to_owned(), TEXT.replace('\n', "\r\n"), TEXT.replace("warm", "50%\r100%")] {
        let log = log(file, &by_pattern(r"req-\d+"));
        assert_eq!(lines(log.cases()), ["req-1 [1, 4]", "req-2 [2, 8]"]);
        assert_eq!((log.sample().distinct_count(), log.alphabet().len()), (1, 2));
        assert_eq!((log.report().sessionless, log.report().continuations), (1, 2));
        assert_eq!(log.case(1).times[1], Some(Time::from_seconds(1_740_992_820)));
    }
    assert_eq!(lines(log(TEXT, &by_pattern(r"x(y)|req-(\d)")).cases()), ["1 [1, 4]", "2 [2, 8]"]);
    fails(TEXT, &by_pattern("job"), &["no line matches"]);
    fails(TEXT, &by_pattern("("), &["CasePattern=", "unclosed"]);
}

#[test]
fn stack_traces_are_told_in_a_log_with_no_times() {
    let file = "open r1\nTraceback (most recent call last):\n  File r1\nKeyError: r1\nclose r1\n";
    assert_eq!(lines(log(file, &by_pattern(r"r\d")).cases()), ["r1 [1, 5]"]);
}

#[test]
fn a_line_with_no_time_is_an_event_of_the_session_that_it_names() {
    let options = by_pattern(r"req-\d+");
    let today = log(TEXT, &options);
    for (line, expected) in [
        ("PANIC req-1", ["req-1 [1, 4, 5]", "req-2 [2, 8]"]),
        ("IOException: req-2", ["req-1 [1, 4]", "req-2 [2, 5, 8]"]),
        ("IOException: req-1", ["req-1 [1, 4]", "req-2 [2, 8]"]),
    ] {
        let file = TEXT.replace("java.io.IOException: req-1", line);
        assert_eq!(lines(log(&file, &options).cases()), expected);
        assert_eq!(streamed(read_after(today.sample(), &file, &named("-"))), expected);
    }
}

#[test]
fn a_quoted_time_starts_no_entry() {
    for start in ["java.io.IOException:", "the lease ran out at"] {
        let file = TEXT.replace("java.io.IOException:", &format!("{start} 2025-03-01 10:00:00"));
        assert_eq!(unfinished(&file, &by_count(9)), ["1 [1, 2, 3, 4, 8] open"]);
    }
}

#[test]
fn a_text_log_that_is_newest_first_is_read_in_time_order() {
    let file = [(3, "d"), (2, "c"), (2, "b"), (1, "a")]
        .map(|(second, word)| format!("Mar  3 09:00:0{second} {word} r1\n"))
        .concat();
    assert_eq!(lines(log(&file, &by_pattern(r"r\d")).cases()), ["r1 [4, 3, 2, 1]"]);
    fails(file, &by_count(2), &["newest line first", "Time=none"]);
}

/// A text log of one session, with an entry on each of these days.
fn on_days(days: &[&str]) -> String {
    days.iter().map(|day| format!("{day}/2024 10:00:00 INFO step r1\n")).collect()
}

#[test]
fn a_text_logs_dates_are_read_in_the_order_that_fits_them_all() {
    let options = by_pattern(r"r\d");
    let days = |file: String| {
        let times: Vec<_> = log(file, &options).case(0).times.iter().flatten().copied().collect();
        Vec::from_iter(times.iter().map(|time| time.since(times[0]) / 86_400.0))
    };
    assert_eq!(days(on_days(&["02/03", "03/03", "03/13"])), [0.0, 29.0, 39.0]);
    // No one order fits these, and each fits only one.
    assert_eq!(days(on_days(&["03/14", "15/03", "16/03"])), [0.0, 1.0, 2.0]);
    // Either could start with its year, but the log would then last for decades.
    for dates in [["31.01.24", "01.02.24"], ["17/06/30", "17/07/01"]] {
        assert_eq!(days(on_days(&dates).replace("/2024", "")), [0.0, 1.0]);
    }

    let undated = on_days(&["02/03", "02/13"]).replacen('\n', "\n10:00:07 INFO step r1\n", 1);
    assert_eq!(log(undated, &options).case(0).waits().next(), Some(Some(7.0)));

    // Only the waits are in doubt, and a sample has none.
    let open = on_days(&["02/03", "04/06"]);
    let error = Log::from_reader(open.as_bytes(), &options).unwrap_err();
    assert!(error.to_string().contains("the waits of case"), "{error}");
    assert_eq!(read(&open, &options), ["r1:step <*>|step <*>"]);
}

#[test]
fn a_text_logs_dates_say_where_its_weeks_end() {
    let weeks = by_time(7 * 86_400_000);
    fails(on_days(&["03/05", "03/06", "05/07"]), &weeks, &["line 1", "DateOrder=mdy"]);
    assert_eq!(unfinished(&on_days(&["03/05", "03/05"]), &weeks), ["1 [1, 2] open"]);
    // Weeks start on Thursdays, as 1970 did. 7 March 2024 was one.
    let file = on_days(&["02/29", "03/06", "03/07", "03/13"]);
    let today = log(&file, &weeks);
    assert_eq!(lines(today.cases()), ["1 [1, 2]", "2 [3, 4] open"]);
    let streamed = streamed(read_after(today.sample(), &file, &named("-")));
    assert_eq!(streamed, ["2024-02-29T00:00:00 [1, 2]", "2024-03-07T00:00:00 [3, 4] open"]);

    let month_first = ReadOptions { date_order: Some(DateOrder::MonthDayYear), ..weeks };
    fails(on_days(&["13/03", "14/03"]), &month_first, &["in the order mdy", "DateOrder"]);
}

#[test]
fn a_bad_time_is_unknown_and_the_others_still_sort() {
    let file = ["bad", "1700000005", "bad", "1700000001", "1700000009"]
        .map(|time| format!("ts={time} rid=1 msg=step\n"))
        .concat();
    let log = log(&file, &by_field("rid"));
    assert_eq!(lines(log.cases()), ["1 [4, 1, 2, 3, 5]"]);
    assert_eq!(log.report().untimed, 2);
    assert_eq!(Vec::from_iter(log.case(0).waits()), [None; 4]);
    fails(file, &ReadOptions { time_format: Some("%F".into()), ..by_field("rid") }, &["line 1"]);
}

#[test]
fn a_level_of_error_or_worse_makes_another_symbol() {
    let files = [
        "rid=1 level=info msg=query\nrid=2 level=warn msg=query\nrid=3 level=FATAL msg=query\n",
        r#"{"rid": 1, "log": {"level": "info"}, "msg": "query"}
{"rid": 2, "msg": "query"}
{"rid": 3, "log": {"level": "error"}, "msg": "query"}"#,
        r#"{"rid": 1, "@t": "2025-03-03T09:00:00Z", "@m": "query"}
{"rid": 2, "@t": "2025-03-03T09:00:01Z", "@m": "query"}
{"rid": 3, "@t": "2025-03-03T09:00:02Z", "@m": "query", "@l": "Error"}"#,
    ];
    for file in files {
        assert_eq!(read(file, &by_field("rid")), ["1:query", "2:query", "3:ERROR query"]);
    }
    assert!(log(files[2], &by_field("rid")).report().has_dates);
}

#[test]
fn only_a_list_is_suggested_as_a_trace() {
    let suggests = |file: &str| {
        let error = Log::from_reader(file.as_bytes(), &named("-")).unwrap_err();
        error.remedies.iter().any(|remedy| remedy.setting == Setting::Trace)
    };
    assert!(suggests(r#"{"log": ["a", "b"]}"#));
    assert!(!suggests(r#"{"log": "[req-0] opened"}"#));
}

#[test]
fn one_stray_time_ends_no_session() {
    let today = log(TEXT, &by_pattern(r"req-\d+"));
    let options = ReadOptions { idle: Some(Duration::from_secs(30)), ..named("-") };
    for stray in ["2025-03-04 09", "2025-03-03 10", "1970-01-01 09"] {
        for second in ["01", "02"] {
            let file = TEXT.replace("09:07:00", "09:00:04");
            let file =
                file.replace(&format!("2025-03-03 09:00:{second}"), &format!("{stray}:00:00"));
            let traces = read_after(today.sample(), &file, &options);
            assert_eq!(streamed(traces), ["req-1 [1, 4] open", "req-2 [2, 8] open"]);
        }
    }
}

#[test]
fn stray_bytes_do_not_refuse_a_log() {
    let file =
        [b"\0\0\0", TEXT.as_bytes(), b"2025-03-03 09:08:00,000 INFO \xFF\0 req-1\n"].concat();
    assert_eq!(lines(log(file, &by_pattern(r"req-\d+")).cases())[0], "req-1 [1, 4, 9]");
    assert_eq!(read("rid=1\0 msg=a\nrid=1 msg=b\n", &by_field("rid")), ["1:a|b"]);
}

#[test]
fn colours_and_stray_bytes_are_no_part_of_a_template() {
    let options = by_pattern(r"req-\d+");
    let coloured = TEXT.replace("2025", "\x1B[2m2025").replace("opened", "\x1B[1;32mopened\x1B[0m");
    for file in [coloured, TEXT.replacen("up on", "up\u{a0}on\0", 1)] {
        assert_eq!(read(file, &options), read(TEXT, &options));
    }
}

#[test]
fn a_log_with_no_cut_is_refused_with_a_likely_one() {
    fails(TEXT, &named("app.log"), &["raw log", r"CasePattern=req-[\w-]+", "Window=100"]);
    fails(
        TEXT.lines().take(2).collect::<Vec<_>>().join("\n").replace("2025-03-03 ", ""),
        &named("-"),
        &["raw log"],
    );
    let rows =
        |row: fn(usize, usize) -> String| (0..12).map(|at| row(at / 3, at)).collect::<String>();
    let untimed = rows(|user, ms| format!("INFO served user={user} in {ms} ms\n"));
    fails(untimed, &named("-"), &[r"CasePattern=user=([\w-]+)"]);
    let json = rows(|id, at| {
        format!(
            "{{\"msg\": \"step {at}\", \"status\": 20{}, \"req\": {{\"id\": \"r{id}\"}}}}\n",
            at % 2
        )
    });
    fails(json, &named("-"), &["Case=req.id"]);
    fails(
        rows(|id, at| format!("level=info msg=\"step {at}\" txn=t{id}\n")),
        &named("-"),
        &["Case=txn"],
    );
}

#[test]
fn fields_group_json_logfmt_and_text() {
    let files = [
        r#"{"ts": 1700000002, "rid": 1, "msg": "done in 5 ms"}
{"ts": 1700000001, "rid": 1, "msg": "started\n  at x"}
{"ts": 1700000003, "msg": "tick"}
{"ts": 1700000004, "rid": "2", "msg": "started"}
{"ts": 1700000005, "rid": 2, "msg": "done in 7 ms"}
{"ts": 17000"#,
        r#"ts=1700000002 rid=1 msg="done in 5 ms"
ts=1700000001 note="rid=9 \" rid=8" rid=1 msg=started
ts=1700000003 msg=tick
ts=1700000004 rid="2" msg=started
ts=1700000005 rid=2 msg="done in 7 ms""#,
    ];
    for file in files {
        let log = log(file, &by_field("RID"));
        assert_eq!(lines(log.cases()), ["1 [2, 1]", "2 [4, 5]"]);
        assert_eq!((log.sample().distinct_count(), log.report().sessionless), (1, 1));
    }
    let text = "09:00:00 start (rid=1)\n09:00:01 tick\n09:00:02 stop rid=1, fine\n";
    assert_eq!(lines(log(text, &by_field("rid")).cases()), ["1 [1, 3]"]);
}

#[test]
fn json_events_with_usual_names_need_no_setting() {
    let event = |activity, day| {
        format!(r#"{{"case": 1, "activity": "{activity}", "time": "2024-01-0{day}"}}"#)
    };
    let (first, second) = (event("b", 2), event("a", 1));
    for file in [format!("{first}\n{second}\n"), format!("[{first},\n {second}]")] {
        assert_eq!(read(&file, &named("t")), ["1:a|b"]);
        assert_eq!(log(file, &named("t")).sample().reading(), None);
    }
    fails(format!("{first}\n{{\"case\""), &named("t"), &["line 2", "JSON"]);
}

#[test]
fn a_tables_messages_become_templates() {
    let file = "block,Content\nb1,sent 5 bytes\n,idle\nb2,sent 77 bytes\n";
    fails(
        file,
        &ReadOptions { extension: named("t.csv").extension, ..by_field("block") },
        &["Message=Content"],
    );
    let log = log(file, &ReadOptions { message: Some("content".into()), ..by_field("block") });
    assert_eq!((log.cases().len(), log.alphabet().len(), log.report().sessionless), (2, 1, 1));
}

#[test]
fn windows_cut_by_lines_or_by_time() {
    let cut = |options| {
        let log = log(TEXT, &options);
        assert_eq!(streamed(read_after(log.sample(), TEXT, &named("-"))), lines(log.cases()));
        lines(log.cases())
    };
    assert_eq!(cut(by_count(2)), ["1 [1, 2]", "2 [3, 4]", "3 [8] open"]);
    assert_eq!(
        cut(by_time(300_000)),
        ["2025-03-03T09:00:00 [1, 2, 3, 4]", "2025-03-03T09:05:00 [8] open"]
    );
}

#[test]
fn a_model_reads_tomorrows_log_as_it_read_todays() {
    let today = log(TEXT, &by_pattern(r"req-\d+"));
    let (traces, alphabet) =
        read_after(today.sample(), &TEXT.replace("03-03", "03-04"), &named("-"));
    assert_eq!(show(&traces, &alphabet), read(TEXT, &by_pattern(r"req-\d+")));

    // Ready traces are still read as such.
    let name = today.alphabet().names().next().unwrap();
    for file in
        [serde_json::json!({"trace": [name]}).to_string(), crate::escape::escape(name).into()]
    {
        let (traces, alphabet) = read_after(today.sample(), &file, &named("-"));
        assert_eq!(show(&traces, &alphabet), [name]);
    }
}

#[test]
fn a_silent_session_ends_by_the_logs_own_times() {
    let today = log(TEXT, &by_pattern(r"req-\d+"));
    let idle = |seconds| {
        let options = ReadOptions { idle: Some(Duration::from_secs(seconds)), ..named("-") };
        streamed(read_after(today.sample(), TEXT, &options))
    };
    assert_eq!(idle(30), ["req-2 [2]", "req-1 [1, 4]", "req-2 [8] open"]);
    assert_eq!(idle(3_600), ["req-1 [1, 4] open", "req-2 [2, 8] open"]);
}

#[test]
fn the_times_of_common_logs_are_found_and_run_on() {
    let pairs = [
        ("[2024-02-29T23:59:59.5Z] a", "[2024-03-01T01:00:01.5+01:00] b"),
        ("Dec 31 23:59:59 host a[7]: 1", "Jan  1 00:00:01 host a[7]: 2"),
        (
            "1.2.3.4 - - [31/Oct/2024:23:59:59 -0700] GET",
            "1.2.3.5 - - [01/Nov/2024:00:00:01 -0700] GET",
        ),
        ("17/06/09 23:59:59 INFO a", "17/06/10 00:00:01 INFO a"),
        ("081109 235959 147 INFO a", "081110 000001 14 INFO a"),
        ("I0317 23:59:59.25 1 a", "I0318 00:00:01.25 1 a"),
        ("node-7 1077804742000 up", "node-17 1077804744000 up"),
        ("3/1/2024 11:59:59 PM|a", "3/2/2024 12:00:01 AM|a"),
    ];
    for (first, second) in pairs {
        let (mut finder, mut clock) =
            (StampFinder::default(), Clock::new(&named("-"), Times::Live));
        let [before, after] = [first, second].map(|line| {
            clock
                .read(&line[finder.find(line).unwrap()], Default::default())
                .unwrap()
                .unwrap()
                .time()
        });
        assert_eq!(after.since(before), 2.0, "{first}");
    }
}

const SOUND_FILES: [&str; 7] = [
    TEXT,
    "ts=1700000001 id=req-1 msg=\"a \\\" 5\"\nts=1700000005 id=req-1 msg=b\n",
    "[{\"id\": {\"x\": 1}, \"msg\": \"req-1\", \"time\": \"1/2/24\"},\n {\"id\": \"1\", \"event\": \"y\"}]\n",
    "{\"id\": 1, \"msg\": \"req-1 é\", \"ts\": 5}\n{\"id\": 1, \"msg\": \"b\", \"ts\": 4}\n",
    "id,msg,time\nreq-1,\"['a b', 'c']\",Dec 31 23:00:00\nreq-1,a->b,Jan 1 01:00:00\n",
    "Mar  3 09:00:09 id=1 req-1\n081109 203530 req-2\n[14/Mar/2024:08:04:05 -0700] é\n",
    "['a', \"b\"], c\n2 1:3\n",
];

fn any_options() -> impl Strategy<Value = ReadOptions> {
    let (open, msg) = (named("-"), Some("msg".to_owned()));
    select(vec![
        by_pattern(r"req-(\d)|é"),
        by_field("id"),
        ReadOptions { message: msg.clone(), ..by_field("id.x") },
        ReadOptions { message: msg.clone(), ..by_pattern(".") },
        ReadOptions { symbols: vec!["2".into(), "1".into()], ..by_field("1") },
        ReadOptions { symbols: vec!["msg".into()], ..by_field("id") },
        ReadOptions { trace: msg, ..open.clone() },
        ReadOptions { separator: Some(",".into()), ..open.clone() },
        by_count(2),
        by_time(1),
        open,
    ])
}

proptest! {
    #![proptest_config(seeded(256))]

    #[test]
    fn a_damaged_file_is_refused_or_gives_whole_traces(
        file in select(&SOUND_FILES[..]),
        options in any_options(),
        edits in prop::collection::vec((any::<Index>(), 0..4_usize, prop_oneof![
            "[\\[\\]{}\"'\\\\,;=:. \t\r\n0-9é-]{0,2}".prop_map(String::into_bytes),
            select(&["99999999999999999999", "-9223372036854775808", "1e300", "\u{feff}", "\0"][..]).prop_map(Vec::from),
            any::<u8>().prop_map(|byte| vec![byte]),
        ]), 0..5),
    ) {
        let mut file = file.as_bytes().to_vec();
        for (at, removed, inserted) in edits {
            let at = at.index(file.len());
            file.splice(at..file.len().min(at + removed), inserted);
        }
        let Ok(log) = Log::from_reader(&file[..], &options) else { return Ok(()) };
        let model = ModelSymbols { alphabet: log.alphabet(), separator: " ", reading: log.sample().reading(), pace: None };
        let live = ReadOptions { idle: Some(Duration::from_secs(1)), ..options };
        let mut streamed = Vec::new();
        _ = TraceReader::new_for(&file[..], &live, model).and_then(|mut reader| reader.read_batch(&mut streamed, 100));
        for trace in log.cases().chain(streamed.iter().map(Trace::case)) {
            prop_assert!([0, trace.symbols.len()].contains(&trace.times.len()));
        }
    }
}
