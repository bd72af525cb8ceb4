//! The learner from traces, against sources whose truth is known.

mod copies;
mod counting;
mod options;
mod structure;
mod thorough;

use std::num::NonZeroUsize;
use std::ops::RangeInclusive;

use pdfa_core::{Alphabet, Pdfa, Sample, Sampler, Scorer, Symbol, seeded};
use pdfa_sq_learner::traces::{Config, Learned, learn};
use rand::RngExt;

type Names = Vec<String>;

/// The default, without the time that the anomaly rule takes.
fn alone() -> Config {
    Config { anomaly_rule: false, ..Config::default() }
}

fn at_most(states: usize) -> Config {
    Config { max_states: NonZeroUsize::new(states), ..alone() }
}

fn learn_with(traces: &[Names], config: &Config) -> Learned {
    learn(&Sample::from_traces(traces).unwrap(), config).unwrap()
}

fn model_of(traces: &[Names]) -> Pdfa {
    learn_with(traces, &alone()).model
}

fn bits(model: &Pdfa, traces: &[Names]) -> f64 {
    let scorer = Scorer::new(model);
    let nats = |trace| -scorer.log_probability(&symbols(model.alphabet(), trace));
    let steps: usize = traces.iter().map(|trace| trace.len() + 1).sum();
    traces.iter().map(nats).sum::<f64>() / std::f64::consts::LN_2 / steps as f64
}

fn draw(target: &Pdfa, traces: usize, seed: u64) -> Vec<Names> {
    let (sampler, mut random, mut trace) = (Sampler::new(target), seeded(seed), Vec::new());
    let mut draw = || {
        sampler.draw(&mut random, 100_000, &mut trace).unwrap();
        trace.iter().map(|&symbol| target.alphabet().name(symbol).to_owned()).collect()
    };
    (0..traces).map(|_| draw()).collect()
}

fn words(text: &str) -> Names {
    text.split_whitespace().map(str::to_owned).collect()
}

fn symbols(alphabet: &Alphabet, trace: &Names) -> Vec<Symbol> {
    trace.iter().map(|name| alphabet.get(name).unwrap_or(Symbol::new(alphabet.len()))).collect()
}

/// Random strings over some letters, with lengths drawn evenly from a range.
fn codes(letters: &str, lengths: RangeInclusive<usize>, traces: usize, seed: u64) -> Vec<Names> {
    let (letters, mut random) = (letters.as_bytes(), seeded(seed));
    let mut code = || {
        let length = random.random_range(lengths.clone());
        let mut letter = || char::from(letters[random.random_range(0..letters.len())]).to_string();
        (0..length).map(|_| letter()).collect()
    };
    (0..traces).map(|_| code()).collect()
}
