//! A served model as a language model over symbols.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use pdfa_core::{Alphabet, Distribution};
use serde_json::Value;

use super::asking::Asker;
use super::connection::Connection;
use super::error::ServerError;
use super::reply::TokenTable;
use super::requests::Requests;
use crate::cache::file::Journal;
use crate::hf::tokens::{Symbols, Vocabulary};
use crate::hf::{HfError, Hub};
use crate::language_model::{Probabilities, Prompt, fingerprint};
use crate::settings::{Event, Settings};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

const REQUESTS_IN_FLIGHT: usize = 8;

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
    ///
    /// The cache file keeps each answer as it arrives, and serves any prompt. The constraint and
    /// the decoding are left to a [`Source`](crate::source::Source).
    pub fn connect(address: &str, settings: &Settings) -> Result<Self, ServerError> {
        let in_flight = settings.requests_in_flight.map_or(REQUESTS_IN_FLIGHT, NonZeroUsize::get);
        let connection = Connection::new(address, settings, in_flight)?;
        let asked = settings.model.as_deref();
        let card = model_card(&connection, asked)?;
        let model = card["id"].as_str().or(asked);
        let folder = match &settings.tokenizer {
            Some(name) => locate_tokenizer(name, settings)?,
            None => default_tokenizer(card["root"].as_str().or(asked).or(model), settings)?,
        };
        let vocabulary = Vocabulary::read(&folder)?;
        let (count, table) =
            (vocabulary.tokenizer.token_count(), TokenTable::new(&vocabulary.tokenizer));
        let served_size = card["meta"]["n_vocab"].as_u64().map(|size| size as usize);
        let size = served_size.unwrap_or(vocabulary.size);
        let mut symbols = Symbols::new(vocabulary, settings.symbols.as_deref(), count)?;
        if symbols.largest_token() as usize >= size {
            let evidence = format!("the model has {size} tokens, and the tokenizer {count}");
            return Err(ServerError::OtherTokenizer(evidence));
        }
        symbols.start_with(symbols.vocabulary.prompt_tokens(&settings.prompt)?);

        let base = connection.base.clone();
        let name = model.map_or(base.clone(), |model| format!("{base} ({model})"));
        // A port may change from run to run. llama.cpp's `meta` has the size of the weights.
        let host = base.split('/').nth(2).unwrap_or_default();
        let host = host.trim_end_matches(|c: char| c.is_ascii_digit() && host.contains(':'));
        let served = match model {
            Some(model) => format!("{model} at {host} {}", fingerprint(card["meta"].to_string())),
            None => base,
        };
        let journal = settings.cache.as_ref().map(|cache| {
            let identity = format!("served model {served}");
            let mut journal = Journal::open(&cache.path, identity, table.fingerprint(), |_| true)?;
            journal.hits = Arc::clone(&cache.hits);
            Ok::<_, ServerError>(journal)
        });
        let (journal, clock) = (journal.transpose()?, settings.budget.clone());
        let asker =
            Asker::new(connection, model.map(str::to_owned), table, size, is_llama_cpp(&card));
        let requests = Requests { asker: Arc::new(asker), in_flight, journal, clock };
        Ok(Self { symbols, name, served, requests })
    }

    /// The server's address, and its model's name.
    pub fn name(&self) -> &str {
        &self.name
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

fn locate_tokenizer(name: &str, settings: &Settings) -> Result<PathBuf, HfError> {
    Hub::from_env().locate_tokenizer(name, |step| (settings.observer)(Event::Downloading(step)))
}

/// The tokenizer that goes by the model's own name, as a model that vLLM serves most often does.
fn default_tokenizer(model: Option<&str>, settings: &Settings) -> Result<PathBuf, ServerError> {
    let cause = match model {
        None => "the server does not say what it serves".to_owned(),
        Some(name) if name.to_lowercase().contains("gguf") => format!("`{name}` is a GGUF file"),
        Some(name) if !name.contains('/') && !Path::new(name).is_dir() => {
            format!("`{name}` is no name on the Hugging Face hub")
        }
        Some(name) => match locate_tokenizer(name, settings) {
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
