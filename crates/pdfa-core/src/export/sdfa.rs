//! Ebi's format for stochastic deterministic finite automata.

use std::io::{self, Write};

use num_bigint::BigUint;
use num_integer::Integer;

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
            let probabilities = row.edges.iter().map(|edge| edge.probability);
            let parts = whole_numbers(probabilities.chain([row.stop]));
            let total: BigUint = parts.iter().sum();
            for (edge, part) in row.edges.iter().zip(&parts) {
                let (from, to, label) = (row.state, edge.target, &labels[edge.symbol.index()]);
                write!(out, "{comma}\n{{\"from\":{from},\"to\":{to},\"label\":{label},\"prob\":")?;
                write!(out, "\"{}\"}}", fraction(part, &total))?;
                comma = ",";
            }
        }
        writeln!(out, "\n]}}")
    }
}

/// Whole numbers in exactly the ratio of these numbers' shortest decimal forms.
fn whole_numbers(numbers: impl Iterator<Item = f64>) -> Vec<BigUint> {
    let decimals: Vec<_> = numbers.map(decimal).collect();
    let least = decimals.iter().map(|&(_, exponent)| exponent).min().unwrap_or(0);
    let scale = |&(digits, exponent): &(u64, i32)| {
        BigUint::from(10u8).pow(exponent.abs_diff(least)) * digits
    };
    decimals.iter().map(scale).collect()
}

/// The digits and the power of ten: 0.25 is (25, -2).
fn decimal(number: f64) -> (u64, i32) {
    let text = format!("{:e}", number.abs());
    let (mantissa, exponent) = text.split_once('e').expect("the format has an exponent");
    let digits = mantissa.replace('.', "");
    let exponent: i32 = exponent.parse().expect("the exponent is a small number");
    (digits.parse().expect("there are at most 17 digits"), exponent + 1 - digits.len() as i32)
}

/// In lowest terms, unless it is too long for anyone to read anyway.
fn fraction(part: &BigUint, total: &BigUint) -> String {
    match (u64::try_from(part), u64::try_from(total)) {
        (Ok(part), Ok(total)) => {
            let divisor = part.gcd(&total);
            format!("{}/{}", part / divisor, total / divisor)
        }
        _ => format!("{part}/{total}"),
    }
}
