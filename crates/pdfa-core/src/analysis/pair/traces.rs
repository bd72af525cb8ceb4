//! The traces on which two models differ most.

use hashbrown::HashSet;

use super::product::aligned;
use crate::analysis::AnalysisError;
use crate::analysis::choices::Choices;
use crate::analysis::single::likeliest::{LikelyTrace, Ranking};
use crate::job::checkpoint;
use crate::{Alphabet, Pdfa, Scorer, Symbol};

/// The traces of each model that are looked at: at first, and if those do not settle it.
const TRACES: [usize; 2] = [2_000, 50_000];
const MAX_WORK: usize = 20_000_000;

/// A trace that two models give different probabilities.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceDifference {
    /// The trace, in the symbols of [`TraceDifferences::alphabet`].
    pub symbols: Vec<Symbol>,
    /// Its probability under the first model, and under the second.
    pub probabilities: [f64; 2],
}

impl TraceDifference {
    /// The absolute difference.
    pub fn size(&self) -> f64 {
        (self.probabilities[0] - self.probabilities[1]).abs()
    }
}

/// The traces whose probabilities differ most between two models.
#[derive(Clone, Debug, PartialEq)]
pub struct TraceDifferences {
    /// The first model's symbols, and then the others of the second.
    pub alphabet: Alphabet,
    /// The largest difference first.
    pub traces: Vec<TraceDifference>,
    /// No other trace differs by more than this. It is at most the last difference listed, unless
    /// the models are so alike, or so spread out, that the search reached its limit of work.
    pub others_at_most: f64,
}

impl TraceDifferences {
    /// Finds up to `count` traces. A difference is at most the larger probability, so this goes
    /// through both models' traces, likeliest first, until the rest cannot matter.
    pub fn new(first: &Pdfa, second: &Pdfa, count: usize) -> Result<Self, AnalysisError> {
        let models = [first, &aligned(first, second)];
        let (choices, scorers) =
            ([Choices::of(models[0])?, Choices::of(models[1])?], models.map(Scorer::new));
        let alphabet = models[1].alphabet().clone();
        let mut found = Self { alphabet, traces: Vec::new(), others_at_most: 0.0 };
        for wanted in TRACES.map(|traces| traces.max(count.saturating_add(1))) {
            let rankings =
                [0, 1].map(|side| Ranking::new(&choices[side], models[side].initial(), wanted));
            if found.search(rankings, wanted, &scorers, count) {
                break;
            }
        }
        Ok(found)
    }

    /// Starts afresh, with up to `wanted` traces of each model. Tells whether the rest cannot matter.
    fn search(
        &mut self,
        mut rankings: [Ranking<'_>; 2],
        wanted: usize,
        scorers: &[Scorer<'_>; 2],
        count: usize,
    ) -> bool {
        let (mut ahead, mut left) = (rankings.each_mut().map(Iterator::next), [wanted - 1; 2]);
        let (traces, mut seen, mut dropped) = (&mut self.traces, HashSet::new(), 0.0);
        traces.clear();
        let probability = |trace: &Option<LikelyTrace>| {
            trace.as_ref().map_or(0.0, |trace| trace.log_probability.exp())
        };
        loop {
            checkpoint();
            let next = ahead.each_ref().map(probability);
            let side = usize::from(next[1] > next[0]);
            let floor = traces.last().filter(|_| traces.len() == count).map(TraceDifference::size);
            let is_settled = count == 0 || next[side] <= floor.unwrap_or(0.0);
            let may_go_on = !is_settled && left[side] > 0 && rankings[side].work < MAX_WORK;
            let Some(trace) = ahead[side].take().filter(|_| may_go_on) else {
                self.others_at_most = next[side].max(dropped);
                return is_settled;
            };
            (ahead[side], left[side]) = (rankings[side].next(), left[side] - 1);
            let probabilities =
                scorers.each_ref().map(|scorer| scorer.log_probability(&trace.symbols).exp());
            let found = TraceDifference { symbols: trace.symbols, probabilities };
            // A long product of probabilities has rounding errors of its own.
            if found.size() > 1e-12 * next[side] && seen.insert(found.symbols.clone()) {
                let place = traces.partition_point(|other| other.size() >= found.size());
                traces.insert(place, found);
                let surplus = traces.drain(count.min(traces.len())..);
                dropped = surplus.map(|last| last.size()).fold(dropped, f64::max);
            }
        }
    }
}
