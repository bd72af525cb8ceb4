//! Learning from traces: accuracy, the true number of states, copies, and growth with size.

mod generated;
mod public;

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;

use anyhow::Result;
use pdfa_bench::kneser_ney::KneserNey;
use pdfa_core::traces::LinesWriter;
use pdfa_core::{Alphabet, Pdfa, SampleBuilder, Scorer, Symbol};

use crate::process::Usage;
use crate::table::{Cell, Table};
use crate::{Context, row};

const KNESER_NEY_ORDERS: [usize; 6] = [2, 3, 4, 5, 6, 8];
/// Tried beside the discounts that the counts suggest.
const KNESER_NEY_DISCOUNTS: [f64; 3] = [0.6, 0.75, 0.9];

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let mut tables = generated::run(context)?;
    if let Some(data) = &context.data {
        tables.extend(public::run(context, data)?);
    }
    Ok(tables)
}

/// Runs `pdfa learn` for a model alone.
fn learn(context: &Context, traces: &Path) -> Result<(Pdfa, Usage)> {
    let path = context.scratch("learned.json");
    let usage = context.pdfa(&[&"learn", &traces, &"--no-anomaly-rule", &"-o", &path])?;
    Ok((Pdfa::from_json(&std::fs::read(path)?)?, usage))
}

/// Traces in the order of their file.
struct Traces {
    alphabet: Alphabet,
    traces: Vec<Vec<Symbol>>,
}

fn against_kneser_ney_table(name: &str, title: &str) -> Table {
    let columns =
        ["data", "pdfa bits", "Kneser-Ney bits", "its order", "states", "CPU s", "peak MB"];
    Table::new(name, title, &columns).plot("held-out bits a symbol", &[1, 2])
}

/// Holds out one trace in `folds`, less those with a symbol that the others lack. Kneser-Ney gets the
/// order and the discount that do best on those very traces.
fn against_kneser_ney(
    context: &Context,
    name: &str,
    data: &Traces,
    folds: usize,
) -> Result<Vec<Cell>> {
    let path = context.scratch("training.txt");
    let mut file = LinesWriter::new(BufWriter::new(File::create(&path)?), &data.alphabet);
    let (mut seen, mut builder) = (Alphabet::default(), SampleBuilder::default());
    let numbered = || data.traces.iter().zip(1..);
    for (trace, _) in numbered().filter(|(_, number)| number % folds != 0) {
        file.write(trace)?;
        let trace: Vec<_> = trace.iter().map(|&s| seen.intern(data.alphabet.name(s))).collect();
        builder.add(&trace, 1)?;
    }
    file.finish()?.flush()?;
    let sample = builder.build(&seen);
    let (model, usage) = learn(context, &path)?;
    anyhow::ensure!(model.alphabet() == sample.alphabet(), "the command read other symbols");

    let renamed = |&symbol: &Symbol| sample.alphabet().get(data.alphabet.name(symbol));
    let held_out: Vec<Vec<Symbol>> = numbered()
        .filter(|(_, number)| number % folds == 0)
        .filter_map(|(trace, _)| trace.iter().map(renamed).collect())
        .collect();
    let bits = |log_probability: &dyn Fn(&[Symbol]) -> f64| {
        let nats: f64 = held_out.iter().map(|trace| -log_probability(trace)).sum();
        let steps: usize = held_out.iter().map(|trace| trace.len() + 1).sum();
        nats / std::f64::consts::LN_2 / steps as f64
    };
    let (mut best_bits, mut best_order) = (f64::INFINITY, 0);
    for order in KNESER_NEY_ORDERS {
        let mut baseline = KneserNey::new(&sample, order);
        let mut least = bits(&|trace| baseline.log_probability(trace));
        for discount in KNESER_NEY_DISCOUNTS {
            baseline = baseline.with_discount(discount);
            least = least.min(bits(&|trace| baseline.log_probability(trace)));
        }
        if least < best_bits {
            (best_bits, best_order) = (least, order);
        }
    }
    let scorer = Scorer::new(&model);
    let ours = bits(&|trace| scorer.log_probability(trace));
    let states = model.state_count();
    Ok(row![name, ours, best_bits, best_order, states, usage.cpu_seconds, usage.peak_megabytes])
}
