//! What is usual in each *slot*: a place where an event has a value, such as a status. The wait
//! since the case's previous event is one more slot, of that pair of symbols.
//!
//! A slot is [`Closed`], a [`Quantity`], or *open*. Any value may come in an open one, so the table
//! leaves those out.

mod closed;
mod fit;
mod quantity;

use serde::{Deserialize, Serialize};

pub use self::closed::{Closed, Code};
pub(crate) use self::fit::closed_slots;
pub use self::fit::fit_slots;
pub use self::quantity::Quantity;
use super::reason::{Cause, Finding};
use crate::Symbol;
use crate::log::{Case, Pace, Slot, Slots, Value};

/// The slots whose values can surprise. Symbols are given by their indices in the alphabet.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct SlotTable {
    /// By symbol and name, in that order.
    pub values: Vec<(u32, String, Usual)>,
    /// By the symbols before and after the wait, in that order.
    pub waits: Vec<(u32, u32, Quantity)>,
    /// Whether the waits are in seconds, and not in a unit of the log's own.
    pub in_seconds: bool,
    /// How long a case may be silent at a log's start or end, and still be under way.
    #[serde(default, skip_serializing_if = "Pace::is_empty")]
    pub pace: Pace,
}

/// What a slot held in training.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Usual {
    /// A few words or codes.
    Closed(Closed),
    /// Amounts.
    Quantity(Quantity),
}

/// A value or a wait, beside what is usual there.
#[derive(Clone, Copy, Debug)]
enum Observed<'a> {
    Code(&'a str, &'a Closed, Value<'a>),
    Amount(&'a str, &'a Quantity, f64),
    Wait(&'a Quantity, f64),
}

/// A case's most surprising code, amount or wait.
#[derive(Clone, Copy, Debug, Default)]
pub struct Oddity<'a> {
    /// In nats. It is 0 if the case has none, or only ordinary ones.
    pub surprise: f64,
    /// The index of its event, and what was observed there.
    event: Option<(usize, Observed<'a>)>,
}

impl SlotTable {
    /// Whether it has no slot.
    pub fn is_empty(&self) -> bool {
        self.values.is_empty() && self.waits.is_empty()
    }

    /// A case's most surprising code, amount and wait, in that order. If the table was fitted to
    /// the case, `is_own` takes each of its values out before judging it.
    pub fn oddities<'a>(&'a self, case: Case<'a>, slots: &Slots, is_own: bool) -> [Oddity<'a>; 3] {
        let mut worst = [Oddity::default(); 3];
        let mut offer = |step, observed| {
            let (kind, surprise) = match observed {
                Observed::Code(_, closed, value) => (0, closed.surprise(value, is_own)),
                Observed::Amount(_, quantity, amount) => (1, quantity.surprise(amount, is_own)),
                Observed::Wait(quantity, wait) => (2, quantity.surprise(wait, is_own)),
            };
            if surprise > worst[kind].surprise {
                worst[kind] = Oddity { surprise, event: Some((step, observed)) };
            }
        };
        for (step, &symbol) in case.symbols.iter().enumerate() {
            let known = self.slots_of(symbol);
            for (slot, value) in values_of(case, step).take_while(|_| !known.is_empty()) {
                match (named(known, name_of(slot, slots)), value) {
                    (Some((_, name, Usual::Closed(closed))), _) => {
                        offer(step, Observed::Code(name, closed, value));
                    }
                    (Some((_, name, Usual::Quantity(quantity))), Value::Number(amount)) => {
                        offer(step, Observed::Amount(name, quantity, amount));
                    }
                    _ => {}
                }
            }
        }
        for (before, wait) in case.waits().enumerate() {
            let Some(wait) = wait else { continue };
            let pair = [before, before + 1].map(|step| case.symbols[step].index() as u32);
            if let Ok(at) = self.waits.binary_search_by_key(&pair, |entry| [entry.0, entry.1]) {
                offer(before + 1, Observed::Wait(&self.waits[at].2, wait));
            }
        }
        worst
    }

    fn slots_of(&self, symbol: Symbol) -> &[(u32, String, Usual)] {
        let symbol = symbol.index() as u32;
        let later = &self.values[self.values.partition_point(|entry| entry.0 < symbol)..];
        &later[..later.partition_point(|entry| entry.0 == symbol)]
    }

    /// The cause that names an oddity of a trace.
    pub(super) fn cause(
        &self,
        oddity: Oddity<'_>,
        trace: &[Symbol],
        is_own: bool,
    ) -> Option<Cause> {
        let (step, observed) = oddity.event?;
        let symbol = trace[step];
        let finding = match observed {
            Observed::Code(slot, closed, value) => Finding::Value {
                symbol,
                slot: slot.to_owned(),
                value: Code::from(value).to_string(),
                count: closed.count(value).saturating_sub(is_own.into()),
                lines: closed.lines() - u64::from(is_own),
            },
            Observed::Amount(slot, quantity, amount) => {
                Finding::Large { symbol, slot: slot.to_owned(), amount, usual: quantity.usual() }
            }
            Observed::Wait(quantity, wait) => {
                let (after, usual) = (trace[step - 1], quantity.usual());
                Finding::Slow { symbol, after, wait, usual, in_seconds: self.in_seconds }
            }
        };
        Some(Cause::new(step, finding))
    }

    /// Whether it is in order, and each slot makes sense.
    pub(super) fn is_valid(&self) -> bool {
        self.values.is_sorted_by(|a, b| (a.0, &a.1) < (b.0, &b.1))
            && self.waits.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1))
            && self.pace.is_valid()
            && self.waits.iter().all(|entry| entry.2.is_valid())
            && self.values.iter().all(|entry| match &entry.2 {
                Usual::Closed(closed) => closed.is_valid(),
                Usual::Quantity(quantity) => quantity.is_valid(),
            })
    }
}

/// The entry with this name, among those of one symbol.
#[inline]
fn named<'a>(entries: &'a [(u32, String, Usual)], name: &str) -> Option<&'a (u32, String, Usual)> {
    // Names of different lengths are told apart without a look at their letters.
    match entries.len() {
        ..=8 => entries.iter().find(|entry| entry.1 == name),
        _ => {
            entries.binary_search_by(|entry| entry.1.as_str().cmp(name)).ok().map(|at| &entries[at])
        }
    }
}

/// An event's values. If it has a start, its seconds of work are one more, in no slot of the log's.
#[inline]
fn values_of(case: Case<'_>, step: usize) -> impl Iterator<Item = (Option<Slot>, Value<'_>)> {
    let work = case.work(step).map(|seconds| (None, Value::Number(seconds)));
    case.values(step).map(|(slot, value)| (Some(slot), value)).chain(work)
}

#[inline]
fn name_of(slot: Option<Slot>, slots: &Slots) -> &str {
    slot.map_or("the working time (s)", |slot| slots.name(slot))
}
