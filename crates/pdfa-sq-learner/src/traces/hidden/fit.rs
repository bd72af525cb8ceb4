//! Fitting an automaton by stepwise EM (Liang and Klein, 2009), and growing it by splitting states.

use fearless_simd::{Level, dispatch};
use pdfa_core::Random;
use pdfa_core::internal::Priority;
use rand::RngExt;

use super::automaton::{Automaton, Kind, Passes};
use super::batch::Batch;
use super::constants::*;
use super::matrix::{add_scaled, rescale, sum};

/// How often each of an automaton's choices is expected to be made in the whole corpus.
#[derive(Clone)]
pub struct Fit {
    pub counts: Automaton,
}

/// A random factor whose logarithm is about normal, with this standard deviation.
fn noise(spread: f32, random: &mut Random) -> f32 {
    let sum_of_three: f32 = (0..3).map(|_| random.random::<f32>()).sum();
    (spread * (2.0 * sum_of_three - 3.0)).exp()
}

impl Fit {
    pub fn random(kind: Kind, states: usize, symbols: usize, random: &mut Random) -> Self {
        let mut counts = Automaton::zeros(kind, states, symbols);
        counts.table.all_mut().fill_with(|| noise(FIRST_SPREAD, random));
        Self { counts }
    }

    pub fn states(&self) -> usize {
        self.counts.states()
    }

    /// How often each state is expected to be visited.
    pub fn visits(&self) -> Vec<f32> {
        let outcomes = || (0..=self.counts.stop_row()).map(|row| self.counts.table.row(row));
        (0..self.states()).map(|state| outcomes().map(|counts| counts[state]).sum()).collect()
    }

    /// A larger fit, in which the busier states have been split into copies that differ at random.
    pub fn split(&self, states: usize, random: &mut Random) -> Self {
        let old = &self.counts;
        // By the square root, so that rare states get their turn.
        let claims: Vec<f32> = self.visits().into_iter().map(f32::sqrt).collect();
        let mut origins: Vec<usize> = (0..old.states()).collect();
        let mut copies = vec![1.0; old.states()];
        while origins.len() < states {
            let claim = |&state: &usize| Priority(f64::from(claims[state] / copies[state]));
            let busiest = (0..old.states()).max_by_key(claim).expect("a fit has states");
            copies[busiest] += 1.0;
            origins.push(busiest);
        }

        let mut counts = Automaton::zeros(old.kind, states, old.symbols);
        let mut rows: Vec<_> = (0..=old.start_row()).map(|row| (row, 1.0)).collect();
        for matrix in old.matrices() {
            rows.extend(origins.iter().map(|&origin| (matrix.start + origin, copies[origin])));
        }
        for (row, (old_row, row_copies)) in rows.into_iter().enumerate() {
            for (count, &origin) in counts.table.row_mut(row).iter_mut().zip(&origins) {
                let shared = old.table.row(old_row)[origin] + SPLIT_PRIOR;
                *count = shared / (row_copies * copies[origin]) * noise(SPLIT_SPREAD, random);
            }
        }
        Self { counts }
    }

    /// About the number of multiplications, over three, in [`Self::train`] at some size.
    pub fn work(kind: Kind, states: usize, batches: &[Batch]) -> f64 {
        let matrices = if kind == Kind::Free { batches[0].by_symbol.len() } else { 1 };
        let nodes = batches.iter().map(|batch| batch.nodes.len()).sum::<usize>() / batches.len();
        let steps = HOT_BATCHES + COOLING_BATCHES + batches.len();
        // Updating a matrix costs as much as 16 nodes, and a node's other work as 500 entries.
        steps as f64 * (nodes + 16 * matrices) as f64 * (states * states + 500) as f64
    }

    /// Takes large steps, and then cools.
    pub fn train(mut self, batches: &[Batch]) -> Self {
        self.take_steps(batches, std::iter::repeat_n(0.0, HOT_BATCHES));
        self.cool(batches)
    }

    /// Takes ever smaller steps, and then makes a whole pass at the smallest. The sum of that pass's
    /// counts is the result, which is free of the noise of single batches.
    pub fn cool(mut self, batches: &[Batch]) -> Self {
        let steps = COOLING_BATCHES;
        self.take_steps(batches, (0..steps).map(|step| step as f32 / steps as f32));
        Self { counts: self.take_steps(batches, batches.iter().map(|_| 1.0)) }
    }

    /// Takes a step on each batch in turn, given how far the fit has cooled by then, from 0 to 1.
    /// Gives the sum of the counts that it saw.
    fn take_steps(&mut self, batches: &[Batch], schedule: impl Iterator<Item = f32>) -> Automaton {
        let whole: f32 = batches.iter().map(Batch::weight).sum();
        let (mut automaton, mut seen) = (self.counts.clone(), self.counts.clone());
        let mut total = Automaton::zeros(seen.kind, seen.states(), seen.symbols);
        let mut passes = Passes::default();
        for (batch, cooled) in batches.iter().cycle().zip(schedule) {
            self.estimate(&mut automaton);
            passes.count(&automaton, batch, &mut seen);
            let step = LARGE_STEP * (SMALL_STEP / LARGE_STEP).powf(cooled);
            dispatch!(Level::new(), simd => {
                let (counts, seen) = (self.counts.table.all_mut(), seen.table.all());
                rescale(simd, counts, 1.0 - step, LEAST_COUNT);
                add_scaled(simd, counts, step * whole / batch.weight(), seen);
                add_scaled(simd, total.table.all_mut(), 1.0, seen);
            });
        }
        total
    }

    /// The automaton with these frequencies, smoothed so that every choice is possible.
    pub fn automaton(&self) -> Automaton {
        let mut automaton = self.counts.clone();
        self.estimate(&mut automaton);
        automaton
    }

    fn estimate(&self, automaton: &mut Automaton) {
        let (states, start_row) = (self.states(), self.counts.start_row());
        let (table, mut visits) = (&mut automaton.table, vec![0.0; states]);
        table.all_mut().copy_from_slice(self.counts.table.all());
        dispatch!(Level::new(), simd => {
            for outcome in 0..start_row {
                rescale(simd, table.row_mut(outcome), 1.0, OUTCOME_PRIOR);
                add_scaled(simd, &mut visits, 1.0, table.row(outcome));
            }
            for outcome in 0..start_row {
                table.row_mut(outcome).iter_mut().zip(&visits).for_each(|(count, all)| *count /= all);
            }
            for row in start_row..table.height() {
                let scale = (sum(simd, table.row(row)) + TRANSITION_PRIOR).recip();
                rescale(simd, table.row_mut(row), scale, scale * TRANSITION_PRIOR / states as f32);
            }
        });
    }
}
