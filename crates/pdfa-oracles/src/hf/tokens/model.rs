//! A language model over symbols, from anything that scores tokens.

use std::convert::Infallible;
use std::sync::OnceLock;

use pdfa_core::job::Run;
use pdfa_core::{Alphabet, Distribution, Outcome, Symbol};
use rayon::prelude::*;

use super::TokenId;
use super::plan::{Plan, Scores, Spellings, extend};
use super::vocabulary::Vocabulary;
use crate::hf::error::HfError;
use crate::language_model::decoding::check_temperature;
use crate::language_model::then::{ends_in_word, is_word_byte};
use crate::language_model::{Allowed, OpenEnded, PrefixId, PrefixMap, Probabilities, Prompt, Then};
use crate::{LanguageModel, ModelError, PrefixTrie, Query};

/// What scores tokens: the network in this process, a server, or an outside engine.
pub(crate) trait Backend: Sized {
    /// Whether its scores may leave probability open.
    const IS_PARTIAL: bool = false;

    /// The number of tokens that it has scores for.
    fn token_count(&self) -> usize;

    /// The most tokens in a sequence.
    fn context_window(&self) -> usize {
        usize::MAX
    }

    /// The scores of a plan's readings. It gives up soon after the run ends.
    fn read(&mut self, plan: &Plan<'_>, run: &Run) -> Result<Vec<Scores>, ModelError>;

    /// [`LanguageModel::identity`].
    fn identity(model: &TokenModel<Self>) -> String;
}

/// A causal language model. A symbol's weight is the product of its tokens' probabilities, and
/// the weight of stopping is the probability of the end tokens.
pub struct TokenModel<B> {
    pub(crate) backend: B,
    pub(crate) vocabulary: Vocabulary,
    /// The pieces of text that are the symbols, unless those are the tokens.
    pub(crate) listed_symbols: Option<Vec<String>>,
    /// The prompt as text and as tokens. There are no tokens until the model has a valid prompt.
    pub(crate) prompt_text: String,
    pub(crate) prompt_tokens: Vec<TokenId>,
    alphabet: Alphabet,
    every_symbol: Vec<Symbol>,
    spellings: Spellings,
    /// For each token, whether it breaks off a word that comes before it.
    breaks_word: OnceLock<Vec<bool>>,
    /// Every sequence of tokens that has been asked about, under any prompt.
    trie: PrefixTrie,
    /// The tokens of each prefix, after those of the prompt.
    nodes: PrefixMap<PrefixId>,
    run: Run,
}

#[expect(private_bounds, reason = "users name only the aliases of this type")]
impl<B: Backend> TokenModel<B> {
    /// Takes these pieces of text as the symbols, or else the tokens. The prompt is empty.
    pub(crate) fn new(
        backend: B,
        mut vocabulary: Vocabulary,
        listed: Option<&[String]>,
    ) -> Result<Self, HfError> {
        let (alphabet, spellings) = spell(&mut vocabulary, listed, backend.token_count())?;
        let mut model = Self {
            backend,
            vocabulary,
            listed_symbols: listed.map(<[_]>::to_vec),
            prompt_text: String::new(),
            prompt_tokens: Vec::new(),
            every_symbol: alphabet.symbols().collect(),
            alphabet,
            spellings,
            breaks_word: OnceLock::new(),
            trie: PrefixTrie::default(),
            nodes: PrefixMap::new(PrefixTrie::ROOT),
            run: Run::default(),
        };
        // A model with no begin token cannot start from nothing, but may yet be given a prompt.
        _ = model.start_with(&Prompt::default());
        Ok(model)
    }

    /// The tokens that the model reads before every prefix.
    pub fn prompt_tokens(&self) -> &[u32] {
        &self.prompt_tokens
    }

