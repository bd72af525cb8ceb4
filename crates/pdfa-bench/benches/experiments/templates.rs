//! Raw logs beside Drain3: how well lines are grouped into templates, and how fast.

use std::collections::HashMap;
use std::fs;
use std::hash::Hash;
use std::path::Path;

use anyhow::{Result, ensure};
use pdfa_core::seeded;
use rand::RngExt;

use crate::table::Table;
use crate::{Context, anomalies, row};

const SYSTEMS: [&str; 8] =
    ["Android", "BGL", "HPC", "HealthApp", "Mac", "OpenStack", "Spark", "Windows"];

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let columns = ["log", "lines", "lines a second", "Drain3's", "times faster", "peak MB"];
    let title = "From a raw log to its sessions, in wall time; Drain3 only mines the templates";
    let mut speeds = Table::new("templates-speed", title, &columns);
    let lines = if context.full { 500_000 } else { 50_000 };
    speed(context, &mut speeds, "generated", &generate(lines), r"request=(\w+)")?;
    let Some(data) = &context.data else { return Ok(vec![speeds]) };
    let folder = data.join("raw-logs");
    let sessions = anomalies::text(&folder.join("hdfs-sessions.log.gz"))?;
    speed(context, &mut speeds, "HDFS sessions", &sessions, r"blk_-?\d+")?;
    Ok(vec![speeds, accuracy(context, &folder)?])
}

/// A service's log, with twenty requests open at a time.
fn generate(lines: usize) -> String {
    let mut random = seeded(1);
    let line = |number: usize| {
        let (request, size) =
            (number / 10 + random.random_range(0..20), random.random_range(1..9_999));
        let message = match random.random_range(0..4) {
            0 => format!("Accepted a connection from 10.0.{}.{}:{size}", size % 250, size % 7),
            1 => format!("Read {size} bytes from /srv/data/{}.bin", size % 40),
            2 => format!("Query took {size} ms and gave {} rows", size % 90),
            _ => "Cache miss, asking the database".to_owned(),
        };
        let time =
            format!("{:02}:{:02}:{:02}", number / 360_000, number / 6_000 % 60, number / 100 % 60);
        format!("2026-03-01 {time} INFO [worker-{}] {message} request=r{request}\n", size % 8)
    };
    (0..lines).map(line).collect()
}

fn speed(context: &Context, table: &mut Table, name: &str, log: &str, case: &str) -> Result<()> {
    let path = context.scratch("raw.log");
    fs::write(&path, log)?;
    let lines = log.lines().count();
    let usage = context.pdfa(&[&"traces", &path, &"--case-pattern", &case])?;
    let peer = context.peer("drain3_templates.py", &[&path]);
    let theirs = peer.and_then(|answer| answer["seconds"].as_f64()).map(|s| lines as f64 / s);
    let ours = lines as f64 / usage.wall_seconds;
    table.push(row![
        name,
        lines,
        ours,
        theirs,
        theirs.map(|theirs| ours / theirs),
        usage.peak_megabytes
    ]);
    Ok(())
}

fn accuracy(context: &Context, folder: &Path) -> Result<Table> {
    let title = "Grouping accuracy: the share of lines whose group is exactly their template's";
    let mut table = Table::new("templates-accuracy", title, &["log", "pdfa", "Drain3"]);
    let (path, mut sums) = (context.scratch("raw.log"), (0.0, Some(0.0)));
    for system in SYSTEMS {
        let log = anomalies::text(&folder.join(format!("{system}.log.gz")))?;
        let truth = anomalies::text(&folder.join(format!("{system}.templates.gz")))?;
        let truth: Vec<_> = truth.lines().collect();
        fs::write(&path, log)?;
        context.pdfa(&[&"traces", &path, &"--window", &"1"])?;
        let name = |line| Ok(serde_json::from_str::<serde_json::Value>(line)?["trace"].to_string());
        let names = context.printed()?;
        let names = names.lines().map(name).collect::<Result<Vec<_>>>()?;
        ensure!(names.len() == truth.len(), "{system} was read as {} lines", names.len());
        let ours = grouping_accuracy(&truth, &names);
        let peer = context.peer("drain3_templates.py", &[&path]);
        let groups = peer.map(|peer| serde_json::from_value::<Vec<u64>>(peer["groups"].clone()));
        let theirs = groups.transpose()?.map(|groups| grouping_accuracy(&truth, &groups));
        sums = (sums.0 + ours, sums.1.zip(theirs).map(|(sum, theirs)| sum + theirs));
        table.push(row![system, ours, theirs]);
    }
    let count = SYSTEMS.len() as f64;
    table.push(row!["mean", sums.0 / count, sums.1.map(|sum| sum / count)]);
    Ok(table)
}

fn grouping_accuracy(truth: &[&str], groups: &[impl Hash + Eq]) -> f64 {
    fn sizes<K: Hash + Eq>(keys: impl Iterator<Item = K>) -> HashMap<K, usize> {
        let mut sizes = HashMap::new();
        keys.for_each(|key| *sizes.entry(key).or_default() += 1);
        sizes
    }
    let (true_sizes, group_sizes) = (sizes(truth.iter()), sizes(groups.iter()));
    let exact = sizes(truth.iter().zip(groups)).into_iter().filter(|((template, group), size)| {
        true_sizes[template] == *size && group_sizes[group] == *size
    });
    exact.map(|(_, size)| size).sum::<usize>() as f64 / truth.len() as f64
}
