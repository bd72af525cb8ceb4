//! The learner of Balle, Castro and Gavaldà, which sees its target only through statistical and L∞
//! queries.
//!
//! If the [`Parameters`] are true of the target and the oracle keeps its contract, the result is
//! within ε of the target in L1 distance. [`KnownTarget`] runs it on a model in one call, and
//! [`FiniteSample`] on traces.
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_core::analysis::{Comparison, Effort};
//! use pdfa_oracles::sq::{ErringOracle, Errors, ExactOracle};
//! use pdfa_sq_learner::published::{Parameters, learn};
//!
//! let target = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["a", "b"], "initial": 0, "states": [
//!           {"stop": 0.0, "next": {"a": [0.8, 1], "b": [0.2, 0]}},
//!           {"stop": 0.2, "next": {"a": [0.4, 0], "b": [0.4, 1]}}]}"#,
//! )?;
//! let mut exact = ExactOracle::new(&target)?;
//! let parameters = Parameters::of_target(&mut exact, 0.1)?;
//! let learned = learn(ErringOracle::new(exact, Errors::Adverse), parameters)?;
//!
//! assert_eq!(learned.graph.state_count(), 2);
//! assert!(Comparison::new(&target, &learned.model)?.l1(Effort::default())?.upper <= 0.1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod estimate;
mod finite;
#[doc(hidden)]
pub mod guarantee;
mod known;
mod parameters;
mod rule;

use pdfa_core::{Pdfa, TransitionGraph};
use pdfa_oracles::sq::{
    DiffOracle, Event, Observed, OracleError, QueryCounts, StatisticalOracle, UnfitTarget,
};

pub use finite::{FiniteSample, LearnedFromSample};
pub use known::{KnownTarget, LearnedFromTarget, UnknownMu};
pub use parameters::{Contradiction, Parameters, Thresholds};
pub use pdfa_core::job::InvalidParameter;

use crate::merging::grow;
use rule::PublishedRule;

/// The ε of a run that is given none.
pub const DEFAULT_EPSILON: f64 = 0.1;

/// What a run gives.
#[derive(Clone, Debug)]
pub struct Learned {
    /// The hypothesis. Its states are the graph's, and then the sink, if any edge leads there.
    pub model: Pdfa,
    /// The safes, and the edges between them.
    pub graph: TransitionGraph,
    /// What the run worked out from the parameters.
    pub thresholds: Thresholds,
    /// What it asked.
    pub queries: QueryCounts,
}

impl Learned {
    /// The number of edges that lead to the sink: dropped candidates with a positive probability.
    pub fn edges_to_sink(&self) -> usize {
        let edges = self.graph.states().flat_map(|safe| self.model.edges(safe));
        edges.filter(|edge| edge.target.index() == self.graph.state_count()).count()
    }
}

/// Why a run gave no model.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum LearnError {
    /// A parameter is out of range.
    #[error(transparent)]
    Parameter(#[from] InvalidParameter),
    /// A known target is not fit to be asked.
    #[error(transparent)]
    Target(#[from] UnfitTarget),
    /// No µ was given, and a known target's cannot be worked out.
    #[error("µ cannot be derived: {0}")]
    UnknownMu(UnknownMu),
    /// Some parameters are not true of a known target. There is at least one.
    #[error("{} = {}", .0[0].letter, .0[0])]
    Contradicted(Vec<Contradiction>),
    /// A sample is too small for any candidate to be judged.
    #[error("this µ takes {0:.3e} traces to judge one edge, which is more than there are")]
    TooFewToJudge(f64),
    /// More than n states were told apart.
    #[error("more than n = {0} states were told apart, so n is too small or µ is wrong")]
    TooManyStates(usize),
    /// No length was found that most traces keep to.
    #[error("too many traces are longer than 2^62 symbols: the target may never stop")]
    NoLengthBound,
    /// Nothing can follow a safe, by the answers and π.
    #[error("state {0} can neither stop nor go on, so π is too large or the oracle is wrong")]
    DeadEnd(pdfa_core::StateId),
    /// An answer is missing, or is not a finite number.
    #[error("the oracle left an answer out, or gave one that is not a finite number")]
    MalformedAnswer,
    /// The oracle failed.
    #[error(transparent)]
    Oracle(#[from] OracleError),
}

/// Runs the algorithm. To keep the oracle, pass `&mut oracle`.
pub fn learn(
    oracle: impl StatisticalOracle + DiffOracle,
    parameters: Parameters,
) -> Result<Learned, LearnError> {
    learn_above(oracle, parameters, 0.0)
}

/// Like [`learn`], with a β of at least `least_beta`.
fn learn_above(
    oracle: impl StatisticalOracle + DiffOracle,
    parameters: Parameters,
    least_beta: f64,
) -> Result<Learned, LearnError> {
    parameters.check()?;
    let oracle = &mut Observed::counting(oracle);
    let length = length_bound(oracle, parameters.epsilon)?;
    let mut thresholds = Thresholds::new(parameters, oracle.alphabet().len(), length);
    thresholds.beta = thresholds.beta.max(least_beta);
    let graph = grow(&mut PublishedRule::new(oracle, thresholds, parameters.states))?;
    let model = estimate::model(oracle, &graph, thresholds.theta, parameters.least_stop)?;
    Ok(Learned { model, graph, thresholds, queries: oracle.observer })
}

/// ℓ: a length that all but ε/6 of the traces keep to.
fn length_bound(oracle: &mut impl StatisticalOracle, epsilon: f64) -> Result<u64, LearnError> {
    let graph = TransitionGraph::default();
    let lengths = (0..).map(|k| (2f64.powi(k) * (12f64.ln() - epsilon.ln())).ceil() as u64);
    for length in lengths.take_while(|&length| length < 1 << 63) {
        if ask(oracle, &graph, &[Event::LongerThan(length)], epsilon / 24.0)?[0] <= epsilon / 8.0 {
            return Ok(length);
        }
    }
    Err(LearnError::NoLengthBound)
}

/// A batch of statistical queries, with one finite answer for each.
fn ask(
    oracle: &mut impl StatisticalOracle,
    graph: &TransitionGraph,
    events: &[Event],
    tolerance: f64,
) -> Result<Vec<f64>, LearnError> {
    let answers = oracle.probabilities(graph, events, tolerance)?;
    let whole = answers.len() == events.len() && answers.iter().all(|answer| answer.is_finite());
    if whole { Ok(answers) } else { Err(LearnError::MalformedAnswer) }
}
