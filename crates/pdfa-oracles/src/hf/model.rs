//! A Hugging Face model as a language model over symbols.

use std::path::Path;

use hashbrown::HashMap;
use pdfa_core::{Alphabet, Distribution, Symbol};
use rayon::prelude::*;

use super::TokenId;
use super::compute::Device;
use super::config::{self, Config};
use super::engine::{Engine, Reading};
use super::error::{HfError, InFile};
use super::tokenizer::{self, Tokenizer};
use super::trie::NodeId;
use crate::budget::Budget;
use crate::language_model::{Allowed, PrefixMap, fingerprint};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// How to load a model.
#[derive(Clone, Debug)]
pub struct HfOptions {
    /// The text before every prefix. It follows the model's begin token.
    pub prompt: String,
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
        Self { prompt: String::new(), symbols: None, cache_bytes: 1 << 30, device: Device::Cpu }
    }
}

/// A causal language model. A symbol's weight is the product of its tokens' probabilities, and
/// the weight of stopping is the probability of the end token.
///
/// On the CPU, an answer is the same to the last bit whatever batch it was asked in, and however
/// many threads there are.
pub struct HfModel {
    engine: Engine,
    alphabet: Alphabet,
    every_symbol: Vec<Symbol>,
    /// The tokens of each symbol.
    spellings: Vec<Vec<TokenId>>,
    /// The tokens of each prefix, after the begin token and the prompt.
    nodes: PrefixMap<NodeId>,
    /// Everything but the weights that the answers depend on.
    settings: Vec<u8>,
}

/// The questions about tokens that a batch of queries comes to.
#[derive(Default)]
struct Plan {
    readings: Vec<Reading>,
    /// The reading of each sequence that ends inside a symbol.
    inside: HashMap<NodeId, usize>,
}

/// Where the scores of one query's outcomes are among a [`Plan`]'s answers.
struct Recipe {
    /// The reading of each symbol's first token, then of the end tokens if it may stop.
    first: usize,
    /// For each later token: its symbol's place in `first`, its reading, and its place there.
    later: Vec<(usize, usize, usize)>,
}

impl HfModel {
    /// Loads the model in a folder with `config.json`, `tokenizer.json` and safetensors weights.
    /// The weights are mapped into memory, so their files must not change while the model lives.
    pub fn load(folder: &Path, options: &HfOptions) -> Result<Self, HfError> {
        let config = Config::read(folder)?;
        let (tokenizer, engine) = rayon::join(
            || Tokenizer::read(folder),
            || Engine::load(folder, config, options.device, options.cache_bytes),
        );
        let (mut engine, tokenizer) = (engine?, tokenizer?);

        let mut start = Vec::from_iter(engine.config().begin);
        if !options.prompt.is_empty() {
            start.extend(tokenizer.encode(&options.prompt)?);
        }
        if start.is_empty() {
            return Err(HfError::Text(
                "this model has no begin token, so it needs a prompt".into(),
            ));
        }
        let (alphabet, spellings) = match &options.symbols {
            Some(symbols) => (listed_alphabet(symbols)?, tokenizer.spell(symbols)?),
            None => whole_vocabulary(&tokenizer, &engine),
        };
        let used = spellings.iter().chain([&start, &engine.config().ends]).flatten();
        if let Some(token) = used.max().filter(|&&token| token as usize >= engine.token_count()) {
            let count = engine.token_count();
            let cause =
                format!("token {token} is needed, but the weights have only {count} tokens");
            return Err(HfError::file(folder, cause));
        }
        let start = engine.trie.extend(NodeId::ROOT, &start);
        engine.check_length(start)?;

        let mut settings = format!("{:?}", (&options.prompt, &options.symbols)).into_bytes();
        for path in [config::FILE, tokenizer::FILE].map(|name| folder.join(name)) {
            settings.extend(std::fs::read(&path).in_file(&path)?);
        }
        let every_symbol = alphabet.symbols().collect();
        Ok(Self {
            engine,
            alphabet,
            every_symbol,
            spellings,
            nodes: PrefixMap::new(start),
            settings,
        })
    }

    /// Gives up on a batch a few seconds after this budget's deadline or interrupt. With a large
    /// network or many long symbols, one batch could otherwise hold up the end of a run.
    pub fn watch(&mut self, budget: &Budget) {
        self.engine.clock = budget.clone();
    }

    /// The number of tokens that have gone through the network. Each goes once, unless its keys
    /// and values were evicted and needed again.
    pub fn forward_tokens(&self) -> u64 {
        self.engine.forward_tokens()
    }

