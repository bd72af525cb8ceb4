//! The audits of many prompts, judged together.

mod advice;
mod answers;
mod summary;
mod tables;

use pdfa_core::job::Message;

pub use advice::Advice;
pub use answers::{Answer, Leader, Verdict};
pub use summary::{Accuracy, Score, Summary};
pub(super) use tables::plain;
pub use tables::{AnswerTable, FigureTable};

use super::{Audit, Options};
use crate::language_model::Example;
use crate::source::{Description, Source};
use answers::Question;

/// The audits of one run, with each prompt's likeliest answers. It gives the text, the JSON, the
/// page and the tables that `pdfa audit` shows.
#[derive(Clone, Debug)]
pub struct Evaluation {
    /// The prompts that were reached, in order.
    pub trials: Vec<Trial>,
    /// How many prompts were given, or `None` for the audit of a single request.
    pub prompts: Option<usize>,
    /// Whether the source is an extracted model, so that the bounds are not on the original.
    pub is_of_extracted_model: bool,
    /// What was asked.
    pub options: Options,
    pub(super) description: Description,
    questions: Vec<Question>,
    end_of_turn: Option<String>,
}

/// One prompt, and what came of it.
#[derive(Clone, Debug)]
pub struct Trial {
    /// The prompt and the other fields of its line.
    pub example: Example,
    /// Its audit, or why there is none.
    pub audit: Result<Audit, Message>,
    /// The likeliest text, or the likeliest value of each enum field.
    pub answers: Vec<Answer>,
    /// What to change in the prompt or the constraint.
    pub advice: Vec<Advice>,
}

impl Evaluation {
    /// Begins the evaluation of some examples, or with none, that of the options' own request.
    pub fn new(source: &Source, options: &Options, examples: &[Example]) -> Self {
        Self {
            trials: Vec::new(),
            prompts: (!examples.is_empty()).then_some(examples.len()),
            is_of_extracted_model: source.automaton().is_some_and(|it| it.provenance().is_some()),
            options: options.clone(),
            description: Description::new(source.name(), &options.request),
            questions: Question::all(options.request.constraint.as_ref(), examples),
            end_of_turn: source.end_of_turn(),
        }
    }

    /// Adds the next prompt.
    pub fn push(&mut self, example: Example, audit: Result<Audit, Message>) {
        let (mut answers, mut advice) = (Vec::new(), Vec::new());
        if let Ok(audit) = &audit {
            answers = answers::find(&self.questions, audit, example.expected());
            let constraint = self.options.request.constraint.as_ref();
            advice = advice::find(audit, &example.prompt, constraint, self.end_of_turn.as_deref());
        }
        self.trials.push(Trial { example, audit, answers, advice });
    }

    /// The audits of the prompts that did not fail.
    pub fn audits(&self) -> impl Iterator<Item = &Audit> {
        self.trials.iter().filter_map(|trial| trial.audit.as_ref().ok())
    }

    /// Whether the two sides can differ, which they do under a constraint, top-k or top-p.
    pub(super) fn has_two_sides(&self) -> bool {
        self.options.request.constraint.is_some() || self.options.request.decoding.cuts()
    }

    /// How many values a field has, if it is an enum.
    pub(super) fn value_count(&self, field: &str) -> Option<usize> {
        self.questions.iter().find(|it| it.name().as_deref() == Some(field))?.value_count()
    }
}

impl Trial {
    /// Whether the constraint changes any of its answers. `None` if the figures do not tell.
    pub fn is_changed(&self) -> Option<bool> {
        let mut changes = self.answers.iter().map(|answer| answer.changed);
        if changes.clone().any(|changed| changed == Some(true)) {
            return Some(true);
        }
        (self.audit.is_ok() && changes.all(|changed| changed == Some(false))).then_some(false)
    }
}

/// The name under which a result carries a prompt's field: its own, unless the result uses that.
pub(super) fn carried_name(name: &str, is_taken: impl Fn(&str) -> bool) -> String {
    let mut name = name.to_owned();
    while is_taken(&name) {
        name.insert_str(0, "input_");
    }
    name
}
