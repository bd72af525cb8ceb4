//! Answers kept in a file, so that they outlive the run that paid for them.

mod journal;

use std::path::Path;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pdfa_core::analysis::Bounds;
use pdfa_core::{Distribution, Outcome, Symbol};
use serde::{Deserialize, Serialize};

pub use journal::CacheFileError;
pub(crate) use journal::{Journal, Record, json_line};

use crate::language_model::{
    OpenEnded, Probabilities, Prompt, Then, ask_checked, fingerprint, same_symbols_as,
};
use crate::{Guide, LanguageModel, ModelError, PrefixTrie, Query};

/// The probability of stopping, those of the symbols, and what else [`Probabilities`] hold.
#[derive(Serialize, Deserialize)]
struct Stored(
    f64,
    Vec<(u32, f64)>,
    #[serde(default, skip_serializing_if = "Option::is_none")] Option<Rest>,
);

#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Rest {
    open: f64,
    /// A symbol, or `None` for stopping, and its probability.
    likeliest: Option<(Option<u32>, f64)>,
    /// Bounds on the probability of moving on, if the question was about that too.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    moving_on: Option<[f64; 2]>,
}

impl From<&Probabilities> for Stored {
    fn from(&Probabilities { stop, ref next, open, likeliest, .. }: &Probabilities) -> Self {
        let likeliest = likeliest.map(|(outcome, p)| match outcome {
            Outcome::Stop => (None, p),
            Outcome::Symbol(symbol) => (Some(symbol.index() as u32), p),
        });
        Self(stop, Self::new(stop, next).1, Some(Rest { moving_on: None, open, likeliest }))
    }
}

impl From<&OpenEnded> for Stored {
    fn from(OpenEnded { asked, moving_on }: &OpenEnded) -> Self {
        let Self(stop, next, rest) = asked.into();
        let moving_on = (moving_on.upper > 0.0).then_some([moving_on.lower, moving_on.upper]);
        Self(stop, next, rest.map(|rest| Rest { moving_on, ..rest }))
    }
}

impl Stored {
    fn new(stop: f64, next: &[(Symbol, f64)]) -> Self {
        Self(stop, next.iter().map(|&(symbol, p)| (symbol.index() as u32, p)).collect(), None)
    }

    fn probabilities(&self) -> Probabilities {
        let symbol = |index: u32| Symbol::new(index as usize);
        let Rest { open, likeliest, .. } = self.2.unwrap_or_default();
        let outcome = |index: Option<u32>| index.map(symbol).map_or(Outcome::Stop, Outcome::Symbol);
        Probabilities {
            stop: self.0,
            next: self.1.iter().map(|&(index, p)| (symbol(index), p)).collect(),
            open,
            likeliest: likeliest.map(|(index, p)| (outcome(index), p)),
            ..Probabilities::default()
        }
    }

    fn open_ended(&self) -> OpenEnded {
        let [lower, upper] = self.2.and_then(|rest| rest.moving_on).unwrap_or_default();
        OpenEnded { asked: self.probabilities(), moving_on: Bounds { lower, upper } }
    }

    fn distribution(&self) -> Option<Distribution> {
        Distribution::from_probabilities(self.0, self.probabilities().next)
    }
}

/// Whether a record could have come from a model with this many symbols.
fn is_valid(record: &Record<Option<Stored>>, symbols: usize) -> bool {
    let is_symbol = |index: &u32| (*index as usize) < symbols;
    let is_sound = |answer: &Stored| {
        answer.1.iter().all(|(index, p)| is_symbol(index) && *p >= 0.0)
            && answer.0 >= 0.0
            && answer.2.as_ref().is_none_or(|rest| {
                rest.open >= 0.0
                    && rest.moving_on.is_none_or(|[low, high]| 0.0 <= low && low <= high)
                    && rest.likeliest.iter().flat_map(|top| &top.0).all(is_symbol)
            })
            && (record.question.starts_with(UNMASKED) || answer.distribution().is_some())
    };
    record.prefix.iter().all(is_symbol) && record.answer.as_ref().is_none_or(is_sound)
}

/// How the question of a record from [`LanguageModel::probabilities`] starts.
const UNMASKED: &str = "unmasked";

/// A model whose answers are looked up in a file first, and added to it as they come.
pub struct CacheFile<M> {
    model: M,
    journal: Arc<Mutex<Journal<Option<Stored>>>>,
    departure: Departure,
}

/// How a model differs from the one that the file's header stands for. It is a part of each
/// record's key, so that one file can serve every job of a source.
#[derive(Default)]
pub(crate) struct Departure {
    pub prompt: Option<Prompt>,
    /// The guide and the decoding that the model is under, in words.
    pub wrappers: Option<String>,
}

impl<M> CacheFile<M> {
    /// The open file alone.
    pub(crate) fn without_model(self) -> CacheFile<()> {
        self.around((), Departure::default())
    }

    /// The open file around the model that it was opened for, which may have changed by now.
    pub(crate) fn around<N>(&self, model: N, departure: Departure) -> CacheFile<N> {
        CacheFile { model, journal: Arc::clone(&self.journal), departure }
    }

