//! The jobs of the published algorithm: on a known target, and on a log.

use std::time::{Duration, Instant};

use pdfa_core::Pdfa;
use pdfa_core::analysis::Bounds;
use pdfa_core::job::{JobError, Message, Run, Spelling};
use pdfa_core::traces::Log;

use super::{LearnedModel, Stats};
use crate::published::{
    self, Contradiction, FiniteSample, KnownTarget, LearnError, Learned, LearnedFromTarget,
    Parameters,
};

/// The figures of [`learn_target`] or [`learn_published`].
#[derive(Clone, Debug, serde::Serialize)]
pub struct PublishedStats {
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
    /// The summary's first line, on what the learner was given.
    #[serde(skip)]
    given: String,
    /// Its last lines, on whether the guarantee holds.
    #[serde(skip)]
    verdict: Message,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
struct Thresholds {
    length: u64,
    alpha: f64,
    beta: f64,
    theta: f64,
}

#[derive(Clone, Copy, Debug, serde::Serialize)]
struct Used {
    states: usize,
    mu: f64,
    least_stop: f64,
    expected_length: f64,
}

/// Learns a known model through exact statistical and L∞ queries.
pub fn learn_target(
    target: &Pdfa,
    settings: &KnownTarget,
    run: &Run,
) -> Result<LearnedModel<PublishedStats>, JobError> {
    let start = Instant::now();
    let LearnedFromTarget { learned, parameters, contradictions, unchecked, l1 } =
        run.watch(|| settings.learn(target))??;
    let Parameters { epsilon, states, distinguishability: mu, least_stop, expected_length } =
        parameters;
    let given = format!(
        "parameters: n = {states}, µ = {mu:.3e}, π = {least_stop:.3e}, L = {expected_length:.3e}"
    );
    let checked = match l1 {
        Ok(Bounds { upper: 0.0, .. }) => "checked: L1 is 0, up to rounding".to_owned(),
        Ok(Bounds { lower, upper }) => format!("checked: L1 is from {lower:.2e} to {upper:.2e}"),
        Err(error) => format!("L1 is not checked: {error}"),
    };
    let guarantee = |spelling| match (&contradictions[..], unchecked) {
        ([], None) => format!(
            "guarantee: L1 ≤ {epsilon:?} up to rounding, as the parameters are true of the target"
        ),
        ([], Some(why)) => format!("no guarantee: µ is not checked: {why}"),
        (wrong, _) => format!("no guarantee: {}", by_option(wrong, spelling)),
    };
    let verdict = Message::new(|spelling| format!("{}\n{checked}", guarantee(spelling)));
    let stats = PublishedStats {
        guaranteed: contradictions.is_empty() && unchecked.is_none(),
        parameters: Some(Used { states, mu, least_stop, expected_length }),
        l1_interval: l1.ok().map(|bounds| [bounds.lower, bounds.upper]),
        ..PublishedStats::new(&learned, epsilon, start, given, verdict)
    };
    Ok(LearnedModel { model: learned.model, stats })
}

/// Learns from a log by the published rule, for someone who knows µ.
pub fn learn_published(
    log: &Log,
    settings: &FiniteSample,
    run: &Run,
) -> Result<LearnedModel<PublishedStats>, JobError> {
    let sample = log.completed_sample();
    let (start, traces) = (Instant::now(), sample.trace_count());
    let FiniteSample { distinguishability: mu, epsilon, .. } = *settings;
    run.begin("finding states")?;
    let found = run.watch(|| settings.learn(&sample))?.map_err(|error| match error {
        LearnError::TooFewToJudge(least) => JobError::Input(Message::new(|spelling| {
            let mu = spelling.number("mu", mu);
            format!(
                "{mu} takes {least:.3e} traces to judge one edge, and there are {traces} in all"
            )
        })),
        error => error.into(),
    })?;
    let (least, needed, report) = (found.least_judged, found.traces_needed, log.report());
    let given = format!("read {traces} traces ({report}); judging an edge takes {least} of them");
    let verdict = Message::plain(format_args!(
        "no guarantee: for L1 ≤ {epsilon}, the theorem needs about {needed:.0e} traces, and true n, µ, π and L"
    ));
    let stats = PublishedStats::new(&found.learned, epsilon, start, given, verdict);
    let stats = PublishedStats { traces_needed: Some(needed), ..stats };
    Ok(LearnedModel { model: found.learned.model, stats })
}

impl From<LearnError> for JobError {
    fn from(error: LearnError) -> Self {
        match error {
            LearnError::Parameter(invalid) => invalid.into(),
            LearnError::UnknownMu(why) => Self::Input(Message::new(|spelling| {
                format!("µ cannot be derived, so give one with {}: {why}", spelling.option("mu"))
            })),
            LearnError::Contradicted(wrong) => Self::Input(Message::new(|spelling| {
                let force = spelling.switch("force");
                format!("{} ({force} runs anyway, with no guarantee)", by_option(&wrong, spelling))
            })),
            error => Self::input(error),
        }
    }
}

/// Says what is wrong with each option.
fn by_option(contradictions: &[Contradiction], spelling: Spelling) -> String {
    let describe = |wrong: &Contradiction| {
        let name = match wrong.letter {
            'n' => "states",
            'µ' => "mu",
            'π' => "least_stop",
            _ => "expected_length",
        };
        format!("{} {wrong}", spelling.option(name))
    };
    contradictions.iter().map(describe).collect::<Vec<_>>().join("; ")
}

impl PublishedStats {
    fn new(
        learned: &Learned,
        epsilon: f64,
        start: Instant,
        given: String,
        verdict: Message,
    ) -> Self {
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
            given,
            verdict,
        }
    }
}

impl Stats for PublishedStats {
    fn summary(&self, spelling: Spelling) -> String {
        let Self { states, transitions, seconds, sq_queries, diff_queries, given, .. } = self;
        let sink = match self.edges_to_sink {
            0 => String::new(),
            edges => format!("; the last state is a sink for rare edges ({edges} of them)"),
        };
        format!(
            "{given}\n\
             learned {states} states and {transitions} transitions in {seconds:.2} s{sink}\n\
             asked {sq_queries} statistical and {diff_queries} L∞ queries\n{}",
            self.verdict.explain(spelling)
        )
    }

    fn set_duration(&mut self, duration: Duration) {
        self.seconds = duration.as_secs_f64();
    }
}
