//! The experiments on public data: PAutomaC, SPiCe, HDFS and event logs.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{Split, against_kneser_ney, against_kneser_ney_table, learn, learn_with};
use crate::anomalies::lines;
use crate::table::Table;
use crate::{Context, row};

const REAL: [(&str, &str); 6] = [
    ("SPiCe 0", "spice/0.spice.train.gz"),
    ("SPiCe 4", "spice/4.spice.train.gz"),
    ("SPiCe 9", "spice/9.spice.train.gz"),
    ("SPiCe 11", "spice/11.spice.train.gz"),
    ("HDFS", "hdfs/train.txt"),
    ("Sepsis", "event-logs/SEPSIS.xes.gz"),
];
const LOGS: [(&str, &str); 6] = [
    ("Sepsis", "event-logs/SEPSIS.xes.gz"),
    ("Helpdesk", "event-logs/Helpdesk.xes.gz"),
    ("BPI 2012 complete", "event-logs/BPI_Challenge_2012_Complete.xes.gz"),
    ("BPI 2013 incidents", "event-logs/bpi_challenge_2013_incidents.xes.gz"),
    ("NASA", "event-logs/nasa.xes.gz"),
    ("HDFS", "hdfs/train.txt"),
];

pub fn run(context: &Context, data: &Path) -> Result<Vec<Table>> {
    Ok(vec![
        pautomac(context, &data.join("pautomac"))?,
        thorough(context, &data.join("pautomac"))?,
        real_data(context, data, "traces-real", 10, &REAL)?,
        real_data(context, data, "traces-logs", 5, &LOGS)?,
    ])
}

/// A row of `pdfa score`.
#[derive(Deserialize)]
struct Scored {
    log_probability: f64,
}

/// Scores a file with the model that was learned last.
fn score(context: &Context, traces: &Path) -> Result<Vec<Scored>> {
    let model = context.scratch("learned.json");
    context.pdfa(&[&"score", &model, &traces])?;
    let printed = context.printed()?;
    Ok(csv::Reader::from_reader(printed.as_bytes()).deserialize().collect::<Result<_, _>>()?)
}

/// A row of `peers.tsv`: FlexFringe's best over its settings, as recorded.
#[derive(Deserialize)]
struct Recorded {
    problem: usize,
    flexfringe_best_excess: f64,
    flexfringe_least_cpu_s: f64,
    flexfringe_least_mb: f64,
}

fn pautomac(context: &Context, folder: &Path) -> Result<Table> {
    let columns = [
        "problem",
        "excess %",
        "FlexFringe excess % (recorded)",
        "CPU s",
        "FlexFringe CPU s (recorded)",
        "peak MB",
        "FlexFringe MB (recorded)",
        "states",
        "CPU s with the anomaly rule",
    ];
    let title = "PAutomaC: the competition's score over the best possible, less 1";
    let mut table = Table::new("traces-pautomac", title, &columns).plot("excess %", &[1, 2]);
    let mut peers =
        csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder.join("peers.tsv"))?;
    let (mut sums, mut problems) = ([0.0; 8], 0.0);
    let mut push = |name: String, figures: [f64; 8]| {
        table.push(row![name].into_iter().chain(figures.map(Into::into)).collect());
    };
    for recorded in peers.deserialize() {
        let recorded: Recorded = recorded?;
        let file = |suffix| problem_file(folder, recorded.problem, suffix);
        let (model, usage) = learn(context, &file(".train"))?;
        let figures = [
            100.0 * excess(context, folder, recorded.problem)?,
            100.0 * recorded.flexfringe_best_excess,
            usage.cpu_seconds,
            recorded.flexfringe_least_cpu_s,
            usage.peak_megabytes,
            recorded.flexfringe_least_mb,
            model.state_count() as f64,
            context.pdfa(&[&"learn", &file(".train")])?.cpu_seconds,
        ];
        push(recorded.problem.to_string(), figures);
        sums = std::array::from_fn(|column| sums[column] + figures[column]);
        problems += 1.0;
    }
    push("mean".to_owned(), sums.map(|sum| sum / problems));
    Ok(table)
}

