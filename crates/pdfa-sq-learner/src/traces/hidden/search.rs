//! Choosing the kinds and sizes to fit, and mixing the fits, by the held-out traces.

use pdfa_core::internal::{Priority, both};
use pdfa_core::{Pdfa, Random, seeded};
use rand::RngExt;

use super::automaton::{Kind, Passes};
use super::batch::{Batch, code_length};
use super::constants::*;
use super::fit::Fit;
use crate::traces::constants::SIGNIFICANT_NATS;

/// Fits and their weights. The rest of the weight is the ordinary model's. Its probability of a
/// step is the weighted mean of theirs.
pub type Mixture = Vec<(Fit, f32)>;

/// A fit, and how it predicts the held-out traces.
struct Candidate {
    fit: Fit,
    steps: Vec<f32>,
    nats: f64,
}

/// The fits that have grown from one random start.
struct Lineage {
    kind: Kind,
    random: Random,
    /// One of each size that it has grown to, and then those that merging made.
    candidates: Vec<Candidate>,
    grown: usize,
}

pub struct Search<'a> {
    symbols: usize,
    training: &'a [Batch],
    held_out: &'a [Batch],
    /// For each held-out step, the draws that take it, and its probability in the ordinary model.
    weights: Vec<f32>,
    ordinary: Vec<f32>,
}

impl Lineage {
    fn least_nats(&self) -> f64 {
        self.candidates.iter().map(|candidate| candidate.nats).fold(f64::INFINITY, f64::min)
    }

    /// The place of the last fit that did about as well as any.
    fn best(&self) -> Option<usize> {
        let good_enough = self.least_nats() + NOTICEABLE_NATS;
        self.candidates.iter().rposition(|candidate| candidate.nats <= good_enough)
    }

    /// The nats of its next size, if that gains half as much as the last did.
    fn prospect(&self) -> f64 {
        let [.., before, last] = &self.candidates[..] else { return 0.0 };
        last.nats - (before.nats - last.nats) / 2.0
    }

    /// Whether its last size gained, and the next could beat the best fit so far.
    fn is_promising(&self, least_nats: f64) -> bool {
        let [.., before, last] = &self.candidates[..] else { return true };
        let gain = before.nats - last.nats;
        match last.fit.states() < DECIDING_SIZE {
            true => gain > -SIGNIFICANT_NATS,
            false => gain > NOTICEABLE_NATS && self.prospect() <= least_nats,
        }
    }
}

impl<'a> Search<'a> {
    pub fn new(ordinary: &Pdfa, training: &'a [Batch], held_out: &'a [Batch]) -> Self {
        Self {
            symbols: ordinary.alphabet().len(),
            training,
            held_out,
            weights: held_out.iter().flat_map(Batch::step_weights).collect(),
            ordinary: held_out.iter().flat_map(|batch| batch.follow(ordinary).1).collect(),
        }
    }

    /// The best mixture that it finds, which may have no fits. Work is counted and not timed, so
    /// the result does not depend on the machine's load.
    pub fn run(&self, mut work_left: f64, random: &mut Random) -> Mixture {
        let mut start =
            |kind| Lineage { kind, random: seeded(random.random()), candidates: vec![], grown: 0 };
        let work = |kind, states| Fit::work(kind, states, self.training);
        let mut pay = |work: f64| {
            let can_pay = work <= work_left;
            work_left -= if can_pay { work } else { 0.0 };
            can_pay
        };

        // One lineage of each kind grows for as long as it is promising. The better one is paid first.
        let mut lineages = vec![start(Kind::Markov), start(Kind::Free)];
        for (grown, states) in SIZES.into_iter().enumerate() {
            lineages.sort_by_key(|lineage| Priority(lineage.prospect()));
            let least_nats = lineages[0].least_nats().min(lineages[1].least_nats());
            let growing = lineages.iter_mut().filter(|lineage| {
                let is_alive = lineage.grown == grown && lineage.is_promising(least_nats);
                is_alive && pay(work(lineage.kind, states))
            });
            in_two_threads(growing.collect(), |lineage| self.grow(lineage, states));
        }
        lineages.sort_by_key(|lineage| Priority(lineage.least_nats()));
        let Some(best) = lineages[0].best() else { return Mixture::new() };
        let (kind, sizes) = (lineages[0].kind, &SIZES[best.saturating_sub(SIZES_REPEATED)..=best]);
        let unmerged = lineages[0].least_nats();
        self.shrink(&mut lineages[0], &MERGING_PRICES);
        let (mixture, gain) = self.mix(&lineages);
        if gain < NOTICEABLE_NATS {
            return mixture;
        }

        // Further ones of the better kind go the same way, from other starts.
        let merged = &lineages[0].candidates[lineages[0].grown..];
        let helped = merged.iter().take_while(|fit| fit.nats <= unmerged).count();
        let prices = &MERGING_PRICES[helped.saturating_sub(1)..helped];
        let steps = sizes.iter().chain(prices.iter().map(|_| &SIZES[best]));
        let each: f64 = steps.map(|&states| work(kind, states)).sum();
        let affordable = (0..MAX_FURTHER_FITS).take_while(|_| pay(each));
        lineages.extend(affordable.map(|_| start(kind)));
        in_two_threads(lineages[2..].iter_mut().collect(), |lineage| {
            sizes.iter().for_each(|&states| self.grow(lineage, states));
            self.shrink(lineage, prices);
        });
        self.mix(&lineages).0
    }

