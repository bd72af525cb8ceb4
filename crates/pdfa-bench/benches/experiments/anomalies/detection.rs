//! Labelled public data, beside scikit-learn. Abnormal traces are weighted to be 3% of all.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::fs;
use std::path::Path;

use anyhow::Result;

use super::lines;
use crate::table::{Cell, Table};
use crate::{Context, row};

const ABNORMAL_SHARE: f64 = 0.03;
const BLOCK: &str = r"blk_-?\d+";

#[derive(serde::Deserialize)]
struct Row {
    trace: String,
    anomalous: bool,
    p_value: f64,
}

pub fn run(context: &Context, data: &Path) -> Result<Table> {
    let title = "Average precision, and the verdicts at the default rate";
    let columns = ["data", "pdfa", "best peer", "which", "F1", "normal flagged %", "recall %"];
    let mut table = Table::new("anomalies", title, &columns);
    let [train, test, model] =
        ["train.txt", "test.txt", "m.json"].map(|name| context.scratch(name));
    for (name, folder, dirt, contamination) in [
        ("HDFS, Xu", "anomalies/hdfs-xu", 0, "0"),
        ("with 3 abnormal in training", "anomalies/hdfs-xu", 3, "0"),
        ("with 30", "anomalies/hdfs-xu", 30, "0"),
        ("with 30, --contamination 0.01", "anomalies/hdfs-xu", 30, "0.01"),
        ("with 90", "anomalies/hdfs-xu", 90, "0"),
        ("ADFA", "anomalies/adfa", 0, "0"),
        ("OpenStack", "anomalies/openstack", 0, "0"),
        ("HDFS, DeepLog", "hdfs", 0, "0"),
    ] {
        let read = |file: &str| {
            let path = |end: &str| data.join(folder).join(format!("{file}.{end}"));
            lines(&path("txt.gz")).or_else(|_| lines(&path("txt")))
        };
        let mut training = read("train")?;
        if dirt > 0 {
            training.extend(read("dirt")?.into_iter().take(dirt));
        }
        let (abnormal, normal) = (read("abnormal")?, read("normal")?);
        let labels = (1..=abnormal.len()).map(|number| number.to_string()).collect();
        fs::write(&train, training.join("\n"))?;
        fs::write(&test, [abnormal, normal].concat().join("\n"))?;
        context.pdfa(&[&"learn", &train, &"--contamination", &contamination, &"-o", &model])?;
        context.pdfa(&[&"score", &model, &test])?;
        table.push(measure(context, name, &labels, &[&train, &test])?);
    }
    let log = data.join("raw-logs/hdfs-sessions.log.gz");
    let labels = lines(&data.join("raw-logs/hdfs-sessions.abnormal.txt"))?.into_iter().collect();
    context.pdfa(&[&"outliers", &log, &"--case-pattern", &BLOCK])?;
    table.push(measure(
        context,
        "raw HDFS log, no clean data",
        &labels,
        &[&"--log", &log, &BLOCK],
    )?);
    Ok(table)
}

/// The figures for the CSV that `pdfa` has just printed, given the abnormal traces' names.
fn measure(
    context: &Context,
    name: &str,
    abnormal: &HashSet<String>,
    peer_arguments: &[&dyn AsRef<OsStr>],
) -> Result<Vec<Cell>> {
    let printed = context.printed()?;
    let rows: Vec<Row> =
        csv::Reader::from_reader(printed.as_bytes()).deserialize().collect::<Result<_, _>>()?;
    let ours = average_precision(rows.iter().map(|row| (&row.trace, -row.p_value)), abnormal);
    let flagged = |label: bool| {
        let rows = rows.iter().filter(|row| abnormal.contains(&row.trace) == label);
        rows.clone().filter(|row| row.anomalous).count() as f64 / rows.count() as f64
    };
    let (recall, false_alarms) = (flagged(true), flagged(false));
    let (found, wrong) = (ABNORMAL_SHARE * recall, (1.0 - ABNORMAL_SHARE) * false_alarms);
    let f1 = 2.0 * found / (found + wrong + ABNORMAL_SHARE);

    let peers = context.peer("anomalies.py", peer_arguments).map(serde_json::from_value);
    let peers: BTreeMap<String, BTreeMap<String, f64>> = peers.transpose()?.unwrap_or_default();
    let peers = peers.iter().map(|(name, scores)| {
        (average_precision(scores.iter().map(|(id, &score)| (id, score)), abnormal), &**name)
    });
    let (best, which) = peers.max_by(|a, b| a.0.total_cmp(&b.0)).unzip();
    Ok(row![name, ours, best, which.unwrap_or(""), f1, 100.0 * false_alarms, 100.0 * recall])
}

/// As scikit-learn defines it: traces with equal scores are flagged together.
pub fn average_precision<'a>(
    scores: impl Iterator<Item = (&'a String, f64)>,
    abnormal: &HashSet<String>,
) -> f64 {
    let mut ranked: Vec<_> = scores.map(|(id, score)| (score, abnormal.contains(id))).collect();
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    let normal = ranked.len() - abnormal.len();
    let (mut found, mut wrong, mut sum) = (0.0, 0.0, 0.0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let hits = tied.iter().filter(|trace| trace.1).count();
        let recall = hits as f64 / abnormal.len() as f64;
        found += ABNORMAL_SHARE * recall;
        wrong += (1.0 - ABNORMAL_SHARE) * (tied.len() - hits) as f64 / normal as f64;
        sum += recall * found / (found + wrong);
    }
    sum
}