    fn answer(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, HfError> {
        let everything = Allowed { stop: true, symbols: &self.every_symbol };
        let mut plan = Plan::default();
        let mut recipes = Vec::with_capacity(queries.len());
        for query in queries {
            let node = self.nodes.get(prefixes, query.prefix, |node, symbol| {
                Ok(self.engine.trie.extend(node, &self.spellings[symbol.index()]))
            })?;
            self.engine.check_length(node)?;
            let allowed = query.allowed.unwrap_or(everything);
            // Without a choice, the answer does not depend on the network.
            let has_choice = allowed.symbols.len() + usize::from(allowed.stop) > 1;
            let recipe =
                has_choice.then(|| plan.add(&mut self.engine, &self.spellings, node, allowed));
            recipes.push((allowed, recipe));
        }
        let scores = self.engine.read(&plan.readings)?;
        let answers = recipes.into_par_iter().map(|(allowed, recipe)| match recipe {
            Some(recipe) => recipe.distribution(&scores, allowed.symbols),
            None => {
                let next = allowed.symbols.iter().map(|&symbol| (symbol, 1.0));
                Distribution::from_weights(allowed.stop.into(), next)
            }
        });
        Ok(answers.collect())
    }
}

impl LanguageModel for HfModel {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    /// Reads all the weights, so that a model that was trained further is told apart.
    fn identity(&self) -> String {
        let (weights, settings) = (self.engine.checkpoint().digest(), &self.settings);
        let (weights, settings) = (fingerprint(weights), fingerprint(settings));
        format!("hf weights {weights}, with tokenizer, prompt and symbols {settings}")
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        self.answer(prefixes, queries).map_err(|error| match error {
            HfError::Interrupted => ModelError::Interrupted,
            error => ModelError::failed(error),
        })
    }
}

impl Plan {
    /// Adds what is needed to weigh the `allowed` outcomes after `node`.
    ///
    /// All the first tokens share one softmax denominator, which cancels. Later tokens need theirs.
    fn add(
        &mut self,
        engine: &mut Engine,
        spellings: &[Vec<TokenId>],
        node: NodeId,
        allowed: Allowed<'_>,
    ) -> Recipe {
        let mut tokens = Vec::with_capacity(allowed.symbols.len() + 1);
        let mut later = Vec::new();
        for (place, symbol) in allowed.symbols.iter().enumerate() {
            let spelling = &spellings[symbol.index()];
            tokens.push(spelling[0]);
            let mut node = node;
            for &[previous, token] in spelling.array_windows() {
                node = engine.trie.extend(node, &[previous]);
                let reading = *self.inside.entry(node).or_insert_with(|| {
                    self.readings.push(Reading { node, tokens: Vec::new(), normalised: true });
                    self.readings.len() - 1
                });
                later.push((place, reading, self.readings[reading].tokens.len()));
                self.readings[reading].tokens.push(token);
            }
        }
        if allowed.stop {
            tokens.extend(&engine.config().ends);
        }
        self.readings.push(Reading { node, tokens, normalised: false });
        Recipe { first: self.readings.len() - 1, later }
    }
}

impl Recipe {
    fn distribution(&self, scores: &[Vec<f64>], symbols: &[Symbol]) -> Option<Distribution> {
        let mut logs = scores[self.first].clone();
        for &(outcome, reading, place) in &self.later {
            logs[outcome] += scores[reading][place];
        }
        let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
        // A softmax has no zeros, so no outcome may underflow out of the support.
        let weight = |log: &f64| (log - largest).exp().max(1e-300);
        let (next, ends) = logs.split_at(symbols.len());
        let next = symbols.iter().copied().zip(next.iter().map(weight));
        Distribution::from_weights(ends.iter().map(weight).sum(), next)
    }
}

fn listed_alphabet(symbols: &[String]) -> Result<Alphabet, HfError> {
    if symbols.is_empty() {
        return Err(HfError::Text("the list of symbols is empty".into()));
    }
    if let Some(index) = symbols.iter().position(String::is_empty) {
        return Err(HfError::Text(format!("symbol {} of the list has no text", index + 1)));
    }
    Alphabet::new(symbols).map_err(|twice| HfError::Text(twice.to_string()))
}

/// A symbol for each token that writes something and does not end the text.
fn whole_vocabulary(tokenizer: &Tokenizer, engine: &Engine) -> (Alphabet, Vec<Vec<TokenId>>) {
    let (texts, spellings): (Vec<_>, Vec<_>) = (0..engine.token_count() as TokenId)
        .filter(|token| !engine.config().ends.contains(token))
        .filter_map(|token| Some((tokenizer.bytes(token)?, vec![token])))
        .filter(|(text, _)| !text.is_empty())
        .unzip();
    (Alphabet::from_texts(texts), spellings)
}
