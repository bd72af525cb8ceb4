//! The subcommands.

pub mod audit;
pub mod compare;
pub mod completions;
pub mod export;
pub mod extract;
pub mod info;
pub mod learn;
pub mod map;
pub mod outliers;
pub mod predict;
pub mod probability;
pub mod sample;
pub mod score;
pub mod traces;

#[derive(clap::Subcommand)]
pub enum Command {
    Map(Box<map::Args>),
    Outliers(Box<outliers::Args>),
    Audit(Box<audit::Args>),
    Learn(Box<learn::Args>),
    Extract(Box<extract::Args>),
    Score(Box<score::Args>),
    Predict(Box<predict::Args>),
    Sample(Box<sample::Args>),
    Info(Box<info::Args>),
    Probability(Box<probability::Args>),
    Compare(Box<compare::Args>),
    Export(Box<export::Args>),
    Traces(Box<traces::Args>),
    Completions(Box<completions::Args>),
}

impl Command {
    pub fn run(self) -> anyhow::Result<()> {
        match self {
            Self::Learn(args) => args.run(),
            Self::Extract(args) => args.run(),
            Self::Traces(args) => args.run(),
            Self::Outliers(args) => args.run(),
            Self::Map(args) => args.run(),
            Self::Audit(args) => args.run(),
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
