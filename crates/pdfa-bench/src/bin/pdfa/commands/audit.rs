//! `pdfa audit`.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::Result;
use pdfa_bench::jobs::{self, AuditParams, Spelling, Table, audit};
use pdfa_oracles::audit::Options;
use pdfa_oracles::source::Request;

use crate::Usage;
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
    /// Audit each prompt in this file, on one load, and sum up: a prompt a line, as text or as
    /// JSON, which may add "expected" and fields of your own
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
    /// Write to this file: a page if its name ends in .html, JSON if in .json or .jsonl, the
    /// likeliest answers if in .csv, and text if in .txt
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
        let format = self.format()?;
        let output = Output::new(self.output.as_deref(), &files)?;
        let params = self.params()?;
        let mut source = self.source.open(&budget)?;
        let run = terminal::run(OnSignal::Cancel).with_budget(budget);

        let mut result = audit(&mut source, &params, &run)?;
        let evaluation = &result.evaluation;
        let write = |output: &Output, format| {
            output.write(|out| {
                match format {
                    Format::Text => out.write_all(evaluation.text(Spelling::Flags).as_bytes()),
                    Format::Page => out.write_all(evaluation.page(Spelling::Flags).as_bytes()),
                    Format::Csv => evaluation.answers().write_csv(out),
                    Format::Json => (evaluation.json_lines(Spelling::Flags))
                        .try_for_each(|line| writeln!(out, "{line}")),
                }?;
                Ok(())
            })
        };
        write(&output, format)?;
        // A page or a table of answers leaves standard output to the text or the JSON.
        if matches!(format, Format::Page | Format::Csv) {
            write(&Output::Standard, if self.json { Format::Json } else { Format::Text })?;
        }
        result.elapsed = start.elapsed();
        terminal::say(result.summary(Spelling::Flags));
        result.failure().map_or(Ok(()), |failure| Err(jobs::Error::Input(failure).into()))
    }

    pub fn params(&self) -> Result<AuditParams> {
        let Self { top, tolerance, max_length, truncate, seed, .. } = *self;
        let prompts = self.prompts.as_ref().map(|path| self.source.prompts(path)).transpose()?;
        let (request, events) = (self.source.request_with(prompts.is_some())?, self.event.clone());
        let request = Request { then: self.then.then, ..request };
        let options = Options { request, events, top, tolerance, max_length, truncate, seed };
        // A slip should show before a model is loaded.
        options.check()?;
        Ok(AuditParams { options, prompts: prompts.unwrap_or_default() })
    }

    /// The format that the output's name asks for.
    fn format(&self) -> Result<Format, Usage> {
        let extension = |path: &Path| Some(path.extension()?.to_str()?.to_lowercase());
        let path = self.output.as_deref().unwrap_or(Path::new(""));
        let is_gzip = extension(path).is_some_and(|it| it == "gz");
        match extension(&if is_gzip { path.with_extension("") } else { path.into() }).as_deref() {
            Some("html" | "htm") => Ok(Format::Page),
            Some("json" | "jsonl" | "ndjson") => Ok(Format::Json),
            Some("csv") => Ok(Format::Csv),
            Some(
                other
                @ ("svg" | "png" | "jpg" | "jpeg" | "pdf" | "dot" | "gv" | "xlsx" | "parquet"),
            ) => Err(Usage(format!(
                "an audit cannot be written as .{other}; use .html, .json, .csv or .txt"
            ))),
            _ => Ok(if self.json { Format::Json } else { Format::Text }),
        }
    }
}

#[derive(Clone, Copy)]
enum Format {
    Text,
    Json,
    Csv,
    Page,
}
