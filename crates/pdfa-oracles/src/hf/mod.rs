//! Hugging Face language models, run in this process: GPT-2, Llama, Mistral, Qwen2 and Qwen3,
//! from safetensors.
//!
//! [`Hub`] finds a model's files, and [`HfModel`] is the [`LanguageModel`](crate::LanguageModel).
//! Any other family, on any device, can be an [`Engine`] with a [`Vocabulary`].
//!
//! ```no_run
//! use pdfa_oracles::hf::{HfModel, HfOptions, Hub};
//! use pdfa_oracles::{Guided, LanguageModel, PatternGuide};
//!
//! let folder = Hub::from_env().locate("distilbert/distilgpt2", &Default::default())?;
//! let options = HfOptions { prompt: "The sky is".into(), ..HfOptions::default() };
//! let model = HfModel::load(&folder, &options)?;
//! let guide = PatternGuide::new(" (blue|green)", model.alphabet(), model.separator())?;
//! let first_token = Guided::new(model, Box::new(guide))?.after(&[])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// From the top down: `model` has `tokens` turn questions about symbols into questions about
// tokens. `network` answers those by running `transformer` over the tokens that are not in `store`.
mod attention;
mod checkpoint;
mod compute;
mod config;
mod download;
mod engine;
mod error;
mod hub;
mod model;
mod network;
#[doc(hidden)]
pub mod random;
mod store;
pub(crate) mod tokens;
mod transformer;
mod weights;

pub use compute::Device;
pub use engine::{Engine, Sequence};
pub use error::HfError;
pub use hub::Hub;
pub use model::{HfModel, HfOptions};
pub use tokens::{TokenModel, Vocabulary};
