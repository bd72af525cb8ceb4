//! The published way to weigh and judge candidates.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use pdfa_core::internal::Priority;
use pdfa_core::{StateId, TransitionGraph};
use pdfa_oracles::sq::{DiffOracle, DiffQuery, Event, Prefixes, StatisticalOracle};

use super::{LearnError, Thresholds, ask};
use crate::merging::{Candidate, Decision, Rule};

pub(super) struct PublishedRule<'a, O> {
    oracle: &'a mut O,
    thresholds: Thresholds,
    max_states: usize,
    /// Open candidates by their weights.
    weighed: BinaryHeap<(Priority, Reverse<Candidate>)>,
    /// The other open candidates. Only a merge changes a candidate's strings, so only then is one
    /// weighed again.
    unweighed: Vec<Candidate>,
}

impl<'a, O: StatisticalOracle> PublishedRule<'a, O> {
    pub fn new(oracle: &'a mut O, thresholds: Thresholds, max_states: usize) -> Self {
        let (weighed, unweighed) = Default::default();
        let mut rule = Self { oracle, thresholds, max_states, weighed, unweighed };
        rule.open(TransitionGraph::INITIAL);
        rule
    }

    fn open(&mut self, source: StateId) {
        self.unweighed
            .extend(self.oracle.alphabet().symbols().map(|symbol| Candidate { source, symbol }));
    }
}

fn strings(candidate: Candidate) -> Prefixes {
    Prefixes::Leaving(candidate.source, candidate.symbol)
}

impl<O: StatisticalOracle + DiffOracle> Rule for PublishedRule<'_, O> {
    type Error = LearnError;

    fn heaviest(&mut self, graph: &TransitionGraph) -> Result<Option<Candidate>, LearnError> {
        if !self.unweighed.is_empty() {
            let events: Vec<_> =
                self.unweighed.iter().map(|&open| Event::StartsWith(strings(open))).collect();
            let weights = ask(self.oracle, graph, &events, self.thresholds.beta / 2.0)?;
            let weights = weights.into_iter().map(|weight| Priority(weight.max(0.0).abs()));
            self.weighed.extend(weights.zip(self.unweighed.drain(..).map(Reverse)));
        }
        Ok(self.weighed.pop().map(|(_, Reverse(candidate))| candidate))
    }

    fn decide(
        &mut self,
        graph: &TransitionGraph,
        candidate: Candidate,
    ) -> Result<Decision, LearnError> {
        let Thresholds { alpha, beta, .. } = self.thresholds;
        for safe in graph.states() {
            let sets = [strings(candidate), Prefixes::Reaching(safe)];
            match self.oracle.diff(graph, DiffQuery { sets, tolerance: alpha, threshold: beta })? {
                None => return Ok(Decision::Drop),
                Some(distance) if !distance.is_finite() => return Err(LearnError::MalformedAnswer),
                Some(distance) if distance < alpha => return Ok(Decision::Merge(safe)),
                Some(_) => {}
            }
        }
        if graph.state_count() >= self.max_states {
            return Err(LearnError::TooManyStates(self.max_states));
        }
        Ok(Decision::Promote)
    }

    fn record(
        &mut self,
        graph: &TransitionGraph,
        _: Candidate,
        decision: Decision,
    ) -> Result<(), LearnError> {
        match decision {
            Decision::Drop => {}
            Decision::Merge(_) => {
                self.unweighed.extend(self.weighed.drain().map(|entry| entry.1.0))
            }
            Decision::Promote => self.open(StateId::new(graph.state_count() - 1)),
        }
        Ok(())
    }
}
