//! Weighted traces, and their split into training and held-out ones.

use pdfa_core::job::checkpoint;
use pdfa_core::{Sample, Symbol};

use super::constants::FOLDS;
use super::tables::OutcomeId;

/// A distinct trace.
#[derive(Clone, Copy)]
pub(super) struct Trace<'a> {
    pub symbols: &'a [Symbol],
    /// Its first position. Each symbol of the whole corpus has a position, and so has each end.
    pub start: usize,
    /// The draws that it stands for.
    pub weight: f64,
}

impl Trace<'_> {
    /// Its positions: one for each symbol, and one for the end.
    #[inline]
    pub fn positions(&self) -> std::ops::Range<usize> {
        self.start..self.start + self.symbols.len() + 1
    }

    /// What happens after so many symbols.
    #[inline]
    pub fn outcome(&self, step: usize) -> OutcomeId {
        self.symbols.get(step).map_or(OutcomeId::STOP, |&symbol| OutcomeId::of(symbol))
    }
}

#[derive(Clone, Copy)]
enum Part {
    Whole,
    Training,
    HeldOut,
}

/// A view of a sample. It takes no memory of its own.
#[derive(Clone, Copy)]
pub(super) struct Corpus<'a> {
    pub sample: &'a Sample,
    draws: &'a [u64],
    /// Of the distinct traces that have draws, it takes one in this many.
    stride: usize,
    /// The number of positions on both sides of the split.
    pub positions: usize,
    part: Part,
    fold: u64,
}

impl<'a> Corpus<'a> {
    /// Distinct trace i counts `draws[i]` times, and is left out if that is 0.
    pub fn new(sample: &'a Sample, draws: &'a [u64]) -> Self {
        Self::strided(sample, draws, 1)
    }

    fn strided(sample: &'a Sample, draws: &'a [u64], stride: usize) -> Self {
        let corpus = Self { sample, draws, stride, positions: 0, part: Part::Whole, fold: 0 };
        Self { positions: corpus.traces().map(|trace| trace.positions().len()).sum(), ..corpus }
    }

    /// Nine tenths and the other tenth: every tenth draw in the sample's own order. Under ten
    /// draws, nothing is held out.
    pub fn split(self, seed: u64) -> (Self, Option<Self>) {
        let part = |part| Self { part, fold: seed % FOLDS, ..self };
        if self.traces().map(|trace| trace.weight).sum::<f64>() < FOLDS as f64 {
            return (self, None);
        }
        (part(Part::Training), Some(part(Part::HeldOut)))
    }

    /// Both sides of the split together.
    pub fn whole(self) -> Self {
        Self { part: Part::Whole, ..self }
    }

    /// Evenly spaced distinct traces with about so many positions, if there are more.
    pub fn thinned(self, positions: usize) -> Self {
        match self.positions.div_ceil(positions) {
            0 | 1 => self,
            stride => Self::strided(self.sample, self.draws, self.stride * stride),
        }
    }

    pub fn symbol_kinds(self) -> usize {
        self.sample.alphabet().len()
    }

    pub fn traces(self) -> impl Iterator<Item = Trace<'a>> + Clone {
        let (mut position, mut before) = (0, self.fold);
        let drawn = self.draws.iter().enumerate().filter(|(_, draws)| **draws > 0);
        drawn.step_by(self.stride).filter_map(move |(index, &draws)| {
            checkpoint();
            let symbols = self.sample.trace(index);
            let (start, held_out) = (position, (before + draws) / FOLDS - before / FOLDS);
            position += symbols.len() + 1;
            before += draws;
            let draws = match self.part {
                Part::Whole => draws,
                Part::Training => draws - held_out,
                Part::HeldOut => held_out,
            };
            (draws > 0).then_some(Trace { symbols, start, weight: draws as f64 })
        })
    }
}
