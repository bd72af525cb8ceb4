//! What is counted in two logs. Each count is a share of another, its *whole*.

use std::hash::BuildHasher;

use foldhash::quality::FixedState;
use hashbrown::HashMap;

use crate::job::checkpoint;
use crate::{Alphabet, Outcome, Sample, Symbol};

/// The count of cases. As the whole of a step, it stands for the start of a case.
pub(super) const CASES: usize = 0;
/// The count of steps, ends included.
pub(super) const STEPS: usize = 1;

/// The part of its whole that a count is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Part {
    /// All of it: [`CASES`] or [`STEPS`].
    All,
    /// The cases that have an activity.
    Having(Symbol),
    /// The cases whose trace has this hash.
    Trace(u64),
    /// The times that this came next. Nested, these count runs of one, two and three steps.
    Next(Outcome),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Count {
    pub whole: usize,
    pub part: Part,
    /// In each log.
    pub totals: [u64; 2],
    /// The log and the distinct trace in which it first came.
    pub example: (u8, u32),
}

/// Two logs over one alphabet, and what is counted in them.
pub(super) struct Logs<'a> {
    pub samples: [&'a Sample; 2],
    pub alphabet: Alphabet,
    /// Each log's symbols, as symbols of `alphabet`.
    renamed: [Vec<Symbol>; 2],
    /// Each comes after its whole. A count's *number* is its index here.
    pub counts: Vec<Count>,
}

impl<'a> Logs<'a> {
    pub fn new(samples: [&'a Sample; 2]) -> Self {
        let (alphabet, second) = samples[0].alphabet().union(samples[1].alphabet());
        let renamed = [samples[0].alphabet().symbols().collect(), second];
        let logs = Self { samples, alphabet, renamed, counts: Vec::new() };
        Self { counts: logs.count(), ..logs }
    }

    pub fn trace(&self, side: usize, index: usize) -> Vec<Symbol> {
        let trace = self.samples[side].trace(index).iter();
        trace.map(|symbol| self.renamed[side][symbol.index()]).collect()
    }

    fn count(&self) -> Vec<Count> {
        let all = |whole| Count { whole, part: Part::All, totals: [0; 2], example: (0, 0) };
        let (mut counts, mut numbers) = (vec![all(CASES), all(STEPS)], HashMap::new());
        for (side, sample) in self.samples.iter().enumerate() {
            counts[CASES].totals[side] = sample.trace_count();
            counts[STEPS].totals[side] = sample.trace_count() + sample.symbol_count();
            for index in 0..sample.distinct_count() {
                walk(self.trace(side, index), |whole, part| {
                    let number = *numbers.entry(key(whole, part)).or_insert_with(|| {
                        let example = (side as u8, index as u32);
                        counts.push(Count { whole, part, totals: [0; 2], example });
                        counts.len() - 1
                    });
                    counts[number].totals[side] += sample.count(index);
                    Some(number)
                });
            }
        }
        counts
    }
}

/// One word that stands for a count, so that the table of them stays small. Two traces have the
/// same with a negligible chance, and are then counted as one.
pub(super) fn key(whole: usize, part: Part) -> u64 {
    match part {
        Part::All => 0,
        Part::Having(symbol) => 1 << 62 | symbol.index() as u64,
        Part::Trace(hash) => 1 << 63 | hash,
        Part::Next(Outcome::Stop) => (whole as u64) << 31,
        Part::Next(Outcome::Symbol(symbol)) => ((whole as u64) << 31) + symbol.index() as u64 + 1,
    }
}

/// Calls `add` with the whole and the part of each thing that counts in a trace. It answers with
/// that count's number, or with `None` if neither the count nor its own parts are wanted.
pub(super) fn walk(mut trace: Vec<Symbol>, mut add: impl FnMut(usize, Part) -> Option<usize>) {
    checkpoint();
    add(CASES, Part::Trace(FixedState::default().hash_one(&trace)));
    // The counts of the last step, and of the last two.
    let mut runs = [Some(CASES), None];
    for outcome in trace.iter().map(|&symbol| Outcome::Symbol(symbol)).chain([Outcome::Stop]) {
        let [one, two, _three] =
            [Some(STEPS), runs[0], runs[1]].map(|run| add(run?, Part::Next(outcome)));
        runs = [one, two];
    }
    trace.sort_unstable();
    trace.dedup();
    trace.into_iter().for_each(|symbol| _ = add(CASES, Part::Having(symbol)));
}
