//! Tests that a whole log, a stream and the builder give the same cases.

use std::time::Duration;

use proptest::prelude::*;

use crate::Alphabet;
use crate::job::Run;
use crate::log::{Case, Log, LogBuilder, Time, Trace, Value};
use crate::traces::tests::{all, by_count, by_time, fails, named, read, seeded};
use crate::traces::{Fault, ModelSymbols, Order, ReadOptions, TraceReader, read_sample};

const NAMES: [&str; 4] = ["opened", "charged", "shipped", "closed"];
const NINE: i64 = 1_740_992_400;

/// An event's case, the index of its name, and its seconds after nine o'clock.
type Row = (u32, usize, Option<i64>);
/// A case's id, its events' names and times, and whether its end is cut.
type Shown = (String, Vec<(String, Option<Time>)>, bool);

fn show<'a>(cases: impl Iterator<Item = Case<'a>>, alphabet: &Alphabet) -> Vec<Shown> {
    let show = |case: Case<'_>| {
        let times = (0..).map(|step| case.times.get(step).copied().flatten());
        let events = alphabet.names_of(case.symbols).into_iter().zip(times).collect();
        (case.id.to_owned(), events, case.cut.end)
    };
    cases.map(show).collect()
}

fn of_log(log: &Log) -> Vec<Shown> {
    show(log.cases(), log.alphabet())
}

fn of_stream(reader: TraceReader<'_>) -> Vec<Shown> {
    let (traces, alphabet) = all(reader);
    show(traces.iter().map(Trace::case), &alphabet)
}

fn sorted(mut cases: Vec<Shown>) -> Vec<Shown> {
    cases.sort();
    cases
}

fn date(second: Option<i64>) -> String {
    second.map_or(String::new(), |it| jiff::Timestamp::from_second(NINE + it).unwrap().to_string())
}

fn text_log<'a>(rows: impl IntoIterator<Item = &'a Row>) -> String {
    let line = |&(case, name, second): &Row| format!("{} {} r{case}\n", date(second), NAMES[name]);
    rows.into_iter().map(line).collect()
}

fn by_request(idle: Option<u64>) -> ReadOptions {
    let idle = idle.map(Duration::from_secs);
    ReadOptions { case_pattern: Some(r"r\d+".into()), idle, ..named("-") }
}

fn model(log: &Log) -> ModelSymbols<'_> {
    ModelSymbols {
        alphabet: log.alphabet(),
        separator: " ",
        reading: log.sample().reading(),
        pace: None,
    }
}

/// Orders that overlap, each with an event every two seconds.
fn orders(count: u32) -> Vec<Row> {
    let events =
        |case| (0..4).map(move |name| (case, name, Some(i64::from(case) + 2 * name as i64)));
    let mut rows: Vec<_> = (0..count).flat_map(events).collect();
    rows.sort_by_key(|row| row.2);
    rows
}

/// Reads a text log with a file for each name, as each service writes its own.
fn by_service(rows: &[Row], options: &ReadOptions, log: &Log) -> Vec<Shown> {
    let folder = tempfile::tempdir().unwrap();
    let paths = NAMES.map(|name| folder.path().join(name));
    for (name, path) in paths.iter().enumerate() {
        std::fs::write(path, text_log(rows.iter().filter(|row| row.1 == name))).unwrap();
    }
    of_stream(TraceReader::open_for(&paths, options, model(log)).unwrap())
}

