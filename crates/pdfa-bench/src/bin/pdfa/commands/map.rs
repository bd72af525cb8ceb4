//! `pdfa map`.

use std::borrow::Borrow;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use pdfa_bench::jobs::{self, DrawParams, DrawnMap, MapFormat, MapParams};
use pdfa_core::log::Log;

use super::export::{format_of, title};
use crate::options::traces::TraceOptions;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Draw where the cases of a log go, and where their time goes
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa map orders.csv -o map.html
  pdfa map tickets.xes.gz -o map.svg --max-edges 15
  pdfa map orders.csv --to json")]
pub struct Args {
    /// Event logs or other trace files; - is standard input
    #[arg(required = true)]
    pub traces: Vec<PathBuf>,
    /// Where to write the map [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: by the output file's extension]
    #[arg(long, value_name = "FORMAT", ignore_case = true, required_unless_present = "output")]
    to: Option<MapFormat>,
    /// Draw at most N edges, the main ones first [default: enough for 90% of the steps and endings]
    #[arg(long, value_name = "N")]
    pub max_edges: Option<usize>,
    /// Write the map's size and the shares that it shows, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    pub reading: TraceOptions,
}

/// A finished run, as `--stats` has it.
#[derive(serde::Serialize)]
struct Stats<'a> {
    #[serde(flatten)]
    drawn: &'a DrawnMap,
    seconds: f64,
}

impl Args {
    pub fn run(self) -> Result<()> {
        self.draw(|| self.reading.read_for_map(&self.traces))
    }

    /// Writes the map of the log that `read` gives, once the output is known to be usable.
    pub fn draw<L: Borrow<Log>>(&self, read: impl FnOnce() -> Result<L>) -> Result<()> {
        let start = Instant::now();
        let paths: Vec<&Path> = self.traces.iter().map(PathBuf::as_path).collect();
        let to = format_of(self.to, self.output.as_deref())?;
        let params = DrawParams { to, max_edges: self.max_edges, title: title(&paths) };
        params.check()?;
        let (output, stats_file) =
            Output::with_stats(self.output.as_deref(), self.stats.as_deref(), &paths)?;

        let run = terminal::run(OnSignal::Abort);
        let unusual_cases = to == MapFormat::Html;
        let map = jobs::map(read()?.borrow(), &MapParams { unusual_cases }, &run)?;
        let drawn = output.write(|out| Ok(jobs::draw_map(&map, &params, &run, out)?))?;
        let stats = Stats { drawn: &drawn, seconds: start.elapsed().as_secs_f64() };
        stats_file.map(|file| file.write_json(&stats)).transpose()?;
        terminal::say(drawn.summary);
        Ok(())
    }
}
