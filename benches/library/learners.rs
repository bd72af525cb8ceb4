//! The learners.

use criterion::Criterion;
use pdfa_core::Sample;
use pdfa_omit_zero::{Config, extract_automaton};
use pdfa_oracles::StandardPartition;
use pdfa_oracles::sq::ExactOracle;
use pdfa_sq_learner::{published, traces};

use crate::{draws, target};

pub fn run(criterion: &mut Criterion) {
    let model = target(50);
    for count in [1_000, 100_000] {
        let drawn = draws(&model, count);
        let name = |&symbol| model.alphabet().name(symbol);
        let sample = Sample::from_traces(drawn.iter().map(|trace| trace.iter().map(name))).unwrap();
        criterion.bench_function(&format!("learn-traces/{count}"), |timer| {
            timer.iter(|| traces::learn(&sample, &traces::Config::default()).unwrap());
        });
    }

    for states in [50, 500] {
        let model = target(states);
        criterion.bench_function(&format!("learn-sq/{states}"), |timer| {
            timer.iter(|| {
                let mut oracle = ExactOracle::new(&model).unwrap();
                let parameters = published::Parameters::of_target(&mut oracle, 0.1).unwrap();
                published::learn(oracle, parameters).unwrap()
            });
        });
    }

    for states in [1_000, 10_000] {
        let model = target(states);
        let extract = || extract_automaton(&model, StandardPartition::default(), Config::default());
        criterion.bench_function(&format!("omit-zero/{states}"), |timer| {
            timer.iter(|| extract().unwrap());
        });
    }
}
