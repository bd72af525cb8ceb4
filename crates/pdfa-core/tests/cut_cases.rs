//! The cases that a log's start or end has cut, and what differs between two logs' waits and values.

use pdfa_core::analysis::{CompareOptions, compare_cases};
use pdfa_core::job::Table;
use pdfa_core::log::{Cuts, Event, Log, LogBuilder, Time, Value};
use pdfa_core::seeded;
use pdfa_core::traces::{CaseNames, ReadOptions, write_json_line};
use rand::RngExt;

/// An event's case, activity, milliseconds and status.
type Row = (usize, &'static str, i64, f64);

/// An order every 100 ms, whose steps take up to 2 s each. Half of the attempts to pay are retried.
fn orders(count: usize, seed: u64) -> Vec<Row> {
    let (mut random, mut rows) = (seeded(seed), Vec::new());
    for case in 0..count {
        let retries = (0..).take_while(|_| random.random_bool(0.5)).count();
        let mut time = 100 * case as i64;
        for name in [vec!["order"], vec!["retry"; retries], vec!["pay", "ship"]].concat() {
            time += random.random_range(1..2_000);
            rows.push((case, name, time, if random.random_bool(0.1) { 404.0 } else { 200.0 }));
        }
    }
    rows
}

fn build(mut builder: LogBuilder, rows: impl IntoIterator<Item = Row>) -> Log {
    let slot = builder.slot("status");
    for (case, name, time, status) in rows {
        let (case, symbol) = (builder.case(&case.to_string()), builder.symbol(name));
        let (time, values) =
            (Some(Time::from_milliseconds(time)), &[(slot, Value::Number(status))]);
        builder.add_event(case, Event { time, values, ..Event::new(symbol) }).unwrap();
    }
    builder.build().unwrap()
}

fn log(rows: impl IntoIterator<Item = Row>) -> Log {
    build(LogBuilder::default(), rows)
}

fn rotated(seed: u64) -> impl Iterator<Item = Row> {
    orders(1_000, seed).into_iter().filter(|row| (20_000..80_000).contains(&row.2))
}

#[test]
fn the_cases_that_a_rotation_cuts_are_marked_at_the_right_ends() {
    for seed in 0..5 {
        let log = log(rotated(seed));
        for case in log.cases() {
            let names = log.alphabet().names_of(case.symbols);
            let cut = Cuts { start: names[0] != "order", end: names[names.len() - 1] != "ship" };
            assert_eq!(case.cut, cut, "{names:?} of {}", case.id);
        }
        assert!(log.report().cut_at_start > 20 && log.report().cut_at_end > 20);
    }
    assert_eq!(build(LogBuilder::default().complete(), rotated(0)).report().cut, 0);
}

#[test]
fn cases_that_stopped_in_the_middle_of_a_log_are_not_running() {
    let is_stuck = |case: usize| (400..600).contains(&case);
    let log = log(rotated(1).filter(|row| !(is_stuck(row.0) && row.1 == "ship")));
    let stuck = log.cases().filter(|case| is_stuck(case.id.parse().unwrap()));
    assert_eq!(stuck.filter(|case| !case.cut.any()).count(), 200);
}

#[test]
fn a_few_cases_or_times_that_all_start_at_zero_excuse_nothing() {
    let few = [(0, "order", 0), (0, "pay", 900), (1, "order", 1_000), (2, "order", 1_100)];
    assert_eq!(log(few.map(|(case, name, time)| (case, name, time, 0.0))).report().cut, 0);
    let steps = |case| [(case, "order", 0, 0.0), (case, "pay", 10, 0.0)];
    let relative = (0..50).flat_map(steps).chain([(50, "pay", 0, 0.0)]);
    assert_eq!(log(relative).report().cut, 0);
}

#[test]
fn a_few_reopened_cases_do_not_make_all_closed_ones_running() {
    // As in a log that lists the cases that were closed in one month.
    let closed = (0..3_000).flat_map(|case| {
        let end = 1_000_000 + case as i64;
        let reopened = [(case, "open", case as i64, 0.0), (case, "close", 30_000, 0.0)];
        let earlier = reopened.into_iter().filter(move |_| case < 8);
        earlier.chain([(case, "open", end - 50_000, 0.0), (case, "close", end, 0.0)])
    });
    assert_eq!(log(closed).report().cut_at_end, 0);
}

#[test]
fn completed_cases_keep_their_steps_and_invent_no_end() {
    let mut rows: Vec<_> = rotated(2).collect();
    rows.extend([
        (2_000, "order", 79_000, 0.0),
        (2_000, "audit", 79_500, 0.0),
        (2_000, "pay", 79_900, 0.0),
    ]);
    let log = log(rows.iter().copied());
    let completed = log.completed_sample();
    assert_eq!(completed.trace_count(), log.cases().len() as u64);
    let traces: Vec<_> =
        completed.iter().map(|it| log.alphabet().names_of(it.0).join(" ")).collect();
    assert!(traces.iter().all(|trace| trace.starts_with("order") && trace.ends_with("pay ship")));
    assert!(traces.contains(&"order audit pay ship".to_owned()));
    rows.sort_by_key(|row| (std::cmp::Reverse(row.0), row.2));
    assert_eq!(self::log(rows).completed_sample(), completed);
}

#[test]
fn completing_a_snapshot_undoes_its_bias_toward_short_cases() {
    let mean =
        |sample: &pdfa_core::Sample| sample.symbol_count() as f64 / sample.trace_count() as f64;
    // So many orders overlap that over a third are running at the end.
    let squeezed =
        orders(10_000, 3).into_iter().map(|row| (row.0, row.1, row.2 - 99 * row.0 as i64, 0.0));
    let log = log(squeezed.filter(|row| row.2 < 10_000));
    assert!(mean(log.sample()) < 3.85, "{}", mean(log.sample()));
    assert!(
        (mean(&log.completed_sample()) - 4.0).abs() < 0.06,
        "{}",
        mean(&log.completed_sample())
    );
}

#[test]
fn rows_of_json_read_back_with_their_cuts_times_and_values() {
    let rows = |log: &Log| {
        let (alphabet, slots, mut file) = (log.alphabet(), log.slots(), Vec::new());
        let names = CaseNames { alphabet, slots, has_dates: log.report().has_dates };
        log.cases().for_each(|case| write_json_line(&mut file, case, None, names).unwrap());
        String::from_utf8(file).unwrap()
    };
    let log = log(rotated(4).map(|row| (row.0, row.1, row.2 - 50_000, row.3)));
    let file = rows(&log);
    assert!(file.contains(r#""open": true, "cut": "start", "times": [-29."#));
    let again = Log::from_reader(file.as_bytes(), &ReadOptions::default()).unwrap();
    assert_eq!(rows(&again), file);
    assert!(log.cases().zip(again.cases()).all(|(a, b)| (a.times, a.cut) == (b.times, b.cut)));
    let whole = ReadOptions { complete: true, ..ReadOptions::default() };
    assert_eq!(Log::from_reader(file.as_bytes(), &whole).unwrap().report().cut, 0);

    let foreign = r#"{"trace": ["a", "b"], "open": "9:00", "times": 3, "values": [1, 2]}"#;
    let log = Log::from_reader(foreign.as_bytes(), &ReadOptions::default()).unwrap();
    assert_eq!(rows(&log), "{\"id\": \"1\", \"trace\": [\"a\", \"b\"]}\n");
}

#[test]
fn a_slow_step_and_a_new_status_are_named_and_one_source_is_quiet() {
    let (before, options) = (log(rotated(0)), CompareOptions::default());
    for seed in 1..4 {
        let found = compare_cases(&before, &log(rotated(seed)), &options).unwrap();
        assert!(found.waits.is_empty() && found.values.is_empty(), "{found:?}");
    }
    let changed = orders(600, 9).into_iter().map(|(case, name, time, status)| match name {
        "ship" if case % 10 == 0 => (case, name, time + 60_000, status),
        "pay" if case % 10 == 1 => (case, name, time, 500.0),
        _ => (case, name, time, status),
    });
    let found = compare_cases(&before, &log(changed), &options).unwrap();
    let [wait] = &found.waits[..] else { panic!("{:?}", found.waits) };
    assert!(wait.of.next == "ship" && wait.of.p95[0] < 2.0 && wait.of.p95[1] > 60.0);
    let mut csv = Vec::new();
    found.values.write_csv(&mut csv).unwrap();
    let expected = "activity,slot,value,a,b,count_a,count_b,p_value\npay,status,500,0.0,0.1,0,60,";
    assert!(csv.starts_with(expected.as_bytes()), "{:?}", found.values);
}
