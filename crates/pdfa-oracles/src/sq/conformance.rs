//! One check that any statistical and L∞ oracle can be put through.

use pdfa_core::{Pdfa, Random, StateId, Symbol, TransitionGraph, seeded};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{
    DiffOracle, DiffQuery, Event, ExactOracle, OracleError, Prefixes, StatisticalOracle,
    UnfitTarget,
};

/// What the comparison allows for rounding.
const ROUNDING: f64 = 1e-11;
/// The number of graphs grown, and of edges tried in each.
const GRAPHS: u64 = 4;
const EDGES: usize = 10;
/// The number of L∞ queries about each stage of a graph.
const DIFFS: usize = 30;

/// How an oracle broke its contract, or why it could not be checked.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Violation {
    /// Its symbols are not the target's, in the target's order.
    #[error("the oracle's alphabet is not the target's")]
    Alphabet,
    /// An answer is outside what the contract allows.
    #[error("for {query}, on the graph {edges:?}, the oracle gave {answer}, but {truth}")]
    Answer {
        /// What was asked.
        query: String,
        /// The graph's edges: source, symbol and target.
        edges: Vec<(usize, usize, usize)>,
        /// What came back.
        answer: String,
        /// What is so.
        truth: String,
    },
    /// It gave no answer.
    #[error(transparent)]
    Oracle(#[from] OracleError),
    /// The target has no exact oracle to compare with.
    #[error(transparent)]
    Target(#[from] UnfitTarget),
}

/// Checks an oracle for `target` against exact answers, at one tolerance and threshold. Use a small
/// target.
///
/// It asks every kind of query, on random graphs that grow edge by edge and are then replaced. They
/// have cycles, and states that stand for mixtures of the target's.
pub fn check_conformance(
    oracle: &mut (impl StatisticalOracle + DiffOracle),
    target: &Pdfa,
    tolerance: f64,
    threshold: f64,
) -> Result<(), Violation> {
    let mut exact = ExactOracle::new(target)?;
    if !oracle.alphabet().names().eq(target.alphabet().names()) {
        return Err(Violation::Alphabet);
    }
    let symbols: Vec<Symbol> = target.alphabet().symbols().collect();
    for seed in 0..GRAPHS {
        let (mut graph, random) = (TransitionGraph::default(), &mut seeded(seed));
        for _ in 0..=EDGES {
            let mut sets: Vec<_> = graph.states().map(Prefixes::Reaching).collect();
            for state in graph.states() {
                sets.extend(symbols.iter().map(|&symbol| Prefixes::Through(state, symbol)));
                sets.extend(symbols.iter().map(|&symbol| Prefixes::Leaving(state, symbol)));
            }
            check_probabilities(oracle, &mut exact, &graph, &sets, tolerance)?;
            for _ in 0..DIFFS {
                let sets = [(); 2].map(|()| sets[random.random_range(0..sets.len())]);
                check_diff(oracle, &mut exact, &graph, DiffQuery { sets, tolerance, threshold })?;
            }
            add_random_edge(&mut graph, &symbols, random);
        }
    }
    Ok(())
}

fn add_random_edge(graph: &mut TransitionGraph, symbols: &[Symbol], random: &mut Random) {
    let [source, old] = [(); 2].map(|()| StateId::new(random.random_range(0..graph.state_count())));
    if let Some(&symbol) = symbols.choose(random).filter(|&&at| graph.target(source, at).is_none())
    {
        let target = if random.random_bool(0.5) { graph.add_state() } else { old };
        graph.add_edge(source, symbol, target);
    }
}

fn check_probabilities(
    oracle: &mut impl StatisticalOracle,
    exact: &mut ExactOracle,
    graph: &TransitionGraph,
    sets: &[Prefixes],
    tolerance: f64,
) -> Result<(), Violation> {
    let mut events = [0, 1, 2, 5, 40].map(Event::LongerThan).to_vec();
    events.extend(sets.iter().copied().map(Event::StartsWith));
    events.extend(graph.states().map(Event::EndsOnReaching));
    let answers = oracle.probabilities(graph, &events, tolerance)?;
    if answers.len() != events.len() {
        let (answer, truth) = (format!("{} answers", answers.len()), events.len());
        return Err(wrong(graph, "a batch", answer, format!("there were {truth} events")));
    }
    for (event, answer) in events.into_iter().zip(answers) {
        let truth = exact.probability(graph, event, 0.0)?;
        if answer.is_nan() || (answer - truth).abs() > tolerance + ROUNDING {
            let query = format!("{event:?} within {tolerance}");
            return Err(wrong(graph, &query, answer, format!("the probability is {truth}")));
        }
    }
    Ok(())
}

fn check_diff(
    oracle: &mut impl DiffOracle,
    exact: &mut ExactOracle,
    graph: &TransitionGraph,
    query: DiffQuery,
) -> Result<(), Violation> {
    let masses = exact.probabilities(graph, &query.sets.map(Event::StartsWith), 0.0)?;
    let lighter = masses[0].min(masses[1]);
    let distance = exact.diff(graph, DiffQuery { tolerance: ROUNDING, threshold: 0.0, ..query })?;
    let answer = oracle.diff(graph, query)?;
    let kept = match (answer, distance) {
        (None, _) => lighter <= 3.0 * query.threshold + ROUNDING,
        (Some(answer), Some(distance)) => {
            lighter >= query.threshold - ROUNDING
                && (answer - distance).abs() < query.tolerance + ROUNDING
        }
        (Some(_), None) => false,
    };
    if kept {
        return Ok(());
    }
    let truth = format!("the sets' probabilities are {masses:?} and the distance is {distance:?}");
    Err(wrong(graph, &format!("{query:?}"), format!("{answer:?}"), truth))
}

fn wrong(graph: &TransitionGraph, query: &str, answer: impl ToString, truth: String) -> Violation {
    let edges = graph.states().flat_map(|source| {
        let edges = graph.edges(source).iter();
        edges.map(move |(symbol, target)| (source.index(), symbol.index(), target.index()))
    });
    let (query, answer) = (query.to_owned(), answer.to_string());
    Violation::Answer { query, edges: edges.collect(), answer, truth }
}
