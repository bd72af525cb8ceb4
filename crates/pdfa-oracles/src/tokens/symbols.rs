//! A model's symbols and prefixes, as tokens.

use std::convert::Infallible;

use pdfa_core::{Alphabet, Outcome, Symbol};

use super::TokenId;
use super::error::TokenizerError;
use super::plan::Plan;
use super::trie::{NodeId, TokenTrie};
use super::vocabulary::Vocabulary;
use crate::language_model::{Allowed, PrefixMap, Prompt};
use crate::{PrefixTrie, Query};

pub(crate) struct Symbols {
    pub vocabulary: Vocabulary,
    pub alphabet: Alphabet,
    every_symbol: Vec<Symbol>,
    /// The tokens of each symbol.
    spellings: Vec<Vec<TokenId>>,
    /// The outcome that each token is on its own, if it is one.
    outcomes: Vec<Option<Outcome>>,
    /// The tokens of the prompt.
    start: Vec<TokenId>,
    trie: TokenTrie,
    /// The tokens of each prefix, after those of the prompt.
    nodes: PrefixMap<NodeId>,
}

impl Symbols {
    /// Takes these pieces of text as the symbols, or else the first `token_count` tokens. The
    /// prompt must be [set](Self::start_with) before the first plan.
    pub fn new(
        mut vocabulary: Vocabulary,
        listed: Option<&[String]>,
        token_count: usize,
    ) -> Result<Self, TokenizerError> {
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
            outcomes,
            every_symbol: alphabet.symbols().collect(),
            vocabulary,
            alphabet,
            spellings,
            start: Vec::new(),
            trie: TokenTrie::new(),
            nodes: PrefixMap::new(NodeId::ROOT),
        })
    }

    /// Puts these tokens of a [`Prompt`] before every prefix. The trie stays, so prompts that
    /// start alike share their nodes.
    pub fn start_with(&mut self, tokens: Vec<TokenId>) {
        self.nodes = PrefixMap::new(self.trie.extend(NodeId::ROOT, &tokens));
        self.start = tokens;
    }

    /// Like [`start_with`](Self::start_with), for a prompt that needs no check.
    pub fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), TokenizerError> {
        self.start_with(self.vocabulary.prompt_tokens(prompt)?);
        Ok(())
    }

    /// The tokens of the prompt.
    pub fn start(&self) -> &[TokenId] {
        &self.start
    }

    /// The largest token of any symbol or of stopping.
    pub fn largest_token(&self) -> TokenId {
        *self.spellings.iter().flatten().chain(&self.vocabulary.ends).max().unwrap_or(&0)
    }

    /// The readings that these queries need, and the trie that their nodes are in. With
    /// `ratios_only`, they give the allowed outcomes' weights only up to a common factor.
    pub fn plan<'a>(
        &'a mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'a>],
        ratios_only: bool,
    ) -> (Plan<'a>, &'a TokenTrie) {
        let Self { vocabulary, every_symbol, spellings, outcomes, trie, nodes, .. } = self;
        let mut plan = Plan::new(spellings, &vocabulary.ends, outcomes, ratios_only);
        for query in queries {
            let Ok(node) = nodes.get::<Infallible>(prefixes, query.prefix, |node, symbol| {
                Ok(trie.extend(node, &spellings[symbol.index()]))
            });
            let everything = Allowed { stop: true, symbols: every_symbol };
            plan.add(trie, node, query.allowed.unwrap_or(everything));
        }
        (plan, trie)
    }
}

fn listed_alphabet(symbols: &[String]) -> Result<Alphabet, TokenizerError> {
    let alphabet = match symbols.iter().position(String::is_empty) {
        _ if symbols.is_empty() => Err("the list of symbols is empty".to_owned()),
        Some(index) => Err(format!("symbol {} of the list has no text", index + 1)),
        None => Alphabet::new(symbols).map_err(|twice| twice.to_string()),
    };
    alphabet.map_err(TokenizerError::Symbols)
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
