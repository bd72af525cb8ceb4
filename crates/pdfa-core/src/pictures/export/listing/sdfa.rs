//! Ebi's format for stochastic deterministic finite automata.

use std::io::{self, Write};

use super::Listing;

impl Listing<'_> {
    /// Writes the transitions with exact fractions. The stop probability is what a row leaves of
    /// 1, so each row is divided by its exact total: a state that cannot stop leaves nothing.
    pub fn write_sdfa(&self, out: &mut impl Write) -> io::Result<()> {
        let labels: Vec<_> =
            self.model.alphabet().names().map(serde_json::to_string).collect::<Result<_, _>>()?;
        write!(out, "{{\"initialState\":{},\"transitions\":[", self.model.initial())?;
        let mut comma = "";
        for row in self.rows() {
            for (edge, fraction) in row.edges.iter().zip(row.fractions()) {
                let (from, to, label) = (row.state, edge.target, &labels[edge.symbol.index()]);
                write!(out, "{comma}\n{{\"from\":{from},\"to\":{to},\"label\":{label},\"prob\":")?;
                write!(out, "\"{fraction}\"}}")?;
                comma = ",";
            }
        }
        writeln!(out, "\n]}}")
    }
}
