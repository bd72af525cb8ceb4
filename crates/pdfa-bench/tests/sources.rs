//! Many jobs on one loaded source.
#![cfg(feature = "hf")]

use pdfa_bench::jobs::{
    self, AuditParams, Error, PredictParams, Run, SampleParams, Spelling, Table,
};
use pdfa_core::job::{Budget, Limit};
use pdfa_core::log::LogBuilder;
use pdfa_oracles::Decoding;
use pdfa_oracles::audit::Status;
use pdfa_oracles::constraint::Constraint;
use pdfa_oracles::hf::random::Architecture;
use pdfa_oracles::source::{Cache, Request, Settings, Source};
use tempfile::TempDir;

type Job = fn(&mut Source, &Run) -> Result<String, Error>;

/// Each job has another prompt and constraint, and gives all of its result as text.
const JOBS: [Job; 5] = [
    |source, run| audit(source, request("The sky", "[ab]{1,3}"), run),
    |source, run| {
        let decoding = Decoding::new(Some(0.5), None, None)?;
        audit(source, Request { decoding, ..request("The sea", "x|yz") }, run)
    },
    |source, run| {
        let result = jobs::extract(source, &request("The sea", "[ab]{2}c?").into(), run)?;
        Ok(format!("{:?}", result.model.to_json()))
    },
    |source, run| {
        let params = SampleParams { request: request("Go", "[ab]{2}"), ..SampleParams::default() };
        Ok(csv(&jobs::sample(source, &params, run)?))
    },
    |source, run| {
        let mut log = LogBuilder::default();
        log.add("possible", "a", None).unwrap();
        log.add("impossible", "no token", None).unwrap();
        let params = PredictParams { request: request("Go", "a[ab]"), top: None };
        Ok(csv(&jobs::predict(source, &log.build().unwrap(), &params, run)?))
    },
];

fn request(prompt: &str, pattern: &str) -> Request {
    let constraint = Some(Constraint::pattern(pattern).unwrap());
    Request { prompt: prompt.into(), constraint, ..Request::default() }
}

fn audit(source: &mut Source, request: Request, run: &Run) -> Result<String, Error> {
    let params = AuditParams { options: request.into(), prompts: Vec::new() };
    Ok(csv(&jobs::audit(source, &params, run)?.evaluation.texts()))
}

fn csv(table: &impl Table) -> String {
    let mut csv = Vec::new();
    table.write_csv(&mut csv).unwrap();
    String::from_utf8(csv).unwrap()
}

fn tiny() -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    Architecture::Gpt2.save_random(folder.path(), 0).unwrap();
    folder
}

fn open(folder: &TempDir, cache: Option<Cache>) -> Source {
    let name = format!("hf:{}", folder.path().display());
    Source::open(name, &Settings { cache, ..Settings::default() }).unwrap()
}

fn on_fresh_sources(folder: &TempDir) -> [String; 5] {
    JOBS.map(|job| job(&mut open(folder, None), &Run::default()).unwrap())
}

#[test]
fn one_source_gives_each_job_what_a_fresh_one_does() {
    let (folder, run) = (tiny(), Run::default());
    let expected = on_fresh_sources(&folder);
    assert_eq!(expected.each_ref().map(|text| text.lines().count()), [15, 3, 1, 11, 5]);

    let cache = Cache::new(folder.path().join("answers.jsonl"));
    for cache in [None, Some(cache.clone()), Some(cache.clone())] {
        let (mut source, run) = (open(&folder, cache), run.clone());
        let elsewhere = std::thread::spawn(move || JOBS.map(|job| job(&mut source, &run).unwrap()));
        assert_eq!(elsewhere.join().unwrap(), expected);
    }
    assert!(cache.hits() > 0);
}

#[test]
fn a_cancelled_run_leaves_its_source_usable() {
    let folder = tiny();
    let mut source = open(&folder, None);
    let cancelled_after = |most: u64| {
        let run = Run::from(Budget { queries: Some(1_000), ..Budget::default() });
        run.clone().with_progress(move |progress| {
            if progress.done >= most {
                run.cancel();
            }
        })
    };
    let endless = request("The sky", "[a-h]+");
    let params = AuditParams { options: endless.clone().into(), prompts: Vec::new() };
    let audits = jobs::audit(&mut source, &params, &cancelled_after(5)).unwrap();
    assert_eq!(audits.evaluation.audits().next().unwrap().status, Status::Budget(Limit::Interrupt));
    let extraction = jobs::extract(&mut source, &endless.into(), &cancelled_after(5)).unwrap();
    assert!(extraction.summary(Spelling::Keywords).contains("status: budget, interrupted"));

    let cancelled = Run::default();
    cancelled.cancel();
    for job in &JOBS[3..] {
        assert!(matches!(job(&mut source, &cancelled), Err(Error::Cancelled)));
    }
    assert_eq!(
        JOBS.map(|job| job(&mut source, &Run::default()).unwrap()),
        on_fresh_sources(&folder)
    );
}
