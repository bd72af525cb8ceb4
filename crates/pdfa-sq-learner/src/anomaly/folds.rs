//! Cross-fitting: each trace is scored by a model that was learned without it.

use pdfa_core::job::checkpoint;
use pdfa_core::{Pdfa, Sample, Scorer, TraceScore, seeded};
use rand::seq::SliceRandom;

const FOLDS: u64 = 5;
/// To score every trace of a sample with more steps than this, two halves do, in a quarter of the time.
const MANY_STEPS: usize = 500_000;
/// A large sample is calibrated on as many folds as hold this many traces,
const ENOUGH_TRACES: f64 = 4_000.0;
/// and this many steps in their distinct traces, which is what the time goes by.
const ENOUGH_STEPS: f64 = 50_000.0;

/// Deals a sample's draws out to the folds in turn, with its distinct traces in a random order.
pub(crate) struct Folds<'a> {
    pub sample: &'a Sample,
    pub draws: &'a [u64],
    /// The fold that gets each distinct trace's first draw.
    starts: Vec<u8>,
    count: u64,
    /// The folds before this one are held out in turn.
    used: u64,
    /// The distinct traces that are held out at some time, each with its draws in those folds.
    pub held_out: Vec<(usize, u64)>,
}

/// A trace's score under a model that did not see it.
#[derive(Clone, Copy)]
pub(crate) struct FoldScore {
    pub fold: usize,
    pub score: TraceScore,
    /// Whether it has a symbol that the model did not see, and would not have known.
    pub has_unseen: bool,
}

impl<'a> Folds<'a> {
    fn new(sample: &'a Sample, draws: &'a [u64], seed: u64, count: u64, used: u64) -> Self {
        let mut order: Vec<u32> = (0..draws.len() as u32).collect();
        order.shuffle(&mut seeded(seed));
        let (mut starts, mut next) = (vec![0; draws.len()], 0);
        for trace in order {
            starts[trace as usize] = next as u8;
            next = (next + draws[trace as usize]) % count;
        }
        let folds = Self { sample, draws, starts, count, used, held_out: Vec::new() };
        let held = |trace| (trace, (0..used).map(|fold| folds.draws_in(fold, trace)).sum());
        let held_out = (0..draws.len()).map(held).filter(|&(_, draws)| draws > 0).collect();
        Self { held_out, ..folds }
    }

    /// Folds that are all held out, so that every trace gets a score.
    pub fn all(sample: &'a Sample, draws: &'a [u64], seed: u64) -> Self {
        let count = if distinct_steps(sample) > MANY_STEPS { 2 } else { FOLDS };
        Self::new(sample, draws, seed, count, count)
    }

    /// Folds of which only as many are held out as calibration needs.
    pub fn enough(sample: &'a Sample, draws: &'a [u64], seed: u64) -> Self {
        let traces: u64 = draws.iter().sum();
        let share =
            (ENOUGH_TRACES / traces as f64).max(ENOUGH_STEPS / distinct_steps(sample) as f64);
        Self::new(sample, draws, seed, FOLDS, ((share * FOLDS as f64).ceil() as u64).min(FOLDS))
    }

    fn draws_in(&self, fold: u64, trace: usize) -> u64 {
        let turn = (fold + self.count - u64::from(self.starts[trace])) % self.count;
        (self.draws[trace] + self.count - 1 - turn) / self.count
    }

    /// The score of each trace of [`Self::held_out`]. `fit` learns from so many draws of each
    /// distinct trace, and `keep` gets each fold's model.
    pub fn scores(
        &self,
        mut fit: impl FnMut(&[u64]) -> Pdfa,
        mut keep: impl FnMut(Pdfa),
    ) -> Vec<FoldScore> {
        let mut scores = vec![None; self.held_out.len()];
        for fold in 0..self.used {
            let rest = |trace| self.draws[trace] - self.draws_in(fold, trace);
            let rest: Vec<u64> = (0..self.draws.len()).map(rest).collect();
            let mut seen = vec![false; self.sample.alphabet().len()];
            for ((trace, _), _) in self.sample.iter().zip(&rest).filter(|(_, draws)| **draws > 0) {
                trace.iter().for_each(|&symbol| seen[symbol] = true);
            }
            let model = fit(&rest);
            let scorer = Scorer::new(&model);
            for (&(trace, _), score) in self.held_out.iter().zip(&mut scores) {
                if score.is_none() && self.draws_in(fold, trace) > 0 {
                    checkpoint();
                    let trace = self.sample.trace(trace);
                    let has_unseen = trace.iter().any(|&symbol| !seen[symbol]);
                    let fold = fold as usize;
                    *score = Some(FoldScore { fold, score: scorer.score(trace), has_unseen });
                }
            }
            keep(model);
        }
        scores.into_iter().map(|score| score.expect("each trace is in a fold")).collect()
    }
}

fn distinct_steps(sample: &Sample) -> usize {
    sample.iter().map(|(trace, _)| trace.len() + 1).sum()
}
