//! `pdfa audit`.

use std::io::Write;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use pdfa_core::Pattern;
use pdfa_core::internal::short;
use pdfa_oracles::ModelError;
use pdfa_oracles::audit::{Audit, AuditError, Options, audit, audit_prompts, page};
use pdfa_oracles::budget::Limit;
use pdfa_oracles::source::SourceError;

use crate::Usage;
use crate::options::budget::{BudgetOptions, advice};
use crate::options::source::SourceOptions;
use crate::options::values::at_least_one;
use crate::report::audit::Summary;
use crate::system::output::Output;
use crate::system::{signals, terminal};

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
    #[arg(long, value_name = "WIDTH", default_value_t = Options::default().tolerance, value_parser = width)]
    tolerance: f64,
    /// End each text after N symbols, as a limit on new tokens does; for free text only
    #[arg(long, value_name = "N", value_parser = at_least_one, conflicts_with_all = ["constraint", "max_length"])]
    truncate: Option<NonZeroUsize>,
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
    source: SourceOptions,
    #[command(flatten)]
    budget: BudgetOptions,
}

fn width(text: &str) -> Result<f64, &'static str> {
    text.parse()
        .ok()
        .filter(|width| (0.0..1.0).contains(width))
        .ok_or("give a number from 0 to under 1")
}

/// Once it has begun, an audit ends with a result at any time. So this was the time running out before.
fn explain(error: anyhow::Error) -> anyhow::Error {
    match (error.downcast_ref(), error.downcast_ref()) {
        (Some(SourceError::Model(ModelError::Interrupted)), _)
        | (_, Some(AuditError::Model(ModelError::Interrupted))) => {
            let advice = advice(Limit::Time);
            anyhow!("the time was up before the model and its constraint were ready{advice}")
        }
        _ => error,
    }
}

impl Args {
    pub fn run(self) -> Result<()> {
        let start = Instant::now();
        let options = self.options(start)?;
        let mut files = self.source.files();
        files.extend(self.prompts.as_deref());
        let output = Output::new(self.output.as_deref(), &files)?;
        let loaded = match &self.prompts {
            Some(path) => self.source.load_for_prompts(&options.budget, path),
            None => self.source.load(&options.budget).map(|source| (source, Vec::new())),
        };
        let (mut source, prompts) = loaded.map_err(explain)?;
        signals::next_raises(&options.budget.interrupt);
        let audits: Box<dyn Iterator<Item = _>> = match self.prompts {
            Some(_) => Box::new(
                audit_prompts(&mut source, &prompts, &options)
                    .zip(1..)
                    .map(|(audit, number)| audit.with_context(|| format!("prompt {number}"))),
            ),
            None => Box::new(std::iter::once_with(|| Ok(audit(&mut source, &options)?))),
        };

        // A page goes to its file, and leaves standard output to the tables or the JSON.
        let is_page = self.has_extension(&["html", "htm"]);
        let is_json = self.json || self.has_extension(&["json", "jsonl"]);
        let (mut kept, mut summary) =
            (Vec::<Audit>::new(), Summary::new(prompts.len(), self.truncate.is_some()));
        let standard = Output::new(None, &[])?;
        let spinner = terminal::spinner("auditing");
        if is_page { &standard } else { &output }.write(|out| {
            for audit in audits {
                let audit = audit.map_err(explain)?;
                let text = match &audit.description.prompt {
                    _ if is_json => serde_json::to_string(&audit)? + "\n",
                    Some(prompt) if self.prompts.is_some() => {
                        format!("=== {}\n\n{audit}", short(&prompt.to_string(), 200))
                    }
                    _ => audit.to_string(),
                };
                spinner.suspend(|| out.write_all(text.as_bytes()).and_then(|()| out.flush()))?;
                summary.add(&audit);
                kept.extend(is_page.then_some(audit));
            }
            Ok(())
        })?;
        drop(spinner);
        if is_page {
            output.write(|out| Ok(out.write_all(page(&kept).as_bytes())?))?;
        }
        if source.automaton().is_some_and(|model| model.provenance().is_some()) {
            terminal::say(
                "the bounds are on this extracted model, not on the source that it came from",
            );
        }
        terminal::say(summary.text(start.elapsed(), source.cache().map(|cache| cache.hits())));
        Ok(())
    }

    /// A slip in an event should show before a model is loaded.
    fn options(&self, start: Instant) -> Result<Options, Usage> {
        for event in &self.event {
            Pattern::new(event, "").map_err(|error| Usage(format!("--event: {error}")))?;
        }
        Ok(Options {
            events: self.event.clone(),
            top: self.top,
            tolerance: self.tolerance,
            max_length: self.max_length,
            truncate: self.truncate.map(NonZeroUsize::get),
            budget: self.budget.budget(start),
            seed: self.seed,
        })
    }

    fn has_extension(&self, names: &[&str]) -> bool {
        let extension = self.output.as_deref().and_then(Path::extension);
        extension.is_some_and(|given| names.iter().any(|name| given.eq_ignore_ascii_case(name)))
    }
}