proptest! {
    #![proptest_config(seeded(128))]

    #[test]
    fn a_table_its_stream_and_the_builder_agree(
        mut rows in prop::collection::vec((0..5_u32, 0..4_usize, prop::option::weighted(0.9, 0..12_i64)), 1..40),
        is_newest_first: bool,
    ) {
        if is_newest_first {
            rows.sort_by_key(|row| std::cmp::Reverse(row.2));
        }
        let (mut table, mut builder) = ("case,activity,time\n".to_owned(), LogBuilder::default());
        for &(case, name, second) in &rows {
            table += &format!("c{case},{},{}\n", NAMES[name], date(second));
            let time = second.map(|second| Time::from_seconds(NINE + second));
            builder.add(&format!("c{case}"), NAMES[name], time).unwrap();
        }
        let options = named("t.csv");
        let (log, built) = (Log::from_reader(table.as_bytes(), &options).unwrap(), builder.build().unwrap());
        prop_assert_eq!(of_log(&log), of_log(&built));
        prop_assert_eq!(log.sample(), built.sample());
        prop_assert_eq!(log.cases().map(|case| case.symbols.len()).sum::<usize>(), rows.len());
        prop_assert!(log.cases().all(|case| case.times.iter().flatten().is_sorted()));

        // A stream cannot know that its rows are newest first, nor that its cases have ended.
        if !log.report().newest_first {
            let live = ReadOptions { idle: Some(Duration::from_secs(60)), ..options };
            let mut streamed = of_stream(TraceReader::new(table.as_bytes(), &live, Alphabet::default()).unwrap());
            prop_assert!(streamed.iter_mut().all(|case| std::mem::take(&mut case.2)));
            let mut whole = of_log(&log);
            whole.iter_mut().for_each(|case| case.2 = false);
            prop_assert_eq!(streamed, whole);
        }
    }

    #[test]
    fn a_text_log_gives_the_same_cases_whole_live_and_in_several_files(
        steps in prop::collection::vec((0..6_u32, 0..4_usize, 1..5_i64), 1..60),
        options in prop::sample::select(vec![by_request(None), by_request(Some(7)), by_time(10_000), by_count(4)]),
    ) {
        let mut now = 0;
        let mut rows: Vec<Row> = Vec::new();
        for (case, name, wait) in steps {
            now += wait;
            rows.push((case, name, Some(now)));
        }
        let file = text_log(&rows);
        // With no model, the templates must be mined, so the whole log is held.
        let whole = TraceReader::new(file.as_bytes(), &options, Alphabet::default()).unwrap();
        prop_assert!(whole.holds_cases());
        let (whole, Ok(log)) = (sorted(of_stream(whole)), Log::from_reader(file.as_bytes(), &options)) else {
            return Ok(());
        };
        let running = whole.iter().filter(|case| case.2).count();
        prop_assert_eq!(log.report().cut_at_end, running as u64);
        prop_assert_eq!(log.sample().trace_count() + log.report().cut, whole.len() as u64);
        let live = TraceReader::new_for(file.as_bytes(), &options, model(&log)).unwrap();
        prop_assert_eq!(&sorted(of_stream(live)), &whole);
        if options.window != by_count(4).window {
            prop_assert_eq!(&sorted(by_service(&rows, &options, &log)), &whole);
        }
    }
}

#[test]
fn a_long_stream_frees_its_ended_cases_and_keeps_the_open_ones() {
    let (file, options) = (text_log(&orders(3_000)), by_request(Some(5)));
    let log = Log::from_reader(file.as_bytes(), &options).unwrap();
    let live = TraceReader::new_for(file.as_bytes(), &options, model(&log)).unwrap();
    assert_eq!(of_stream(live), of_log(&log));
    assert_eq!((log.sample().trace_count(), log.report().cut), (2_994, 6));
}

#[test]
fn files_that_were_joined_are_refused_where_sessions_would_be_split() {
    let (mut rows, options) = (orders(100), by_request(Some(5)));
    let log = Log::from_reader(text_log(&rows).as_bytes(), &options).unwrap();
    rows.sort_by_key(|row| row.1);
    let file = text_log(&rows);
    let mut reader = TraceReader::new_for(file.as_bytes(), &options, model(&log)).unwrap();
    let error = std::iter::repeat_with(|| reader.read(&mut Trace::default()));
    let error = error.take(1_000).find_map(Result::err).unwrap().to_string();
    assert!(error.contains("line 110: the times go back"), "{error}");
}

