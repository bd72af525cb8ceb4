//! Sharing a budget among the phases of a run: learning, closing, measuring and writing.

use std::time::{Duration, Instant};

use pdfa_core::Pdfa;
use pdfa_core::job::{Budget, Progress, Run};

use crate::algorithm::sift::Sifter;
use crate::{Extraction, Learner, Status};

/// The most of the time that goes on learning.
const LEARNING_SHARE: f64 = 0.8;
/// The time kept back for each edge and each state, to close the run and to write its result.
/// These are a little more than two slow cores take.
const CLOSING: [Duration; 2] = [Duration::from_nanos(600), Duration::from_micros(5)];
const WRITING: [Duration; 2] = [Duration::from_nanos(300), Duration::from_micros(2)];
/// The least that measuring gets, however late it is.
const LEAST_MEASURING_TIME: Duration = Duration::from_millis(200);
const LEAST_MEASURING_QUERIES: usize = 200;
/// A conditioned run with no budget of the user's has *settled*, and ends, once its open edges have
/// less than this share of the probability of the finished texts.
const SETTLED_SHARE: f64 = 1e-3;
/// The number of queries at which that is first looked at.
const FIRST_LOOK: usize = 1_000;

fn cost([per_edge, per_state]: [Duration; 2], edges: usize, states: usize) -> Duration {
    per_edge.mul_f64(edges as f64) + per_state.mul_f64(states as f64)
}

/// A run's budget, and when it began to learn.
pub(super) struct Schedule {
    budget: Budget,
    start: Instant,
    /// The number of queries at which to look next whether the run has settled.
    next_look: Option<usize>,
}

impl Schedule {
    pub fn new(budget: Budget, may_settle: bool) -> Self {
        Self { budget, start: Instant::now(), next_look: may_settle.then_some(FIRST_LOOK) }
    }

    /// The budget of a learner whose hypothesis has this size.
    pub fn learning(&self, edges: usize, states: usize) -> Budget {
        let deadline = self.budget.deadline.map(|end| {
            let span = end.saturating_duration_since(self.start);
            let kept_back = cost(CLOSING, edges, states) + cost(WRITING, edges, states);
            self.start + span.mul_f64(LEARNING_SHARE).min(span.saturating_sub(kept_back))
        });
        Budget { deadline, ..self.budget.clone() }
    }

    /// Brings a learner's budget up to date between its steps, and reports its progress.
    pub fn update(&mut self, learner: &mut Learner<'_>) {
        let sifter = &mut learner.sifter;
        let queries = sifter.teacher.cache.queries();
        if self.next_look.is_some_and(|due| queries >= due) {
            self.next_look = Some(queries + queries / 8);
            if has_settled(sifter) {
                self.budget.queries = Some(queries);
            }
        }
        let (done, total) = (queries as u64, self.budget.queries.map(|most| most as u64));
        let cache = &mut sifter.teacher.cache;
        cache.set_budget(self.learning(sifter.edges.len(), sifter.states.len()));
        cache.run.report(Progress { stage: "extracting", done, total, unit: "queries" });
    }

    /// The run that measures a result. After a cancellation it has only the answers so far to go by.
    pub fn measuring(&self, run: &Run, model: &Pdfa) -> Run {
        let now = Instant::now();
        let writing = cost(WRITING, model.transition_count(), model.state_count());
        let left = self.budget.deadline.map(|end| end.saturating_duration_since(now + writing));
        let deadline = left.map(|time| now + time.max(LEAST_MEASURING_TIME));
        run.clone().with_budget(Budget { deadline, ..Budget::default() })
    }
}

fn has_settled(sifter: &Sifter<'_>) -> bool {
    let ending_at = |state| {
        let stop = sifter.distribution(state).map_or(0.0, |next| next.stop());
        let known = sifter.teacher.cache.mass(sifter.hypothesis.access(state)).known;
        sifter.states[state.index()].log_probability.exp() * known * stop
    };
    let finished: f64 = sifter.hypothesis.states().map(ending_at).sum();
    let open = sifter.frontier.total_probability();
    open.is_some_and(|open| 0.0 < open && open < SETTLED_SHARE * finished)
}

/// The queries for measuring: as many as for learning, or a tenth if a budget ran out.
pub(super) fn measuring_queries(extraction: &Extraction) -> usize {
    let share = if matches!(extraction.status, Status::Budget(_)) { 10 } else { 1 };
    (extraction.statistics.queries / share).max(LEAST_MEASURING_QUERIES)
}
