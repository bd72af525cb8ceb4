//! Exact answers about a known model.

mod erring;
mod lengths;
mod product;

use pdfa_core::analysis::{AnalysisError, Flow, Suffixes};
use pdfa_core::{Alphabet, Pdfa, StateId, Symbol, TooManyEdges, TransitionGraph};

pub use self::erring::{ErringOracle, Errors};
use self::lengths::Lengths;
use self::product::{Mixture, Product};
use super::graph_changes::{Change, LastGraph};
use super::{DiffOracle, DiffQuery, Event, OracleError, Prefixes, StatisticalOracle};

/// Why a model cannot be the target of an [`ExactOracle`].
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum UnfitTarget {
    /// It is not a distribution over finite traces.
    #[error(
        "the target may never stop (a trace ends with probability {0}), and statistical queries \
         are about finite traces"
    )]
    MayNotStop(f64),
    /// Its back-off is too large to spell out.
    #[error(transparent)]
    TooManyEdges(#[from] TooManyEdges),
    /// It is past a limit of the analysis.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
}

/// Answers from a known model: probabilities by sparse linear solves, up to rounding, and distances
/// by a search that ends within half the tolerance. It says "?" just when a set is below β.
///
/// One solve serves all the candidates of a graph. A state of the graph may stand for a mixture of
/// the target's states.
#[derive(Clone, Debug)]
pub struct ExactOracle {
    suffixes: Suffixes,
    expected_length: f64,
    lengths: Lengths,
    last_graph: LastGraph,
    product: Product,
    /// For each state of the graph, the last known probability of reaching it. New edges can only
    /// raise that, so it still shows that the state is not too rare.
    reach: Vec<f64>,
    mixtures: [Mixture; 2],
}

impl ExactOracle {
    /// Minimises the target, and checks that it stops.
    pub fn new(target: &Pdfa) -> Result<Self, UnfitTarget> {
        let flow = Flow::new(target)?;
        if !flow.terminates() {
            return Err(UnfitTarget::MayNotStop(flow.termination_probability().abs()));
        }
        let suffixes = Suffixes::new(target)?;
        Ok(Self {
            product: Product::new(&TransitionGraph::default(), suffixes.model()),
            suffixes,
            expected_length: flow.expected_length(),
            lengths: Lengths::default(),
            last_graph: LastGraph::default(),
            reach: Vec::new(),
            mixtures: Default::default(),
        })
    }

    /// The target, trimmed and minimised.
    pub fn target(&self) -> &Pdfa {
        self.suffixes.model()
    }

    /// µ: the least L∞ distance between two of the target's states, or 1 if it has one.
    pub fn distinguishability(&mut self) -> Result<f64, AnalysisError> {
        self.suffixes.distinguishability()
    }

    /// π: the target's least positive stop probability.
    pub fn least_stop(&self) -> f64 {
        let stops = self.target().states().map(|state| self.target().stop(state));
        stops.filter(|&stop| stop > 0.0).fold(1.0, f64::min)
    }

    /// L: the target's expected length.
    pub fn expected_length(&self) -> f64 {
        self.expected_length
    }

    fn follow(&mut self, graph: &TransitionGraph) {
        if let Some(change) = self.last_graph.update(graph) {
            if matches!(change, Change::Replaced) {
                self.reach.clear();
            }
            self.reach.resize(graph.state_count(), 0.0);
            self.product = Product::new(graph, self.suffixes.model());
        }
    }

    /// Gives each state that a set's strings lead the target to, with a probability. States may repeat.
    #[inline]
    fn for_each_state(
        &mut self,
        graph: &TransitionGraph,
        prefixes: Prefixes,
        take: impl FnMut((StateId, f64)),
    ) -> Result<(), AnalysisError> {
        let target = self.suffixes.model();
        let step = |symbol: Symbol| {
            move |(state, mass): (StateId, f64)| {
                target.step(state, symbol).map(|edge| (edge.target, mass * edge.probability))
            }
        };
        match prefixes {
            Prefixes::Reaching(safe) => self.product.arrivals(safe)?.for_each(take),
            Prefixes::Through(safe, symbol) => {
                self.product.arrivals(safe)?.filter_map(step(symbol)).for_each(take);
            }
            Prefixes::Leaving(safe, symbol) => {
                // Most symbols cannot follow, so the graph is only asked about those that can.
                let entries = self.product.visits(safe)?.filter_map(step(symbol));
                entries.filter(|_| graph.target(safe, symbol).is_none()).for_each(take);
            }
        }
        Ok(())
    }

    fn exact_probability(
        &mut self,
        graph: &TransitionGraph,
        event: Event,
    ) -> Result<f64, OracleError> {
        let mut total = 0.0;
        match event {
            Event::LongerThan(length) => {
                total = self.lengths.tail(self.suffixes.model(), length)?
            }
            Event::StartsWith(prefixes) => {
                self.for_each_state(graph, prefixes, |entry| total += entry.1)?
            }
            Event::EndsOnReaching(safe) => {
                for (state, mass) in self.product.arrivals(safe)? {
                    total += mass * self.suffixes.model().stop(state);
                }
            }
        }
        Ok(total)
    }

    /// Sets `mixture` to the target's states after a set, unless the set is below the threshold.
    fn condition(
        &mut self,
        graph: &TransitionGraph,
        prefixes: Prefixes,
        threshold: f64,
        mixture: &mut Mixture,
    ) -> Result<bool, AnalysisError> {
        mixture.clear();
        if let Prefixes::Reaching(safe) = prefixes
            && self.reach[safe] > threshold
            && let Some(state) = self.product.only_state(safe)
        {
            mixture.push((state, 1.0));
            return Ok(true);
        }
        self.for_each_state(graph, prefixes, |entry| mixture.push(entry))?;
        let total: f64 = mixture.iter().map(|entry| entry.1).sum();
        if let Prefixes::Reaching(safe) = prefixes {
            self.reach[safe] = total;
        }
        mixture.iter_mut().for_each(|entry| entry.1 /= total);
        Ok(total > 0.0 && total >= threshold)
    }
}

impl StatisticalOracle for ExactOracle {
    fn alphabet(&self) -> &Alphabet {
        self.target().alphabet()
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        _tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        self.follow(graph);
        let mut answers = Vec::with_capacity(events.len());
        for &event in events {
            answers.push(self.exact_probability(graph, event)?);
        }
        Ok(answers)
    }
}

impl DiffOracle for ExactOracle {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        self.follow(graph);
        let [mut left, mut right] = std::mem::take(&mut self.mixtures);
        let judged = self.condition(graph, query.sets[0], query.threshold, &mut left)?
            && self.condition(graph, query.sets[1], query.threshold, &mut right)?;
        let distance = judged.then(|| self.suffixes.distance(&left, &right, query.tolerance / 2.0));
        self.mixtures = [left, right];
        Ok(distance.transpose()?)
    }
}
