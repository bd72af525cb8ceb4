//! A model's symbols and prefixes, as tokens.

use std::convert::Infallible;

use pdfa_core::{Alphabet, Distribution, Outcome, Symbol};

use super::TokenId;
use super::plan::{Plan, Scores, Spellings, extend};
use super::vocabulary::Vocabulary;
use crate::hf::error::HfError;
use crate::language_model::decoding::check_temperature;
use crate::language_model::{Allowed, PrefixId, PrefixMap, Probabilities};
use crate::{ModelError, PrefixTrie, Query};

/// All of a [`LanguageModel`](crate::LanguageModel) over tokens but the scoring of a [`Plan`].
pub(crate) struct Symbols {
    pub vocabulary: Vocabulary,
    pub alphabet: Alphabet,
    every_symbol: Vec<Symbol>,
    spellings: Spellings,
    /// The tokens of the prompt.
    start: Vec<TokenId>,
    /// Every sequence of tokens that has been asked about.
    trie: PrefixTrie,
    /// The tokens of each prefix, after those of the prompt.
    nodes: PrefixMap<PrefixId>,
}

impl Symbols {
    /// Takes these pieces of text as the symbols, or else the first `token_count` tokens. The
    /// prompt must be [set](Self::start_with) before the first plan.
    pub fn new(
        mut vocabulary: Vocabulary,
        listed: Option<&[String]>,
        token_count: usize,
    ) -> Result<Self, HfError> {
        let (alphabet, spellings) = match listed {
            Some(texts) => (listed_alphabet(texts)?, vocabulary.tokenizer.spell(texts)?),
            None => own_tokens(&vocabulary, token_count),
        };
        let mut outcomes = vec![None; token_count];
        let single = alphabet.symbols().zip(&spellings).filter(|(_, tokens)| tokens.len() == 1);
        let single = single.map(|(symbol, tokens)| (tokens[0], Outcome::Symbol(symbol)));
        for (token, outcome) in single.chain(vocabulary.ends.iter().map(|&t| (t, Outcome::Stop))) {
            if let Some(place) = outcomes.get_mut(token as usize) {
                *place = Some(outcome);
            }
        }
        Ok(Self {
            spellings: Spellings { symbols: spellings, ends: vocabulary.ends.clone(), outcomes },
            every_symbol: alphabet.symbols().collect(),
            vocabulary,
            alphabet,
            start: Vec::new(),
            trie: PrefixTrie::default(),
            nodes: PrefixMap::new(PrefixTrie::ROOT),
        })
    }

    /// Puts these tokens of a prompt before every prefix. The trie stays, so prompts that
    /// start alike share their nodes.
    pub fn start_with(&mut self, tokens: Vec<TokenId>) {
        self.nodes = PrefixMap::new(extend(&mut self.trie, PrefixTrie::ROOT, &tokens));
        self.start = tokens;
    }

    /// The tokens of the prompt.
    pub fn start(&self) -> &[TokenId] {
        &self.start
    }

    /// The largest token of any symbol or of stopping.
    pub fn largest_token(&self) -> TokenId {
        *self.spellings.symbols.iter().flatten().chain(&self.spellings.ends).max().unwrap_or(&0)
    }

    /// [`LanguageModel::evaluate`](crate::LanguageModel::evaluate), with the scores from `read`.
    pub fn evaluate<E: Into<ModelError>>(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        read: impl FnOnce(&Plan<'_>) -> Result<Vec<Scores>, E>,
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let plan = self.plan(prefixes, queries, 1.0, true);
        let scores = read(&plan).map_err(E::into)?;
        let Some((place, open)) = plan.first_open(&scores) else {
            return Ok(plan.distributions(&scores));
        };
        let prefix = self.alphabet.describe(&prefixes.symbols(queries[place].prefix));
        Err(ModelError::Incomplete { prefix, open })
    }

    /// [`LanguageModel::probabilities`](crate::LanguageModel::probabilities), likewise.
    pub fn probabilities<E: Into<ModelError>>(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
        read: impl FnOnce(&Plan<'_>) -> Result<Vec<Scores>, E>,
    ) -> Result<Vec<Probabilities>, ModelError> {
        check_temperature(temperature).map_err(ModelError::failed)?;
        let plan = self.plan(prefixes, queries, temperature, false);
        Ok(plan.probabilities(&read(&plan).map_err(E::into)?))
    }

    fn plan<'a>(
        &'a mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'a>],
        temperature: f64,
        ratios_only: bool,
    ) -> Plan<'a> {
        let mut plan = Plan::new(&self.spellings, &mut self.trie, temperature, ratios_only);
        let everything = Allowed { stop: true, symbols: &self.every_symbol };
        for query in queries {
            let Ok(node) = self.nodes.get::<Infallible>(prefixes, query.prefix, |node, symbol| {
                Ok(extend(plan.trie, node, &self.spellings.symbols[symbol.index()]))
            });
            plan.add(node, query.allowed.unwrap_or(everything));
        }
        plan
    }
}

fn listed_alphabet(symbols: &[String]) -> Result<Alphabet, HfError> {
    let alphabet = match symbols.iter().position(String::is_empty) {
        _ if symbols.is_empty() => Err("the list of symbols is empty".to_owned()),
        Some(index) => Err(format!("symbol {} of the list has no text", index + 1)),
        None => Alphabet::new(symbols).map_err(|twice| twice.to_string()),
    };
    alphabet.map_err(HfError::Symbols)
}

/// A symbol for each token that writes something and does not end the text.
fn own_tokens(vocabulary: &Vocabulary, token_count: usize) -> (Alphabet, Vec<Vec<TokenId>>) {
    let (texts, spellings): (Vec<_>, Vec<_>) = (0..token_count as TokenId)
        .filter(|token| !vocabulary.ends.contains(token))
        .filter_map(|token| Some((vocabulary.tokenizer.bytes(token)?, vec![token])))
        .filter(|(text, _)| !text.is_empty())
        .unzip();
    (Alphabet::from_texts(texts), spellings)
}
