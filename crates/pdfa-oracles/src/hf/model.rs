//! A Hugging Face model as a language model over symbols.

use std::path::Path;

use pdfa_core::{Alphabet, Distribution};

use super::compute::Device;
use super::config::{self, Config};
use super::engine::Engine;
use super::error::{HfError, InFile};
use super::tokens::{Symbols, TOKENIZER_FILE, Vocabulary};
use crate::budget::Budget;
use crate::language_model::{Probabilities, Prompt, fingerprint};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// How to load a model.
#[derive(Clone, Debug)]
pub struct HfOptions {
    /// What comes before every prefix. The model gets the tokens that transformers would give it.
    pub prompt: Prompt,
    /// The symbols, each a piece of text of one or more tokens, leading space included. With
    /// `None` they are the model's own tokens, apart from the special ones.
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

/// A causal language model. A symbol's weight is the product of its tokens' probabilities, and
/// the weight of stopping is the probability of the end tokens.
///
/// On the CPU, an answer is the same to the last bit whatever batch it was asked in, and however
/// many threads there are.
pub struct HfModel {
    engine: Engine,
    symbols: Symbols,
    /// What [`identity`](Self::identity) is made of, beside the weights and the tokens.
    prompt_text: String,
    listed_symbols: Option<Vec<String>>,
    settings_files: Vec<u8>,
}

impl HfModel {
    /// Loads the model in a folder with `config.json`, `tokenizer.json` and safetensors weights.
    /// The weights are mapped into memory, so their files must not change while the model lives.
    pub fn load(folder: &Path, options: &HfOptions) -> Result<Self, HfError> {
        let config = Config::read(folder)?;
        let (vocabulary, engine) = rayon::join(
            || Vocabulary::read(folder),
            || Engine::load(folder, config, options.device, options.cache_bytes),
        );
        let (engine, listed_symbols) = (engine?, options.symbols.clone());
        let symbols = Symbols::new(vocabulary?, listed_symbols.as_deref(), engine.token_count())?;
        engine.check_token(symbols.largest_token())?;

        let mut settings_files = Vec::new();
        for path in [config::FILE, TOKENIZER_FILE].map(|name| folder.join(name)) {
            settings_files.extend(std::fs::read(&path).in_file(&path)?);
        }
        let prompt_text = String::new();
        let mut model = Self { engine, symbols, prompt_text, listed_symbols, settings_files };
        model.start_with(&options.prompt)?;
        Ok(model)
    }

    /// Gives up on a batch a few seconds after this budget's deadline or interrupt. With a large
    /// network or many long symbols, one batch could otherwise hold up the end of a run.
    pub fn watch(&mut self, budget: &Budget) {
        self.engine.clock = budget.clone();
    }

    /// The tokens that the model reads before every prefix.
    pub fn prompt_tokens(&self) -> &[u32] {
        self.symbols.start()
    }

    /// The number of tokens that have gone through the network. Each goes once, unless its keys
    /// and values were evicted and needed again.
    pub fn forward_tokens(&self) -> u64 {
        self.engine.forward_tokens
    }

    fn start_with(&mut self, prompt: &Prompt) -> Result<(), HfError> {
        let tokens = self.symbols.vocabulary.prompt_tokens(prompt)?;
        self.engine.check_length(tokens.len())?;
        tokens.iter().try_for_each(|&token| self.engine.check_token(token))?;
        self.prompt_text = self.symbols.vocabulary.prompt_text(prompt)?;
        self.symbols.start_with(tokens);
        Ok(())
    }

    /// The text whose tokens follow `config.json`'s begin token in the prompt, if the prompt is of
    /// that form.
    fn text_after_begin_token(&self) -> Option<&str> {
        let Vocabulary { tokenizer, configured: (begin, _), .. } = &self.symbols.vocabulary;
        let written = begin.and_then(|token| tokenizer.written(token)).unwrap_or_default();
        let gives_prompt = |text: &&str| {
            let tokens = tokenizer.encode(text).unwrap_or_default();
            begin.iter().chain(&tokens).eq(self.symbols.start())
        };
        let texts = [Some(self.prompt_text.as_str()), self.prompt_text.strip_prefix(&written)];
        texts.into_iter().flatten().find(gives_prompt)
    }
}

impl LanguageModel for HfModel {
    fn alphabet(&self) -> &Alphabet {
        &self.symbols.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    /// Reads all the weights, so that a model that was trained further is told apart.
    ///
    /// In the cache files of version 0.1, every prompt follows the begin token and the end tokens
    /// are those of `config.json`. Only a model that departs from that says so here, which keeps
    /// such a file valid for as long as its answers are.
    fn identity(&self) -> String {
        let after_begin = self.text_after_begin_token();
        let prompt = after_begin.unwrap_or(&self.prompt_text);
        let texts = format!("{:?}", (prompt, &self.listed_symbols));
        let weights = fingerprint(self.engine.checkpoint.digest());
        let settings = fingerprint([texts.as_bytes(), &self.settings_files].concat());
        let mut identity =
            format!("hf weights {weights}, with tokenizer, prompt and symbols {settings}");
        if after_begin.is_none() {
            let tokens = fingerprint(format!("{:?}", self.symbols.start()));
            identity += &format!(", no begin token added to the prompt's tokens {tokens}");
        }
        let Vocabulary { ends, configured, .. } = &self.symbols.vocabulary;
        if *ends != configured.1 {
            identity += &format!(", end tokens {ends:?}");
        }
        identity
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        self.symbols.evaluate(prefixes, queries, |plan| self.engine.read(plan))
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        self.symbols.probabilities(prefixes, queries, temperature, |plan| self.engine.read(plan))
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        Ok(self.start_with(prompt)?)
    }
}