    /// Adds a fit of this size to a lineage.
    fn grow(&self, lineage: &mut Lineage, states: usize) {
        let fit = match lineage.candidates.last() {
            Some(last) => last.fit.split(states, &mut lineage.random),
            None => Fit::random(lineage.kind, states, self.symbols, &mut lineage.random),
        };
        lineage.candidates.push(self.judge(fit.train(self.training)));
        lineage.grown += 1;
    }

    /// Merges the states of a lineage's best fit at each price in turn, for as long as that gains.
    fn shrink(&self, lineage: &mut Lineage, prices: &[f32]) {
        let Some(mut best) = lineage.best() else { return };
        for &price in prices {
            let Candidate { fit, nats, .. } = &lineage.candidates[best];
            let merged = self.judge(fit.merged(self.training, price).cool(self.training));
            let has_gained = merged.nats <= *nats;
            best = lineage.candidates.len();
            lineage.candidates.push(merged);
            if !has_gained {
                break;
            }
        }
    }

    fn judge(&self, fit: Fit) -> Candidate {
        let (automaton, mut passes) = (fit.automaton(), Passes::default());
        let steps = self.held_out.iter().flat_map(|batch| passes.predict(&automaton, batch));
        let steps: Vec<f32> = steps.collect();
        Candidate { fit, nats: self.nats(steps.iter().copied()), steps }
    }

    /// The code length of the held-out steps, given their probabilities.
    fn nats(&self, steps: impl Iterator<Item = f32>) -> f64 {
        code_length(steps.zip(self.weights.iter().copied()))
    }

    /// Gives each share in turn to the model that improves the mixture most (Caruana and others,
    /// 2004). Also gives the mixture's gain over the ordinary model, in nats.
    fn mix(&self, lineages: &[Lineage]) -> (Mixture, f64) {
        let fits: Vec<_> = lineages.iter().flat_map(|lineage| &lineage.candidates).collect();
        // The ordinary model comes after the fits.
        let steps = |model: usize| fits.get(model).map_or(&self.ordinary, |fit| &fit.steps);
        let (mut shares, mut room) = (vec![0; fits.len() + 1], MAX_MIXED_STATES);
        let mut sums = vec![0.0; self.weights.len()];
        for given in 1..=SHARES {
            let added_states = |model: usize| match fits.get(model) {
                Some(candidate) if shares[model] == 0 => candidate.fit.states(),
                _ => 0,
            };
            let cost = |&model: &usize| {
                let means = sums.iter().zip(steps(model)).map(|(sum, p)| (sum + p) / given as f32);
                let bonus = if added_states(model) > 0 { VARIETY_NATS } else { 0.0 };
                Priority(self.nats(means) - bonus / given as f64)
            };
            let fitting = (0..shares.len()).filter(|&model| added_states(model) <= room);
            let best = fitting.min_by_key(cost).expect("the ordinary model takes no room");
            room -= added_states(best);
            shares[best] += 1;
            sums.iter_mut().zip(steps(best)).for_each(|(sum, step)| *sum += step);
        }
        let mixed = self.nats(sums.iter().map(|sum| sum / SHARES as f32));
        let chosen = fits.iter().zip(shares).filter(|(_, shares)| *shares > 0);
        let mixture = chosen.map(|(one, shares)| (one.fit.clone(), shares as f32 / SHARES as f32));
        (mixture.collect(), self.nats(self.ordinary.iter().copied()) - mixed)
    }
}

/// Does the same to each item, to every other one on a second thread.
pub fn in_two_threads<T: Send>(items: Vec<&mut T>, work: impl Fn(&mut T) + Sync) {
    let (odd, even): (Vec<_>, Vec<_>) =
        items.into_iter().enumerate().partition(|(at, _)| at % 2 == 1);
    let each = |half: Vec<(usize, &mut T)>| half.into_iter().for_each(|(_, item)| work(item));
    both(|| each(odd), || each(even));
}
