//! How far a result is from its source, in L1.
//!
//! Over fresh draws x from the result H, the mean of 2 · max(0, 1 − M(x)/H(x)) is an unbiased
//! estimate of its L1 distance from the source M.

use pdfa_core::analysis::{Estimate, estimate_l1};
use pdfa_core::{Outcome, Pdfa, Random, Sampler, Scorer, Symbol, seeded};
use pdfa_oracles::ModelError;
use pdfa_oracles::budget::{Budget, Run};
use pdfa_oracles::cache::PrefixCache;

const MAX_LENGTH: usize = 1_000;
/// Draws that are made only to see what a draw costs, and so how many can be afforded.
const PILOT_DRAWS: usize = 2_000;
const PILOT_SYMBOLS: usize = 20_000;
const DRAWS: (usize, usize) = (30, 50_000);
/// About how many symbols all the draws together may have.
const SYMBOLS: f64 = 500_000.0;

/// An estimate of the L1 distance, from 0 to 2, between a result and its source. The default is
/// that it is certainly 0.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Fidelity {
    /// The estimate. Cut draws can only make it too low.
    pub l1: f64,
    /// An empirical Bernstein interval at 95% confidence. Twice the share of cut draws is added to
    /// its upper end.
    pub interval: [f64; 2],
    /// The number of draws. With none, the interval is certain and the estimate is its middle.
    pub draws: usize,
    /// The draws that were judged by a prefix, because they were too long or the budget ran out.
    pub cut_draws: usize,
    /// The prefixes that the source evaluated for this.
    pub queries: usize,
}

impl Fidelity {
    /// Measures against an automaton, whose symbols are matched by name. Where draws say little, as
    /// when they are long or endless, it gives certified bounds instead.
    pub fn against_automaton(result: &Pdfa, source: &Pdfa, seed: u64) -> Self {
        Self::of(estimate_l1(result, source, seed))
    }

    fn of(Estimate { value, interval, draws, cut_draws }: Estimate) -> Self {
        Self { l1: value, interval, draws, cut_draws, queries: 0 }
    }

    /// Measures against the model in a cache, whose answers cost nothing again. It makes as many
    /// draws as should take `queries` new queries, and cuts them at twice that or when the run
    /// is cancelled or passes its deadline.
    pub fn against_model(
        result: &Pdfa,
        mut cache: PrefixCache<'_>,
        queries: usize,
        run: &Run,
        seed: u64,
    ) -> Result<Self, ModelError> {
        let share = |trace: &[Symbol]| {
            (trace.len() + 1 - cache.known_prefixes(trace)) as f64 / queries.max(1) as f64
        };
        let traces = draw(result, seed, share);
        let most = Some(cache.queries().saturating_add(queries.saturating_mul(2)));
        cache.run = run.clock();
        cache.set_budget(Budget { queries: most, ..cache.run.budget().clone() });
        let valid = cache.is_unmasked().then(|| cache.measured().valid_mass()).transpose();
        let valid = valid.map_err(ModelError::failed)?.map(|sides| sides.map(|side| side[0]));

        // For each trace, its steps so far, and ln(M/H) at least, as estimated, and at most.
        let mut ratios = vec![(0, [0.0; 3]); traces.len()];
        let scorer = Scorer::new(result);
        let own: Vec<Vec<f64>> = traces.iter().map(|trace| scorer.steps(trace).collect()).collect();
        let queries = cache.follow_with_mass(&traces, |trace, at, next, mass| {
            // A trace at the length cap may not have stopped there, so its stop does not count.
            if at < MAX_LENGTH {
                let outcome = traces[trace].get(at).map_or(Outcome::Stop, |&s| Outcome::Symbol(s));
                let share = next.probability(outcome);
                let source =
                    [share * mass.known, share * mass.valid(), share * mass.known + mass.open];
                let (steps, sums) = &mut ratios[trace];
                *steps += 1;
                sums.iter_mut().zip(source).for_each(|(sum, p)| *sum += p.ln() - own[trace][at]);
            }
        })?;
        // A conditioned source is M divided by its valid mass, which is the mean of M/H.
        let divisors = valid.map_or([1.0; 3], |[least, most]| {
            let mean =
                ratios.iter().map(|ratio| ratio.1[1].exp()).sum::<f64>() / traces.len() as f64;
            [most, mean.max(least).min(most), least]
        });
        let [far, estimate, near] = [0, 1, 2].map(|side| {
            Estimate::l1_from_draws(ratios.iter().zip(&traces).map(|((steps, sums), trace)| {
                (sums[side] - divisors[side].ln(), *steps <= trace.len())
            }))
        });
        Ok(Self { queries, interval: [near.interval[0], far.interval[1]], ..Self::of(estimate) })
    }

    /// This or, if it is narrower, the certainty that the distance is at most `most`.
    pub(super) fn or_at_most(self, most: f64) -> Self {
        let certain =
            Self { l1: most / 2.0, interval: [0.0, most], draws: 0, cut_draws: 0, ..self };
        if most < self.interval[1] - self.interval[0] { certain } else { self }
    }

    /// The same for a result that has since moved by at most this much.
    pub(super) fn widened(self, by: f64) -> Self {
        let [low, high] = self.interval;
        Self { interval: [(low - by).max(0.0), (high + by).min(2.0)], ..self }
    }
}

/// As many draws as can be afforded, given the `share` of the means that one trace takes. Their
/// number comes from other draws, so it does not bias them.
fn draw(result: &Pdfa, seed: u64, share: impl Fn(&[Symbol]) -> f64) -> Vec<Vec<Symbol>> {
    let (sampler, mut random) = (Sampler::new(result), seeded(seed));
    // The equivalence oracle may have the same seed, and these draws must be fresh.
    random.set_stream(1);
    let one = |random: &mut Random| {
        let mut trace = Vec::new();
        _ = sampler.draw(random, MAX_LENGTH, &mut trace);
        trace
    };
    let (mut pilots, mut symbols, mut cost) = (0, 0, 0.0);
    while pilots < PILOT_DRAWS && symbols < PILOT_SYMBOLS {
        let trace = one(&mut random);
        (pilots, symbols, cost) = (pilots + 1, symbols + trace.len(), cost + share(&trace));
    }
    let affordable = pilots as f64 / f64::max(cost, symbols as f64 / SYMBOLS);
    let count = (affordable as usize).clamp(DRAWS.0, DRAWS.1);
    (0..count).map(|_| one(&mut random)).collect()
}
