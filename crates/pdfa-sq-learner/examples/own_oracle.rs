//! Plugs an oracle of one's own into the published learner.
//!
//! The source here is a table of traces and their probabilities. A query is data, so the oracle
//! can answer it in any way: this one reads the whole table each time.
//!
//!     cargo run -p pdfa-sq-learner --example own_oracle

use std::collections::HashMap;
use std::error::Error;

use pdfa_core::{Alphabet, Scorer, Symbol, TransitionGraph};
use pdfa_oracles::sq::{
    DiffOracle, DiffQuery, Event, OracleError, StatisticalOracle, check_conformance,
};
use pdfa_sq_learner::published::{Parameters, learn};

struct Table {
    alphabet: Alphabet,
    rows: Vec<(Vec<Symbol>, f64)>,
}

impl StatisticalOracle for Table {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        _tolerance: f64,
    ) -> Result<Vec<f64>, OracleError> {
        let probability = |event: &Event| {
            let rows = self.rows.iter().filter(|(trace, _)| event.contains(graph, trace));
            rows.map(|(_, probability)| probability).sum()
        };
        Ok(events.iter().map(probability).collect())
    }
}

impl DiffOracle for Table {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        let mut shares: HashMap<&[Symbol], [f64; 2]> = HashMap::new();
        let masses = self.probabilities(graph, &query.sets.map(Event::StartsWith), 0.0)?;
        for (side, set) in query.sets.into_iter().enumerate() {
            if masses[side] < query.threshold {
                return Ok(None);
            }
            for (trace, probability) in &self.rows {
                if let Some(suffix) = set.strip(graph, trace) {
                    shares.entry(suffix).or_default()[side] += probability / masses[side];
                }
            }
        }
        Ok(shares.values().map(|[left, right]| (left - right).abs()).reduce(f64::max))
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let sessions = [
        ("login browse pay", 0.18),
        ("login browse", 0.42),
        ("guest browse pay", 0.12),
        ("guest browse", 0.28),
    ];
    let mut alphabet = Alphabet::default();
    let rows = sessions.map(|(text, probability)| {
        (text.split(' ').map(|name| alphabet.intern(name)).collect(), probability)
    });
    let mut table = Table { alphabet, rows: rows.into() };

    // These need only be bounds: too many states, or too small a µ, cost queries and nothing else.
    let parameters = Parameters {
        epsilon: 0.01,
        states: 10,
        distinguishability: 0.1,
        least_stop: 0.1,
        expected_length: 3.0,
    };
    let learned = learn(&mut table, parameters)?;
    let (model, queries) = (&learned.model, learned.queries);
    println!(
        "{} states, from {} statistical and {} L∞ queries",
        model.state_count(),
        queries.statistical,
        queries.diff
    );
    // After "login" and after "guest", sessions go on alike, so those share a state.
    assert_eq!(model.state_count(), 4);
    for (trace, probability) in &table.rows {
        assert!((Scorer::new(model).log_probability(trace).exp() - probability).abs() < 1e-12);
    }

    // Given a model of the same distribution, this tests the oracle on every kind of query.
    check_conformance(&mut table, model, 1e-9, 0.01)?;
    Ok(())
}

#[test]
fn the_example_runs() {
    main().unwrap();
}
