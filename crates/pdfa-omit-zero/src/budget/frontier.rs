//! The open edges, in the order in which they are sifted.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, VecDeque};

use pdfa_core::internal::Priority;
use pdfa_oracles::budget::Budget;
use pdfa_oracles::cache::MAX_BATCH;
use pdfa_oracles::equivalence::EdgeId;

/// A batch holds no edge that is less likely than its first by more than this factor, since the
/// first one's successors may deserve the budget more.
const WINDOW: f64 = 64.0;

pub(crate) enum Frontier {
    /// With no budget every edge gets its turn, and breadth first keeps the access strings short.
    InOrder(VecDeque<EdgeId>),
    LikeliestFirst {
        edges: BinaryHeap<(Priority, Reverse<EdgeId>)>,
        least_batch: usize,
    },
}

impl Frontier {
    pub fn new(budget: &Budget) -> Self {
        if !budget.is_limited() {
            return Self::InOrder(VecDeque::new());
        }
        let allowance = budget.states.into_iter().chain(budget.queries).min().unwrap_or(usize::MAX);
        Self::LikeliestFirst {
            edges: BinaryHeap::new(),
            least_batch: (allowance / 16).clamp(1, 16),
        }
    }

    pub fn push(&mut self, edge: EdgeId, log_probability: f64) {
        match self {
            Self::InOrder(edges) => edges.push_back(edge),
            Self::LikeliestFirst { edges, .. } => {
                edges.push((Priority(log_probability), Reverse(edge)))
            }
        }
    }

    pub fn len(&self) -> usize {
        match self {
            Self::InOrder(edges) => edges.len(),
            Self::LikeliestFirst { edges, .. } => edges.len(),
        }
    }

    /// The probability of the likeliest edge's prefix, if the edges go by that.
    pub fn top_probability(&self) -> Option<f64> {
        match self {
            Self::InOrder(_) => None,
            Self::LikeliestFirst { edges, .. } => edges.peek().map(|edge| edge.0.0.exp()),
        }
    }

    /// The probability of all the edges' prefixes, if the edges go by that.
    pub fn total_probability(&self) -> Option<f64> {
        match self {
            Self::InOrder(_) => None,
            Self::LikeliestFirst { edges, .. } => {
                Some(edges.iter().map(|edge| edge.0.0.exp()).sum())
            }
        }
    }

    /// Takes the edges to sift next. On a budget, a batch is small beside the queries made so
    /// far, so that little is lost by not sifting strictly one edge at a time.
    pub fn take_batch(&mut self, queries: usize) -> Vec<EdgeId> {
        match self {
            Self::InOrder(edges) => edges.drain(..edges.len().min(MAX_BATCH)).collect(),
            Self::LikeliestFirst { edges, least_batch } => {
                let floor = edges.peek().map_or(0.0, |edge| edge.0.0 - WINDOW.ln());
                let next = || {
                    edges.peek().filter(|edge| edge.0.0 >= floor)?;
                    edges.pop().map(|edge| edge.1.0)
                };
                std::iter::from_fn(next)
                    .take((queries / 4).clamp(*least_batch, MAX_BATCH))
                    .collect()
            }
        }
    }
}
