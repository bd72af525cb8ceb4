//! The CSV that `pdfa score` and `pdfa outliers` write, wherever the verdicts come from.

use std::borrow::Cow;
use std::io::{self, Write};

use pdfa_core::anomaly::{Reason, Verdict};
use pdfa_core::escape::{STOP, escape_also};
use pdfa_core::log::Case;
use pdfa_core::{Alphabet, Outcome};

const HEADER: &str =
    "trace,length,log_probability,anomalous,worst_position,worst_symbol,worst_log_probability";

/// Writes a row for each trace, after the header.
pub struct ScoreRows<W> {
    out: W,
    /// Whether there is a column for the reason.
    explains: bool,
    /// The cell of each of the model's symbols.
    symbol_cells: Vec<Box<str>>,
    /// The cell of each file, or none if there is only one file.
    file_cells: Vec<Box<str>>,
    started: bool,
    /// The number of anomalous rows so far.
    pub anomalies: u64,
}

impl<W: Write> ScoreRows<W> {
    pub fn new(out: W, alphabet: &Alphabet, files: &[String], explains: bool) -> Self {
        let symbol_cells = alphabet.names().map(|name| text_cell(name).into()).collect();
        let several = files.iter().filter(|_| files.len() > 1);
        let file_cells = several.map(|name| text_cell(name).into()).collect();
        Self { out, explains, symbol_cells, file_cells, started: false, anomalies: 0 }
    }

    /// Sends the rows so far on their way.
    pub fn flush(&mut self) -> io::Result<()> {
        self.out.flush()
    }

    /// The alphabet is the model's, with any unseen symbols after it. With no reason, the line is
    /// that of the least likely step.
    #[inline]
    pub fn write(
        &mut self,
        trace: Case<'_>,
        alphabet: &Alphabet,
        verdict: &Verdict,
        reason: Option<&Reason>,
    ) -> io::Result<()> {
        let (out, score) = (&mut self.out, &verdict.score);
        if !std::mem::replace(&mut self.started, true) {
            let reason = if self.explains { ",reason" } else { "" };
            let file = if self.file_cells.is_empty() { "" } else { ",file" };
            writeln!(out, "{HEADER}{reason}{file},p_value,line")?;
        }
        self.anomalies += u64::from(verdict.anomalous);
        let worst_symbol = match score.worst.outcome {
            Outcome::Stop => STOP.into(),
            Outcome::Symbol(symbol) => match self.symbol_cells.get(symbol.index()) {
                Some(cell) => Cow::Borrowed(&**cell),
                None => text_cell(alphabet.name(symbol)),
            },
        };
        let place = trace.line_of(reason.map_or(score.worst.position, |reason| reason.position));

        // Every number is spelled before any is copied, as a processor stalls on copying bytes
        // that it has only just written.
        let [number, length, position, line] = &mut [itoa::Buffer::new(); 4];
        let [total, worst, p_value] = &mut [(); 3].map(|()| zmij::Buffer::new());
        let id = match trace.id.is_empty() {
            true => number.format(trace.number).into(),
            false => text_cell(trace.id),
        };
        let first_cells = [
            &*id,
            length.format(trace.symbols.len()),
            total.format(score.log_probability),
            if verdict.anomalous { "true" } else { "false" },
            position.format(score.worst.position + 1),
            &worst_symbol,
            worst.format(score.worst.log_probability),
        ];
        let p_value = verdict.p_value.map_or("", |value| p_value.format(value));
        let line = line.format(place.line());

        let mut cell = |text: &str, end: u8| {
            out.write_all(text.as_bytes())?;
            out.write_all(&[end])
        };
        for text in first_cells {
            cell(text, b',')?;
        }
        if self.explains {
            let words = reason.map(|reason| reason.describe(alphabet));
            cell(&words.as_deref().map(text_cell).unwrap_or_default(), b',')?;
        }
        if let Some(file) = self.file_cells.get(place.file()) {
            cell(file, b',')?;
        }
        cell(p_value, b',')?;
        cell(line, b'\n')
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
