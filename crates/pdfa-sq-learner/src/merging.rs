//! The safe/candidate loop, which every rule shares.
//!
//! The *safe* nodes are the states of a [`TransitionGraph`]. A *candidate* is an edge out of a
//! safe whose target is undecided. A [`Rule`] keeps the evidence about both.

use pdfa_core::job::checkpoint;
use pdfa_core::{StateId, Symbol, TransitionGraph};

/// An undecided edge out of a safe.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Candidate {
    /// The safe that it leaves.
    pub source: StateId,
    /// The symbol on it.
    pub symbol: Symbol,
}

/// What becomes of a candidate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// It is too rare to judge, and gets no edge.
    Drop,
    /// It is this safe.
    Merge(StateId),
    /// It is a new safe.
    Promote,
}

/// How candidates are weighed and judged. A rule starts with the initial safe's candidates open.
pub trait Rule {
    /// What can go wrong.
    type Error;

    /// Takes the heaviest open candidate, or gives `None` when none remain.
    fn heaviest(&mut self, graph: &TransitionGraph) -> Result<Option<Candidate>, Self::Error>;

    /// Compares the candidate with the safes.
    fn decide(
        &mut self,
        graph: &TransitionGraph,
        candidate: Candidate,
    ) -> Result<Decision, Self::Error>;

    /// Takes note of a decision, which `graph` shows already. After a promotion, this opens the
    /// new safe's candidates.
    fn record(
        &mut self,
        graph: &TransitionGraph,
        candidate: Candidate,
        decision: Decision,
    ) -> Result<(), Self::Error>;
}

/// Decides candidates, heaviest first, until none remain.
pub fn grow<R: Rule>(rule: &mut R) -> Result<TransitionGraph, R::Error> {
    let mut graph = TransitionGraph::default();
    while let Some(candidate) = rule.heaviest(&graph)? {
        checkpoint();
        let decision = rule.decide(&graph, candidate)?;
        let target = match decision {
            Decision::Drop => None,
            Decision::Merge(safe) => Some(safe),
            Decision::Promote => Some(graph.add_state()),
        };
        if let Some(target) = target {
            graph.add_edge(candidate.source, candidate.symbol, target);
        }
        rule.record(&graph, candidate, decision)?;
    }
    Ok(graph)
}
