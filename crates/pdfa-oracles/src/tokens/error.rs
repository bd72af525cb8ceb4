//! What can go wrong between text and tokens.

use std::fmt::Display;
use std::path::{Path, PathBuf};

/// Why a tokenizer cannot be used, or cannot give a model a symbol or a prompt.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum TokenizerError {
    /// A file is missing, unreadable or malformed.
    #[error("{}: {cause}", path.display())]
    File {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        cause: String,
    },
    /// The tokens' texts depend on their neighbours, under the decoder of this name.
    #[error("a tokenizer that decodes with {0} is not supported; serve it through cmd:PROGRAM")]
    Unsupported(&'static str),
    /// No file names an end token.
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
}

/// Names the file that an operation failed on.
pub(super) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T, TokenizerError>;
}

impl<T, E: Display> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T, TokenizerError> {
        self.map_err(|cause| TokenizerError::File { path: path.into(), cause: cause.to_string() })
    }
}
