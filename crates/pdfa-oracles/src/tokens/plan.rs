//! From queries about symbols to questions about tokens, and back.

use hashbrown::HashMap;
use pdfa_core::{Distribution, Outcome};
use rayon::prelude::*;

use super::TokenId;
use super::trie::{NodeId, TokenTrie};
use crate::language_model::{Allowed, Probabilities};

/// A softmax has no zeros, so no outcome may underflow out of the support.
const LEAST_WEIGHT: f64 = 1e-300;

/// A question about what follows one sequence of tokens.
pub(crate) struct Reading {
    pub node: NodeId,
    pub tokens: Vec<TokenId>,
    /// Whether log-probabilities are needed. Otherwise logits will do, which differ from them by
    /// a constant and spare the softmax's denominator.
    pub normalised: bool,
}

/// The answer to a [`Reading`].
#[derive(Clone, Default)]
pub(crate) struct Scores {
    /// A logit or a log-probability for each of its tokens. It is −∞ for one that was left out.
    pub logs: Vec<f64>,
    /// If positive, those are lower bounds, and the distinct tokens have at most this much more.
    pub open: f64,
    /// The likeliest token of all and its log-probability, if the reading is normalised.
    pub top: Option<(TokenId, f64)>,
}

/// The readings that a batch of queries comes to.
pub(crate) struct Plan<'a> {
    pub readings: Vec<Reading>,
    /// The number of tokens in the longest prefix.
    pub longest: usize,
    spellings: &'a [Vec<TokenId>],
    ends: &'a [TokenId],
    /// The outcome that each token is on its own, if it is one.
    outcomes: &'a [Option<Outcome>],
    ratios_only: bool,
    /// The reading of each sequence that ends inside a symbol.
    inside: HashMap<NodeId, usize>,
    recipes: Vec<Recipe<'a>>,
}

/// Where the scores of one query's outcomes are among the answers to a [`Plan`].
struct Recipe<'a> {
    allowed: Allowed<'a>,
    /// The reading of each symbol's first token, then of the end tokens if it may stop. There is
    /// none if the answer does not depend on the model.
    first: Option<usize>,
    /// For each later token: its symbol's place in `first`, its reading, and its place there.
    later: Vec<(usize, usize, usize)>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        spellings: &'a [Vec<TokenId>],
        ends: &'a [TokenId],
        outcomes: &'a [Option<Outcome>],
        ratios_only: bool,
    ) -> Self {
        let (readings, inside, recipes) = Default::default();
        Self { readings, longest: 0, spellings, ends, outcomes, ratios_only, inside, recipes }
    }

    /// Adds what is needed to weigh the `allowed` outcomes after `node`.
    ///
    /// All the first tokens share one softmax denominator, which cancels in their ratios. Later
    /// tokens always need theirs.
    pub(super) fn add(&mut self, trie: &mut TokenTrie, node: NodeId, allowed: Allowed<'a>) {
        self.longest = self.longest.max(trie.depth(node));
        let mut recipe = Recipe { allowed, first: None, later: Vec::new() };
        // One outcome alone has no ratio to any other.
        if allowed.symbols.len() + usize::from(allowed.stop) > usize::from(self.ratios_only) {
            let mut tokens = Vec::with_capacity(allowed.symbols.len() + 1);
            for (place, symbol) in allowed.symbols.iter().enumerate() {
                let spelling = &self.spellings[symbol.index()];
                tokens.push(spelling[0]);
                let mut node = node;
                for &[previous, token] in spelling.array_windows() {
                    node = trie.extend(node, &[previous]);
                    let reading = *self.inside.entry(node).or_insert_with(|| {
                        self.readings.push(Reading { node, tokens: Vec::new(), normalised: true });
                        self.readings.len() - 1
                    });
                    recipe.later.push((place, reading, self.readings[reading].tokens.len()));
                    self.readings[reading].tokens.push(token);
                }
            }
            if allowed.stop {
                tokens.extend(self.ends);
            }
            recipe.first = Some(self.readings.len());
            self.readings.push(Reading { node, tokens, normalised: !self.ratios_only });
        }
        self.recipes.push(recipe);
    }

    /// The open mass of each query.
    pub fn open_masses(&self, scores: &[Scores]) -> impl Iterator<Item = f64> {
        self.recipes.iter().map(|recipe| recipe.open_mass(scores))
    }

    /// Each query's allowed outcomes, scaled to sum to 1. No mass may be open.
    pub fn distributions(&self, scores: &[Scores]) -> Vec<Option<Distribution>> {
        let distribution = |recipe: &Recipe<'_>| {
            let logs = recipe.logs(scores);
            let largest = logs.iter().copied().fold(f64::NEG_INFINITY, f64::max);
            let weight = |log: &f64| (log - largest).exp().max(LEAST_WEIGHT);
            let (next, ends) = logs.split_at(recipe.allowed.symbols.len());
            let next = recipe.allowed.symbols.iter().copied().zip(next.iter().map(weight));
            Distribution::from_weights(ends.iter().map(weight).sum(), next)
        };
        self.recipes.par_iter().map(distribution).collect()
    }

    /// Each query's allowed outcomes, with their own probabilities.
    pub fn probabilities(&self, scores: &[Scores]) -> Vec<Probabilities> {
        let probabilities = |recipe: &Recipe<'_>| {
            let (logs, open) = (recipe.logs(scores), recipe.open_mass(scores));
            let least = if open > 0.0 { 0.0 } else { LEAST_WEIGHT };
            let probability = |log: &f64| log.exp().max(least);
            let (next, ends) = logs.split_at(recipe.allowed.symbols.len());
            let next = recipe.allowed.symbols.iter().copied().zip(next.iter().map(probability));
            let stop = ends.iter().map(probability).fold(0.0, |sum, p| sum + p);
            let likeliest = recipe.first.and_then(|first| {
                let (token, log) = scores[first].top?;
                Some(((*self.outcomes.get(token as usize)?)?, log.exp()))
            });
            let next = next.filter(|entry| entry.1 > 0.0).collect();
            Probabilities { stop, next, open, likeliest }
        };
        self.recipes.par_iter().map(probabilities).collect()
    }
}

impl Recipe<'_> {
    /// The score of each allowed symbol, and then of each end token.
    fn logs(&self, scores: &[Scores]) -> Vec<f64> {
        let Some(first) = self.first else {
            return vec![0.0; self.allowed.symbols.len() + usize::from(self.allowed.stop)];
        };
        let mut logs = scores[first].logs.clone();
        for &(outcome, reading, place) in &self.later {
            logs[outcome] += scores[reading].logs[place];
        }
        logs
    }

    /// The most that the outcomes together may have beyond their scores.
    ///
    /// The outcomes of one token share the first reading's open mass. Longer symbols may have
    /// tokens in common, so each adds its own margin: Π (low + open) − Π low, over its tokens.
    fn open_mass(&self, scores: &[Scores]) -> f64 {
        let Some(first) = self.first else { return 0.0 };
        let margins = self.later.chunk_by(|a, b| a.0 == b.0).map(|later| {
            let steps = later.iter().map(|&(_, reading, place)| (reading, place));
            let (mut low, mut margin) = (1.0, 0.0);
            for (reading, place) in [(first, later[0].0)].into_iter().chain(steps) {
                let (p, open) = (scores[reading].logs[place].exp(), scores[reading].open);
                (low, margin) = (low * p, margin * (p + open) + low * open);
            }
            margin
        });
        scores[first].open + margins.sum::<f64>()
    }
}
