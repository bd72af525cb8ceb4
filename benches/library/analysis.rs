//! The exact analyses.

use criterion::Criterion;
use pdfa_core::analysis::{Comparison, Effort, Flow};
use pdfa_core::{Edge, Pattern, Pdfa, PdfaBuilder};

use crate::target;

pub fn run(criterion: &mut Criterion) {
    for states in [1_000, 100_000] {
        let model = target(states);
        let mut group = criterion.benchmark_group(format!("analysis/{states}"));
        group.bench_function("flow", |timer| timer.iter(|| Flow::new(&model).unwrap()));
        group.bench_function("lengths", |timer| {
            timer.iter(|| model.length_distribution(0.99).unwrap())
        });
        group.bench_function("pattern", |timer| {
            timer.iter(|| {
                model.probability_of(&mut Pattern::new(".*s1 .*s2", " ").unwrap()).unwrap()
            });
        });
        group.bench_function("likeliest", |timer| {
            timer.iter(|| model.likeliest_traces(10).unwrap())
        });
    }

    let first = target(1_000);
    let second = sharpened(&first);
    let mut group = criterion.benchmark_group("compare/1000");
    group.bench_function("kl", |timer| {
        timer.iter(|| Comparison::new(&first, &second).unwrap().kl().unwrap());
    });
    let comparison = Comparison::new(&first, &second).unwrap();
    group.bench_function("l1", |timer| timer.iter(|| comparison.l1(Effort::default()).unwrap()));
}

/// The same graph with other probabilities, as after some drift.
fn sharpened(model: &Pdfa) -> Pdfa {
    let mut builder = PdfaBuilder::like(model);
    for state in model.states() {
        let (stop, edges) = (model.stop(state), model.edges(state));
        let weight = |edge: &Edge| edge.probability.powf(1.2);
        let scale = (1.0 - stop) / edges.iter().map(weight).sum::<f64>();
        let edges = edges.iter().map(|edge| Edge { probability: scale * weight(edge), ..*edge });
        builder.add_state(stop, edges, None);
    }
    builder.build().unwrap()
}
