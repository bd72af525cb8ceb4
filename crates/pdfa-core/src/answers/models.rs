//! The job `compare`, for two models.

use std::io::{self, Write};

use super::Explained;
use super::wording::{range, supported, trace, visible, width, write_origin};
use crate::Pdfa;
use crate::analysis::{CompareOptions, ComparedTrace, Extraction, ModelDifferences, compare};
use crate::escape::STOP;
use crate::internal::figure;
use crate::job::{JobError, Run, Spelling};

/// Measures how far apart two models are, and finds where they differ most.
pub fn compare_models(
    models: [&Pdfa; 2],
    options: &CompareOptions,
    run: &Run,
) -> Result<Explained<ModelDifferences>, JobError> {
    options.check()?;
    run.begin("comparing")?;
    let found = run.watch(|| compare(models[0], models[1], options))?.map_err(JobError::input)?;
    Ok(Explained::new(found, |out, found, spelling| write(out, models, found, spelling)))
}

fn write(
    out: &mut impl Write,
    models: [&Pdfa; 2],
    found: &ModelDifferences,
    spelling: Spelling,
) -> io::Result<()> {
    for (name, model) in
        ["A", "B"].into_iter().zip(models).filter(|side| side.1.provenance().is_some())
    {
        writeln!(out, "Model {name}")?;
        write_origin(out, model)?;
        writeln!(out)?;
    }
    let is_guessed = found.provenance.iter().flatten().any(Extraction::is_partly_guessed);
    if let Some(bounds) = found.source_l1_bounds.filter(|_| is_guessed) {
        writeln!(out, "L1 distance between the sources  {}", range(bounds))?;
        writeln!(out, "\nBetween the automata, which are partly guessed")?;
    }
    write_distances(out, found, spelling)?;

    let shown =
        |names: &[String]| if found.characters { visible(&names.concat()) } else { trace(names) };
    let figures =
        |row: &ComparedTrace| [supported(row.a, row.bounds[0]), supported(row.b, row.bounds[1])];
    let figures: Vec<_> = found.traces.iter().map(figures).collect();
    if let Some(last) = found.traces.last() {
        let (kind, width) =
            (if found.characters { "Texts" } else { "Traces" }, width(figures.as_flattened()));
        let whose = if is_guessed { ", with their probabilities under the sources" } else { "" };
        writeln!(out, "\n{kind} that differ most{whose}\n  {:>width$}  {:>width$}", "A", "B")?;
        for (row, [a, b]) in found.traces.iter().zip(figures) {
            writeln!(out, "  {a:>width$}  {b:>width$}  {}", shown(&row.trace))?;
        }
        if found.other_traces_differ_at_most > (last.a - last.b).abs() {
            let most = figure(found.other_traces_differ_at_most);
            writeln!(out, "  The search reached its limit; others may differ by up to {most}.")?;
        }
    }
    if !found.states.is_empty() {
        let whose = if is_guessed { " of the automata" } else { "" };
        writeln!(out, "\nStates{whose} that differ most, weighted by how often they are visited")?;
        writeln!(out, "  {:>9}  {:>9}", "A", "B")?;
    }
    for row in &found.states {
        let (next, [p, q]) = (row.next.as_deref().map_or(STOP.to_owned(), visible), row.states);
        // The automata over characters are in no file, so their numbers would mean nothing.
        let numbers =
            if found.characters { String::new() } else { format!("  (states {p} and {q})") };
        let (a, b, prefix) = (figure(row.a), figure(row.b), shown(&row.prefix));
        writeln!(out, "  {a:>9}  {b:>9}  {next}  after  {prefix}{numbers}")?;
    }
    Ok(())
}

fn write_distances(
    out: &mut impl Write,
    found: &ModelDifferences,
    spelling: Spelling,
) -> io::Result<()> {
    let drawn = |estimate: f64, interval: [f64; 2]| {
        let (estimate, [low, high]) = (figure(estimate), interval.map(figure));
        format!("about {estimate} by random draws; {low} to {high} at 95% confidence")
    };
    let l1 = range(found.l1_bounds);
    writeln!(out, "L1 distance  {l1} (0 is the same, 2 is nothing in common)")?;
    if let Some(interval) = found.l1_interval {
        writeln!(out, "             {}", drawn(found.l1, interval))?;
    }
    for (name, kl, interval) in [
        ("KL(A ‖ B)", found.kl_a_b, found.kl_a_b_interval),
        ("KL(B ‖ A)", found.kl_b_a, found.kl_b_a_interval),
    ] {
        let value = match (kl, interval) {
            (Some(kl), None) => format!("{} nats a trace", figure(kl)),
            (Some(kl), Some(interval)) => format!("in nats a trace, {}", drawn(kl, interval)),
            (None, _) => "unknown: the traces are too long to draw".to_owned(),
        };
        writeln!(out, "{name}    {value}")?;
    }
    if found.characters {
        let tokens = spelling.option("tokens");
        writeln!(out, "Texts were compared, however they are cut into tokens; see {tokens}.")?;
    }
    if !found.exact {
        let effort = spelling.option("effort");
        writeln!(out, "Exact figures would take too many states; {effort} allows more.")?;
    }
    Ok(())
}
