//! The safe/candidate loop's rule for a finite sample.
//!
//! Each trace runs through the decided edges and waits at the first candidate that it meets. The
//! traces that wait at a candidate are its evidence. A decision moves them on, so all the moving
//! together is linear in the corpus.

use std::collections::BinaryHeap;
use std::convert::Infallible;

use pdfa_core::{StateId, Symbol, TransitionGraph};

use super::corpus::Corpus;
use super::futures::Futures;
use super::judge::{Bar, Evidence, Judge};
use super::pairs::PairIds;
use super::skeleton::Skeleton;
use crate::merging::{self, Candidate, Decision, Rule};

/// A trace, part of the way through.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    rest: &'a [Symbol],
    position: u32,
    weight: f32,
}

/// An edge that some trace has come to.
struct Waiting<'a> {
    candidate: Candidate,
    cursors: Vec<Cursor<'a>>,
    weight: f64,
    /// Whether traces have come since it was last queued.
    has_grown: bool,
}

const UNDECIDED: u32 = u32::MAX;

struct EvidenceRule<'a> {
    futures: &'a Futures,
    judge: Judge<'a>,
    evidence: Evidence<'a>,
    ids: PairIds,
    targets: Vec<u32>,
    waiting: Vec<Waiting<'a>>,
    /// Weights and edges. An edge may be here with its earlier weights too.
    queue: BinaryHeap<(u64, u32)>,
    grown: Vec<u32>,
}

/// Runs the loop on a corpus.
pub(super) fn grow(corpus: Corpus<'_>, futures: &Futures, bar: Bar) -> Skeleton {
    let mut rule = EvidenceRule {
        futures,
        judge: Judge::new(futures, corpus.symbols(), bar),
        evidence: Evidence::new(futures),
        ids: PairIds::new(corpus.symbols()),
        targets: Vec::new(),
        waiting: Vec::new(),
        queue: BinaryHeap::new(),
        grown: Vec::new(),
    };
    let initial = rule.judge.add_state();
    let cursors = corpus.traces().map(|trace| Cursor {
        rest: trace.symbols,
        position: trace.start as u32,
        weight: trace.weight as f32,
    });
    rule.move_on(initial, cursors);
    let Ok(graph) = merging::grow(&mut rule);
    let origins = (0..graph.state_count() as u32).collect();
    Skeleton::new(rule.ids, rule.targets, origins, rule.judge.usual_targets())
}

impl<'a> EvidenceRule<'a> {
    fn edge(&self, candidate: Candidate) -> usize {
        let edge = self.ids.get(candidate.source.index(), candidate.symbol.index());
        edge.expect("the loop hands back the candidates that it was given")
    }

    fn move_on(&mut self, state: usize, cursors: impl IntoIterator<Item = Cursor<'a>>) {
        cursors.into_iter().for_each(|cursor| self.run(state, cursor));
        for edge in self.grown.drain(..) {
            let waiting = &mut self.waiting[edge as usize];
            waiting.has_grown = false;
            self.queue.push((waiting.weight as u64, edge));
        }
    }

    /// Takes a trace to its end or to its next candidate, as evidence for each safe on the way.
    #[inline]
    fn run(&mut self, mut state: usize, mut cursor: Cursor<'a>) {
        let weight = f64::from(cursor.weight);
        loop {
            self.judge.observe(state, self.futures.at[cursor.position as usize], weight);
            let Some((&symbol, rest)) = cursor.rest.split_first() else { return };
            cursor = Cursor { rest, position: cursor.position + 1, ..cursor };
            let edge = self.ids.intern(state, symbol.index(), || {
                let candidate = Candidate { source: StateId::new(state), symbol };
                let cursors = Vec::new();
                self.waiting.push(Waiting { candidate, cursors, weight: 0.0, has_grown: false });
                self.targets.push(UNDECIDED);
            });
            if self.targets[edge] == UNDECIDED {
                let waiting = &mut self.waiting[edge];
                waiting.cursors.push(cursor);
                waiting.weight += weight;
                if !std::mem::replace(&mut waiting.has_grown, true) {
                    self.grown.push(edge as u32);
                }
                return;
            }
            state = self.targets[edge] as usize;
        }
    }
}

impl Rule for EvidenceRule<'_> {
    type Error = Infallible;

    fn heaviest(&mut self, _: &TransitionGraph) -> Result<Option<Candidate>, Infallible> {
        let mut edges = std::iter::from_fn(|| self.queue.pop()).map(|(_, edge)| edge as usize);
        let open = edges.find(|&edge| self.targets[edge] == UNDECIDED);
        Ok(open.map(|edge| self.waiting[edge].candidate))
    }

    /// Never drops: a candidate too light to judge goes to its likeliest safe.
    fn decide(
        &mut self,
        _: &TransitionGraph,
        candidate: Candidate,
    ) -> Result<Decision, Infallible> {
        let cursors = self.waiting[self.edge(candidate)].cursors.iter();
        let leaves = &self.futures.at;
        self.evidence
            .gather(cursors.map(|cursor| (leaves[cursor.position as usize], cursor.weight)));
        let target = self.judge.target(candidate.symbol.index(), &self.evidence, None);
        Ok(target.map_or(Decision::Promote, |safe| Decision::Merge(StateId::new(safe))))
    }

    fn record(
        &mut self,
        _: &TransitionGraph,
        candidate: Candidate,
        decision: Decision,
    ) -> Result<(), Infallible> {
        let target = match decision {
            Decision::Merge(safe) => safe.index(),
            Decision::Promote => self.judge.add_state(),
            Decision::Drop => unreachable!("this rule drops nothing"),
        };
        let edge = self.edge(candidate);
        self.targets[edge] = target as u32;
        self.judge.count_edge(candidate.symbol.index(), target, 1.0);
        let cursors = std::mem::take(&mut self.waiting[edge].cursors);
        self.move_on(target, cursors);
        Ok(())
    }
}
