//! `cargo xtask bench`.

use std::path::{PathBuf, absolute};
use std::process::Command;

use anyhow::{Result, ensure};

use crate::{peers, workspace};

/// The name of the criterion suites in `benches/`.
const LIBRARY: &str = "library";

/// Run benchmarks. Tables go to standard output, and CSV files and plots to target/bench
#[derive(clap::Args)]
pub struct Args {
    /// Suites to run in full: `library` for criterion's, or an experiment's name. With none, every
    /// suite runs in its short form
    #[arg(value_name = "SUITE")]
    suites: Vec<String>,
    /// The folder of public data sets
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Install the peers under target/peers, and run them on the same inputs
    #[arg(long)]
    peers: bool,
    /// Run the peers with this Python, and install nothing
    #[arg(long, value_name = "PROGRAM")]
    python: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let is_short = self.suites.is_empty();
        let named: Vec<_> = self.suites.iter().filter(|suite| *suite != LIBRARY).collect();
        if is_short || !named.is_empty() {
            workspace::run(self.experiments()?.args(&named))?;
        }
        if is_short {
            workspace::run(bench(LIBRARY).args(["--quick", "--quiet"]))?;
        } else if named.len() < self.suites.len() {
            workspace::run(&mut bench(LIBRARY))?;
        }
        Ok(())
    }

    /// Cargo runs a benchmark in its package's folder, so the paths are made absolute.
    fn experiments(&self) -> Result<Command> {
        let mut command = bench("experiments");
        if let Some(data) = &self.data {
            ensure!(data.is_dir(), "{} is not a folder", data.display());
            command.arg("--data").arg(absolute(data)?);
        }
        let python = match &self.python {
            Some(path) if path.components().count() > 1 => Some(absolute(path)?),
            Some(name) => Some(name.clone()),
            None => self.peers.then(peers::install).transpose()?,
        };
        if let Some(python) = python {
            command.arg("--python").arg(python);
        }
        Ok(command)
    }
}

/// Naming the whole workspace gives both programs the same features, so they share one build.
fn bench(target: &str) -> Command {
    workspace::cargo(&format!("bench --workspace --bench {target} --"))
}
