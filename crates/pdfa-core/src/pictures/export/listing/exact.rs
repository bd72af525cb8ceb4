//! A row's probabilities as numbers that sum to exactly 1, for tools with exact arithmetic.

use num_bigint::BigUint;
use num_integer::Integer;

use super::Row;

impl Row {
    /// Each edge's probability as a fraction of the row's exact total.
    pub fn fractions(&self) -> Vec<String> {
        let (parts, _) = self.whole_numbers();
        let total: BigUint = parts.iter().sum();
        parts[..self.edges.len()].iter().map(|part| fraction(part, &total)).collect()
    }

    /// Each edge's probability and then that of stopping, in decimal. The largest takes up what
    /// rounding has left over, so that the others keep all their digits, however small they are.
    pub fn decimals(&self) -> Vec<String> {
        let mut decimals: Vec<_> = self.probabilities().map(|p| format!("{p:?}")).collect();
        let largest = self.probabilities().zip(0..).max_by(|a, b| a.0.total_cmp(&b.0));
        let largest = largest.map_or(0, |(_, index)| index);
        let (parts, places) = self.whole_numbers();
        let rest =
            BigUint::from(10u8).pow(places) + &parts[largest] - parts.iter().sum::<BigUint>();
        if rest != parts[largest] {
            let digits = format!("{:0>1$}", rest.to_string(), places as usize + 1);
            decimals[largest] = format!("{}.{}", &digits[..1], &digits[1..]);
        }
        decimals
    }

    fn probabilities(&self) -> impl Iterator<Item = f64> {
        self.edges.iter().map(|edge| edge.probability).chain([self.stop])
    }

    /// The probabilities' shortest decimal forms, each with its point moved by the same number of
    /// places so that all are whole, and that number.
    fn whole_numbers(&self) -> (Vec<BigUint>, u32) {
        let decimals: Vec<_> = self.probabilities().map(decimal).collect();
        let least = decimals.iter().map(|&(_, exponent)| exponent).fold(0, i32::min);
        let scale = |&(digits, exponent): &(u64, i32)| {
            BigUint::from(10u8).pow(exponent.abs_diff(least)) * digits
        };
        (decimals.iter().map(scale).collect(), least.unsigned_abs())
    }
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
