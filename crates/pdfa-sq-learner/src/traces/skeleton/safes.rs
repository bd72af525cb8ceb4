//! The decision: is this edge's future that of some safe, or of a new one?
//!
//! Each safe has counts on the tree of futures. They make a Dirichlet-multinomial model at each
//! node, under which an edge's evidence has a marginal likelihood.

use hashbrown::HashMap;
use pdfa_core::internal::Priority;
use pdfa_core::{StateId, Symbol};

use super::evidence::Evidence;
use super::futures::{FutureId, Futures, ROOT};
use crate::traces::constants::*;
use crate::traces::dirichlet::RisingProduct;

/// A log-likelihood, split by how far ahead the outcomes are.
type ByDepth = [f64; DEPTHS];

/// The evidence about every safe.
pub(super) struct Safes<'a> {
    futures: &'a Futures,
    /// For each safe, how often each future followed it.
    counts: Vec<Vec<f64>>,
    /// For each safe, how much weight may come or go before its logarithms must be worked out again.
    weights_until_stale: Vec<f64>,
    /// For each leaf, its log-probability in each safe.
    logs: Vec<Vec<f32>>,
    /// The number of edges into each safe.
    in_degrees: Vec<f32>,
    /// The same for each symbol apart.
    in_degrees_by_symbol: Vec<HashMap<StateId, f32>>,
    /// The number of edges in all.
    edges: f32,
    /// For each future, its pseudo-count in the Dirichlet prior, and the sum of its children's.
    pseudo_counts: Vec<(f64, f64)>,
    /// Each safe's prior as the target of the edge at hand, up to a common factor.
    priors: Vec<f32>,
    scratch: Vec<f32>,
}

impl<'a> Safes<'a> {
    pub fn new(futures: &'a Futures, symbol_kinds: usize) -> Self {
        let strength = |depth: u8| PRIOR_STRENGTHS[usize::from(depth).min(DEPTHS - 1)];
        let pseudo_counts = futures.nodes.iter().map(|future| {
            (future.share * strength(future.depth.saturating_sub(1)), strength(future.depth))
        });
        Self {
            futures,
            counts: Vec::new(),
            weights_until_stale: Vec::new(),
            logs: vec![Vec::new(); futures.nodes.len()],
            in_degrees: Vec::new(),
            in_degrees_by_symbol: vec![HashMap::new(); symbol_kinds],
            edges: 1.0,
            pseudo_counts: pseudo_counts.collect(),
            priors: Vec::new(),
            scratch: Vec::new(),
        }
    }

    /// Adds a safe with no evidence. The first counts the start of a trace as an edge into it.
    pub fn add(&mut self) -> StateId {
        self.in_degrees.push(if self.counts.is_empty() { 1.0 } else { 0.0 });
        self.counts.push(vec![0.0; self.futures.nodes.len()]);
        self.weights_until_stale.push(0.0);
        let leaves = self.logs.iter_mut().zip(&self.futures.nodes).filter(|(_, node)| node.is_leaf);
        leaves.for_each(|(logs, _)| logs.push(0.0));
        StateId::new(self.counts.len() - 1)
    }

    pub fn weight(&self, safe: StateId) -> f64 {
        self.counts[safe][ROOT]
    }

    /// Notes that one more edge with this symbol leads to the safe, or with -1 one fewer.
    pub fn count_edge(&mut self, symbol: Symbol, safe: StateId, change: f32) {
        self.in_degrees[safe] += change;
        *self.in_degrees_by_symbol[symbol].entry(safe).or_default() += change;
        self.edges += change;
    }

    /// Adds one observation to a safe's evidence.
    #[inline]
    pub fn observe(&mut self, safe: StateId, leaf: FutureId, weight: f64) {
        let counts = &mut self.counts[safe];
        self.futures.climb(leaf, |node| counts[node] += weight);
        self.weights_until_stale[safe] -= weight;
    }

    /// Adds an edge's evidence to a safe's, or with a `sign` of -1 takes it away.
    pub fn pool(&mut self, safe: StateId, evidence: &Evidence<'_>, sign: f64) {
        let counts = &mut self.counts[safe];
        for node in evidence.nodes() {
            counts[node] = (counts[node] + sign * evidence.counts[node]).max(0.0);
        }
        self.weights_until_stale[safe] -= evidence.weight();
    }

