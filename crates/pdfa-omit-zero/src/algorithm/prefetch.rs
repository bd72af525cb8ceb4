//! Reading ahead what a batch of sifts or splits will need. This changes no result.
//!
//! A large run spends most of its time waiting for memory, one pointer after another. These loops
//! take each step for a whole batch before the next, so that the processor's cache misses overlap.

use std::hint::black_box;

use pdfa_oracles::PrefixTrie;
use pdfa_oracles::equivalence::EdgeId;
use pdfa_oracles::guide::GuideState;
use pdfa_oracles::language_model::PrefixId;

use super::counterexample::Split;
use super::sift::Sifter;
use super::tree::Content;

/// How far to read up the tree from a leaf, and along the list of the edges into it.
const LINKS: usize = 10;

impl Sifter<'_> {
    /// Reads the way to each edge's next probe. Gives those probes, with the empty string for any
    /// that has not been made.
    pub(super) fn prefetch_probes(&self, batch: &[EdgeId]) -> Vec<PrefixId> {
        let way = |&edge: &EdgeId| {
            let notes = &self.edges[edge.index()];
            match (self.string(edge), self.tree.content(notes.node)) {
                (Some(string), Content::Inner(test)) => (string, self.tree.suffixes.symbols(test)),
                _ => (self.hypothesis.access(notes.source), vec![self.hypothesis.symbol(edge)]),
            }
        };
        let ways: Vec<_> = batch.iter().map(way).collect();
        let trie = self.teacher.cache.trie();
        trie.prefetch(ways.iter().map(|way| (way.0, &way.1[..])));
        let end = |(start, symbols): (_, Vec<_>)| {
            symbols.into_iter().try_fold(start, |at, symbol| trie.find_child(at, symbol))
        };
        ways.into_iter().map(|way| end(way).unwrap_or(PrefixTrie::ROOT)).collect()
    }

    /// Reads the arcs that these probes' classes pick, and what lies behind them.
    pub(super) fn prefetch_arcs(&mut self, batch: &[EdgeId], probes: &[PrefixId]) {
        let made = batch.iter().zip(probes).filter(|pair| *pair.1 != PrefixTrie::ROOT);
        let arc = |(edge, &probe): (&EdgeId, _)| {
            Some((self.edges[edge.index()].node, self.teacher.class(probe)?))
        };
        let arcs: Vec<_> = made.filter_map(arc).collect();
        let child = |&(node, class): &_| self.tree.child(node, (class, GuideState::START));
        let children: Vec<_> = arcs.iter().filter_map(child).collect();
        for child in children {
            black_box(self.states[self.tree.owner(child).index()].incoming);
        }
    }

    /// Reads the tests above the leaves that are to be split, and the edges into them.
    pub(super) fn prefetch_splits(&self, batch: &[Split]) {
        let states = batch.iter().filter_map(|split| self.hypothesis.target(split.edge));
        let mut nodes: Vec<_> = states.clone().map(|state| self.tree.leaf(state)).collect();
        let mut edges: Vec<_> = states.filter_map(|at| self.states[at.index()].incoming).collect();
        for _ in 0..LINKS {
            nodes.iter_mut().for_each(|node| *node = self.tree.parent(*node));
            // The end of a list is read again, since a branch there would stall the reading.
            for edge in &mut edges {
                *edge = self.edges[edge.index()].next_incoming.unwrap_or(*edge);
            }
        }
        black_box((nodes, edges));
    }
}
