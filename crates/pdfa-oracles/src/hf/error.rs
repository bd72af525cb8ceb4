//! What can go wrong with a Hugging Face model.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a Hugging Face model could not be fetched, loaded or evaluated.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum HfError {
    /// The name is neither a folder nor shaped like the name of a model on the hub.
    #[error("`{0}` is neither a folder nor a model name such as openai-community/gpt2")]
    BadName(String),
    /// The hub does not have the model, or does not give it to this user.
    #[error(
        "`{name}` is not a folder, nor a model that the hub lets you read (HTTP {status}); \
         check the spelling, and set HF_TOKEN if the model is private or gated"
    )]
    UnknownModel {
        /// The name asked for.
        name: String,
        /// The hub's HTTP status.
        status: u16,
    },
    /// A file is not in the cache, and the hub is out of reach.
    #[error("cannot download {url}: {cause}; without a network, use hf:FOLDER for a local model")]
    Unreachable {
        /// The file's address.
        url: String,
        /// What the network or the hub reported.
        cause: String,
    },
    /// A download ended early. The next attempt continues it.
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
        "{0} is not supported: hf: runs GPT-2, Llama and Qwen2 models from safetensors; \
         serve any other model through cmd:PROGRAM"
    )]
    Unsupported(String),
    /// A symbol or the prompt cannot be given to the model.
    #[error("{0}")]
    Text(String),
    /// A prefix does not fit in the model's context window.
    #[error(
        "a prefix of {tokens} tokens, the begin token and the prompt included, \
         is longer than the model's context window of {window}"
    )]
    ContextWindow {
        /// The length of the prefix.
        tokens: usize,
        /// The longest that the model takes.
        window: usize,
    },
    /// The model gave up on a batch, because the run that it was [watching](super::HfModel::watch)
    /// had ended.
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

/// Names the file that an operation failed on.
pub(super) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, HfError>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, HfError> {
        self.map_err(|cause| HfError::file(path, cause))
    }
}
