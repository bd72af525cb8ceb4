//! Prefixes as nodes of a trie, so that a question costs the same however long its prefix is.

use std::sync::atomic::{AtomicU64, Ordering};

use hashbrown::HashMap;
use pdfa_core::Symbol;

pdfa_core::define_id! {
    /// A prefix in a [`PrefixTrie`]. It is numbered after its parent.
    pub struct PrefixId
}

#[derive(Clone, Copy, Debug)]
struct Node {
    parent: PrefixId,
    symbol: Symbol,
    length: u32,
    /// The head of a list of children, linked through `next_sibling` and ended by the root.
    first_child: PrefixId,
    next_sibling: PrefixId,
    /// A bit for each child on that list. So a child is most often known to be new, and added,
    /// without a visit to any other memory.
    listed: u16,
}

impl Node {
    fn new(parent: PrefixId, symbol: Symbol, length: u32, next_sibling: PrefixId) -> Self {
        Self { parent, symbol, length, first_child: PrefixTrie::ROOT, next_sibling, listed: 0 }
    }
}

fn bit(symbol: Symbol) -> u16 {
    1 << (symbol.index() % 16)
}

/// A set of prefixes that only grows.
#[derive(Debug)]
pub struct PrefixTrie {
    serial: u64,
    nodes: Vec<Node>,
    /// The children whose bit another has taken.
    unlisted: HashMap<(PrefixId, Symbol), PrefixId>,
}

impl Default for PrefixTrie {
    /// The empty prefix alone.
    fn default() -> Self {
        static TRIES: AtomicU64 = AtomicU64::new(1);
        let root = Node::new(Self::ROOT, Symbol::default(), 0, Self::ROOT);
        let serial = TRIES.fetch_add(1, Ordering::Relaxed);
        Self { serial, nodes: vec![root], unlisted: HashMap::new() }
    }
}

impl PrefixTrie {
    /// The empty prefix.
    pub const ROOT: PrefixId = PrefixId::new(0);

    /// The prefix with one more symbol, which is added if it is new.
    #[inline]
    pub fn child(&mut self, parent: PrefixId, symbol: Symbol) -> PrefixId {
        if let Some(child) = self.find_child(parent, symbol) {
            return child;
        }
        let child = PrefixId::new(self.nodes.len());
        let above = &mut self.nodes[parent.index()];
        let node = Node::new(parent, symbol, above.length + 1, above.first_child);
        if above.listed & bit(symbol) == 0 {
            (above.first_child, above.listed) = (child, above.listed | bit(symbol));
        } else {
            self.unlisted.insert((parent, symbol), child);
        }
        self.nodes.push(node);
        child
    }

    /// The prefix with one more symbol, if it is there.
    #[inline]
    pub fn find_child(&self, parent: PrefixId, symbol: Symbol) -> Option<PrefixId> {
        let Node { first_child: mut child, listed, .. } = self.nodes[parent.index()];
        if listed & bit(symbol) == 0 {
            return None;
        }
        loop {
            let node = &self.nodes[child.index()];
            if node.symbol == symbol {
                return Some(child);
            } else if bit(node.symbol) == bit(symbol) {
                return self.unlisted.get(&(parent, symbol)).copied();
            }
            child = node.next_sibling;
        }
    }

    /// Reads the first steps from each prefix along its symbols, to have them in the processor's
    /// cache. In a large trie, that overlaps the misses which the walks would take one by one.
    #[doc(hidden)]
    pub fn prefetch<'s>(&self, ways: impl Iterator<Item = (PrefixId, &'s [Symbol])>) {
        const STEPS: usize = 4;
        const SIBLINGS: usize = 3;
        let (mut ways, mut children): (Vec<_>, Vec<_>) = (ways.collect(), Vec::new());
        for step in 0..STEPS {
            children.clear();
            children.extend(ways.iter().map(|way| self.nodes[way.0.index()].first_child));
            for _ in 0..SIBLINGS {
                children
                    .iter_mut()
                    .for_each(|child| *child = self.nodes[child.index()].next_sibling);
            }
            std::hint::black_box(&children);
            ways.retain_mut(|(at, symbols)| {
                let next = symbols.get(step).and_then(|&symbol| self.find_child(*at, symbol));
                next.map(|next| *at = next).is_some()
            });
        }
    }

    /// The prefix with these symbols, which is added if it is new.
    pub fn insert(&mut self, symbols: &[Symbol]) -> PrefixId {
        symbols.iter().fold(Self::ROOT, |prefix, &symbol| self.child(prefix, symbol))
    }

    /// A prefix without its last symbol, and that symbol. The empty prefix has neither.
    #[inline]
    pub fn split_last(&self, prefix: PrefixId) -> Option<(PrefixId, Symbol)> {
        let node = self.nodes[prefix.index()];
        (prefix != Self::ROOT).then_some((node.parent, node.symbol))
    }

    /// The number of symbols in a prefix.
    pub fn length(&self, prefix: PrefixId) -> usize {
        self.nodes[prefix.index()].length as usize
    }

    /// A prefix's symbols.
    pub fn symbols(&self, prefix: PrefixId) -> Vec<Symbol> {
        let mut symbols = vec![Symbol::default(); self.length(prefix)];
        let steps = self.ancestry(prefix);
        symbols.iter_mut().rev().zip(steps).for_each(|(symbol, step)| *symbol = step.1);
        symbols
    }

    /// A prefix and each shorter one but the empty one, with their last symbols.
    pub(crate) fn ancestry(
        &self,
        mut prefix: PrefixId,
    ) -> impl Iterator<Item = (PrefixId, Symbol)> {
        std::iter::from_fn(move || {
            let (parent, symbol) = self.split_last(prefix)?;
            Some((std::mem::replace(&mut prefix, parent), symbol))
        })
    }

    /// The number of prefixes, the empty one included.
    pub fn prefix_count(&self) -> usize {
        self.nodes.len()
    }
}

/// A value for each prefix, folded along its symbols once and then remembered: an automaton's
/// state, say, or a handle to a network's cached keys. Given another trie, it starts afresh.
#[derive(Clone, Debug)]
pub struct PrefixMap<T> {
    initial: T,
    trie_serial: u64,
    values: Vec<Option<T>>,
    path: Vec<(PrefixId, Symbol)>,
}

impl<T: Copy> PrefixMap<T> {
    /// A map in which the empty prefix has the value `initial`.
    pub fn new(initial: T) -> Self {
        Self { initial, trie_serial: 0, values: Vec::new(), path: Vec::new() }
    }

    /// A prefix's value. `step` makes each missing value from its parent's.
    #[inline]
    pub fn get<E>(
        &mut self,
        trie: &PrefixTrie,
        prefix: PrefixId,
        mut step: impl FnMut(T, Symbol) -> Result<T, E>,
    ) -> Result<T, E> {
        if self.trie_serial != trie.serial {
            self.trie_serial = trie.serial;
            self.values = vec![Some(self.initial)];
        }
        self.values.resize(trie.prefix_count(), None);
        self.path.clear();
        let mut at = prefix;
        let mut value = loop {
            if let Some(known) = self.values[at.index()] {
                break known;
            }
            let node = trie.nodes[at.index()];
            self.path.push((at, node.symbol));
            at = node.parent;
        };
        while let Some((prefix, symbol)) = self.path.pop() {
            value = step(value, symbol)?;
            self.values[prefix.index()] = Some(value);
        }
        Ok(value)
    }
}
