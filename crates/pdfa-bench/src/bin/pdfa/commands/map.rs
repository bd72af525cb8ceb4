//! `pdfa map`.

use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use clap::ValueEnum;
use pdfa_core::export::{Coverage, Picture};
use pdfa_core::map::ProcessMap;

use super::export::{check_limit, format_of, title};
use crate::options::traces::TraceOptions;
use crate::system::output::Output;
use crate::system::terminal;

/// Draw where the cases of a log go, and where they wait
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa map orders.csv -o map.html
  pdfa map tickets.xes.gz -o map.svg --max-edges 15")]
pub struct Args {
    /// Event logs or other trace files; - is standard input
    #[arg(required = true)]
    traces: Vec<PathBuf>,
    /// Where to write the map [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The format [default: by the output file's extension]
    #[arg(long, value_name = "FORMAT", ignore_case = true, required_unless_present = "output")]
    to: Option<Format>,
    /// Draw N edges, the main ones first [default: enough for 90% of the steps and endings]
    #[arg(long, value_name = "N")]
    max_edges: Option<usize>,
    /// Write the map's size and the shares that it shows, as JSON
    #[arg(long, value_name = "FILE")]
    stats: Option<PathBuf>,
    #[command(flatten)]
    reading: TraceOptions,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    /// One page, with the bottlenecks, variants, endings and unusual cases
    #[value(alias = "htm")]
    Html,
    /// A picture
    Svg,
    /// A picture for Graphviz to lay out
    #[value(alias = "gv")]
    Dot,
}

/// A finished run, as `--stats` has it.
#[derive(serde::Serialize)]
struct Stats {
    #[serde(flatten)]
    coverage: Coverage,
    cases: u64,
    events: u64,
    variants: usize,
    seconds: f64,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let format = format_of(self.to, self.output.as_deref())?;
        check_limit("--max-edges", self.max_edges.filter(|_| format != Format::Dot))?;
        let paths: Vec<&Path> = self.traces.iter().map(PathBuf::as_path).collect();
        let (output, stats_file) =
            Output::with_stats(self.output.as_deref(), self.stats.as_deref(), &paths)?;

        let log = self.reading.with_lifecycle().read_log(&self.traces)?;
        // Only the page lists unusual cases.
        let map = match format {
            Format::Html => pdfa_sq_learner::map::learn(&log),
            Format::Svg | Format::Dot => ProcessMap::new(&log),
        };
        let picture = Picture::of_map(&map, self.max_edges);
        output.write(|out| {
            Ok(match format {
                Format::Html => picture.write_html(&title(&paths), out),
                Format::Svg => picture.write_svg(out),
                Format::Dot => picture.write_dot(out),
            }?)
        })?;
        let stats = Stats {
            coverage: picture.coverage(),
            cases: log.sample().trace_count(),
            events: log.sample().symbol_count(),
            variants: log.sample().distinct_count(),
            seconds: start.elapsed().as_secs_f64(),
        };
        stats_file.map(|file| file.write_json(&stats)).transpose()?;
        terminal::say(format_args!("{} ({})", picture.summary(), log.report()));
        Ok(())
    }
}
