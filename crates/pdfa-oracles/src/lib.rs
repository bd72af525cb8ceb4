//! Oracles, language models, guides and partitions for learning probabilistic automata.

mod language_model;
mod prefix;

pub use language_model::{Allowed, LanguageModel, ModelError, Query};
pub use prefix::{PrefixId, PrefixMap, PrefixTrie};
