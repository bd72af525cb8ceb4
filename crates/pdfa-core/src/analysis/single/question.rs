//! The probability of a pattern, from the regular expression to the answer.

use serde::Serialize;

use super::matching::Conditional;
use super::ranked::RankedTexts;
use super::source::Extraction;
use crate::analysis::Bounds;
use crate::automaton::solver::MatchingError;
use crate::{Pattern, PatternError, Pdfa};

/// How likely is it that a trace ends, and that its whole text matches?
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Question<'a> {
    /// The regular expression, in the syntax of the `regex` crate.
    pub pattern: &'a str,
    /// Count only the traces that match this.
    pub given: Option<&'a str>,
    /// Ask for the traces that end and do not match the pattern.
    pub negated: bool,
    /// Also list this many of the likeliest texts that match. A negated question lists none.
    pub top: Option<usize>,
}

/// The answer to a [`Question`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Answer {
    /// The model's answer. For an extracted model it is a guess, kept within `bounds`; and it is
    /// `None` if none of the model's traces meets the condition, though one of its source's may.
    pub probability: Option<f64>,
    /// For an extracted model, bounds that always hold on its source's answer.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
    /// With a condition, the probability of both it and the pattern.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub joint_probability: Option<f64>,
    /// The probability of the condition.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub given_probability: Option<f64>,
    /// The texts that were asked for, with their probabilities given the condition.
    #[serde(flatten)]
    pub texts: Option<RankedTexts>,
    /// Where an extracted model came from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Extraction>,
}

/// Why a [`Question`] has no answer.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum QuestionError {
    /// The pattern cannot be compiled.
    #[error("in the pattern: {0}")]
    Pattern(PatternError),
    /// The condition cannot be compiled.
    #[error("in the condition: {0}")]
    Condition(PatternError),
    /// The condition has probability 0.
    #[error("no trace matches the condition, so nothing follows from it")]
    ImpossibleCondition,
    /// The probability could not be worked out.
    #[error(transparent)]
    Matching(#[from] MatchingError),
}

impl<'a> Question<'a> {
    /// Asks for the probability of this pattern alone.
    pub fn new(pattern: &'a str) -> Self {
        Self { pattern, ..Self::default() }
    }

    /// Works the answer out, with no sampling.
    pub fn ask(&self, model: &Pdfa) -> Result<Answer, QuestionError> {
        let compile = |regex| Pattern::new(regex, model.separator());
        let pattern = &mut compile(self.pattern).map_err(QuestionError::Pattern)?;
        let mut given = self.given.map(compile).transpose().map_err(QuestionError::Condition)?;
        let mut split = |given: &mut Pattern| {
            let parts = model.probability_given(pattern, given);
            parts.map(|parts| if self.negated { parts.negated() } else { parts })
        };
        let parts = given.as_mut().map(&mut split).transpose()?;
        let probability = match parts {
            Some(parts) => parts.probability()?,
            None if self.negated => {
                Some(split(&mut compile("(?s-u:.*)").map_err(MatchingError::from)?)?.joint()?)
            }
            None => Some(model.probability_of(pattern)?),
        };

        let source = model.source_probability_given(pattern, given.as_mut())?;
        let source = source.map(|source| if self.negated { source.negated() } else { source });
        let bounds = source.and_then(|source| match self.given {
            Some(_) => source.probability(),
            None => Some(source.joint()),
        });
        if bounds.is_none() && (source.is_some() || probability.is_none()) {
            return Err(QuestionError::ImpossibleCondition);
        }

        let provenance = Extraction::of(model).map_err(MatchingError::from)?;
        let given_probability = parts.map(Conditional::given);
        let texts = self.top.filter(|_| !self.negated).map(|top| {
            let regexes: Vec<&str> = [self.pattern].into_iter().chain(self.given).collect();
            let top = if probability.is_some_and(|p| p > 0.0) { top } else { 0 };
            let in_source = source.filter(|_| self.given.is_some()).map(|source| source.given());
            let given =
                (given_probability.unwrap_or(1.0), in_source.unwrap_or(Bounds::exactly(1.0)));
            RankedTexts::new(model, provenance.as_ref(), &regexes, top, given)
        });
        let (joint_probability, texts) = (parts.map(|parts| parts.matched), texts.transpose()?);
        let bounded =
            |own: f64| bounds.map_or(own, |within| own.max(within.lower).min(within.upper));
        let probability = probability.map(bounded);
        Ok(Answer { probability, bounds, joint_probability, given_probability, texts, provenance })
    }
}
