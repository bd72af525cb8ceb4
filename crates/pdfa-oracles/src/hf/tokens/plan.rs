//! From queries about symbols to questions about tokens, and back.

use hashbrown::HashMap;
use pdfa_core::analysis::Bounds;
use pdfa_core::{Distribution, Outcome, Symbol};
use rayon::prelude::*;
use serde::{Deserialize, Deserializer, Serialize};

use super::TokenId;
use crate::hf::compute::vector::{log_sum_exp, vectorized};
use crate::language_model::{Allowed, PrefixId, PrefixTrie, Probabilities};

/// A softmax has no zeros, so no outcome may underflow out of the support.
const LEAST_WEIGHT: f64 = 1e-300;

/// A question about what follows one sequence of tokens.
pub(crate) struct Reading {
    /// The sequence, in the plan's trie.
    pub node: PrefixId,
    pub tokens: Vec<TokenId>,
    /// Whether log-probabilities are needed. Otherwise logits will do, which differ from them by
    /// a constant and spare the softmax's denominator.
    pub normalised: bool,
}

impl Reading {
    /// Its scores from a row of logits, which has each token's in its `column`. If it is
    /// normalised, the row must be that of all the tokens in order.
    pub fn scores(
        &self,
        row: &[f32],
        column: impl Fn(TokenId) -> usize,
        temperature: f64,
    ) -> Scores {
        let (top, log_total) =
            if self.normalised { vectorized!(log_sum_exp(row, temperature)) } else { (0.0, 0.0) };
        let score = |logit| (f64::from(logit) - top) / temperature - log_total;
        let logs = self.tokens.iter().map(|&token| score(row[column(token)])).collect();
        let likeliest = self.normalised.then(|| row.iter().position(|&it| f64::from(it) == top));
        let top = likeliest.flatten().map(|token| (token as TokenId, -log_total));
        Scores { logs, open: 0.0, top }
    }
}

/// The answer to a [`Reading`]. A server's cache file holds these.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Scores {
    /// A logit or a log-probability for each of its tokens. It is −∞ for one that was left out.
    #[serde(deserialize_with = "logs_from_json")]
    pub logs: Vec<f64>,
    /// If positive, those are lower bounds, and the distinct tokens have at most this much more.
    pub open: f64,
    /// The likeliest token of all and its log-probability, if the reading is normalised.
    pub top: Option<(TokenId, f64)>,
}

/// JSON has no −∞, so serde_json writes it as null.
fn logs_from_json<'de, D: Deserializer<'de>>(json: D) -> Result<Vec<f64>, D::Error> {
    let logs = Vec::<Option<f64>>::deserialize(json)?;
    Ok(logs.into_iter().map(|log| log.unwrap_or(f64::NEG_INFINITY)).collect())
}

/// The tokens that stand for each outcome.
pub(super) struct Spellings {
    /// The tokens of each symbol.
    pub symbols: Vec<Vec<TokenId>>,
    /// Each of these ends the text.
    pub ends: Vec<TokenId>,
    /// The outcome that each token is on its own, if it is one.
    pub outcomes: Vec<Option<Outcome>>,
}

/// The readings that a batch of queries comes to.
pub(crate) struct Plan<'a> {
    pub readings: Vec<Reading>,
    pub trie: &'a mut PrefixTrie,
    pub temperature: f64,
    /// Whether the allowed outcomes' weights are needed only up to a common factor.
    pub ratios_only: bool,
    /// The number of tokens in the longest prefix.
    pub longest: usize,
    spellings: &'a Spellings,
    /// The reading of each sequence that ends inside a symbol.
    inside: HashMap<PrefixId, usize>,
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
    /// The reading with the tokens by which the model moves on, and where they start in it.
    moving_on: Option<(usize, usize)>,
}

impl<'a> Plan<'a> {
    pub(super) fn new(
        spellings: &'a Spellings,
        trie: &'a mut PrefixTrie,
        temperature: f64,
        ratios_only: bool,
    ) -> Self {
        let (readings, inside, recipes) = Default::default();
        Self { readings, trie, temperature, ratios_only, longest: 0, spellings, inside, recipes }
    }

