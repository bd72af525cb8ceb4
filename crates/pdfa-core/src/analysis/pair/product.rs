//! Two models run side by side, on the traces that both can generate.

use std::borrow::Cow;

use hashbrown::HashMap;

use crate::analysis::AnalysisError;
use crate::analysis::choices::{Branch, Choices};
use crate::job::checkpoint;
use crate::{Edge, Pdfa, PdfaBuilder, StateId, Symbol};

/// The node for two initial states.
pub(super) const START: StateId = StateId::new(0);

/// A state of each model. `None` is past the end of a back-off chain, and has no edges.
type Sides = [Option<StateId>; 2];

/// The second model over the union of the alphabets, in which the first's symbols keep their numbers.
pub(super) fn aligned<'a>(first: &Pdfa, second: &'a Pdfa) -> Cow<'a, Pdfa> {
    if second.alphabet().names().take(first.alphabet().len()).eq(first.alphabet().names()) {
        return Cow::Borrowed(second);
    }
    let (union, renamed) = first.alphabet().union(second.alphabet());
    let mut builder = PdfaBuilder::new(union);
    builder.set_initial(second.initial());
    for state in second.states() {
        let rename = |edge: &Edge| Edge { symbol: renamed[edge.symbol.index()], ..*edge };
        let edges = second.edges(state).iter().map(rename);
        builder.add_state(second.stop(state), edges, second.backoff(state));
    }
    Cow::Owned(builder.build_unchecked().with_separator(second.separator()))
}

/// Whether both models can take a branch.
pub(super) fn is_shared([p, q]: [f64; 2]) -> bool {
    p > 0.0 && q > 0.0
}

/// The pairs of states of two models, explored in an order that the caller chooses.
pub(super) struct Product<'a> {
    models: [&'a Pdfa; 2],
    /// A branch has a probability under each model, and leads on only if both are positive.
    pub choices: Choices<2>,
    nodes: HashMap<[StateId; 2], StateId>,
    /// By node, the states of those that are pairs. The others are the nodes of trees.
    states: Vec<Option<[StateId; 2]>>,
    /// By node, whether a followed node leads to it.
    pub seen: Vec<bool>,
    /// The followed nodes that are pairs of states.
    pub pairs: Vec<(StateId, [StateId; 2])>,
    /// The rows of the pairs that are backed off to.
    trees: HashMap<Sides, Option<Branch<2>>>,
    row: Vec<Branch<2>>,
}

impl<'a> Product<'a> {
    /// The models must be [`aligned`].
    pub fn new(models: [&'a Pdfa; 2]) -> Self {
        let (choices, nodes, states, pairs, row) = Default::default();
        let (seen, trees) = (vec![true], HashMap::from([([None, None], None)]));
        let mut product = Self { models, choices, nodes, states, seen, pairs, trees, row };
        product.node(models.map(Pdfa::initial));
        product
    }

    /// Gives a node its row, and tells of each node that both models now reach for the first time.
    pub fn follow(
        &mut self,
        node: StateId,
        mut meet: impl FnMut(StateId, [f64; 2]),
    ) -> Result<(), AnalysisError> {
        checkpoint();
        if let Some(&Some(states)) = self.states.get(node.index()) {
            self.set_row(node, states)?;
            self.pairs.push((node, states));
        }
        self.seen.resize(self.choices.nodes().len(), false);
        for &Branch { target, weights, .. } in self.choices.branches(node) {
            if is_shared(weights) && !std::mem::replace(&mut self.seen[target.index()], true) {
                meet(target, weights);
            }
        }
        Ok(())
    }

    /// A measure of the work that following a node takes: for a pair, the shorter of its rows.
    pub fn size(&self, node: StateId) -> usize {
        let Some(&Some([p, q])) = self.states.get(node.index()) else { return 0 };
        1 + self.models[0].edges(p).len().min(self.models[1].edges(q).len())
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
            symbols.extend(self.edges(sides, side).iter().map(|edge| edge.symbol));
        }
        symbols.sort();
        symbols.dedup();
        let leaf = |symbol: Symbol| {
            let edges = [0, 1].map(|side| self.models[side].step(sides[side]?, symbol));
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
