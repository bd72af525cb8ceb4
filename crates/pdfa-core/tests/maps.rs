//! Work, waits, running cases and endings on a log's map.
#![cfg(all(feature = "export", feature = "raw-logs"))]

use std::collections::BTreeSet;

use pdfa_core::export::{BoxRow, MapData, Picture, StepRow};
use pdfa_core::log::{Event, Log, LogBuilder, Time};
use pdfa_core::map::{self, ProcessMap};
use pdfa_core::seeded;
use pdfa_core::traces::{Order, ReadOptions};
use rand::RngExt;

const HOUR: f64 = 3_600.0;

fn read(text: &str, options: ReadOptions) -> Log {
    Log::from_reader(text.as_bytes(), &options).unwrap()
}

fn data(log: &Log) -> MapData {
    MapData::new(&ProcessMap::new(log), None)
}

fn box_of<'a>(data: &'a MapData, name: &str) -> &'a BoxRow {
    data.boxes.0.iter().find(|row| row.name == name).unwrap_or_else(|| panic!("{name}: {data:?}"))
}

fn step<'a>(data: &'a MapData, from: &str, to: &str) -> Option<&'a StepRow> {
    let ends = (box_of(data, from).id, box_of(data, to).id);
    data.steps.0.iter().find(|step| (step.from, step.to) == ends)
}

/// One case, from events such as `weld:start@2#1`: a name, a transition, a second and an instance.
fn case(events: &str) -> Log {
    let mut builder = LogBuilder::default();
    let case = builder.case("A");
    for event in events.split(',') {
        let parts: Vec<_> = event.trim().split([':', '@', '#']).collect();
        let (symbol, time) =
            (builder.symbol(parts[0]), Time::from_seconds(parts[2].parse().unwrap()));
        let (transition, instance) = (parts[1], parts.get(3).copied().unwrap_or_default());
        let event = Event { time: Some(time), transition, instance, ..Event::new(symbol) };
        builder.add_event(case, event).unwrap();
    }
    builder.build().unwrap()
}

/// That case's activities, each with its seconds of work.
fn activities(events: &str) -> String {
    let log = case(events);
    let log = log.activities();
    let work = |step| log.case(0).work(step).map_or("?".to_owned(), |work| work.to_string());
    let names = log.alphabet().names_of(log.case(0).symbols).into_iter().enumerate();
    names.map(|(step, name)| format!("{name} {}", work(step))).collect::<Vec<_>>().join(", ")
}

#[test]
fn transitions_are_paired_into_activities() {
    for (events, expected) in [
        ("a:schedule@0, a:START@2, a:complete@5, b:complete@9", "a 3, b ?"),
        ("a:start@0, b:start@1, b:complete@3, a:complete@9", "a 9, b 2"),
        ("a:start@0, a:suspend@1, b:@2, a:resume@7, a:complete@9", "a 3, b ?"),
        ("a:start@0, a:suspend@1, a:ate_abort@9", "a+ate_abort 1"),
        ("a:schedule@0, a:withdraw@1, b:schedule@2", "a+withdraw ?, b+schedule ?"),
        // Instances pair the events of work that overlaps. With none, the first to start ends first.
        ("a:start@0#1, a:start@1#2, a:complete@3#2, a:complete@9#1", "a 9, a 2"),
        ("a:start@0, a:start@1, a:complete@3, a:complete@9", "a 3, a 8"),
        ("a:start@0#1, a:complete@3#2", "a 3"),
        // An event that lacks its partner does not take another's.
        ("a:start@0, a:start@50, a:complete@52, a:start@60, a:complete@63", "a ?, a 2, a 3"),
        ("a:complete@0, a:start@50, a:complete@52", "a ?, a 2"),
        ("a:complete@4, a:start@4", "a 0"),
        ("a:Open@0, a:Start@1, a:Closed@2", "a+Open ?, a+Start ?, a+Closed ?"),
    ] {
        assert_eq!(activities(events), expected, "{events}");
    }
}

