//! The experiments on public data: PAutomaC, SPiCe, HDFS and event logs.

use std::path::Path;

use anyhow::{Result, ensure};
use serde::Deserialize;

use super::{Split, against_kneser_ney, against_kneser_ney_table, learn};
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
        let file = |suffix: &str| folder.join(format!("{}.pautomac{suffix}.gz", recorded.problem));
        let (model, usage) = learn(context, &file(".train"))?;
        let solution = lines(&file("_solution.txt"))?;
        let truth =
            solution.iter().flat_map(|line| line.split_whitespace()).skip(1).map(str::parse);
        let truth = truth.collect::<Result<Vec<f64>, _>>()?;
        let figures = [
            100.0 * excess(&truth, &score(context, &file(".test"))?)?,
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

/// Both distributions are normalised over the test traces, and the excess is e^KL - 1.
fn excess(truth: &[f64], scores: &[Scored]) -> Result<f64> {
    ensure!(truth.len() == scores.len(), "the solution and the test file differ in length");
    let true_mass: f64 = truth.iter().sum();
    let log_mass = scores.iter().map(|row| row.log_probability.exp()).sum::<f64>().ln();
    let pairs = truth.iter().map(|p| p / true_mass).zip(scores).filter(|(p, _)| *p > 0.0);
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
