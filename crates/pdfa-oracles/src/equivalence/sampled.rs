//! Equivalence by drawing strings from the hypothesis.

use hashbrown::HashSet;
use pdfa_core::job::InvalidParameter;
use pdfa_core::{Outcome, Random, StateId, Symbol, seeded};

use super::{Counterexample, EquivalenceOracle, Hypothesis, Verdict};
use crate::PrefixTrie;
use crate::budget::Halt;
use crate::equivalence::Teacher;
use crate::language_model::PrefixId;

/// The least ε, which takes some ten million draws a query.
const MIN_EPSILON: f64 = 1e-6;

/// Draws strings from the hypothesis, and compares the classes after each of their prefixes.
///
/// With probability at least 1 − δ over a whole run, a hypothesis that passes has probability at
/// most ε of drawing a string that shows a difference within the length cap. For that, query i
/// draws ⌈ln(i(i + 1)/δ) / ε⌉ strings. A hypothesis with so few strings that trying them all
/// costs about as much is compared exactly instead.
///
/// The strings grow together, a symbol at a time, and stop at the first length that shows a
/// difference. So the model sees batches, and no undefined string.
#[derive(Clone, Debug)]
pub struct SampledEquivalence {
    epsilon: f64,
    delta: f64,
    max_length: usize,
    random: Random,
    comparisons: f64,
}

/// A string, and the state that it reaches in the hypothesis.
type Walker = (PrefixId, StateId);

impl SampledEquivalence {
    /// The default ε.
    pub const EPSILON: f64 = 0.01;
    /// The default δ.
    pub const DELTA: f64 = 0.05;
    /// The default length cap.
    pub const MAX_LENGTH: usize = 100;

    /// An oracle for one run of a learner.
    pub fn new(
        epsilon: f64,
        delta: f64,
        max_length: usize,
        seed: u64,
    ) -> Result<Self, InvalidParameter> {
        let range = format!("at least {MIN_EPSILON} and below 1");
        InvalidParameter::check("epsilon", (MIN_EPSILON..1.0).contains(&epsilon), &range)?;
        InvalidParameter::check("delta", delta > 0.0 && delta < 1.0, "above 0 and below 1")?;
        Ok(Self { epsilon, delta, max_length, random: seeded(seed), comparisons: 0.0 })
    }

    /// Its ε, δ and length cap.
    pub fn parameters(&self) -> (f64, f64, usize) {
        (self.epsilon, self.delta, self.max_length)
    }

    fn draws(&self, comparison: f64) -> usize {
        (((comparison * (comparison + 1.0)).ln() - self.delta.ln()) / self.epsilon).ceil() as usize
    }

    /// Compares along random strings, which grow no further once the cache has made `last_query` queries.
    fn sample(
        &mut self,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
        draws: usize,
        last_query: usize,
    ) -> Result<Vec<Counterexample>, Halt> {
        let random = &mut self.random;
        walk(hypothesis, teacher, draws, self.max_length, |teacher, state, symbols| {
            let next = teacher.cache.distribution(hypothesis.access(state));
            if let Some(Outcome::Symbol(symbol)) = next.map(|next| next.draw(random))
                && teacher.cache.queries() < last_query
            {
                symbols.push(symbol);
            }
        })
    }
}

impl Default for SampledEquivalence {
    fn default() -> Self {
        Self::new(Self::EPSILON, Self::DELTA, Self::MAX_LENGTH, 0).expect("the defaults are valid")
    }
}

impl EquivalenceOracle for SampledEquivalence {
    fn compare(
        &mut self,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
    ) -> Result<Verdict, Halt> {
        self.comparisons += 1.0;
        let draws = self.draws(self.comparisons);
        if !has_few_strings(hypothesis, teacher.cache.queries() + draws) {
            return Ok(Verdict::Passed.unless(self.sample(
                hypothesis,
                teacher,
                draws,
                usize::MAX,
            )?));
        }
        let every_edge = |_: &Teacher<'_>, state, symbols: &mut Vec<Symbol>| {
            symbols.extend(hypothesis.edges(state).map(|edge| hypothesis.symbol(edge)));
        };
        Ok(Verdict::Equivalent.unless(walk(hypothesis, teacher, 1, usize::MAX, every_edge)?))
    }

    fn spot_check(
        &mut self,
        hypothesis: &Hypothesis,
        teacher: &mut Teacher<'_>,
        strings: usize,
        queries: usize,
    ) -> Result<Vec<Counterexample>, Halt> {
        self.sample(hypothesis, teacher, strings, teacher.cache.queries().saturating_add(queries))
    }
}

/// Whether the hypothesis has at most `most` paths from its initial state.
fn has_few_strings(hypothesis: &Hypothesis, most: usize) -> bool {
    let (mut pending, mut paths) = (vec![Hypothesis::INITIAL], 1);
    while let Some(state) = pending.pop().filter(|_| paths <= most) {
        paths += hypothesis.edges(state).len();
        pending.extend(hypothesis.edges(state).filter_map(|edge| hypothesis.target(edge)));
    }
    paths <= most
}

/// Grows `walkers` strings by the symbols that `choose` gives for their states, until some show a
/// difference. Gives one counterexample for each state in which that happens.
fn walk(
    hypothesis: &Hypothesis,
    teacher: &mut Teacher<'_>,
    walkers: usize,
    max_length: usize,
    mut choose: impl FnMut(&Teacher<'_>, StateId, &mut Vec<Symbol>),
) -> Result<Vec<Counterexample>, Halt> {
    let mut level: Vec<Walker> = vec![(PrefixTrie::ROOT, Hypothesis::INITIAL); walkers];
    let mut symbols = Vec::new();
    for _ in 0..max_length {
        teacher.cache.run.check_clock()?;
        for (prefix, state) in std::mem::take(&mut level) {
            choose(teacher, state, &mut symbols);
            for symbol in symbols.drain(..) {
                let target = hypothesis.step(state, symbol);
                level.extend(target.map(|target| (teacher.cache.child(prefix, symbol), target)));
            }
        }
        let prefixes: Vec<PrefixId> = level.iter().map(|walker| walker.0).collect();
        teacher.cache.fill(&prefixes)?;
        let (mut counterexamples, mut refuted) = (Vec::new(), HashSet::new());
        for &(prefix, state) in &level {
            if teacher.class(prefix) != Some(hypothesis.class(state)) && refuted.insert(state) {
                let suffix = teacher.cache.trie().symbols(prefix);
                counterexamples.push(Counterexample { from: Hypothesis::INITIAL, suffix });
            }
        }
        if level.is_empty() || !counterexamples.is_empty() {
            return Ok(counterexamples);
        }
    }
    Ok(Vec::new())
}
