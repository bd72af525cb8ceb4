//! An audit as tables of plain text.

use std::fmt::{self, Display, Formatter};

use super::wording::Rows;
use crate::audit::Audit;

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
        if self.description.constraint.is_some() {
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
    let mut cells = vec![[left, "conditioned", heading].map(String::from)];
    for (label, sides) in rows {
        cells.push([sides.constrained.to_string(), sides.conditioned.to_string(), label]);
    }
    let width = |column: usize| cells.iter().map(|row| row[column].chars().count()).max();
    let [first, second] = [0, 1].map(|column| width(column).unwrap_or(0));
    for [left, right, label] in &cells {
        let right = if is_masked { format!("{right:second$}  ") } else { String::new() };
        writeln!(out, "{left:first$}  {right}{label}")?;
    }
    writeln!(out)
}
