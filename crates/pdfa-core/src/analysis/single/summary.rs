//! A model at a glance.

use std::f64::consts::LN_2;
use std::sync::OnceLock;

use serde::Serialize;

use super::flow::Flow;
use super::lengths::lengths;
use super::likeliest::{LikelyTrace, Ranking};
use super::ranked::RankedTexts;
use super::source::Extraction;
use crate::Pdfa;
use crate::analysis::Bounds;
use crate::analysis::choices::Choices;
use crate::analysis::infinity::or_inf;
use crate::automaton::solver::MatchingError;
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

impl Summary {
    /// Describes a model, and lists its `top` likeliest traces. It uses two threads.
    pub fn new(model: &Pdfa, top: usize) -> Result<Self, MatchingError> {
        let choices = Choices::of(model)?;
        let (chain, ending) = (choices.chain(), OnceLock::new());
        let solve = || {
            let flow = Flow::through(model, &choices, &chain);
            // An empty sum is −0, and adding 0 makes it +0.
            ending.get_or_init(|| flow.as_ref().map_or(0.0, Flow::termination_probability) + 0.0);
            (flow, Vec::from_iter(Ranking::new(&choices, model.initial(), top)))
        };
        let wanted = || COVERED * ending.get().unwrap_or(&1.0);
        let ((flow, traces), mut lengths) = both(solve, || lengths(model, &chain, wanted));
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
            RankedTexts::new(model, provenance.as_ref(), &[], top, (1.0, Bounds::exactly(1.0)))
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
