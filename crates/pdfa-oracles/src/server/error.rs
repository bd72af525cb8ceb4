//! What can go wrong with a server.

use std::time::Duration;

use crate::ModelError;
use crate::cache::CacheFileError;
use crate::hf::HfError;

/// Why a server gave no answer. No message holds the key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum ServerError {
    /// The address has a user, a password or a query, which would end up in reports.
    #[error("a server's address may have no user, password or query; put a key in OPENAI_API_KEY")]
    SecretInAddress,
    /// No connection to `url` could be made or kept.
    #[error("cannot reach {url}: {cause}; is the server running?")]
    Unreachable { url: String, cause: String },
    /// A reply from `url` took longer than `timeout`.
    #[error(
        "{url} timed out after {timeout:?} without a reply; a slow server needs a longer timeout"
    )]
    TimedOut { url: String, timeout: Duration },
    /// `url` replied with an error `status` and this `message`, after so many `tries`.
    #[error("{url} replied with HTTP {status}{}: {message}", explain(*status, *tries, message))]
    Refused { url: String, status: u16, tries: u32, message: String },
    /// A reply from `url` is not that of a completions server.
    #[error("{url} sent a bad reply: {cause}")]
    BadReply { url: String, cause: String },
    /// A reply from this address has a completion, and no log-probabilities.
    #[error(
        "the reply from {0} has no log-probabilities; the server must support `logprobs` on its \
         completions endpoint"
    )]
    NoLogProbabilities(String),
    /// No model was named, and the server lists these.
    #[error("the server has several models, so one must be named: {}", .0.join(", "))]
    SeveralModels(Vec<String>),
    /// No tokenizer was named, and the model's name does not lead to one.
    #[error("the served model's tokenizer must be named, since {0}")]
    NeedsTokenizer(String),
    /// The server's tokens are not those of the tokenizer, as this evidence shows.
    #[error("the tokenizer is not that of the server's model: {0}")]
    OtherTokenizer(String),
    /// The tokenizer cannot be fetched or used, or cannot give the model a symbol or the prompt.
    #[error(transparent)]
    Tokenizer(#[from] HfError),
    /// The cache file cannot be used.
    #[error(transparent)]
    Cache(#[from] CacheFileError),
    /// The run ended while a reply was awaited.
    #[error("interrupted while waiting for the server")]
    Interrupted,
}

fn explain(status: u16, tries: u32, message: &str) -> String {
    let meaning = match status {
        // Ollama's words for a prompt that is not a string.
        400 if message.contains("cannot unmarshal array") => {
            " (it takes no token ids, as Ollama does not; serve the model with llama-server or vLLM)"
        }
        401 | 403 => " (is the key in OPENAI_API_KEY right?)",
        404 => " (are the address and the model's name right?)",
        429 => " (too many requests)",
        _ => "",
    };
    if tries > 1 { format!("{meaning} to {tries} tries") } else { meaning.to_owned() }
}

impl ServerError {
    /// The server's message, if it found fault with the request itself.
    pub(super) fn complaint(&self) -> Option<&str> {
        match self {
            Self::Refused { status: 400 | 422 | 501, message, .. } => Some(message),
            _ => None,
        }
    }

    /// Whether the prompt does not fit. llama.cpp speaks of the "context size", and vLLM and
    /// OpenAI of the "context length" or the "model length".
    pub(super) fn is_too_long(&self) -> bool {
        let phrases = ["context size", "context length", "model length"];
        self.complaint().is_some_and(|text| phrases.iter().any(|phrase| text.contains(phrase)))
    }
}

impl From<ServerError> for ModelError {
    fn from(error: ServerError) -> Self {
        match error {
            ServerError::Interrupted => Self::Interrupted,
            error if error.is_too_long() => Self::TooLong(error.to_string()),
            error => Self::failed(error),
        }
    }
}
