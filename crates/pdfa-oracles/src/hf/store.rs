//! The bounded store of what the forward pass leaves for each token: its keys and values in every
//! layer, and its final state.

use super::compute::Pages;
use super::error::HfError;
use crate::language_model::{PrefixId, PrefixTrie};

/// Memory is taken from the system this many slots at a time.
const SLAB: usize = 256;

/// The place of one token's record.
#[derive(Clone, Copy)]
pub(super) struct Slot(u32);

/// Records of equal size. When it is full, the least recently used give way.
pub(super) struct Store {
    record_len: usize,
    capacity: usize,
    slabs: Vec<Pages>,
    /// By node.
    slots: Vec<Option<Slot>>,
    /// By slot: whose it is, and the last round that needed it.
    tenants: Vec<(PrefixId, u64)>,
    free: Vec<Slot>,
    round: u64,
}

impl Store {
    pub fn new(record_len: usize, max_bytes: usize) -> Self {
        Self {
            record_len,
            capacity: max_bytes / (record_len * size_of::<f32>()),
            slabs: Vec::new(),
            slots: Vec::new(),
            tenants: Vec::new(),
            free: Vec::new(),
            round: 0,
        }
    }

    /// Gives slots to as many of `wanted` as fit at once, and to all their prefixes. The first
    /// always fits, even beyond the bound, since a token cannot be evaluated without its prefixes.
    ///
    /// Returns how many fit, and the nodes whose records are yet to be written, prefixes first.
    pub fn reserve(
        &mut self,
        trie: &PrefixTrie,
        wanted: &[PrefixId],
    ) -> Result<(usize, Vec<PrefixId>), HfError> {
        self.round += 1;
        self.slots.resize(trie.prefix_count(), None);
        self.capacity = self.capacity.max(trie.length(wanted[0]));

        let mut needed = hashbrown::HashSet::new();
        let mut fitted = 0;
        for &node in wanted {
            let ancestry = trie.ancestry(node).map(|(node, _)| node);
            let new: Vec<_> = ancestry.take_while(|n| !needed.contains(n)).collect();
            if needed.len() + new.len() > self.capacity {
                break;
            }
            needed.extend(new);
            fitted += 1;
        }
        let mut missing = Vec::new();
        for node in needed {
            match self.slots[node.index()] {
                Some(slot) => self.tenants[slot.0 as usize].1 = self.round,
                None => missing.push(node),
            }
        }
        missing.sort_unstable();

        let room = self.free.len() + self.capacity - self.tenants.len();
        if missing.len() > room {
            // Evicting more than is needed now spreads the cost of finding the oldest.
            self.evict((missing.len() - room).max(self.capacity / 16));
        }
        for &node in &missing {
            self.admit(node)?;
        }
        Ok((fitted, missing))
    }

    /// Frees up to `count` slots that this round does not need: oldest first, then longest first.
    fn evict(&mut self, count: usize) {
        let mut idle: Vec<_> = (self.tenants.iter())
            .filter(|&&(node, round)| node != PrefixTrie::ROOT && round < self.round)
            .map(|&(node, round)| (round, std::cmp::Reverse(node)))
            .collect();
        idle.sort_unstable();
        for (_, std::cmp::Reverse(node)) in idle.into_iter().take(count) {
            let slot = self.slots[node.index()].take().expect("a tenant has a slot");
            self.tenants[slot.0 as usize].0 = PrefixTrie::ROOT;
            self.free.push(slot);
        }
    }

    fn admit(&mut self, node: PrefixId) -> Result<(), HfError> {
        if self.free.is_empty() {
            if self.tenants.len() == self.slabs.len() * SLAB {
                self.slabs.push(Pages::new(SLAB * self.record_len)?);
            }
            self.free.push(Slot(self.tenants.len() as u32));
            self.tenants.push((PrefixTrie::ROOT, 0));
        }
        let slot = self.free.pop().expect("a slot was just freed");
        self.tenants[slot.0 as usize] = (node, self.round);
        self.slots[node.index()] = Some(slot);
        Ok(())
    }

    /// Forgets every record, as is needed when a failure has left some unwritten.
    pub fn clear(&mut self) {
        self.slots.clear();
        self.tenants.clear();
        self.free.clear();
    }

    /// The slot of a node that was reserved in this round.
    pub fn slot(&self, node: PrefixId) -> Slot {
        self.slots[node.index()].expect("the node is reserved")
    }

    #[inline]
    pub fn record(&self, slot: Slot) -> &[f32] {
        let (slab, index) = (slot.0 as usize / SLAB, slot.0 as usize % SLAB);
        &self.slabs[slab].as_slice()[index * self.record_len..][..self.record_len]
    }

    pub fn record_mut(&mut self, slot: Slot) -> &mut [f32] {
        let (slab, index) = (slot.0 as usize / SLAB, slot.0 as usize % SLAB);
        &mut self.slabs[slab].as_mut_slice()[index * self.record_len..][..self.record_len]
    }
}

#[cfg(test)]
mod tests {
    use pdfa_core::Symbol;

    use super::*;

    #[test]
    fn keeps_to_its_bound_and_evicts_the_least_recently_used() {
        let mut trie = PrefixTrie::default();
        let stem = trie.insert(&[Symbol::new(0)]);
        let leaves: Vec<_> = (0..5).map(|token| trie.child(stem, Symbol::new(token))).collect();
        let mut store = Store::new(1, 4 * size_of::<f32>());
        let mut reserve = |wanted: &[PrefixId]| store.reserve(&trie, wanted).unwrap();

        assert_eq!(reserve(&leaves), (3, vec![stem, leaves[0], leaves[1], leaves[2]]));
        assert_eq!(reserve(&leaves[1..3]), (2, vec![]));
        assert_eq!(reserve(&leaves[3..4]), (1, vec![leaves[3]]));
        assert_eq!(reserve(&leaves[1..4]), (3, vec![]));
        assert_eq!(reserve(&leaves[..1]), (1, vec![leaves[0]]));
        assert_eq!(store.tenants.len(), 4);
    }
}
