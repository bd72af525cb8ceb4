//! The experiments behind `cargo xtask bench`. Each suite measures, and returns tables.

mod aalpy;
mod analysis;
mod anomalies;
#[cfg(feature = "hf")]
mod audits;
#[cfg(feature = "hf")]
mod language_models;
mod maps;
mod omit_zero;
mod plot;
mod process;
mod small_models;
mod sq;
mod table;
mod templates;
mod traces;
mod using;

use std::path::PathBuf;

use anyhow::{Context as _, Result};
use clap::Parser;

use table::Table;

type Suite = fn(&Context) -> Result<Vec<Table>>;

const SUITES: &[(&str, Suite)] = &[
    ("aalpy", aalpy::run),
    ("analysis", analysis::run),
    #[cfg(feature = "hf")]
    ("language-models", language_models::run),
    ("anomalies", anomalies::run),
    #[cfg(feature = "hf")]
    ("audits", audits::run),
    ("maps", maps::run),
    ("small-models", small_models::run),
    ("templates", templates::run),
    ("traces", traces::run),
    ("omit-zero", omit_zero::run),
    ("sq", sq::run),
    ("using", using::run),
];

#[derive(Parser)]
struct Args {
    /// Suites to run in full. With none, every suite runs in its short form
    suites: Vec<String>,
    /// The folder of public data sets
    #[arg(long)]
    data: Option<PathBuf>,
    /// A Python that has the peers installed
    #[arg(long)]
    python: Option<PathBuf>,
    /// Where the CSV files and plots go
    #[arg(long, default_value = concat!(env!("CARGO_TARGET_TMPDIR"), "/../bench"))]
    out: PathBuf,
    /// Cargo passes this
    #[arg(long, hide = true)]
    bench: bool,
}

/// What a suite is to do, and with what.
struct Context {
    /// The full run, and not the short form, which takes seconds and needs no download.
    full: bool,
    data: Option<PathBuf>,
    python: Option<PathBuf>,
    scratch: tempfile::TempDir,
}

fn main() -> Result<()> {
    if let Some(done) = process::serve_as_stopwatch() {
        return done;
    }
    let args = Args::parse();
    let find = |name: &String| {
        let known = || SUITES.iter().map(|suite| suite.0).collect::<Vec<_>>().join(", ");
        let suite = SUITES.iter().find(|suite| suite.0 == name);
        suite.copied().with_context(|| format!("no suite is called {name}; there are: {}", known()))
    };
    let full = !args.suites.is_empty();
    let chosen =
        if full { args.suites.iter().map(find).collect::<Result<_>>()? } else { SUITES.to_vec() };
    let context =
        Context { full, data: args.data, python: args.python, scratch: tempfile::tempdir()? };
    std::fs::create_dir_all(&args.out)?;
    for (name, suite) in chosen {
        for table in suite(&context).with_context(|| format!("suite {name}"))? {
            println!("{table}");
            table.save(&args.out)?;
        }
    }
    Ok(())
}
