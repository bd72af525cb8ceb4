//! Answers that are as wrong as the contract allows, to show that a learner needs no more.

use pdfa_core::{Alphabet, Random, TransitionGraph, seeded};
use rand::RngExt;

use crate::sq::{DiffOracle, DiffQuery, Event, ExactOracle, OracleError, StatisticalOracle};

/// A distance must be off by less than its tolerance. This share of it is left for the search.
const HELD_BACK: f64 = 1e-3;

/// Which way an [`ErringOracle`] errs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Errors {
    /// Everything is too high, and "?" is said only below β.
    High,
    /// Everything is too low, and "?" is said up to 3β.
    Low,
    /// The likelier events of a batch are too low and the others too high, a distance errs toward
    /// α, where a learner's decision turns, and "?" is said up to 3β.
    Adverse,
    /// Each direction is random, and so is the point between β and 3β below which "?" is said.
    Seeded(u64),
}

/// An exact oracle whose probabilities are off by their whole tolerance, and whose distances are
/// off by 99.9% of theirs.
#[derive(Clone, Debug)]
pub struct ErringOracle {
    exact: ExactOracle,
    errors: Errors,
    random: Random,
}

impl ErringOracle {
    /// Makes an exact oracle err.
    pub fn new(exact: ExactOracle, errors: Errors) -> Self {
        let seed = if let Errors::Seeded(seed) = errors { seed } else { 0 };
        Self { exact, errors, random: seeded(seed) }
    }

    /// `value`, off by `error`. An adverse error is toward `pivot`.
    fn distort(&mut self, value: f64, error: f64, pivot: f64) -> f64 {
        let high = match self.errors {
            Errors::High => true,
            Errors::Low => false,
            Errors::Adverse => value < pivot,
            Errors::Seeded(_) => self.random.random(),
        };
        if high { value + error } else { value - error }
    }
}

impl StatisticalOracle for ErringOracle {
    fn alphabet(&self) -> &Alphabet {
        self.exact.alphabet()
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        let answers = self.exact.probabilities(graph, events, tolerance)?;
        let mean = answers.iter().sum::<f64>() / answers.len() as f64;
        Ok(answers.into_iter().map(|answer| self.distort(answer, tolerance, mean)).collect())
    }
}

impl DiffOracle for ErringOracle {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        let factor = match self.errors {
            Errors::High => 1.0,
            Errors::Low | Errors::Adverse => 3.0,
            Errors::Seeded(_) => self.random.random_range(1.0..=3.0),
        };
        let (threshold, tolerance) = (factor * query.threshold, HELD_BACK * query.tolerance);
        let distance = self.exact.diff(graph, DiffQuery { threshold, tolerance, ..query })?;
        Ok(distance.map(|exact| self.distort(exact, query.tolerance - tolerance, query.tolerance)))
    }
}
