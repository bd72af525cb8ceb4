//! A sample, or one side of its split into training and held-out traces.

use pdfa_core::{Sample, Symbol};

/// One trace in this many is held out.
const FOLDS: u64 = 10;

/// A distinct trace.
#[derive(Clone, Copy)]
pub(super) struct Trace<'a> {
    pub symbols: &'a [Symbol],
    /// Its first position. Each symbol of the whole sample has a position, and so has each end.
    pub start: usize,
    /// How often it came.
    pub weight: f64,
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
    sample: &'a Sample,
    /// For each distinct trace, the draws that it stands for. Those with none are left out.
    draws: &'a [u64],
    part: Part,
    fold: u64,
}

impl<'a> Corpus<'a> {
    pub fn new(sample: &'a Sample, draws: &'a [u64]) -> Self {
        Self { sample, draws, part: Part::Whole, fold: 0 }
    }

    /// Both sides of the split together.
    pub fn whole(self) -> Self {
        Self { part: Part::Whole, ..self }
    }

    /// Nine tenths and the other tenth: every tenth trace in the sample's own order, repeats
    /// included. A sample of under ten traces has no split.
    pub fn split(self, seed: u64) -> Option<(Self, Self)> {
        let part = |part| Self { part, fold: seed % FOLDS, ..self };
        (self.draws.iter().sum::<u64>() >= FOLDS)
            .then(|| (part(Part::Training), part(Part::HeldOut)))
    }

    pub fn sample(self) -> &'a Sample {
        self.sample
    }

    /// The number of symbols. As an *outcome*, this index stands for stopping.
    pub fn symbols(self) -> usize {
        self.sample.alphabet().len()
    }

    /// The number of positions in the whole sample.
    pub fn positions(self) -> usize {
        self.whole().traces().map(|trace| trace.symbols.len() + 1).sum()
    }

    pub fn traces(self) -> impl Iterator<Item = Trace<'a>> {
        let (mut position, mut before) = (0, self.fold);
        let drawn = self.draws.iter().enumerate().filter(|(_, count)| **count > 0);
        drawn.filter_map(move |(index, &count)| {
            let symbols = self.sample.trace(index);
            let (start, held_out) = (position, (before + count) / FOLDS - before / FOLDS);
            position += symbols.len() + 1;
            before += count;
            let count = match self.part {
                Part::Whole => count,
                Part::Training => count - held_out,
                Part::HeldOut => held_out,
            };
            (count > 0).then_some(Trace { symbols, start, weight: count as f64 })
        })
    }
}
