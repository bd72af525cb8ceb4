//! Sources of random traces, and the queries that can be simulated with one.

use hashbrown::HashMap;
use pdfa_core::{Alphabet, Pdfa, Random, Sampler, Symbol, TransitionGraph, seeded};

use crate::sq::{DiffOracle, DiffQuery, Event, OracleError, SampleOracle, StatisticalOracle};

/// A [`ModelSampler`] fails on a draw that is longer than this.
const MAX_LENGTH: usize = 10_000_000;

/// Draws independent traces from one distribution.
pub trait SamplingOracle {
    /// The symbols of the traces.
    fn alphabet(&self) -> &Alphabet;

    /// Replaces `trace` with a new, whole trace.
    fn draw(&mut self, trace: &mut Vec<Symbol>) -> Result<(), OracleError>;
}

/// Draws from a model. A draw that has not stopped after 10 million symbols is an error.
#[derive(Clone, Debug)]
pub struct ModelSampler<'a> {
    alphabet: &'a Alphabet,
    sampler: Sampler<'a>,
    random: Random,
}

impl<'a> ModelSampler<'a> {
    /// The same seed gives the same traces.
    pub fn new(model: &'a Pdfa, seed: u64) -> Self {
        Self { alphabet: model.alphabet(), sampler: Sampler::new(model), random: seeded(seed) }
    }
}

impl SamplingOracle for ModelSampler<'_> {
    fn alphabet(&self) -> &Alphabet {
        self.alphabet
    }

    fn draw(&mut self, trace: &mut Vec<Symbol>) -> Result<(), OracleError> {
        self.sampler.draw(&mut self.random, MAX_LENGTH, trace).map_err(OracleError::failed)
    }
}

/// A [`SampleOracle`] that draws more traces whenever a query needs them, up to a limit. With
/// probability 1 − δ, all its answers keep the contract.
#[derive(Clone, Debug)]
pub struct SimulatedOracle<S> {
    source: S,
    limit: u64,
    delta: f64,
    drawn: HashMap<Vec<Symbol>, u64>,
    current: SampleOracle,
}

impl<S: SamplingOracle> SimulatedOracle<S> {
    /// Draws at most `limit` traces in all. Panics unless `delta` is between 0 and 1.
    pub fn new(source: S, limit: u64, delta: f64) -> Self {
        assert!(0.0 < delta && delta < 1.0, "δ must be between 0 and 1, not {delta}");
        // The sample's size is a power of two or the limit, and each such size gets a share of δ.
        let delta = delta / f64::from(limit.max(1).ilog2() + 2);
        let current = SampleOracle::from_counts(source.alphabet(), std::iter::empty(), delta);
        Self { source, limit, delta, drawn: HashMap::new(), current }
    }

    /// The number of traces drawn so far.
    pub fn size(&self) -> u64 {
        self.drawn.values().sum()
    }

    fn answer<T>(
        &mut self,
        ask: impl Fn(&mut SampleOracle) -> Result<T, OracleError>,
    ) -> Result<T, OracleError> {
        loop {
            match ask(&mut self.current) {
                Err(OracleError::TooFewTraces { needed, .. }) if needed > self.limit as f64 => {
                    return Err(OracleError::TooFewTraces { needed, available: self.limit });
                }
                Err(OracleError::TooFewTraces { needed, .. }) => {
                    let size = (needed as u64).checked_next_power_of_two().unwrap_or(u64::MAX);
                    self.grow(size.min(self.limit))?;
                }
                answer => return answer,
            }
        }
    }

    fn grow(&mut self, size: u64) -> Result<(), OracleError> {
        let mut trace = Vec::new();
        for _ in self.size()..size {
            self.source.draw(&mut trace)?;
            *self.drawn.entry_ref(&trace[..]).or_default() += 1;
        }
        let traces = self.drawn.iter().map(|(trace, &count)| (&trace[..], count));
        self.current = SampleOracle::from_counts(self.source.alphabet(), traces, self.delta);
        Ok(())
    }
}

impl<S: SamplingOracle> StatisticalOracle for SimulatedOracle<S> {
    fn alphabet(&self) -> &Alphabet {
        self.source.alphabet()
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        self.answer(|oracle| oracle.probabilities(graph, events, tolerance))
    }
}

impl<S: SamplingOracle> DiffOracle for SimulatedOracle<S> {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        self.answer(|oracle| oracle.diff(graph, query))
    }
}
