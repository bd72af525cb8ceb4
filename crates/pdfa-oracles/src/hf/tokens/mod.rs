//! Between symbols and tokens: what a model in this process, one behind a server and an outside
//! engine share.
//!
//! [`Vocabulary`] reads a model's tokenizer files, and gives a prompt the tokens that transformers
//! would. [`TokenModel`] turns a batch of queries into a [`Plan`] of [`Reading`]s, which ask for the
//! scores of tokens. A [`Backend`] gives those, and the plan turns them back into answers.
//!
//! Sequences of tokens are kept in a [`PrefixTrie`](crate::PrefixTrie) of their own, in which each
//! token's number is a symbol. Its prefixes are called nodes here, to tell them from the caller's.

mod chat;
mod model;
mod plan;
mod tokenizer;
mod vocabulary;

pub(crate) use model::Backend;
pub use model::TokenModel;
pub(crate) use plan::{Plan, Reading, Scores};
pub(crate) use tokenizer::{TOKENIZER_FILE, Tokenizer};
pub use vocabulary::Vocabulary;
pub(crate) use vocabulary::{CHAT_TEMPLATE, OPTIONAL_FILES, TOOL_TEMPLATE};

/// A token's number in the model's vocabulary.
pub(crate) type TokenId = u32;
