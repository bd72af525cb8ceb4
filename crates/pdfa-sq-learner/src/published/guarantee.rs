//! Runs the published learner, and checks each thing that its theorem promises. The tests and
//! the benchmarks share this; it is no part of the public interface.

use std::error::Error;

use pdfa_core::analysis::{Comparison, Effort};
use pdfa_core::internal::targets::{Family, connected};
use pdfa_core::{Pdfa, StateId, TransitionGraph, seeded};
use pdfa_oracles::sq::{ErringOracle, Errors, ExactOracle};

use rand::RngExt;

use super::{Learned, Parameters, learn};

type Result<T> = std::result::Result<T, Box<dyn Error + Send + Sync>>;

macro_rules! ensure {
    ($promise:expr, $broken:literal) => {
        $promise.then_some(()).ok_or_else(|| format!($broken))?
    };
}

/// The oracles that the guarantee is checked under: exact, and erring in each way.
pub fn oracles(seed: u64) -> [(&'static str, Option<Errors>); 5] {
    [
        ("exact", None),
        ("too high", Some(Errors::High)),
        ("too low", Some(Errors::Low)),
        ("adverse", Some(Errors::Adverse)),
        ("seeded", Some(Errors::Seeded(seed))),
    ]
}

/// One of an endless list of terminating targets, with an ε. In turn they are cyclic, alike for
/// several steps, full of duplicates, and full of rare states. They have 1 to 80 states.
pub fn case(number: u64) -> (Pdfa, f64) {
    let random = &mut seeded(number);
    let (states, symbols) = (random.random_range(1..=40), random.random_range(1..=8));
    let target = match number % 6 {
        0 => Family::Ergodic.generate(states, symbols, number),
        1 => Family::Lookalike.generate(states, symbols, number),
        2 => Family::Twins.generate(states, symbols, number),
        3 => connected(states, symbols, 1.0, number),
        4 => connected(states, symbols, 3.0, number),
        _ => connected(states, symbols, 6.0, number),
    };
    (target, [1.0, 0.3, 0.1, 0.01][random.random_range(0..4)])
}

/// A run that kept every promise.
#[derive(Clone, Debug)]
pub struct Trial {
    /// What the learner was told.
    pub parameters: Parameters,
    /// What it gave.
    pub learned: Learned,
    /// A certified upper bound on its L1 distance from the target.
    pub l1: f64,
    /// The most statistical queries that the analysis allows.
    pub statistical_bound: f64,
    /// The most L∞ queries.
    pub diff_bound: f64,
}

impl Trial {
    /// Learns the target with its tightest parameters. It is an error unless the L1 distance is at
    /// most ε, the graph is a subgraph of the minimal target's, the same states can stop, and the
    /// queries are within their bounds.
    pub fn run(target: &Pdfa, epsilon: f64, errors: Option<Errors>) -> Result<Self> {
        let mut exact = ExactOracle::new(target)?;
        let parameters = Parameters::of_target(&mut exact, epsilon)?;
        let minimal = exact.target().clone();
        let learned = match errors {
            Some(errors) => learn(ErringOracle::new(exact, errors), parameters)?,
            None => learn(exact, parameters)?,
        };
        let effort = Effort { width: epsilon / 1_000.0, ..Effort::default() };
        let l1 = Comparison::new(target, &learned.model)?.l1(effort)?.upper;
        ensure!(l1 <= epsilon, "the L1 distance may be {l1}, which is over {epsilon}");

        for (safe, state) in learned.graph.states().zip(embedding(&learned.graph, &minimal)?) {
            let alike = (learned.model.stop(safe) == 0.0) == (minimal.stop(state) == 0.0);
            ensure!(alike, "just one of safe {safe} and its state can stop");
        }

        let (states, symbols) = (parameters.states as f64, target.alphabet().len() as f64);
        let candidates = states * symbols;
        // By Markov's inequality, any ℓ from 12 L/ε on ends the search for it.
        let for_length = (12.0 * (parameters.expected_length + 1.0) / epsilon).log2() + 2.0;
        let for_weights = candidates * (candidates + 1.0) / 2.0;
        let statistical_bound = (for_length + for_weights + states * (symbols + 2.0)).floor();
        let (diff_bound, queries) = (candidates * states, learned.queries);
        ensure!(queries.statistical as f64 <= statistical_bound, "too many of {queries:?}");
        ensure!(queries.diff as f64 <= diff_bound, "too many of {queries:?}");
        Ok(Self { parameters, learned, l1, statistical_bound, diff_bound })
    }
}

/// For each of the graph's states, a different state of the target that has all its edges.
fn embedding(graph: &TransitionGraph, target: &Pdfa) -> Result<Vec<StateId>> {
    let mut images = vec![None; graph.state_count()];
    images[0] = Some(target.initial());
    let (mut states, mut taken) = (Vec::new(), vec![false; target.state_count()]);
    // A safe is promoted from an edge out of an earlier one.
    for safe in graph.states() {
        let state = images[safe.index()].ok_or_else(|| format!("nothing leads to safe {safe}"))?;
        ensure!(!std::mem::replace(&mut taken[state.index()], true), "state {state} has two safes");
        for &(symbol, next) in graph.edges(safe) {
            let edge =
                target.step(state, symbol).ok_or("the graph has an edge that the target lacks")?;
            let image = *images[next.index()].get_or_insert(edge.target);
            ensure!(image == edge.target, "safe {next} stands for two states");
        }
        states.push(state);
    }
    Ok(states)
}
