//! Answers by counting in a finite sample, and the tolerances that it can honour.

mod prefix_sets;
mod simulated;

use pdfa_core::{Alphabet, Sample, Symbol, TransitionGraph};

use self::prefix_sets::PrefixSets;
pub use self::simulated::{ModelSampler, SamplingOracle, SimulatedOracle};
use super::{DiffOracle, DiffQuery, Event, OracleError, StatisticalOracle};

/// Answers about the source of a sample of independent traces.
///
/// With probability 1 − δ over the sample, *all* its answers keep the contract, however each query
/// depends on the answers before it: δ is shared out over every possible graph, the smaller ones
/// getting more. A query that it cannot honour gets [`OracleError::TooFewTraces`].
#[derive(Clone, Debug)]
pub struct SampleOracle {
    alphabet: Alphabet,
    sets: PrefixSets,
    size: u64,
    delta: f64,
    refuses: bool,
    needed: f64,
}

impl SampleOracle {
    /// An oracle that fails with probability at most `delta`. Panics unless that is between 0 and 1.
    pub fn new(sample: &Sample, delta: f64) -> Self {
        Self::from_counts(sample.alphabet(), sample.iter(), delta)
    }

    fn from_counts<'a>(
        alphabet: &Alphabet,
        traces: impl Iterator<Item = (&'a [Symbol], u64)> + Clone,
        delta: f64,
    ) -> Self {
        assert!(0.0 < delta && delta < 1.0, "δ must be between 0 and 1, not {delta}");
        Self {
            alphabet: alphabet.clone(),
            size: traces.clone().map(|trace| trace.1).sum(),
            sets: PrefixSets::new(traces),
            delta,
            refuses: true,
            needed: 0.0,
        }
    }

    /// Answers every query with the sample's own figure. That is exact for the sample, and keeps
    /// the contract for its source only while [`traces_needed`](Self::traces_needed) is within its size.
    pub fn empirical(self) -> Self {
        Self { refuses: false, ..self }
    }

    /// The number of traces in the sample.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// About how many traces the most demanding query so far takes.
    pub fn traces_needed(&self) -> f64 {
        self.needed
    }

    /// The least tolerance that it honours for a statistical query about this graph.
    pub fn tolerance(&self, graph: &TransitionGraph) -> f64 {
        (self.surprise(graph) / (2.0 * self.size as f64)).sqrt()
    }

    /// −ln of the share of δ that one side of one estimate about this graph may use.
    fn surprise(&self, graph: &TransitionGraph) -> f64 {
        let (states, edges) = (graph.state_count() as f64, graph.edge_count() as f64);
        let slots = states * (self.alphabet.len() + 1) as f64;
        // The terms 1/(k (k + 1)) sum to 1, and a graph has at most 8 estimates a slot.
        let sizes = states * (states + 1.0) * (edges + 1.0) * (edges + 2.0);
        (2.0 * sizes * 8.0 * slots / self.delta).ln() + edges * (slots * states).ln()
    }

    fn require(&mut self, needed: f64) -> Result<(), OracleError> {
        let needed = needed.ceil().max(1.0);
        self.needed = self.needed.max(needed);
        if (self.refuses || self.size == 0) && needed > self.size as f64 {
            return Err(OracleError::TooFewTraces { needed, available: self.size });
        }
        Ok(())
    }
}

impl StatisticalOracle for SampleOracle {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        // Hoeffding's inequality.
        self.require(self.surprise(graph) / (2.0 * tolerance * tolerance))?;
        self.sets.follow(graph);
        Ok(events.iter().map(|&event| self.sets.count(event) as f64 / self.size as f64).collect())
    }
}

impl DiffOracle for SampleOracle {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        let (surprise, size) = (self.surprise(graph), self.size as f64);
        // By Chernoff's bound, this many tell a set below β from one above 3β, by cutting at 2β.
        self.require(6.0 * surprise / query.threshold)?;
        self.sets.follow(graph);
        let counts = query.sets.map(|set| self.sets.count(Event::StartsWith(set)) as f64);
        if counts.iter().any(|&count| count < 2.0 * query.threshold * size) {
            return Ok(None);
        }
        // A suffix's share is a step of a distribution function, which the inequality of
        // Dvoretzky, Kiefer and Wolfowitz bounds at both ends.
        let error: f64 = counts.iter().map(|count| (2.0 * surprise / count).sqrt()).sum();
        self.require(size * (error / query.tolerance).powi(2))?;
        Ok(self.sets.distance(query.sets))
    }
}
