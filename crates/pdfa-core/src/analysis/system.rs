//! The balance equations of one component, and the choice of a method for them.

use super::AnalysisError;
use super::eliminate::{Reduction, solve_dense};
use super::iterate::iterate;

/// Up to this many unknowns, a dense matrix is the quickest.
pub(super) const SMALL: usize = 96;

/// One attempt at a system that is not small.
struct Attempt {
    /// Unknowns are eliminated while that takes at most this many updates each.
    fill: usize,
    /// If no more than this many remain, they get a dense matrix.
    dense: usize,
    /// Otherwise they get this many cycles of iteration.
    cycles: usize,
}

const ATTEMPTS: [Attempt; 3] = [
    Attempt { fill: 4, dense: 200, cycles: 80 },
    Attempt { fill: 100, dense: 1_500, cycles: 400 },
    Attempt { fill: 1_000, dense: 4_000, cycles: 4_000 },
];

/// The rate at which one unknown feeds another.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub source: u32,
    pub target: u32,
    pub rate: f64,
}

impl Arc {
    pub fn new(source: usize, target: usize, rate: f64) -> Self {
        Self { source: source as u32, target: target as u32, rate }
    }
}

/// For each j, what leaves equals what comes: `x[j] * totals[j] = inflow[j] + Σ x[i] * rate(i, j)`.
///
/// A loop adds the same to both sides, so there are none. No method subtracts one rate from
/// another, which is why nearly closed components keep their precision.
pub(super) struct System {
    pub inflow: Vec<f64>,
    pub exits: Vec<f64>,
    /// Each unknown's exit plus the rates out of it.
    pub totals: Vec<f64>,
    /// The arcs into j are at `starts[j]..starts[j + 1]` in `sources` and `rates`.
    pub starts: Vec<usize>,
    pub sources: Vec<u32>,
    pub rates: Vec<f64>,
}

impl System {
    pub fn new(inflow: Vec<f64>, exits: Vec<f64>, arcs: impl Iterator<Item = Arc> + Clone) -> Self {
        let arcs = arcs.filter(|arc| arc.source != arc.target);
        let mut starts = vec![0; exits.len() + 1];
        arcs.clone().for_each(|arc| starts[arc.target as usize + 1] += 1);
        (0..exits.len()).for_each(|target| starts[target + 1] += starts[target]);
        let count = starts[exits.len()];
        let (mut sources, mut rates) = (vec![0; count], vec![0.0; count]);
        let (mut free, mut totals) = (starts.clone(), exits.clone());
        arcs.for_each(|arc| {
            let slot = &mut free[arc.target as usize];
            (sources[*slot], rates[*slot]) = (arc.source, arc.rate);
            *slot += 1;
            totals[arc.source as usize] += arc.rate;
        });
        Self { inflow, exits, totals, starts, sources, rates }
    }

    pub fn len(&self) -> usize {
        self.exits.len()
    }

    /// The source and rate of each arc into an unknown.
    #[inline]
    pub fn arcs_into(&self, target: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        let span = self.starts[target]..self.starts[target + 1];
        let sources = self.sources[span.clone()].iter().map(|&source| source as usize);
        sources.zip(self.rates[span].iter().copied())
    }

    /// Every arc, in the order of `rates`.
    pub fn arcs(&self) -> impl Iterator<Item = Arc> + Clone {
        (0..self.len()).flat_map(|target| {
            self.arcs_into(target).map(move |(source, rate)| Arc::new(source, target, rate))
        })
    }

    pub fn solve(self) -> Result<Vec<f64>, AnalysisError> {
        if self.len() <= SMALL {
            return Ok(solve_dense(&self));
        }
        // Elimination pays at once only on a system that is mostly paths and trees.
        let thin = 2 * self.rates.len() <= 5 * self.len();
        let (mut system, mut reductions) = (self, Vec::new());
        for (number, attempt) in ATTEMPTS.iter().enumerate() {
            if thin || number > 0 {
                let (reduction, rest) = Reduction::new(&system, attempt.fill);
                reductions.push(reduction);
                system = rest;
            }
            let solution = if system.len() <= attempt.dense {
                Some(solve_dense(&system))
            } else {
                iterate(&system, attempt.cycles)
            };
            if let Some(solution) = solution {
                return Ok(reductions.iter().rfold(solution, |x, reduction| reduction.extend(&x)));
            }
        }
        Err(AnalysisError::Unsettled)
    }
}