    /// Puts a prompt before every prefix. If that fails, the model is as it was.
    pub(crate) fn start_with(&mut self, prompt: &Prompt) -> Result<(), HfError> {
        let tokens = self.vocabulary.prompt_tokens(prompt)?;
        check_length(tokens.len(), self.backend.context_window())?;
        check_tokens(&tokens, self.backend.token_count())?;
        self.prompt_text = self.vocabulary.prompt_text(prompt)?;
        self.prompt_tokens = tokens;
        self.forget_prefixes();
        Ok(())
    }

    /// The trie stays, so prompts that start alike share their nodes, and their keys and values.
    fn forget_prefixes(&mut self) {
        self.nodes = PrefixMap::new(extend(&mut self.trie, PrefixTrie::ROOT, &self.prompt_tokens));
    }

    /// Turns queries into questions about tokens, and has the backend answer those.
    fn read<'a>(
        &'a mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'a>],
        temperature: f64,
        ratios_only: bool,
        then: Then,
    ) -> Result<(Plan<'a>, Vec<Scores>), ModelError> {
        if self.prompt_tokens.is_empty() {
            return Err(HfError::NeedsPrompt.into());
        }
        let mut plan = Plan::new(&self.spellings, &mut self.trie, temperature, ratios_only);
        let everything = Allowed { stop: true, symbols: &self.every_symbol };
        for query in queries {
            let Ok(node) = self.nodes.get::<Infallible>(prefixes, query.prefix, |node, symbol| {
                Ok(extend(plan.trie, node, &self.spellings.symbols[symbol.index()]))
            });
            plan.add(node, query.allowed.unwrap_or(everything));
            if then == Then::Anything && query.may_move_on() {
                let count = self.backend.token_count();
                let candidates = match ends_in_word(&self.alphabet, prefixes, query.prefix) {
                    true => self
                        .breaks_word
                        .get_or_init(|| word_breaks(&self.vocabulary, count))
                        .clone(),
                    false => vec![true; count],
                };
                plan.add_moving_on(candidates, B::IS_PARTIAL);
            }
        }
        let lengths = plan.readings.iter().map(|reading| plan.trie.length(reading.node));
        for length in [plan.longest].into_iter().chain(lengths) {
            check_length(length, self.backend.context_window())?;
        }
        let scores = self.backend.read(&plan, &self.run)?;
        Ok((plan, scores))
    }
}

impl<B: Backend> LanguageModel for TokenModel<B> {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        B::identity(self)
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let (plan, scores) = self.read(prefixes, queries, 1.0, true, Then::End)?;
        let Some((place, open)) = plan.first_open(&scores) else {
            return Ok(plan.distributions(&scores));
        };
        let prefix = self.alphabet.describe(&prefixes.symbols(queries[place].prefix));
        Err(ModelError::Incomplete { prefix, open })
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        check_temperature(temperature).map_err(ModelError::failed)?;
        let (plan, scores) = self.read(prefixes, queries, temperature, false, Then::End)?;
        Ok(plan.probabilities(&scores))
    }

    fn open_ended_probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<OpenEnded>, ModelError> {
        check_temperature(temperature).map_err(ModelError::failed)?;
        let (plan, scores) = self.read(prefixes, queries, temperature, false, Then::Anything)?;
        let answers = plan.probabilities(&scores).into_iter().zip(plan.moving_on(&scores));
        Ok(answers.map(|(asked, moving_on)| OpenEnded { asked, moving_on }).collect())
    }

    fn is_partial(&self) -> bool {
        B::IS_PARTIAL
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        Ok(self.start_with(prompt)?)
    }

    fn end_of_turn(&self) -> Option<String> {
        const MESSAGE: &str = "(a message)";
        let text = self.vocabulary.prompt_text(&Prompt::chat(None, Some(MESSAGE))).ok()?;
        text.rsplit_once(MESSAGE)?.1.split_whitespace().next().map(str::to_owned)
    }

    fn set_symbols(&mut self, listed: Option<&[String]>) -> Result<(), ModelError> {
        (self.alphabet, self.spellings) =
            spell(&mut self.vocabulary, listed, self.backend.token_count())?;
        self.every_symbol = self.alphabet.symbols().collect();
        self.listed_symbols = listed.map(<[_]>::to_vec);
        self.forget_prefixes();
        Ok(())
    }

    fn watch(&mut self, run: &Run) {
        self.run = run.clone();
    }
}

