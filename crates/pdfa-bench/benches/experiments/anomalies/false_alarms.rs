//! The share of fresh normal traces that are flagged, over random splits of one source.

use anyhow::{Context as _, Result};
use pdfa_bench::targets::Family;
use pdfa_core::anomaly::Detector;
use pdfa_core::{Sample, Sampler, seeded};
use pdfa_sq_learner::traces::{Config, learn};
use rand::RngExt;
use rand::seq::SliceRandom;

use super::lines;
use crate::table::Table;
use crate::{Context, row};

/// Each size of the training sample, with its number of splits.
const SIZES: [(usize, usize); 5] = [(20, 60), (100, 20), (1_000, 4), (10_000, 2), (100_000, 1)];
/// A split has at most this many fresh traces for each training trace.
const FRESH: usize = 20;

pub fn run(context: &Context) -> Result<Table> {
    let title = "False alarms on fresh normal traces, in %";
    let columns = ["source", "training traces", "splits", "stated", "flagged", "worst split"];
    let mut table = Table::new("anomalies-false-alarms", title, &columns);
    let count = if context.full { 200_000 } else { 5_000 };
    let mut sources = vec![("Zipf URLs", urls(count)), ("50-state automaton", automaton(count)?)];
    if let Some(data) = &context.data {
        for name in ["hdfs-xu", "openstack", "adfa"] {
            let read = |file: &str| lines(&data.join(format!("anomalies/{name}/{file}.txt.gz")));
            sources.push((name, [read("train")?, read("normal")?].concat()));
        }
    }
    let mut random = seeded(1);
    for (name, mut traces) in sources {
        let most = traces.len() / 2;
        for (size, splits) in SIZES.into_iter().filter(|&(size, _)| size <= most) {
            let (mut stated, mut sum, mut worst) = (0.0, 0.0, 0.0f64);
            for _ in 0..splits {
                let used = traces.len().min((1 + FRESH) * size);
                let (train, fresh) = traces.partial_shuffle(&mut random, used).0.split_at(size);
                let (rate, flagged) = split(train, fresh)?;
                (stated, sum, worst) = (stated + rate, sum + flagged, worst.max(flagged));
            }
            let mean = |sum: f64| 100.0 * sum / splits as f64;
            table.push(row![name, size, splits, mean(stated), mean(sum), 100.0 * worst]);
        }
    }
    Ok(table)
}

/// The stated rate, and the share of the fresh traces that are flagged.
fn split(train: &[String], fresh: &[String]) -> Result<(f64, f64)> {
    let sample = Sample::from_traces(train.iter().map(|trace| trace.split_whitespace()))?;
    let model = learn(&sample, &Config::default())?.model;
    let (mut detector, mut alphabet) = (Detector::new(&model, None), model.alphabet().clone());
    let rate = detector.false_positive_rate().context("the model has no rule")?;
    let flagged = fresh.iter().filter(|trace| {
        let symbols = Vec::from_iter(trace.split_whitespace().map(|name| alphabet.intern(name)));
        detector.judge(&symbols).anomalous
    });
    Ok((rate, flagged.count() as f64 / fresh.len() as f64))
}

/// Visits of 1 to 10 pages out of 100,000, of which the k-th has a weight of about 1 / k.
fn urls(count: usize) -> Vec<String> {
    let mut random = seeded(2);
    let mut visit = || {
        let pages = 0..random.random_range(1..=10);
        pages.map(|_| format!("/page/{} ", 1e5f64.powf(random.random()).floor())).collect()
    };
    (0..count).map(|_| visit()).collect()
}

fn automaton(count: usize) -> Result<Vec<String>> {
    let model = Family::Sparse.generate(50, 10, 1);
    let (sampler, mut random, mut trace) = (Sampler::new(&model), seeded(3), Vec::new());
    let mut draw = || {
        sampler.draw(&mut random, usize::MAX, &mut trace)?;
        Ok(Vec::from_iter(trace.iter().map(|&symbol| model.alphabet().name(symbol))).join(" "))
    };
    (0..count).map(|_| draw()).collect()
}
