//! The safe/candidate loop's rule for a finite sample.
//!
//! Each trace runs through the decided edges and waits at the first candidate that it meets. The
//! traces that wait at a candidate are its evidence. A decision moves them on, so all the moving
//! together is linear in the corpus.

use std::collections::BinaryHeap;
use std::convert::Infallible;

use pdfa_core::{StateId, Symbol, TransitionGraph};

use super::evidence::Evidence;
use super::futures::Futures;
use super::replay::Replay;
use super::safes::Safes;
use crate::merging::{self, Candidate, Decision, Rule};
use crate::traces::corpus::Corpus;
use crate::traces::tables::{MoveId, PairIds};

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

struct EvidenceRule<'a> {
    futures: &'a Futures,
    safes: Safes<'a>,
    evidence: Evidence<'a>,
    ids: PairIds,
    /// `None` for a candidate.
    targets: Vec<Option<StateId>>,
    waiting: Vec<Waiting<'a>>,
    /// Weights and edges. An edge may be here with its earlier weights too.
    queue: BinaryHeap<(u64, MoveId)>,
    grown: Vec<MoveId>,
}

/// Runs the loop on a corpus.
pub fn merge<'a>(corpus: Corpus<'a>, futures: &Futures) -> Replay<'a> {
    let mut rule = EvidenceRule {
        futures,
        safes: Safes::new(futures, corpus.symbol_kinds()),
        evidence: Evidence::new(futures),
        ids: PairIds::new(corpus.symbol_kinds(), corpus.positions),
        targets: Vec::new(),
        waiting: Vec::new(),
        queue: BinaryHeap::new(),
        grown: Vec::new(),
    };
    let initial = rule.safes.add();
    let cursors = corpus.traces().map(|trace| Cursor {
        rest: trace.symbols,
        position: trace.start as u32,
        weight: trace.weight as f32,
    });
    rule.move_on(initial, cursors);
    let Ok(graph) = merging::grow(&mut rule);
    drop(rule);
    Replay::new(corpus, initial, |state, symbol| graph.target(state, symbol).unwrap_or(initial))
}

impl<'a> EvidenceRule<'a> {
    fn edge(&self, candidate: Candidate) -> MoveId {
        let edge = self.ids.get(candidate.source.index(), candidate.symbol.index());
        MoveId::new(edge.expect("the loop hands back the candidates that it was given"))
    }

    fn move_on(&mut self, state: StateId, cursors: impl IntoIterator<Item = Cursor<'a>>) {
        cursors.into_iter().for_each(|cursor| self.run(state, cursor));
        for edge in self.grown.drain(..) {
            let waiting = &mut self.waiting[edge];
            waiting.has_grown = false;
            self.queue.push((waiting.weight as u64, edge));
        }
        // Popping the outdated entries one by one would take longer than all the decisions.
        if self.queue.len() > 2 * self.waiting.len() {
            self.queue.retain(|&(weight, edge)| {
                self.targets[edge].is_none() && weight == self.waiting[edge].weight as u64
            });
        }
    }

    /// Takes a trace to its end or to its next candidate, as evidence for each safe on the way.
    #[inline]
    fn run(&mut self, mut state: StateId, mut cursor: Cursor<'a>) {
        let weight = f64::from(cursor.weight);
        loop {
            self.safes.observe(state, self.futures.at(cursor.position as usize), weight);
            let Some((&symbol, rest)) = cursor.rest.split_first() else { return };
            cursor = Cursor { rest, position: cursor.position + 1, ..cursor };
            let edge = MoveId::new(self.ids.intern(state.index(), symbol.index(), || {
                let (candidate, cursors) = (Candidate { source: state, symbol }, Vec::new());
                self.waiting.push(Waiting { candidate, cursors, weight: 0.0, has_grown: false });
                self.targets.push(None);
            }));
            let Some(target) = self.targets[edge] else {
                let waiting = &mut self.waiting[edge];
                waiting.cursors.push(cursor);
                waiting.weight += weight;
                if !std::mem::replace(&mut waiting.has_grown, true) {
                    self.grown.push(edge);
                }
                return;
            };
            state = target;
        }
    }
}

impl Rule for EvidenceRule<'_> {
    type Error = Infallible;

    fn heaviest(&mut self, _: &TransitionGraph) -> Result<Option<Candidate>, Infallible> {
        let mut edges = std::iter::from_fn(|| self.queue.pop()).map(|(_, edge)| edge);
        let open = edges.find(|&edge| self.targets[edge].is_none());
        Ok(open.map(|edge| self.waiting[edge].candidate))
    }

    /// Never drops: a candidate too light to judge goes to its likeliest safe.
    fn decide(
        &mut self,
        _: &TransitionGraph,
        candidate: Candidate,
    ) -> Result<Decision, Infallible> {
        let future = |cursor: &Cursor| (self.futures.at(cursor.position as usize), cursor.weight);
        self.evidence.gather(self.waiting[self.edge(candidate)].cursors.iter().map(future));
        let target = self.safes.target(candidate.symbol, &self.evidence, None);
        Ok(target.map_or(Decision::Promote, Decision::Merge))
    }

    fn record(
        &mut self,
        _: &TransitionGraph,
        candidate: Candidate,
        decision: Decision,
    ) -> Result<(), Infallible> {
        let target = match decision {
            Decision::Merge(safe) => safe,
            Decision::Promote => self.safes.add(),
            Decision::Drop => unreachable!("this rule drops nothing"),
        };
        let edge = self.edge(candidate);
        self.targets[edge] = Some(target);
        self.safes.count_edge(candidate.symbol, target, 1.0);
        let cursors = std::mem::take(&mut self.waiting[edge].cursors);
        self.move_on(target, cursors);
        Ok(())
    }
}
