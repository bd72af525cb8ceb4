//! How odd it is that one symbol comes straight after another.

use serde::{Deserialize, Serialize};

use crate::Symbol;
use crate::log::Cuts;

/// This is added to the count of each pair.
const PRIOR_COUNT: f64 = 0.2;

/// How many training traces had each pair of neighbours, as codes of the rule's vocabulary. One more
/// code, the *boundary*, stands for both the start and the stop.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize)]
pub struct Pairs {
    /// How many traces had each code. All had the boundary, which comes last.
    pub spreads: Vec<u64>,
    /// The two codes and the number of traces, sorted.
    pub counts: Vec<(u32, u32, u64)>,
}

impl Pairs {
    /// Each pair of neighbours in a trace of codes, with the position of the second. A cut end has
    /// no pair with the boundary.
    pub fn of<'t>(
        &self,
        codes: &'t [Symbol],
        cut: Cuts,
    ) -> impl Iterator<Item = (usize, [usize; 2])> + use<'t> {
        let boundary = self.spreads.len() - 1;
        let code = move |at: usize| codes.get(at).map_or(boundary, |code| code.index());
        let positions = usize::from(cut.start)..codes.len() + usize::from(!cut.end);
        positions.map(move |at| (at, [code(at.wrapping_sub(1)), code(at)]))
    }

    pub(super) fn traces(&self) -> u64 {
        self.spreads[self.spreads.len() - 1]
    }

    /// How many training traces had a pair.
    pub fn count(&self, pair: [usize; 2]) -> u64 {
        let found = self.counts.binary_search_by_key(&pair, |&(a, b, _)| [a as usize, b as usize]);
        found.map_or(0, |at| self.counts[at].2)
    }

    /// A pair is odd if few traces have it, though many have each of its symbols. So pairs that no
    /// trace has are still ranked among themselves. `own` is 1 for a training trace, which must not
    /// count itself.
    pub fn oddness(&self, pair: [usize; 2], own: u64) -> f64 {
        self.oddness_given(pair, self.count(pair), own)
    }

    fn oddness_given(&self, pair: [usize; 2], count: u64, own: u64) -> f64 {
        let others = |count: u64| count.saturating_sub(own) as f64;
        let share =
            |code: usize| (others(self.spreads[code]) + 1.0) / (others(self.traces()) + 1.0);
        (share(pair[0]) * share(pair[1])).sqrt() / (others(count) + PRIOR_COUNT)
    }

    /// Whether it is in order, and is for so many codes besides the boundary.
    pub(super) fn fits(&self, codes: usize) -> bool {
        self.spreads.len() == codes + 1
            && self.counts.is_sorted_by(|a, b| (a.0, a.1) < (b.0, b.1))
            && self.counts.iter().all(|&(a, b, _)| a.max(b) as usize <= codes)
    }
}

/// The [oddness](Pairs::oddness) of every pair, to judge many traces.
#[derive(Clone, Debug)]
pub(super) struct PairTable {
    width: usize,
    oddness: Vec<f32>,
}

impl PairTable {
    /// The most codes, which keeps the table to a few megabytes.
    pub const MAX_CODES: usize = 1_001;

    pub fn new(pairs: &Pairs) -> Self {
        let width = pairs.spreads.len();
        let unseen = |cell| pairs.oddness_given([cell / width, cell % width], 0, 0) as f32;
        let mut oddness: Vec<_> = (0..width * width).map(unseen).collect();
        for &(a, b, count) in &pairs.counts {
            let (a, b) = (a as usize, b as usize);
            oddness[a * width + b] = pairs.oddness_given([a, b], count, 0) as f32;
        }
        Self { width, oddness }
    }

    #[inline]
    pub fn oddness(&self, [a, b]: [usize; 2]) -> f64 {
        self.oddness[a * self.width + b].into()
    }
}
