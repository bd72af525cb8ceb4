//! Every oracle through the conformance check, and the exact one against enumeration.

use std::collections::BTreeMap;

use pdfa_core::{
    Alphabet, Edge, Pdfa, PdfaBuilder, Sample, SampleBuilder, StateId, Symbol, TransitionGraph,
    seeded,
};
use rand::RngExt;

use super::*;

/// A cyclic model over two symbols, whose traces are short enough to list.
fn target(seed: u64) -> Pdfa {
    let (random, states) = (&mut seeded(seed), 4);
    let mut builder = PdfaBuilder::new(Alphabet::new(["a", "b"]).unwrap());
    for _ in 0..states {
        let edges = [0, 1].map(|symbol| Edge {
            symbol: Symbol::new(symbol),
            target: StateId::new(random.random_range(0..states)),
            probability: random.random_range(0.02..0.2),
        });
        builder.add_state(1.0 - edges[0].probability - edges[1].probability, edges, None);
    }
    builder.build().unwrap()
}

/// An oracle that goes by the definitions, over a list of all the traces that matter.
struct Listed {
    alphabet: Alphabet,
    traces: Vec<(Vec<Symbol>, f64)>,
}

impl Listed {
    fn new(model: &Pdfa) -> Self {
        let (mut open, mut traces) = (vec![(Vec::new(), model.initial(), 1.0)], Vec::new());
        while let Some((prefix, state, mass)) = open.pop() {
            for edge in model.edges(state).iter().filter(|edge| mass * edge.probability > 1e-10) {
                open.push((
                    [&prefix[..], &[edge.symbol]].concat(),
                    edge.target,
                    mass * edge.probability,
                ));
            }
            traces.push((prefix, mass * model.stop(state)));
        }
        Self { alphabet: model.alphabet().clone(), traces }
    }

    /// A sample in which each trace has its expected count.
    fn sample(&self, size: f64) -> Sample {
        let mut builder = SampleBuilder::default();
        for (trace, probability) in &self.traces {
            builder.add(trace, (probability * size).round() as u64).unwrap();
        }
        builder.build(&self.alphabet)
    }
}

impl StatisticalOracle for Listed {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn probabilities(
        &mut self,
        graph: &TransitionGraph,
        events: &[Event],
        _: f64,
    ) -> Result<Vec<f64>, OracleError> {
        let probability = |event: &Event| {
            self.traces
                .iter()
                .filter(|trace| event.contains(graph, &trace.0))
                .map(|trace| trace.1)
                .sum()
        };
        Ok(events.iter().map(probability).collect())
    }
}

impl DiffOracle for Listed {
    fn diff(
        &mut self,
        graph: &TransitionGraph,
        query: DiffQuery,
    ) -> Result<Option<f64>, OracleError> {
        let masses = self.probabilities(graph, &query.sets.map(Event::StartsWith), 0.0)?;
        if masses.iter().any(|&mass| mass < 2.0 * query.threshold) {
            return Ok(None);
        }
        let mut differences = BTreeMap::new();
        for (set, mass) in query.sets.into_iter().zip([masses[0], -masses[1]]) {
            for (trace, probability) in &self.traces {
                if let Some(suffix) = set.strip(graph, trace) {
                    *differences.entry(suffix).or_insert(0.0) += probability / mass;
                }
            }
        }
        Ok(differences.into_values().map(f64::abs).reduce(f64::max))
    }
}

#[test]
fn exact_answers_match_enumeration() {
    for target in (0..3).map(target) {
        check_conformance(&mut Listed::new(&target), &target, 1e-4, 1e-3).unwrap();
    }
}

#[test]
fn every_oracle_conforms() {
    for seed in 0..4 {
        let target = target(seed);
        let exact = ExactOracle::new(&target).unwrap();
        check_conformance(&mut Observed::counting(exact.clone()), &target, 1e-9, 0.01).unwrap();
        for errors in [Errors::High, Errors::Low, Errors::Adverse, Errors::Seeded(seed)] {
            let erring = &mut ErringOracle::new(exact.clone(), errors);
            check_conformance(erring, &target, 0.01, 0.01).unwrap();
        }
        let counted = &mut SampleOracle::new(&Listed::new(&target).sample(1e14), 0.01);
        check_conformance(counted, &target, 1e-3, 1e-3).unwrap();
    }
    let target = target(0);
    let simulated = &mut SimulatedOracle::new(ModelSampler::new(&target, 0), 1 << 22, 0.01);
    check_conformance(simulated, &target, 0.1, 0.03).unwrap();
}

