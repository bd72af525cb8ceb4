//! The settings and the result of comparing two models.

use serde::Serialize;

use crate::analysis::Bounds;
use crate::analysis::infinity::{each_or_inf, or_inf};
use crate::analysis::single::source::Extraction;

/// The settings for comparing two models, or two logs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CompareOptions {
    /// How many traces and states to list.
    pub top: usize,
    /// How many times the usual work, a few seconds at most, to spend on exact figures.
    pub effort: u16,
    /// For the random splits of logs, and for the estimates that very large, unlike models need.
    pub seed: u64,
    /// Compare sequences of tokens, even where two of them spell one text.
    pub tokens: bool,
}

impl Default for CompareOptions {
    fn default() -> Self {
        Self { top: 10, effort: 1, seed: 0, tokens: false }
    }
}

/// How far apart two models A and B are, and where they differ most.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ModelDifferences {
    /// Whether every pair of states was followed. If not, a finite KL divergence is from draws.
    pub exact: bool,
    /// Whether texts were compared, and not tokens. The traces and states are then over characters.
    pub characters: bool,
    /// The middle of the bounds, or an estimate from draws if they are over 0.01 apart.
    pub l1: f64,
    /// Bounds that always hold on the L1 distance: 0 for equal models, 2 for disjoint ones.
    pub l1_bounds: Bounds,
    /// Only with an estimate of L1: its interval at 95% confidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub l1_interval: Option<[f64; 2]>,
    /// If a model was extracted: bounds that always hold on the L1 distance between the sources.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_l1_bounds: Option<Bounds>,
    /// KL(A ‖ B) in nats a trace, or `None` if it needs draws and those are too long.
    #[serde(serialize_with = "or_inf")]
    pub kl_a_b: Option<f64>,
    /// Only with an estimate of that: its interval at about 95% confidence.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kl_a_b_interval: Option<[f64; 2]>,
    /// KL(B ‖ A).
    #[serde(serialize_with = "or_inf")]
    pub kl_b_a: Option<f64>,
    /// Only with an estimate of that: its interval.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kl_b_a_interval: Option<[f64; 2]>,
    /// The traces whose probabilities differ most.
    pub traces: Vec<ComparedTrace>,
    /// No other trace differs by more than this.
    pub other_traces_differ_at_most: f64,
    /// The pairs of states that differ most, weighted by how often they are visited.
    pub states: Vec<ComparedState>,
    /// Where each model came from, if it was extracted.
    #[serde(skip_serializing_if = "neither")]
    pub provenance: [Option<Extraction>; 2],
}

pub(super) fn neither<T>(pair: &[Option<T>; 2]) -> bool {
    pair.iter().all(Option::is_none)
}

/// A trace that two models give different probabilities.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ComparedTrace {
    /// The names of its symbols.
    pub trace: Vec<String>,
    /// Its probability under A.
    pub a: f64,
    /// Its probability under B.
    pub b: f64,
    /// For each model that was extracted, bounds on its probability under the source.
    #[serde(skip_serializing_if = "neither")]
    pub bounds: [Option<Bounds>; 2],
}

/// Two states that one prefix leads to, and whose next steps differ.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ComparedState {
    /// The number of A's state, and of B's.
    pub states: [usize; 2],
    /// The likeliest prefix that leads there.
    pub prefix: Vec<String>,
    /// How often a trace of each model comes there, on average, by the pairs that were followed.
    #[serde(serialize_with = "each_or_inf")]
    pub visits: [f64; 2],
    /// The Hellinger distance between the two next steps, from 0 to 1.
    pub hellinger: f64,
    /// The symbol whose probability differs most there, or `None` for stopping.
    pub next: Option<String>,
    /// Its probability under A.
    pub a: f64,
    /// Its probability under B.
    pub b: f64,
}
