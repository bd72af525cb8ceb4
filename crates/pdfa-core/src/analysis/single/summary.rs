//! A model at a glance.

use std::f64::consts::LN_2;
use std::sync::OnceLock;

use serde::Serialize;

use super::flow::Flow;
use super::lengths::lengths;
use super::likeliest::{LikelyTrace, Ranking};
use super::matching::MatchingError;
use super::source::Extraction;
use super::texts::{LikelyText, LikelyTexts};
use crate::Pdfa;
use crate::analysis::Bounds;
use crate::analysis::choices::Choices;
use crate::analysis::figures::or_inf;
use crate::escape::name_of_bytes;
use crate::internal::both;

/// The lengths go on until they have this share of the traces that end.
const COVERED: f64 = 0.999;

/// A model's size, lengths, entropy and likeliest traces.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Summary {
    /// The number of states.
    pub states: usize,
    /// The number of stored edges with a positive probability.
    pub transitions: usize,
    /// The size of the alphabet.
    pub symbols: usize,
    /// Whether every trace ends.
    pub terminates: bool,
    /// The probability that a trace ends.
    pub termination_probability: f64,
    /// The expected number of symbols, which is infinite unless every trace ends.
    #[serde(serialize_with = "or_inf")]
    pub expected_length: f64,
    /// The entropy of a whole trace, in nats.
    #[serde(serialize_with = "or_inf")]
    pub entropy: f64,
    /// The same in bits.
    #[serde(serialize_with = "or_inf")]
    pub entropy_bits: f64,
    /// The probability of ending after exactly 0, 1, 2, … symbols.
    pub length_distribution: Vec<f64>,
    /// The probability of ending later than that list goes.
    pub longer: f64,
    /// The likeliest traces, likeliest first.
    pub likeliest_traces: Vec<RankedTrace>,
    /// The likeliest texts, for a model that was extracted, has no separator, or can spell one text
    /// in two ways.
    #[serde(flatten)]
    pub texts: Option<RankedTexts>,
    /// For an extracted model, how far the figures above can be taken for its source's.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub provenance: Option<Extraction>,
}

/// One of the likeliest traces.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RankedTrace {
    /// The names of its symbols.
    pub trace: Vec<String>,
    /// Its probability.
    pub probability: f64,
    /// The natural logarithm of that, which does not underflow.
    pub log_probability: f64,
}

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

impl Summary {
    /// Describes a model, and lists its `top` likeliest traces. It uses two threads.
    pub fn new(model: &Pdfa, top: usize) -> Result<Self, MatchingError> {
        let choices = Choices::of(model)?;
        let (chain, ending) = (choices.chain(), OnceLock::new());
        let ((flow, traces), mut lengths) = both(
            || {
                let flow = Flow::through(model, &choices, &chain);
                // An empty sum is −0.
                ending
                    .get_or_init(|| flow.as_ref().map_or(0.0, Flow::termination_probability) + 0.0);
                (flow, Vec::from_iter(Ranking::new(&choices, model.initial(), top)))
            },
            || lengths(model, &chain, || COVERED * ending.get().unwrap_or(&1.0)),
        );
        let (flow, ending, mut listed) = (flow?, *ending.wait(), 0.0);
        drop((choices, chain));
        // The list may have run on before it was known how many traces end.
        lengths.retain(|length| {
            let is_needed = listed < COVERED * ending;
            listed += if is_needed { *length } else { 0.0 };
            is_needed
        });

        let provenance = Extraction::of(model)?;
        let has_texts =
            provenance.is_some() || model.separator().is_empty() || model.may_share_texts();
        let texts = (has_texts && top > 0 && ending > 0.0).then(|| {
            let certain = Bounds::exactly(1.0);
            RankedTexts::new(
                model.likeliest_texts(top)?,
                model,
                provenance.as_ref(),
                (1.0, certain),
            )
        });
        let ranked = |LikelyTrace { symbols, log_probability }| RankedTrace {
            trace: model.alphabet().names_of(&symbols),
            probability: log_probability.exp(),
            log_probability,
        };
        Ok(Self {
            states: model.state_count(),
            transitions: model.transition_count(),
            symbols: model.alphabet().len(),
            terminates: flow.terminates(),
            termination_probability: ending,
            expected_length: flow.expected_length(),
            entropy: flow.entropy() + 0.0,
            entropy_bits: flow.entropy() / LN_2 + 0.0,
            length_distribution: lengths,
            longer: (ending - listed).max(0.0),
            likeliest_traces: traces.into_iter().map(ranked).collect(),
            texts: texts.transpose()?,
            provenance,
        })
    }
}

impl RankedTexts {
    /// The texts given a condition that they all meet, whose probability is `given`: under the
    /// model, and under its source.
    pub(super) fn new(
        found: LikelyTexts,
        model: &Pdfa,
        extraction: Option<&Extraction>,
        given: (f64, Bounds),
    ) -> Result<Self, MatchingError> {
        let ranked = |(rank, LikelyText { bytes, log_probability: joint })| {
            let bounds = extraction.map(|from| from.bounds(model, joint.exp(), Some(&bytes), rank));
            let share =
                |part: f64, whole: f64| if part > 0.0 { part / whole.max(part) } else { 0.0 };
            let bounds = bounds.transpose()?.map(|Bounds { lower, upper }| Bounds {
                lower: share(lower, given.1.upper),
                upper: share(upper, given.1.lower),
            });
            let (text, log_probability) = (name_of_bytes(&bytes), (joint - given.0.ln()).min(0.0));
            Ok(RankedText { text, probability: log_probability.exp(), log_probability, bounds })
        };
        let texts: Result<_, MatchingError> =
            found.texts.into_iter().enumerate().map(ranked).collect();
        Ok(Self { likeliest_texts: texts?, likeliest_texts_cut_short: found.cut_short })
    }
}
