//! Probabilities of traces, in log space.

use crate::{Outcome, Pdfa, StateId, Symbol};

/// One step of a trace, and how likely it was.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Step {
    /// The number of symbols before it.
    pub position: usize,
    /// What happened.
    pub outcome: Outcome,
    /// The natural logarithm of its probability, given the steps before it.
    pub log_probability: f64,
}

/// How likely a trace is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct TraceScore {
    /// The natural logarithm of the trace's probability: `-inf` if it is impossible.
    pub log_probability: f64,
    /// The least likely step. Of equals, the first.
    pub worst: Step,
}

impl TraceScore {
    /// Adds up the log-probabilities of a trace's steps, which come in order with the stop last.
    /// They may end early, at an impossible step.
    #[inline]
    pub fn from_steps(trace: &[Symbol], steps: impl IntoIterator<Item = f64>) -> Self {
        let (mut total, mut worst, mut position) = (0.0, 0.0, 0);
        for (at, step) in steps.into_iter().enumerate() {
            total += step;
            position = if step < worst { at } else { position };
            worst = if step < worst { step } else { worst };
        }
        let outcome = trace.get(position).map_or(Outcome::Stop, |&symbol| Outcome::Symbol(symbol));
        Self { log_probability: total, worst: Step { position, outcome, log_probability: worst } }
    }
}

/// A log-probability, and the state that follows.
type Move = (f64, StateId);

const IMPOSSIBLE: Move = (f64::NEG_INFINITY, StateId::new(0));

/// A model with its logarithms worked out, to score many traces.
///
/// A symbol past the end of the model's alphabet is impossible, so traces may be read into a copy
/// of that alphabet which grows as unknown names come.
#[derive(Clone, Debug)]
pub struct Scorer<'a> {
    model: &'a Pdfa,
    log_stops: Vec<f64>,
    table: Table,
}

#[derive(Clone, Debug)]
enum Table {
    /// A move for every state and symbol. Each step waits for the last one's target, so the
    /// targets stand apart, where more of them stay in the cache.
    Dense { logs: Vec<f64>, targets: Vec<StateId> },
    /// Logarithms beside the model's own edges and back-offs.
    Sparse { log_edges: Vec<f64>, log_weights: Vec<f64> },
}

impl<'a> Scorer<'a> {
    /// Prepares the tables, in time and memory linear in the model's size.
    pub fn new(model: &'a Pdfa) -> Self {
        let width = model.alphabet().len();
        let log_weight = |state| model.backoff(state).map_or(0.0, |backoff| backoff.weight.ln());
        let cells = model.state_count().saturating_mul(width);
        let table = if cells <= (16 * model.edges.len()).max(1 << 16) {
            let mut moves = vec![IMPOSSIBLE; cells];
            for state in model.parents_first() {
                let start = state.index() * width;
                if let Some(backoff) = model.backoff(state) {
                    let (from, shift) = (backoff.target.index() * width, log_weight(state));
                    moves.copy_within(from..from + width, start);
                    moves[start..start + width].iter_mut().for_each(|cell| cell.0 += shift);
                }
                for edge in model.edges(state) {
                    moves[start + edge.symbol.index()] = (edge.probability.ln(), edge.target);
                }
            }
            let (logs, targets) = moves.into_iter().unzip();
            Table::Dense { logs, targets }
        } else {
            let log_edges = model.edges.iter().map(|edge| edge.probability.ln()).collect();
            Table::Sparse { log_edges, log_weights: model.states().map(log_weight).collect() }
        };
        Self { model, log_stops: model.stops.iter().map(|stop| stop.ln()).collect(), table }
    }

    #[inline(always)]
    fn take(&self, state: StateId, symbol: Symbol) -> Move {
        let width = self.model.alphabet().len();
        match &self.table {
            _ if symbol.index() >= width => IMPOSSIBLE,
            Table::Dense { logs, targets } => {
                let cell = state.index() * width + symbol.index();
                (logs[cell], targets[cell])
            }
            Table::Sparse { log_edges, log_weights } => {
                self.search(log_edges, log_weights, state, symbol)
            }
        }
    }

    /// Kept out of line, so that the dense loop stays small.
    #[inline(never)]
    fn search(
        &self,
        log_edges: &[f64],
        log_weights: &[f64],
        mut state: StateId,
        symbol: Symbol,
    ) -> Move {
        let mut shift = 0.0;
        loop {
            let edges = self.model.edges(state);
            if let Ok(at) = edges.binary_search_by_key(&symbol, |edge| edge.symbol) {
                let log = log_edges[self.model.row_starts[state.index()] + at];
                return (shift + log, edges[at].target);
            }
            let Some(backoff) = self.model.backoff(state) else { return IMPOSSIBLE };
            shift += log_weights[state.index()];
            state = backoff.target;
        }
    }

    /// The log-probability of each symbol in turn, and then of stopping. Those after the first
    /// `-inf` mean nothing.
    #[inline]
    pub fn steps(&self, trace: &[Symbol]) -> impl Iterator<Item = f64> {
        Steps { scorer: self, state: self.model.initial(), rest: Some(trace) }
    }

    /// The natural logarithm of a whole trace's probability.
    pub fn log_probability(&self, trace: &[Symbol]) -> f64 {
        self.steps(trace).sum()
    }

    /// A trace's log-probability and its least likely step.
    pub fn score(&self, trace: &[Symbol]) -> TraceScore {
        TraceScore::from_steps(trace, self.steps(trace))
    }
}

/// The iterator of [`Scorer::steps`]. An adapter's `next` would not be inlined, and a call for each
/// step costs more than the step.
struct Steps<'s, 't> {
    scorer: &'s Scorer<'s>,
    state: StateId,
    /// The symbols still to be taken, or `None` after the stop.
    rest: Option<&'t [Symbol]>,
}

impl Iterator for Steps<'_, '_> {
    type Item = f64;

    #[inline(always)]
    fn next(&mut self) -> Option<f64> {
        let Some((&symbol, rest)) = self.rest.take()?.split_first() else {
            return Some(self.scorer.log_stops[self.state.index()]);
        };
        let (log_probability, target) = self.scorer.take(self.state, symbol);
        (self.state, self.rest) = (target, Some(rest));
        Some(log_probability)
    }
}
