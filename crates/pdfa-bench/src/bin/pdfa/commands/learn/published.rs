//! `pdfa learn --target` and `pdfa learn --mu`: the published algorithm.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use pdfa_core::analysis::Bounds;
use pdfa_core::traces::Report;
use pdfa_core::{Pdfa, Sample};
use pdfa_sq_learner::published::{
    self, Contradiction, DEFAULT_EPSILON, FiniteSample, KnownTarget, LearnError, Learned,
    LearnedFromTarget, Parameters,
};

use crate::options::values::at_least_one;
use crate::system::{input, terminal};

#[derive(clap::Args)]
#[command(next_help_heading = "The published algorithm (with --target, or with traces and --mu)")]
#[command(group = clap::ArgGroup::new("published").multiple(true)
    .conflicts_with_all(["max_states", "no_smoothing", "contamination", "keep_copies"]))]
pub struct PublishedOptions {
    /// Learn this model through exact statistical and L∞ queries, instead of from traces
    #[arg(long, value_name = "MODEL", group = "published")]
    #[arg(conflicts_with_all = ["traces", "TraceOptions"])]
    pub target: Option<PathBuf>,
    /// The L1 distance allowed, above 0 and at most 1 [default: 0.1]
    #[arg(long, value_name = "E", requires = "published", value_parser = fraction)]
    epsilon: Option<f64>,
    /// µ: at most the least L∞ distance between two states [default: the target's]
    #[arg(long, value_name = "M", group = "published", value_parser = fraction)]
    mu: Option<f64>,
    /// n: at least the number of states [default: the target's]
    #[arg(long, value_name = "N", requires = "published", value_parser = at_least_one)]
    states: Option<NonZeroUsize>,
    /// π: at most the least positive stop probability [default: the target's]
    #[arg(long, value_name = "P", conflicts_with = "traces", value_parser = fraction)]
    least_stop: Option<f64>,
    /// L: at least the expected length [default: the target's]
    #[arg(long, value_name = "L", conflicts_with = "traces", value_parser = length)]
    expected_length: Option<f64>,
    /// Run with parameters that are not true of the target, and so with no guarantee
    #[arg(long, conflicts_with = "traces")]
    force: bool,
}

fn fraction(text: &str) -> Result<f64, &'static str> {
    let fraction = text.parse().ok().filter(|&value| 0.0 < value && value <= 1.0);
    fraction.ok_or("it must be a number above 0 and at most 1")
}

fn length(text: &str) -> Result<f64, &'static str> {
    let length = text.parse().ok().filter(|value| (0.0..f64::INFINITY).contains(value));
    length.ok_or("it must be a finite number, and not negative")
}

/// What the command writes.
pub struct Run {
    pub model: Pdfa,
    pub stats: Stats,
    pub summary: String,
}

/// A finished run, as `--stats` has it.
#[derive(serde::Serialize)]
pub struct Stats {
    states: usize,
    transitions: usize,
    seconds: f64,
    sq_queries: u64,
    diff_queries: u64,
    edges_to_sink: usize,
    epsilon: f64,
    guaranteed: bool,
    thresholds: Thresholds,
    #[serde(skip_serializing_if = "Option::is_none")]
    parameters: Option<Used>,
    #[serde(skip_serializing_if = "Option::is_none")]
    l1_interval: Option<[f64; 2]>,
    #[serde(skip_serializing_if = "Option::is_none")]
    traces_needed: Option<f64>,
}

#[derive(serde::Serialize)]
struct Thresholds {
    length: u64,
    alpha: f64,
    beta: f64,
    theta: f64,
}

#[derive(serde::Serialize)]
struct Used {
    states: usize,
    mu: f64,
    least_stop: f64,
    expected_length: f64,
}

