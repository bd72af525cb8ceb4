//! A model behind a completions server, such as llama.cpp's or vLLM's.
//!
//! The model's tokenizer runs here, and the server gets token ids. It lists its likeliest next
//! tokens, and is asked for more while one that is needed is missing. What it still leaves out is
//! [open mass](crate::language_model::Probabilities::open), never zero.
//!
//! ```no_run
//! use pdfa_oracles::LanguageModel;
//! use pdfa_oracles::server::ServerModel;
//! use pdfa_oracles::source::Settings;
//!
//! let tokenizer = Some("Qwen/Qwen3-8B".to_owned());
//! let settings = Settings { tokenizer, ..Settings::default() };
//! let mut model = ServerModel::connect("http://localhost:8080/v1", &settings, &Default::default())?;
//! model.set_prompt(&"The sky is".into())?;
//! let next = model.after(&[])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// From the top down: `model` plans a batch, `requests` keeps it in flight and in the cache, and
// `asking` decides what to request for one prefix. `listing` bounds what a `reply` leaves out, and
// `connection` speaks HTTP.
mod asking;
mod connection;
mod error;
mod listing;
mod model;
mod reply;
mod requests;

pub use error::ServerError;
pub use model::ServerModel;
