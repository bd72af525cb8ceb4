//! A served model as a language model over symbols.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::time::Duration;

use pdfa_core::{Alphabet, Distribution};
use serde_json::Value;

use super::asking::Asker;
use super::connection::Connection;
use super::error::ServerError;
use super::reply::TokenTable;
use super::requests::Requests;
use crate::budget::Budget;
use crate::cache::file::Journal;
use crate::hf::tokens::{Symbols, Vocabulary};
use crate::hf::{Hub, Progress};
use crate::language_model::{Probabilities, Prompt, fingerprint};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// How to use a server.
#[derive(Clone)]
pub struct ServerOptions {
    /// What comes before every prefix. The model gets the tokens that transformers would give it.
    pub prompt: Prompt,
    /// The symbols, each a piece of text. With `None` they are the model's own tokens.
    pub symbols: Option<Vec<String>>,
    /// The model to ask for. By default it is the only one that the server lists.
    pub model: Option<String>,
    /// The hub name or the folder of the model's tokenizer. By default that is the model's name.
    pub tokenizer: Option<String>,
    /// The key. By default it is that in `OPENAI_API_KEY`, if there is one.
    pub key: Option<String>,
    /// How long one reply may take: a minute by default.
    pub timeout: Duration,
    /// The most requests in flight: 8 by default.
    pub requests_in_flight: NonZeroUsize,
    /// A file that keeps each answer as it arrives. It serves any prompt and any constraint.
    pub cache: Option<PathBuf>,
    /// Replies are given up on a few seconds after this budget's deadline or interrupt.
    pub budget: Budget,
}

impl Default for ServerOptions {
    fn default() -> Self {
        Self {
            prompt: Prompt::default(),
            symbols: None,
            model: None,
            tokenizer: None,
            key: std::env::var("OPENAI_API_KEY").ok(),
            timeout: Duration::from_secs(60),
            requests_in_flight: NonZeroUsize::new(8).expect("8 is not 0"),
            cache: None,
            budget: Budget::default(),
        }
    }
}

/// A causal language model behind a completions server. Its symbols are those of an
/// [`HfModel`](crate::hf::HfModel).
pub struct ServerModel {
    symbols: Symbols,
    name: String,
    /// What tells this model from others, apart from its prompt and symbols.
    served: String,
    requests: Requests,
}

