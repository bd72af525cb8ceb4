//! A log's own unusual traces, with no clean data to compare them with.
//!
//! Each trace is judged by automata that did not see it, and ranked among the others.
//!
//! ```
//! use pdfa_sq_learner::outliers::{Config, rank};
//! use pdfa_sq_learner::pdfa_core::Sample;
//!
//! let mut log = ["order pay ship", "order remind pay ship"].repeat(500);
//! log.push("order ship");
//! let sample = Sample::from_traces(log.iter().map(|line| line.split(' ')))?;
//!
//! let ranking = rank(&sample, &Config::default())?;
//! let first = &ranking.outliers()[0];
//! assert!(first.verdict.anomalous && sample.trace(first.trace).len() == 2);
//! println!("{}", ranking.reason(first).describe(sample.alphabet()));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use pdfa_core::anomaly::parts::Parts;
use pdfa_core::anomaly::{
    AnomalyRule, DEFAULT_FALSE_POSITIVE_RATE, Detector, Names, Reason, Verdict,
};
use pdfa_core::job::begin;
use pdfa_core::log::Log;
use pdfa_core::{Pdfa, Sample};

use crate::anomaly::{Calibration, Folds, MIN_TRACES, WITHIN_A_LOG, calibrate};
use crate::traces::{fold_learner, independent_draws};

/// How to rank. The default suits most logs.
#[derive(Clone, Debug, Default)]
pub struct Config {
    /// The share of traces that may be abnormal, up to 0.5. So many of the most unusual are kept
    /// out of the automata, where they would hide each other.
    pub contamination: f64,
    /// The p-value up to which a trace is anomalous. By default it is 0.002, or the least that
    /// so many traces can have.
    pub false_positive_rate: Option<f64>,
    /// Chooses the folds.
    pub seed: u64,
}

/// There are too few traces to call any of them unusual.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("ranking takes at least {MIN_TRACES} independent traces, and there are {0}")]
pub struct TooFewTraces(pub u64);

/// A distinct trace, and how unusual it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Outlier {
    /// Its index in the sample.
    pub trace: usize,
    /// The share of the log's traces that are at least as unusual, itself included.
    pub p_value: f64,
    /// The verdict, with the score under a model that was learned without this trace.
    pub verdict: Verdict,
    fold: usize,
}

/// A sample's distinct traces, the most unusual first.
#[derive(Clone, Debug)]
pub struct Ranking<'a> {
    sample: &'a Sample,
    outliers: Vec<Outlier>,
    rate: f64,
    rule: Parts,
    fold_models: Vec<Pdfa>,
}

/// Ranks a sample's traces. The result depends only on the sample and the configuration.
pub fn rank<'a>(sample: &'a Sample, config: &Config) -> Result<Ranking<'a>, TooFewTraces> {
    begin("ranking");
    let draws = independent_draws(sample);
    let total = draws.iter().sum();
    if total < MIN_TRACES {
        return Err(TooFewTraces(total));
    }
    let folds = Folds::all(sample, &draws, config.seed);
    let (traces, mut fold_models) = (&folds.held_out, Vec::new());
    let held_out = folds.scores(fold_learner(sample), |model| fold_models.push(model));
    let Calibration { rule, scores, ranks } =
        calibrate(&folds, Some(&held_out), WITHIN_A_LOG, config.contamination);

    let normal = ranks[ranks.len() - 1].1;
    let least = 1.0 / normal as f64;
    let rate = config.false_positive_rate.unwrap_or(DEFAULT_FALSE_POSITIVE_RATE.max(least));
    let mut order: Vec<usize> = (0..traces.len()).collect();
    order.sort_by(|&a, &b| scores[b].0.total_cmp(&scores[a].0));
    let outlier = |at: usize| {
        let (score, strongest) = scores[at];
        let p_value = match &ranks[..ranks.partition_point(|rank| rank.0 >= score)] {
            [.., (_, reached)] => *reached as f64 / normal as f64,
            // It was set aside, and is beyond all the others.
            [] => least / (1.0 + score - ranks[0].0),
        };
        let verdict = Verdict {
            p_value: Some(p_value),
            anomalous: p_value <= rate,
            strongest,
            ..held_out[at].score.into()
        };
        Outlier { trace: traces[at].0, p_value, verdict, fold: held_out[at].fold }
    };
    let outliers = order.into_iter().map(outlier).collect();
    Ok(Ranking { sample, outliers, rate, rule, fold_models })
}

