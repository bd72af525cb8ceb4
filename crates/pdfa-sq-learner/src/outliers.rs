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

use pdfa_core::anomaly::parts::{Evidence, Inquiry, Parts};
use pdfa_core::anomaly::{
    AnomalyRule, DEFAULT_FALSE_POSITIVE_RATE, Detector, Names, Reason, Verdict,
};
use pdfa_core::internal::map_in_halves;
use pdfa_core::job::{begin, checkpoint};
use pdfa_core::log::Log;
use pdfa_core::scoring::Silence;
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
    /// The distinct scores of the normal cases, from the largest down, with how many reach each.
    ranks: Vec<(f64, u64)>,
    rate: f64,
    rule: Parts,
    fold_models: Vec<Pdfa>,
}

/// Ranks a sample's traces. The result depends only on the sample and the configuration.
pub fn rank<'a>(sample: &'a Sample, config: &Config) -> Result<Ranking<'a>, TooFewTraces> {
    Ok(rank_traces(sample, None, config)?.0)
}

/// The ranking of a sample's traces by their symbols, among the cases of its log if that is given,
/// and which of those cases the slots were fitted to.
fn rank_traces<'a>(
    sample: &'a Sample,
    log: Option<&Log>,
    config: &Config,
) -> Result<(Ranking<'a>, Vec<bool>), TooFewTraces> {
    begin("ranking");
    let draws = independent_draws(sample);
    let total = draws.iter().sum();
    if total < MIN_TRACES {
        return Err(TooFewTraces(total));
    }
    let folds = Folds::all(sample, &draws, config.seed);
    let mut fold_models = Vec::new();
    let held_out = folds.scores(fold_learner(sample), |model| fold_models.push(model));
    let Calibration { rule, traces, fitted, ranks, .. } =
        calibrate(&folds, log, Some(&held_out), WITHIN_A_LOG, config.contamination);

    let least = 1.0 / ranks[ranks.len() - 1].1 as f64;
    let rate = config.false_positive_rate.unwrap_or(DEFAULT_FALSE_POSITIVE_RATE.max(least));
    let ranking = Ranking { sample, outliers: Vec::new(), ranks, rate, rule, fold_models };
    let outlier = |(at, evidence): (usize, Evidence)| {
        let verdict = ranking.ranked(Verdict { evidence, ..held_out[at].score.into() });
        let p_value = verdict.p_value.unwrap_or(1.0);
        Outlier { trace: folds.held_out[at].0, p_value, verdict, fold: held_out[at].fold }
    };
    let mut outliers: Vec<_> = traces.into_iter().enumerate().map(outlier).collect();
    outliers.sort_by(|a, b| most_unusual_first(&a.verdict, &b.verdict));
    Ok((Ranking { outliers, ..ranking }, fitted))
}

fn most_unusual_first(a: &Verdict, b: &Verdict) -> std::cmp::Ordering {
    b.evidence.strongest().total_cmp(&a.evidence.strongest())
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

    /// What is unusual about one of this ranking's traces.
    pub fn reason(&self, outlier: &Outlier) -> Reason {
        self.inquiry(&outlier.verdict, outlier.fold).of_trace(self.sample.trace(outlier.trace))
    }

    fn inquiry<'i>(&'i self, verdict: &'i Verdict, fold: usize) -> Inquiry<'i> {
        Inquiry {
            verdict,
            model: &self.fold_models[fold],
            rule: Some(&self.rule),
            with_expected: true,
        }
    }

    /// A verdict with the p-value that its evidence has in this log.
    fn ranked(&self, verdict: Verdict) -> Verdict {
        let (ranks, score) = (&self.ranks, verdict.evidence.strongest());
        let normal = ranks[ranks.len() - 1].1 as f64;
        let p_value = match &ranks[..ranks.partition_point(|rank| rank.0 >= score)] {
            [.., (_, reached)] => *reached as f64 / normal,
            // It is cut or was set aside, and is beyond all the others.
            [] => 1.0 / normal / (1.0 + score - ranks[0].0),
        };
        Verdict { p_value: Some(p_value), anomalous: p_value <= self.rate, ..verdict }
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
    /// How long the log had been silent, if the case is a window that ranks higher for that.
    silence: Option<Silence>,
}

/// A log's cases, the most unusual first.
#[derive(Clone, Debug)]
pub struct CaseRanking<'a> {
    log: &'a Log,
    cases: Vec<RankedCase>,
    traces: Ranking<'a>,
    /// Whether the rule's slots were fitted to each of the log's cases.
    fitted: Vec<bool>,
}

/// Ranks a log's cases, by their waits and values too. One that is cut is blamed for what it has, and not for what it lacks.
pub fn rank_cases<'a>(log: &'a Log, config: &Config) -> Result<CaseRanking<'a>, TooFewTraces> {
    let (traces, fitted) = rank_traces(log.sample(), Some(log), config)?;
    let mut places = vec![0; traces.outliers.len()];
    traces.outliers.iter().enumerate().for_each(|(place, outlier)| places[outlier.trace] = place);
    // Cut cases are not in the sample, so any fold's model can judge them as new.
    let model =
        traces.fold_models[0].clone().with_anomaly_rule(Some(AnomalyRule(traces.rule.clone())));
    let model = model.expect("the rule is for the sample's alphabet");
    let mut detector = Detector::new(&model, None);
    let families = traces.rule.families.as_ref().expect("a new rule has families");
    let details = map_in_halves(log.cases().len(), |index| {
        checkpoint();
        let oddities = families.slots.oddities(log.case(index), log.slots(), fitted[index]);
        families.of_oddities(oddities).into_iter().fold(0.0, f64::max)
    });
    let mut silence = Silence::within(log, traces.rate);
    let ranked = |index| {
        checkpoint();
        let case = log.case(index);
        let whole = log.sample().position(case.symbols).filter(|_| !case.cut.any());
        let (mut verdict, fold) = match whole.map(|trace| &traces.outliers[places[trace]]) {
            Some(outlier) => (outlier.verdict, outlier.fold),
            None => {
                let mut verdict = detector.judge_cut(case.symbols, case.cut);
                verdict.evidence.details =
                    families.of_errors(case.symbols, log.alphabet(), &traces.rule.vocabulary, 0);
                (verdict, 0)
            }
        };
        verdict.evidence.details = verdict.evidence.details.max(details[index]);
        let by_rank = traces.ranked(verdict);
        let verdict = silence.as_mut().map_or(by_rank, |silence| silence.weigh(case, by_rank));
        RankedCase { index, verdict, fold, silence: silence.filter(|_| verdict != by_rank) }
    };
    let mut cases: Vec<_> = (0..log.cases().len()).map(ranked).collect();
    let by_p_value =
        |a: &Verdict, b: &Verdict| a.p_value.unwrap_or(1.0).total_cmp(&b.p_value.unwrap_or(1.0));
    cases.sort_by(|a, b| {
        by_p_value(&a.verdict, &b.verdict).then_with(|| most_unusual_first(&a.verdict, &b.verdict))
    });
    Ok(CaseRanking { log, cases, traces, fitted })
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
        let (case, is_own) = (self.log.case(ranked.index), self.fitted[ranked.index]);
        let inquiry = self.traces.inquiry(&ranked.verdict, ranked.fold);
        let silence = ranked.silence.and_then(|silence| silence.reason(case));
        silence.unwrap_or_else(|| inquiry.of_case(case, Names::of(self.log), is_own))
    }
}
