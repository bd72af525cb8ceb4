//! The tokens that a reply lists, and bounds on those that it leaves out.

use std::collections::BTreeMap;

use super::reply::{Entry, TokenTable};
use crate::hf::tokens::{Scores, TokenId};

/// How far from 1 a server's probabilities may sum by rounding. llama.cpp adds them up in 32 bits,
/// which over a real vocabulary gives about 1.0002.
const ROUNDING: f64 = 5e-4;
/// Numbers that sum to more than this are not log-probabilities, even in 16 bits.
const LARGEST_TOTAL: f64 = 1.05;

/// What is known of the next token after one prefix.
pub(super) struct Listing {
    /// Log-probabilities, in the order of the tokens so that sums come out the same every time.
    pub known: BTreeMap<TokenId, f64>,
    /// How many entries the reply had.
    pub length: usize,
    /// No token outside `known` has a greater probability.
    ceiling: f64,
}

impl Listing {
    /// The error is evidence that the server has another tokenizer.
    pub fn new(drawn: &str, entries: &[Entry], table: &TokenTable) -> Result<Self, String> {
        let (mut known, mut ceiling, mut has_numbers) = (BTreeMap::new(), 1.0_f64, true);
        for entry in entries {
            let log = entry.log();
            known.extend(table.identify(entry)?.map(|token| (token, log)));
            has_numbers &= entry.number().is_some();
            if entry.token != drawn {
                ceiling = ceiling.min(log.exp());
            }
        }
        // Tokens that share a text take one entry, so a likely one may be hidden behind it.
        Ok(Self { known, length: entries.len(), ceiling: if has_numbers { ceiling } else { 1.0 } })
    }

    /// The sum of the known probabilities, if it is too large for them to be such.
    pub fn excessive_total(&self) -> Option<f64> {
        Some(self.total()).filter(|&total| total > LARGEST_TOTAL)
    }

    fn total(&self) -> f64 {
        self.known.values().map(|log| log.exp()).sum()
    }

    /// The distinct ones of these tokens that are not known.
    pub fn missing(&self, tokens: &[TokenId]) -> Vec<TokenId> {
        let mut missing: Vec<_> =
            tokens.iter().copied().filter(|token| !self.known.contains_key(token)).collect();
        missing.sort_unstable();
        missing.dedup();
        missing
    }

    /// The log-probabilities of `tokens` at a temperature, in a vocabulary of `size` tokens.
    pub fn scores(&self, tokens: &[TokenId], temperature: f64, size: usize) -> Scores {
        let unlisted = size.saturating_sub(self.known.len()) as f64;
        let rest = ((1.0 - self.total()).max(0.0) + ROUNDING).min(unlisted * self.ceiling);
        let top = self.known.iter().max_by(|a, b| a.1.total_cmp(b.1));
        let largest = top.map_or(0.0, |(_, &log)| log);
        let tempered = |log: f64| (log - largest) / temperature;

        let (log_total, open) = if temperature == 1.0 && unlisted > 0.0 {
            let missing = self.missing(tokens).len() as f64;
            let open = rest.min(missing * self.ceiling);
            (-largest, if missing > 0.0 { open.max(f64::MIN_POSITIVE) } else { 0.0 })
        } else {
            // The denominator is at most that of the worst way to share out the rest. Above
            // temperature 1 that is evenly, and below it in pieces as large as they can be.
            let pieces = if temperature > 1.0 { unlisted } else { rest / self.ceiling.min(rest) };
            let tail = if rest > 0.0 { pieces * tempered((rest / pieces).ln()).exp() } else { 0.0 };
            let listed: f64 = self.known.values().map(|&log| tempered(log).exp()).sum();
            let total = (listed + tail).min(f64::MAX);
            let least = if unlisted > 0.0 { f64::MIN_POSITIVE } else { 0.0 };
            (total.ln(), (tail / total).clamp(least, 1.0))
        };
        let score = |log: f64| tempered(log) - log_total;
        let log_of = |token| self.known.get(token).map_or(f64::NEG_INFINITY, |&log| score(log));
        let is_surely_top = |&(_, log): &(&TokenId, &f64)| log.exp() >= self.ceiling.min(rest);
        Scores {
            logs: tokens.iter().map(log_of).collect(),
            open,
            top: top.filter(is_surely_top).map(|(&token, &log)| (token, score(log))),
        }
    }
}

#[cfg(test)]
mod tests {
    use rand::RngExt;

    use super::*;

    #[test]
    fn the_truth_lies_within_the_bounds_for_any_cut_and_temperature() {
        let mut random = pdfa_core::seeded(0);
        for round in 0..2000 {
            let size = random.random_range(2..30);
            let sharpness = random.random_range(0.1..12.0);
            let mut logits: Vec<f64> =
                (0..size).map(|_| sharpness * random.random::<f64>()).collect();
            logits.sort_by(|a, b| b.total_cmp(a));
            let softmax = |temperature: f64| {
                let weights = logits.iter().map(|logit| (logit / temperature).exp());
                let total: f64 = weights.clone().sum();
                weights.map(|weight| weight / total).collect::<Vec<_>>()
            };
            let (length, plain) = (random.random_range(1..=size), softmax(1.0));
            let known = (0..).zip(plain[..length].iter().map(|p| p.ln())).collect();
            let ceiling = if round % 2 == 0 { plain[length - 1] } else { 1.0 };
            let tokens: Vec<_> = (0..size as TokenId).filter(|_| random.random()).collect();
            for temperature in [1.0, 0.3, 2.5] {
                let known = BTreeMap::clone(&known);
                let scores = Listing { known, length, ceiling }.scores(&tokens, temperature, size);
                let truth = softmax(temperature);
                let gaps =
                    tokens.iter().zip(&scores.logs).map(|(&t, l)| truth[t as usize] - l.exp());
                assert!(gaps.clone().all(|gap| gap > -1e-12), "round {round}");
                assert!(gaps.sum::<f64>() <= scores.open + 1e-12, "round {round}");
                assert!(length < size || scores.open == 0.0);
            }
        }
    }
}