impl PublishedOptions {
    /// Learns the model in a file.
    pub fn learn_target(&self, path: &Path, start: Instant) -> Result<Run> {
        let target = input::model(path)?;
        let settings = KnownTarget {
            epsilon: self.epsilon,
            states: self.states.map(NonZeroUsize::get),
            distinguishability: self.mu,
            least_stop: self.least_stop,
            expected_length: self.expected_length,
            force: self.force,
        };
        let mut bar = None;
        let run = settings.learn(&target, |found, all| {
            bar.get_or_insert_with(|| terminal::progress("finding states", Some(all as u64)))
                .set_position(found as u64);
        });
        let run = run.map_err(|error| match error {
            LearnError::UnknownMu(why) => {
                anyhow!("µ cannot be derived, so give one with --mu: {why}")
            }
            LearnError::Contradicted(wrong) => {
                anyhow!("{} (--force runs anyway, with no guarantee)", by_option(&wrong))
            }
            error => error.into(),
        });
        let LearnedFromTarget { learned, parameters, contradictions, unchecked, l1 } =
            run.with_context(|| input::name(path))?;
        let doubt = match contradictions.is_empty() {
            true => unchecked.map(|why| format!("µ is not checked: {why}")),
            false => Some(by_option(&contradictions)),
        };

        let Parameters { epsilon, states, distinguishability: mu, least_stop, expected_length } =
            parameters;
        let stats = Stats {
            guaranteed: doubt.is_none(),
            parameters: Some(Used { states, mu, least_stop, expected_length }),
            l1_interval: l1.ok().map(|bounds| [bounds.lower, bounds.upper]),
            ..Stats::new(&learned, epsilon, start)
        };
        let lines = [
            format!(
                "parameters: n = {states}, µ = {mu:.3e}, π = {least_stop:.3e}, L = {expected_length:.3e}"
            ),
            stats.summary(),
            match doubt {
                None => format!(
                    "guarantee: L1 ≤ {epsilon:?} up to rounding, as the parameters are true of the target"
                ),
                Some(doubt) => format!("no guarantee: {doubt}"),
            },
            match l1 {
                Ok(Bounds { upper: 0.0, .. }) => "checked: L1 is 0, up to rounding".to_owned(),
                Ok(Bounds { lower, upper }) => {
                    format!("checked: L1 is from {lower:.2e} to {upper:.2e}")
                }
                Err(error) => format!("L1 is not checked: {error}"),
            },
        ];
        Ok(Run { model: learned.model, stats, summary: lines.join("\n") })
    }

    /// Whether traces are to be learned by the published rule.
    pub fn for_sample(&self) -> Option<FiniteSample> {
        self.mu.map(|distinguishability| FiniteSample {
            distinguishability,
            epsilon: self.epsilon.unwrap_or(DEFAULT_EPSILON),
            states: self.states.map(NonZeroUsize::get),
        })
    }
}

/// Says what is wrong with each option.
fn by_option(contradictions: &[Contradiction]) -> String {
    let describe = |wrong: &Contradiction| match wrong.letter {
        'n' => format!("--states {wrong}"),
        'µ' => format!("--mu {wrong}"),
        'π' => format!("--least-stop {wrong}"),
        _ => format!("--expected-length {wrong}"),
    };
    contradictions.iter().map(describe).collect::<Vec<_>>().join("; ")
}

/// Learns from traces by the published rule.
pub fn learn_sample(
    settings: FiniteSample,
    sample: &Sample,
    report: &Report,
    start: Instant,
) -> Result<Run> {
    let (traces, mu) = (sample.trace_count(), settings.distinguishability);
    let run = settings.learn(sample).map_err(|error| match error {
        LearnError::TooFewToJudge(least) => anyhow!(
            "--mu {mu} takes {least:.3e} traces to judge one edge, and there are {traces} in all"
        ),
        error => error.into(),
    })?;
    let (least, needed) = (run.least_judged, run.traces_needed);
    let stats =
        Stats { traces_needed: Some(needed), ..Stats::new(&run.learned, settings.epsilon, start) };
    let lines = [
        format!("read {traces} traces ({report}); judging an edge takes {least} of them"),
        stats.summary(),
        format!(
            "no guarantee: for L1 ≤ {}, the theorem needs about {needed:.0e} traces, and true n, µ, π and L",
            settings.epsilon
        ),
    ];
    Ok(Run { model: run.learned.model, stats, summary: lines.join("\n") })
}

impl Stats {
    fn new(learned: &Learned, epsilon: f64, start: Instant) -> Self {
        let published::Thresholds { length, alpha, beta, theta } = learned.thresholds;
        Self {
            states: learned.model.state_count(),
            transitions: learned.model.transition_count(),
            seconds: start.elapsed().as_secs_f64(),
            sq_queries: learned.queries.statistical,
            diff_queries: learned.queries.diff,
            edges_to_sink: learned.edges_to_sink(),
            epsilon,
            guaranteed: false,
            thresholds: Thresholds { length, alpha, beta, theta },
            parameters: None,
            l1_interval: None,
            traces_needed: None,
        }
    }

    fn summary(&self) -> String {
        let Self { states, transitions, seconds, sq_queries, diff_queries, .. } = self;
        let sink = match self.edges_to_sink {
            0 => String::new(),
            edges => format!("; the last state is a sink for rare edges ({edges} of them)"),
        };
        format!(
            "learned {states} states and {transitions} transitions in {seconds:.2} s{sink}\n\
             asked {sq_queries} statistical and {diff_queries} L∞ queries"
        )
    }
}
