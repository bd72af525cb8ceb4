//! Counting and recording an oracle's queries.

use pdfa_core::{Alphabet, TransitionGraph};

use super::{DiffOracle, DiffQuery, Event, OracleError, StatisticalOracle};

/// A query and its answer.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Exchange {
    /// A statistical query.
    Statistical {
        /// What was asked about.
        event: Event,
        /// How far off the answer could be.
        tolerance: f64,
        /// The estimate.
        answer: f64,
    },
    /// An L∞ query.
    Diff {
        /// What was asked.
        query: DiffQuery,
        /// The estimate, or "?".
        answer: Option<f64>,
    },
}

/// Sees each answered query. [`QueryCounts`] counts them, and a `Vec<Exchange>` records them.
pub trait Observer {
    /// Takes note of a query about `graph`.
    fn observe(&mut self, graph: &TransitionGraph, exchange: Exchange);
}

impl Observer for Vec<Exchange> {
    fn observe(&mut self, _: &TransitionGraph, exchange: Exchange) {
        self.push(exchange);
    }
}

impl<F: FnMut(&TransitionGraph, Exchange)> Observer for F {
    #[inline]
    fn observe(&mut self, graph: &TransitionGraph, exchange: Exchange) {
        self(graph, exchange);
    }
}

/// How many queries there were, and how demanding. With none, a least value is infinite.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct QueryCounts {
    /// The number of statistical queries. Each event of a batch counts.
    pub statistical: u64,
    /// The number of L∞ queries.
    pub diff: u64,
    /// The least tolerance of a statistical query.
    pub least_statistical_tolerance: f64,
    /// The least tolerance of an L∞ query.
    pub least_diff_tolerance: f64,
    /// The least threshold of an L∞ query.
    pub least_threshold: f64,
}

impl Default for QueryCounts {
    fn default() -> Self {
        Self {
            statistical: 0,
            diff: 0,
            least_statistical_tolerance: f64::INFINITY,
            least_diff_tolerance: f64::INFINITY,
            least_threshold: f64::INFINITY,
        }
    }
}

impl Observer for QueryCounts {
    #[inline]
    fn observe(&mut self, _: &TransitionGraph, exchange: Exchange) {
        match exchange {
            Exchange::Statistical { tolerance, .. } => {
                self.statistical += 1;
                self.least_statistical_tolerance = self.least_statistical_tolerance.min(tolerance);
            }
            Exchange::Diff { query, .. } => {
                self.diff += 1;
                self.least_diff_tolerance = self.least_diff_tolerance.min(query.tolerance);
                self.least_threshold = self.least_threshold.min(query.threshold);
            }
        }
    }
}

/// An oracle that shows its exchanges to an [`Observer`].
#[derive(Clone, Debug)]
pub struct Observed<O, W> {
    /// What answers.
    pub oracle: O,
    /// What watches.
    pub observer: W,
}

impl<O> Observed<O, QueryCounts> {
    /// Counts an oracle's queries.
    pub fn counting(oracle: O) -> Self {
        Self { oracle, observer: QueryCounts::default() }
    }
}

impl<O> Observed<O, Vec<Exchange>> {
    /// Keeps an oracle's queries and answers.
    pub fn recording(oracle: O) -> Self {
        Self { oracle, observer: Vec::new() }
    }
}

impl<O: StatisticalOracle, W: Observer> StatisticalOracle for Observed<O, W> {
    fn alphabet(&self) -> &Alphabet {
        self.oracle.alphabet()
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        let answers = self.oracle.probabilities(graph, events, tolerance)?;
        for (&event, &answer) in events.iter().zip(&answers) {
            self.observer.observe(graph, Exchange::Statistical { event, tolerance, answer });
        }
        Ok(answers)
    }
}

impl<O: DiffOracle, W: Observer> DiffOracle for Observed<O, W> {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        let answer = self.oracle.diff(graph, query)?;
        self.observer.observe(graph, Exchange::Diff { query, answer });
        Ok(answer)
    }
}
