//! Auditing one prompt or many.

use std::time::{Duration, Instant};

use pdfa_core::internal::counted;
use pdfa_core::job::{Cell, ColumnType, Limit, Message, Run, Spelling, Table};
use pdfa_oracles::ModelError;
use pdfa_oracles::audit::{Audit, AuditError, Options, Status, audit_prompts};
use pdfa_oracles::language_model::Prompt;
use pdfa_oracles::source::Source;

use super::Error;
use super::source::{advice, count_cache_hits};

/// What to [`audit`].
#[derive(Clone, Debug, Default)]
pub struct AuditParams {
    /// The request, and what to find out about it.
    pub options: Options,
    /// If there are any, each is audited in place of the request's own prompt.
    pub prompts: Vec<Prompt>,
}

/// The audits of one run. Its [`Table`] has the likeliest texts of each.
#[derive(Clone, Debug)]
pub struct Audits {
    /// One for each prompt, or fewer if the run was cancelled.
    pub audits: Vec<Audit>,
    /// How long they took.
    pub elapsed: Duration,
    prompts: usize,
    cached_answers: Option<usize>,
    is_truncated: bool,
    is_of_extracted_model: bool,
}

/// Finds what a constrained source says, and how far the constraint bends it.
pub fn audit(source: &mut Source, params: &AuditParams, run: &Run) -> Result<Audits, Error> {
    audit_each(source, params, run, |_| Ok(()))
}

/// Like [`audit`], and hands each audit to `take` as soon as it is done.
pub fn audit_each<E: From<Error>>(
    source: &mut Source,
    AuditParams { options, prompts }: &AuditParams,
    run: &Run,
    mut take: impl FnMut(&Audit) -> Result<(), E>,
) -> Result<Audits, E> {
    let (start, cache_hits, mut audits) = (Instant::now(), count_cache_hits(source), Vec::new());
    let own = std::slice::from_ref(&options.request.prompt);
    for audit in audit_prompts(source, if prompts.is_empty() { own } else { prompts }, options, run)
    {
        let audit = audit.map_err(Error::from)?;
        take(&audit)?;
        audits.push(audit);
    }
    Ok(Audits {
        audits,
        elapsed: start.elapsed(),
        prompts: prompts.len(),
        cached_answers: cache_hits(),
        is_truncated: options.truncate.is_some(),
        is_of_extracted_model: source.automaton().is_some_and(|model| model.provenance().is_some()),
    })
}

impl From<AuditError> for Error {
    fn from(error: AuditError) -> Self {
        match error {
            // Once it has begun, an audit has a result whenever it ends.
            AuditError::Model(ModelError::Interrupted) => Self::Input(Message::new(|spelling| {
                let advice = advice(Limit::Time, spelling);
                format!("the time was up before the model and its constraint were ready{advice}")
            })),
            AuditError::Model(error) => error.into(),
            AuditError::Parameter(error) => error.into(),
            error => Self::input(error),
        }
    }
}

impl Audits {
    /// What the audits spent, and how they ended.
    pub fn summary(&self, spelling: Spelling) -> String {
        let total = |count: fn(&Audit) -> usize| self.audits.iter().map(count).sum::<usize>();
        let mut text = String::new();
        if self.is_of_extracted_model {
            text += "the bounds are on this extracted model, not on the source that it came from\n";
        }
        text += &counted(total(|audit| audit.queries), "query");
        if let draws @ 1.. = total(|audit| audit.draws) {
            text += &format!(" and {}", counted(draws, "draw"));
        }
        text += &format!(" in {:.2} s", self.elapsed.as_secs_f64());
        if let Some(hits) = self.cached_answers {
            text += &format!("; the cache file gave {}", counted(hits, "answer"));
        }
        if self.prompts > 0 {
            text += &format!("; {} of {} done", self.audits.len(), counted(self.prompts, "prompt"));
        }
        let unsettled: Vec<_> =
            self.audits.iter().filter(|it| it.status != Status::Settled).collect();
        let Some(last) = unsettled.last() else { return text + "; settled" };
        let count = if self.prompts > 0 { format!("{} ", unsettled.len()) } else { String::new() };
        let option = match last.status {
            Status::Budget(limit) => advice(limit, spelling),
            Status::TooLong => format!(" (see {})", spelling.option("max_length")),
            _ => String::new(),
        };
        text += &format!("; {count}{}{option}", last.status);
        if last.description.constraint.is_none() && !last.events.is_empty() && !self.is_truncated {
            let option = spelling.number("truncate", "N");
            text += &format!(
                "\nfree text may run on for long; {option} asks about its first N symbols"
            );
        }
        text
    }
}

/// With several prompts, the first column is the place of each text's prompt, from 0.
impl Table for Audits {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        let figures = [
            "constrained",
            "constrained_low",
            "constrained_high",
            "conditioned",
            "conditioned_low",
            "conditioned_high",
        ];
        let prompt = (self.prompts > 0).then_some(("prompt", ColumnType::Count));
        let names = prompt.into_iter().chain([("text", ColumnType::Text)]);
        names.chain(figures.map(|name| (name, ColumnType::Number))).collect()
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        for (prompt, audit) in (0..).zip(&self.audits) {
            for text in &audit.texts {
                let mut cells = Vec::from_iter((self.prompts > 0).then_some(Cell::Count(prompt)));
                cells.push(Cell::Text(&text.text));
                for side in [text.constrained, text.conditioned] {
                    cells.push(side.estimate.map_or(Cell::Missing, Cell::Number));
                    cells.extend([side.low, side.high].map(Cell::Number));
                }
                row(&cells)?;
            }
        }
        Ok(())
    }
}
