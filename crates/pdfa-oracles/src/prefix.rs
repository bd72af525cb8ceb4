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
    /// The first child, or the root if there is none. Most prefixes have no other, so most steps
    /// need no hashing.
    first_child: PrefixId,
}

/// A set of prefixes that only grows.
#[derive(Debug)]
pub struct PrefixTrie {
    serial: u64,
    nodes: Vec<Node>,
    later_children: HashMap<(PrefixId, Symbol), PrefixId>,
}

impl Default for PrefixTrie {
    /// The empty prefix alone.
    fn default() -> Self {
        static TRIES: AtomicU64 = AtomicU64::new(1);
        let root = Node {
            parent: Self::ROOT,
            symbol: Symbol::default(),
            length: 0,
            first_child: Self::ROOT,
        };
        let serial = TRIES.fetch_add(1, Ordering::Relaxed);
        Self { serial, nodes: vec![root], later_children: HashMap::new() }
    }
}

impl PrefixTrie {
    /// The empty prefix.
    pub const ROOT: PrefixId = PrefixId::new(0);

    /// The prefix with one more symbol, which is added if it is new.
    #[inline]
    pub fn child(&mut self, parent: PrefixId, symbol: Symbol) -> PrefixId {
        let unused = PrefixId::new(self.nodes.len());
        let Node { first_child, length, .. } = self.nodes[parent.index()];
        if first_child == Self::ROOT {
            self.nodes[parent.index()].first_child = unused;
        } else if self.nodes[first_child.index()].symbol == symbol {
            return first_child;
        } else {
            let child = *self.later_children.entry((parent, symbol)).or_insert(unused);
            if child != unused {
                return child;
            }
        }
        self.nodes.push(Node { parent, symbol, length: length + 1, first_child: Self::ROOT });
        unused
    }

    /// The prefix with one more symbol, if it is there.
    pub fn find_child(&self, parent: PrefixId, symbol: Symbol) -> Option<PrefixId> {
        let first = self.nodes[parent.index()].first_child;
        if self.split_last(first)?.1 == symbol {
            return Some(first);
        }
        self.later_children.get(&(parent, symbol)).copied()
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
        let steps = std::iter::successors(self.split_last(prefix), |step| self.split_last(step.0));
        let mut symbols: Vec<_> = steps.map(|step| step.1).collect();
        symbols.reverse();
        symbols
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
