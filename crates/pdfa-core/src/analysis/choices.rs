//! Rows with back-off, as trees of choices that share their branches.
//!
//! A state that others back off to has its row in a balanced tree over the symbols. A state that
//! backs off to it opens the tree only down to the symbols that it overrides, and points at the
//! subtrees that are left. So each stored edge costs a logarithm, and nothing is subtracted. Each
//! symbol has one path, so entropies and divergences add up over the nodes by the chain rule.

use std::ops::Range;

use crate::automaton::solver::Chain;
use crate::automaton::solver::{AnalysisError, MAX_BRANCHES};
use crate::{Edge, Pdfa, StateId, Symbol};

/// The most branches of a node in a tree.
const FAN_OUT: usize = 3;

/// One symbol and the state after it, or several symbols and the node that chooses among them.
/// It has a probability under each of `N` models.
#[derive(Clone, Copy, Debug)]
pub(super) struct Branch<const N: usize> {
    first: Symbol,
    last: Symbol,
    pub target: StateId,
    pub weights: [f64; N],
}

impl<const N: usize> Branch<N> {
    pub fn leaf(symbol: Symbol, target: StateId, weights: [f64; N]) -> Self {
        Self { first: symbol, last: symbol, target, weights }
    }

    /// The symbol, unless the branch stands for several.
    #[inline]
    pub fn symbol(&self) -> Option<Symbol> {
        (self.first == self.last).then_some(self.first)
    }

    pub fn scaled(self, factors: [f64; N]) -> Self {
        Self { weights: std::array::from_fn(|at| self.weights[at] * factors[at]), ..self }
    }
}

/// Nodes whose stop and branches sum to 1 under each model that can reach them.
#[derive(Clone, Debug, Default)]
pub(super) struct Choices<const N: usize> {
    stops: Vec<[f64; N]>,
    spans: Vec<Range<u32>>,
    branches: Vec<Branch<N>>,
}

impl<const N: usize> Choices<N> {
    /// Adds a node whose row is yet to be set.
    pub fn add_node(&mut self) -> StateId {
        self.stops.push([0.0; N]);
        self.spans.push(0..0);
        StateId::new(self.stops.len() - 1)
    }

    pub fn nodes(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<N> {
        (0..self.stops.len()).map(StateId::new)
    }

    pub fn branch_count(&self) -> usize {
        self.branches.len()
    }

    #[inline]
    pub fn stop(&self, node: StateId) -> [f64; N] {
        self.stops[node.index()]
    }

    #[inline]
    pub fn branches(&self, node: StateId) -> &[Branch<N>] {
        let span = &self.spans[node.index()];
        &self.branches[span.start as usize..span.end as usize]
    }

    /// The probabilities of stopping and then of each branch.
    pub fn outcomes(&self, node: StateId) -> impl Iterator<Item = [f64; N]> {
        std::iter::once(self.stop(node))
            .chain(self.branches(node).iter().map(|branch| branch.weights))
    }

    /// Normalises and stores a node's row, and gives what it summed to.
    pub fn set_row(
        &mut self,
        node: StateId,
        stop: [f64; N],
        row: &[Branch<N>],
    ) -> Result<[f64; N], AnalysisError> {
        let start = self.branches.len();
        if start + row.len() > MAX_BRANCHES {
            return Err(AnalysisError::TooLarge);
        }
        let totals: [f64; N] = std::array::from_fn(|at| {
            stop[at] + row.iter().map(|branch| branch.weights[at]).sum::<f64>()
        });
        let shares = |weights: [f64; N]| {
            std::array::from_fn(|at| if totals[at] > 0.0 { weights[at] / totals[at] } else { 0.0 })
        };
        self.branches.extend(row.iter().map(|old| Branch { weights: shares(old.weights), ..*old }));
        self.stops[node.index()] = shares(stop);
        self.spans[node.index()] = start as u32..self.branches.len() as u32;
        Ok(totals)
    }

    /// Fills `row` with a state's own edges, which come sorted, and with what it inherits for the
    /// other symbols.
    pub fn overlay(
        &self,
        own: impl IntoIterator<Item = Branch<N>>,
        inherited: Option<Branch<N>>,
        row: &mut Vec<Branch<N>>,
    ) {
        row.clear();
        let Some(inherited) = inherited else {
            return row.extend(own.into_iter().filter(|branch| branch.weights != [0.0; N]));
        };
        let mut pending = Vec::with_capacity(32);
        pending.push(inherited);
        for edge in own {
            while let Some(branch) = pending.pop_if(|branch| branch.first <= edge.first) {
                if branch.last < edge.first {
                    row.push(branch);
                } else if branch.first < branch.last {
                    let parts = self.branches(branch.target).iter().rev();
                    pending.extend(parts.map(|part| part.scaled(branch.weights)));
                }
            }
            row.push(edge);
        }
        row.extend(pending.into_iter().rev());
        row.retain(|branch| branch.weights != [0.0; N]);
    }

    /// One branch that stands for a whole row, unless that is empty.
    pub fn tree(&mut self, row: &[Branch<N>]) -> Result<Option<Branch<N>>, AnalysisError> {
        let mut level = row.to_vec();
        while level.len() > 1 {
            let join = |parts: &[Branch<N>]| match *parts {
                [first, .., last] => {
                    let target = self.add_node();
                    let weights = self.set_row(target, [0.0; N], parts)?;
                    Ok(Branch { first: first.first, last: last.last, target, weights })
                }
                _ => Ok(parts[0]),
            };
            level = level.chunks(FAN_OUT).map(join).collect::<Result<_, _>>()?;
        }
        Ok(level.pop())
    }
}

impl Choices<1> {
    /// The model's choices. Its states keep their numbers.
    pub fn of(model: &Pdfa) -> Result<Self, AnalysisError> {
        let mut choices = Self::default();
        let mut is_parent = vec![false; model.state_count()];
        for state in model.states() {
            choices.add_node();
            if let Some(backoff) = model.backoff(state) {
                is_parent[backoff.target.index()] = true;
            }
        }
        let mut trees: Vec<Option<Branch<1>>> = vec![None; model.state_count()];
        let mut row = Vec::new();
        let leaf = |edge: &Edge| Branch::leaf(edge.symbol, edge.target, [edge.probability]);
        for state in model.parents_first() {
            let inherited = model
                .backoff(state)
                .and_then(|backoff| Some(trees[backoff.target.index()]?.scaled([backoff.weight])));
            choices.overlay(model.edges(state).iter().map(leaf), inherited, &mut row);
            if is_parent[state.index()] {
                trees[state.index()] = choices.tree(&row)?;
                row.splice(.., trees[state.index()]);
            }
            choices.set_row(state, [model.stop(state)], &row)?;
        }
        Ok(choices)
    }

    /// The walk through the nodes, which exits where a trace stops.
    pub fn chain(&self) -> Chain {
        let mut chain = Chain::default();
        for node in self.nodes() {
            let arcs = self.branches(node).iter().map(|branch| (branch.target, branch.weights[0]));
            chain.add_state(self.stop(node)[0], arcs);
        }
        chain
    }
}
