//! A completion as servers write it, and which tokens its entries are.

use std::collections::BTreeMap;
use std::sync::OnceLock;

use hashbrown::HashMap;
use serde::Deserialize;

use crate::hf::tokens::{TokenId, Tokenizer};
use crate::language_model::fingerprint;

#[derive(Deserialize)]
pub(super) struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    logprobs: Option<LogProbabilities>,
}

/// Log-probabilities by the tokens' texts.
type ByText = BTreeMap<String, Option<f64>>;

/// llama.cpp fills `content`. vLLM and OpenAI fill the others, with an item for each position.
#[derive(Deserialize)]
pub(super) struct LogProbabilities {
    pub content: Option<Vec<Entry>>,
    tokens: Option<Vec<String>>,
    pub token_logprobs: Option<Vec<Option<f64>>>,
    top_logprobs: Option<Vec<Option<ByText>>>,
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
    /// Whether a token that is decoded on its own may lose its leading space.
    may_lose_spaces: bool,
    /// `None` for a text that several tokens have.
    by_text: OnceLock<HashMap<Vec<u8>, Option<TokenId>>>,
}

impl TokenTable {
    pub fn new(tokenizer: &Tokenizer) -> Self {
        let tokens = 0..tokenizer.token_count() as TokenId;
        let texts: Vec<_> = tokens.clone().map(|token| tokenizer.bytes(token)).collect();
        let special = tokens.filter(|&token| texts[token as usize].is_none());
        let special = special.filter_map(|t| Some((t, tokenizer.written(t)?))).collect();
        Self { texts, special, may_lose_spaces: tokenizer.marks_spaces(), by_text: OnceLock::new() }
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
    pub fn identify(&self, entry: &Entry) -> Result<Option<TokenId>, String> {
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
            _ if self.may_lose_spaces
                && entry.bytes.is_none()
                && by_text.contains_key(format!(" {text}").as_bytes()) =>
            {
                Ok(None)
            }
            Some(&token) => Ok(token),
            None if is_garbled => Ok(None),
            None => Err(format!("the server has a token {text:?}, and the tokenizer has not")),
        }
    }
}
