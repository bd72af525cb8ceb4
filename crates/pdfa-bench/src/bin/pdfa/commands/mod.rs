//! The subcommands.

mod completions;
mod export;
mod extract;
mod learn;
mod learn_published;
mod predict;
mod sample;
mod score;

#[derive(clap::Subcommand)]
pub enum Command {
    Learn(Box<learn::Args>),
    Extract(Box<extract::Args>),
    Score(score::Args),
    Predict(predict::Args),
    Sample(sample::Args),
    Export(export::Args),
    Completions(completions::Args),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Learn(args) => args.run(),
            Self::Extract(args) => args.run(),
            Self::Score(args) => args.run(),
            Self::Predict(args) => args.run(),
            Self::Sample(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