    fn journal(&self) -> MutexGuard<'_, Journal<Option<Stored>>> {
        self.journal.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<M: LanguageModel> CacheFile<M> {
    /// Opens or creates the file. One with another model's answers is refused.
    pub fn open(model: M, path: &Path) -> Result<Self, CacheFileError> {
        // Special tokens were no symbols in released files, whose other answers still hold.
        let (all, symbols) = (model.alphabet(), model.alphabet().len());
        let ordinary = all.symbols().filter(|&symbol| !all.is_special(symbol));
        let names: Vec<&str> = ordinary.map(|symbol| all.name(symbol)).collect();
        let alphabet = fingerprint(json_line(&names).expect("strings are valid JSON"));
        let journal =
            Journal::open(path, model.identity(), alphabet, move |line| is_valid(line, symbols))?;
        Ok(Self { model, journal: Arc::new(Mutex::new(journal)), departure: Departure::default() })
    }

    /// Counts here the queries that the file answers.
    pub(crate) fn counting_in(self, hits: Arc<AtomicUsize>) -> Self {
        self.journal().hits = hits;
        self
    }

    /// `kind`, and a digest of whatever else than the prefix the answer depends on.
    fn question(&mut self, kind: &str, then: Then, query: &Query<'_>) -> String {
        let Departure { prompt, wrappers } = &self.departure;
        let mut details: Vec<u8> = prompt.iter().flat_map(json_line).flatten().collect();
        details.extend(wrappers.iter().flat_map(|wrappers| wrappers.bytes()));
        if let Some(allowed) = query.allowed {
            details.push(allowed.stop.into());
            details.extend(allowed.symbols.iter().flat_map(|s| (s.index() as u32).to_le_bytes()));
        }
        if then == Then::Anything && query.may_move_on() {
            details.extend(b"then anything");
        }
        let alphabet = self.model.alphabet();
        let has_special = alphabet.is_special(Symbol::new(alphabet.len().saturating_sub(1)));
        if has_special && query.allowed.is_none() && self.model.guide().is_none() {
            details.extend(b"with special tokens");
        }
        if details.is_empty() { kind.to_owned() } else { kind.to_owned() + &fingerprint(details) }
    }

    /// Answers from the file where it can, and has `ask` answer the rest.
    fn answer(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        kind: &str,
        then: Then,
        ask: impl FnOnce(&mut M, &[Query<'_>]) -> Result<Vec<Option<Stored>>, ModelError>,
    ) -> Result<Vec<Option<Stored>>, ModelError> {
        let (mut answers, mut missing, mut keys) = (Vec::new(), Vec::new(), Vec::new());
        for query in queries {
            let symbols = prefixes.symbols(query.prefix);
            let prefix: Vec<_> = symbols.iter().map(|symbol| symbol.index() as u32).collect();
            let question = self.question(kind, then, query);
            let known = self.journal().get(&prefix, &question)?;
            if known.is_none() {
                missing.push(*query);
                keys.push((answers.len(), prefix, question));
            }
            answers.push(known.flatten());
        }
        if !missing.is_empty() {
            let fresh = ask(&mut self.model, &missing)?;
            for ((place, prefix, question), answer) in keys.into_iter().zip(fresh) {
                let record = Record { prefix, question, answer };
                self.journal().put(&record)?;
                answers[place] = record.answer;
            }
        }
        Ok(answers)
    }

    /// True probabilities. Where a text cannot stop, one record serves both values of `then`.
    fn unmasked(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
        then: Then,
    ) -> Result<Vec<OpenEnded>, ModelError> {
        let kind = format!("{UNMASKED} at {temperature} ");
        let answers = self.answer(prefixes, queries, &kind, then, |model, missing| {
            let fresh = then.ask(model, prefixes, missing, temperature)?;
            Ok(fresh.iter().map(|answer| Some(Stored::from(answer))).collect())
        })?;
        let answers = answers.iter().map(|answer| answer.as_ref().map(Stored::open_ended));
        Ok(answers.map(|answer| answer.unwrap_or(Probabilities::default().into())).collect())
    }
}

impl<M: LanguageModel> LanguageModel for CacheFile<M> {
    same_symbols_as!(model);

    fn identity(&self) -> String {
        self.model.identity()
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        let answers = self.answer(prefixes, queries, "", Then::End, |model, missing| {
            let to_answer = |whole: Distribution| Stored::new(whole.stop(), whole.next());
            let fresh = ask_checked(model, prefixes, missing)?;
            Ok(fresh.into_iter().map(|whole| whole.map(to_answer)).collect())
        })?;
        Ok(answers.into_iter().map(|answer| answer?.distribution()).collect())
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        let answers = self.unmasked(prefixes, queries, temperature, Then::End)?;
        Ok(answers.into_iter().map(|answer| answer.asked).collect())
    }

    fn open_ended_probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<OpenEnded>, ModelError> {
        self.unmasked(prefixes, queries, temperature, Then::Anything)
    }

    fn is_partial(&self) -> bool {
        self.model.is_partial()
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.model.set_prompt(prompt)?;
        self.departure.prompt = Some(prompt.clone());
        Ok(())
    }

    fn guide(&mut self) -> Option<&mut dyn Guide> {
        self.model.guide()
    }
}
