//! The CSV that `pdfa score` writes, wherever the scores come from.

use std::borrow::Cow;
use std::io::{self, Write};

use pdfa_core::escape::{STOP, escape_also};
use pdfa_core::traces::Trace;
use pdfa_core::{Alphabet, Outcome, TraceScore};

use crate::report::anomalies::{Tally, Verdicts};

const HEADER: &str =
    "trace,length,log_probability,anomalous,worst_position,worst_symbol,worst_log_probability";

/// Writes a row for each trace, after the header.
pub struct ScoreRows<'a, W> {
    out: W,
    verdicts: Verdicts<'a>,
    /// Whether there is a last column with the reason for each anomaly.
    explains: bool,
    /// The cell of each symbol of the alphabet, as far as it has been needed.
    symbol_cells: Vec<Box<str>>,
    started: bool,
}

impl<'a, W: Write> ScoreRows<'a, W> {
    pub fn new(out: W, verdicts: Verdicts<'a>, explains: bool) -> Self {
        Self { out, verdicts, explains, symbol_cells: Vec::new(), started: false }
    }

    /// The anomalous rows, by kind.
    pub fn finish(self) -> Tally {
        self.verdicts.tally
    }

    /// The alphabet may grow from call to call, but must not change otherwise.
    #[inline]
    pub fn write(
        &mut self,
        trace: &Trace,
        alphabet: &Alphabet,
        score: &TraceScore,
    ) -> io::Result<()> {
        let out = &mut self.out;
        if !std::mem::replace(&mut self.started, true) {
            writeln!(out, "{HEADER}{}", if self.explains { ",reason" } else { "" })?;
        }
        let anomaly = self.verdicts.judge(&trace.symbols, score);
        let worst_symbol = match score.worst.outcome {
            Outcome::Stop => STOP,
            Outcome::Symbol(symbol) => {
                if symbol.index() >= self.symbol_cells.len() {
                    let new = alphabet.symbols().skip(self.symbol_cells.len());
                    self.symbol_cells.extend(new.map(|s| text_cell(alphabet.name(s)).into()));
                }
                &self.symbol_cells[symbol.index()]
            }
        };
        let (mut integer, mut float) = (itoa::Buffer::new(), zmij::Buffer::new());
        let mut cell = |text: &str, end: u8| {
            out.write_all(text.as_bytes())?;
            out.write_all(&[end])
        };
        if trace.id.is_empty() {
            cell(integer.format(trace.number), b',')?;
        } else {
            cell(&text_cell(&trace.id), b',')?;
        }
        cell(integer.format(trace.symbols.len()), b',')?;
        cell(float.format(score.log_probability), b',')?;
        cell(if anomaly.is_some() { "true" } else { "false" }, b',')?;
        cell(integer.format(score.worst.position + 1), b',')?;
        cell(worst_symbol, b',')?;
        if !self.explains {
            return cell(float.format(score.worst.log_probability), b'\n');
        }
        cell(float.format(score.worst.log_probability), b',')?;
        let reason =
            anomaly.map(|kind| self.verdicts.reason(kind, &trace.symbols, score, alphabet));
        cell(&reason.as_deref().map(text_cell).unwrap_or_default(), b'\n')
    }
}

/// A name as a cell that no spreadsheet takes for a formula, even one that splits on semicolons.
/// It is escaped as in `lines`, but its spaces stay.
fn text_cell(name: &str) -> Cow<'_, str> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "_-.:/".contains(c);
    let is_number = || name.parse::<f64>().is_ok() && name.ends_with(|c: char| c.is_ascii_digit());
    if !name.is_empty() && name.chars().all(is_plain) && (!name.starts_with('-') || is_number()) {
        return name.into();
    }
    let starts_formula = |at: usize, c: char| {
        let before = || name[..at].trim_end_matches([' ', '"']).chars().next_back();
        "=+-@＝＋－＠".contains(c) && matches!(before(), None | Some(';'))
    };
    let text = escape_also(name, starts_formula).replace("<0x20>", " ");
    if text.contains([',', ';', '"']) || text.starts_with(' ') || text.ends_with(' ') {
        return format!("\"{}\"", text.replace('"', "\"\"")).into();
    }
    text.into()
}
