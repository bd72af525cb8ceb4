//! Between symbols and tokens: what a model in this process and one behind a server share.
//!
//! [`Vocabulary`] reads a model's tokenizer files, and gives a prompt the tokens that transformers
//! would. [`Symbols`] turns a batch of queries into a [`Plan`] of [`Reading`]s, which ask for the
//! scores of tokens, and the plan turns those scores back into answers.
//!
//! Sequences of tokens are kept in a [`PrefixTrie`](crate::PrefixTrie) of their own, in which each
//! token's number is a symbol. Its prefixes are called nodes here, to tell them from the caller's.

mod chat;
mod plan;
mod symbols;
mod tokenizer;
mod vocabulary;

pub(crate) use plan::{Plan, Reading, Scores};
pub(crate) use symbols::Symbols;
pub(crate) use tokenizer::{TOKENIZER_FILE, Tokenizer};
pub(crate) use vocabulary::{OPTIONAL_FILES, Vocabulary};

/// A token's number in the model's vocabulary.
pub(crate) type TokenId = u32;
