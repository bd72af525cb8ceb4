//! Audits as tables of plain text.

use std::fmt::{self, Display, Formatter};

use pdfa_core::internal::short;
use pdfa_core::job::Spelling;

use super::wording::{Rows, what_follows};
use crate::audit::evaluation::plain;
use crate::audit::{Audit, Evaluation};

impl Evaluation {
    /// What `pdfa audit` prints: with several prompts a summary, and then each audit.
    pub fn text(&self, spelling: Spelling) -> String {
        let mut text = self.prompts.map_or(String::new(), |_| self.opening(spelling));
        for trial in &self.trials {
            if self.prompts.is_some() {
                let prompt = trial.example.prompt.to_string();
                let words: Vec<_> = prompt.split_whitespace().collect();
                text += &format!("=== {}\n", short(&words.join(" "), 200));
                for (name, value) in &trial.example.fields {
                    text += &format!("{}: {}\n", short(name, 40), short(&plain(value), 200));
                }
                text += "\n";
            }
            text += &match &trial.audit {
                Ok(audit) => audit.to_string(),
                Err(error) => format!("Failed: {}\n\n", error.explain(spelling)),
            };
            text += &advice(trial.advice.iter().map(|it| it.explain(spelling)));
        }
        text
    }

    fn opening(&self, spelling: Spelling) -> String {
        let (summary, two_sides) = (self.summary(), self.has_two_sides());
        let sentences = [self.warnings(&summary), self.findings(&summary)].concat();
        let left = if two_sides { "constrained" } else { "likeliest" };
        let heading = ["", "id", "field", left, "conditioned", "expected", "prompt"];
        let mut rows = vec![heading.map(String::from).to_vec()];
        for ((at, trial), mut label) in self.trials.iter().enumerate().zip(self.prompt_labels(60)) {
            let blank = String::new;
            if trial.audit.is_err() {
                let cells = ["failed", &trial.name(at), "", "", "", "", &label];
                rows.push(cells.map(String::from).to_vec());
            }
            for line in self.lines(trial) {
                let mark = if line.is_changed { "changed".to_owned() } else { blank() };
                let [left, right] = line.sides;
                let (right, label) =
                    (if two_sides { right } else { blank() }, std::mem::take(&mut label));
                rows.push(vec![
                    mark,
                    trial.name(at),
                    line.subject,
                    left,
                    right,
                    line.expected,
                    label,
                ]);
            }
        }
        for column in (0..heading.len()).rev() {
            if rows[1..].iter().all(|row| row[column].is_empty()) {
                rows.iter_mut().for_each(|row| drop(row.remove(column)));
            }
        }
        let sentences =
            if sentences.is_empty() { String::new() } else { sentences.join("\n") + "\n\n" };
        sentences + &aligned(&rows) + &advice(self.common_advice(spelling))
    }
}

fn advice(sentences: impl IntoIterator<Item = String>) -> String {
    let items = String::from_iter(sentences.into_iter().map(|it| format!("- {it}\n")));
    if items.is_empty() { items } else { format!("What to change\n{items}\n") }
}

/// Rows with their columns lined up, and then an empty line.
fn aligned(rows: &[Vec<String>]) -> String {
    let width = |column: usize| rows.iter().map(|row| row[column].chars().count()).max();
    let widths = Vec::from_iter((0..rows[0].len()).map(|column| width(column).unwrap_or(0)));
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{cell:width$}  "));
        String::from_iter(cells).trim_end().to_owned() + "\n"
    };
    String::from_iter(rows.iter().map(line)) + "\n"
}

/// The tables that `pdfa audit` prints.
impl Display for Audit {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        let is_masked = self.description.constraint.is_some() || self.distance.high > 0.0;
        table(out, is_masked, "event", self.event_rows())?;
        for field in &self.fields {
            writeln!(out, "{field}{}", if field.values.is_empty() { "\n" } else { "" })?;
            table(out, is_masked, "value", field.rows())?;
        }
        table(out, is_masked, "text", self.text_rows())?;
        if let Some(caveat) = self.caveat() {
            writeln!(out, "{caveat}\n")?;
        }
        if let Some(then) = self.description.then {
            writeln!(out, "Then: {}", what_follows(then))?;
            writeln!(out, "Valid: {} of the unmasked model's probability", self.valid)?;
        }
        if is_masked {
            writeln!(out, "Distance: {} in L1, which is at most 2\n", self.distance)?;
        }
        if !self.bends.is_empty() {
            writeln!(out, "Where the mask bends most")?;
            self.bends.iter().try_for_each(|bend| writeln!(out, "- {bend}"))?;
            writeln!(out)?;
        }
        Ok(())
    }
}

/// With no mask, the two sides are one.
fn table(out: &mut Formatter<'_>, is_masked: bool, heading: &str, rows: Rows) -> fmt::Result {
    if rows.is_empty() {
        return Ok(());
    }
    let left = if is_masked { "constrained" } else { "probability" };
    let row = |[left, right, label]: [String; 3]| {
        if is_masked { vec![left, right, label] } else { vec![left, label] }
    };
    let mut cells = vec![row([left, "conditioned", heading].map(String::from))];
    for (label, sides) in rows {
        cells.push(row([sides.constrained.to_string(), sides.conditioned.to_string(), label]));
    }
    out.write_str(&aligned(&cells))
}
