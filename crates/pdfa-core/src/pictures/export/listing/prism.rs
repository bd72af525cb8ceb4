//! The PRISM language, which Storm also reads.

use std::io::{self, Write};

use hashbrown::HashSet;

use super::Listing;
use crate::Alphabet;
use crate::escape::escape_also;

impl Listing<'_> {
    /// Writes a discrete-time Markov chain with a step for each symbol. The decimals of each row
    /// sum to exactly 1.
    ///
    /// The label `"stopped"` holds once the trace has ended, and `"sym_NAME"` just after that
    /// symbol. The reward `"length"` counts the symbols.
    pub fn write_prism(&self, out: &mut impl Write) -> io::Result<()> {
        let alphabet = self.model.alphabet();
        let end = self.model.state_count();
        writeln!(out, "dtmc\n\nmodule automaton")?;
        writeln!(out, "  // The automaton's state, or {end} once the trace has ended.")?;
        writeln!(out, "  q : [0..{end}] init {};", self.model.initial())?;
        writeln!(out, "  // The last symbol, or 0 at the start and at the end.")?;
        writeln!(out, "  sym : [0..{}] init 0;\n", alphabet.len().max(1))?;
        for row in self.rows() {
            let steps = row.edges.iter().map(|e| (e.target.index(), e.symbol.index() + 1));
            let steps = steps.chain((row.stop > 0.0).then_some((end, 0))).zip(row.decimals());
            write!(out, "  [] q={} ->", row.state)?;
            for (index, ((target, symbol), probability)) in steps.enumerate() {
                let plus = if index == 0 { "" } else { " +" };
                write!(out, "{plus} {probability}:(q'={target})&(sym'={symbol})")?;
            }
            writeln!(out, ";")?;
        }
        writeln!(out, "  [] q={end} -> 1:(q'={end});\nendmodule\n")?;
        writeln!(out, "rewards \"length\"\n  sym>0 : 1;\nendrewards\n")?;
        writeln!(out, "label \"stopped\" = q={end};")?;
        for ((label, name), number) in labels(alphabet).iter().zip(alphabet.names()).zip(1usize..) {
            let name = escape_also(name, |_, c| !c.is_ascii());
            writeln!(out, "label \"{label}\" = sym={number}; // {name}")?;
        }
        Ok(())
    }
}

/// A distinct identifier for each symbol. The prefix keeps reserved words out.
fn labels(alphabet: &Alphabet) -> Vec<String> {
    let fits = |c: char| c.is_ascii_alphanumeric() || c == '_';
    // A name that is fit as it stands keeps its label, wherever it comes in the alphabet.
    let mut taken: HashSet<String> =
        alphabet.names().filter(|name| name.chars().all(fits)).map(str::to_owned).collect();
    let label = |(name, number): (&str, usize)| {
        let mut word = name.replace(|c| !fits(c), "_");
        while word != name && !taken.insert(word.clone()) {
            word = format!("{word}_{number}");
        }
        format!("sym_{word}")
    };
    alphabet.names().zip(1..).map(label).collect()
}
