//! Learning from traces: accuracy, the true number of states, copies, and growth with size.

mod generated;
mod public;

use std::ffi::OsStr;
use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use pdfa_bench::kneser_ney::KneserNey;
use pdfa_core::traces::{LinesWriter, ReadOptions, Trace, TraceReader};
use pdfa_core::{Pdfa, Sample, Scorer, Symbol};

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
    learn_with(context, traces, &[])
}

fn learn_with(
    context: &Context,
    traces: &Path,
    options: &[&dyn AsRef<OsStr>],
) -> Result<(Pdfa, Usage)> {
    let path = context.scratch("learned.json");
    let usual: [&dyn AsRef<OsStr>; 5] = [&"learn", &traces, &"--no-anomaly-rule", &"-o", &path];
    let usage = context.pdfa(&[&usual, options].concat())?;
    Ok((Pdfa::load(path)?, usage))
}

/// A file's traces, with one in so many held out.
pub struct Split {
    /// A file of the others.
    pub path: PathBuf,
    training: Sample,
    /// Those with a symbol that the others lack are left out.
    held_out: Vec<Vec<Symbol>>,
}

impl Split {
    pub fn new(context: &Context, file: &Path, folds: usize) -> Result<Self> {
        let mut reader = TraceReader::open(&[file], &ReadOptions::default())?;
        let (mut parts, mut trace, mut number) = ([Vec::new(), Vec::new()], Trace::default(), 0);
        while reader.read(&mut trace)? {
            number += 1;
            parts[usize::from(number % folds == 0)].push(trace.symbols.clone());
        }
        let (alphabet, path) = (reader.alphabet(), context.scratch("training.txt"));
        let mut out = LinesWriter::new(BufWriter::new(File::create(&path)?), alphabet);
        parts[0].iter().try_for_each(|trace| out.write(trace))?;
        out.finish()?.flush()?;

        let names = |trace: &Vec<_>| Vec::from_iter(trace.iter().map(|&s| alphabet.name(s)));
        let training = Sample::from_traces(parts[0].iter().map(names))?;
        let known = |trace| training.alphabet().trace(names(trace)).ok();
        Ok(Self { path, held_out: parts[1].iter().filter_map(known).collect(), training })
    }

    /// The bits a held-out symbol under a model that was learned from [`Self::path`].
    pub fn bits(&self, model: &Pdfa) -> Result<f64> {
        ensure!(model.alphabet() == self.training.alphabet(), "the command read other symbols");
        let scorer = Scorer::new(model);
        Ok(self.bits_by(|trace| scorer.log_probability(trace)))
    }

    fn bits_by(&self, log_probability: impl Fn(&[Symbol]) -> f64) -> f64 {
        let nats: f64 = self.held_out.iter().map(|trace| -log_probability(trace)).sum();
        let steps: usize = self.held_out.iter().map(|trace| trace.len() + 1).sum();
        nats / std::f64::consts::LN_2 / steps as f64
    }
}

fn against_kneser_ney_table(name: &str, title: &str) -> Table {
    let columns = [
        "data",
        "pdfa bits",
        "Kneser-Ney bits",
        "its order",
        "states",
        "CPU s",
        "peak MB",
        "--thorough bits",
    ];
    Table::new(name, title, &columns).plot("held-out bits a symbol", &[1, 2])
}

/// Kneser-Ney gets the order and the discount that do best on the held-out traces themselves.
fn against_kneser_ney(context: &Context, name: &str, split: &Split) -> Result<Vec<Cell>> {
    let (model, usage) = learn(context, &split.path)?;
    let (mut best_bits, mut best_order) = (f64::INFINITY, 0);
    for order in KNESER_NEY_ORDERS {
        let mut baseline = KneserNey::new(&split.training, order);
        let mut least = split.bits_by(|trace| baseline.log_probability(trace));
        for discount in KNESER_NEY_DISCOUNTS {
            baseline = baseline.with_discount(discount);
            least = least.min(split.bits_by(|trace| baseline.log_probability(trace)));
        }
        if least < best_bits {
            (best_bits, best_order) = (least, order);
        }
    }
    let (ours, states) = (split.bits(&model)?, model.state_count());
    let thorough = split.bits(&learn_with(context, &split.path, &[&"--thorough"])?.0)?;
    let Usage { cpu_seconds, peak_megabytes, .. } = usage;
    Ok(row![name, ours, best_bits, best_order, states, cpu_seconds, peak_megabytes, thorough])
}
