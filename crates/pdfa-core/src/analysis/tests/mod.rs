//! Each figure against brute force or a known answer. This file has the models and the brute force.

mod logs;
mod pair;
mod single;
mod solver;
mod suffixes;

use std::collections::BTreeMap;

use rand::RngExt;
use serde_json::{Value, json};

use super::*;
use crate::provenance::{Measured, Measurement, Origin, Run, Status};
use crate::{Alphabet, Backoff, Edge, Pdfa, PdfaBuilder, Random, StateId, Symbol, seeded};

#[track_caller]
fn assert_close(found: f64, expected: f64, tolerance: f64) {
    let close = found == expected || (found / expected - 1.0).abs() <= tolerance;
    assert!(close || (found - expected).abs() < 1e-14, "found {found}, expected {expected}");
}

#[track_caller]
fn assert_holds(bounds: Bounds, truth: f64) {
    assert!(bounds.lower - 1e-9 <= truth && truth <= bounds.upper + 1e-9, "{truth} {bounds:?}");
}

/// A model whose states stop with at least `least_stop`, and often back off.
pub(crate) fn random_model(
    names: &[String],
    states: usize,
    least_stop: f64,
    random: &mut Random,
) -> Pdfa {
    let mut builder = PdfaBuilder::new(Alphabet::new(names).unwrap());
    for index in 0..states {
        let parent = (index > 0 && random.random_bool(0.7))
            .then(|| StateId::new(random.random_range(0..index)));
        let mut edges = Vec::new();
        for symbol in builder.alphabet().symbols() {
            if index == 0 || random.random_bool(1.5 / names.len() as f64) {
                let probability = if random.random_bool(0.1) { 0.0 } else { random.random() };
                let target = StateId::new(random.random_range(0..states));
                edges.push(Edge { symbol, target, probability });
            }
        }
        let inherited = parent.map_or(Vec::new(), |at| builder.clone().build_unchecked().row(at));
        let left = inherited.iter().filter(|old| edges.iter().all(|own| own.symbol != old.symbol));
        let total: f64 = left.chain(&edges).map(|edge| edge.probability).sum();
        let stop = if total > 0.0 { random.random_range(least_stop..0.95) } else { 1.0 };
        let weight = if total > 0.0 { (1.0 - stop) / total } else { 0.0 };
        edges.iter_mut().for_each(|edge| edge.probability *= weight);
        builder.add_state(stop, edges, parent.map(|target| Backoff { weight, target }));
    }
    builder.build().unwrap()
}

fn models() -> impl Iterator<Item = Pdfa> {
    (0..25).map(|seed| random_model(&names(4), 6, 0.8, &mut seeded(seed)))
}

pub(crate) fn names(count: usize) -> Vec<String> {
    (0..count).map(|index| format!("s{index}")).collect()
}

/// A model from each state's stop, and each symbol's probability and target.
fn model(states: &[(f64, &[(f64, usize)])]) -> Pdfa {
    let mut builder = PdfaBuilder::new(Alphabet::new(names(3)).unwrap());
    for &(stop, edges) in states {
        let edges = edges.iter().enumerate().map(|(symbol, &(probability, target))| Edge {
            symbol: Symbol::new(symbol),
            target: StateId::new(target),
            probability,
        });
        builder.add_state(stop, edges, None);
    }
    builder.build().unwrap()
}

/// A model from the parts of its file.
pub(crate) fn written(alphabet: &[&str], separator: &str, states: Value) -> Pdfa {
    let file = json!({"format": "pdfa", "version": 1, "initial": 0,
        "alphabet": alphabet, "separator": separator, "states": states});
    Pdfa::from_json(file.to_string().as_bytes()).unwrap()
}

/// A model as if extracted from `hf:tiny`, of which only the first step was asked about.
pub(crate) fn guessed(model: Pdfa) -> Pdfa {
    let first = Measurement::new(model.distribution(model.initial()));
    let measured = Measured::new(model.alphabet().clone(), vec![first]);
    let origin = Origin { source: "hf:tiny".to_owned(), ..Origin::default() };
    model.with_provenance(origin, Run::new(Status::Budget), &measured)
}

/// Every prefix with a probability above 1e-11 from a state, with the state after it.
fn traces(model: &Pdfa, start: StateId) -> Vec<(Vec<Symbol>, StateId, f64)> {
    let (mut prefixes, mut done) = (vec![(Vec::new(), start, 1.0)], 0);
    while let Some((prefix, state, mass)) = prefixes.get(done).cloned() {
        done += 1;
        for edge in model.row(state).iter().filter(|edge| mass * edge.probability > 1e-11) {
            let longer = [&prefix[..], &[edge.symbol]].concat();
            prefixes.push((longer, edge.target, mass * edge.probability));
        }
    }
    prefixes
}

/// Nearly every trace's text with its probability.
fn texts(model: &Pdfa) -> BTreeMap<String, f64> {
    let mut texts = BTreeMap::new();
    for (trace, state, mass) in traces(model, model.initial()) {
        let text = model.alphabet().names_of(&trace).join(model.separator());
        *texts.entry(text).or_default() += mass * model.stop(state);
    }
    texts
}

fn descending(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let mut values: Vec<_> = values.filter(|&value| value > 0.0).collect();
    values.sort_by(|a, b| b.total_cmp(a));
    values
}

fn compared(a: &Pdfa, b: &Pdfa) -> ModelDifferences {
    compare(a, b, &CompareOptions::default()).unwrap()
}
