//! The criterion suites: the libraries' entry points, on generated targets.

mod analysis;
mod learners;
mod model;

use criterion::Criterion;
use pdfa_bench::targets::Family;
use pdfa_core::{Pdfa, Sampler, Symbol, seeded};

/// A target with ten symbols, which always stops.
fn target(states: usize) -> Pdfa {
    Family::Ergodic.generate(states, 10, 1).trim()
}

fn draws(model: &Pdfa, count: usize) -> Vec<Vec<Symbol>> {
    let (sampler, mut random) = (Sampler::new(model), seeded(1));
    let draw = |_| {
        let mut trace = Vec::new();
        sampler.draw(&mut random, usize::MAX, &mut trace).unwrap();
        trace
    };
    (0..count).map(draw).collect()
}

fn symbols_in(traces: &[Vec<Symbol>]) -> criterion::Throughput {
    criterion::Throughput::Elements(traces.iter().map(|trace| trace.len() as u64).sum())
}

fn main() {
    let mut criterion = Criterion::default().sample_size(20).configure_from_args();
    model::run(&mut criterion);
    analysis::run(&mut criterion);
    learners::run(&mut criterion);
    criterion.final_summary();
}
