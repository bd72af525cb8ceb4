//! A served model as a language model over symbols.

use std::path::Path;
use std::sync::Arc;

use pdfa_core::job::Run;
use serde_json::Value;

use super::asking::Asker;
use super::connection::Connection;
use super::error::ServerError;
use super::reply::TokenTable;
use super::requests::Requests;
use crate::ModelError;
use crate::cache::file::Journal;
use crate::hf::tokens::{Backend, Plan, Scores, TokenModel, Vocabulary};
use crate::language_model::fingerprint;
use crate::settings::Settings;

const REQUESTS_IN_FLIGHT: usize = 8;

/// A causal language model behind a completions server. Its symbols are those of an
/// [`HfModel`](crate::hf::HfModel).
pub type ServerModel = TokenModel<Server>;

/// A completions server, and the model that it serves.
pub struct Server {
    name: String,
    /// What tells this model from others, apart from its prompt and symbols.
    served: String,
    requests: Requests,
}

impl ServerModel {
    /// Asks the server at an address such as `http://localhost:8080/v1` what it serves, and loads
    /// that model's tokenizer, which is downloaded if it has to be.
    ///
    /// The cache file keeps each answer as it arrives, and serves any prompt.
    pub fn connect(address: &str, settings: &Settings, run: &Run) -> Result<Self, ServerError> {
        let in_flight = settings.requests_in_flight.unwrap_or(REQUESTS_IN_FLIGHT).max(1);
        let connection = Connection::new(address, settings, in_flight)?;
        connection.watch(run);
        let asked = settings.model.as_deref();
        let card = model_card(&connection, asked)?;
        let model = card["id"].as_str().or(asked);
        let vocabulary = match &settings.tokenizer {
            Some(name) => Vocabulary::open(name, run)?,
            None => default_tokenizer(card["root"].as_str().or(asked).or(model), run)?,
        };
        let (count, table) =
            (vocabulary.tokenizer.token_count(), TokenTable::new(&vocabulary.tokenizer));
        let served_size = card["meta"]["n_vocab"].as_u64().map(|size| size as usize);
        let size = served_size.unwrap_or(vocabulary.size);
        let is_needed = |token| {
            let text = vocabulary.tokenizer.bytes(token);
            vocabulary.ends.contains(&token) || text.is_some_and(|text| !text.is_empty())
        };
        if (size..count).any(|token| is_needed(token as u32)) {
            let evidence = format!("the model has {size} tokens, and the tokenizer {count}");
            return Err(ServerError::OtherTokenizer(evidence));
        }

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
        let journal = journal.transpose()?;
        let asker =
            Asker::new(connection, model.map(str::to_owned), table, size, is_llama_cpp(&card));
        let requests = Requests { asker: Arc::new(asker), in_flight, journal };
        Ok(Self::new(Server { name, served, requests }, vocabulary, None)?)
    }

    /// The server's address, and its model's name.
    pub fn name(&self) -> &str {
        &self.backend.name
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
fn default_tokenizer(model: Option<&str>, run: &Run) -> Result<Vocabulary, ServerError> {
    let cause = match model {
        None => "the server does not say what it serves".to_owned(),
        Some(name) if name.to_lowercase().contains("gguf") => format!("`{name}` is a GGUF file"),
        Some(name) if !name.contains('/') && !Path::new(name).is_dir() => {
            format!("`{name}` is no name on the Hugging Face hub")
        }
        Some(name) => match Vocabulary::open(name, run) {
            Ok(vocabulary) => return Ok(vocabulary),
            Err(error) => error.to_string(),
        },
    };
    Err(ServerError::NeedsTokenizer(cause))
}

impl Backend for Server {
    const IS_PARTIAL: bool = true;

    fn token_count(&self) -> usize {
        self.requests.asker.size
    }

    fn read(&mut self, plan: &Plan<'_>, run: &Run) -> Result<Vec<Scores>, ModelError> {
        Ok(self.requests.read(plan, run)?)
    }

    fn identity(model: &ServerModel) -> String {
        let tokens = fingerprint(format!("{:?}", (&model.prompt_tokens, &model.vocabulary.ends)));
        format!("served model {}, with prompt and end tokens {tokens}", model.backend.served)
    }
}
