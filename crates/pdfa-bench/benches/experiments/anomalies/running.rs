//! How well the cases that a log's end has cut are recognised.

use std::path::Path;

use anyhow::{Context as _, Result};
use pdfa_core::log::{Case, Log, LogBuilder};
use pdfa_core::traces::ReadOptions;

use crate::row;
use crate::table::Table;

const LOGS: [&str; 4] =
    ["Helpdesk", "BPI_Challenge_2012_Complete", "bpi_challenge_2013_incidents", "SEPSIS"];

pub fn run(data: &Path) -> Result<Table> {
    let title = "Running cases, when half of a log's cases had begun";
    let columns = ["log", "running", "marked", "F1", "marked in the whole log, %"];
    let mut table = Table::new("anomalies-running", title, &columns);
    for name in LOGS {
        let log =
            Log::read(&[data.join(format!("event-logs/{name}.xes.gz"))], &ReadOptions::default())?;
        let mut starts: Vec<_> = log.cases().filter_map(|case| *case.times.first()?).collect();
        starts.sort_unstable();
        let now = starts.get(starts.len() / 2).copied().context("the log has no times")?;
        let mut snapshot = LogBuilder::default();
        for (index, case) in log.cases().enumerate() {
            for (&symbol, &time) in
                case.symbols.iter().zip(case.times).filter(|it| *it.1 <= Some(now))
            {
                snapshot.add(&index.to_string(), log.alphabet().name(symbol), time)?;
            }
        }
        let snapshot = snapshot.build()?;
        let goes_on = |case: &Case<'_>| {
            case.id.parse().is_ok_and(|index| log.case(index).symbols.len() > case.symbols.len())
        };
        let marked = || snapshot.cases().filter(|case| case.cut.any());
        let (running, right) =
            (snapshot.cases().filter(goes_on).count(), marked().filter(goes_on).count());
        let f1 = 2.0 * right as f64 / (running + marked().count()) as f64;
        let whole = 100.0 * log.report().cut as f64 / log.report().rows as f64;
        table.push(row![name, running, marked().count(), f1, whole]);
    }
    Ok(table)
}
