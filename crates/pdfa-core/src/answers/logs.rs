//! The job `compare`, for two logs.

use std::io::{self, Write};

use super::Explained;
use super::wording::{trace, visible};
use crate::analysis::{self, Activity, Change, CompareOptions, LogDifferences, NextStep, Variant};
use crate::internal::{counted, figure, grouped, percent};
use crate::job::{JobError, Run};
use crate::traces::Log;

/// A difference with a p-value up to this is called more than chance.
const LEVEL: f64 = 0.05;

/// Finds where two logs differ, and tests whether that is more than chance.
pub fn compare_logs(
    [a, b]: [&Log; 2],
    options: &CompareOptions,
    run: &Run,
) -> Result<Explained<LogDifferences>, JobError> {
    options.check()?;
    run.begin("comparing")?;
    let found = run.watch(|| analysis::compare_logs(a.sample(), b.sample(), options))?;
    Ok(Explained::new(found.map_err(JobError::input)?, |out, found, _| {
        write(out, found, options.top)
    }))
}

fn write(out: &mut impl Write, found: &LogDifferences, top: usize) -> io::Result<()> {
    let (p, splits) = (found.p_value, found.random_splits);
    let verdict = if p <= LEVEL {
        "The logs differ by more than chance"
    } else {
        "The difference could be chance"
    };
    let as_far = (p * (splits + 1) as f64).round() as usize - 1;
    writeln!(
        out,
        "{verdict} (p = {p}): {as_far} of {splits} random splits of their cases differ as much."
    )?;
    for (side, name) in ["A", "B"].into_iter().enumerate() {
        let length = figure(found.events[side] as f64 / found.cases[side] as f64);
        let cases = counted(found.cases[side], "case");
        writeln!(out, "{name} has {cases}, of {length} events on average.")?;
    }
    if p <= LEVEL {
        writeln!(out, "A * marks each difference that is more than chance by itself.")?;
    }
    for (title, activities) in [
        ("New activities, by the cases that have them", &found.new_activities),
        ("Activities that are gone", &found.gone_activities),
        ("Activities that differ most, by the cases that have them", &found.activities),
    ] {
        table(out, title, activities, top, |of: &Activity| visible(&of.activity))?;
    }
    table(out, "Next steps that differ most", &found.steps, top, step)?;
    table(out, "Traces that differ most", &found.traces, top, |of: &Variant| trace(&of.trace))
}

fn step(NextStep { after, next }: &NextStep) -> String {
    let name = |name: &Option<String>, otherwise: &str| {
        name.as_deref().map_or(otherwise.to_owned(), visible)
    };
    let before: Vec<_> = after.iter().map(|step| name(step, "<start>")).collect();
    let place = if after.is_empty() {
        "among all steps".to_owned()
    } else {
        format!("after  {}", before.join(" → "))
    };
    format!("{}  {place}", name(next, "<end>"))
}

fn table<T>(
    out: &mut impl Write,
    title: &str,
    changes: &[Change<T>],
    top: usize,
    label: impl Fn(&T) -> String,
) -> io::Result<()> {
    if !changes.is_empty() {
        writeln!(out, "\n{title}\n  {:>17}  {:>17}", "A", "B")?;
    }
    for Change { of, a, b, counts, p_value, .. } in changes.iter().take(top) {
        let cell = |share: f64, count: u64| format!("{:>9} {:>7}", grouped(count), percent(share));
        let mark = if p_value.is_some_and(|p| p <= LEVEL) { '*' } else { ' ' };
        writeln!(out, "  {}  {} {mark} {}", cell(*a, counts[0]), cell(*b, counts[1]), label(of))?;
    }
    if changes.len() > top {
        writeln!(out, "  and {} more", grouped(changes.len() - top))?;
    }
    Ok(())
}
