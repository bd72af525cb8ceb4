//! An automaton with the tree replayed on it, which can be changed and changed back.
//!
//! A change costs time only for the nodes that it moves to another state. Their descendants
//! usually fall back into step after a symbol or two.

use super::tree::{Column, Node, PrefixTree, ROOT, STOP};
use crate::StateId;

/// How often an outcome follows a state, and where it leads. The target of an edge that is not in
/// use means nothing.
#[derive(Clone, Copy, Default)]
pub struct Cell {
    pub count: f64,
    pub target: StateId,
    /// Whether the journal has the cell's value from before the pending changes.
    is_saved: bool,
}

#[derive(Clone)]
pub struct Replay<'a> {
    pub tree: &'a PrefixTree,
    /// The state that each node reaches.
    states: Vec<StateId>,
    /// A row for each state: its outcomes by column, and then their total.
    cells: Vec<Cell>,
    row_length: usize,
    edge_cost: f64,
    /// The objective without the pending changes.
    objective: f64,
    /// The old values of what the pending changes have touched.
    saved_cells: Vec<(usize, Cell)>,
    saved_states: Vec<(Node, StateId)>,
    pending: Vec<(Node, StateId)>,
    /// A measure of the time spent, which is the same on every machine.
    pub work: u64,
}

/// x ln x. A row's log-likelihood is the sum of this over its counts, less this of their total.
#[inline]
pub fn x_ln_x(x: f64) -> f64 {
    if x == 0.0 || x == 1.0 { 0.0 } else { x * x.ln() }
}

impl<'a> Replay<'a> {
    /// An automaton with room for `states` states. `target` is asked where an edge leads, with the
    /// first node that takes it in `order`, where parents come before children.
    pub fn new(
        tree: &'a PrefixTree,
        states: usize,
        edge_cost: f64,
        order: &[Node],
        target: impl Fn(Node) -> StateId,
    ) -> Self {
        let row_length = tree.column_count() + 1;
        let mut replay = Self {
            tree,
            states: vec![target(ROOT); order.len()],
            cells: vec![Cell::default(); states * row_length],
            row_length,
            edge_cost,
            objective: 0.0,
            saved_cells: Vec::new(),
            saved_states: Vec::new(),
            pending: Vec::new(),
            work: 0,
        };
        for &node in order {
            if node != ROOT {
                let source = replay.state(tree[node].parent);
                replay.states[node] = replay.take(source, node, target(node));
            }
            replay.add(replay.state(node), STOP, tree[node].stops);
        }
        replay.keep(replay.gain());
        replay
    }

    pub fn objective(&self) -> f64 {
        self.objective
    }

    #[inline]
    pub fn state(&self, node: Node) -> StateId {
        self.states[node]
    }

    /// Every state that there is room for.
    pub fn states(&self) -> impl ExactSizeIterator<Item = StateId> + Clone + use<> {
        (0..self.cells.len() / self.row_length).map(StateId::new)
    }

    /// A state's cells, by column.
    #[inline]
    pub fn row(&self, state: StateId) -> &[Cell] {
        &self.cells[state.index() * self.row_length..][..self.row_length - 1]
    }

    /// The count of all of a state's outcomes.
    #[inline]
    pub fn total(&self, state: StateId) -> f64 {
        self.cells[(state.index() + 1) * self.row_length - 1].count
    }

    /// Sends a column's edges that lead to `from` to `to` instead: all of them, or one source's.
    pub fn redirect(
        &mut self,
        column: Column,
        source: Option<StateId>,
        from: StateId,
        to: StateId,
    ) {
        for state in source.map_or(0..self.states().len(), |s| s.index()..s.index() + 1) {
            let cell = self.row(StateId::new(state))[column.index()];
            if cell.count > 0.0 && cell.target == from {
                self.edit(state * self.row_length + column.index()).target = to;
            }
        }
        let tree = self.tree;
        let nodes = &tree.by_column[column.index()];
        self.work += (nodes.len() / 8) as u64;
        for &node in nodes {
            if self.state(node) == from {
                let target = self.row(self.state(tree[node].parent))[column.index()].target;
                self.relocate(node, target);
            }
        }
    }

