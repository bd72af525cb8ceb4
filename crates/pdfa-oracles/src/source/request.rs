//! What one job asks of a source.

use serde::Serialize;

use crate::Decoding;
use crate::constraint::Constraint;
use crate::language_model::Prompt;

/// What a [`Source`](super::Source) is to write in one job. The default is the model as it is.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// What a model over tokens reads before every prefix.
    pub prompt: Prompt,
    /// The symbols of a model over tokens, each a piece of text. By default they are its tokens.
    pub symbols: Option<Vec<String>>,
    /// Which texts the model may write.
    pub constraint: Option<Constraint>,
    /// Temperature, top-k and top-p.
    pub decoding: Decoding,
    /// Whether the result is to be over characters, so that it does not depend on the tokenizer.
    pub characters: bool,
}

/// Where a result came from, for reports and model files. It holds no key or password.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Description {
    /// The source's name. A server's is followed by that of its model.
    pub source: String,
    /// The prompt, if there is one.
    pub prompt: Option<Prompt>,
    /// The constraint in words, if there is one.
    pub constraint: Option<String>,
    /// The regular expression that the constraint comes to, if it does.
    pub pattern: Option<String>,
    /// The temperature, top-k and top-p, if they change anything.
    pub decoding: Option<String>,
}

impl Description {
    /// A request to the source of this name, in words.
    pub fn new(source: &str, Request { prompt, constraint, decoding, .. }: &Request) -> Self {
        Self {
            source: source.to_owned(),
            prompt: (!prompt.is_empty()).then(|| prompt.clone()),
            constraint: constraint.as_ref().map(Constraint::to_string),
            pattern: constraint.as_ref().and_then(Constraint::regex).map(str::to_owned),
            decoding: (!decoding.is_plain()).then(|| decoding.to_string()),
        }
    }
}
