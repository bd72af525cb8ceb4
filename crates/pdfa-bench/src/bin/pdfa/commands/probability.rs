//! `pdfa probability`.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow};
use pdfa_core::Pdfa;
use pdfa_core::analysis::{Answer, Question, QuestionError};
use pdfa_core::internal::figure;

use super::info::top_parser;
use crate::Usage;
use crate::options::constraint::text_constraint;
use crate::report::answers::{range, write_origin, write_texts};
use crate::system::output::Output;
use crate::system::{input, terminal};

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

impl Args {
    pub fn run(self) -> Result<()> {
        let event =
            text_constraint(self.pattern.as_deref(), &self.choice, self.json_schema.as_deref())?;
        let pattern =
            event.as_ref().and_then(|event| event.regex()).expect("one of them is required");
        let question =
            Question { pattern, given: self.given.as_deref(), negated: self.not, top: self.top };
        let spinner = terminal::spinner("solving");
        let model = input::model(&self.model)?;
        let answer = question.ask(&model).map_err(|error| match error {
            QuestionError::Pattern(error) => Usage(format!("--pattern: {error}")).into(),
            QuestionError::Condition(error) => Usage(format!("--given: {error}")).into(),
            QuestionError::ImpossibleCondition => {
                let reminder = reminder(&model);
                anyhow!("no trace matches --given, so nothing follows from it; {reminder}")
            }
            other => other.into(),
        })?;
        drop(spinner);
        if self.json {
            Output::Standard.write_json(&answer)?;
        } else {
            Output::Standard.write(|out| {
                writeln!(out, "{}", headline(&answer))?;
                Ok(answer.texts.iter().try_for_each(|texts| write_texts(out, texts))?)
            })?;
        }
        _ = write_origin(&mut std::io::stderr(), &model);
        if answer.bounds.is_some_and(|bounds| !bounds.is_exact()) {
            let guess = answer
                .probability
                .map_or("has no guess".to_owned(), |p| format!("guesses {}", figure(p)));
            terminal::say(format_args!(
                "the source's own answer is within the bounds, where the automaton {guess}. To narrow \
                 them, extract with a larger budget, or use `pdfa audit --event`"
            ));
        } else if answer.bounds.map(|bounds| bounds.upper).or(answer.probability) == Some(0.0)
            && !self.not
        {
            terminal::say(format_args!("no trace matches the pattern; {}", reminder(&model)));
        }
        Ok(())
    }
}

/// Every digit of an exact answer, or else its bounds.
fn headline(answer: &Answer) -> String {
    let exact = match (answer.bounds, answer.probability) {
        (Some(bounds), _) if !bounds.is_exact() => return range(bounds),
        (Some(bounds), _) => bounds.lower,
        (None, own) => own.expect("a model that is its own source has an answer"),
    };
    zmij::Buffer::new().format(exact).to_owned()
}

fn reminder(model: &Pdfa) -> String {
    let separator = model.separator();
    format!(
        "a pattern must match the whole text of a trace that ends, with {separator:?} between the \
         symbols (put .* on both sides to match a part)"
    )
}