/// A row of `winner.tsv`: the competition's best entry, as recorded.
#[derive(Deserialize)]
struct Winner {
    problem: usize,
    target: String,
    winner_excess: f64,
}

fn thorough(context: &Context, folder: &Path) -> Result<Table> {
    let columns = [
        "problem",
        "--thorough excess %",
        "the winner's excess % (recorded)",
        "default excess %",
        "--thorough CPU s",
        "default CPU s",
        "--thorough states",
    ];
    let title = "PAutomaC with hidden states, beside the competition's winner";
    let mut table = Table::new("traces-thorough", title, &columns).plot("excess %", &[1, 2, 3]);
    let mut push = |name: String, figures: [f64; 6]| {
        table.push(row![name].into_iter().chain(figures.map(Into::into)).collect());
    };
    let mut winners =
        csv::ReaderBuilder::new().delimiter(b'\t').from_path(folder.join("winner.tsv"))?;
    let mut by_kind = BTreeMap::<_, Vec<_>>::new();
    for winner in winners.deserialize() {
        let Winner { problem, target, winner_excess } = winner?;
        let traces = problem_file(folder, problem, ".train");
        let (_, default) = learn(context, &traces)?;
        let default_excess = excess(context, folder, problem)?;
        let (model, usage) = learn_with(context, &traces, &[&"--thorough"])?;
        let figures = [
            100.0 * excess(context, folder, problem)?,
            100.0 * winner_excess,
            100.0 * default_excess,
            usage.cpu_seconds,
            default.cpu_seconds,
            model.state_count() as f64,
        ];
        push(format!("{problem} ({target})"), figures);
        let kind = if target == "DPFA" { "deterministic" } else { "not deterministic" };
        by_kind.entry(kind).or_default().push(figures);
    }
    for (kind, rows) in by_kind {
        let mean =
            |column: usize| rows.iter().map(|row| row[column]).sum::<f64>() / rows.len() as f64;
        push(format!("mean, {kind}"), std::array::from_fn(mean));
    }
    Ok(table)
}

fn problem_file(folder: &Path, problem: usize, suffix: &str) -> PathBuf {
    folder.join(format!("{problem}.pautomac{suffix}.gz"))
}

/// The excess of the model that was learned last. Its distribution and the true one are normalised
/// over the test traces, and the excess is e^KL - 1.
fn excess(context: &Context, folder: &Path, problem: usize) -> Result<f64> {
    let solution = lines(&problem_file(folder, problem, "_solution.txt"))?;
    let truth = solution.iter().flat_map(|line| line.split_whitespace()).skip(1).map(str::parse);
    let truth = truth.collect::<Result<Vec<f64>, _>>()?;
    let scores = score(context, &problem_file(folder, problem, ".test"))?;
    ensure!(truth.len() == scores.len(), "the solution and the test file differ in length");
    let true_mass: f64 = truth.iter().sum();
    let log_mass = scores.iter().map(|row| row.log_probability.exp()).sum::<f64>().ln();
    let pairs = truth.iter().map(|p| p / true_mass).zip(&scores).filter(|(p, _)| *p > 0.0);
    Ok(pairs.map(|(p, row)| p * (p.ln() - row.log_probability + log_mass)).sum::<f64>().exp_m1())
}

fn real_data(
    context: &Context,
    data: &Path,
    name: &str,
    folds: usize,
    sets: &[(&str, &str)],
) -> Result<Table> {
    let title = format!("Real data, with one trace in {folds} held out: bits a held-out symbol");
    let mut table = against_kneser_ney_table(name, &title);
    for (name, file) in sets {
        table.push(against_kneser_ney(
            context,
            name,
            &Split::new(context, &data.join(file), folds)?,
        )?);
    }
    Ok(table)
}
