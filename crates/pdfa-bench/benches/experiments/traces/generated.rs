//! The experiments that need no download.

use std::fmt::Write;
use std::path::{Path, PathBuf};

use anyhow::Result;
use pdfa_bench::targets::{Family, nicaud};
use pdfa_core::{Pdfa, seeded};
use rand::RngExt;

use super::{Split, against_kneser_ney, against_kneser_ney_table, learn};
use crate::process::Usage;
use crate::table::Table;
use crate::{Context, row};

pub fn run(context: &Context) -> Result<Vec<Table>> {
    Ok(vec![
        accuracy(context)?,
        structure(context)?,
        copies(context)?,
        hard_inputs(context)?,
        growth(context, "sparse", &Family::Ergodic.generate(50, 10, 1))?,
        // Here most traces are distinct, which takes the most memory.
        growth(context, "dense", &nicaud(50, 10, 0.0, 1))?,
    ])
}

fn accuracy(context: &Context) -> Result<Table> {
    let title = "Learning from 10,000 traces of generated targets: bits a held-out symbol";
    let mut table = against_kneser_ney_table("traces-generated", title);
    let targets = [
        ("ergodic, 50 states, 10 symbols", Family::Ergodic.generate(50, 10, 1)),
        ("look-alike, 50 states, 10 symbols", Family::Lookalike.generate(50, 10, 1)),
        ("ergodic, 500 states, 200 symbols", Family::Ergodic.generate(500, 200, 1)),
    ];
    for (name, target) in targets {
        let split = Split::new(context, &sampled(context, &target, 10_000)?, 10)?;
        table.push(against_kneser_ney(context, name, &split)?);
    }
    Ok(table)
}

/// Has the command write a target's traces to a file.
fn sampled(context: &Context, target: &Pdfa, traces: usize) -> Result<PathBuf> {
    let (model, path) = (context.scratch("target.json"), context.scratch("sampled.txt"));
    target.save(&model)?;
    context.pdfa(&[&"sample", &model, &"-n", &traces.to_string(), &"-o", &path])?;
    Ok(path)
}

fn structure(context: &Context) -> Result<Table> {
    let title = "States learned from 100,000 traces of an ergodic target (50 states, 10 symbols)";
    let columns = ["seed", "true states", "learned states", "of which only for back-off"];
    let mut table = Table::new("traces-structure", title, &columns);
    for seed in 1..=if context.full { 20_usize } else { 3 } {
        let target = Family::Ergodic.generate(50, 10, seed as u64);
        let (model, _) = learn(context, &sampled(context, &target, 100_000)?)?;
        let for_backoff = model.state_count() - model.reachable().len();
        table.push(row![seed, target.minimize()?.state_count(), model.state_count(), for_backoff]);
    }
    Ok(table)
}

/// Runs `pdfa learn` with one option, and reads its `--stats`.
fn learn_stats(
    context: &Context,
    traces: &Path,
    option: &str,
) -> Result<(serde_json::Value, Usage)> {
    let stats = context.scratch("stats.json");
    let usage = context.pdfa(&[&"learn", &traces, &option, &"--stats", &stats])?;
    Ok((serde_json::from_slice(&std::fs::read(&stats)?)?, usage))
}

fn copies(context: &Context) -> Result<Table> {
    let title = "Learning from 2,000 traces of a 10-state target, with copies";
    let mut table = Table::new(
        "traces-copies",
        title,
        &["copies", "traces", "discounted", "states", "held-out bits"],
    );
    let path = sampled(context, &Family::Ergodic.generate(10, 6, 104), 2_000)?;
    let traces = std::fs::read_to_string(&path)?;
    for (name, every, times) in
        [("none", 1, 1), ("3 of each", 1, 3), ("100 of each", 1, 100), ("50 of one in 20", 20, 50)]
    {
        let copied = |(number, line)| {
            format!("{line}\n").repeat(if number % every == 0 { times } else { 1 })
        };
        std::fs::write(&path, traces.lines().enumerate().map(copied).collect::<String>())?;
        let stats = learn_stats(context, &path, "--no-anomaly-rule")?.0;
        let figures = ["traces", "discounted_copies", "states", "held_out_bits_per_symbol"];
        table.push(
            row![name].into_iter().chain(figures.map(|key| stats[key].as_f64().into())).collect(),
        );
    }
    Ok(table)
}

fn hard_inputs(context: &Context) -> Result<Table> {
    let title = "Learning from hard inputs, with the anomaly rule";
    let mut table =
        Table::new("traces-hard", title, &["input", "MB", "states", "seconds", "CPU s", "peak MB"]);
    let mut measure = |name: &str, path: &Path| -> Result<()> {
        let (stats, usage) = learn_stats(context, path, "--seed=0")?;
        let (size, figure) = (path.metadata()?.len() as f64 / 1e6, |key: &str| stats[key].as_f64());
        table.push(row![
            name,
            size,
            figure("states"),
            figure("seconds"),
            usage.cpu_seconds,
            usage.peak_megabytes
        ]);
        Ok(())
    };
    let sparse = sampled(context, &Family::Sparse.generate(20_000, 20, 1), 30_000)?;
    measure("30,000 traces of a sparse target with 20,000 states", &sparse)?;

    let (mut random, mut text) = (seeded(1), String::new());
    while text.len() < if context.full { 30_000_000 } else { 3_000_000 } {
        let end = if random.random_bool(1.0 / 15.0) { '\n' } else { ' ' };
        write!(text, "w{}{end}", 1e5_f64.powf(random.random()) as u32)?;
    }
    let path = context.scratch("zipf.txt");
    std::fs::write(&path, text)?;
    measure("100,000 symbols with Zipf's frequencies", &path)?;
    Ok(table)
}

fn growth(context: &Context, kind: &str, target: &Pdfa) -> Result<Table> {
    let title =
        format!("Learning from ever more traces of a {kind} target (50 states, 10 symbols)");
    let columns =
        ["traces", "symbols", "CPU s", "peak MB", "CPU growth", "memory growth", "states"];
    let mut table = Table::new(&format!("traces-growth-{kind}"), &title, &columns)
        .plot("CPU seconds", &[2])
        .plot("megabytes", &[3]);
    let mut before = None;
    for traces in (4..=if context.full { 7 } else { 6 }).map(|power| 10_usize.pow(power)) {
        let path = sampled(context, target, traces)?;
        let (stats, usage) = learn_stats(context, &path, "--no-anomaly-rule")?;
        let (cpu, memory) = (usage.cpu_seconds, usage.peak_megabytes);
        let (cpu_before, memory_before) = before.replace((cpu, memory)).unwrap_or((cpu, memory));
        let (symbols, states) = (stats["symbols"].as_f64(), stats["states"].as_f64());
        table.push(row![
            traces,
            symbols,
            cpu,
            memory,
            cpu / cpu_before,
            memory / memory_before,
            states
        ]);
    }
    Ok(table)
}
