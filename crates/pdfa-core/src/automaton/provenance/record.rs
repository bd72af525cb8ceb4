//! The measured prefixes as a model file holds them.
//!
//! They are walked beside the model, by symbol names. Most got the very answer that the model gives
//! after them, so only the others need a row of their own. No state is named, which is why the
//! record outlives minimising.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use hashbrown::HashMap;
use serde::{Deserialize, Serialize};

use super::{Measured, Measurement};
use crate::internal::Priority;
use crate::{Alphabet, Distribution, Outcome, Pdfa, StateId, Symbol};

/// The prefixes, and the probabilities in rows of their own, that even the smallest model may keep.
const ALLOWANCE: usize = 1_000;

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub(super) struct Record {
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    may_not_end: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    is_conditioned: bool,
    /// The source's, where it is not the model's.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    separator: Option<String>,
    /// The names that the prefixes refer to by number.
    symbols: Vec<String>,
    /// The bytes of those symbols whose name is not their text.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    texts: Vec<(u32, Vec<u8>)>,
    /// The empty prefix first. Each comes after one that leads to it.
    prefixes: Vec<Prefix>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
#[serde(default)]
struct Prefix {
    /// Symbols, and the prefixes that they lead to.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    next: Vec<(u32, u32)>,
    /// The probabilities of stopping and of each symbol, where they are not the model's.
    #[serde(skip_serializing_if = "Option::is_none")]
    row: Option<(f64, Vec<(u32, f64)>)>,
    #[serde(skip_serializing_if = "is_zero")]
    open: f64,
    /// The probability that the row shares out, if that is not all but `open`.
    #[serde(skip_serializing_if = "Option::is_none")]
    known: Option<f64>,
}

fn is_zero(number: &f64) -> bool {
    *number == 0.0
}

/// Where a symbol leads in a model, which may have been left already.
fn follow(model: &Pdfa, state: Option<StateId>, symbol: Option<Symbol>) -> Option<StateId> {
    model.step(state?, symbol?).filter(|edge| edge.probability > 0.0).map(|edge| edge.target)
}

impl Record {
    /// Takes prefixes likeliest first, for as long as the allowance lasts.
    pub fn new(model: &Pdfa, measured: &Measured) -> Self {
        let Measured { alphabet: ref source, may_not_end, is_conditioned, .. } = *measured;
        let in_model: Vec<_> = source.names().map(|name| model.alphabet().get(name)).collect();
        let in_source: Vec<_> = model.alphabet().names().map(|name| source.get(name)).collect();
        let most_prefixes = ALLOWANCE + 2 * model.state_count();
        // Conditioning changes every row, so there each measured prefix needs its own.
        let edges = model.edges.len();
        let mut entries = ALLOWANCE + if is_conditioned { 2 * edges } else { edges / 2 };

        let separator = measured.separator.clone().filter(|own| own != model.separator());
        let mut record = Self { separator, may_not_end, is_conditioned, ..Self::default() };
        let (mut numbers, mut symbol_numbers) = (HashMap::new(), vec![None; source.len()]);
        let mut number_of = |record: &mut Self, symbol: Symbol| {
            *symbol_numbers[symbol.index()].get_or_insert_with(|| record.name(source, symbol))
        };
        let mut heap = BinaryHeap::new();
        if !measured.prefixes.is_empty() {
            heap.push((Priority(0.0), Reverse((0, Some(model.initial()))), None));
        }
        while let Some((Priority(log_mass), Reverse((at, state)), parent)) = heap.pop() {
            let mut number = numbers.get(&(at, state)).copied();
            if number.is_none() && record.prefixes.len() < most_prefixes {
                let answer: &Measurement = &measured.prefixes[at];
                let (open, size) = (answer.open, answer.next.next().len());
                let known = is_conditioned.then_some(answer.known);
                let share = state.map_or(0.0, |at| shared(model, at, &answer.next, &in_source));
                // Its row is the model's, or one of its own, or as much of the model's as is sure.
                let prefix = if share == 1.0 {
                    Prefix { open, known, ..Prefix::default() }
                } else if size <= entries {
                    entries -= size;
                    let next = answer.next.next().iter();
                    let next = next.map(|&(symbol, p)| (number_of(&mut record, symbol), p));
                    let row = Some((answer.next.stop(), next.collect()));
                    Prefix { row, open, known, ..Prefix::default() }
                } else if share > 0.0 && !is_conditioned {
                    Prefix { open: 1.0 - share * answer.known, ..Prefix::default() }
                } else {
                    continue;
                };
                let own = record.prefixes.len() as u32;
                for (symbol, probability, child) in answer.steps() {
                    let after = follow(model, state, in_model[symbol.index()]);
                    if let Some(child) = child.filter(|_| prefix.row.is_some() || after.is_some()) {
                        let priority = Priority(log_mass + probability.ln());
                        heap.push((priority, Reverse((child, after)), Some((own, symbol))));
                    }
                }
                record.prefixes.push(prefix);
                numbers.insert((at, state), own);
                number = Some(own);
            }
            if let Some(((parent, symbol), number)) = parent.zip(number) {
                let symbol = number_of(&mut record, symbol);
                record.prefixes[parent as usize].next.push((symbol, number));
            }
        }
        record
    }

    fn name(&mut self, alphabet: &Alphabet, symbol: Symbol) -> u32 {
        let number = self.symbols.len() as u32;
        self.symbols.push(alphabet.name(symbol).to_owned());
        if alphabet.text(symbol) != alphabet.name(symbol).as_bytes() {
            self.texts.push((number, alphabet.text(symbol).to_vec()));
        }
        number
    }

    pub fn check(&self, model: &Pdfa) -> Result<(), String> {
        // The model's rows are valid, so any one serves in place of them all.
        let any = Arc::new(model.distribution(model.initial()));
        self.walk(model, |_| Arc::clone(&any)).map(drop)
    }

    /// The answers in full, over the model's alphabet with more symbols at its end, and the model's
    /// state after each prefix.
    pub fn read(&self, model: &Pdfa) -> Result<(Measured, Vec<Option<StateId>>), String> {
        let mut rows = vec![None; model.state_count()];
        self.walk(model, |state| {
            Arc::clone(rows[state.index()].get_or_insert_with(|| model.distribution(state).into()))
        })
    }

    fn walk(
        &self,
        model: &Pdfa,
        mut row_of: impl FnMut(StateId) -> Arc<Distribution>,
    ) -> Result<(Measured, Vec<Option<StateId>>), String> {
        let mut alphabet = model.alphabet().clone();
        let symbols: Vec<Symbol> = self.symbols.iter().map(|name| alphabet.intern(name)).collect();
        let symbol = |number: u32| {
            let symbol = symbols.get(number as usize).copied();
            symbol.ok_or_else(|| format!("refers to symbol {number}, which it does not list"))
        };
        for (number, text) in &self.texts {
            alphabet.unusual_texts.insert(symbol(*number)?, text[..].into());
        }
        let mut states = vec![None; self.prefixes.len()];
        states.iter_mut().take(1).for_each(|first| *first = Some(Some(model.initial())));
        let mut prefixes = Vec::with_capacity(self.prefixes.len());
        for (at, Prefix { next, row, open, known }) in self.prefixes.iter().enumerate() {
            let misfit =
                || format!("has a measured prefix, number {at}, that does not fit the model");
            let state = states[at].ok_or_else(misfit)?;
            let distribution = match row {
                Some((stop, row)) => {
                    let row = row.iter().map(|&(number, p)| Ok((symbol(number)?, p)));
                    Distribution::from_probabilities(*stop, row.collect::<Result<_, String>>()?)
                        .map(Arc::new)
                }
                None => state.map(&mut row_of),
            };
            let mut children = Vec::with_capacity(next.len());
            for &(number, child) in next {
                let after = follow(model, state, Some(symbol(number)?));
                let reached = states.get_mut(child as usize).ok_or_else(misfit)?;
                if *reached.get_or_insert(after) != after {
                    return Err(misfit());
                }
                children.push((symbol(number)?, child as usize));
            }
            children.sort_unstable();
            let known = known.unwrap_or(1.0 - open);
            let is_share = *open >= 0.0 && known >= 0.0 && open + known <= 1.0 + 1e-6;
            let next = distribution.filter(|_| is_share).ok_or_else(misfit)?;
            prefixes.push(Measurement { next, known, open: *open, children });
        }
        let Self { may_not_end, is_conditioned, .. } = *self;
        let separator = self.separator.clone();
        let measured = Measured { alphabet, separator, prefixes, may_not_end, is_conditioned };
        Ok((measured, states.into_iter().flatten().collect()))
    }
}

/// The largest s such that the source gives each outcome at least s times what a state does.
fn shared(model: &Pdfa, state: StateId, source: &Distribution, renamed: &[Option<Symbol>]) -> f64 {
    let ratio = |(outcome, own): (Outcome, f64)| match outcome {
        Outcome::Stop => source.stop() / own,
        Outcome::Symbol(symbol) => renamed[symbol.index()]
            .map_or(0.0, |symbol| source.probability(Outcome::Symbol(symbol)) / own),
    };
    let own = model.distribution(state);
    let least = own.outcomes().map(ratio).fold(1.0, f64::min);
    // An outcome that only the source has may be too rare to show in the others.
    if own.outcomes().count() == source.outcomes().count() { least } else { least.min(1.0 - 1e-15) }
}
