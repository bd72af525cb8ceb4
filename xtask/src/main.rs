//! The workspace's chores, with a file for each. Run `cargo xtask --help`.

mod bench;
mod guides;
mod layers;
mod markdown;
mod package;
mod peers;
mod workspace;

use clap::Parser;

/// The workspace's chores.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Chore {
    Bench(bench::Args),
    Guides(guides::Args),
    /// Check that each crate depends only on those below it, and that the learners stay light
    Layers,
    /// Check that the command installs from git and from packages, and that each learner works alone
    Package,
}

fn main() -> anyhow::Result<()> {
    match Chore::parse() {
        Chore::Bench(args) => args.run(),
        Chore::Guides(args) => args.run(),
        Chore::Layers => layers::check(),
        Chore::Package => package::check(),
    }
}
