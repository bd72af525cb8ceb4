//! Anything that gives next-symbol probabilities.

mod automaton;
pub(crate) mod decoding;
mod error;
mod example;
pub(crate) mod guide;
mod prefix;
mod prompt;
pub(crate) mod then;

use pdfa_core::job::Run;
use pdfa_core::{Alphabet, Distribution, Outcome, Symbol};

pub use automaton::AutomatonModel;
use decoding::Decoding;
pub use error::ModelError;
pub use example::Example;
use guide::Guide;
pub use prefix::{PrefixId, PrefixMap, PrefixTrie};
pub use prompt::{Conversation, InvalidPrompt, Message, Prompt};
pub use then::{OpenEnded, Then};

/// The outcomes that a guide leaves open after a prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Allowed<'a> {
    /// Whether stopping is among them.
    pub stop: bool,
    /// The symbols among them, in alphabet order.
    pub symbols: &'a [Symbol],
}

impl Allowed<'_> {
    /// Whether an outcome is open.
    pub fn contains(&self, outcome: Outcome) -> bool {
        match outcome {
            Outcome::Stop => self.stop,
            Outcome::Symbol(symbol) => self.symbols.binary_search(&symbol).is_ok(),
        }
    }
}

/// The question "what comes after this prefix?".
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Query<'a> {
    /// The prefix.
    pub prefix: PrefixId,
    /// If given, only the ratios between these outcomes matter to the caller, so the model may
    /// leave the others out and normalise what remains. It need not.
    pub allowed: Option<Allowed<'a>>,
}

impl From<PrefixId> for Query<'_> {
    fn from(prefix: PrefixId) -> Self {
        Self { prefix, allowed: None }
    }
}

/// The probabilities that a model gives to the outcomes of one [`Query`], with no mask: they are
/// not scaled up to make up for the outcomes that were not asked about.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Probabilities {
    /// That of stopping, or 0 if it was not asked about.
    pub stop: f64,
    /// The positive ones of the symbols that were asked about, in alphabet order.
    pub next: Vec<(Symbol, f64)>,
    /// 0 if they are exact. Otherwise the model, such as a server that lists only its likeliest
    /// tokens, left something out: each probability is then a lower bound, and together the
    /// outcomes that were asked about have at most this much more.
    pub open: f64,
    /// Whether, despite open mass, the ratios between the outcomes are exact. They are where a
    /// server gave every one of them, but not the rest, which a temperature's denominator needs.
    pub has_exact_ratios: bool,
    /// The outcome that the model likes best, asked about or not, and its probability. `None` if
    /// that is not known, or is a token that is no symbol.
    pub likeliest: Option<(Outcome, f64)>,
}

impl Probabilities {
    /// Their sum, without the open mass.
    pub fn total(&self) -> f64 {
        self.stop + self.next.iter().map(|entry| entry.1).sum::<f64>()
    }
}

/// Maps a prefix to a distribution over the next symbol and stopping.
pub trait LanguageModel {
    /// The symbols.
    fn alphabet(&self) -> &Alphabet;

    /// What stands between symbols when a trace is read as text.
    fn separator(&self) -> &str {
        " "
    }

    /// A text that changes whenever the answers would. A cache file is refused if it differs.
    fn identity(&self) -> String;

    /// Answers a batch of queries, in order. `None` means that nothing can follow the prefix.
    ///
    /// A prefix's ancestors need not have been asked about, and may be in the same batch. To keep
    /// something for each prefix between calls, use a [`PrefixMap`].
    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError>;

