//! What the jobs on a source say of opening it, of their budget and of its cache file.

use pdfa_core::job::{Limit, Message, Spelling};
use pdfa_oracles::ModelError;
use pdfa_oracles::source::{Source, SourceError};

use super::Error;

/// What to add to a message about a limit that was reached.
pub(super) fn advice(limit: Limit, spelling: Spelling) -> String {
    let option = match limit {
        Limit::States => "max_states",
        Limit::Queries => "max_queries",
        Limit::Probabilities => "max_probabilities",
        Limit::Time => "max_seconds",
        Limit::Interrupt => return String::new(),
    };
    format!(" (see {})", spelling.option(option))
}

/// Gives a function that counts the answers of the source's cache file from now on, if it has one.
pub(super) fn count_cache_hits(source: &Source) -> impl Fn() -> Option<usize> + use<> {
    let cache = source.cache().map(|cache| (cache.hits(), cache));
    move || cache.as_ref().map(|(before, cache)| cache.hits() - before)
}

impl From<SourceError> for Error {
    fn from(error: SourceError) -> Self {
        match error {
            SourceError::Parameter(error) => error.into(),
            SourceError::Model(error) => error.into(),
            SourceError::BadCommand(_) | SourceError::MissingFeature(_) => {
                Self::Usage(Message::plain(error))
            }
            #[cfg(feature = "hf")]
            SourceError::Server(error) => Self::Input(Message::new(|spelling| {
                use pdfa_oracles::server::ServerError::{
                    NeedsTokenizer, OtherTokenizer, SeveralModels,
                };
                match error {
                    NeedsTokenizer(_) | OtherTokenizer(_) => format!(
                        "{error}; give {} the hub name or the folder of the original model",
                        spelling.option("tokenizer")
                    ),
                    SeveralModels(_) => format!("{error} (see {})", spelling.option("model")),
                    _ => error.to_string(),
                }
            })),
            error => Self::Model(ModelError::failed(error)),
        }
    }
}
