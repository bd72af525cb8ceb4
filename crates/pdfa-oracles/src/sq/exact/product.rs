//! A target run through a graph, until it stops or takes an edge that the graph lacks.

use hashbrown::HashMap;
use pdfa_core::analysis::{AnalysisError, Chain};
use pdfa_core::internal::Groups;
use pdfa_core::{Pdfa, StateId, TransitionGraph};

/// States of the target, each with a probability or a number of visits.
pub(super) type Mixture = Vec<(StateId, f64)>;

/// The node of the two initial states.
const START: StateId = StateId::new(0);

#[derive(Clone, Debug)]
struct Node {
    safe: StateId,
    state: StateId,
    exit: f64,
    arcs: std::ops::Range<usize>,
}

/// The pairs of a graph's state, or *safe*, and a target's state that some prefix reaches.
#[derive(Clone, Debug)]
pub(super) struct Product {
    nodes: Vec<Node>,
    arcs: Vec<(StateId, f64)>,
    /// The nodes' numbers, by their safes.
    by_safe: Groups<usize>,
    /// Each node's expected visits, once they are needed.
    visits: Option<Vec<f64>>,
    /// Each node's probability of being the first of its safe, for the safes that are solved.
    arrivals: Vec<Option<f64>>,
}

impl Product {
    /// The target must have no back-off.
    pub fn new(graph: &TransitionGraph, target: &Pdfa) -> Self {
        let mut pairs = vec![(TransitionGraph::INITIAL, target.initial())];
        let mut numbers = HashMap::with_capacity(graph.state_count());
        numbers.insert(pairs[0], START);
        let (mut nodes, mut arcs) = (Vec::new(), Vec::with_capacity(graph.edge_count()));
        while let Some(&(safe, state)) = pairs.get(nodes.len()) {
            let (mut exit, first_arc) = (target.stop(state), arcs.len());
            for edge in target.edges(state) {
                let Some(next) = graph.target(safe, edge.symbol) else {
                    exit += edge.probability;
                    continue;
                };
                let number = *numbers.entry((next, edge.target)).or_insert_with(|| {
                    pairs.push((next, edge.target));
                    StateId::new(pairs.len() - 1)
                });
                arcs.push((number, edge.probability));
            }
            nodes.push(Node { safe, state, exit, arcs: first_arc..arcs.len() });
        }
        let by_safe =
            Groups::new(graph.state_count(), nodes.iter().map(|node| node.safe.index()).zip(0..));
        Self { arrivals: vec![None; nodes.len()], visits: None, nodes, arcs, by_safe }
    }

    #[inline]
    fn members(&self, safe: StateId) -> &[usize] {
        &self.by_safe[safe.index()]
    }

    /// The target's state, if all the strings that reach a safe lead to one.
    pub fn only_state(&self, safe: StateId) -> Option<StateId> {
        if let [node] = *self.members(safe) { Some(self.nodes[node].state) } else { None }
    }

    /// The expected visits to a safe, by the target's state. One solve serves every safe.
    #[inline]
    pub fn visits(
        &mut self,
        safe: StateId,
    ) -> Result<impl Iterator<Item = (StateId, f64)>, AnalysisError> {
        if self.visits.is_none() {
            self.visits = Some(self.solve(None)?);
        }
        let visits = self.visits.as_deref().unwrap_or_default();
        Ok(self.members(safe).iter().map(|&node| (self.nodes[node].state, visits[node])))
    }

    /// The probability of reaching a safe, by the target's state at the first arrival.
    pub fn arrivals(
        &mut self,
        safe: StateId,
    ) -> Result<impl Iterator<Item = (StateId, f64)>, AnalysisError> {
        if self.members(safe).first().is_some_and(|&node| self.arrivals[node].is_none()) {
            let solved = self.solve(Some(safe))?;
            for node in self.members(safe).to_vec() {
                self.arrivals[node] = Some(solved[node]);
            }
        }
        Ok(self
            .members(safe)
            .iter()
            .filter_map(|&node| Some((self.nodes[node].state, self.arrivals[node]?))))
    }

    /// The visits to each node, of walks that end on reaching the `absorbing` safe.
    fn solve(&self, absorbing: Option<StateId>) -> Result<Vec<f64>, AnalysisError> {
        let mut chain = Chain::default();
        for node in &self.nodes {
            if Some(node.safe) == absorbing {
                chain.add_state(1.0, []);
            } else {
                chain.add_state(node.exit, self.arcs[node.arcs.clone()].iter().copied());
            }
        }
        chain.visits(START)
    }
}