impl ServerModel {
    /// Asks the server at an address such as `http://localhost:8080/v1` what it serves, and loads
    /// that model's tokenizer, which is downloaded if it has to be.
    pub fn connect(
        address: &str,
        options: &ServerOptions,
        progress: impl FnMut(Progress<'_>),
    ) -> Result<Self, ServerError> {
        let (in_flight, clock) = (options.requests_in_flight.get(), options.budget.clone());
        let key = options.key.as_deref();
        let connection = Connection::new(address, key, options.timeout, in_flight, clock.clone())?;
        let card = model_card(&connection, options.model.as_deref())?;
        let model = card["id"].as_str().or(options.model.as_deref());
        let folder = match &options.tokenizer {
            Some(name) => Hub::from_env().locate_tokenizer(name, progress)?,
            None => {
                let original = card["root"].as_str().or(options.model.as_deref()).or(model);
                default_tokenizer(original, progress)?
            }
        };
        let vocabulary = Vocabulary::read(&folder)?;
        let (count, table) =
            (vocabulary.tokenizer.token_count(), TokenTable::new(&vocabulary.tokenizer));
        let served_size = card["meta"]["n_vocab"].as_u64().map(|size| size as usize);
        let size = served_size.unwrap_or(vocabulary.size);
        let mut symbols = Symbols::new(vocabulary, options.symbols.as_deref(), count)?;
        if symbols.largest_token() as usize >= size {
            let evidence = format!("the model has {size} tokens, and the tokenizer {count}");
            return Err(ServerError::OtherTokenizer(evidence));
        }
        symbols.start_with(symbols.vocabulary.prompt_tokens(&options.prompt)?);

        let base = connection.base.clone();
        let name = model.map_or(base.clone(), |model| format!("{base} ({model})"));
        // A port may change from run to run. llama.cpp's `meta` has the size of the weights.
        let host = base.split('/').nth(2).unwrap_or_default();
        let host = host.trim_end_matches(|c: char| c.is_ascii_digit() && host.contains(':'));
        let served = match model {
            Some(model) => format!("{model} at {host} {}", fingerprint(card["meta"].to_string())),
            None => base,
        };
        let journal = options.cache.as_deref().map(|path| {
            Journal::open(path, format!("served model {served}"), table.fingerprint(), |_| true)
        });
        let journal = journal.transpose()?;
        let asker =
            Asker::new(connection, model.map(str::to_owned), table, size, is_llama_cpp(&card));
        let requests = Requests { asker: Arc::new(asker), in_flight, journal, clock };
        Ok(Self { symbols, name, served, requests })
    }

    /// The server's address, and its model's name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Counts here the answers that the cache file gives.
    pub(crate) fn count_hits_in(&mut self, hits: Arc<AtomicUsize>) {
        self.requests.journal.iter_mut().for_each(|journal| journal.hits = Arc::clone(&hits));
    }
}

/// What the server says of the model: null, if it does not list it.
fn model_card(connection: &Connection, asked: Option<&str>) -> Result<Value, ServerError> {
    let list = match connection.call::<Value>("models", None) {
        Err(ServerError::Refused { status: 404 | 405 | 501, .. }) => Value::Null,
        list => list?,
    };
    let cards = list["data"].as_array().map_or(&[][..], Vec::as_slice);
    let id = |card: &Value| Some(connection.quote(card["id"].as_str()?));
    match (asked, cards) {
        (None, [only]) => Ok(only.clone()),
        (None, [_, ..]) => Err(ServerError::SeveralModels(cards.iter().filter_map(id).collect())),
        // llama.cpp answers to any name, so its own is the one to report.
        (_, [only]) if is_llama_cpp(only) => Ok(only.clone()),
        // A server may know more names than it lists, so it is left to refuse a wrong one.
        _ => {
            Ok(cards.iter().find(|card| card["id"].as_str() == asked).cloned().unwrap_or_default())
        }
    }
}

fn is_llama_cpp(card: &Value) -> bool {
    card["owned_by"] == "llamacpp"
}

/// The tokenizer that goes by the model's own name, as a model that vLLM serves most often does.
fn default_tokenizer(
    model: Option<&str>,
    progress: impl FnMut(Progress<'_>),
) -> Result<PathBuf, ServerError> {
    let cause = match model {
        None => "the server does not say what it serves".to_owned(),
        Some(name) if name.to_lowercase().contains("gguf") => format!("`{name}` is a GGUF file"),
        Some(name) if !name.contains('/') && !Path::new(name).is_dir() => {
            format!("`{name}` is no name on the Hugging Face hub")
        }
        Some(name) => match Hub::from_env().locate_tokenizer(name, progress) {
            Ok(folder) => return Ok(folder),
            Err(error) => error.to_string(),
        },
    };
    Err(ServerError::NeedsTokenizer(cause))
}

impl LanguageModel for ServerModel {
    fn alphabet(&self) -> &Alphabet {
        &self.symbols.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        let tokens = format!("{:?}", (self.symbols.start(), &self.symbols.vocabulary.ends));
        format!("served model {}, with prompt and end tokens {}", self.served, fingerprint(tokens))
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        self.symbols.evaluate(prefixes, queries, |plan| self.requests.read(plan))
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        self.symbols.probabilities(prefixes, queries, temperature, |plan| self.requests.read(plan))
    }

    fn is_partial(&self) -> bool {
        true
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.symbols.start_with(self.symbols.vocabulary.prompt_tokens(prompt)?);
        Ok(())
    }
}
