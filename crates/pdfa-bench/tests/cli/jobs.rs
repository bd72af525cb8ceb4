//! The library's jobs on a log that is built from columns, beside the command on the same CSV.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use pdfa_bench::jobs::{self, Run, Spelling, Table};
use pdfa_core::job::{Budget, JobError};
use pdfa_core::log::{Log, LogBuilder, Time};
use pdfa_core::{Pdfa, seeded};
use pdfa_oracles::source::Source;
use rand::RngExt;

use crate::harness::Folder;
use crate::score::rows;

/// Orders as columns, and as the command's CSV. The order with the number 7 is never paid for.
fn orders(count: u32, seed: u64) -> (Log, String) {
    let (mut random, mut builder) = (seeded(seed), LogBuilder::default());
    let mut csv = "case,activity,time\n".to_owned();
    for order in 0..count {
        let reminders = vec!["remind"; random.random_range(0..3)];
        let end: &[_] = if order == 7 { &["ship"] } else { &["pay", "pack", "ship"] };
        for (activity, hour) in [&["order"], &reminders[..], end].concat().into_iter().zip(0..) {
            let (id, minute) = (format!("o{order}"), random.random_range(0..60));
            let time = Time::from_seconds(i64::from(3_600 * hour + 60 * minute));
            builder.add(&id, activity, Some(time)).unwrap();
            csv += &format!("{id},{activity},1970-01-01T{hour:02}:{minute:02}:00\n");
        }
    }
    (builder.build().unwrap(), csv)
}

fn source(model: &Pdfa) -> Source {
    Source::from_automaton(model.clone(), "m.json", &Default::default())
}

/// The rows with no `line`, which counts the header in a file.
fn without_lines(csv: &str) -> Vec<Vec<String>> {
    rows(csv).into_iter().map(|row| row[..row.len() - 1].to_vec()).collect()
}

fn text(write: impl FnOnce(&mut Vec<u8>)) -> String {
    let mut out = Vec::new();
    write(&mut out);
    String::from_utf8(out).unwrap()
}

#[test]
fn every_job_finds_what_the_command_finds() {
    let ((log, csv), (other, other_csv), run) = (orders(600, 1), orders(7, 2), Run::default());
    let folder = Folder::with(&[("a.csv", &csv), ("b.csv", &other_csv)]);
    let flags = |answer: &pdfa_core::job::Message| answer.explain(Spelling::Flags).to_owned();

    let params = jobs::LearnParams { contamination: 0.005, ..Default::default() };
    let learned = jobs::learn(&log, &params, &run).unwrap();
    let printed = folder.run("learn a.csv --contamination 0.005 -o m.json");
    let model = &learned.model;
    assert_eq!(Pdfa::from_json(folder.read("m.json").as_bytes()).unwrap(), *model);
    assert_eq!(learned.summary(Spelling::Flags).lines().last(), printed.summary.lines().last());

    let options = jobs::ScoreOptions { explain: true, ..Default::default() };
    let params = jobs::ScoreParams { options, ..Default::default() };
    let scores = jobs::score(&mut source(model), &log, &params, &run).unwrap();
    let table = text(|out| scores.write_csv(out).unwrap());
    assert_eq!(
        without_lines(&table),
        without_lines(&folder.run("score m.json a.csv --explain").out)
    );
    assert!(
        scores.cases[7].verdict.anomalous
            && scores.summary(Spelling::Flags).starts_with("1 of 600")
    );

    let params = jobs::OutlierParams { explain: true, ..Default::default() };
    let ranked = jobs::outliers(&log, &params, &run).unwrap();
    let table = text(|out| ranked.write_csv(out).unwrap());
    assert_eq!(without_lines(&table), without_lines(&folder.run("outliers a.csv --explain").out));
    assert_eq!(ranked.cases[0].id, "o7");

    let map = jobs::map(&log, &jobs::MapParams { unusual_cases: true }, &run).unwrap();
    let params = jobs::DrawParams { title: "a.csv".to_owned(), ..Default::default() };
    let page = text(|out| _ = jobs::draw_map(&map, &params, &run, out).unwrap());
    assert!(page == folder.run("map a.csv --to html").out && page.contains("Case o7"));

    let compared = jobs::compare_logs([&log, &other], &Default::default(), &run).unwrap();
    assert_eq!(flags(&compared.text), folder.run("compare a.csv b.csv").out);
    let info = jobs::info(model, &Default::default(), &run).unwrap();
    assert_eq!(flags(&info.text), folder.run("info m.json").out);
    let answer = jobs::probability(model, &jobs::Question::new(".*remind.*"), &run).unwrap();
    assert_eq!(flags(&answer.text), folder.run("probability m.json --pattern .*remind.*").out);
    let params = jobs::ExportParams { to: jobs::ExportFormat::Dot, ..Default::default() };
    let dot = text(|out| _ = jobs::export(model, &params, &run, out).unwrap());
    assert_eq!(dot, folder.run("export m.json --to dot").out);
}

