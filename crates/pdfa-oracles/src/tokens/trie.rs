//! The trie of token sequences.

use hashbrown::HashMap;

use super::TokenId;

/// A sequence of tokens. It is greater than each of its prefixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct NodeId(u32);

impl NodeId {
    /// The empty sequence.
    pub const ROOT: Self = Self(0);

    pub fn index(self) -> usize {
        self.0 as usize
    }
}

struct Node {
    parent: NodeId,
    token: TokenId,
    depth: u32,
}

/// Every token sequence that has been asked about, with common prefixes shared.
pub(crate) struct TokenTrie {
    nodes: Vec<Node>,
    children: HashMap<(NodeId, TokenId), NodeId>,
}

impl TokenTrie {
    pub fn new() -> Self {
        let root = Node { parent: NodeId::ROOT, token: 0, depth: 0 };
        Self { nodes: vec![root], children: HashMap::new() }
    }

    pub fn len(&self) -> usize {
        self.nodes.len()
    }

    /// The sequence of `node` followed by `tokens`.
    pub fn extend(&mut self, node: NodeId, tokens: &[TokenId]) -> NodeId {
        tokens.iter().fold(node, |parent, &token| {
            *self.children.entry((parent, token)).or_insert_with(|| {
                let id = u32::try_from(self.nodes.len()).expect("fewer than 2^32 tokens");
                let depth = self.nodes[parent.index()].depth + 1;
                self.nodes.push(Node { parent, token, depth });
                NodeId(id)
            })
        })
    }

    pub fn last_token(&self, node: NodeId) -> TokenId {
        self.nodes[node.index()].token
    }

    /// The number of tokens in the sequence.
    pub fn depth(&self, node: NodeId) -> usize {
        self.nodes[node.index()].depth as usize
    }

    /// The sequence's tokens.
    pub fn tokens(&self, node: NodeId) -> Vec<TokenId> {
        let mut tokens: Vec<_> = self.ancestry(node).map(|node| self.last_token(node)).collect();
        tokens.reverse();
        tokens
    }

    /// The non-empty prefixes of `node`, from itself to the shortest.
    pub fn ancestry(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |node| Some(self.nodes[node.index()].parent))
            .take(self.depth(node))
    }
}
