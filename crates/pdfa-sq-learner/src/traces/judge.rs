//! The decision: is this edge's future that of some state, or of a new one?

use super::futures::{Futures, ROOT};
use super::rising::RisingProduct;

/// How many states get an exact score.
const SHORTLIST: usize = 4;
/// Lighter evidence never founds a state.
pub(super) const MIN_FOUNDING_WEIGHT: f64 = 10.0;
/// Outcomes this far ahead, and further, are weighed together.
pub(super) const DEPTHS: usize = 3;
/// A new state resembles its nearest state as much as this many observations say.
const RESEMBLANCES: [f64; 4] = [0.0, 30.0, 300.0, 3_000.0];
/// How many edges with one symbol it takes before their targets say more than other edges' do.
const SYMBOL_PRIOR: f64 = 0.7;
/// The factor on the prior of the state that an edge leads to at present.
const INERTIA: f64 = 20.0;
/// A state's row of logarithms is worked out again when its weight has changed by this share.
const STALE_SHARE: f64 = 0.5;

/// The standard by which edges are judged.
#[derive(Clone, Copy)]
pub(super) struct Bar {
    /// By how many nats a new state must explain the evidence better than any other.
    pub margin: f64,
    pub max_states: usize,
    /// Whether `max_states` is meant to bind.
    pub is_tight: bool,
    /// At each depth, how much a good fit counts toward the choice among states.
    pub trust: [f64; DEPTHS],
    /// At each depth, how many observations the corpus-wide frequencies are worth.
    pub corpus_strengths: [f64; DEPTHS],
}

/// How often each future followed one edge.
pub(super) struct Evidence<'a> {
    futures: &'a Futures,
    counts: Vec<f64>,
    leaves: Vec<u16>,
    /// The ancestors of `leaves`.
    inner: Vec<u16>,
}

impl<'a> Evidence<'a> {
    pub fn new(futures: &'a Futures) -> Self {
        let counts = vec![0.0; futures.nodes.len()];
        Self { futures, counts, leaves: Vec::new(), inner: Vec::new() }
    }

    /// Replaces the evidence with these leaves and positive weights.
    pub fn gather(&mut self, observations: impl IntoIterator<Item = (u16, f32)>) {
        let Self { futures, counts, leaves, inner } = self;
        leaves.drain(..).chain(inner.drain(..)).for_each(|node| counts[usize::from(node)] = 0.0);
        for (leaf, weight) in observations {
            if counts[usize::from(leaf)] == 0.0 {
                leaves.push(leaf);
            }
            counts[usize::from(leaf)] += f64::from(weight);
        }
        for &leaf in leaves.iter() {
            let weight = counts[usize::from(leaf)];
            futures.climb(usize::from(futures.nodes[usize::from(leaf)].parent), |node| {
                if counts[node] == 0.0 {
                    inner.push(node as u16);
                }
                counts[node] += weight;
            });
        }
    }

    pub fn weight(&self) -> f64 {
        self.counts[ROOT]
    }

    fn nodes(&self) -> impl Iterator<Item = usize> {
        self.leaves.iter().chain(&self.inner).map(|&node| usize::from(node))
    }
}

struct Safe {
    /// How often each future followed the state.
    counts: Vec<f64>,
    /// How much more weight may come or go before its logarithms are stale.
    slack: f64,
}

/// The evidence about every state.
pub(super) struct Judge<'a> {
    futures: &'a Futures,
    bar: Bar,
    safes: Vec<Safe>,
    stale: Vec<usize>,
    /// For each leaf, its log-probability in each state.
    logs: Vec<Vec<f32>>,
    /// The number of edges into each state.
    arrivals: Vec<f32>,
    /// The same for each symbol apart, as (state, edges).
    arrivals_by_symbol: Vec<Vec<(u32, f32)>>,
    /// For each future, the pseudo-count that the corpus lends it, and those of its children.
    pseudo: Vec<(f64, f64)>,
    priors: Vec<f32>,
    scores: Vec<f32>,
}

