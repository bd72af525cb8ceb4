//! Merging the states of a fit that do not pay for themselves.
//!
//! A fit finds the source's states only if it has many to spare, and those then fit noise. The loss
//! from merging two is estimated at one position at a time, as by Petrov and others (2006).

use fearless_simd::{Level, dispatch};

use super::automaton::{Automaton, Passes};
use super::batch::{Batch, code_length};
use super::constants::*;
use super::fit::Fit;
use super::matrix::{LANES, Matrix};

/// Two states, and the nats that merging them is expected to lose.
#[derive(Clone, Copy)]
struct Pair {
    later: usize,
    earlier: usize,
    loss: f32,
}

impl Fit {
    /// Merges pairs of states for as long as each loses under `price` nats on the whole corpus.
    pub fn merged(&self, batches: &[Batch], price: f32) -> Self {
        let part = &batches[..batches.len().min(JUDGING_BATCHES)];
        let price = price * part.len() as f32 / batches.len() as f32;
        let mut fit = self.clone();
        for _ in 0..MERGING_ROUNDS {
            let pairs = fit.confirmed(&fit.redundant_pairs(part, price), part, price);
            if pairs.is_empty() {
                break;
            }
            fit = fit.joined(&pairs);
        }
        fit
    }

    /// The pairs whose merging should lose least, with no state in two of them.
    fn redundant_pairs(&self, batches: &[Batch], price: f32) -> Vec<Pair> {
        let (losses, visits) = (self.losses(batches), self.visits());
        let pair = |later, earlier| Pair { later, earlier, loss: losses.row(later)[earlier] };
        let pairs = (0..self.states()).flat_map(|later| (0..later).map(move |it| pair(later, it)));
        let mut pairs: Vec<_> = pairs.filter(|pair| pair.loss < price).collect();
        pairs.sort_by(|a, b| a.loss.total_cmp(&b.loss));
        let mut is_free: Vec<_> = visits.iter().map(|&visits| visits >= MIN_VISITS).collect();
        pairs.retain(|pair| {
            let are_free = is_free[pair.later] && is_free[pair.earlier];
            if are_free {
                (is_free[pair.later], is_free[pair.earlier]) = (false, false);
            }
            are_free
        });
        pairs
    }

    /// The pairs that lose about as little as was estimated. Two merges can each be harmless and
    /// together lose much, so they are tried for real: all at once, and by halves if that fails.
    fn confirmed(&self, pairs: &[Pair], batches: &[Batch], price: f32) -> Vec<Pair> {
        let mut passes = Passes::default();
        let mut nats_with = |pairs: &[Pair]| {
            let automaton = self.joined(pairs).automaton();
            let nats = |batch: &Batch| {
                code_length(passes.predict(&automaton, batch).into_iter().zip(batch.step_weights()))
            };
            batches.iter().map(nats).sum::<f64>()
        };
        let (mut accepted, mut nats, mut untried) = (Vec::new(), nats_with(&[]), vec![pairs]);
        for _ in 0..MAX_MERGING_TRIALS {
            let Some(group) = untried.pop() else { break };
            let (trial, estimate) = ([&accepted, group].concat(), group.iter().map(|it| it.loss));
            let after = nats_with(&trial);
            if after - nats <= f64::from(2.0 * (estimate.sum::<f32>() + price)) {
                (accepted, nats) = (trial, after);
            } else if group.len() > 1 {
                let (cheaper, dearer) = group.split_at(group.len() / 2);
                untried.extend([dearer, cheaper]);
            }
        }
        accepted
    }

    /// For each state and each earlier one, the nats that merging them would lose on some batches.
    fn losses(&self, batches: &[Batch]) -> Matrix {
        let (automaton, visits, states) = (self.automaton(), self.visits(), self.states());
        // The share of a pair's visits that the first of them has.
        let mut shares = Matrix::zeros(states, states);
        for (a, &own) in visits.iter().enumerate() {
            let row = shares.row_mut(a).iter_mut().zip(&visits);
            row.for_each(|(share, other)| *share = own / (own + other + LEAST_COUNT));
        }
        let (mut losses, mut passes) = (Matrix::zeros(states, states), Passes::default());
        let mut counts = automaton.clone();
        for batch in batches {
            let (beliefs, slopes) = passes.count(&automaton, batch, &mut counts);
            dispatch!(Level::new(), _simd => {
                for (index, node) in batch.nodes.iter().enumerate() {
                    let (beliefs, slopes) = (beliefs.row(index), slopes.row(index));
                    add_losses(&mut losses, &shares, beliefs, slopes, node.weight);
                }
            });
        }
        losses
    }

    /// The fit in which each pair is one state, and which has no unvisited states but as padding.
    fn joined(&self, pairs: &[Pair]) -> Self {
        let (old, visits) = (&self.counts, self.visits());
        let is_kept = |&state: &usize| {
            visits[state] >= MIN_VISITS && pairs.iter().all(|it| it.later != state)
        };
        let kept: Vec<_> = (0..old.states()).filter(is_kept).collect();
        // What little the unvisited states have goes to the first.
        let mut places = vec![0; old.states()];
        kept.iter().enumerate().for_each(|(place, &state)| places[state] = place);
        pairs.iter().for_each(|pair| places[pair.later] = places[pair.earlier]);

        let mut counts =
            Automaton::zeros(old.kind, kept.len().next_multiple_of(LANES), old.symbols);
        let mut rows: Vec<_> = (0..=old.start_row()).collect();
        for matrix in counts.matrices() {
            rows.extend(places.iter().map(|place| matrix.start + place));
        }
        for (old_row, row) in rows.into_iter().enumerate() {
            let row = counts.table.row_mut(row);
            old.table.row(old_row).iter().zip(&places).for_each(|(count, &at)| row[at] += count);
        }
        Self { counts }
    }
}

/// Adds each pair's loss at one node, which `weight` draws pass.
#[inline(always)]
fn add_losses(losses: &mut Matrix, shares: &Matrix, beliefs: &[f32], slopes: &[f32], weight: f32) {
    let per_draw = weight.recip();
    for (a, (&belief, &slope)) in beliefs.iter().zip(slopes).enumerate() {
        let losses = losses.row_mut(a)[..a.next_multiple_of(LANES)].as_chunks_mut::<LANES>().0;
        let others = beliefs.as_chunks::<LANES>().0.iter().zip(slopes.as_chunks::<LANES>().0);
        let shares = shares.row(a).as_chunks::<LANES>().0;
        for ((losses, shares), (beliefs, slopes)) in losses.iter_mut().zip(shares).zip(others) {
            for lane in 0..LANES {
                // Merging moves some belief to `a`, which changes the draws' likelihood by this share.
                let moved = shares[lane] * (belief + beliefs[lane]) - belief;
                let change = (moved * (slope - slopes[lane]) * per_draw).min(1.0);
                // Changes cancel to first order, and the second order is about change² / 2. The
                // mean of many draws varies less than one does, hence the square of the weight.
                let size = (weight * change).abs() + LEAST_COUNT;
                losses[lane] += size * size / (2.2 + 2.0 * change);
            }
        }
    }
}
