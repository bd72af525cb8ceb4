//! How far a result is from its source, in L1.
//!
//! Over fresh draws x from the result H, the mean of 2 · max(0, 1 − M(x)/H(x)) is an unbiased
//! estimate of its L1 distance from the source M.

use hashbrown::HashSet;
use pdfa_core::analysis::{Bounds, Comparison, Effort};
use pdfa_core::{Outcome, Pdfa, Random, Sampler, Scorer, Symbol, seeded};
use pdfa_oracles::ModelError;
use pdfa_oracles::budget::Budget;
use pdfa_oracles::cache::PrefixCache;

/// The chance that the interval misses.
const DELTA: f64 = 0.05;
const MAX_LENGTH: usize = 1_000;
/// Draws that are made only to see what a draw costs, and so how many can be afforded.
const PILOT_DRAWS: usize = 2_000;
const PILOT_SYMBOLS: usize = 20_000;
const DRAWS: (usize, usize) = (30, 50_000);
/// About how many symbols all the draws together may have.
const SYMBOLS: f64 = 500_000.0;
/// Against an automaton, an interval this wide is worth a try at certified bounds, over this many edges.
const WIDE: f64 = 0.05;
const BOUNDING_EDGES: usize = 1_000_000;

/// An estimate of the L1 distance, from 0 to 2, between a result and its source.
#[derive(Clone, Copy, Debug, PartialEq)]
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
    /// Measures against an automaton. Where draws say little, as when they are long or endless, it
    /// gives certified bounds instead.
    pub fn against_automaton(result: &Pdfa, source: &Pdfa, seed: u64) -> Self {
        if are_identical(result, source) {
            return Self::certified(Bounds::default());
        }
        let (traces, scorer) = (draw(result, seed, |_| 0.0), Scorer::new(source));
        let own = Scorer::new(result);
        let ratio = |trace: &Vec<Symbol>| {
            let steps = scorer.steps(trace).zip(own.steps(trace)).take(MAX_LENGTH);
            (steps.map(|(source, own)| source - own).sum(), trace.len() >= MAX_LENGTH)
        };
        let drawn = Self::estimate(traces.iter().map(ratio));
        let width = drawn.interval[1] - drawn.interval[0];
        if drawn.cut_draws == 0 && width < WIDE {
            return drawn;
        }
        let effort = Effort { width: WIDE / 100.0, steps: BOUNDING_EDGES as u64 };
        let bounds =
            Comparison::within(result, source, BOUNDING_EDGES).and_then(|pair| pair.l1(effort));
        bounds.ok().filter(|bounds| bounds.width() < width).map_or(drawn, Self::certified)
    }

    fn certified(Bounds { lower, upper }: Bounds) -> Self {
        Self {
            l1: lower.midpoint(upper),
            interval: [lower, upper],
            draws: 0,
            cut_draws: 0,
            queries: 0,
        }
    }

    /// Measures against the model in a cache, whose answers cost nothing again. It makes as many
    /// draws as should take `queries` new queries, and cuts them at twice that or when `clock`'s
    /// deadline or interrupt comes.
    pub fn against_model(
        result: &Pdfa,
        mut cache: PrefixCache<'_>,
        queries: usize,
        clock: Budget,
        seed: u64,
    ) -> Result<Self, ModelError> {
        let share = |trace: &[Symbol]| {
            (trace.len() + 1 - cache.known_prefixes(trace)) as f64 / queries.max(1) as f64
        };
        let traces = draw(result, seed, share);
        cache.budget = Budget {
            queries: Some(cache.queries().saturating_add(queries.saturating_mul(2))),
            ..clock
        };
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
            Self::estimate(ratios.iter().zip(&traces).map(|((steps, sums), trace)| {
                (sums[side] - divisors[side].ln(), *steps <= trace.len())
            }))
        });
        Ok(Self { queries, interval: [near.interval[0], far.interval[1]], ..estimate })
    }

    /// The same for a result that has since moved by at most this much.
    pub(crate) fn widened(self, by: f64) -> Self {
        let [low, high] = self.interval;
        Self { interval: [(low - by).max(0.0), (high + by).min(2.0)], ..self }
    }

    fn estimate(ratios: impl Iterator<Item = (f64, bool)>) -> Self {
        let (mut sum, mut squares, mut cut_draws, mut draws) = (0.0, 0.0, 0, 0);
        for (log_ratio, is_cut) in ratios {
            cut_draws += usize::from(is_cut && log_ratio.is_finite());
            let gap = 2.0 * (1.0 - log_ratio.min(0.0).exp());
            sum += gap;
            squares += gap * gap;
            draws += 1;
        }
        // Maurer and Pontil's bound, on both sides, for values from 0 to 2.
        let n = draws as f64;
        let (l1, log) = (sum / n, (4.0 / DELTA).ln());
        let variance = (squares - sum * l1).max(0.0) / (n - 1.0);
        let radius = (2.0 * variance * log / n).sqrt() + 2.0 * 7.0 * log / (3.0 * (n - 1.0));
        let interval =
            [(l1 - radius).max(0.0), (l1 + radius + 2.0 * cut_draws as f64 / n).min(2.0)];
        Self { l1, interval, draws, cut_draws, queries: 0 }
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

/// Whether two automata over one alphabet give every prefix the same distribution.
fn are_identical(left: &Pdfa, right: &Pdfa) -> bool {
    let mut pending = vec![(left.initial(), right.initial())];
    let mut seen: HashSet<_> = pending.iter().copied().collect();
    while let Some((p, q)) = pending.pop() {
        let (ours, theirs) = (left.row(p), right.row(q));
        let agree = ours
            .iter()
            .zip(&theirs)
            .all(|(a, b)| (a.symbol, a.probability) == (b.symbol, b.probability));
        if !agree || ours.len() != theirs.len() || left.stop(p) != right.stop(q) {
            return false;
        }
        pending.extend(
            ours.iter()
                .zip(&theirs)
                .map(|(a, b)| (a.target, b.target))
                .filter(|&pair| seen.insert(pair)),
        );
    }
    true
}
