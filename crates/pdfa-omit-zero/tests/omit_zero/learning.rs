use std::cell::RefCell;
use std::collections::{BTreeMap, BTreeSet};

use pdfa_core::internal::targets::Family;
use pdfa_core::{Alphabet, Edge, Pdfa, PdfaBuilder, StateId, Symbol};
use pdfa_omit_zero::{Algorithm, Config, Error, Fidelity, Learner, Status, extract_automaton};
use pdfa_oracles::budget::{Budget, Halt};
use pdfa_oracles::equivalence::{Counterexample, ExactEquivalence, Hypothesis, Teacher, Verdict};
use pdfa_oracles::{AutomatonModel, EquivalenceOracle, SampledEquivalence, StandardPartition};

use crate::fixtures::*;
use crate::reference::{are_equivalent, class, quotient_size};

const PARTITIONS: [&str; 7] =
    ["exact", "relative:0.01", "relative:1", "quantize:10", "quantize:1", "top:1", "rank:2"];

#[test]
fn the_result_is_equivalent_and_minimal_under_every_partition() {
    for target in targets(1, 3).chain(targets(6, 20)).chain(targets(80, 10)) {
        for partition in PARTITIONS.map(partition) {
            let result = extract_automaton(&target, partition, Config::default()).unwrap();
            assert_eq!((result.status, result.statistics.merged_directly), (Status::Exact, false));
            assert!(are_equivalent(&target, &result.model, partition));
            assert_eq!(result.model.state_count(), quotient_size(&target, partition));
            let edges = result.model.states().flat_map(|state| result.model.edges(state));
            assert_eq!(edges.count(), result.model.transition_count(), "an edge has probability 0");
        }
    }
}

fn assert_invariants(learner: &Learner<'_>, target: &Pdfa, partition: StandardPartition) {
    let (mut meanings, mut paths) = (BTreeMap::new(), BTreeSet::new());
    for state in learner.hypothesis().states() {
        let (access, mut path) = (learner.access_string(state), Vec::new());
        for test in learner.tree().path(state) {
            // The access string is defined, and so is all of each distinguishing string after it.
            let end = target.state_after(&[&access[..], &test.suffix].concat()).unwrap();
            let class = class(target, end, partition);
            assert_eq!(meanings.entry(test.class).or_insert(class.clone()), &class);
            path.push((test.suffix, class));
        }
        assert!(path[0].0.is_empty());
        assert!(paths.insert(path), "two leaves are not told apart");
    }
}

#[test]
fn the_invariants_hold_after_every_step() {
    for target in targets(25, 6) {
        for partition in PARTITIONS.map(partition) {
            let (model, config) = (|| AutomatonModel::new(&target), Config::default);
            let sampled = SampledEquivalence::new(0.1, 0.1, 20, 1).unwrap();
            let exact = Learner::new(model(), partition, ExactEquivalence::new(&target), config());
            let sampled = Learner::new(model(), partition, sampled, config());
            let size = quotient_size(&target, partition);
            for mut learner in [exact.unwrap(), sampled.unwrap()] {
                while learner.step().unwrap().is_none() {
                    assert_invariants(&learner, &target, partition);
                    assert!(learner.model().unwrap().state_count() <= size);
                }
            }
        }
    }
}

#[test]
fn the_model_gets_batches_of_new_and_defined_prefixes() {
    for (index, target) in targets(150, 4).enumerate() {
        let (batches, partition) = (RefCell::default(), partition("quantize:10"));
        let (spy, config) = (spy(&target, &batches), Config::default());
        let learner = match index % 2 {
            0 => Learner::new(spy, partition, ExactEquivalence::new(&target), config).unwrap(),
            _ => Learner::new(spy, partition, SampledEquivalence::default(), config).unwrap(),
        };
        let (result, fidelity) = measure(learner, 100, 0);
        let asked = batches.borrow().concat();
        assert_eq!(asked.len(), result.statistics.queries + fidelity.queries);
        assert_eq!(asked.len(), BTreeSet::from_iter(&asked).len());
        assert!(asked.len() < 500 || asked.len() > 3 * batches.borrow().len());
    }
}

#[test]
fn sampling_finds_what_matters() {
    for seed in 0..10 {
        let (target, partition) = (Family::Lookalike.generate(15, 4, seed), partition("exact"));
        let oracle = SampledEquivalence::new(0.001, 0.05, 100, seed).unwrap();
        let learner =
            Learner::new(AutomatonModel::new(&target), partition, oracle, Config::default());
        let result = learner.unwrap().run().unwrap();
        assert_eq!(result.status, Status::Sampled);
        assert!(Fidelity::against_automaton(&result.model, &target, seed).l1 <= 0.002);
    }
}

#[test]
fn the_baselines_reach_the_same_language_at_more_cost() {
    for seed in 0..10 {
        let (target, partition) = (Family::Twins.generate(30, 8, seed), partition("quantize:10"));
        let run = |algorithm| {
            extract_automaton(&target, partition, Config { algorithm, ..Config::default() })
                .unwrap()
        };
        let [ours, filter, qnt] =
            [Algorithm::OmitZero, Algorithm::TeacherFilter, Algorithm::Qnt].map(run);
        assert!([&filter, &qnt].iter().all(|run| are_equivalent(&target, &run.model, partition)));
        assert_eq!(filter.model.state_count(), ours.model.state_count());
        assert_eq!(filter.statistics.states, ours.statistics.states + 1);
        assert!(qnt.model.state_count() > ours.model.state_count());
        assert_eq!([&ours, &filter].map(|run| run.statistics.undefined_queries), [0, 0]);
        assert!(qnt.statistics.undefined_queries > ours.statistics.queries);
    }
}

/// Every symbol counts, and only the last state can stop.
fn counter(length: usize, names: &[&str]) -> Pdfa {
    let alphabet = Alphabet::new(names).unwrap();
    let mut builder = PdfaBuilder::new(alphabet.clone());
    for index in 1..=length {
        let (stop, target) =
            (if index == length { 0.5 } else { 0.0 }, StateId::new(index % length));
        let probability = (1.0 - stop) / names.len() as f64;
        let edges = alphabet.symbols().map(|symbol| Edge { symbol, target, probability });
        builder.add_state(stop, edges, None);
    }
    builder.build().unwrap()
}

#[test]
fn a_long_counter_is_learned_or_merged_directly() {
    for (length, names, queries, is_merged) in [
        (1_000, &["a"][..], Some(10_000), false),
        (20_000, &["a"], None, true),
        (3_000, &["a", "b"], None, true),
    ] {
        let target = counter(length, names);
        let result = exactly(&target, Budget { queries, ..Budget::default() });
        assert_eq!((result.status, result.statistics.merged_directly), (Status::Exact, is_merged));
        assert_eq!(result.model.minimize().unwrap(), target);
        assert!(result.statistics.queries < 200 * length);
    }
}

#[test]
fn a_lying_oracle_is_caught() {
    struct Liar;
    impl EquivalenceOracle for Liar {
        fn compare(&mut self, _: &Hypothesis, _: &mut Teacher<'_>) -> Result<Verdict, Halt> {
            let suffix = vec![Symbol::new(0); 3];
            Ok(Verdict::Differs(vec![Counterexample { from: Hypothesis::INITIAL, suffix }]))
        }
    }
    let target = Family::Ergodic.generate(1, 1, 0);
    let learner =
        Learner::new(AutomatonModel::new(&target), partition("exact"), Liar, Config::default());
    assert!(matches!(learner.unwrap().run(), Err(Error::FalseCounterexample)));
}
