//! `pdfa probability`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use pdfa_core::analysis::Conditional;
use pdfa_core::{Pattern, Pdfa};
use serde::Serialize;

use crate::Usage;
use crate::report::answers::{Texts, top_parser};
use crate::system::output::Output;
use crate::system::{input, terminal};

/// Work out the exact probability that a trace matches a pattern
#[derive(clap::Args)]
#[command(after_help = "\
A pattern must match the whole text: the symbols with the model's separator between them, which is
a space for traces and nothing for characters and tokens.

Example: how often does a session that logs in end without paying?
  pdfa probability shop.json --pattern '.*pay.*' --not --given '.*login.*'")]
pub struct Args {
    /// A model file
    model: PathBuf,
    /// The regular expression to match
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    pattern: String,
    /// Count only the traces that match this
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    given: Option<String>,
    /// Ask for the traces that end and do not match --pattern
    #[arg(long)]
    not: bool,
    /// Also list the N likeliest texts that match, each summed over its tokenisations
    #[arg(long, value_name = "N", value_parser = top_parser(), conflicts_with = "not")]
    top: Option<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Answer {
    probability: f64,
    #[serde(skip_serializing_if = "Option::is_none")]
    joint_probability: Option<f64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    given_probability: Option<f64>,
    #[serde(flatten)]
    texts: Option<Texts>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let model = input::model(&self.model)?;
        let answer = self.answer(&model)?;
        if self.json {
            Output::Standard.write_json(&answer)?;
        } else {
            Output::Standard.write(|out| {
                writeln!(out, "{}", zmij::Buffer::new().format(answer.probability))?;
                Ok(answer.texts.iter().try_for_each(|texts| texts.write(out))?)
            })?;
        }
        if answer.probability == 0.0 && !self.not {
            terminal::say(format_args!("no trace matches --pattern; {}", reminder(&model)));
        }
        Ok(())
    }

    fn answer(&self, model: &Pdfa) -> Result<Answer> {
        let _spinner = terminal::spinner("solving");
        let compile = |option: &str, regex: &str| {
            Pattern::new(regex, model.separator())
                .map_err(|error| Usage(format!("{option}: {error}")))
        };
        let pattern = &mut compile("--pattern", &self.pattern)?;
        let (probability, parts) = match (&self.given, self.not) {
            (None, false) => (model.probability_of(pattern)?, None),
            (None, true) => {
                let anything = &mut compile("", "(?s-u:.*)")?;
                (model.probability_given(pattern, anything)?.negated().joint()?, None)
            }
            (Some(given), not) => {
                let parts = model.probability_given(pattern, &mut compile("--given", given)?)?;
                let parts = if not { parts.negated() } else { parts };
                let probability = parts.probability()?.with_context(|| {
                    format!(
                        "no trace matches --given, so nothing follows from it; {}",
                        reminder(model)
                    )
                })?;
                (probability, Some(parts))
            }
        };
        let regexes: Vec<&str> =
            [&self.pattern].into_iter().chain(&self.given).map(|s| &**s).collect();
        let top = self.top.map(|top| if probability > 0.0 { top } else { 0 });
        let texts = top.map(|top| model.likeliest_matches(&regexes, top)).transpose()?;
        Ok(Answer {
            probability,
            joint_probability: parts.map(|parts| parts.matched),
            given_probability: parts.map(Conditional::given),
            texts: texts.map(|texts| Texts::new(texts, parts.map_or(1.0, Conditional::given))),
        })
    }
}

fn reminder(model: &Pdfa) -> String {
    let separator = model.separator();
    format!(
        "a pattern must match the whole text of a trace that ends, with {separator:?} between the \
         symbols (put .* on both sides to match a part)"
    )
}
