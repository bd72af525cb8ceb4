//! The job `outliers`.

use std::num::NonZeroUsize;

use pdfa_core::anomaly::Verdict;
use pdfa_core::internal::{grouped, rounded};
use pdfa_core::job::{InvalidParameter, JobError, Message, Run, checkpoint};
use pdfa_core::log::Log;
use pdfa_core::scoring::{Causes, ScoredCase, Scores};

use crate::outliers::{CaseRanking, Config, rank_cases};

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
        Ok(list(log, &rank_cases(log, &params.ranking).map_err(JobError::input)?, params))
    })?
}

fn list(log: &Log, ranking: &CaseRanking<'_>, params: &OutlierParams) -> Scores {
    let is_odd =
        |verdict: &Verdict| verdict.needs_reason() || verdict.p_value <= Some(WORTH_A_REASON);
    let (rate, top) = (ranking.false_positive_rate(), params.top.map_or(usize::MAX, usize::from));
    let (alphabet, mut causes, mut cases) = (log.alphabet(), Causes::default(), Vec::new());
    for (place, ranked) in ranking.cases().iter().enumerate() {
        let (case, verdict) = (log.case(ranked.index), ranked.verdict);
        causes.count(1, case.symbols.len());
        if place >= top && !verdict.anomalous {
            continue;
        }
        checkpoint();
        let reason = is_odd(&verdict).then(|| ranking.reason(ranked));
        if let Some(reason) = reason.as_ref().filter(|_| verdict.anomalous) {
            causes.add_flagged(case, reason, alphabet);
        }
        if place < top {
            cases.push(ScoredCase::new(case, verdict, reason).into_owned());
        }
    }

    let (ranked, report) = (grouped(ranking.cases().len()), log.report());
    let summary = Message::new(|spelling| {
        let mut lines = format!(
            "ranked {ranked} traces ({report})\n\
             {} flagged, with a p-value of at most {}; even a healthy log has its most unusual traces",
            grouped(causes.flagged()),
            rounded(rate)
        );
        for line in causes.lines(alphabet, &report.files, spelling) {
            lines += &format!("\n{line}");
        }
        if !params.explain {
            lines += &format!("\n{} says what is odd about each", spelling.switch("explain"));
        }
        lines
    });
    let (alphabet, files) = (log.alphabet().clone(), report.files.clone());
    Scores { cases, alphabet, files, explain: params.explain, causes, summary }
}
