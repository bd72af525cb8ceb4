//! The subcommands.

mod sample;

#[derive(clap::Subcommand)]
pub enum Command {
    Sample(sample::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Sample(args) => args.run(),
        }
    }
}
