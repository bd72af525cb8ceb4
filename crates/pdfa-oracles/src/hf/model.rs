//! A Hugging Face model as a language model over symbols.

use std::path::Path;

use super::compute::Device;
use super::config::{self, Config};
use super::error::{HfError, InFile};
use super::network::Network;
use super::tokens::{Backend, Plan, Scores, TOKENIZER_FILE, TokenModel, Vocabulary};
use crate::ModelError;
use crate::budget::Run;
use crate::language_model::{Prompt, fingerprint};

/// How to load a model.
#[derive(Clone, Debug)]
pub struct HfOptions {
    /// What comes before every prefix. The model gets the tokens that transformers would give it.
    pub prompt: Prompt,
    /// The symbols, each a piece of text of one or more tokens, leading space included. With
    /// `None` they are the model's own tokens, apart from those that end the text.
    pub symbols: Option<Vec<String>>,
    /// The most memory for the keys and values of tokens already seen, 1 GiB by default. Less
    /// changes no answer, since what is evicted is computed again. One prefix is always held whole.
    pub cache_bytes: usize,
    /// Where the matrix products run.
    pub device: Device,
}

impl Default for HfOptions {
    fn default() -> Self {
        Self { prompt: Prompt::default(), symbols: None, cache_bytes: 1 << 30, device: Device::Cpu }
    }
}

/// A Hugging Face model that runs in this process.
///
/// On the CPU, an answer is the same to the last bit whatever batch it was asked in, and however
/// many threads there are.
pub type HfModel = TokenModel<Network>;

impl HfModel {
    /// Loads the model in a folder with `config.json`, `tokenizer.json` and safetensors weights.
    /// The weights are mapped into memory, so their files must not change while the model lives.
    pub fn load(folder: &Path, options: &HfOptions) -> Result<Self, HfError> {
        let mut model = Self::load_unprompted(folder, options)?;
        model.start_with(&options.prompt)?;
        Ok(model)
    }

    /// The same without the prompt, which some models cannot do without.
    pub(crate) fn load_unprompted(folder: &Path, options: &HfOptions) -> Result<Self, HfError> {
        let config = Config::read(folder)?;
        let (vocabulary, network) = rayon::join(
            || Vocabulary::read(folder),
            || Network::load(folder, config, options.device, options.cache_bytes),
        );
        let (mut network, vocabulary) = (network?, vocabulary?);
        for path in [config::FILE, TOKENIZER_FILE].map(|name| folder.join(name)) {
            network.settings_files.extend(std::fs::read(&path).in_file(&path)?);
        }
        Self::new(network, vocabulary, options.symbols.as_deref())
    }

    /// The number of tokens that have gone through the network. Each goes once, unless its keys
    /// and values were evicted and needed again.
    pub fn forward_tokens(&self) -> u64 {
        self.backend.forward_tokens
    }

    /// The text whose tokens follow `config.json`'s begin token in the prompt, if the prompt is of
    /// that form.
    fn text_after_begin_token(&self) -> Option<&str> {
        let Vocabulary { tokenizer, configured: (begin, _), .. } = &self.vocabulary;
        let written = begin.and_then(|token| tokenizer.written(token)).unwrap_or_default();
        let gives_prompt = |text: &&str| {
            let tokens = tokenizer.encode(text).unwrap_or_default();
            begin.iter().chain(&tokens).eq(&self.prompt_tokens)
        };
        let texts = [Some(self.prompt_text.as_str()), self.prompt_text.strip_prefix(&written)];
        texts.into_iter().flatten().find(gives_prompt)
    }
}

impl Backend for Network {
    fn token_count(&self) -> usize {
        self.output_rows.len()
    }

    fn context_window(&self) -> usize {
        self.transformer.config.context_window
    }

    fn read(&mut self, plan: &Plan<'_>, run: &Run) -> Result<Vec<Scores>, ModelError> {
        Ok(self.answer(plan, run)?)
    }

    /// Reads all the weights, so that a model that was trained further is told apart.
    ///
    /// In the cache files of version 0.1, every prompt follows the begin token and the end tokens
    /// are those of `config.json`. Only a model that departs from that says so here, which keeps
    /// such a file valid for as long as its answers are.
    fn identity(model: &HfModel) -> String {
        let after_begin = model.text_after_begin_token();
        let prompt = after_begin.unwrap_or(&model.prompt_text);
        let texts = format!("{:?}", (prompt, &model.listed_symbols));
        let weights = fingerprint(model.backend.checkpoint.digest());
        let settings = fingerprint([texts.as_bytes(), &model.backend.settings_files].concat());
        let mut identity =
            format!("hf weights {weights}, with tokenizer, prompt and symbols {settings}");
        if after_begin.is_none() {
            let tokens = fingerprint(format!("{:?}", model.prompt_tokens));
            identity += &format!(", no begin token added to the prompt's tokens {tokens}");
        }
        let Vocabulary { ends, configured, tokenizer, .. } = &model.vocabulary;
        if tokenizer.has_other_prefix_space {
            identity += ", add_prefix_space as in tokenizer_config.json";
        }
        if *ends != configured.1 {
            identity += &format!(", end tokens {ends:?}");
        }
        identity
    }
}
