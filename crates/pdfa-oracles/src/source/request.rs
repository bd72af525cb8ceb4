//! What one job asks of a source.

use pdfa_core::job::InvalidParameter;
use serde::Serialize;

use super::Then;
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
    /// What follows an allowed text when the model is conditioned, if not [the default](Self::then()).
    pub then: Option<Then>,
}

impl Request {
    /// What follows an allowed text. By default that is anything after a plain prompt, which the
    /// model continues in mid-sentence, and the end after a conversation or no prompt.
    pub fn then(&self) -> Then {
        let is_plain = matches!(&self.prompt, Prompt::Text(text) if !text.is_empty());
        let default = if is_plain { Then::Anything } else { Then::End };
        if self.constraint.is_some() { self.then.unwrap_or(default) } else { Then::End }
    }

    /// Fails if a job that is conditioned, or is not, would have to ignore a part of this.
    pub fn check_conditioning(&self, is_conditioned: bool) -> Result<(), InvalidParameter> {
        let is_whole = !(is_conditioned && self.decoding.cuts());
        InvalidParameter::check("conditioned", is_whole, "used without top-k and top-p")?;
        let is_used = is_conditioned || self.then.is_none();
        InvalidParameter::check("then", is_used, "left out unless the model is conditioned")
    }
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
    /// What follows an allowed text on the conditioned side, if there is a constraint.
    pub then: Option<Then>,
}

impl Description {
    /// A request to the source of this name, in words.
    pub fn new(source: &str, request: &Request) -> Self {
        let Request { prompt, constraint, decoding, .. } = request;
        Self {
            source: source.to_owned(),
            prompt: (!prompt.is_empty()).then(|| prompt.clone()),
            constraint: constraint.as_ref().map(Constraint::to_string),
            pattern: constraint.as_ref().and_then(Constraint::regex).map(str::to_owned),
            decoding: (!decoding.is_plain()).then(|| decoding.to_string()),
            then: constraint.is_some().then(|| request.then()),
        }
    }
}