#[test]
fn the_check_catches_an_oracle_that_breaks_the_contract() {
    /// Loosens the tolerance of one kind of query, or moves the threshold.
    struct Loose(ErringOracle, [f64; 3]);
    impl StatisticalOracle for Loose {
        fn alphabet(&self) -> &Alphabet {
            self.0.alphabet()
        }
        fn probabilities(
            &mut self,
            graph: &TransitionGraph,
            events: &[Event],
            tolerance: f64,
        ) -> Result<Vec<f64>, OracleError> {
            self.0.probabilities(graph, events, tolerance * self.1[0])
        }
    }
    impl DiffOracle for Loose {
        fn diff(
            &mut self,
            graph: &TransitionGraph,
            query: DiffQuery,
        ) -> Result<Option<f64>, OracleError> {
            let (tolerance, threshold) = (query.tolerance * self.1[1], query.threshold * self.1[2]);
            self.0.diff(graph, DiffQuery { tolerance, threshold, ..query })
        }
    }
    // That 1% more is caught also shows that the erring oracle uses all its room.
    let target = target(1);
    for factors in [[1.01, 1.0, 1.0], [1.0, 1.01, 1.0], [1.0, 1.0, 3.0], [1.0, 1.0, 0.1]] {
        let erring = ErringOracle::new(ExactOracle::new(&target).unwrap(), Errors::Low);
        let verdict = check_conformance(&mut Loose(erring, factors), &target, 0.01, 0.01);
        assert!(matches!(verdict, Err(Violation::Answer { .. })), "{factors:?}");
    }
}

#[test]
fn a_sample_says_how_many_traces_a_tolerance_takes() {
    let (listed, graph) = (Listed::new(&target(0)), TransitionGraph::default());
    let mut oracle = SampleOracle::new(&listed.sample(1e4), 0.05);
    let (event, honoured) = (Event::LongerThan(1), oracle.tolerance(&graph));
    oracle.probability(&graph, event, honoured * 1.001).unwrap();
    let refusal = oracle.probability(&graph, event, honoured / 10.0);
    let Err(OracleError::TooFewTraces { needed, available }) = refusal else {
        panic!("{refusal:?}")
    };
    assert!((needed / available as f64 - 100.0).abs() < 0.01);
    SampleOracle::new(&listed.sample(needed * 1.01), 0.05)
        .probability(&graph, event, honoured / 10.0)
        .unwrap();

    let sets = [Prefixes::Reaching(TransitionGraph::INITIAL); 2];
    assert!(oracle.diff(&graph, DiffQuery { sets, tolerance: 0.01, threshold: 0.1 }).is_err());
    assert!(oracle.diff(&graph, DiffQuery { sets, tolerance: 0.5, threshold: 1e-4 }).is_err());
    let mut empirical = oracle.empirical();
    empirical.probability(&graph, event, 1e-9).unwrap();
    assert!(empirical.traces_needed() > 1e18);

    let model = target(0);
    let mut simulated = SimulatedOracle::new(ModelSampler::new(&model, 0), 1_000, 0.05);
    let refusal = simulated.probability(&graph, event, 0.01);
    assert!(matches!(refusal, Err(OracleError::TooFewTraces { available: 1_000, .. })));
    assert_eq!(simulated.size(), 0);
}

#[test]
fn the_tail_of_a_stiff_target_takes_no_time() {
    let text = br#"{"format": "pdfa", "version": 1, "alphabet": ["a"], "initial": 0, "states": [
        {"stop": 0, "next": {"a": [1, 1]}}, {"stop": 2e-14, "next": {"a": [0.99999999999998, 0]}}]}"#;
    let mut oracle = ExactOracle::new(&Pdfa::from_json(text).unwrap()).unwrap();
    let event = Event::LongerThan(10u64.pow(14));
    let tail = oracle.probability(&TransitionGraph::default(), event, 0.0).unwrap();
    assert!((tail - (-1f64).exp()).abs() < 1e-9, "{tail}");
}

#[test]
fn queries_are_counted_and_recorded() {
    let graph = TransitionGraph::default();
    let mut oracle = Observed::counting(Observed::recording(ExactOracle::new(&target(0)).unwrap()));
    let answers = oracle.probabilities(&graph, &[0, 3].map(Event::LongerThan), 0.25).unwrap();
    let sets = [Prefixes::Reaching(TransitionGraph::INITIAL); 2];
    let query = DiffQuery { sets, tolerance: 0.5, threshold: 0.125 };
    oracle.diff(&graph, query).unwrap();
    let expected = QueryCounts {
        statistical: 2,
        diff: 1,
        least_statistical_tolerance: 0.25,
        least_diff_tolerance: 0.5,
        least_threshold: 0.125,
    };
    assert_eq!(oracle.observer, expected);
    let second =
        Exchange::Statistical { event: Event::LongerThan(3), tolerance: 0.25, answer: answers[1] };
    assert_eq!(oracle.oracle.observer[1..], [second, Exchange::Diff { query, answer: Some(0.0) }]);
}
