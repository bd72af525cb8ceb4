//! `pdfa probability`.

use std::path::PathBuf;

use anyhow::Result;
use pdfa_bench::jobs::{self, Explained, Question};
use serde::Serialize;

use crate::options::constraint::{Whitespace, text_constraint};
use crate::system::input;
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Work out the probability that a trace matches a pattern
#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("event").required(true), after_help = "\
A pattern must match the whole text: the symbols with the model's separator between them, which is
a space for traces and nothing for characters and tokens. For an extracted model, the answer is
the range in which its source's own answer must lie.

Example: how often does a session that logs in end without paying?
  pdfa probability shop.json --pattern '.*pay.*' --not --given '.*login.*'")]
pub struct Args {
    /// A model file
    model: PathBuf,
    /// The regular expression to match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true, group = "event")]
    pattern: Option<String>,
    /// Match this exact text instead; repeat it for any of several
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true, group = "event")]
    choice: Vec<String>,
    /// Match any JSON that fits the schema in this file instead
    #[arg(long, value_name = "FILE", group = "event")]
    json_schema: Option<PathBuf>,
    #[command(flatten)]
    whitespace: Whitespace,
    /// Count only the traces that match this
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    given: Option<String>,
    /// Ask for the traces that end and do not match --pattern
    #[arg(long)]
    not: bool,
    /// Also list the N likeliest texts that match, each summed over its tokenisations
    #[arg(long, value_name = "N", conflicts_with = "not")]
    top: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        Output::Standard.write_answer(&self.answer()?, self.json)
    }

    pub fn answer(&self) -> Result<Explained<impl Serialize + use<>>> {
        let event = text_constraint(
            self.pattern.as_deref(),
            &self.choice,
            self.json_schema.as_deref(),
            &self.whitespace,
        )?;
        let pattern =
            event.as_ref().and_then(|event| event.regex()).expect("one of them is required");
        let question =
            Question { pattern, given: self.given.as_deref(), negated: self.not, top: self.top };
        let model = input::model(&self.model)?;
        Ok(jobs::probability(&model, &question, &terminal::run(OnSignal::Abort))?)
    }
}
