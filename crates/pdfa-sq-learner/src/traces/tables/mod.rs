//! The ids that index the learner's flat tables.

mod pairs;

pub(super) use pairs::PairIds;
use pdfa_core::Symbol;

/// Defines ids that can index a `Vec` directly.
macro_rules! table_ids {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        pdfa_core::define_id! { $(#[$doc])* pub(crate) struct $name }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }
    )*};
}

table_ids! {
    /// A [`pdfa_core::Outcome`] as an index: stopping is 0, and the symbols follow.
    OutcomeId,
    /// A string of next outcomes, as a node of the tree of futures.
    FutureId,
    /// An outcome in a state of a skeleton.
    MoveId,
    /// A node of the tree of contexts.
    ContextId,
    /// An outcome in a context.
    EntryId,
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

// An `Option` would double the size of the largest tables.
impl ContextId {
    pub const NONE: Self = Self::new(u32::MAX as usize);
}

impl EntryId {
    pub const NONE: Self = Self::new(u32::MAX as usize);
}
