//! `pdfa outliers`.

/// Rank a log's own traces, the most unusual first
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("not built yet")
    }
}
