//! Two models run side by side, on the traces that both can generate.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use hashbrown::HashMap;

use super::choices::{Branch, Choices, MAX_BRANCHES};
use super::{AnalysisError, Chain};
use crate::{Edge, Pdfa, StateId, Symbol};

/// The node for two initial states.
pub(super) const START: StateId = StateId::new(0);

/// A state of each model. `None` is past the end of a back-off chain, and has no edges.
type Sides = [Option<StateId>; 2];

/// Choices with a probability under each model. A branch leads on only if both are positive.
#[derive(Clone, Debug)]
pub(super) struct Product {
    pub choices: Choices<2>,
    /// By node, whether it was reached and followed. Trees' nodes are included.
    pub followed: Vec<bool>,
    /// The followed nodes that are pairs of states.
    pub pairs: Vec<(StateId, [StateId; 2])>,
    /// Whether every node that a trace can reach was followed.
    pub complete: bool,
}

impl Product {
    /// Follows the likeliest prefixes first, until it holds more than `most_edges` branches.
    pub fn new(models: [&Pdfa; 2], most_edges: usize) -> Result<Self, AnalysisError> {
        let mut builder = Builder::new(models);
        // The bits of a probability order as it does.
        let mut open =
            BinaryHeap::from([(1f64.to_bits(), Reverse(builder.node(models.map(Pdfa::initial))))]);
        let (mut seen, mut pairs) = (vec![true], Vec::new());
        while builder.choices.branch_count() <= most_edges.min(MAX_BRANCHES / 2)
            && let Some((mass, Reverse(node))) = open.pop()
        {
            if let Some(&Some(states)) = builder.states.get(node.index()) {
                builder.set_row(node, states)?;
                pairs.push((node, states));
            }
            seen.resize(builder.choices.nodes().len(), false);
            for &Branch { target, weights: [p, q], .. } in builder.choices.branches(node) {
                if is_shared([p, q]) && !std::mem::replace(&mut seen[target.index()], true) {
                    open.push(((f64::from_bits(mass) * p.min(q)).to_bits(), Reverse(target)));
                }
            }
        }
        open.iter().for_each(|(_, Reverse(node))| seen[node.index()] = false);
        Ok(Self { choices: builder.choices, followed: seen, pairs, complete: open.is_empty() })
    }

    pub fn followed_nodes(&self) -> impl Iterator<Item = StateId> {
        self.choices.nodes().filter(|node| self.followed[node.index()])
    }

    /// The chain with these exits and weights. A walk exits at a node that was not followed.
    pub fn chain(&self, exit: impl Fn(StateId) -> f64, weight: impl Fn([f64; 2]) -> f64) -> Chain {
        let mut chain = Chain::default();
        for node in self.choices.nodes() {
            if self.followed[node.index()] {
                let shared =
                    self.choices.branches(node).iter().filter(|branch| is_shared(branch.weights));
                chain.add_state(
                    exit(node),
                    shared.map(|branch| (branch.target, weight(branch.weights))),
                );
            } else {
                chain.add_state(1.0, []);
            }
        }
        chain
    }
}

/// Whether both models can take a branch.
pub(super) fn is_shared([p, q]: [f64; 2]) -> bool {
    p > 0.0 && q > 0.0
}

struct Builder<'a> {
    models: [&'a Pdfa; 2],
    /// Each model's symbols, as symbols of the union of the alphabets.
    to_union: [Vec<Symbol>; 2],
    /// The other way.
    from_union: Vec<[Option<Symbol>; 2]>,
    choices: Choices<2>,
    nodes: HashMap<[StateId; 2], StateId>,
    /// By node, the states of those that are pairs.
    states: Vec<Option<[StateId; 2]>>,
    /// The rows of the pairs that are backed off to.
    trees: HashMap<Sides, Option<Branch<2>>>,
    row: Vec<Branch<2>>,
}

