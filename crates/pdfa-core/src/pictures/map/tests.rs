use rand::RngExt;

use super::*;
use crate::internal::targets::Family;
use crate::traces::ReadOptions;
use crate::{Sampler, seeded};

fn log(lines: &str) -> Log {
    let options = ReadOptions { format: Some(crate::traces::Format::Lines), ..Default::default() };
    Log::from_reader(lines.as_bytes(), &options).unwrap()
}

/// The number of activities in each state of a log's map.
fn sizes(log: &Log) -> Vec<usize> {
    ProcessMap::new(log).states().iter().map(|state| state.activities.len()).collect()
}

/// An event log from each case's activities and their hours.
#[cfg(feature = "raw-logs")]
fn timed_log(cases: impl Iterator<Item = [(&'static str, u32); 4]>) -> Log {
    let mut table = "case,activity,time\n".to_owned();
    for (case, events) in cases.enumerate() {
        for (name, hour) in events {
            table += &format!("{case},{name},2025-01-01T{hour:02}:00:00\n");
        }
    }
    Log::from_reader(table.as_bytes(), &ReadOptions::default()).unwrap()
}

/// Traces of random automata, from tidy to tangled, and of 5,000 activities.
fn generated_logs() -> Vec<Log> {
    let mut logs = Vec::new();
    for (seed, (states, symbols)) in (0..).zip([(5, 4), (20, 8), (30, 30), (60, 70), (8, 200)]) {
        for family in [Family::Sparse, Family::Ergodic] {
            let (target, mut random) = (family.generate(states, symbols, seed), seeded(seed));
            let (sampler, mut trace) = (Sampler::new(&target), Vec::new());
            let line = |_| {
                _ = sampler.draw(&mut random, 60, &mut trace);
                let names: String = trace.iter().map(|symbol| format!(" a{symbol}")).collect();
                format!("go{names}\n")
            };
            logs.push(log(&(0..400).map(line).collect::<String>()));
        }
    }
    let mut random = seeded(0);
    let mut page = || 5_000f64.powf(random.random()) as usize;
    let lines: String = (0..4_000).map(|_| format!("in p{} p{} out\n", page(), page())).collect();
    logs.push(log(&lines));
    logs
}

#[test]
fn the_counts_are_those_of_replaying_each_case() {
    for log in generated_logs() {
        let map = ProcessMap::new(&log);
        let paths: Vec<_> = log.cases().map(|case| map.path(case.symbols)).collect();
        for &Transition { source, target, count, example, .. } in map.transitions() {
            let uses =
                |path: &[StateId]| path.windows(2).filter(|step| *step == [source, target]).count();
            let cases = paths.iter().filter(|path| uses(path) > 0).count() as u64;
            let times = paths.iter().map(|path| uses(path) as u64).sum();
            assert_eq!(count, Count { cases, times });
            assert!(uses(&map.path(log.sample().trace(example.unwrap()))) > 0);
        }
        for (index, state) in map.states().iter().enumerate() {
            let leaving = map.transitions().iter().filter(|step| step.source.index() == index);
            let onward: u64 = leaving.map(|step| step.count.times).sum();
            assert_eq!(onward + state.endings, state.count.times);
        }
    }
}

#[cfg(feature = "export")]
#[test]
fn a_default_picture_is_small_and_shows_most_of_the_log() {
    for (index, log) in generated_logs().iter().enumerate() {
        let map = ProcessMap::new(log);
        let picture = crate::export::Picture::of_map(&map, None);
        let (coverage, mut dot) = (picture.coverage(), Vec::new());
        let has_too_many = picture.summary().contains("too many activities");
        assert!(coverage.steps_shown >= 0.9 || has_too_many, "{index}: {coverage:?}");
        assert!(coverage.endings_shown >= 0.9, "{index}: {coverage:?}");
        picture.write_dot(&mut dot).unwrap();
        let dot = String::from_utf8(dot).unwrap();
        for (symbol, name) in log.alphabet().symbols().zip(log.alphabet().names()) {
            let cases = log.cases().filter(|case| case.symbols.contains(&symbol)).count();
            let is_rare = 20 * cases < log.cases().len();
            assert!(is_rare || dot.contains(&format!(" {name} ")), "{index}: {name}");
        }
        let may_grow = (MAX_STATES..1_000).contains(&log.alphabet().len());
        assert!(may_grow || coverage.states <= MAX_STATES, "{index}: {coverage:?}");
    }
}

#[test]
fn steps_are_copied_as_far_as_an_earlier_choice_matters() {
    let log =
        log(&"credit pick pack ship invoice close\nprepay pick pack ship close\n".repeat(100));
    let map = ProcessMap::new(&log);
    assert_eq!(map.states().len(), 1 + 2 + 2 * 3 + 2);
    assert_eq!(map.transitions().iter().filter(|step| step.count.cases != 100).count(), 0);
}

#[test]
fn activities_in_any_order_share_a_box() {
    let mut random = seeded(1);
    let mut tasks =
        || (0..12).map(|_| format!("t{} ", random.random_range(0..15))).collect::<String>();
    let log = log(&(0..500).map(|_| format!("open {}close\n", tasks())).collect::<String>());
    assert_eq!(sizes(&log), [0, 1, 15, 1]);
}

#[test]
fn a_map_grows_only_where_rows_of_activities_cannot_be_joined() {
    let steps = |skipped| {
        let taken = (0..70).filter(|&step| step % 10 != skipped);
        taken.map(|step| format!("s{step} ")).collect::<String>()
    };
    let row = log(&steps(70));
    let map = ProcessMap::new(&row);
    assert_eq!((map.states().len(), map.median_duration()), (10, None));
    let names =
        map.states()[2].activities.iter().map(|activity| row.alphabet().name(activity.symbol));
    assert!(names.eq((8..16).map(|step| format!("s{step}"))));

    let optional = log(&(0..10).map(steps).collect::<Vec<_>>().join("\n"));
    assert_eq!(ProcessMap::new(&optional).states().len(), 71);
}

#[cfg(feature = "raw-logs")]
#[test]
fn activities_at_one_instant_share_a_box_if_their_order_varies() {
    let case = |[first, second]: [_; 2]| [("in", 1), (first, 2), (second, 2), ("out", 3)];
    let log = |orders: [_; 2]| timed_log(orders.into_iter().cycle().take(20).map(case));
    assert_eq!(sizes(&log([["x", "y"], ["y", "x"]])), [0, 1, 2, 1]);
    assert_eq!(sizes(&log([["x", "y"], ["x", "y"]])), [0, 1, 1, 1, 1]);
}

#[cfg(feature = "raw-logs")]
#[test]
fn a_bottleneck_adds_up_the_copies_of_its_step() {
    let quick = [("a", 0), ("x", 1), ("y", 3), ("b", 4)];
    let slow = [("c", 0), ("x", 1), ("y", 11), ("d", 12)];
    let log = timed_log([quick; 30].into_iter().chain([slow; 10]));
    let map = ProcessMap::new(&log);
    let slowest = &map.bottlenecks()[0];
    assert_eq!(slowest.places.len(), 2);
    let (median, total, share) = (7_200.0, 160.0 * 3_600.0, 160.0 / 240.0);
    assert_eq!(slowest.time, Durations { count: 40, median, total, share });
    assert_eq!(map.median_duration(), Some(4.0 * 3_600.0));
}