impl<'a> Judge<'a> {
    pub fn new(futures: &'a Futures, symbols: usize, bar: Bar) -> Self {
        let strength = |depth: u8| bar.corpus_strengths[usize::from(depth).min(DEPTHS - 1)];
        let pseudo = futures.nodes.iter().map(|future| {
            (future.share * strength(future.depth.saturating_sub(1)), strength(future.depth))
        });
        Self {
            futures,
            bar,
            safes: Vec::new(),
            stale: Vec::new(),
            logs: vec![Vec::new(); futures.nodes.len()],
            arrivals: Vec::new(),
            arrivals_by_symbol: vec![Vec::new(); symbols],
            pseudo: pseudo.collect(),
            priors: Vec::new(),
            scores: Vec::new(),
        }
    }

    /// Adds a state with no evidence. The initial state counts its start as an edge into it.
    pub fn add_state(&mut self) -> usize {
        let state = self.safes.len();
        self.safes.push(Safe { counts: vec![0.0; self.futures.nodes.len()], slack: 0.0 });
        self.arrivals.push(if state == 0 { 1.0 } else { 0.0 });
        let leaves = self.logs.iter_mut().zip(&self.futures.nodes).filter(|(_, node)| node.is_leaf);
        leaves.for_each(|(logs, _)| logs.push(0.0));
        state
    }

    pub fn weight(&self, state: usize) -> f64 {
        self.safes[state].counts[ROOT]
    }

    /// Notes that one more edge with this symbol leads to the state, or with -1 one fewer.
    pub fn count_edge(&mut self, symbol: usize, state: usize, change: f32) {
        self.arrivals[state] += change;
        let arrivals = &mut self.arrivals_by_symbol[symbol];
        match arrivals.iter_mut().find(|(target, _)| *target as usize == state) {
            Some((_, edges)) => *edges += change,
            None => arrivals.push((state as u32, change)),
        }
    }

