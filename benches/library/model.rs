//! Using a model: scoring, sampling, files and pictures.

use criterion::{Criterion, Throughput};
use pdfa_core::export::{Listing, Picture};
use pdfa_core::{Pdfa, Sampler, Scorer, seeded};

use crate::{draws, symbols_in, target};

pub fn run(criterion: &mut Criterion) {
    for states in [1_000, 100_000] {
        let model = target(states);
        let traces = draws(&model, 10_000);
        let mut group = criterion.benchmark_group(format!("model/{states}"));

        group.throughput(symbols_in(&traces));
        let scorer = Scorer::new(&model);
        group.bench_function("score", |timer| {
            timer.iter(|| traces.iter().map(|trace| scorer.log_probability(trace)).sum::<f64>());
        });
        let (sampler, mut trace) = (Sampler::new(&model), Vec::new());
        group.bench_function("sample", |timer| {
            timer.iter(|| {
                // The seed of `draws`, so that the number of symbols is known.
                let mut random = seeded(1);
                for _ in &traces {
                    sampler.draw(&mut random, usize::MAX, &mut trace).unwrap();
                }
            });
        });

        group.throughput(Throughput::Elements(model.transition_count() as u64));
        let json = model.to_json();
        group.bench_function("load", |timer| {
            timer.iter(|| Pdfa::from_json(json.as_bytes()).unwrap());
        });
        group.bench_function("save", |timer| timer.iter(|| model.to_json()));
        group.bench_function("minimize", |timer| timer.iter(|| model.minimize().unwrap()));
        group.bench_function("svg", |timer| {
            timer.iter(|| Picture::new(&model, None).unwrap().write_svg(&mut Vec::new()).unwrap());
        });
        group.bench_function("sdfa", |timer| {
            timer.iter(|| Listing::new(&model).unwrap().write_sdfa(&mut Vec::new()).unwrap());
        });
    }
}
