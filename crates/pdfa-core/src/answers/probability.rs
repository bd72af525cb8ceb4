//! The job `probability`.

use std::io::{self, Write};

use super::wording::{range, write_origin, write_texts};
use super::{Explained, check_top, written};
use crate::Pdfa;
use crate::analysis::{Answer, Question, QuestionError};
use crate::internal::figure;
use crate::job::{InvalidParameter, JobError, Message, Run};

/// Works out the probability that a trace matches a pattern.
pub fn probability(
    model: &Pdfa,
    question: &Question<'_>,
    run: &Run,
) -> Result<Explained<Answer>, JobError> {
    check_top(question.top.unwrap_or(0))?;
    let can_list = question.top.is_none() || !question.negated;
    InvalidParameter::check("top", can_list, "left out when the pattern is negated")?;
    run.begin("solving")?;
    let invalid =
        |name, error| JobError::Usage(Message::new(|s| format!("{}: {error}", s.option(name))));
    let answer = run.watch(|| question.ask(model))?.map_err(|error| match error {
        QuestionError::Pattern(error) => invalid("pattern", error),
        QuestionError::Condition(error) => invalid("given", error),
        QuestionError::ImpossibleCondition => JobError::Input(Message::new(|spelling| {
            let given = spelling.option("given");
            format!("no trace matches {given}, so nothing follows from it; {}", reminder(model))
        })),
        other => JobError::input(other),
    })?;
    let notes = written(|out, _| write_notes(out, model, &answer, question.negated));
    let explained = Explained::new(answer, |out, answer, _| {
        writeln!(out, "{}", headline(answer))?;
        answer.texts.iter().try_for_each(|texts| write_texts(out, texts))
    });
    Ok(Explained { notes, ..explained })
}

fn write_notes(
    out: &mut impl Write,
    model: &Pdfa,
    answer: &Answer,
    negated: bool,
) -> io::Result<()> {
    write_origin(out, model)?;
    if answer.bounds.is_some_and(|bounds| !bounds.is_exact()) {
        let guess = answer
            .probability
            .map_or("has no guess".to_owned(), |p| format!("guesses {}", figure(p)));
        writeln!(
            out,
            "the source's own answer is within the bounds, where the automaton {guess}. To narrow \
             them, extract with a larger budget, or use `pdfa audit --event`"
        )?;
    } else if answer.bounds.map(|bounds| bounds.upper).or(answer.probability) == Some(0.0)
        && !negated
    {
        writeln!(out, "no trace matches the pattern; {}", reminder(model))?;
    }
    Ok(())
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
