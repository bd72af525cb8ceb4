//! The counts that an evaluation opens with.

use serde::Serialize;

use super::{Answer, Evaluation, Trial, Verdict};
use crate::audit::Status;

/// How an evaluation went. Each count is of prompts.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// All that were given.
    pub prompts: usize,
    /// Those that have an audit. Each is changed, unchanged or undecided.
    pub audited: usize,
    /// Those whose audit failed.
    pub failed: usize,
    /// Those that the run ended before.
    pub missing: usize,
    /// Those whose audit has bounds wider than the tolerance.
    pub unsettled: usize,
    /// Those with a likeliest answer that the constraint changes.
    pub changed: usize,
    /// Those with the same likeliest answers on both sides.
    pub unchanged: usize,
    /// Those whose figures show neither.
    pub undecided: usize,
    /// Those with an `expected` that names no field, or an answer that is not allowed.
    pub unusable_expected: usize,
    /// The accuracy of the text, or of each field, that has an `expected` value.
    pub accuracy: Vec<Accuracy>,
}

/// How often the likeliest answer is the expected one.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Accuracy {
    /// The field, or `None` for the whole text.
    pub field: Option<String>,
    /// The audited prompts that expect an answer.
    pub prompts: usize,
    /// For what a decoder gives most often.
    pub constrained: Score,
    /// For what the model itself prefers.
    pub conditioned: Score,
}

/// One side of an [`Accuracy`].
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct Score {
    /// The prompts whose likeliest answer is the expected one.
    pub correct: usize,
    /// Those whose figures do not tell.
    pub undecided: usize,
    /// The accuracy if all the undecided are wrong.
    pub low: f64,
    /// The accuracy if they are all right.
    pub high: f64,
}

impl Evaluation {
    /// Counts the changed answers, and the right ones.
    pub fn summary(&self) -> Summary {
        let audited = Vec::from_iter(self.trials.iter().filter(|trial| trial.audit.is_ok()));
        let with = |change| audited.iter().filter(|trial| trial.is_changed() == change).count();
        let is_unusable = |trial: &Trial| {
            let mut answers = trial.answers.iter();
            trial.example.expected().is_some() && answers.clone().all(|it| it.expected.is_none())
                || answers.any(|answer| answer.is_expected_ruled_out)
        };
        let accuracy = |at: usize| {
            let answers = audited.iter().map(|trial| &trial.answers[at]);
            let answers = Vec::from_iter(answers.filter(|answer| answer.expected.is_some()));
            Some(Accuracy {
                field: answers.first()?.field.clone(),
                prompts: answers.len(),
                constrained: score(&answers, |answer| &answer.constrained),
                conditioned: score(&answers, |answer| &answer.conditioned),
            })
        };
        let prompts = self.prompts.unwrap_or(1);
        Summary {
            prompts,
            audited: audited.len(),
            failed: self.trials.len() - audited.len(),
            missing: prompts.saturating_sub(self.trials.len()),
            unsettled: self.audits().filter(|audit| audit.status != Status::Settled).count(),
            changed: with(Some(true)),
            unchanged: with(Some(false)),
            undecided: with(None),
            unusable_expected: audited.iter().filter(|trial| is_unusable(trial)).count(),
            accuracy: (0..self.questions.len()).filter_map(accuracy).collect(),
        }
    }
}

fn score(answers: &[&Answer], side: fn(&Answer) -> &Verdict) -> Score {
    let with = |correct| answers.iter().filter(|answer| side(answer).correct == correct).count();
    let (correct, undecided) = (with(Some(true)), with(None));
    let share = |count: usize| count as f64 / answers.len() as f64;
    Score { correct, undecided, low: share(correct), high: share(correct + undecided) }
}