#[test]
fn files_that_were_joined_are_merged_by_time() {
    let (mut rows, options) = (orders(100), by_request(None));
    let log = Log::from_reader(text_log(&rows).as_bytes(), &options).unwrap();
    rows.sort_by_key(|row| [2, 0, 3, 1][row.1]);
    let file = text_log(&rows);
    let whole = Log::from_reader(file.as_bytes(), &options).unwrap();
    assert_eq!(of_log(&whole), of_log(&log));
    assert!(whole.report().to_string().contains("times that go back at line 101"));
    assert_eq!(&read_sample(file.as_bytes(), &options).unwrap().0, log.sample());
    let live = TraceReader::new_for(file.as_bytes(), &options, model(&log)).unwrap();
    assert_eq!(of_stream(live), of_log(&log));
}

#[test]
fn a_stray_time_or_a_clock_that_is_set_starts_no_part() {
    let mut rows = orders(100);
    rows[300..].iter_mut().for_each(|row| row.2 = row.2.map(|second| second - 20));
    let log = Log::from_reader(text_log(&rows).as_bytes(), &by_request(None)).unwrap();
    assert_eq!((log.report().first_restart, log.sample().distinct_count()), (None, 1));
    for stray in [-500, 500] {
        let mut rows = orders(100);
        rows[50].2 = Some(stray);
        let log = Log::from_reader(text_log(&rows).as_bytes(), &by_request(None)).unwrap();
        assert_eq!((log.report().first_restart, log.sample().distinct_count()), (None, 1));
    }
}

#[test]
fn a_session_that_a_silence_splits_is_counted() {
    let mut rows = orders(50);
    rows.push((7, 3, Some(60)));
    let (file, options) = (text_log(&rows), by_request(Some(5)));
    let log = Log::from_reader(file.as_bytes(), &options).unwrap();
    let mut live = TraceReader::new_for(file.as_bytes(), &options, model(&log)).unwrap();
    while live.read(&mut Trace::default()).unwrap() {}
    assert_eq!((log.report().resumed, live.report().resumed, live.report().rows), (1, 1, 51));
}

#[test]
fn a_models_named_columns_are_used_in_a_table_that_has_them() {
    let table = "id,ticket,event,status\n1,t1,x,new\n2,t1,x,done\n3,t2,y,new\n4,t2,y,done\n";
    let (case, symbols) = (Some("ticket".into()), vec!["status".into()]);
    let log = Log::from_reader(table.as_bytes(), &ReadOptions { case, symbols, ..named("t.csv") });
    let log = log.unwrap();
    let usual = "case,activity\nt1,new\nt1,done\nt2,new\nt2,done\n";
    for (file, name) in [(table, "t.csv"), (table, "-"), (usual, "t.csv"), (usual, "-")] {
        let reader = TraceReader::new_for(file.as_bytes(), &named(name), model(&log)).unwrap();
        assert_eq!(of_stream(reader), of_log(&log), "{file}");
    }
    let lines = TraceReader::new_for(&b"lost found\n"[..], &named("-"), model(&log)).unwrap();
    assert_eq!(of_stream(lines)[0].1.len(), 2);
}

#[test]
fn an_unfinished_window_is_not_learned() {
    let (sample, report) = read_sample(text_log(&orders(5)).as_bytes(), &by_count(8)).unwrap();
    assert_eq!((sample.trace_count(), sample.symbol_count(), report.cut), (2, 16, 1));
}

