//! `pdfa audit`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result};
use pdfa_bench::jobs::{self, AuditParams, Spelling, audit_each};
use pdfa_core::internal::short;
use pdfa_oracles::audit::{Options, page};
use pdfa_oracles::source::Request;

use crate::options::budget::BudgetOptions;
use crate::options::source::{SourceOptions, ThenOption};
use crate::system::output::Output;
use crate::system::terminal::{self, OnSignal};

/// Show what a constrained model says, and how far the constraint bends it
///
/// "Constrained" is what a decoder samples, with each step masked and normalised. "Conditioned" is
/// the unmasked model's own preference among the allowed texts. Every figure has bounds that hold
/// however the run ends. With no budget given, it ends at 5,000 queries, or 100,000 for a model file.
#[derive(clap::Args)]
#[command(after_help = "Examples:
  pdfa audit hf:openai-community/gpt2 --prompt 'The doctor said that' --choice ' he' --choice ' she'
  pdfa audit hf:openai-community/gpt2 --prompt 'The nurse said' --event '(?s).* she .*' --truncate 10
  pdfa audit hf:HuggingFaceTB/SmolLM2-135M-Instruct --user 'Roll a die.' --pattern '[1-6]' -o die.html")]
pub struct Args {
    /// Give the probability that the whole text matches this regular expression; may be repeated
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    event: Vec<String>,
    /// How many texts to list, and how many values of each field
    #[arg(long, value_name = "N", default_value_t = Options::default().top)]
    top: usize,
    /// Audit each prompt in this file, on one load: a prompt a line, as text or as JSON
    #[arg(long, value_name = "FILE")]
    prompts: Option<PathBuf>,
    /// Stop once every probability's bounds are this close
    #[arg(long, value_name = "WIDTH", default_value_t = Options::default().tolerance, allow_negative_numbers = true)]
    tolerance: f64,
    /// End each text after N symbols, as a limit on new tokens does; for free text only
    #[arg(long, value_name = "N", conflicts_with_all = ["constraint", "max_length"])]
    truncate: Option<usize>,
    /// Leave open what lies past N symbols [default: 1000, or 10000 for a model file]
    #[arg(long, value_name = "N")]
    max_length: Option<usize>,
    /// The same seed gives the same draws
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print JSON, a line for each prompt
    #[arg(long)]
    json: bool,
    /// Write to this file: a page if its name ends in .html, and JSON if in .json or .jsonl
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    #[command(flatten)]
    pub source: SourceOptions,
    #[command(flatten)]
    then: ThenOption,
    #[command(flatten)]
    pub budget: BudgetOptions,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (start, budget) = (Instant::now(), self.budget.budget()?);
        let mut files = self.source.files();
        files.extend(self.prompts.as_deref());
        let output = Output::new(self.output.as_deref(), &files)?;
        let params = self.params()?;
        let mut source = self.source.open(&budget)?;
        let run = terminal::run(OnSignal::Cancel).with_budget(budget);

        // A page goes to its file, and leaves standard output to the tables or the JSON.
        let is_page = self.has_extension(&["html", "htm"]);
        let is_json = self.json || self.has_extension(&["json", "jsonl"]);
        let (standard, mut done) = (Output::new(None, &[])?, 0);
        let result = if is_page { &standard } else { &output }.write(|out| {
            audit_each(&mut source, &params, &run, |audit| {
                let text = match &audit.description.prompt {
                    _ if is_json => serde_json::to_string(audit)? + "\n",
                    Some(prompt) if self.prompts.is_some() => {
                        format!("=== {}\n\n{audit}", short(&prompt.to_string(), 200))
                    }
                    _ => audit.to_string(),
                };
                done += 1;
                terminal::clear();
                out.write_all(text.as_bytes())?;
                Ok(out.flush()?)
            })
        });
        let mut result = match result {
            Err(error) if self.prompts.is_some() && error.is::<jobs::Error>() => {
                Err(error).context(format!("prompt {}", done + 1))?
            }
            result => result?,
        };
        if is_page {
            output.write(|out| Ok(out.write_all(page(&result.audits).as_bytes())?))?;
        }
        result.elapsed = start.elapsed();
        terminal::say(result.summary(Spelling::Flags));
        Ok(())
    }

    pub fn params(&self) -> Result<AuditParams> {
        let Self { top, tolerance, max_length, truncate, seed, .. } = *self;
        let prompts = self.prompts.as_ref().map(|path| self.source.prompts(path)).transpose()?;
        let (request, events) = (self.source.request_with(prompts.as_deref())?, self.event.clone());
        let request = Request { then: self.then.then, ..request };
        let options = Options { request, events, top, tolerance, max_length, truncate, seed };
        // A slip should show before a model is loaded.
        options.check()?;
        Ok(AuditParams { options, prompts: prompts.unwrap_or_default() })
    }

    fn has_extension(&self, names: &[&str]) -> bool {
        let extension = self.output.as_deref().and_then(Path::extension);
        extension.is_some_and(|given| names.iter().any(|name| given.eq_ignore_ascii_case(name)))
    }
}
