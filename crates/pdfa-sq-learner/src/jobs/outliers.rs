//! The job `outliers`.

use std::num::NonZeroUsize;

use pdfa_core::anomaly::{Detector, Verdict};
use pdfa_core::internal::{grouped, rounded};
use pdfa_core::job::{InvalidParameter, JobError, Message, Run, checkpoint};
use pdfa_core::log::Log;
use pdfa_core::scoring::{ScoredCase, Scores};

use crate::outliers::{Config, Ranking, rank};

/// A case with a larger p-value is too ordinary to need a reason, unless it is anomalous.
const WORTH_A_REASON: f64 = 0.1;

/// How to rank a log's cases, and which to list.
#[derive(Clone, Debug, Default)]
pub struct OutlierParams {
    /// How to rank.
    pub ranking: Config,
    /// List only so many of the most unusual.
    pub top: Option<NonZeroUsize>,
    /// Whether the table says what is odd about each of the most unusual tenth.
    pub explain: bool,
}

impl OutlierParams {
    /// Fails if a share is out of its range.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        InvalidParameter::check_share("contamination", Some(self.ranking.contamination))?;
        InvalidParameter::check_share("false_positive_rate", self.ranking.false_positive_rate)
    }
}

/// Ranks a log's own cases, the most unusual first. One that was cut short is blamed for what it
/// has, and not for what it lacks.
pub fn outliers(log: &Log, params: &OutlierParams, run: &Run) -> Result<Scores, JobError> {
    params.check()?;
    run.watch(|| {
        Ok(list(log, &rank(log.sample(), &params.ranking).map_err(JobError::input)?, params))
    })?
}

fn list(log: &Log, ranking: &Ranking<'_>, params: &OutlierParams) -> Scores {
    let is_odd = |verdict: &Verdict| verdict.anomalous || verdict.p_value <= Some(WORTH_A_REASON);
    let (rate, top) = (ranking.false_positive_rate(), params.top.map_or(usize::MAX, usize::from));
    let whole = ranking.order(log);
    let mut anomalies = whole.iter().filter(|(_, outlier)| outlier.verdict.anomalous).count();
    let mut cases = Vec::with_capacity(whole.len().min(top));
    for &(case, outlier) in whole.iter().take(top) {
        checkpoint();
        let reason = is_odd(&outlier.verdict).then(|| ranking.reason(outlier));
        cases.push(ScoredCase::new(case, outlier.verdict, reason).into_owned());
    }

    let cut: Vec<_> = log.cases().filter(|case| case.cut.any()).collect();
    if !cut.is_empty() {
        let model = ranking.model();
        let mut detector = Detector::new(&model, Some(rate));
        for &case in &cut {
            let verdict = detector.judge_open(case.symbols);
            let reason = is_odd(&verdict).then(|| verdict.reason(&model, case.symbols));
            anomalies += usize::from(verdict.anomalous);
            cases.push(ScoredCase::new(case, verdict, reason).into_owned());
        }
        let p_value = |case: &ScoredCase<'_>| case.verdict.p_value.unwrap_or(1.0);
        cases.sort_by(|a, b| p_value(a).total_cmp(&p_value(b)));
        cases.truncate(top);
    }

    let (ranked, report) = (grouped(whole.len() + cut.len()), log.report());
    let summary = Message::new(|spelling| {
        let mut lines = format!(
            "ranked {ranked} traces ({report})\n\
             {} flagged, with a p-value of at most {}; even a healthy log has its most unusual traces",
            grouped(anomalies),
            rounded(rate)
        );
        if !params.explain {
            lines += &format!("\n{} says what is odd about each", spelling.switch("explain"));
        }
        lines
    });
    let (alphabet, files) = (log.alphabet().clone(), report.files.clone());
    Scores { cases, alphabet, files, explain: params.explain, summary }
}