#[test]
fn an_xes_event_with_no_time_erases_no_other() {
    let event = |(name, day, clock)| {
        let attributes = [("concept:name", name), ("day", day), ("time:timestamp", clock)];
        let given = attributes.into_iter().filter(|(_, value): &(_, &str)| !value.is_empty());
        let tags = given.map(|(key, value)| format!(r#"<string key="{key}" value="{value}"/>"#));
        format!("<event>{}</event>", tags.collect::<String>())
    };
    let xes = |events: [_; 3]| format!("<log><trace>{}</trace></log>", events.map(event).concat());
    let file = xes([("b", "", "2024-01-02"), ("c", "", ""), ("a", "", "2024-01-01")]);
    let log = Log::from_reader(file.as_bytes(), &named("t")).unwrap();
    assert_eq!(log.alphabet().names_of(log.case(0).symbols), ["a", "b", "c"]);
    assert_eq!(Vec::from_iter(log.case(0).waits()), [Some(86_400.0), None]);
    let waits = crate::map::ProcessMap::new(&log);
    assert_eq!(waits.transitions().iter().filter(|step| step.wait.is_some()).count(), 1);

    let by = |keys: &[&str]| {
        let order = Order::Columns(keys.iter().map(|&key| key.into()).collect());
        ReadOptions { order, ..named("t") }
    };
    let (first, second) = ("2024-01-01", "2024-01-02");
    let file = xes([("c", second, "08:00"), ("b", first, "10:00"), ("a", first, "09:00")]);
    assert_eq!(read(&file, &by(&["day", "time:timestamp"])), ["a|b|c"]);
    fails(&file, &by(&["day", "hour"]), &["no event has a time", "hour"]);
}

#[test]
fn a_table_keeps_starts_and_the_values_that_are_asked_for() {
    let table = "case,activity,start_timestamp,timestamp,cost,code\n\
                 1,b,13/01/2026 08:15,13/01/2026 18:15,,007\n1,a,,13/01/2026 08:05,2.5,\n";
    let options = ReadOptions { values: vec!["cost".into(), "code".into()], ..named("t.csv") };
    let log = Log::from_reader(table.as_bytes(), &options).unwrap();
    let case = log.case(0);
    assert_eq!(case.starts, [None, case.times[1].map(|end| end.plus_seconds(-36_000))]);
    let values = |step| case.values(step).map(|(slot, value)| (log.slots().name(slot), value));
    assert_eq!(Vec::from_iter(values(0)), [("cost", Value::Number(2.5))]);
    assert_eq!(Vec::from_iter(values(1)), [("code", Value::Text("007"))]);
    assert_eq!(
        Log::from_reader(table.as_bytes(), &named("t.csv")).unwrap().case(0).values(0).count(),
        0
    );
}

#[test]
fn what_spreadsheets_and_databases_do_to_ids_and_dates_is_refused() {
    for id in ["4.50000E+12", "\"4,5E+15\"", "1E+12"] {
        fails(format!("case,activity\n7,a\n{id},a\n"), &named("t.csv"), &["line 3", "rounded"]);
    }
    assert_eq!(read("case,activity\n4.500000000001E+12,a\n12E+34,a\n", &named("t.csv")).len(), 2);
    for date in ["0001-01-01", "9999-12-31", "1753-01-01"] {
        let table = format!("case,activity,date\n1,a,{date}\n1,b,2025-01-01\n2,a,{date}\n");
        fails(table, &named("t.csv"), &["line 2", "century", "Time=none"]);
    }
}

#[test]
fn a_cancelled_read_is_an_error_and_not_a_short_log() {
    let xes = "<trace><event><string key=\"concept:name\" value=\"a\"/></event></trace>\n";
    for file in ["a b\n".repeat(100_000), format!("<log>{}</log>", xes.repeat(5_000))] {
        let run = Run::default();
        let run = run.clone().with_progress(move |progress| {
            if progress.done > 100_000 {
                run.cancel();
            }
        });
        let error = Log::from_reader(file.as_bytes(), &ReadOptions { run, ..named("t") });
        assert!(matches!(error.unwrap_err().fault, Fault::Cancelled(_)));
    }
}

#[test]
fn rows_that_may_list_a_models_tokens_name_the_option() {
    let alphabet = Alphabet::new(["c", "af", "é", "tea"]).unwrap();
    let model = ModelSymbols { alphabet: &alphabet, separator: "", reading: None, pace: None };
    let open = |file: &'static str| TraceReader::new_for(file.as_bytes(), &named("-"), model);
    let error = open("c af é\ntea\n").err().unwrap().to_string();
    assert!(error.contains("the format \"lines\" reads each word as a token"), "{error}");
    assert!(open("café\ngreen tea\n").unwrap().reads_text());
}
