//! Results, as Markdown for the terminal, as CSV and as plots.

use std::fmt;
use std::path::Path;

use anyhow::Result;

use crate::plot::Plot;

#[derive(Clone, Debug)]
pub enum Cell {
    Text(String),
    Number(f64),
    /// A peer's figure, or a ratio to it, when the peer did not run.
    NotRun,
}

impl From<&str> for Cell {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<f64> for Cell {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<usize> for Cell {
    fn from(count: usize) -> Self {
        Self::Number(count as f64)
    }
}

impl From<Option<f64>> for Cell {
    fn from(number: Option<f64>) -> Self {
        number.map_or(Self::NotRun, Self::Number)
    }
}

impl fmt::Display for Cell {
    /// Whole numbers in full, and others to four significant digits.
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Text(ref text) => formatter.write_str(text),
            Self::NotRun => formatter.write_str("not run"),
            Self::Number(x) if x.fract() == 0.0 || !x.is_finite() => write!(formatter, "{x}"),
            Self::Number(x) if x.abs() < 1e-4 => write!(formatter, "{x:.2e}"),
            Self::Number(x) => {
                write!(formatter, "{x:.*}", (3.0 - x.abs().log10().floor()).max(0.0) as usize)
            }
        }
    }
}

/// A row of cells from values of any of the types above.
#[macro_export]
macro_rules! row {
    ($($value:expr),* $(,)?) => { vec![$($crate::table::Cell::from($value)),*] };
}

#[derive(Clone, Debug)]
pub struct Table {
    /// The stem of its files' names.
    name: String,
    title: String,
    columns: Vec<String>,
    rows: Vec<Vec<Cell>>,
    /// Each plot's label for the vertical axis, and the columns that it draws against the first.
    plots: Vec<(String, Vec<usize>)>,
}

impl Table {
    pub fn new(name: &str, title: &str, columns: &[&str]) -> Self {
        let columns = columns.iter().map(|&column| column.to_owned()).collect();
        Self {
            name: name.to_owned(),
            title: title.to_owned(),
            columns,
            rows: Vec::new(),
            plots: Vec::new(),
        }
    }

    /// Asks for a plot of some columns against the first.
    pub fn plot(mut self, label: &str, columns: &[usize]) -> Self {
        self.plots.push((label.to_owned(), columns.to_vec()));
        self
    }

    pub fn push(&mut self, row: Vec<Cell>) {
        assert_eq!(row.len(), self.columns.len(), "a row of {} has the wrong width", self.name);
        self.rows.push(row);
    }

    /// The header and the rows.
    fn texts(&self) -> Vec<Vec<String>> {
        let rows = self.rows.iter().map(|row| row.iter().map(Cell::to_string).collect());
        std::iter::once(self.columns.clone()).chain(rows).collect()
    }

    pub fn save(&self, folder: &Path) -> Result<()> {
        let mut file = csv::Writer::from_path(folder.join(format!("{}.csv", self.name)))?;
        self.texts().iter().try_for_each(|row| file.write_record(row))?;
        file.flush()?;
        for ((label, columns), number) in self.plots.iter().zip(1..) {
            self.drawn(label, columns).save(&folder.join(format!("{}-{number}.svg", self.name)))?;
        }
        Ok(())
    }

    fn drawn<'a>(&'a self, label: &'a str, columns: &[usize]) -> Plot<'a> {
        let series = |&column: &usize| {
            let point = |(at, row): (usize, &Vec<Cell>)| match row[column] {
                Cell::Number(value) if value.is_finite() => Some((at, value)),
                _ => None,
            };
            let points: Vec<_> = self.rows.iter().enumerate().filter_map(point).collect();
            (!points.is_empty()).then_some((self.columns[column].as_str(), points))
        };
        Plot {
            title: &self.title,
            x_label: &self.columns[0],
            y_label: label,
            ticks: self.rows.iter().map(|row| row[0].to_string()).collect(),
            joined: self.rows.iter().all(|row| matches!(row[0], Cell::Number(_))),
            series: columns.iter().filter_map(series).collect(),
        }
    }
}

impl fmt::Display for Table {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut texts = self.texts();
        let width =
            |column: usize| texts.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.columns.len()).map(width).collect();
        texts.insert(1, widths.iter().map(|&width| "-".repeat(width)).collect());
        writeln!(formatter, "{}\n", self.title)?;
        for row in &texts {
            for (text, width) in row.iter().zip(&widths) {
                write!(formatter, "| {text:width$} ")?;
            }
            writeln!(formatter, "|")?;
        }
        Ok(())
    }
}
