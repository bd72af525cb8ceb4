//! The experiments on public data: PAutomaC, SPiCe, HDFS and Sepsis.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use anyhow::{Context as _, Result, ensure};
use flate2::read::MultiGzDecoder;
use pdfa_core::Alphabet;
use pdfa_core::traces::{Format, ReadOptions, Trace, TraceReader};
use serde::Deserialize;

use super::{Traces, against_kneser_ney, against_kneser_ney_table, learn};
use crate::table::Table;
use crate::{Context, row};

/// The sessions in the full HDFS test set, to which the two error rates are scaled.
const HDFS_NORMAL: f64 = 553_366.0;
const HDFS_ABNORMAL: f64 = 16_838.0;

pub fn run(context: &Context, data: &Path) -> Result<Vec<Table>> {
    Ok(vec![
        pautomac(context, &data.join("pautomac"))?,
        real_data(context, data)?,
        anomalies(context, &data.join("hdfs"))?,
    ])
}

fn open(path: &Path) -> Result<Box<dyn Read>> {
    let file = File::open(path).with_context(|| format!("cannot open {}", path.display()))?;
    let is_zipped = path.extension().is_some_and(|extension| extension == "gz");
    Ok(if is_zipped { Box::new(MultiGzDecoder::new(file)) } else { Box::new(file) })
}

/// A row of `pdfa score`.
#[derive(Deserialize)]
struct Scored {
    log_probability: f64,
    anomalous: bool,
}

/// Scores a file with the model that was learned last.
fn score(context: &Context, traces: &Path, options: &[&str]) -> Result<Vec<Scored>> {
    let model = context.scratch("learned.json");
    let mut arguments: Vec<&dyn AsRef<std::ffi::OsStr>> = vec![&"score", &model, &traces];
    arguments.extend(options.iter().map(|option| option as &dyn AsRef<std::ffi::OsStr>));
    context.pdfa(&arguments)?;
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
    ];
    let title = "PAutomaC: the competition's score over the best possible, less 1";
    let mut table = Table::new("traces-pautomac", title, &columns).plot("excess %", &[1, 2]);
    let peers = open(&folder.join("peers.tsv"))?;
    let (mut sums, mut problems) = ([0.0; 7], 0.0);
    let mut push = |name: String, figures: [f64; 7]| {
        table.push(row![name].into_iter().chain(figures.map(Into::into)).collect());
    };
    for recorded in csv::ReaderBuilder::new().delimiter(b'\t').from_reader(peers).deserialize() {
        let recorded: Recorded = recorded?;
        let file = |suffix: &str| folder.join(format!("{}.pautomac{suffix}.gz", recorded.problem));
        let (model, usage) = learn(context, &file(".train"))?;
        let solution = std::io::read_to_string(open(&file("_solution.txt"))?)?;
        let truth = solution.split_whitespace().skip(1).map(str::parse);
        let truth = truth.collect::<Result<Vec<f64>, _>>()?;
        let figures = [
            100.0 * excess(&truth, &score(context, &file(".test"), &[])?)?,
            100.0 * recorded.flexfringe_best_excess,
            usage.cpu_seconds,
            recorded.flexfringe_least_cpu_s,
            usage.peak_megabytes,
            recorded.flexfringe_least_mb,
            model.state_count() as f64,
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

fn real_data(context: &Context, data: &Path) -> Result<Table> {
    let mut table = against_kneser_ney_table("traces-real", "Real data: bits a held-out symbol");
    for (name, file) in [
        ("SPiCe 0", "spice/0.spice.train.gz"),
        ("SPiCe 4", "spice/4.spice.train.gz"),
        ("SPiCe 9", "spice/9.spice.train.gz"),
        ("SPiCe 11", "spice/11.spice.train.gz"),
        ("HDFS", "hdfs/train.txt"),
        ("Sepsis", "event-logs/SEPSIS.xes.gz"),
    ] {
        table.push(against_kneser_ney(context, name, &read(&data.join(file))?)?);
    }
    Ok(table)
}

fn read(path: &Path) -> Result<Traces> {
    let options = ReadOptions { extension: Format::from_path(path), ..ReadOptions::default() };
    let mut reader = TraceReader::new(open(path)?, &options, Alphabet::default())?;
    let (mut traces, mut trace) = (Vec::new(), Trace::default());
    while reader.read(&mut trace)? {
        traces.push(trace.symbols.clone());
    }
    Ok(Traces { alphabet: reader.alphabet().clone(), traces })
}

fn anomalies(context: &Context, folder: &Path) -> Result<Table> {
    let title = "HDFS anomalies: F1 is an estimate, with both rates scaled to the full test set";
    let columns = ["false-positive rate", "normal flagged %", "abnormal flagged %", "F1"];
    let mut table = Table::new("traces-anomalies", title, &columns);
    learn(context, &folder.join("train.txt"))?;
    for rate in ["default", "0.0001", "0.001", "0.01", "0.05"] {
        let options = if rate == "default" { vec![] } else { vec!["--false-positive-rate", rate] };
        let flagged = |file: &str| -> Result<f64> {
            let rows = score(context, &folder.join(file), &options)?;
            Ok(rows.iter().filter(|row| row.anomalous).count() as f64 / rows.len() as f64)
        };
        let (false_alarms, recall) = (flagged("normal.txt")?, flagged("abnormal.txt")?);
        let found = recall * HDFS_ABNORMAL;
        let f1 = 2.0 * found / (found + HDFS_ABNORMAL + false_alarms * HDFS_NORMAL);
        table.push(row![rate, 100.0 * false_alarms, 100.0 * recall, f1]);
    }
    Ok(table)
}
