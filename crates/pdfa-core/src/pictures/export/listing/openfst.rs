//! OpenFst's text format.

use std::borrow::Cow;
use std::io::{self, Write};

use super::Listing;
use crate::escape::escape_also;
use crate::internal::short;

const EPSILON: &str = "<eps>";
/// `fstcompile` silently stops at a line of 8,096 bytes, and an arc's line has two labels.
const MAX_LABEL_BYTES: usize = 4_000;
/// The most characters of such a name that the error shows.
const NAME_IN_ERROR: usize = 48;

impl Listing<'_> {
    /// Writes a transducer in the log semiring, with equal input and output labels. `fstcompile`
    /// also needs the table from [`write_openfst_symbols`](Self::write_openfst_symbols).
    pub fn write_openfst(&self, out: &mut impl Write) -> io::Result<()> {
        let labels: Vec<_> = self.model.alphabet().names().map(label).collect();
        if let Some(long) = labels.iter().find(|label| label.len() > MAX_LABEL_BYTES) {
            let name = short(long, NAME_IN_ERROR);
            let problem =
                format!("the symbol {name} is past OpenFst's limit of {MAX_LABEL_BYTES} bytes");
            return Err(io::Error::new(io::ErrorKind::InvalidInput, problem));
        }
        let weight = |probability: f64| probability.ln().abs();
        for row in self.rows() {
            for edge in &row.edges {
                let (label, weight) = (&labels[edge.symbol.index()], weight(edge.probability));
                writeln!(out, "{}\t{}\t{label}\t{label}\t{weight:?}", row.state, edge.target)?;
            }
            if row.stop > 0.0 {
                writeln!(out, "{}\t{:?}", row.state, weight(row.stop))?;
            }
        }
        Ok(())
    }

    /// Writes OpenFst's symbol table. The symbols count from 1, since 0 is the empty label.
    pub fn write_openfst_symbols(&self, out: &mut impl Write) -> io::Result<()> {
        writeln!(out, "{EPSILON}\t0")?;
        let mut names = self.model.alphabet().names().zip(1usize..);
        names.try_for_each(|(name, number)| writeln!(out, "{}\t{number}", label(name)))
    }
}

fn label(name: &str) -> Cow<'_, str> {
    escape_also(name, |at, _| at == 0 && name == EPSILON)
}
