//! The subcommands.

mod compare;
mod completions;
mod export;
mod extract;
mod info;
mod learn;
mod learn_published;
mod predict;
mod probability;
mod sample;
mod score;

#[derive(clap::Subcommand)]
pub enum Command {
    Learn(Box<learn::Args>),
    Extract(Box<extract::Args>),
    Score(score::Args),
    Predict(predict::Args),
    Sample(sample::Args),
    Info(info::Args),
    Probability(probability::Args),
    Compare(compare::Args),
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
            Self::Info(args) => args.run(),
            Self::Probability(args) => args.run(),
            Self::Compare(args) => args.run(),
            Self::Export(args) => args.run(),
            Self::Completions(args) => args.run(),
        }
    }
}
