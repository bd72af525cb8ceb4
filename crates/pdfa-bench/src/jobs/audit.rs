//! Auditing one prompt or many.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, Instant};

use pdfa_core::internal::{counted, grouped};
use pdfa_core::job::{Limit, Message, Progress, Run, Spelling};
use pdfa_oracles::ModelError;
use pdfa_oracles::audit::{Audit, AuditError, Evaluation, Options, Status, audit_prompts};
use pdfa_oracles::language_model::Example;
use pdfa_oracles::source::Source;

use super::Error;
use super::source::{advice, count_cache_hits};

/// After this many failures in a row that are not due to the prompts, the source is given up on.
const MAX_SOURCE_FAILURES: usize = 3;

/// What to [`audit`].
#[derive(Clone, Debug, Default)]
pub struct AuditParams {
    /// The request, and what to find out about it.
    pub options: Options,
    /// If there are any, each is audited in place of the request's own prompt.
    pub prompts: Vec<Example>,
}

/// The audits of one run.
#[derive(Debug)]
pub struct Audits {
    /// The results, which give their own text, JSON, page and tables.
    pub evaluation: Evaluation,
    /// Why the first prompt that failed did so. The evaluation has each such prompt's message.
    pub first_error: Option<Error>,
    /// How long they took.
    pub elapsed: Duration,
    cached_answers: Option<usize>,
}

/// Finds what a constrained source says, and how far the constraint bends it.
///
/// A prompt that fails does not stop the others. The job fails only if no prompt has an audit.
pub fn audit(source: &mut Source, params: &AuditParams, run: &Run) -> Result<Audits, Error> {
    let AuditParams { options, prompts } = params;
    options.check()?;
    run.budget().check()?;
    let (start, cache_hits) = (Instant::now(), count_cache_hits(source));
    let mut evaluation = Evaluation::new(source, options, prompts);
    let own = [Example::from(options.request.prompt.clone())];
    let examples = if prompts.is_empty() { &own[..] } else { prompts };
    let texts = Vec::from_iter(examples.iter().map(|example| example.prompt.clone()));

    let done = Arc::new(AtomicU64::new(0));
    let run = counting_prompts(run, &done, prompts.len());
    let (mut first_error, mut source_failures) = (None, 0);
    for (example, result) in examples.iter().zip(audit_prompts(source, &texts, options, &run)) {
        use ModelError::{Interrupted, Refused, TooLong};
        match &result {
            Err(AuditError::Model(Interrupted)) if run.is_cancelled() => break,
            Ok(_) | Err(AuditError::Model(Refused(_) | TooLong(_))) => source_failures = 0,
            Err(_) => source_failures += 1,
        }
        let result = result.map_err(Error::from).map_err(|error| {
            let message = Message::new(|spelling| error.explain(spelling));
            first_error.get_or_insert(error);
            message
        });
        evaluation.push(example.clone(), result);
        done.fetch_add(1, Relaxed);
        if source_failures == MAX_SOURCE_FAILURES {
            break;
        }
    }
    if evaluation.audits().next().is_none() {
        return Err(first_error.unwrap_or(Error::Cancelled));
    }
    Ok(Audits { evaluation, first_error, elapsed: start.elapsed(), cached_answers: cache_hits() })
}

/// The same run, with its progress told in prompts if there are several.
fn counting_prompts(run: &Run, done: &Arc<AtomicU64>, prompts: usize) -> Run {
    if prompts < 2 {
        return run.clone();
    }
    let (outer, done, total) = (run.clone(), Arc::clone(done), Some(prompts as u64));
    run.clone().with_progress(move |_| {
        outer.report(Progress {
            stage: "auditing",
            done: done.load(Relaxed),
            total,
            unit: "prompts",
        });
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
        let evaluation = &self.evaluation;
        let total = |count: fn(&Audit) -> usize| evaluation.audits().map(count).sum::<usize>();
        let mut text = String::new();
        if evaluation.is_of_extracted_model {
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
        if let Some(prompts) = evaluation.prompts {
            text += &format!("; {} of {} done", grouped(total(|_| 1)), counted(prompts, "prompt"));
        }
        let unsettled: Vec<_> =
            evaluation.audits().filter(|it| it.status != Status::Settled).collect();
        let Some(last) = unsettled.last() else { return text + "; settled" };
        let count = evaluation.prompts.map_or(String::new(), |_| format!("{} ", unsettled.len()));
        let option = match last.status {
            Status::Budget(limit) => advice(limit, spelling),
            Status::TooLong => format!(" (see {})", spelling.option("max_length")),
            _ => String::new(),
        };
        text += &format!("; {count}{}{option}", last.status);
        if last.description.constraint.is_none()
            && !last.events.is_empty()
            && evaluation.options.truncate.is_none()
        {
            let option = spelling.number("truncate", "N");
            text += &format!(
                "\nfree text may run on for long; {option} asks about its first N symbols"
            );
        }
        text
    }

    /// Which prompts failed and why the first did, if any did.
    pub fn failure(&self) -> Option<Message> {
        let (trials, error) = (&self.evaluation.trials, self.first_error.as_ref()?);
        let first = trials.iter().position(|trial| trial.audit.is_err())? + 1;
        let others = match trials.iter().filter(|trial| trial.audit.is_err()).count() {
            1 => String::new(),
            count => format!(" (the first of {} that failed)", grouped(count)),
        };
        Some(Message::new(|spelling| {
            format!("prompt {first}{others}: {}", error.explain(spelling))
        }))
    }
}