    /// Sends every way into `from` to `to` instead.
    pub fn merge(&mut self, from: StateId, to: StateId) {
        self.work += (self.cells.len() / 8) as u64;
        // An edge that comes into use on the way may lead to `from` again.
        loop {
            let leads_there = |cell: &Cell| cell.count > 0.0 && cell.target == from;
            let mut columns = Vec::new();
            for state in self.states() {
                let row = self.row(state);
                columns.extend((1..row.len()).filter(|&column| leads_there(&row[column])));
            }
            columns.sort_unstable();
            columns.dedup();
            if columns.is_empty() && self.state(ROOT) != from {
                return;
            }
            for column in columns {
                self.redirect(Column::new(column), None, from, to);
            }
            if self.state(ROOT) == from {
                self.relocate(ROOT, to);
            }
        }
    }

    /// Moves a node to a state, and its descendants to wherever that takes them.
    pub fn relocate(&mut self, node: Node, to: StateId) {
        let tree = self.tree;
        let mut next = Some((node, to)).filter(|_| self.state(node) != to);
        while let Some((node, to)) = next {
            let from = std::mem::replace(&mut self.states[node], to);
            self.saved_states.push((node, from));
            self.work += 2;
            if tree[node].stops > 0.0 {
                self.add(from, STOP, -tree[node].stops);
                self.add(to, STOP, tree[node].stops);
            }
            for child in tree.children(node) {
                self.add(from, tree[child].column, -tree[child].weight);
                // An edge that comes into use leaves the child where it is.
                let target = self.take(to, child, self.state(child));
                if target != self.state(child) {
                    self.pending.push((child, target));
                }
            }
            next = self.pending.pop();
        }
    }

    /// Counts the step from `source` into a node, and says where it leads.
    #[inline]
    fn take(&mut self, source: StateId, node: Node, target_if_new: StateId) -> StateId {
        let prefix = &self.tree[node];
        let cell = self.add(source, prefix.column, prefix.weight);
        if cell.count == prefix.weight {
            cell.target = target_if_new;
        }
        cell.target
    }

    #[inline]
    fn add(&mut self, state: StateId, column: Column, weight: f64) -> &mut Cell {
        let row = state.index() * self.row_length;
        self.edit(row + self.row_length - 1).count += weight;
        let cell = self.edit(row + column.index());
        cell.count += weight;
        cell
    }

    #[inline]
    fn edit(&mut self, index: usize) -> &mut Cell {
        let cell = &mut self.cells[index];
        if !cell.is_saved {
            self.saved_cells.push((index, *cell));
            cell.is_saved = true;
        }
        cell
    }

    /// What the pending changes add to the objective.
    pub fn gain(&self) -> f64 {
        let in_use = |count: f64| f64::from(u8::from(count > 0.0));
        let gain = |&(index, Cell { count: old, .. }): &(usize, Cell)| {
            let new = self.cells[index].count;
            if new == old {
                0.0
            } else if (index + 1) % self.row_length == 0 {
                x_ln_x(old) - x_ln_x(new)
            } else {
                x_ln_x(new) - x_ln_x(old) - self.edge_cost * (in_use(new) - in_use(old))
            }
        };
        self.saved_cells.iter().map(gain).sum()
    }

    /// Keeps the pending changes, whose [`gain`](Self::gain) is given.
    pub fn keep(&mut self, gain: f64) {
        self.objective += gain;
        self.work += 2 * self.saved_cells.len() as u64;
        self.saved_cells.drain(..).for_each(|(index, _)| self.cells[index].is_saved = false);
        self.saved_states.clear();
    }

    /// Takes the pending changes back.
    pub fn undo(&mut self) {
        self.work += 2 * self.saved_cells.len() as u64;
        self.saved_cells.drain(..).for_each(|(index, cell)| self.cells[index] = cell);
        for (node, state) in self.saved_states.drain(..).rev() {
            self.states[node] = state;
        }
    }
}
