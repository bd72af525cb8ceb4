//! The product of two models, as far as it can be afforded, and how often traces pass through it.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};
use std::sync::OnceLock;

use super::product::{Product, START, aligned, is_shared};
use crate::analysis::choices::{Branch, Choices};
use crate::analysis::{AnalysisError, Chain, MAX_BRANCHES};
use crate::internal::Priority;
use crate::{Pdfa, StateId};

/// If some pairs must be left out, the likeliest million edges give nearly as good bounds as more.
pub(super) const LIKELIEST_EDGES: usize = 1_000_000;

/// Two models, ready to be compared. Their symbols are matched by name.
///
/// Endless traces count like any others, so two models that never stop can still be far apart.
#[derive(Clone, Debug)]
pub struct Comparison {
    pub(super) choices: Choices<2>,
    /// By node, whether it was reached and followed.
    pub(super) followed: Vec<bool>,
    /// The followed nodes that are pairs of states.
    pub(super) pairs: Vec<(StateId, [StateId; 2])>,
    is_complete: bool,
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
        let whole = Self::whole([first, second], Self::allowance(first, second))?;
        whole.map_or_else(|| Self::within(first, second, LIKELIEST_EDGES), Ok)
    }

    /// Follows the likeliest pairs of states first, up to `most_edges` or 50 million.
    pub fn within(first: &Pdfa, second: &Pdfa, most_edges: usize) -> Result<Self, AnalysisError> {
        let second = aligned(first, second);
        let mut product = Product::new([first, &second]);
        let mut open = BinaryHeap::from([(Priority(1.0), Reverse(START))]);
        while product.choices.branch_count() <= most_edges.min(MAX_BRANCHES / 2)
            && let Some((Priority(mass), Reverse(node))) = open.pop()
        {
            let meet =
                |next, [p, q]: [f64; 2]| open.push((Priority(mass * p.min(q)), Reverse(next)));
            product.follow(node, meet)?;
        }
        open.iter().for_each(|(_, Reverse(node))| product.seen[node.index()] = false);
        Ok(Self::of(product, open.is_empty()))
    }

    /// Follows every pair of states, unless they are on course for more than `most_edges`.
    pub(super) fn whole(
        [a, b]: [&Pdfa; 2],
        most_edges: usize,
    ) -> Result<Option<Self>, AnalysisError> {
        let (b, most_edges) = (aligned(a, b), most_edges.min(MAX_BRANCHES / 2));
        let mut product = Product::new([a, &b]);
        let (mut open, mut fresh) = (VecDeque::from([START]), Vec::new());
        // The sizes of the pairs that were followed, and of all that were met.
        let (mut followed, mut met) = (0, product.size(START));
        while let Some(node) = open.pop_front() {
            product.follow(node, |next, _| fresh.push(next))?;
            followed += product.size(node);
            met += fresh.iter().map(|&next| product.size(next)).sum::<usize>();
            open.extend(fresh.drain(..));
            let branches = product.choices.branch_count();
            // The first pairs make the trees that all the others share, so they say too little.
            let expected = branches as f64 * met as f64 / followed as f64;
            if branches > most_edges / 8 && expected > most_edges as f64 {
                return Ok(None);
            }
        }
        Ok(Some(Self::of(product, true)))
    }

    /// The edges that take a few seconds, and more where reading the models took longer.
    pub(super) fn allowance(first: &Pdfa, second: &Pdfa) -> usize {
        10_000_000 + 4 * (first.transition_count() + second.transition_count())
    }

    fn of(Product { choices, seen, pairs, .. }: Product<'_>, is_complete: bool) -> Self {
        Self { choices, followed: seen, pairs, is_complete, visits: Default::default() }
    }

    /// Whether every pair of states was followed. If not, the bounds on L1 still hold, the pairs
    /// and their visits are only those found, and a divergence is known only if it is infinite.
    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    /// The pairs of states after the prefixes that both models can generate.
    pub fn pairs(&self) -> Result<Vec<StatePair>, AnalysisError> {
        let visits = [self.visits(0)?, self.visits(1)?];
        let pair = |&(node, states): &(StateId, _)| StatePair {
            states,
            visits: [0, 1].map(|side| visits[side][node.index()]),
        };
        Ok(self.pairs.iter().map(pair).collect())
    }

    /// The visits to each node of one side's traces, for as long as the other side can follow.
    pub(super) fn visits(&self, side: usize) -> Result<&[f64], AnalysisError> {
        let exit = |node| {
            let weights = self.choices.branches(node).iter().map(|branch| branch.weights);
            let alone = weights.filter(|&weights| !is_shared(weights));
            self.choices.stop(node)[side] + alone.map(|weights| weights[side]).sum::<f64>()
        };
        let solve = || self.chain(exit, |weights| weights[side]).visits(START);
        self.visits[side].get_or_init(solve).as_deref().map_err(|&error| error)
    }

    pub(super) fn followed_nodes(&self) -> impl Iterator<Item = StateId> {
        self.choices.nodes().filter(|node| self.followed[node.index()])
    }

    /// The branches of a node that both models can take.
    pub(super) fn shared(&self, node: StateId) -> impl Iterator<Item = &Branch<2>> {
        self.choices.branches(node).iter().filter(|branch| is_shared(branch.weights))
    }

    /// The probabilities of a node's outcomes, where they differ by more than rounding.
    pub(super) fn differing(&self, node: StateId) -> impl Iterator<Item = [f64; 2]> {
        self.choices.outcomes(node).filter(|&[p, q]| (p - q).abs() > 1e-14 * p)
    }

    /// The chain with these exits and weights. A walk exits at a node that was not followed.
    pub(super) fn chain(
        &self,
        exit: impl Fn(StateId) -> f64,
        weight: impl Fn([f64; 2]) -> f64,
    ) -> Chain {
        let mut chain = Chain::default();
        for node in self.choices.nodes() {
            let arcs = self.shared(node).map(|branch| (branch.target, weight(branch.weights)));
            match self.followed[node.index()] {
                true => chain.add_state(exit(node), arcs),
                false => chain.add_state(1.0, []),
            };
        }
        chain
    }
}