#[test]
fn messages_name_keywords_where_the_command_names_flags() {
    let ((log, _), run) = (orders(20, 1), Run::default());
    let params = jobs::LearnParams { contamination: f64::NAN, ..Default::default() };
    let error = jobs::Error::from(jobs::learn(&log, &params, &run).unwrap_err());
    assert!(matches!(error, jobs::Error::Usage(_)));
    assert!(error.to_string().starts_with("contamination must be a share"));
    assert!(error.explain(Spelling::Flags).starts_with("--contamination must be a share"));
    let ranked = jobs::outliers(&log, &Default::default(), &run).unwrap();
    assert!(ranked.summary(Spelling::Keywords).contains("explain=True says"));
}

/// Cancels a job at each of its reports in turn, and gives the stages that it has when left alone.
fn cancelled_at_each_report<T, E: Into<jobs::Error>>(job: impl Fn(&Run) -> Result<T, E>) -> usize {
    let is_cancelled =
        |run: &Run| matches!(job(run).map_err(Into::into), Err(jobs::Error::Cancelled));
    let late = Budget { deadline: Some(std::time::Instant::now()), ..Budget::default() };
    assert!(is_cancelled(&late.into()));
    let finishes = |&last: &usize| {
        let (run, reports) = (Run::default(), Arc::new(AtomicUsize::new(0)));
        let (handle, seen) = (run.clone(), reports.clone());
        let run = run.with_progress(move |_| {
            if seen.fetch_add(1, Ordering::Relaxed) == last {
                handle.cancel();
            }
        });
        assert_eq!(is_cancelled(&run), run.is_cancelled());
        assert!(reports.load(Ordering::Relaxed) <= last + 1, "it went on to another stage");
        !run.is_cancelled()
    };
    (0..).find(finishes).unwrap()
}

#[test]
fn every_job_reports_its_stages_and_can_be_cancelled_in_each() {
    let (log, two) = (orders(100, 1).0, 2.try_into().ok());
    let model = &jobs::learn(&log, &Default::default(), &Run::default()).unwrap().model;
    let small = jobs::LearnParams { max_states: two, ..Default::default() };
    let reduced = jobs::ExportParams { max_states: two, ..Default::default() };
    let stages = [
        cancelled_at_each_report(|run| jobs::learn(&log, &small, run)),
        cancelled_at_each_report(|run| {
            jobs::score(&mut source(model), &log, &Default::default(), run)
        }),
        cancelled_at_each_report(|run| jobs::outliers(&log, &Default::default(), run)),
        cancelled_at_each_report(|run| jobs::map(&log, &Default::default(), run)),
        cancelled_at_each_report(|run| jobs::compare_logs([&log, &log], &Default::default(), run)),
        cancelled_at_each_report(|run| {
            jobs::compare_models([model, model], &Default::default(), run)
        }),
        cancelled_at_each_report(|run| jobs::export(model, &reduced, run, &mut Vec::new())),
        cancelled_at_each_report(|run| jobs::info(model, &Default::default(), run)),
        cancelled_at_each_report(|run| jobs::probability(model, &jobs::Question::new(".*"), run)),
    ];
    assert_eq!(stages, [5, 1, 1, 1, 1, 1, 1, 1, 1]);

    let run = Run::default();
    run.cancel();
    let ended = jobs::learn_target(model, &Default::default(), &run);
    assert!(matches!(ended, Err(JobError::Cancelled(_))));
}