    /// Adds what is needed to weigh the `allowed` outcomes after `node`.
    ///
    /// All the first tokens share one softmax denominator, which cancels in their ratios. Later
    /// tokens always need theirs.
    pub(super) fn add(&mut self, node: PrefixId, allowed: Allowed<'a>) {
        self.longest = self.longest.max(self.trie.length(node));
        let mut recipe = Recipe { allowed, first: None, later: Vec::new(), moving_on: None };
        // One outcome alone has no ratio to any other.
        if allowed.symbols.len() + usize::from(allowed.stop) > usize::from(self.ratios_only) {
            let mut tokens = Vec::with_capacity(allowed.symbols.len() + 1);
            for (place, symbol) in allowed.symbols.iter().enumerate() {
                let spelling = &self.spellings.symbols[symbol.index()];
                tokens.push(spelling[0]);
                let mut node = node;
                for &[previous, token] in spelling.array_windows() {
                    node = extend(self.trie, node, &[previous]);
                    let reading = *self.inside.entry(node).or_insert_with(|| {
                        self.readings.push(Reading { node, tokens: Vec::new(), normalised: true });
                        self.readings.len() - 1
                    });
                    recipe.later.push((place, reading, self.readings[reading].tokens.len()));
                    self.readings[reading].tokens.push(token);
                }
            }
            if allowed.stop {
                tokens.extend(&self.spellings.ends);
            }
            recipe.first = Some(self.readings.len());
            self.readings.push(Reading { node, tokens, normalised: !self.ratios_only });
        }
        self.recipes.push(recipe);
    }

    /// Adds to the last query the probability of moving on: of the `candidates` that it does not
    /// ask about. With `apart` they get a reading of their own, so that what a server leaves out of
    /// so long a list does not make the allowed outcomes uncertain.
    pub(super) fn add_moving_on(&mut self, mut candidates: Vec<bool>, apart: bool) {
        let recipe = self.recipes.last_mut().expect("a query was added");
        let first = recipe.first.expect("stopping is asked about");
        let Reading { node, ref tokens, .. } = self.readings[first];
        tokens.iter().for_each(|&token| candidates[token as usize] = false);
        if apart {
            self.readings.push(Reading { node, tokens: Vec::new(), normalised: true });
        }
        let reading = if apart { self.readings.len() - 1 } else { first };
        let tokens = &mut self.readings[reading].tokens;
        recipe.moving_on = Some((reading, tokens.len()));
        tokens.extend((0..).zip(candidates).filter(|pair| pair.1).map(|pair| pair.0));
    }

    /// Each query's probability of moving on.
    pub(super) fn moving_on(&self, scores: &[Scores]) -> Vec<Bounds> {
        let bounds = |recipe: &Recipe<'_>| {
            let Some((reading, start)) = recipe.moving_on else {
                return Bounds { lower: 0.0, upper: 0.0 };
            };
            let lower = scores[reading].logs[start..].iter().fold(0.0, |sum, log| sum + log.exp());
            Bounds { lower, upper: lower + scores[reading].open }
        };
        self.recipes.par_iter().map(bounds).collect()
    }

    /// The place of the first query with open mass, and that mass.
    pub(super) fn first_open(&self, scores: &[Scores]) -> Option<(usize, f64)> {
        scores.iter().find(|scores| scores.open > 0.0)?;
        let masses = self.recipes.iter().map(|recipe| recipe.open_mass(scores));
        masses.enumerate().find(|&(_, open)| open > 0.0)
    }

    /// Each query's allowed outcomes, scaled to sum to 1. No mass may be open.
    pub(super) fn distributions(&self, scores: &[Scores]) -> Vec<Option<Distribution>> {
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
    pub(super) fn probabilities(&self, scores: &[Scores]) -> Vec<Probabilities> {
        let probabilities = |recipe: &Recipe<'_>| {
            let (logs, open) = (recipe.logs(scores), recipe.open_mass(scores));
            let least = if open > 0.0 { 0.0 } else { LEAST_WEIGHT };
            let probability = |log: &f64| log.exp().max(least);
            let (next, ends) = logs.split_at(recipe.allowed.symbols.len());
            let next = recipe.allowed.symbols.iter().copied().zip(next.iter().map(probability));
            let stop = ends.iter().map(probability).fold(0.0, |sum, p| sum + p);
            let likeliest = recipe.first.and_then(|first| {
                let (token, log) = scores[first].top?;
                Some(((*self.spellings.outcomes.get(token as usize)?)?, log.exp()))
            });
            let next = next.filter(|entry| entry.1 > 0.0).collect();
            // Later tokens have denominators of their own, which do not cancel.
            let has_exact_ratios =
                open > 0.0 && recipe.later.is_empty() && logs.iter().all(|log| log.is_finite());
            Probabilities { stop, next, open, has_exact_ratios, likeliest }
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
        let all = &scores[first].logs;
        let shared = self.moving_on.filter(|&(reading, _)| reading == first);
        let mut logs = all[..shared.map_or(all.len(), |(_, start)| start)].to_vec();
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

/// The sequence of `node` followed by `tokens`.
pub(super) fn extend(trie: &mut PrefixTrie, node: PrefixId, tokens: &[TokenId]) -> PrefixId {
    tokens.iter().fold(node, |node, &token| trie.child(node, Symbol::new(token as usize)))
}