#[test]
fn work_that_overlaps_is_no_wait() {
    let data = data(&case("a:start@0, b:start@1, b:complete@3, a:complete@9, c:complete@10"));
    let wait = |from, to| step(&data, from, to).unwrap().median_wait;
    assert_eq!([wait("a", "b"), wait("b", "c")], [Some(0.0), Some(1.0)]);
}

#[test]
fn every_way_to_write_work_gives_one_map() {
    let work =
        [("Register", "08:00", "08:05"), ("Machine", "08:15", "18:15"), ("Ship", "19:15", "19:20")];
    let at = |time: &str| format!("2026-01-05T{time}:00");
    let table = |header: &str, row: &dyn Fn(&str, &str, &str) -> String| {
        let rows = work.map(|(name, start, end)| row(name, start, end));
        format!("case,activity,{header}\n{}\n", rows.join("\n"))
    };
    let both = |name: &str, start: &str, end: &str| format!("1,{name},{},{}", at(start), at(end));
    let event = |name: &str, more: String, time: &str| {
        format!(
            r#"<event><string key="concept:name" value="{name}"/>{more}<date key="time:timestamp" value="{}"/></event>"#,
            at(time)
        )
    };
    let xes = |events: [String; 3]| format!("<log><trace>{}</trace></log>", events.concat());
    let transition = |name| format!(r#"<string key="lifecycle:transition" value="{name}"/>"#);
    let files = [
        table("start_timestamp,time:timestamp", &both),
        table("Start Time,End Time", &both),
        table("started_at,finished_at", &both),
        table("Start Date,Start Time,End Date,End Time", &|name, start, end| {
            format!("1,{name},2026-01-05,{start},2026-01-05,{end}")
        }),
        table("activity_instance_id,lifecycle_id,timestamp", &|name, start, end| {
            format!("1,{name},{name},complete,{}\n1,{name},{name},start,{}", at(end), at(start))
        }),
        xes(work.map(|(name, start, end)| {
            event(name, transition("start"), start) + &event(name, transition("complete"), end)
        })),
        xes(work.map(|(name, start, end)| {
            event(name, format!(r#"<date key="startTime" value="{}"/>"#, at(start)), end)
        })),
    ];
    let by_start =
        ReadOptions { order: Order::Columns(vec!["Start Time".into()]), ..Default::default() };
    let logs = files.iter().map(|file| read(file, ReadOptions::default()));
    for (index, log) in logs.chain([read(&files[1], map::reading(by_start))]).enumerate() {
        let data = data(&log);
        assert_eq!(data.boxes.0.len(), 4, "{index}");
        assert_eq!(box_of(&data, "Machine").median_work, Some(10.0 * HOUR), "{index}");
        assert_eq!(step(&data, "Register", "Machine").unwrap().median_wait, Some(600.0), "{index}");
    }
}

#[test]
fn the_start_of_a_case_is_not_that_of_its_activities() {
    let rows =
        (0..9).map(|row| format!("{},a{},2026-01-01,2026-01-0{}\n", row / 3, row % 3, 2 + row % 3));
    let table = "case,activity,start date,timestamp\n".to_owned() + &rows.collect::<String>();
    let data = data(&read(&table, ReadOptions::default()));
    assert_eq!(box_of(&data, "a1").median_work, None);
    assert_eq!(step(&data, "a0", "a1").unwrap().median_wait, Some(24.0 * HOUR));
}

#[test]
fn a_cut_is_neither_a_beginning_nor_an_ending() {
    // A case begins each hour, and the log has the 200 hours from hour 20.
    let mut builder = LogBuilder::default();
    for case in 0..220 {
        for (name, after) in [("order", 0), ("pay", 5), ("ship", 10), ("close", 15)] {
            let time = Time::from_seconds(3_600 * (case + after));
            if (20..220).contains(&(case + after)) {
                builder.add(&case.to_string(), name, Some(time)).unwrap();
            }
        }
    }
    let data = data(&builder.build().unwrap());
    let figures =
        |name| (box_of(&data, name).cases, box_of(&data, name).ends, box_of(&data, name).running);
    assert_eq!(["order", "pay", "close"].map(figures), [(200, 0, 5), (200, 0, 5), (200, 200, 0)]);
    assert!(step(&data, "Start", "ship").is_none());
    assert_eq!(step(&data, "Began before the log", "ship").unwrap().cases, 5);
    assert_eq!(step(&data, "pay", "ship").unwrap().cases, 195);
}

/// Walks on a random graph, with loops, that end seldom and in few places.
fn random_log(seed: u64) -> Log {
    let random = &mut seeded(seed);
    let size = random.random_range(3..40);
    let ways: Vec<[usize; 3]> =
        (0..size).map(|at| [(at + 1) % size, random.random_range(0..size), at / 2]).collect();
    let mut builder = LogBuilder::default();
    for _ in 0..random.random_range(5..120) {
        let (mut at, mut names) = (0, vec!["a0".to_owned()]);
        while names.len() < 80 && !random.random_bool(if at % 7 == 2 { 0.3 } else { 0.002 }) {
            at = ways[at][[0, 0, 0, 2, 2, 1][random.random_range(0..6)]];
            names.push(format!("a{at}"));
        }
        builder.add_trace("", names, 1).unwrap();
    }
    builder.build().unwrap()
}

/// The numbers after each `name="` in some markup.
fn numbers(markup: &str, name: &str) -> BTreeSet<usize> {
    let start = format!("{name}=\"");
    markup
        .split(&start)
        .skip(1)
        .map(|rest| rest[..rest.find('"').unwrap()].parse().unwrap())
        .collect()
}

#[test]
fn every_box_leads_to_an_ending_at_every_level() {
    for seed in 0..24 {
        let map = ProcessMap::new(&random_log(seed));
        let (max_edges, mut page) = ((seed % 4 == 0).then_some(45), Vec::new());
        Picture::of_map(&map, max_edges).write_html("", &mut page).unwrap();
        let page = String::from_utf8(page).unwrap();
        let json = page.split("application/json\">").nth(1).unwrap().lines().next().unwrap();
        let json: serde_json::Value =
            serde_json::from_str(json.trim_end_matches("</script>")).unwrap();
        let ends =
            |arrow: usize| [0, 1].map(|end| json["arrows"][arrow][end].as_u64().unwrap() as usize);
        let levels: Vec<_> = page.split(r#"<template class="level">"#).skip(1).collect();
        assert!(!levels.is_empty());
        for level in levels.iter().map(|level| level.split("</template>").next().unwrap()) {
            let endings = level.lines().filter(|line| line.contains(" here</text>"));
            let mut leading = numbers(&endings.collect::<String>(), "data-place");
            let arrows: Vec<_> = numbers(level, "data-arrow").into_iter().map(ends).collect();
            while let Some([from, _]) =
                arrows.iter().find(|[from, to]| leading.contains(to) && !leading.contains(from))
            {
                leading.insert(*from);
            }
            assert_eq!(leading, numbers(level, "data-place"), "seed {seed}");
        }
    }
}

#[test]
fn steps_of_activities_that_no_box_names_are_not_shown() {
    let mut builder = LogBuilder::default();
    for page in 0..2_000 {
        builder.add_trace("", ["in", &format!("page {page}"), "out", "bye"], 1).unwrap();
    }
    let map = ProcessMap::new(&builder.build().unwrap());
    let picture = Picture::of_map(&map, None);
    assert!((0.5..0.52).contains(&picture.coverage().steps_shown), "{}", picture.summary());
    assert!(picture.summary().contains("too many activities"));
}