    /// The safe that an edge with this symbol and evidence leads to, or `None` for a new one.
    /// `present` is where it leads now, if it has been decided before.
    pub fn target(
        &mut self,
        symbol: Symbol,
        evidence: &Evidence<'_>,
        present: Option<StateId>,
    ) -> Option<StateId> {
        self.refresh_logs();
        self.weigh_priors(symbol);
        if let Some(present) = present {
            self.priors[present] *= PRIOR_FOR_STAYING as f32;
        }
        let shortlist = self.shortlist(evidence);
        let judged = shortlist.map(|safe| (safe, self.log_likelihoods(evidence, safe, 1.0)));
        let judged: Vec<_> = judged.collect();
        let cost = |&(_, fits): &(_, ByDepth)| -(fits[0] + fits[1] + FAR_FUTURE_WEIGHT * fits[2]);
        let with_prior = |one: &(StateId, _)| cost(one) - f64::from(self.priors[one.0].ln());
        let &(likeliest, _) = judged.iter().min_by_key(|one| Priority(with_prior(one)))?;
        let &(nearest, nearest_fits) = judged.iter().min_by_key(|one| Priority(cost(one)))?;
        let may_promote = evidence.weight() >= MIN_STATE_WEIGHT && self.counts.len() < MAX_STATES;
        let is_new = may_promote && self.differs(evidence, nearest, nearest_fits);
        (!is_new).then_some(likeliest)
    }

    /// Whether a state that only resembles `nearest` explains the first few outcomes clearly better.
    fn differs(&self, evidence: &Evidence<'_>, nearest: StateId, as_same: ByDepth) -> bool {
        NEAREST_STATE_PRIORS.iter().any(|&resemblance| {
            let scale = resemblance / (resemblance + self.weight(nearest) + 1.0);
            let (as_new, mut gain) = (self.log_likelihoods(evidence, nearest, scale), 0.0);
            as_new.iter().zip(as_same).any(|(as_new, as_same)| {
                gain += as_new - as_same;
                gain > SIGNIFICANT_NATS
            })
        })
    }

    /// The Dirichlet-multinomial log-likelihood of the evidence, given a safe's counts times `scale`.
    fn log_likelihoods(&self, evidence: &Evidence<'_>, safe: StateId, scale: f64) -> ByDepth {
        let counts = &self.counts[safe];
        let (mut above, mut below) = ([RisingProduct::ONE; DEPTHS], [RisingProduct::ONE; DEPTHS]);
        let depth = |node: FutureId| usize::from(self.futures.nodes[node].depth);
        for node in evidence.nodes().filter(|&node| node != ROOT) {
            let base = scale * counts[node] + self.pseudo_counts[node].0;
            above[depth(node).min(DEPTHS) - 1].rise(base, evidence.counts[node]);
        }
        for &node in &evidence.inner {
            let base = scale * counts[node] + self.pseudo_counts[node].1;
            below[depth(node).min(DEPTHS - 1)].rise(base, evidence.counts[node]);
        }
        std::array::from_fn(|depth| above[depth].ln_over(below[depth]))
    }

    /// Edges with one symbol tend to share targets, and so, less strongly, do all edges.
    fn weigh_priors(&mut self, symbol: Symbol) {
        let per_edge = OTHER_SYMBOLS_PRIOR as f32 / self.edges;
        self.priors.clear();
        self.priors.extend(self.in_degrees.iter().map(|edges| edges * per_edge));
        for (&safe, edges) in &self.in_degrees_by_symbol[symbol] {
            self.priors[safe] += edges;
        }
    }

    /// The safes under whose point estimates the evidence is likeliest.
    fn shortlist(&mut self, evidence: &Evidence<'_>) -> impl Iterator<Item = StateId> + use<> {
        // A float's bits are nearly linear in its logarithm, with 2²³ steps for each doubling.
        let rough_log =
            |prior: f32| prior.to_bits() as i32 as f32 * (std::f32::consts::LN_2 / 8_388_608.0);
        let log = |&prior: &f32| if prior > 0.0 { rough_log(prior) } else { f32::NEG_INFINITY };
        let scores = &mut self.scratch;
        scores.clear();
        scores.extend(self.priors.iter().map(log));
        for &leaf in &evidence.leaves {
            let count = evidence.counts[leaf] as f32;
            scores.iter_mut().zip(&self.logs[leaf]).for_each(|(sum, log)| *sum += count * log);
        }
        let mut best = [(f32::NEG_INFINITY, 0); SHORTLIST];
        for (safe, &score) in scores.iter().enumerate() {
            if score > best[SHORTLIST - 1].0 {
                let rank = best.iter().take_while(|(better, _)| *better >= score).count();
                best.copy_within(rank..SHORTLIST - 1, rank + 1);
                best[rank] = (score, safe);
            }
        }
        best.into_iter().filter(|(score, _)| score.is_finite()).map(|(_, safe)| StateId::new(safe))
    }

    fn refresh_logs(&mut self) {
        let safes = self.weights_until_stale.iter_mut().enumerate();
        for (safe, until_stale) in safes.filter(|(_, until_stale)| **until_stale < 0.0) {
            let counts = &self.counts[safe];
            *until_stale = STALE_SHARE * counts[ROOT];
            let logs = &mut self.scratch;
            logs.clear();
            logs.push(0.0);
            for (node, future) in self.futures.nodes.iter().enumerate().skip(1) {
                let share = (counts[node] + self.pseudo_counts[node].0) as f32
                    / (counts[future.parent] + self.pseudo_counts[future.parent].1) as f32;
                logs.push(logs[future.parent] + share.ln());
                if future.is_leaf {
                    self.logs[node][safe] = logs[node];
                }
            }
        }
    }
}
