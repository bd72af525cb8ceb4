//! Distances between two models.

use std::sync::OnceLock;

use super::l1::{self, Effort};
use super::product::{Product, START, is_shared};
use crate::analysis::solver::times;
use crate::analysis::{AnalysisError, Bounds};
use crate::{Pdfa, StateId};

/// If some pairs must be left out, the likeliest million edges give nearly as good bounds as more.
pub(super) const LIKELIEST_EDGES: usize = 1_000_000;

/// Two models, ready to be compared. Their symbols are matched by name.
///
/// Endless traces count like any others, so two models that never stop can still be far apart.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub(super) product: Product,
    /// Each side's visits, once they have been needed.
    visits: [OnceLock<Result<Vec<f64>, AnalysisError>>; 2],
}

/// The states in which one prefix leaves two models.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct StatePair {
    /// The first model's state, and the second's.
    pub states: [StateId; 2],
    /// The expected number of such prefixes in a trace of the first model, and of the second.
    pub visits: [f64; 2],
}

impl Comparison {
    /// Runs the models side by side. Unrelated models can have as many pairs of states as the
    /// product of their sizes; if there are too many, this follows only the likeliest.
    pub fn new(first: &Pdfa, second: &Pdfa) -> Result<Self, AnalysisError> {
        let whole = Self::whole(first, second, Self::allowance(first, second))?;
        whole.map_or_else(|| Self::within(first, second, LIKELIEST_EDGES), Ok)
    }

    /// Follows the likeliest pairs of states first, up to `most_edges` or 50 million.
    pub fn within(first: &Pdfa, second: &Pdfa, most_edges: usize) -> Result<Self, AnalysisError> {
        Product::likeliest([first, second], most_edges).map(Self::of)
    }

    pub(super) fn whole(
        first: &Pdfa,
        second: &Pdfa,
        most_edges: usize,
    ) -> Result<Option<Self>, AnalysisError> {
        Ok(Product::whole([first, second], most_edges)?.map(Self::of))
    }

    /// The edges that take a few seconds, and more where reading the models took longer.
    pub(super) fn allowance(first: &Pdfa, second: &Pdfa) -> usize {
        10_000_000 + 4 * (first.transition_count() + second.transition_count())
    }

    fn of(product: Product) -> Self {
        Self { product, visits: Default::default() }
    }

    /// Whether every pair of states was followed. If not, the bounds on L1 still hold, the pairs
    /// and their visits are only those found, and a divergence is known only if it is infinite.
    pub fn is_complete(&self) -> bool {
        self.product.complete
    }

    /// KL(first ‖ second), in nats a trace. It is infinite if the first has a trace that the second
    /// has not, or an endless one on which they keep differing.
    pub fn kl(&self) -> Result<f64, AnalysisError> {
        self.divergence(0)
    }

    /// KL(second ‖ first).
    pub fn reverse_kl(&self) -> Result<f64, AnalysisError> {
        self.divergence(1)
    }

    /// Bounds on the L1 distance, which is from 0 to 2. They hold, up to rounding, at any effort.
    pub fn l1(&self, effort: Effort) -> Result<Bounds, AnalysisError> {
        l1::bounds(&self.product, effort)
    }

    /// The pairs of states after the prefixes that both models can generate.
    pub fn pairs(&self) -> Result<Vec<StatePair>, AnalysisError> {
        let visits = [self.visits(0)?, self.visits(1)?];
        let pair = |&(node, states): &(StateId, _)| StatePair {
            states,
            visits: [0, 1].map(|side| visits[side][node.index()]),
        };
        Ok(self.product.pairs.iter().map(pair).collect())
    }

    /// The visits to each node of one side's traces, for as long as the other side can follow.
    fn visits(&self, side: usize) -> Result<&[f64], AnalysisError> {
        self.visits[side].get_or_init(|| self.solve(side)).as_deref().map_err(|&error| error)
    }

    fn solve(&self, side: usize) -> Result<Vec<f64>, AnalysisError> {
        let choices = &self.product.choices;
        let exit = |node| {
            let weights = choices.branches(node).iter().map(|branch| branch.weights);
            let alone = weights.filter(|&weights| !is_shared(weights));
            choices.stop(node)[side] + alone.map(|weights| weights[side]).sum::<f64>()
        };
        self.product.chain(exit, |weights| weights[side]).visits(START)
    }

    fn divergence(&self, side: usize) -> Result<f64, AnalysisError> {
        let step = |node: StateId| {
            let outcomes = self.product.choices.outcomes(node);
            let differing = outcomes.filter(|&weights| !l1::is_rounding(weights));
            (node, differing.map(|weights| excess(weights[side], weights[1 - side])).sum::<f64>())
        };
        let steps: Vec<_> = self.product.followed_nodes().map(step).collect();
        if steps.iter().any(|step| step.1 == f64::INFINITY) {
            return Ok(f64::INFINITY);
        }
        if !self.is_complete() {
            return Err(AnalysisError::TooManyPairs(self.product.pairs.len()));
        }
        let visits = self.visits(side)?;
        Ok(steps.into_iter().map(|(node, step)| times(visits[node.index()], step)).sum())
    }
}

/// p ln(p/q) − p + q. Over a row these sum to the divergence, and none is negative.
fn excess(p: f64, q: f64) -> f64 {
    if p == 0.0 {
        return q;
    }
    let shift = (q - p) / p;
    match shift.abs() {
        ..1e-4 => p * shift * shift * (1.0 / 2.0 - shift / 3.0 + shift * shift / 4.0),
        ..0.5 => p * (shift - shift.ln_1p()),
        _ => p * (p.ln() - q.ln()) - p + q,
    }
}
