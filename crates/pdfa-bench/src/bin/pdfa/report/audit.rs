//! An audit as tables, and a summary of the run.

use std::io::{self, Write};
use std::time::Duration;

use pdfa_core::internal::{counted, short};
use pdfa_oracles::audit::{Audit, Probability, Status};

use crate::options::budget::advice;

/// Prints the findings, under their prompt if there are several.
pub fn write_tables(out: &mut dyn Write, audit: &Audit, is_one_of_many: bool) -> io::Result<()> {
    if let (Some(prompt), true) = (&audit.description.prompt, is_one_of_many) {
        writeln!(out, "=== {}\n", short(&prompt.to_string(), 200))?;
    }
    let is_masked = audit.description.constraint.is_some() || audit.distance.high > 0.0;
    let events = audit.events.iter();
    let events =
        events.map(|at| (at.sides.constrained, at.sides.conditioned, short(&at.pattern, 200)));
    table(out, is_masked, "event", events.collect())?;
    for field in &audit.fields {
        writeln!(out, "{field}{}", if field.values.is_empty() { "\n" } else { "" })?;
        let values =
            field.values.iter().map(|at| (at.sides.constrained, at.sides.conditioned, at.label()));
        table(out, is_masked, "value", values.collect())?;
    }
    let texts = audit.texts.iter().map(|at| (at.constrained, at.conditioned, at.label()));
    table(out, is_masked, "text", texts.collect())?;
    if let Some(caveat) = audit.caveat() {
        writeln!(out, "{caveat}\n")?;
    }
    if audit.description.constraint.is_some() {
        writeln!(out, "Valid: {} of the unmasked model's probability", audit.valid)?;
    }
    if is_masked {
        writeln!(out, "Distance: {} in L1, which is at most 2\n", audit.distance)?;
    }
    if !audit.bends.is_empty() {
        writeln!(out, "Where the mask bends most")?;
        audit.bends.iter().try_for_each(|bend| writeln!(out, "- {bend}"))?;
        writeln!(out)?;
    }
    Ok(())
}

/// With no mask, the two sides are one.
fn table(
    out: &mut dyn Write,
    is_masked: bool,
    heading: &str,
    rows: Vec<(Probability, Probability, String)>,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    let cells =
        rows.into_iter().map(|(left, right, label)| [left.to_string(), right.to_string(), label]);
    let left = if is_masked { "constrained" } else { "probability" };
    let headings = [left, "conditioned", heading].map(String::from);
    let cells: Vec<_> = [headings].into_iter().chain(cells).collect();
    let width =
        |column: usize| cells.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
    let (first, second) = (width(0), width(1));
    for [left, right, label] in &cells {
        let right = if is_masked { format!("{right:second$}  ") } else { String::new() };
        writeln!(out, "{left:first$}  {right}{label}")?;
    }
    writeln!(out)
}

/// What the audits of one run spent, and how they ended.
#[derive(Default)]
pub struct Summary {
    prompts: usize,
    is_truncated: bool,
    audits: usize,
    queries: usize,
    draws: usize,
    unsettled: Vec<Status>,
    has_free_events: bool,
}

impl Summary {
    pub fn new(prompts: usize, is_truncated: bool) -> Self {
        Self { prompts, is_truncated, ..Self::default() }
    }

    pub fn add(&mut self, audit: &Audit) {
        self.audits += 1;
        self.queries += audit.queries;
        self.draws += audit.draws;
        self.unsettled.extend((audit.status != Status::Settled).then_some(audit.status));
        self.has_free_events = audit.description.constraint.is_none() && !audit.events.is_empty();
    }

    pub fn text(&self, time: Duration, cached: Option<usize>) -> String {
        let mut text = counted(self.queries, "query");
        if self.draws > 0 {
            text += &format!(" and {}", counted(self.draws, "draw"));
        }
        text += &format!(" in {:.2} s", time.as_secs_f64());
        if let Some(hits) = cached {
            text += &format!("; the cache file gave {}", counted(hits, "answer"));
        }
        if self.prompts > 0 {
            text += &format!("; {} of {} done", self.audits, counted(self.prompts, "prompt"));
        }
        let Some(&status) = self.unsettled.last() else { return text + "; settled" };
        let count =
            if self.prompts > 0 { format!("{} ", self.unsettled.len()) } else { String::new() };
        let option = match status {
            Status::Budget(limit) => advice(limit),
            Status::TooLong => " (see --max-length)",
            _ => "",
        };
        text += &format!("; {count}{status}{option}");
        if self.has_free_events && !self.is_truncated {
            text += "\nfree text may run on for long; --truncate N asks about its first N symbols";
        }
        text
    }
}
