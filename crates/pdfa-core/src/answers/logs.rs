//! The job `compare`, for two logs.

use std::io::{self, Write};

use super::Explained;
use super::wording::{trace, visible};
use crate::analysis::{
    self, Activity, Change, CompareOptions, LogDifferences, NextStep, SlotValue, Variant, Wait,
};
use crate::internal::{counted, duration, figure, grouped, percent};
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
    let found = run.watch(|| analysis::compare_cases(a, b, options))?;
    let found = found.map_err(JobError::input)?;
    // The cases past the whole ones are those that were completed.
    let completed =
        found.cases.iter().sum::<u64>() - a.sample().trace_count() - b.sample().trace_count();
    let time = if a.report().has_dates { duration } else { figure };
    Ok(Explained::new(found, |out, found, _| {
        write_verdict(out, found, completed)?;
        write_lists(out, found, options.top, time)
    }))
}

fn write_verdict(out: &mut impl Write, found: &LogDifferences, completed: u64) -> io::Result<()> {
    let (p, splits) = (found.p_value, found.random_splits);
    let details = match (found.waits.is_empty(), found.values.is_empty()) {
        (true, true) => None,
        (false, true) => Some("waits"),
        (true, false) => Some("values"),
        (false, false) => Some("waits and values"),
    };
    if let Some(details) = details {
        writeln!(out, "The logs differ by more than chance in their {details}.")?;
    }
    let verdict = match (p <= LEVEL, details) {
        (true, None) => "The logs differ by more than chance",
        (false, None) => "The difference could be chance",
        (true, Some(_)) => "So they do in their steps",
        (false, Some(_)) => "In their steps, the difference could be chance",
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
    if completed > 0 {
        let cases = counted(completed, "cut case");
        writeln!(out, "That includes {cases}, with a beginning or ending drawn from the others.")?;
    }
    if p <= LEVEL || details.is_some() {
        writeln!(out, "A * marks each difference that is more than chance by itself.")?;
    }
    Ok(())
}

/// `time` puts a wait into words.
fn write_lists(
    out: &mut impl Write,
    found: &LogDifferences,
    top: usize,
    time: fn(f64) -> String,
) -> io::Result<()> {
    table(
        out,
        "Waits that changed, by the cases that wait so long",
        &found.waits,
        top,
        |of: &Wait| {
            let [median, p95] = [of.median, of.p95].map(|sides| sides.map(time).join(" → "));
            let (over, next, after) = (time(of.over), visible(&of.next), visible(&of.after));
            format!(
                "over {over} for  {next}  after  {after}\n{:43}median {median}, 95th percentile {p95}",
                ""
            )
        },
    )?;
    table(
        out,
        "Values that changed, by the cases that have them",
        &found.values,
        top,
        |of: &SlotValue| {
            format!(
                "{} is {}  in  {}",
                visible(&of.slot),
                visible(&of.value),
                visible(&of.activity)
            )
        },
    )?;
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
