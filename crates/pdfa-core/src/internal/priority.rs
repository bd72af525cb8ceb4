//! A float as the key of a heap.

use std::cmp::Ordering;

/// A float with a total order, so that `BinaryHeap<(Priority, T)>` pops the largest first.
#[derive(Clone, Copy, Debug)]
pub struct Priority(pub f64);

impl Ord for Priority {
    #[inline]
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.total_cmp(&other.0)
    }
}

impl PartialOrd for Priority {
    #[inline]
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Priority {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Priority {}