    /// The true probabilities of each query's allowed outcomes, at a positive `temperature`.
    ///
    /// [`evaluate`](Self::evaluate) may scale those outcomes up to sum to 1, and this never does.
    /// By default they are picked from the whole distribution.
    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        pick_probabilities(self, prefixes, queries, temperature)
    }

    /// The same, with the probability of moving on where a text may stop. By default it is picked
    /// from the probabilities of all the symbols.
    fn open_ended_probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<OpenEnded>, ModelError> {
        then::pick_open_ended(self, prefixes, queries, temperature)
    }

    /// Whether [`probabilities`](Self::probabilities) may leave mass open. Where it would,
    /// [`evaluate`](Self::evaluate) fails with [`ModelError::Incomplete`].
    fn is_partial(&self) -> bool {
        false
    }

    /// Replaces what the model reads before every prefix. Earlier answers then no longer hold.
    /// A wrapper passes this on, unless it keeps answers.
    fn set_prompt(&mut self, _prompt: &Prompt) -> Result<(), ModelError> {
        Err(ModelError::TakesNoPrompt)
    }

    /// The first word that its chat template writes after a user's message, if it has a template.
    /// A prompt without that word was not written for a chat.
    fn end_of_turn(&self) -> Option<String> {
        None
    }

    /// Replaces the symbols of a model over tokens with these pieces of text, or with its own
    /// tokens. Earlier answers then no longer hold.
    fn set_symbols(&mut self, _symbols: Option<&[String]>) -> Result<(), ModelError> {
        Err(ModelError::TakesNoSymbols)
    }

    /// Tells it which run it now works for. Soon after that run ends, a model whose batches are
    /// slow should give up with [`ModelError::Interrupted`], and be ready for the next run.
    fn watch(&mut self, _run: &Run) {}

    /// How many prefixes it has put to a model inside it, beyond one for each query. They count
    /// towards a budget.
    fn inner_queries(&self) -> usize {
        0
    }

    /// Allows at most this many more [inner queries](Self::inner_queries). A batch that needs
    /// more then fails with [`Limit::Queries`](crate::budget::Limit::Queries) as its cause.
    fn limit_inner_queries(&mut self, _most: usize) {}

    /// For each prefix, a small number that it shares with others only if their answers are the
    /// same, from a model that can tell cheaply. A [`PrefixCache`](crate::cache::PrefixCache) then takes
    /// that answer from its own store, which spares copying a large one. It still counts as a query.
    fn answer_keys(&mut self, _prefixes: &PrefixTrie, batch: &[PrefixId]) -> Vec<Option<usize>> {
        vec![None; batch.len()]
    }

    /// The guide that the model keeps to, if it has one. A wrapper passes this on.
    fn guide(&mut self) -> Option<&mut dyn Guide> {
        None
    }

    /// The distribution after one prefix.
    fn after(&mut self, prefix: &[Symbol]) -> Result<Option<Distribution>, ModelError> {
        let mut prefixes = PrefixTrie::default();
        let query = prefixes.insert(prefix).into();
        Ok(self.evaluate(&prefixes, &[query])?.pop().flatten())
    }
}

/// The items of [`LanguageModel`] that a wrapper takes unchanged from the model at `self.$inner`.
macro_rules! same_symbols_as {
    ($inner:tt) => {
        fn alphabet(&self) -> &pdfa_core::Alphabet {
            self.$inner.alphabet()
        }

        fn separator(&self) -> &str {
            self.$inner.separator()
        }
    };
}
pub(crate) use same_symbols_as;

