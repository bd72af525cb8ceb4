//! Each list of changes as a table.

use super::{Activity, Change, NextStep, SlotValue, Variant, Wait};
use crate::job::{Cell, ColumnType, Table};

/// What a [`Change`] is the share of. It fills the first columns of a list's [`Table`].
pub trait Subject {
    /// The names of its columns of text, and of the columns of numbers that follow.
    const COLUMNS: (&[&str], &[&str]);

    /// Its cells in those.
    fn cells(&self) -> (Vec<String>, Vec<f64>);
}

impl Subject for Activity {
    const COLUMNS: (&[&str], &[&str]) = (&["activity"], &[]);

    fn cells(&self) -> (Vec<String>, Vec<f64>) {
        (vec![self.activity.clone()], Vec::new())
    }
}

impl Subject for NextStep {
    const COLUMNS: (&[&str], &[&str]) = (&["after", "next"], &[]);

    fn cells(&self) -> (Vec<String>, Vec<f64>) {
        let after: Vec<_> =
            self.after.iter().map(|it| it.as_deref().unwrap_or("<start>")).collect();
        (vec![after.join(" → "), self.next.as_deref().unwrap_or("<end>").to_owned()], Vec::new())
    }
}

impl Subject for Variant {
    const COLUMNS: (&[&str], &[&str]) = (&["trace"], &[]);

    fn cells(&self) -> (Vec<String>, Vec<f64>) {
        (vec![self.trace.join(" → ")], Vec::new())
    }
}

impl Subject for Wait {
    const COLUMNS: (&[&str], &[&str]) =
        (&["after", "next"], &["median_a", "median_b", "p95_a", "p95_b", "over"]);

    fn cells(&self) -> (Vec<String>, Vec<f64>) {
        (
            vec![self.after.clone(), self.next.clone()],
            [&self.median[..], &self.p95, &[self.over]].concat(),
        )
    }
}

impl Subject for SlotValue {
    const COLUMNS: (&[&str], &[&str]) = (&["activity", "slot", "value"], &[]);

    fn cells(&self) -> (Vec<String>, Vec<f64>) {
        (vec![self.activity.clone(), self.slot.clone(), self.value.clone()], Vec::new())
    }
}

impl<T: Subject> Table for Vec<Change<T>> {
    fn columns(&self) -> Vec<(&str, ColumnType)> {
        use ColumnType::{Count, Number, Text};
        let texts = T::COLUMNS.0.iter().map(|&name| (name, Text));
        let numbers = T::COLUMNS.1.iter().map(|&name| (name, Number));
        let shares = [
            ("a", Number),
            ("b", Number),
            ("count_a", Count),
            ("count_b", Count),
            ("p_value", Number),
        ];
        texts.chain(numbers).chain(shares).collect()
    }

    fn try_for_each_row<E>(
        &self,
        mut row: impl FnMut(&[Cell<'_>]) -> Result<(), E>,
    ) -> Result<(), E> {
        self.iter().try_for_each(|change| {
            let (texts, numbers) = change.of.cells();
            let mut cells: Vec<_> = texts.iter().map(|text| Cell::Text(text)).collect();
            cells.extend(numbers.into_iter().chain([change.a, change.b]).map(Cell::Number));
            cells.extend(change.counts.map(Cell::Count));
            cells.push(change.p_value.map_or(Cell::Missing, Cell::Number));
            row(&cells)
        })
    }
}