    /// For each symbol, the state that most of its edges lead to.
    pub fn usual_targets(&self) -> Vec<u32> {
        let usual = |arrivals: &Vec<(u32, f32)>| {
            arrivals.iter().rev().max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |&(state, _)| state)
        };
        self.arrivals_by_symbol.iter().map(usual).collect()
    }

    /// Adds one observation to a state's evidence.
    #[inline]
    pub fn observe(&mut self, state: usize, leaf: u16, weight: f64) {
        let counts = &mut self.safes[state].counts;
        self.futures.climb(usize::from(leaf), |node| counts[node] += weight);
        self.wear(state, weight);
    }

    /// Adds an edge's evidence to a state's, or with a `sign` of -1 takes it away.
    pub fn pool(&mut self, state: usize, evidence: &Evidence<'_>, sign: f64) {
        let counts = &mut self.safes[state].counts;
        for node in evidence.nodes() {
            counts[node] = (counts[node] + sign * evidence.counts[node]).max(0.0);
        }
        self.wear(state, evidence.weight());
    }

    #[inline]
    fn wear(&mut self, state: usize, weight: f64) {
        let slack = &mut self.safes[state].slack;
        *slack -= weight;
        if *slack < 0.0 {
            *slack = f64::INFINITY;
            self.stale.push(state);
        }
    }

    /// The state that an edge with this symbol and evidence leads to, or `None` for a new one.
    pub fn target(
        &mut self,
        symbol: usize,
        evidence: &Evidence<'_>,
        present: Option<usize>,
    ) -> Option<usize> {
        self.refresh_logs();
        self.weigh_priors(symbol);
        if let Some(present) = present {
            self.priors[present] *= INERTIA as f32;
        }
        let (mut likeliest, mut best_posterior) = (0, f64::NEG_INFINITY);
        let (mut nearest, mut best_fit, mut nearest_fits) = (0, f64::NEG_INFINITY, [0.0; DEPTHS]);
        for state in self.shortlist(evidence) {
            let fits = self.fits(evidence, state, 1.0);
            let fit: f64 = fits.iter().zip(self.bar.trust).map(|(fit, trust)| fit * trust).sum();
            let posterior = fit + f64::from(self.priors[state].ln());
            if posterior > best_posterior {
                (likeliest, best_posterior) = (state, posterior);
            }
            if fit > best_fit {
                (nearest, best_fit, nearest_fits) = (state, fit, fits);
            }
        }
        let may_found =
            evidence.weight() >= MIN_FOUNDING_WEIGHT && self.safes.len() < self.bar.max_states;
        let is_new = may_found && self.differs(evidence, nearest, nearest_fits);
        (!is_new).then_some(likeliest)
    }

    /// Whether a state that only resembles `nearest` explains the first few outcomes clearly better.
    fn differs(&self, evidence: &Evidence<'_>, nearest: usize, same: [f64; DEPTHS]) -> bool {
        RESEMBLANCES.iter().any(|&resemblance| {
            let scale = resemblance / (resemblance + self.weight(nearest) + 1.0);
            let mut gain = 0.0;
            self.fits(evidence, nearest, scale).iter().zip(same).any(|(apart, same)| {
                gain += apart - same;
                gain > self.bar.margin
            })
        })
    }

    /// The Dirichlet-multinomial log-likelihood of the evidence at each depth, given a state's
    /// counts times `scale`.
    fn fits(&self, evidence: &Evidence<'_>, state: usize, scale: f64) -> [f64; DEPTHS] {
        let counts = &self.safes[state].counts;
        let (mut above, mut below) = ([RisingProduct::ONE; DEPTHS], [RisingProduct::ONE; DEPTHS]);
        let depth = |node: usize| usize::from(self.futures.nodes[node].depth);
        for node in evidence.nodes().filter(|&node| node != ROOT) {
            let base = scale * counts[node] + self.pseudo[node].0;
            above[depth(node).min(DEPTHS) - 1].rise(base, evidence.counts[node]);
        }
        for node in evidence.inner.iter().map(|&node| usize::from(node)) {
            let base = scale * counts[node] + self.pseudo[node].1;
            below[depth(node).min(DEPTHS - 1)].rise(base, evidence.counts[node]);
        }
        std::array::from_fn(|depth| above[depth].ln() - below[depth].ln())
    }

    /// Edges with one symbol tend to share targets, and so, less strongly, do all edges.
    fn weigh_priors(&mut self, symbol: usize) {
        let by_symbol = &self.arrivals_by_symbol[symbol];
        let per_edge = SYMBOL_PRIOR as f32 / self.arrivals.iter().sum::<f32>();
        self.priors.clear();
        self.priors.extend(self.arrivals.iter().map(|edges| edges * per_edge));
        by_symbol.iter().for_each(|&(state, edges)| self.priors[state as usize] += edges);
    }

    /// The states under whose point estimates the evidence is likeliest.
    fn shortlist(&mut self, evidence: &Evidence<'_>) -> impl Iterator<Item = usize> + use<> {
        // A float's bits are nearly linear in its logarithm.
        let rough_log =
            |prior: f32| prior.to_bits() as i32 as f32 * (std::f32::consts::LN_2 / 8_388_608.0);
        self.scores.clear();
        self.scores.extend(
            self.priors
                .iter()
                .map(|&prior| if prior > 0.0 { rough_log(prior) } else { f32::NEG_INFINITY }),
        );
        for leaf in evidence.leaves.iter().map(|&leaf| usize::from(leaf)) {
            let count = evidence.counts[leaf] as f32;
            self.scores.iter_mut().zip(&self.logs[leaf]).for_each(|(sum, log)| *sum += count * log);
        }
        let mut best = [(f32::NEG_INFINITY, 0); SHORTLIST];
        for (state, &score) in self.scores.iter().enumerate() {
            if score > best[SHORTLIST - 1].0 {
                let rank = best.iter().take_while(|(better, _)| *better >= score).count();
                best.copy_within(rank..SHORTLIST - 1, rank + 1);
                best[rank] = (score, state);
            }
        }
        best.into_iter().filter(|(score, _)| score.is_finite()).map(|(_, state)| state)
    }

    fn refresh_logs(&mut self) {
        let nodes = &self.futures.nodes;
        for state in self.stale.drain(..) {
            let Safe { counts, slack } = &mut self.safes[state];
            *slack = STALE_SHARE * counts[ROOT];
            self.scores.clear();
            self.scores.push(0.0);
            for (node, future) in nodes.iter().enumerate().skip(1) {
                let parent = usize::from(future.parent);
                let share = (counts[node] + self.pseudo[node].0) as f32
                    / (counts[parent] + self.pseudo[parent].1) as f32;
                let log = self.scores[parent] + share.ln();
                self.scores.push(log);
                if future.is_leaf {
                    self.logs[node][state] = log;
                }
            }
        }
    }
}
