//! Omit-Zero: its paper's two experiments, the authors' implementation, and growth with size.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use pdfa_bench::targets::{Family, nicaud};
use pdfa_core::{Alphabet, Edge, Pdfa, PdfaBuilder, StateId, Symbol};
use pdfa_omit_zero::{Algorithm, Config, extract_automaton};
use pdfa_oracles::StandardPartition;

use crate::table::{Cell, Table};
use crate::{Context, row};

const PARTITION: &str = "quantize:10";

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let sizes = [250.0, 500.0, 750.0, 1000.0];
    let zero_rates = [0.9, 0.92, 0.94, 0.96, 0.98];
    Ok(vec![
        paper(context, "size", "10 symbols, zero rate 0.95", &sizes, |size, seed| {
            nicaud(size as usize, 10, 0.95, seed)
        })?,
        paper(context, "zero rate", "500 states, 20 symbols", &zero_rates, |rate, seed| {
            nicaud(500, 20, rate, seed)
        })?,
        against_the_authors(context)?,
        growth(context)?,
    ])
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2].midpoint(values[(values.len() - 1) / 2])
}

/// The three learners through the library, as one setting of the targets varies.
fn paper(
    context: &Context,
    setting: &str,
    fixed: &str,
    values: &[f64],
    target: fn(f64, u64) -> Pdfa,
) -> Result<Table> {
    let (seeds, partition) =
        (if context.full { 10 } else { 3 }, PARTITION.parse::<StandardPartition>()?);
    let columns = [
        setting,
        "Omit-Zero ms",
        "Teacher-Filter ms",
        "QNT ms",
        "Omit-Zero queries",
        "Teacher-Filter queries",
        "QNT queries",
    ];
    let title = format!("Omit-Zero against {setting}: {fixed}, medians of {seeds} targets");
    let name = format!("omit-zero-{}", setting.replace(' ', "-"));
    let mut table = Table::new(&name, &title, &columns)
        .plot("milliseconds", &[1, 2, 3])
        .plot("queries", &[4, 5, 6]);
    for &value in values {
        let targets: Vec<Pdfa> = (0..seeds).map(|seed| target(value, seed)).collect();
        let (mut times, mut queries) = (row![value], Vec::new());
        for algorithm in [Algorithm::OmitZero, Algorithm::TeacherFilter, Algorithm::Qnt] {
            let run = |target| {
                let (start, config) = (Instant::now(), Config { algorithm, ..Config::default() });
                let result = extract_automaton(target, partition, config)?;
                Ok((start.elapsed().as_secs_f64() * 1e3, result.statistics.queries as f64))
            };
            let (milliseconds, counts) = targets.iter().map(run).collect::<Result<_>>()?;
            times.push(Cell::from(median(milliseconds)));
            queries.push(Cell::from(median(counts)));
        }
        table.push([times, queries].concat());
    }
    Ok(table)
}

/// The median CPU seconds and peak memory of the whole command, with its statistics.
fn extract(context: &Context, target: &Path, runs: usize) -> Result<(f64, f64, serde_json::Value)> {
    let output = context.scratch("extracted.json");
    let arguments: [&dyn AsRef<OsStr>; 8] =
        [&"extract", &target, &"--partition", &PARTITION, &"-o", &output, &"--stats", &"-"];
    let usages = (0..runs).map(|_| context.pdfa(&arguments)).collect::<Result<Vec<_>>>()?;
    let cpu = median(usages.iter().map(|usage| usage.cpu_seconds).collect());
    Ok((cpu, usages[0].peak_megabytes, serde_json::from_str(&context.printed()?)?))
}

fn saved(context: &Context, name: &str, model: &Pdfa) -> Result<PathBuf> {
    let path = context.scratch(name);
    std::fs::write(&path, model.to_json())?;
    Ok(path)
}

fn against_the_authors(context: &Context) -> Result<Table> {
    let mut targets = match &context.data {
        Some(data) => data
            .join("targets")
            .read_dir()?
            .map(|entry| Ok(entry?.path()))
            .collect::<Result<Vec<_>>>()?,
        None => vec![saved(context, "size-250.json", &nicaud(250, 10, 0.95, 0))?],
    };
    targets.sort();
    let columns = [
        "target",
        "states",
        "peer's states",
        "queries",
        "peer's queries",
        "CPU ms",
        "peer's CPU ms",
        "times less CPU",
    ];
    let mut table = Table::new(
        "omit-zero-peer",
        "Omit-Zero: the whole command, beside pymodelextractor's learning alone",
        &columns,
    );
    let mut add = |name: &str, [states, queries, cpu]: [f64; 3], peer: Option<[f64; 3]>| {
        let [peer_states, peer_queries, peer_cpu] = [0, 1, 2].map(|at| peer.map(|peer| peer[at]));
        let ratio = peer_cpu.map(|peer| peer / cpu);
        table.push(row![name, states, peer_states, queries, peer_queries, cpu, peer_cpu, ratio]);
    };
    let figures = |stats: &serde_json::Value, seconds: f64| {
        Some([stats["states"].as_f64()?, stats["queries"].as_f64()?, seconds * 1e3])
    };
    let sum = |a: [f64; 3], b: [f64; 3]| [0, 1, 2].map(|at| a[at] + b[at]);
    let (mut total, mut peer_total) = ([0.0; 3], Some([0.0; 3]));
    for target in &targets {
        let (cpu, _, stats) = extract(context, target, 21)?;
        let ours = figures(&stats, cpu).unwrap_or([f64::NAN; 3]);
        let peer = context
            .peer("omit_zero.py", &[target])
            .and_then(|peer| figures(&peer, peer["cpu_seconds"].as_f64()?));
        add(&target.file_stem().unwrap_or_default().to_string_lossy(), ours, peer);
        (total, peer_total) = (sum(total, ours), peer_total.zip(peer).map(|(a, b)| sum(a, b)));
    }
    add("all", total, peer_total);
    Ok(table)
}

/// A cycle in which only the last state can stop, so that all the others look alike.
fn counter(states: usize) -> Pdfa {
    let mut builder = PdfaBuilder::new(Alphabet::from_texts(["a"]));
    for next in 1..=states {
        let (stop, target) = (if next == states { 0.5 } else { 0.0 }, StateId::new(next % states));
        let edge = Edge { symbol: Symbol::new(0), target, probability: 1.0 - stop };
        builder.add_state(stop, [edge], None);
    }
    builder.build().expect("each row sums to 1")
}

fn growth(context: &Context) -> Result<Table> {
    let columns = [
        "family",
        "states",
        "queries",
        "CPU ms",
        "peak MB",
        "times the CPU at a tenth of the size",
    ];
    let mut table = Table::new(
        "omit-zero-growth",
        "Omit-Zero: growth with size, whole command, 10 symbols",
        &columns,
    );
    let sizes = if context.full { [10_000, 100_000] } else { [1_000, 10_000] };
    for (name, family) in [
        ("sparse", Some(Family::Sparse)),
        ("lookalike", Some(Family::Lookalike)),
        ("counter (1 symbol)", None),
    ] {
        let mut previous = None;
        for size in sizes {
            let target = family.map_or_else(|| counter(size), |it| it.generate(size, 10, 1));
            let (cpu, peak, stats) = extract(context, &saved(context, "target.json", &target)?, 5)?;
            let ratio =
                previous.replace(cpu).map_or(Cell::from(""), |previous| Cell::from(cpu / previous));
            table.push(row![name, size, stats["queries"].as_f64(), cpu * 1e3, peak, ratio]);
        }
    }
    Ok(table)
}
