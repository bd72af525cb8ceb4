//! `pdfa audit`.

/// Show what a constrained model says, and how far the constraint bends it
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        anyhow::bail!("not built yet")
    }
}