impl Ranking<'_> {
    /// Every distinct trace, the most unusual first.
    pub fn outliers(&self) -> &[Outlier] {
        &self.outliers
    }

    /// The p-value up to which a trace is anomalous.
    pub fn false_positive_rate(&self) -> f64 {
        self.rate
    }

    /// A model with the ranking's rule, to judge traces that are not in the sample.
    fn model(&self) -> Pdfa {
        let model =
            self.fold_models[0].clone().with_anomaly_rule(Some(AnomalyRule(self.rule.clone())));
        model.expect("the rule is for the sample's alphabet")
    }

    /// What is unusual about one of this ranking's traces.
    pub fn reason(&self, outlier: &Outlier) -> Reason {
        let (model, trace) = (&self.fold_models[outlier.fold], self.sample.trace(outlier.trace));
        outlier.verdict.reason_under(Some(&self.rule), model, trace, true)
    }
}

/// A case of a log, and how unusual it is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct RankedCase {
    /// Its index in the log.
    pub index: usize,
    /// The verdict, with the score under a model that was learned without this case.
    pub verdict: Verdict,
    fold: usize,
}

/// A log's cases, the most unusual first.
#[derive(Clone, Debug)]
pub struct CaseRanking<'a> {
    log: &'a Log,
    cases: Vec<RankedCase>,
    traces: Ranking<'a>,
}

/// Ranks a log's cases. One that is cut is blamed for what it has, and not for what it lacks.
pub fn rank_cases<'a>(log: &'a Log, config: &Config) -> Result<CaseRanking<'a>, TooFewTraces> {
    let traces = rank(log.sample(), config)?;
    let mut places = vec![0; traces.outliers.len()];
    traces.outliers.iter().enumerate().for_each(|(place, outlier)| places[outlier.trace] = place);
    let model = traces.model();
    let mut detector = Detector::new(&model, Some(traces.rate));
    let ranked = |index| {
        let case = log.case(index);
        let Some(trace) = log.sample().position(case.symbols).filter(|_| !case.cut.any()) else {
            let verdict = detector.judge_case(case, Names::of(log));
            return (usize::MAX, RankedCase { index, verdict, fold: 0 });
        };
        let Outlier { verdict, fold, .. } = traces.outliers[places[trace]];
        (places[trace], RankedCase { index, verdict, fold })
    };
    let mut cases: Vec<_> = (0..log.cases().len()).map(ranked).collect();
    let p_value = |case: &RankedCase| case.verdict.p_value.unwrap_or(1.0);
    cases.sort_by(|a, b| p_value(&a.1).total_cmp(&p_value(&b.1)).then(a.0.cmp(&b.0)));
    Ok(CaseRanking { log, cases: cases.into_iter().map(|(_, case)| case).collect(), traces })
}

impl CaseRanking<'_> {
    /// Every case, the most unusual first, and equal ones in the log's order.
    pub fn cases(&self) -> &[RankedCase] {
        &self.cases
    }

    /// The p-value up to which a case is anomalous.
    pub fn false_positive_rate(&self) -> f64 {
        self.traces.rate
    }

    /// What is unusual about one of this ranking's cases.
    pub fn reason(&self, ranked: &RankedCase) -> Reason {
        let (model, case) = (&self.traces.fold_models[ranked.fold], self.log.case(ranked.index));
        let mut reason =
            ranked.verdict.reason_under(Some(&self.traces.rule), model, case.symbols, true);
        reason.causes.iter_mut().for_each(|cause| cause.line = case.line_of(cause.position));
        reason
    }
}
