//! The ids that index the learner's flat tables.

use hashbrown::HashMap;
use pdfa_core::{Symbol, define_id};

define_id! {
    /// A [`pdfa_core::Outcome`] as an index: stopping is 0, and the symbols follow.
    pub struct OutcomeId
}

define_id! {
    /// An outcome in a state of a skeleton.
    pub struct MoveId
}

impl OutcomeId {
    pub const STOP: Self = Self::new(0);

    #[inline]
    pub fn of(symbol: Symbol) -> Self {
        Self::new(symbol.index() + 1)
    }

    /// `None` for stopping.
    #[inline]
    pub fn symbol(self) -> Option<Symbol> {
        self.index().checked_sub(1).map(Symbol::new)
    }
}

const VACANT: u32 = u32::MAX;

/// Numbers (row, column) pairs from 0, in the order in which they first come.
pub struct PairIds {
    columns: usize,
    /// Cells before this one are in an array, and the rest in a hash table.
    dense_cells: usize,
    dense: Vec<u32>,
    sparse: HashMap<(u32, u32), u32>,
    len: u32,
}

impl PairIds {
    /// The array takes at most a cell for each of the `lookups` that are expected.
    pub fn new(columns: usize, lookups: usize) -> Self {
        Self { columns, dense_cells: lookups, dense: Vec::new(), sparse: HashMap::new(), len: 0 }
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> Option<usize> {
        let id = match self.dense.get(row * self.columns + column) {
            Some(&id) => id,
            None => *self.sparse.get(&(row as u32, column as u32))?,
        };
        (id != VACANT).then_some(id as usize)
    }

    /// The pair's number. For a new pair, `on_new` is called first.
    #[inline]
    pub fn intern(&mut self, row: usize, column: usize, on_new: impl FnOnce()) -> usize {
        self.get(row, column).unwrap_or_else(|| {
            on_new();
            self.insert(row, column)
        })
    }

    #[cold]
    fn insert(&mut self, row: usize, column: usize) -> usize {
        let (cell, id) = (row * self.columns + column, self.len);
        if cell < self.dense_cells {
            self.dense.resize(self.dense.len().max(cell + 1), VACANT);
            self.dense[cell] = id;
        } else {
            self.sparse.insert((row as u32, column as u32), id);
        }
        self.len += 1;
        id as usize
    }
}