fn check_length(tokens: usize, window: usize) -> Result<(), HfError> {
    if tokens > window { Err(HfError::ContextWindow { tokens, window }) } else { Ok(()) }
}

fn check_tokens<'t>(
    tokens: impl IntoIterator<Item = &'t TokenId>,
    count: usize,
) -> Result<(), HfError> {
    match tokens.into_iter().max() {
        Some(&token) if token as usize >= count => Err(HfError::UnknownToken { token, count }),
        _ => Ok(()),
    }
}

/// The symbols and their tokens: those of the list, or else the first `token_count` tokens.
fn spell(
    vocabulary: &mut Vocabulary,
    listed: Option<&[String]>,
    token_count: usize,
) -> Result<(Alphabet, Spellings), HfError> {
    let (alphabet, symbols) = match listed {
        Some(texts) => (listed_alphabet(texts)?, vocabulary.tokenizer.spell(texts)?),
        None => own_tokens(vocabulary, token_count),
    };
    let ends = vocabulary.ends.clone();
    check_tokens(symbols.iter().flatten().chain(&ends), token_count)?;
    let mut outcomes = vec![None; token_count];
    for (symbol, tokens) in alphabet.symbols().zip(&symbols) {
        if let [token] = tokens[..] {
            outcomes[token as usize] = Some(Outcome::Symbol(symbol));
        }
    }
    ends.iter().for_each(|&token| outcomes[token as usize] = Some(Outcome::Stop));
    Ok((alphabet, Spellings { symbols, ends, outcomes }))
}

fn listed_alphabet(symbols: &[String]) -> Result<Alphabet, HfError> {
    let alphabet = match symbols.iter().position(String::is_empty) {
        _ if symbols.is_empty() => Err("the list of symbols is empty".to_owned()),
        Some(index) => Err(format!("symbol {} of the list has no text", index + 1)),
        None => Alphabet::new(symbols).map_err(|twice| twice.to_string()),
    };
    alphabet.map_err(HfError::Symbols)
}

/// A symbol for each token that does not end the text. Those that write nothing come last, as
/// [special](Alphabet::is_special) symbols that are spelled as the vocabulary writes them.
fn own_tokens(vocabulary: &Vocabulary, token_count: usize) -> (Alphabet, Vec<Vec<TokenId>>) {
    let (mut ordinary, mut special) = (Vec::new(), Vec::new());
    for token in (0..token_count as TokenId).filter(|token| !vocabulary.ends.contains(token)) {
        match vocabulary.tokenizer.bytes(token).filter(|text| !text.is_empty()) {
            Some(text) => ordinary.push((text, vec![token])),
            None => {
                let written = vocabulary.tokenizer.written(token).filter(|name| !name.is_empty());
                let name = written.unwrap_or_else(|| format!("<|token {token}|>"));
                special.push((name.into_bytes(), vec![token]));
            }
        }
    }
    let count = special.len();
    let (texts, spellings): (Vec<_>, Vec<_>) = ordinary.into_iter().chain(special).unzip();
    (Alphabet::from_texts(texts).with_special(count), spellings)
}

/// For each token, whether it breaks off a word that comes before it. A special token does.
fn word_breaks(vocabulary: &Vocabulary, token_count: usize) -> Vec<bool> {
    let starts_in_word = |text: Vec<u8>| text.first().is_some_and(is_word_byte);
    let breaks = |token| !vocabulary.tokenizer.bytes(token).is_some_and(starts_in_word);
    (0..token_count as TokenId).into_par_iter().map(breaks).collect()
}
