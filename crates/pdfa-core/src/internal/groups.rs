//! Items grouped by a small number, on one flat table.

use std::ops::{Index, IndexMut, Range};

/// The result of a stable counting sort: `groups[key]` is the items with that key, in the order
/// in which they came.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Groups<T> {
    starts: Vec<usize>,
    items: Vec<T>,
}

impl<T: Clone> Groups<T> {
    /// Groups `(key, item)` pairs, whose keys are below `keys`. It goes through them twice.
    pub fn new(keys: usize, pairs: impl Iterator<Item = (usize, T)> + Clone) -> Self {
        // Counts go two places up. Summing then leaves each group's start one place up, and filling
        // the group moves that on to its end, which is the next group's start.
        let mut starts = vec![0; keys + 2];
        pairs.clone().for_each(|(key, _)| starts[key + 2] += 1);
        (0..keys).for_each(|key| starts[key + 2] += starts[key + 1]);
        let mut items = Vec::new();
        pairs.for_each(|(key, item)| {
            if items.is_empty() {
                items = vec![item.clone(); starts[keys + 1]];
            }
            items[starts[key + 1]] = item;
            starts[key + 1] += 1;
        });
        starts.pop();
        Self { starts, items }
    }
}

impl<T> Groups<T> {
    /// The number of groups, empty ones included.
    pub fn key_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// Every item, group after group.
    pub fn items(&self) -> &[T] {
        &self.items
    }

    /// Every item, to change in place.
    pub fn items_mut(&mut self) -> &mut [T] {
        &mut self.items
    }

    /// Where a group stands in [`Self::items`].
    #[inline]
    pub fn range(&self, key: usize) -> Range<usize> {
        self.starts[key]..self.starts[key + 1]
    }
}

impl<T> Index<usize> for Groups<T> {
    type Output = [T];

    #[inline]
    fn index(&self, key: usize) -> &[T] {
        &self.items[self.range(key)]
    }
}

impl<T> IndexMut<usize> for Groups<T> {
    #[inline]
    fn index_mut(&mut self, key: usize) -> &mut [T] {
        let range = self.range(key);
        &mut self.items[range]
    }
}

#[cfg(test)]
mod tests {
    use super::Groups;

    #[test]
    fn items_keep_their_order_within_a_group() {
        let groups = Groups::new(4, [(2, 'a'), (0, 'b'), (2, 'c'), (3, 'd')].into_iter());
        let all: Vec<String> =
            (0..groups.key_count()).map(|key| groups[key].iter().collect()).collect();
        assert_eq!(all, ["b", "", "ac", "d"]);
    }
}
