//! The published learner: its guarantee, its queries against their bounds, and its speed.

use std::time::Instant;

use anyhow::{Context as _, Error, Result, ensure};
use pdfa_bench::targets::connected;
use pdfa_core::{Alphabet, TransitionGraph};
use pdfa_oracles::sq::{
    DiffOracle, DiffQuery, Event, ExactOracle, Observed, OracleError, QueryCounts,
    StatisticalOracle,
};
use pdfa_sq_learner::published::guarantee::{Trial, case, oracles};
use pdfa_sq_learner::published::{Parameters, learn};

use crate::table::Table;
use crate::{Context, row};

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let sizes: &[usize] = if context.full { &[10, 30, 100, 300, 1_000] } else { &[10, 30, 100] };
    Ok(vec![
        guarantee(if context.full { 1_000 } else { 60 })?,
        queries("states", "n", sizes.iter().map(|&states| (states as f64, states, 4, 0.1)))?,
        queries("symbols", "symbols", [2, 4, 16, 64, 256].map(|k| (k as f64, 30, k, 0.1)))?,
        queries("epsilon", "1/ε", [1.0, 1e1, 1e2, 1e4, 1e6].map(|k| (k, 30, 4, 1.0 / k)))?,
        speed(if context.full { &[100, 500] } else { &[60] })?,
    ])
}

/// Fails unless every run keeps every promise.
fn guarantee(targets: u64) -> Result<Table> {
    let mut table = Table::new(
        "sq-guarantee",
        "The published learner: every run is within ε, a subgraph, and within its query bounds",
        &["oracle", "targets", "worst L1/ε", "lost a state", "worst SQ/bound", "worst DIFF/bound"],
    );
    for (kind, (name, _)) in oracles(0).into_iter().enumerate() {
        let (mut worst, mut lost) = ([0.0f64; 3], 0);
        for number in 0..targets {
            let (target, epsilon) = case(number);
            let trial = Trial::run(&target, epsilon, oracles(number)[kind].1)
                .map_err(Error::from_boxed)
                .with_context(|| format!("target {number}, {name} oracle"))?;
            let queries = trial.learned.queries;
            worst[0] = worst[0].max(trial.l1 / epsilon);
            worst[1] = worst[1].max(queries.statistical as f64 / trial.statistical_bound);
            worst[2] = worst[2].max(queries.diff as f64 / trial.diff_bound);
            lost += usize::from(trial.learned.graph.state_count() < trial.parameters.states);
        }
        table.push(row![name, targets as usize, worst[0], lost, worst[1], worst[2]]);
    }
    Ok(table)
}

/// A setting is the value of the axis, the states, the symbols and ε.
fn queries(
    name: &str,
    axis: &str,
    settings: impl IntoIterator<Item = (f64, usize, usize, f64)>,
) -> Result<Table> {
    let mut table = Table::new(
        &format!("sq-{name}"),
        &format!("The published learner's queries as {axis} grows"),
        &[axis, "SQ", "SQ bound", "DIFF", "DIFF bound", "safes", "θ", "L1 at most"],
    )
    .plot("queries", &[1, 2, 3, 4]);
    for (value, states, symbols, epsilon) in settings {
        let trial = Trial::run(&connected(states, symbols, 3.0, 1), epsilon, None)
            .map_err(Error::from_boxed)?;
        let learned = &trial.learned;
        table.push(row![
            value,
            learned.queries.statistical as f64,
            trial.statistical_bound,
            learned.queries.diff as f64,
            trial.diff_bound,
            learned.graph.state_count(),
            learned.thresholds.theta,
            trial.l1,
        ]);
    }
    Ok(table)
}

/// The baseline is stopped when it has taken this many times as long.
const PATIENCE: u32 = 200;

fn speed(sizes: &[usize]) -> Result<Table> {
    let mut table = Table::new(
        "sq-speed",
        &format!(
            "The published learner against itself with a fresh solve for each query, which is \
             stopped at {PATIENCE} times as long (4 symbols, ε = 0.1)"
        ),
        &[
            "states",
            "queries",
            "seconds",
            "baseline's queries",
            "baseline's seconds",
            "times faster, at least",
        ],
    );
    let total = |counts: QueryCounts| (counts.statistical + counts.diff) as f64;
    for &states in sizes {
        let mut oracle = ExactOracle::new(&connected(states, 4, 1.0, 1))?;
        let parameters = Parameters::of_target(&mut oracle, 0.1)?;
        let start = Instant::now();
        let learned = learn(&mut oracle, parameters)?;
        let (fast, start) = (start.elapsed(), Instant::now());
        let mut forgetful =
            Observed::counting(Forgetful { oracle, deadline: start + PATIENCE * fast });
        match learn(&mut forgetful, parameters) {
            Ok(baseline) => {
                ensure!(baseline.model == learned.model, "the baseline's model differs")
            }
            Err(error) => ensure!(start.elapsed() >= PATIENCE * fast, error),
        }
        let (fast, slow) = (fast.as_secs_f64(), start.elapsed().as_secs_f64());
        let (queries, answered) = (total(learned.queries), total(forgetful.observer));
        table.push(row![parameters.states, queries, fast, answered, slow, slow / fast]);
    }
    Ok(table)
}

/// The exact oracle, with nothing kept from one query to the next.
struct Forgetful {
    oracle: ExactOracle,
    deadline: Instant,
}

impl Forgetful {
    fn fresh(&mut self) -> Result<&mut ExactOracle, OracleError> {
        if Instant::now() > self.deadline {
            return Err(OracleError::failed("out of time"));
        }
        // A question about another graph makes it drop its solves.
        self.oracle.probabilities(&TransitionGraph::default(), &[], 1.0)?;
        Ok(&mut self.oracle)
    }
}

impl StatisticalOracle for Forgetful {
    fn alphabet(&self) -> &Alphabet {
        self.oracle.alphabet()
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        events.iter().map(|&event| self.fresh()?.probability(graph, event, tolerance)).collect()
    }
}

impl DiffOracle for Forgetful {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        self.fresh()?.diff(graph, query)
    }
}
