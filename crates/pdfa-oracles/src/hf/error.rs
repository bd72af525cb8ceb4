//! What can go wrong with a Hugging Face model.

use std::fmt::Display;
use std::path::{Path, PathBuf};

use crate::ModelError;

/// Why a Hugging Face model or its tokenizer could not be fetched, loaded or used.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HfError {
    /// The name is neither a folder nor shaped like the name of a model on the hub.
    #[error("`{0}` is neither a folder nor a model name such as openai-community/gpt2")]
    BadName(String),
    /// The hub does not have the model, or does not give it to this user.
    #[error(
        "there is no such folder, and the hub does not give {url} (HTTP {status}{said}); check the \
         spelling, and set HF_TOKEN if the model is private or gated"
    )]
    UnknownModel {
        /// The address of the file that was asked for.
        url: String,
        /// The hub's HTTP status.
        status: u16,
        /// The hub's message after a colon, or nothing.
        said: String,
    },
    /// The model of this name has no tokenizer of the kind that is read here.
    #[error("`{0}` has no tokenizer.json; transformers' `save_pretrained` can write one")]
    NoTokenizer(String),
    /// The hub failed, and trying again did not help.
    #[error("cannot download {url} (HTTP {status}{said})")]
    Refused {
        /// The file's address.
        url: String,
        /// The hub's HTTP status.
        status: u16,
        /// The hub's message after a colon, or nothing.
        said: String,
    },
    /// A file is not in the cache, and the hub is out of reach.
    #[error("cannot download {url}: {cause}; without a network, use hf:FOLDER for a local model")]
    Unreachable {
        /// The file's address.
        url: String,
        /// What the network or the hub reported.
        cause: String,
    },
    /// A download kept ending early. The next attempt continues it.
    #[error(
        "the download of {url} was cut off after {received} of {size} bytes; run again to continue"
    )]
    CutOff {
        /// The file's address.
        url: String,
        /// The bytes that have arrived.
        received: u64,
        /// The size of the whole file.
        size: u64,
    },
    /// A download does not have the size or the checksum that the hub gave, and was removed.
    #[error("the download of {url} is damaged; run again to fetch it afresh")]
    Damaged {
        /// The file's address.
        url: String,
    },
    /// A file is missing, unreadable or malformed.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The model needs something that this back end does not implement.
    #[error(
        "{0} is not supported: hf: runs GPT-2, Llama, Mistral, Qwen2 and Qwen3 models from \
         safetensors. Serve any other with `vllm serve NAME` or `llama-server -m FILE.gguf`, and \
         give its address, such as http://localhost:8080/v1, as the source; or use cmd:PROGRAM"
    )]
    Unsupported(String),
    /// The tokens' texts depend on their neighbours, under the decoder of this name.
    #[error("a tokenizer that decodes with {0} is not supported; serve it through cmd:PROGRAM")]
    UnsupportedDecoder(&'static str),
    /// No file in this folder names an end token.
    #[error("{}: no eos_token_id, so no text could end", .0.display())]
    NoEndToken(PathBuf),
    /// There is no prompt, and nothing else to start from.
    #[error("this model has no begin token, so it needs a prompt")]
    NeedsPrompt,
    /// The prompt is a conversation, and the model has no way to write one out.
    #[error(
        "this model has no chat template, as is usual for one that was not tuned to chat; give it \
         a plain prompt to continue, or use an instruction-tuned model"
    )]
    NoChatTemplate,
    /// The chat template refused the messages, or could not be run.
    #[error("the model's chat template failed on these messages: {0}")]
    ChatTemplate(String),
    /// The list of symbols is empty, or has an empty or a repeated one.
    #[error("{0}")]
    Symbols(String),
    /// No tokens give exactly this symbol's text.
    #[error("the model's tokenizer cannot spell the symbol {0:?}")]
    CannotSpell(String),
    /// The tokenizer or the configuration has a token that the weights lack.
    #[error("token {token} is needed, but the weights have only {count} tokens")]
    UnknownToken {
        /// The token's number.
        token: u32,
        /// The number of tokens in the weights.
        count: usize,
    },
    /// A prefix does not fit in the model's context window.
    #[error(
        "a prefix of {tokens} tokens, the prompt included, \
         is longer than the model's context window of {window}"
    )]
    ContextWindow {
        /// The length of the prefix.
        tokens: usize,
        /// The longest that the model takes.
        window: usize,
    },
    /// The run ended during a batch or a download.
    #[error("interrupted")]
    Interrupted,
    /// The arithmetic failed: no memory, a GPU fault, or weights that are not numbers.
    #[error("cannot run the model: {0}")]
    Compute(String),
}

impl HfError {
    pub(super) fn file(path: &Path, cause: impl Display) -> Self {
        Self::File { path: path.to_owned(), cause: cause.to_string() }
    }
}

impl From<HfError> for ModelError {
    fn from(error: HfError) -> Self {
        match error {
            HfError::Interrupted => Self::Interrupted,
            HfError::ContextWindow { .. } => Self::TooLong(error.to_string()),
            error => Self::failed(error),
        }
    }
}

/// Names the file that an operation failed on.
pub(super) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, HfError>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, HfError> {
        self.map_err(|cause| HfError::file(path, cause))
    }
}