impl<'a> Builder<'a> {
    fn new(models: [&'a Pdfa; 2]) -> Self {
        let mut union = models[0].alphabet().clone();
        let to_union =
            models.map(|model| model.alphabet().names().map(|name| union.intern(name)).collect());
        let from_union = union.names().map(|name| models.map(|model| model.alphabet().get(name)));
        Self {
            models,
            to_union,
            from_union: from_union.collect(),
            choices: Choices::default(),
            nodes: HashMap::new(),
            states: Vec::new(),
            trees: HashMap::from([([None, None], None)]),
            row: Vec::new(),
        }
    }

    fn node(&mut self, states: [StateId; 2]) -> StateId {
        *self.nodes.entry(states).or_insert_with(|| {
            let node = self.choices.add_node();
            self.states.resize(node.index(), None);
            self.states.push(Some(states));
            node
        })
    }

    fn edges(&self, sides: Sides, side: usize) -> &'a [Edge] {
        sides[side].map_or(&[], |state| self.models[side].edges(state))
    }

    /// Which sides back off. One with a far longer row waits, so that many pairs share that row.
    fn movers(&self, sides: Sides) -> [bool; 2] {
        let length = |side| self.edges(sides, side).len();
        [0, 1].map(|side| {
            sides[side].is_some()
                && (sides[1 - side].is_none() || length(side) <= 4 * length(1 - side) + 16)
        })
    }

    /// The pair that a pair backs off to, and with what weights.
    fn parent(&self, sides: Sides) -> (Sides, [f64; 2]) {
        let movers = self.movers(sides);
        let moves = [0, 1].map(|side| match sides[side] {
            Some(state) if movers[side] => self.models[side]
                .backoff(state)
                .map_or((None, 0.0), |backoff| (Some(backoff.target), backoff.weight)),
            staying => (staying, 1.0),
        });
        (moves.map(|step| step.0), moves.map(|step| step.1))
    }

    /// Fills `self.row` for a pair whose parent has its tree.
    fn fill_row(&mut self, sides: Sides) {
        let (movers, mut symbols) = (self.movers(sides), Vec::new());
        for side in (0..2).filter(|&side| movers[side]) {
            let edges = self.edges(sides, side).iter();
            symbols.extend(edges.map(|edge| self.to_union[side][edge.symbol.index()]));
        }
        symbols.sort();
        symbols.dedup();
        let leaf = |symbol: Symbol| {
            let edges = [0, 1].map(|side| {
                self.models[side].step(sides[side]?, self.from_union[symbol.index()][side]?)
            });
            let weights = edges.map(|edge| edge.map_or(0.0, |edge| edge.probability));
            let target = match edges {
                [Some(a), Some(b)] if is_shared(weights) => self.node([a.target, b.target]),
                _ => START,
            };
            Branch::leaf(symbol, target, weights)
        };
        let own: Vec<_> = symbols.into_iter().map(leaf).collect();
        let (parent, weights) = self.parent(sides);
        let inherited = self.trees[&parent].map(|tree| tree.scaled(weights));
        self.choices.overlay(own, inherited, &mut self.row);
    }

    fn set_row(&mut self, node: StateId, states: [StateId; 2]) -> Result<(), AnalysisError> {
        let sides = states.map(Some);
        let mut missing = Vec::new();
        let mut ancestor = self.parent(sides).0;
        while !self.trees.contains_key(&ancestor) {
            missing.push(ancestor);
            ancestor = self.parent(ancestor).0;
        }
        for ancestor in missing.into_iter().rev() {
            self.fill_row(ancestor);
            self.trees.insert(ancestor, self.choices.tree(&self.row)?);
        }
        match self.trees.get(&sides) {
            Some(&tree) => _ = self.row.splice(.., tree),
            None => self.fill_row(sides),
        }
        let stop = [0, 1].map(|side| self.models[side].stop(states[side]));
        self.choices.set_row(node, stop, &self.row).map(|_| ())
    }
}
