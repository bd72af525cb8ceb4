//! `pdfa info`.

use std::path::PathBuf;

use anyhow::Result;
use pdfa_bench::jobs::{self, Explained, InfoParams};
use serde::Serialize;

use crate::system::input;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Describe a model: its size, lengths, entropy and likeliest traces
#[derive(clap::Args)]
pub struct Args {
    /// A model file
    model: PathBuf,
    /// How many of the likeliest traces to list
    #[arg(long, default_value_t = 10, value_name = "N")]
    top: usize,
    /// Print JSON, with every digit
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        Output::Standard.write_answer(&self.answer()?, self.json)
    }

    pub fn answer(&self) -> Result<Explained<impl Serialize + use<>>> {
        let (model, params) = (input::model(&self.model)?, InfoParams { top: self.top });
        let answer = jobs::info(&model, &params, &terminal::run(OnSignal::Abort));
        input::blame(answer, &[&self.model])
    }
}