macro_rules! forward_through {
    ($pointer:ty) => {
        impl<M: LanguageModel + ?Sized> LanguageModel for $pointer {
            fn alphabet(&self) -> &Alphabet {
                (**self).alphabet()
            }

            fn separator(&self) -> &str {
                (**self).separator()
            }

            fn identity(&self) -> String {
                (**self).identity()
            }

            fn evaluate(
                &mut self,
                prefixes: &PrefixTrie,
                queries: &[Query<'_>],
            ) -> Result<Vec<Option<Distribution>>, ModelError> {
                (**self).evaluate(prefixes, queries)
            }

            fn probabilities(
                &mut self,
                prefixes: &PrefixTrie,
                queries: &[Query<'_>],
                temperature: f64,
            ) -> Result<Vec<Probabilities>, ModelError> {
                (**self).probabilities(prefixes, queries, temperature)
            }

            fn open_ended_probabilities(
                &mut self,
                prefixes: &PrefixTrie,
                queries: &[Query<'_>],
                temperature: f64,
            ) -> Result<Vec<OpenEnded>, ModelError> {
                (**self).open_ended_probabilities(prefixes, queries, temperature)
            }

            fn is_partial(&self) -> bool {
                (**self).is_partial()
            }

            fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
                (**self).set_prompt(prompt)
            }

            fn end_of_turn(&self) -> Option<String> {
                (**self).end_of_turn()
            }

            fn set_symbols(&mut self, symbols: Option<&[String]>) -> Result<(), ModelError> {
                (**self).set_symbols(symbols)
            }

            fn watch(&mut self, run: &Run) {
                (**self).watch(run);
            }

            fn inner_queries(&self) -> usize {
                (**self).inner_queries()
            }

            fn limit_inner_queries(&mut self, most: usize) {
                (**self).limit_inner_queries(most);
            }

            fn answer_keys(
                &mut self,
                prefixes: &PrefixTrie,
                batch: &[PrefixId],
            ) -> Vec<Option<usize>> {
                (**self).answer_keys(prefixes, batch)
            }

            fn guide(&mut self) -> Option<&mut dyn Guide> {
                (**self).guide()
            }
        }
    };
}
forward_through!(&mut M);
forward_through!(Box<M>);

/// Asks about whole prefixes, and checks that each got an answer over the model's own symbols.
pub(crate) fn ask(
    model: &mut (impl LanguageModel + ?Sized),
    trie: &PrefixTrie,
    prefixes: &[PrefixId],
) -> Result<Vec<Option<Distribution>>, ModelError> {
    let queries: Vec<Query<'_>> = prefixes.iter().map(|&prefix| prefix.into()).collect();
    ask_checked(model, trie, &queries)
}

/// Like [`ask`], for any queries.
pub(crate) fn ask_checked(
    model: &mut (impl LanguageModel + ?Sized),
    trie: &PrefixTrie,
    queries: &[Query<'_>],
) -> Result<Vec<Option<Distribution>>, ModelError> {
    let answers = model.evaluate(trie, queries)?;
    let symbols = model.alphabet().len();
    let mut last_symbols = answers.iter().flatten().filter_map(|answer| answer.next().last());
    if answers.len() != queries.len() {
        let (got, asked) = (answers.len(), queries.len());
        Err(ModelError::failed(format!("the model gave {got} answers to {asked} queries")))
    } else if let Some((symbol, _)) = last_symbols.find(|last| last.0.index() >= symbols) {
        Err(ModelError::failed(format!(
            "the model answered with symbol {symbol}, but has only {symbols}"
        )))
    } else {
        Ok(answers)
    }
}

/// [`LanguageModel::probabilities`], from whole distributions.
pub(crate) fn pick_probabilities(
    model: &mut (impl LanguageModel + ?Sized),
    trie: &PrefixTrie,
    queries: &[Query<'_>],
    temperature: f64,
) -> Result<Vec<Probabilities>, ModelError> {
    let decoding = Decoding::default().with_temperature(temperature).map_err(ModelError::failed)?;
    let prefixes: Vec<_> = queries.iter().map(|query| query.prefix).collect();
    let pick = |(answer, query): (Option<Distribution>, &Query<'_>)| {
        let Some(whole) = answer.map(|answer| decoding.apply(answer)) else {
            return Probabilities::default();
        };
        let is_asked = |outcome| query.allowed.is_none_or(|allowed| allowed.contains(outcome));
        let next = whole.next().iter().filter(|entry| is_asked(Outcome::Symbol(entry.0)));
        let stop = if is_asked(Outcome::Stop) { whole.stop() } else { 0.0 };
        let likeliest = whole.outcomes().reduce(|best, it| if it.1 > best.1 { it } else { best });
        Probabilities { stop, next: next.copied().collect(), likeliest, ..Probabilities::default() }
    };
    Ok(ask(model, trie, &prefixes)?.into_iter().zip(queries).map(pick).collect())
}

/// A short digest that is the same in every release, for [`LanguageModel::identity`]. It is
/// 64-bit FNV-1a, which tells accidents apart but not forgeries.
pub fn fingerprint(bytes: impl AsRef<[u8]>) -> String {
    let mix = |hash: u64, &byte: &u8| (hash ^ u64::from(byte)).wrapping_mul(0x0100_0000_01b3);
    format!("{:016x}", bytes.as_ref().iter().fold(0xcbf2_9ce4_8422_2325, mix))
}
