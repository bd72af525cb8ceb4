//! The published learner on generated targets.

use pdfa_core::analysis::{Comparison, Effort};
use pdfa_core::internal::targets::{Family, connected};
use pdfa_core::job::Run;
use pdfa_core::{Alphabet, Pdfa, SampleBuilder, Sampler, TransitionGraph, seeded};
use pdfa_oracles::sq::{
    DiffOracle, DiffQuery, Event, ExactOracle, Exchange, ModelSampler, Observed, OracleError,
    SimulatedOracle, StatisticalOracle,
};
use pdfa_sq_learner::published::guarantee::{Trial, case, oracles};
use pdfa_sq_learner::published::{FiniteSample, KnownTarget, LearnError, Parameters, learn};

fn exact(target: &Pdfa, epsilon: f64) -> (ExactOracle, Parameters) {
    let mut oracle = ExactOracle::new(target).unwrap();
    let parameters = Parameters::of_target(&mut oracle, epsilon).unwrap();
    (oracle, parameters)
}

fn model(alphabet: &str, states: &str) -> Pdfa {
    let head = r#""format": "pdfa", "version": 1, "initial": 0"#;
    let text = format!(r#"{{{head}, "alphabet": [{alphabet}], "states": [{states}]}}"#);
    Pdfa::from_json(text.as_bytes()).unwrap()
}

#[test]
fn the_guarantee_holds_under_every_oracle() {
    let (mut lost_states, mut had_duplicates) = (0, 0);
    for number in 0..48 {
        let (target, epsilon) = case(number);
        for (name, errors) in oracles(number) {
            let trial = Trial::run(&target, epsilon, errors)
                .unwrap_or_else(|error| panic!("target {number}, {name} oracle: {error}"));
            lost_states += usize::from(trial.learned.graph.state_count() < trial.parameters.states);
            had_duplicates += usize::from(trial.parameters.states < target.reachable().len());
        }
    }
    assert!(lost_states >= 20 && had_duplicates >= 20, "{lost_states} {had_duplicates}");
}

#[test]
fn queries_keep_their_bounds_as_the_problem_grows() {
    for (states, symbols, epsilon) in [(120, 3, 0.1), (10, 200, 0.1), (20, 3, 1e-9)] {
        Trial::run(&connected(states, symbols, 3.0, 7), epsilon, None).unwrap();
    }
}

#[test]
fn a_state_on_a_cycle_gets_its_own_probabilities() {
    let target = model(r#""a", "b""#, r#"{"stop": 0.2, "next": {"a": [0.4, 0], "b": [0.4, 0]}}"#);
    let (oracle, parameters) = exact(&target, 0.1);
    assert_eq!(parameters.distinguishability, 1.0);
    let mut oracle = Observed::recording(oracle);
    let learned = learn(&mut oracle, parameters).unwrap();
    assert_eq!(learned.model, target);

    // ℓ is the first of 5, 10, 20, … with 0.8^(ℓ + 1) ≤ ε/8.
    let (thresholds, beta) = (learned.thresholds, 0.1 / 48.0);
    assert_eq!((thresholds.length, thresholds.alpha, thresholds.beta), (20, 0.5, beta));
    let theta = 7.0 * 0.1 * beta / (72.0 * 3.0 * 21.0) * (beta / 5.0) / 6.0;
    assert!((thresholds.theta / theta - 1.0).abs() < 1e-12);
    let mut tolerances: Vec<f64> = (oracle.observer.iter())
        .filter_map(|exchange| match *exchange {
            Exchange::Statistical { tolerance, .. } => Some(tolerance),
            Exchange::Diff { .. } => None,
        })
        .collect();
    tolerances.dedup();
    assert_eq!(tolerances, [0.1 / 24.0, beta / 2.0, thresholds.theta]);
}

#[test]
fn a_rare_edge_keeps_its_probability_and_leads_to_the_sink() {
    let target = model(
        r#""a", "b""#,
        r#"{"stop": 0.5, "next": {"a": [0.499999, 0], "b": [1e-6, 1]}}, {"stop": 1, "next": {}}"#,
    );
    let learned = Trial::run(&target, 0.1, None).unwrap().learned;
    assert_eq!((learned.graph.state_count(), learned.edges_to_sink()), (1, 1));
    let rare = learned.model.edges(learned.model.initial())[1];
    assert!((rare.probability - 1e-6).abs() < 1e-18);
    assert_eq!(learned.model.stop(rare.target), 1.0 / 3.0);
    assert_eq!(Trial::run(&target, 1e-6, None).unwrap().learned.edges_to_sink(), 0);
}

#[test]
fn odd_targets_are_learned() {
    let targets = [
        model("", r#"{"stop": 1, "next": {}}"#),
        model(r#""a""#, r#"{"stop": 1e-12, "next": {"a": [0.999999999999, 0]}}"#),
        model(
            r#""a", "b""#,
            r#"{"stop": 0, "next": {"a": [0.5, 1]}, "backoff": [1, 1]},
               {"stop": 1e-9, "next": {"a": [0.499999999, 0], "b": [0.5, 1]}}"#,
        ),
    ];
    for target in &targets {
        for (_, errors) in oracles(0) {
            Trial::run(target, 0.01, errors).unwrap();
        }
    }
}

#[test]
fn wrong_parameters_are_errors() {
    let (oracle, right) = exact(&connected(10, 3, 1.0, 0), 0.1);
    let error = |parameters| learn(oracle.clone(), parameters).unwrap_err();
    assert!(matches!(error(Parameters { states: 4, ..right }), LearnError::TooManyStates(4)));
    for wrong in [
        Parameters { epsilon: 1.5, ..right },
        Parameters { distinguishability: 0.0, ..right },
        Parameters { least_stop: f64::NAN, ..right },
        Parameters { expected_length: f64::INFINITY, ..right },
        Parameters { states: 0, ..right },
    ] {
        assert!(matches!(error(wrong), LearnError::Parameter(_)));
    }
}

#[test]
fn a_known_target_supplies_the_parameters_that_are_not_given() {
    let (target, (sender, found)) = (connected(10, 3, 1.0, 0), std::sync::mpsc::channel());
    let watcher = Run::default().with_progress(move |at| _ = sender.send((at.done, at.total)));
    let settings = KnownTarget { states: Some(50), ..KnownTarget::default() };
    let run = watcher.watch(|| settings.learn(&target)).unwrap().unwrap();
    assert_eq!(run.parameters, Parameters { states: 50, ..exact(&target, 0.1).1 });
    assert!(run.contradictions.is_empty() && run.unchecked.is_none());
    assert!(run.l1.unwrap().upper <= 0.1);
    assert_eq!(found.try_iter().last(), Some((10, Some(10))));
}

#[test]
fn an_overstated_distinguishability_is_refused_or_merges_states() {
    let target = Family::Ergodic.generate(30, 3, 2);
    let wrong = KnownTarget { distinguishability: Some(0.05), ..KnownTarget::default() };
    let error = wrong.learn(&target).unwrap_err().to_string();
    assert!(error.starts_with("µ = 0.05 is above the target's distinguishability"), "{error}");

    let run = KnownTarget { force: true, ..wrong }.learn(&target).unwrap();
    assert_eq!(run.contradictions.len(), 1);
    assert!((2..run.parameters.states).contains(&run.learned.graph.state_count()));
}

#[test]
fn a_broken_oracle_is_an_error() {
    struct Constant(Alphabet, f64);
    impl StatisticalOracle for Constant {
        fn alphabet(&self) -> &Alphabet {
            &self.0
        }
        fn probabilities(
            &mut self,
            _: &TransitionGraph,
            events: &[Event],
            _: f64,
        ) -> Result<Vec<f64>, OracleError> {
            Ok(vec![self.1; events.len()])
        }
    }
    impl DiffOracle for Constant {
        fn diff(&mut self, _: &TransitionGraph, _: DiffQuery) -> Result<Option<f64>, OracleError> {
            Ok(None)
        }
    }
    let target = connected(3, 2, 1.0, 0);
    let parameters = exact(&target, 0.1).1;
    let error =
        |answer| learn(Constant(target.alphabet().clone(), answer), parameters).unwrap_err();
    assert!(matches!(error(f64::NAN), LearnError::MalformedAnswer));
    assert!(matches!(error(1.0), LearnError::NoLengthBound));
    assert!(matches!(error(0.0), LearnError::DeadEnd(_)));
}

#[test]
fn sampling_does_not_pretend_to_meet_the_tolerances() {
    let target = connected(5, 2, 1.0, 0);
    let oracle = SimulatedOracle::new(ModelSampler::new(&target, 0), 100_000, 0.05);
    let error = learn(oracle, exact(&target, 0.5).1).unwrap_err();
    assert!(matches!(error, LearnError::Oracle(OracleError::TooFewTraces { .. })), "{error}");
}

#[test]
fn the_rule_finds_the_states_in_a_sample() {
    for seed in 2..5 {
        let target = connected(5, 3, 0.3, seed);
        let (sampler, random, mut trace) = (Sampler::new(&target), &mut seeded(seed), Vec::new());
        let mut builder = SampleBuilder::default();
        for _ in 0..100_000 {
            sampler.draw(random, 10_000, &mut trace).unwrap();
            builder.add(&trace, 1).unwrap();
        }
        let settings = FiniteSample::new(exact(&target, 0.1).1.distinguishability);
        let run = settings.learn(&builder.build(target.alphabet())).unwrap();
        assert_eq!(run.learned.graph.state_count(), 5);
        let l1 = Comparison::new(&target, &run.learned.model)
            .unwrap()
            .l1(Effort { width: 0.01, steps: 100_000 });
        assert!(l1.unwrap().upper < 0.1 && run.traces_needed > 1e20, "{l1:?}");
    }
}
