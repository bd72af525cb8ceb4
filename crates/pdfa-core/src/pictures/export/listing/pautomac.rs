//! The model format of the PAutomaC competition.

use std::io::{self, Write};

use super::Listing;
use crate::escape::escape_also;

impl Listing<'_> {
    /// Writes the initial, final, symbol and transition tables. The format gives a symbol's
    /// probability on the condition that the trace goes on. Symbols appear by name.
    pub fn write_pautomac(&self, out: &mut impl Write) -> io::Result<()> {
        let word = |name| escape_also(name, |_, c| matches!(c, '(' | ',' | ')'));
        let words: Vec<_> = self.model.alphabet().names().map(word).collect();
        writeln!(out, "I: (state)\n\t({}) 1.0\nF: (state)", self.model.initial())?;
        for row in self.rows().filter(|row| row.stop > 0.0) {
            writeln!(out, "\t({}) {:?}", row.state, row.stop)?;
        }
        writeln!(out, "S: (state,symbol)")?;
        for row in self.rows() {
            let onward = row.onward();
            for edge in &row.edges {
                let word = &words[edge.symbol.index()];
                writeln!(out, "\t({},{word}) {:?}", row.state, edge.probability / onward)?;
            }
        }
        writeln!(out, "T: (state,symbol,state)")?;
        for row in self.rows() {
            for edge in &row.edges {
                let word = &words[edge.symbol.index()];
                writeln!(out, "\t({},{word},{}) 1.0", row.state, edge.target)?;
            }
        }
        Ok(())
    }
}
