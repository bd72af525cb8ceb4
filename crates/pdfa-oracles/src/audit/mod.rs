//! What a constrained model says, with bounds, and how far the constraint bends it.
//!
//! An audit compares two distributions over the texts that a constraint allows:
//!
//! - **Constrained**: what a decoder samples, with each step masked and normalised.
//! - **Conditioned**: the unmasked model's own probabilities, given that its text is allowed. This
//!   takes the temperature, but not top-k or top-p. [`Then`](crate::source::Then) says where the text ends,
//!   and [`condition`] prepares to sample from it.
//!
//! ```
//! use pdfa_core::Pdfa;
//! use pdfa_oracles::audit::{Options, audit};
//! use pdfa_oracles::budget::Run;
//! use pdfa_oracles::constraint::Constraint;
//! use pdfa_oracles::source::{Request, Settings, Source};
//!
//! // This model starts with "a" 9 times in 10, but hardly ever goes on with "rt".
//! let model = Pdfa::from_json(
//!     br#"{"format": "pdfa", "version": 1, "alphabet": ["a", "rt", "law"], "separator": "",
//!          "initial": 0, "states": [{"stop": 0, "next": {"a": [0.9, 1], "law": [0.1, 2]}},
//!          {"stop": 0.99, "next": {"rt": [0.01, 2]}}, {"stop": 1, "next": {}}]}"#,
//! )?;
//! let constraint = Some(Constraint::choices(["art", "law"])?);
//! let options = Options::from(Request { constraint, ..Request::default() });
//! let mut source = Source::from_automaton(model, "a toy", &Settings::default());
//!
//! let audit = audit(&mut source, &options, &Run::default())?;
//! let art = &audit.texts[0];
//! assert!((art.constrained.low - 0.9).abs() < 1e-9);
//! assert!((art.conditioned.low - 0.009 / 0.109).abs() < 1e-9);
//! assert_eq!(audit.bends[0].forced.as_deref(), Some("art"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The prefixes evaluated so far form a tree. A finished text in it has an exact mass, and an open
//! leaf's mass can go only to the texts that it can still reach, so the bounds hold however the run
//! ends. Where they stay wide, draws from the open leaves give an estimate with an interval.

mod conditioned;
mod evaluation;
mod figures;
mod report;
mod results;
mod search;

use std::time::Instant;

use pdfa_core::Pattern;
use pdfa_core::job::InvalidParameter;

pub use conditioned::{Basis, Conditioned, condition};
pub use evaluation::{
    Accuracy, Advice, Answer, AnswerTable, Evaluation, FigureTable, Leader, Score, Summary, Trial,
    Verdict,
};
pub use results::{
    Audit, Bend, Bin, EventProbability, Field, FieldValue, Probability, Sides, Status, Text,
};

use crate::ModelError;
use crate::budget::{Budget, Run};
use crate::language_model::Prompt;
use crate::source::{Description, Request, Source};

/// What to find out.
#[derive(Clone, Debug)]
pub struct Options {
    /// The prompt, the constraint and the decoding.
    pub request: Request,
    /// Regular expressions. Each gets the probability that the whole text matches it.
    pub events: Vec<String>,
    /// How many texts to list, and how many values of each field: 20 by default.
    pub top: usize,
    /// The run ends once every probability's bounds are this close, and the distance's twice
    /// this: 0.001 by default.
    pub tolerance: f64,
    /// What lies past this many symbols stays open: by default 1,000, or 10,000 for an automaton.
    pub max_length: Option<usize>,
    /// Ends each text after this many symbols, as a limit on new tokens does. For free text only.
    pub truncate: Option<usize>,
    /// The seed of the draws.
    pub seed: u64,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            request: Request::default(),
            events: Vec::new(),
            top: 20,
            tolerance: 0.001,
            max_length: None,
            truncate: None,
            seed: 0,
        }
    }
}

impl From<Request> for Options {
    fn from(request: Request) -> Self {
        Self { request, ..Self::default() }
    }
}

impl Options {
    /// Fails if one is out of its range. [`audit`] checks this too; call it before loading a model.
    pub fn check(&self) -> Result<(), InvalidParameter> {
        let is_width = (0.0..1.0).contains(&self.tolerance);
        InvalidParameter::check("tolerance", is_width, "a number from 0 to under 1")?;
        InvalidParameter::at_least_one("truncate", self.truncate)?;
        let is_free = self.truncate.is_none() || self.request.constraint.is_none();
        let expected = "left out under a constraint, which a text that is cut short would break";
        InvalidParameter::check("truncate", is_free, expected)?;
        for event in &self.events {
            Pattern::new(event, "").map_err(|error| InvalidParameter {
                name: "event",
                problem: format!("must be a regular expression: {error}"),
            })?;
        }
        Ok(())
    }
}

/// Why there is no audit.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum AuditError {
    /// The model failed, or the constraint allows nothing that it can say.
    #[error(transparent)]
    Model(#[from] ModelError),
    /// An event's pattern cannot be used.
    #[error("the event `{pattern}`: {cause}")]
    Event {
        /// The pattern.
        pattern: String,
        /// What is wrong with it.
        cause: pdfa_core::PatternError,
    },
    /// An option or a budget is out of its range.
    #[error(transparent)]
    Parameter(#[from] InvalidParameter),
    /// The run ended before it had found a whole allowed text to sample.
    #[error("no whole text that the constraint allows was found, before the run ended")]
    NoText(Option<crate::budget::Limit>),
    /// The listed symbols count some of the model's probability twice.
    #[error(
        "after {prefix}, the allowed symbols' probabilities add up to more than 1, since one \
         symbol's tokens begin another's; use the model's own tokens as the symbols"
    )]
    OverlappingSymbols {
        /// The prefix, as [`Alphabet::describe`](pdfa_core::Alphabet::describe) shows it.
        prefix: String,
    },
}

/// Audits a source. A run that is cancelled or spends its budget is no error: the result then has
/// wider bounds, and says so in its [`status`](Audit::status).
///
/// With no limit on queries or time, a run ends at 5,000 queries, or 100,000 for an automaton. It
/// also ends at [`Budget::states`] inner nodes of the tree. At [`Budget::probabilities`] leaves,
/// 3 million by default, the rest goes to draws.
pub fn audit(source: &mut Source, options: &Options, run: &Run) -> Result<Audit, AuditError> {
    options.check()?;
    run.budget().check()?;
    let description = Description::new(source.name(), &options.request);
    let mut tree = search::SearchTree::new(source, options.clone(), search::Goal::Figures, run)?;
    let (draws, limit) = search::explore(&mut tree)?;
    Ok(figures::summarise(&tree, &draws, limit, description))
}

/// Audits each prompt in turn, in place of the options' own. The limit on queries holds for each,
/// and they share the time. Cancelling ends the series with the audit that it cut short.
pub fn audit_prompts<'a>(
    source: &'a mut Source,
    prompts: &'a [Prompt],
    options: &'a Options,
    run: &'a Run,
) -> impl Iterator<Item = Result<Audit, AuditError>> + 'a {
    let wanted = |(done, _): &(usize, _)| *done == 0 || !run.is_cancelled();
    prompts.iter().enumerate().take_while(wanted).map(|(done, prompt)| {
        let (mut options, now) = (options.clone(), Instant::now());
        options.request.prompt = prompt.clone();
        let share = |end: Instant| {
            now + end.saturating_duration_since(now).div_f64((prompts.len() - done) as f64)
        };
        let budget = Budget { deadline: run.budget().deadline.map(share), ..run.budget().clone() };
        audit(source, &options, &run.clone().with_budget(budget))
    })
}
