//! The classification tree.
//!
//! An inner node holds a distinguishing string, its arcs hold classes, and a leaf holds a state.
//! Along every path, each prefix of a distinguishing string is tested before the string itself.
//! So a string that reaches a node is known to be defined up to the last symbol of the probe
//! there, and to have that symbol in its support: no probe is undefined, and each costs one query.

use hashbrown::{HashMap, HashSet};
use pdfa_core::{StateId, Symbol};
use pdfa_oracles::PrefixTrie;
use pdfa_oracles::equivalence::ClassId;
use pdfa_oracles::guide::GuideState;
use pdfa_oracles::language_model::PrefixId;

pdfa_core::define_id! {
    pub(crate) struct NodeId
}

/// What an arc holds. The guide's state counts at the root only.
pub(crate) type Label = (ClassId, GuideState);

#[derive(Clone, Copy, Debug)]
pub(crate) enum Content {
    Leaf(StateId),
    /// A distinguishing string, in the tree's own trie.
    Inner(PrefixId),
}

#[derive(Clone, Copy, Debug)]
struct Node {
    content: Content,
    parent: NodeId,
    /// The class on the arc from the parent.
    class: ClassId,
    /// The state whose leaf this is, or was before it was split.
    owner: StateId,
    /// Once it is split, the arc towards that state. Most inner nodes never get another.
    owners_arc: (ClassId, NodeId),
}

impl Node {
    fn leaf(parent: NodeId, class: ClassId, owner: StateId) -> Self {
        Self { content: Content::Leaf(owner), parent, class, owner, owners_arc: Default::default() }
    }
}

/// An inner node above a leaf, and the arc that leads towards that leaf.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Test {
    /// The distinguishing string.
    pub suffix: Vec<Symbol>,
    /// The class of the distribution after the leaf's access string and that string.
    pub class: ClassId,
}

/// The classification tree, which tells the hypothesis's states apart.
#[derive(Debug)]
pub struct Tree {
    nodes: Vec<Node>,
    /// The arcs that were added with a new state. With one for each state, the table stays small.
    other_arcs: HashMap<(NodeId, Label), NodeId>,
    leaves: Vec<NodeId>,
    pub(crate) suffixes: PrefixTrie,
}

impl Tree {
    pub(crate) const ROOT: NodeId = NodeId::new(0);

    pub(crate) fn new() -> Self {
        let root = Node::leaf(Self::ROOT, ClassId::NOTHING, StateId::new(0));
        Self {
            nodes: vec![Node { content: Content::Inner(PrefixTrie::ROOT), ..root }],
            other_arcs: HashMap::new(),
            leaves: Vec::new(),
            suffixes: PrefixTrie::default(),
        }
    }

    /// The tests from the root down to a state's leaf. The first has the empty string.
    pub fn path(&self, state: StateId) -> Vec<Test> {
        let test = |(suffix, class)| Test { suffix: self.suffixes.symbols(suffix), class };
        let mut path: Vec<Test> = self.tests_above(state).map(test).collect();
        path.reverse();
        path
    }

    fn tests_above(&self, state: StateId) -> impl Iterator<Item = (PrefixId, ClassId)> {
        let leaf = self.nodes[self.leaf(state).index()];
        let up = |node: &Node| (node.parent != Self::ROOT).then(|| self.nodes[node.parent.index()]);
        std::iter::successors(Some(leaf), up).filter_map(|node| match self.content(node.parent) {
            Content::Inner(suffix) => Some((suffix, node.class)),
            Content::Leaf(_) => None,
        })
    }

    pub(crate) fn leaf(&self, state: StateId) -> NodeId {
        self.leaves[state.index()]
    }

    /// The node above. The root is its own.
    pub(crate) fn parent(&self, node: NodeId) -> NodeId {
        self.nodes[node.index()].parent
    }

    #[inline]
    pub(crate) fn content(&self, node: NodeId) -> Content {
        self.nodes[node.index()].content
    }

    /// Where an arc leads from an inner node.
    #[inline]
    pub(crate) fn child(&self, node: NodeId, label: Label) -> Option<NodeId> {
        match self.nodes[node.index()].owners_arc {
            (class, child) if class == label.0 && node != Self::ROOT => Some(child),
            _ => self.other_arcs.get(&(node, label)).copied(),
        }
    }

    /// The state that a string belonged to when it had got as far as this node, which is not the root.
    pub(crate) fn owner(&self, node: NodeId) -> StateId {
        self.nodes[node.index()].owner
    }

    /// Adds the next state's leaf.
    pub(crate) fn add_leaf(&mut self, parent: NodeId, label: Label) -> NodeId {
        let leaf = NodeId::new(self.nodes.len());
        self.nodes.push(Node::leaf(parent, label.0, StateId::new(self.leaves.len())));
        self.other_arcs.insert((parent, label), leaf);
        self.leaves.push(leaf);
        leaf
    }

    /// Puts above a state's leaf the tests that it lacks for a string and its prefixes. The string
    /// comes with the state's class after each symbol.
    pub(crate) fn split(&mut self, state: StateId, string: &[(Symbol, ClassId)]) {
        let tested: HashSet<PrefixId> = self.tests_above(state).map(|test| test.0).collect();
        let mut suffix = PrefixTrie::ROOT;
        for &(symbol, class) in string {
            suffix = self.suffixes.child(suffix, symbol);
            if !tested.contains(&suffix) {
                let leaf = NodeId::new(self.nodes.len());
                let above = std::mem::replace(&mut self.leaves[state.index()], leaf);
                self.nodes[above.index()].content = Content::Inner(suffix);
                self.nodes[above.index()].owners_arc = (class, leaf);
                self.nodes.push(Node::leaf(above, class, state));
            }
        }
    }
}
