//! `pdfa info`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use pdfa_core::analysis::Summary;

use crate::report::answers::summary;
use crate::system::output::Output;
use crate::system::{input, terminal};

/// Describe a model: its size, lengths, entropy and likeliest traces
#[derive(clap::Args)]
pub struct Args {
    /// A model file
    model: PathBuf,
    /// How many of the likeliest traces to list
    #[arg(long, default_value_t = 10, value_name = "N", value_parser = top_parser())]
    top: usize,
    /// Print JSON, with every digit
    #[arg(long)]
    json: bool,
}

/// Parses `--top`.
pub fn top_parser() -> clap::builder::RangedU64ValueParser<usize> {
    clap::builder::RangedU64ValueParser::new().range(..=10_000)
}

impl Args {
    pub fn run(self) -> Result<()> {
        let spinner = terminal::spinner("analysing");
        let model = input::model(&self.model)?;
        let found = Summary::new(&model, self.top).with_context(|| input::name(&self.model))?;
        drop(spinner);
        if self.json {
            return Output::Standard.write_json(&found);
        }
        Output::Standard.write(|out| Ok(summary::write(out, &model, &found)?))
    }
}
