//! Small random language models, and their audits by brute force.

use std::collections::BTreeMap;

use pdfa_core::{Alphabet, Distribution, Outcome, Symbol, seeded};
use pdfa_oracles::language_model::{Probabilities, Prompt};
use pdfa_oracles::source::Then;
use pdfa_oracles::{Decoding, LanguageModel, ModelError, PrefixTrie, Query};
use rand::RngExt;

/// A model with a random distribution after each prefix.
#[derive(Clone)]
pub struct Toy {
    pub alphabet: Alphabet,
    pub seed: u64,
    /// It stops for certain after this many symbols.
    pub longest: usize,
    /// How many of the likeliest outcomes it lists, as a server does.
    pub listed: usize,
    /// It refuses longer prefixes.
    pub window: usize,
    /// Whether it does so as if its time were up.
    pub gives_up: bool,
}

impl Toy {
    /// Tokens that spell most texts in several ways.
    pub fn new(seed: u64, longest: usize) -> Self {
        let alphabet = Alphabet::new(["a", "b", "c", "ab", "ba", "aab"]).unwrap();
        Self { alphabet, seed, longest, listed: usize::MAX, window: usize::MAX, gives_up: false }
    }

    /// Tokens of which some break off a word.
    pub fn with_words(seed: u64, longest: usize) -> Self {
        Self {
            alphabet: Alphabet::new(["a", "b", "c", "ab", " ", " a", ","]).unwrap(),
            ..Self::new(seed, longest)
        }
    }

    pub fn next(&self, prefix: &[Symbol]) -> Distribution {
        let mix = |seed: u64, symbol: &Symbol| seed.wrapping_mul(1_009) + symbol.index() as u64 + 1;
        let mut random =
            seeded(prefix.iter().fold(self.seed, |seed, at| mix(seed % (1 << 50), at)));
        let mut weight = || (7.0 * random.random::<f64>()).exp();
        let symbols = self.alphabet.symbols().filter(|_| prefix.len() < self.longest);
        Distribution::from_weights(weight(), symbols.map(|symbol| (symbol, weight()))).unwrap()
    }

    /// Each text's constrained and raw probability. With no list, every text is allowed.
    pub fn brute_force(&self, allowed: Option<&[String]>, decoding: Decoding) -> Truth {
        self.brute_force_then(allowed, decoding, Then::End)
    }

    pub fn brute_force_then(
        &self,
        allowed: Option<&[String]>,
        decoding: Decoding,
        then: Then,
    ) -> Truth {
        let mut texts = BTreeMap::<String, [f64; 2]>::new();
        let mut open = vec![(Vec::new(), String::new(), 1.0, 1.0)];
        while let Some((prefix, text, constrained, raw)) = open.pop() {
            let longer = |symbol| format!("{text}{}", self.alphabet.name(symbol));
            let is_allowed = |&(outcome, _): &(Outcome, f64)| match (allowed, outcome) {
                (None, _) => true,
                (Some(texts), Outcome::Stop) => texts.contains(&text),
                (Some(texts), Outcome::Symbol(s)) => {
                    texts.iter().any(|t| t.starts_with(&longer(s)))
                }
            };
            let whole = self.next(&prefix);
            let masked = Distribution::from_outcomes(whole.outcomes().filter(is_allowed)).unwrap();
            let decoded = decoding.apply(masked);
            let whole = tempered(whole, decoding.temperature());
            if then == Then::Anything && is_allowed(&(Outcome::Stop, 0.0)) {
                let lengthens = |symbol| {
                    text.ends_with(char::is_alphanumeric)
                        && self.alphabet.name(symbol).starts_with(char::is_alphanumeric)
                };
                let moves_on = |next: &&(Symbol, f64)| {
                    !is_allowed(&(Outcome::Symbol(next.0), 0.0)) && !lengthens(next.0)
                };
                let moving_on: f64 = whole.next().iter().filter(moves_on).map(|next| next.1).sum();
                texts.entry(text.clone()).or_default()[1] += raw * moving_on;
            }
            for (outcome, p) in whole.outcomes().filter(is_allowed) {
                let (constrained, raw) = (constrained * decoded.probability(outcome), raw * p);
                if let Outcome::Symbol(symbol) = outcome {
                    let prefix = [&prefix[..], &[symbol]].concat();
                    open.push((prefix, longer(symbol), constrained, raw));
                } else {
                    let sums = texts.entry(text.clone()).or_default();
                    *sums = [sums[0] + constrained, sums[1] + raw];
                }
            }
        }
        let valid = texts.values().map(|sums| sums[1]).sum();
        texts.values_mut().for_each(|sums| sums[1] /= valid);
        Truth { texts, valid }
    }
}

fn tempered(next: Distribution, temperature: f64) -> Distribution {
    Decoding::default().with_temperature(temperature).unwrap().apply(next)
}

pub struct Truth {
    /// Constrained, and conditioned.
    pub texts: BTreeMap<String, [f64; 2]>,
    pub valid: f64,
}

impl Truth {
    pub fn of(&self, holds: impl Fn(&str) -> bool) -> [f64; 2] {
        let texts = self.texts.iter().filter(|text| holds(text.0));
        texts.fold([0.0; 2], |sums, (_, p)| [sums[0] + p[0], sums[1] + p[1]])
    }

    pub fn distance(&self) -> f64 {
        self.texts.values().map(|p| (p[0] - p[1]).abs()).sum()
    }
}

impl LanguageModel for Toy {
    fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    fn separator(&self) -> &str {
        ""
    }

    fn identity(&self) -> String {
        format!("toy {}", self.seed)
    }

    fn set_prompt(&mut self, prompt: &Prompt) -> Result<(), ModelError> {
        self.seed = prompt.to_string().parse().unwrap();
        Ok(())
    }

    fn evaluate(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
    ) -> Result<Vec<Option<Distribution>>, ModelError> {
        Ok(queries.iter().map(|query| Some(self.next(&prefixes.symbols(query.prefix)))).collect())
    }

    fn probabilities(
        &mut self,
        prefixes: &PrefixTrie,
        queries: &[Query<'_>],
        temperature: f64,
    ) -> Result<Vec<Probabilities>, ModelError> {
        let answer = |query: &Query<'_>| {
            if prefixes.length(query.prefix) > self.window {
                let too_long = ModelError::TooLong("past the window".to_owned());
                return Err(if self.gives_up { ModelError::Interrupted } else { too_long });
            }
            let mut ranked =
                tempered(self.next(&prefixes.symbols(query.prefix)), temperature).ranked();
            let open = ranked.iter().skip(self.listed).map(|entry| entry.1).sum();
            let likeliest = Some(ranked[0]);
            let mut answer = Probabilities { open, likeliest, ..Probabilities::default() };
            ranked.truncate(self.listed);
            ranked.retain(|entry| query.allowed.is_none_or(|allowed| allowed.contains(entry.0)));
            ranked.sort_by_key(|entry| entry.0);
            for (outcome, p) in ranked {
                match outcome {
                    Outcome::Stop => answer.stop = p,
                    Outcome::Symbol(symbol) => answer.next.push((symbol, p)),
                }
            }
            Ok(answer)
        };
        queries.iter().map(answer).collect()
    }
}
