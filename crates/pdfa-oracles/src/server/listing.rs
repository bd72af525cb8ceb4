//! The tokens that a reply lists, and bounds on those that it leaves out.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use hashbrown::HashMap;
use serde::Deserialize;

use crate::language_model::fingerprint;
use crate::tokens::{Scores, TokenId, Tokenizer};

/// How far from 1 a server's probabilities may sum by rounding. llama.cpp adds them up in 32 bits,
/// which over a real vocabulary gives about 1.0002.
const ROUNDING: f64 = 5e-4;
/// Numbers that sum to more than this are not log-probabilities, even in 16 bits.
const LARGEST_TOTAL: f64 = 1.05;

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    logprobs: Option<LogProbabilities>,
}

/// llama.cpp fills `content`. vLLM and OpenAI fill the others, with an item for each position.
#[derive(Deserialize)]
pub(super) struct LogProbabilities {
    pub content: Option<Vec<Entry>>,
    tokens: Option<Vec<String>>,
    pub token_logprobs: Option<Vec<Option<f64>>>,
    top_logprobs: Option<Vec<Option<BTreeMap<String, Option<f64>>>>>,
}

#[derive(Deserialize)]
pub(super) struct Entry {
    pub id: Option<TokenId>,
    #[serde(default)]
    pub token: String,
    bytes: Option<Vec<u8>>,
    /// JSON has no −∞, so some servers write null.
    logprob: Option<f64>,
    #[serde(default)]
    top_logprobs: Vec<Entry>,
}

impl Completion {
    pub fn log_probabilities(self) -> Option<LogProbabilities> {
        self.choices.into_iter().next()?.logprobs
    }
}

impl LogProbabilities {
    /// The token that was drawn, and the likeliest ones. The first may be among them, however
    /// unlikely it is.
    pub fn first_position(self) -> Option<(String, Vec<Entry>)> {
        if let Some(drawn) = self.content.and_then(|content| content.into_iter().next()) {
            return Some((drawn.token, drawn.top_logprobs));
        }
        let entry = |(token, logprob)| Entry {
            id: None,
            token,
            bytes: None,
            logprob,
            top_logprobs: Vec::new(),
        };
        let entries = self.top_logprobs?.into_iter().next()??.into_iter().map(entry).collect();
        Some((self.tokens.into_iter().flatten().next().unwrap_or_default(), entries))
    }
}

impl Entry {
    /// Its log-probability. That of an impossible token is cut off, as vLLM does, to stay finite.
    pub fn log(&self) -> f64 {
        self.logprob.unwrap_or(f64::MIN).max(-9999.0)
    }

    /// The token's number, if the server gives it. vLLM writes `token_id:12` for its text.
    pub fn number(&self) -> Option<TokenId> {
        self.id.or_else(|| self.token.strip_prefix("token_id:")?.parse().ok())
    }
}

/// Tells which of the tokenizer's tokens a reply's entries are.
pub(super) struct TokenTable {
    /// What each token writes. Special tokens write nothing.
    texts: Vec<Option<Vec<u8>>>,
    /// The names of the special tokens.
    special: Vec<(TokenId, String)>,
    /// `None` for a text that several tokens have.
    by_text: OnceLock<HashMap<Vec<u8>, Option<TokenId>>>,
}

impl TokenTable {
    pub fn new(tokenizer: &Tokenizer) -> Self {
        let tokens = 0..tokenizer.token_count() as TokenId;
        let texts: Vec<_> = tokens.clone().map(|token| tokenizer.bytes(token)).collect();
        let special = tokens.filter(|&token| texts[token as usize].is_none());
        let special = special.filter_map(|t| Some((t, tokenizer.written(t)?))).collect();
        Self { texts, special, by_text: OnceLock::new() }
    }

    /// A token's text, if it has one that is whole characters.
    pub fn text(&self, token: TokenId) -> Option<&str> {
        std::str::from_utf8(self.texts.get(token as usize)?.as_ref()?).ok()
    }

    /// Whether a token is special or is whole characters.
    pub fn is_whole(&self, token: TokenId) -> bool {
        self.texts
            .get(token as usize)
            .is_some_and(|text| text.is_none() || self.text(token).is_some())
    }

    /// A digest that changes with any token's text.
    pub fn fingerprint(&self) -> String {
        fingerprint(format!("{:?}", self.texts))
    }

    /// The token of an entry, or `None` if its text does not tell. The error is evidence that the
    /// server has another tokenizer.
    fn identify(&self, entry: &Entry) -> Result<Option<TokenId>, String> {
        if let Some(token) = entry.number() {
            let ours = self.texts.get(token as usize).and_then(Option::as_ref);
            return match (ours, &entry.bytes) {
                (Some(ours), Some(theirs)) if ours != theirs && !theirs.is_empty() => {
                    let [ours, theirs] = [ours, theirs].map(|text| String::from_utf8_lossy(text));
                    Err(format!("token {token} is {theirs:?} there, and {ours:?} here"))
                }
                _ => Ok(Some(token)),
            };
        }
        let by_text = self.by_text.get_or_init(|| {
            let texts = (0..).zip(&self.texts).filter_map(|(t, text)| Some((t, text.clone()?)));
            let names = self.special.iter().map(|(t, name)| (*t, name.clone().into_bytes()));
            let mut by_text = HashMap::new();
            for (token, text) in texts.chain(names) {
                by_text.entry(text).and_modify(|known| *known = None).or_insert(Some(token));
            }
            by_text
        });
        let text = &entry.token;
        let is_garbled = text.is_empty() || text.contains('\u{fffd}') || text.starts_with("bytes:");
        match by_text.get(entry.bytes.as_deref().unwrap_or(text.as_bytes())) {
            _ if is_garbled && entry.bytes.is_none() => Ok(None),
            Some(&token) => Ok(token),
            None if is_garbled => Ok(None),
            None => Err(format!("the server has a token {text:?}, and the tokenizer has not")),
        }
    }
}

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
