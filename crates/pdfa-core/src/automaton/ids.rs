//! Checked 32-bit ids, so that tables stay small and casts do not spread.

/// Defines a 32-bit id type that can index a `Vec` directly.
#[doc(hidden)]
#[macro_export]
macro_rules! define_id {
    ($(#[$attribute:meta])* $visibility:vis struct $name:ident) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        $visibility struct $name(u32);

        impl $name {
            /// The id with this index.
            ///
            /// # Panics
            /// If the index needs more than 32 bits.
            #[inline]
            pub const fn new(index: usize) -> Self {
                assert!(index <= u32::MAX as usize, "an id needs more than 32 bits");
                Self(index as u32)
            }

            /// The id's position in a table.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> ::std::ops::Index<$name> for Vec<T> {
            type Output = T;

            #[inline]
            fn index(&self, id: $name) -> &T {
                &self[id.index()]
            }
        }

        impl<T> ::std::ops::IndexMut<$name> for Vec<T> {
            #[inline]
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.index()]
            }
        }

        impl ::std::fmt::Display for $name {
            fn fmt(&self, formatter: &mut ::std::fmt::Formatter<'_>) -> ::std::fmt::Result {
                ::std::fmt::Display::fmt(&self.0, formatter)
            }
        }
    };
}

define_id! {
    /// A symbol, as its position in an [`Alphabet`](crate::Alphabet).
    pub struct Symbol
}

define_id! {
    /// A state of an automaton, numbered from 0.
    pub struct StateId
}

/// What can happen next. Stopping sorts before every symbol.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Outcome {
    /// The trace ends.
    Stop,
    /// The trace goes on with this symbol.
    Symbol(Symbol),
}
