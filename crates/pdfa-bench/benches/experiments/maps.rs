//! From an event log to the page of its map, beside pm4py's performance graph.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::Result;
use serde::Deserialize;

use crate::table::Table;
use crate::{Context, row};

/// What `map --stats` says.
#[derive(Deserialize)]
struct Stats {
    cases: usize,
    states: usize,
    edges: usize,
    steps_shown: f64,
    endings_shown: f64,
}

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let columns =
        ["log", "cases", "states", "edges", "steps %", "endings %", "s", "pm4py s", "times faster"];
    let mut table = Table::new("maps", "From a log to its map, beside pm4py", &columns);
    let [page, stats, picture] =
        ["map.html", "map.json", "pm4py.svg"].map(|at| context.scratch(at));
    let (mut total, mut peer_total) = (0.0, Some(0.0));
    for log in logs(context)? {
        let seconds = context.pdfa(&[&"map", &log, &"-o", &page, &"--stats", &stats])?.wall_seconds;
        let Stats { cases, states, edges, steps_shown, endings_shown } =
            serde_json::from_slice(&fs::read(&stats)?)?;
        let peer = is_xes(&log).then(|| context.peer("pm4py_map.py", &[&log, &picture])).flatten();
        let peer = peer.and_then(|answer| answer["seconds"].as_f64());
        (total, peer_total) = (total + seconds, peer_total.zip(peer).map(|(sum, more)| sum + more));
        let name = log.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let (steps, endings) = (100.0 * steps_shown, 100.0 * endings_shown);
        let ratio = peer.map(|peer| peer / seconds);
        table.push(row![name, cases, states, edges, steps, endings, seconds, peer, ratio]);
    }
    let ratio = peer_total.map(|peer| peer / total);
    table.push(row!["all", "", "", "", "", "", total, peer_total, ratio]);
    Ok(vec![table])
}

/// The public XES logs, or without them, the example.
fn logs(context: &Context) -> Result<Vec<PathBuf>> {
    let Some(data) = context.data.as_ref().filter(|_| context.full) else {
        return Ok(vec![Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/orders.csv")]);
    };
    let entries = fs::read_dir(data.join("event-logs"))?.map(|entry| Ok(entry?.path()));
    let mut logs = entries.collect::<Result<Vec<_>>>()?;
    logs.retain(|log| is_xes(log));
    logs.sort();
    Ok(logs)
}

fn is_xes(log: &Path) -> bool {
    log.to_string_lossy().trim_end_matches(".gz").ends_with(".xes")
}
