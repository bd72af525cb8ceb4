//! The likeliest texts, as an answer lists them.

use serde::Serialize;

use super::source::Extraction;
use super::texts::LikelyText;
use crate::Pdfa;
use crate::analysis::Bounds;
use crate::automaton::solver::MatchingError;
use crate::escape::name_of_bytes;

/// The likeliest texts, each summed over the traces that spell it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankedTexts {
    /// The exact head of the model's ranking.
    pub likeliest_texts: Vec<RankedText>,
    /// Whether the search reached its limit of work, and so has fewer texts than were asked for.
    pub likeliest_texts_cut_short: bool,
}

/// One of the likeliest texts.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankedText {
    /// The text, with any bytes that are not UTF-8 [escaped](crate::escape).
    pub text: String,
    /// Its probability under the model.
    pub probability: f64,
    /// The natural logarithm of that, which does not underflow.
    pub log_probability: f64,
    /// For an extracted model, bounds on its probability under the source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bounds: Option<Bounds>,
}

impl RankedTexts {
    /// The `top` likeliest texts that match all these regular expressions, given a condition that
    /// is among them. Its probability is `given`, under the model and under its source.
    pub(super) fn new(
        model: &Pdfa,
        extraction: Option<&Extraction>,
        regexes: &[&str],
        top: usize,
        (given, given_in_source): (f64, Bounds),
    ) -> Result<Self, MatchingError> {
        let found = model.likeliest_matches(regexes, top)?;
        let share = |part: f64, whole: f64| if part > 0.0 { part / whole.max(part) } else { 0.0 };
        let ranked = |(rank, LikelyText { bytes, log_probability: joint })| {
            let bounds = extraction.map(|from| from.bounds(model, joint.exp(), Some(&bytes), rank));
            let bounds = bounds.transpose()?.map(|Bounds { lower, upper }| Bounds {
                lower: share(lower, given_in_source.upper),
                upper: share(upper, given_in_source.lower),
            });
            let (text, log_probability) = (name_of_bytes(&bytes), (joint - given.ln()).min(0.0));
            Ok(RankedText { text, probability: log_probability.exp(), log_probability, bounds })
        };
        let texts: Result<_, MatchingError> =
            found.texts.into_iter().enumerate().map(ranked).collect();
        Ok(Self { likeliest_texts: texts?, likeliest_texts_cut_short: found.cut_short })
    }
}
