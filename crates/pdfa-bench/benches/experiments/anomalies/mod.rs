//! Anomalies: how many false alarms come, what is found, and what the rule costs.

mod detection;
mod false_alarms;
mod running;
mod wrong_steps;

use std::path::Path;

use anyhow::{Context as _, Result};

use crate::table::Table;
use crate::{Context, row};

pub fn run(context: &Context) -> Result<Vec<Table>> {
    let mut tables = vec![false_alarms::run(context)?];
    if let Some(data) = &context.data {
        tables.push(running::run(data)?);
        tables
            .extend([detection::run(context, data)?, wrong_steps::run(&data.join("event-logs"))?]);
        tables.push(cost(context, &data.join("pautomac"))?);
    }
    Ok(tables)
}

/// The text of a file that may be gzipped.
pub fn text(path: &Path) -> Result<String> {
    let file = std::fs::File::open(path).with_context(|| format!("cannot open {}", path.display()));
    Ok(String::from_utf8(pdfa_core::files::read_whole(file?)?)?)
}

/// The lines of such a file.
pub fn lines(path: &Path) -> Result<Vec<String>> {
    Ok(text(path)?.lines().map(str::to_owned).collect())
}

fn cost(context: &Context, folder: &Path) -> Result<Table> {
    let title = "pdfa learn on the odd PAutomaC problems, in all";
    let mut table = Table::new("anomalies-cost", title, &["", "CPU s", "megabytes of models"]);
    for (name, options) in [("with the rule", "--seed=0"), ("without", "--no-anomaly-rule")] {
        let (mut seconds, mut bytes) = (0.0, 0);
        for problem in (1..48).step_by(2) {
            let traces = folder.join(format!("{problem}.pautomac.train.gz"));
            seconds += context.pdfa(&[&"learn", &traces, &options])?.cpu_seconds;
            bytes += context.printed()?.len();
        }
        table.push(row![name, seconds, bytes as f64 / 1e6]);
    }
    Ok(table)
}
