//! The probability that a trace's text matches a pattern.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use super::flow::choices;
use super::{AnalysisError, Chain, MAX_BRANCHES, times};
use crate::{Alphabet, Pattern, PatternError, PatternState, Pdfa, StateId, Symbol};

/// Why a pattern's probability could not be worked out.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum MatchingError {
    /// A pattern could not be followed.
    #[error(transparent)]
    Pattern(#[from] PatternError),
    /// The product of the model and the patterns could not be solved.
    #[error(transparent)]
    Analysis(#[from] AnalysisError),
}

/// The traces that match a condition, split by whether they match a pattern too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditional {
    /// The probability that the text matches both the condition and the pattern.
    pub matched: f64,
    /// The probability that it matches the condition alone.
    pub unmatched: f64,
}

impl Conditional {
    /// The probability of the condition.
    pub fn given(self) -> f64 {
        (self.matched + self.unmatched).min(1.0)
    }

    /// The probability of the pattern given the condition, unless that is impossible.
    pub fn probability(self) -> Option<f64> {
        (self.given() > 0.0).then(|| self.matched / (self.matched + self.unmatched))
    }

    /// The same for not matching the pattern. Nothing is subtracted, so tiny figures stay exact.
    pub fn negated(self) -> Self {
        Self { matched: self.unmatched, unmatched: self.matched }
    }
}

impl Pdfa {
    /// The probability that a trace ends, and that its whole text matches. Make the pattern with
    /// this model's [`separator`](Self::separator).
    pub fn probability_of(&self, pattern: &mut Pattern) -> Result<f64, MatchingError> {
        Ok(solve(self, Patterns::new(self.alphabet(), pattern, None))?.given())
    }

    /// Like [`probability_of`](Self::probability_of), among the traces that match `given`.
    pub fn probability_given(
        &self,
        pattern: &mut Pattern,
        given: &mut Pattern,
    ) -> Result<Conditional, MatchingError> {
        solve(self, Patterns::new(self.alphabet(), given, Some(pattern)))
    }
}

/// The state of the condition, and of the pattern for as long as it can still match.
type Progress = (PatternState, Option<PatternState>);

/// A condition and perhaps a pattern, run side by side. Each step is worked out once.
struct Patterns<'a> {
    alphabet: &'a Alphabet,
    given: &'a mut Pattern,
    pattern: Option<&'a mut Pattern>,
    steps: HashMap<(Progress, Symbol), Option<Progress>>,
}

impl<'a> Patterns<'a> {
    fn new(
        alphabet: &'a Alphabet,
        given: &'a mut Pattern,
        pattern: Option<&'a mut Pattern>,
    ) -> Self {
        Self { alphabet, given, pattern, steps: HashMap::new() }
    }

    fn step(&mut self, from: Progress, symbol: Symbol) -> Result<Option<Progress>, PatternError> {
        let slot = match self.steps.entry((from, symbol)) {
            Entry::Occupied(known) => return Ok(*known.get()),
            Entry::Vacant(slot) => slot,
        };
        let text = self.alphabet.text(symbol);
        let pattern = match self.pattern.as_mut().zip(from.1) {
            Some((pattern, state)) => pattern.step(state, text)?,
            None => None,
        };
        Ok(*slot.insert(self.given.step(from.0, text)?.map(|given| (given, pattern))))
    }

    fn pattern_accepts(&mut self, state: Option<PatternState>) -> Result<bool, PatternError> {
        self.pattern.as_mut().zip(state).map_or(Ok(false), |(pattern, at)| pattern.accepts(at))
    }
}

/// Runs the model beside the patterns. A walk exits when the trace ends or the condition fails.
fn solve(model: &Pdfa, mut patterns: Patterns<'_>) -> Result<Conditional, MatchingError> {
    let choices = choices(model)?;
    let start = (model.initial(), (Pattern::START, Some(Pattern::START)));
    let (mut order, mut numbers) = (vec![start], HashMap::<_, _>::from([(start, StateId::new(0))]));
    let (mut chain, mut arcs, mut size) = (Chain::default(), Vec::new(), 0);
    while let Some(&(node, progress)) = order.get(chain.state_count()) {
        size += 1 + choices.branches(node).len();
        if size > MAX_BRANCHES {
            return Err(AnalysisError::TooLarge.into());
        }
        let [mut exit] = choices.stop(node);
        for branch in choices.branches(node) {
            let after = match branch.symbol() {
                Some(symbol) => patterns.step(progress, symbol)?,
                None => Some(progress),
            };
            let Some(after) = after else {
                exit += branch.weights[0];
                continue;
            };
            let number = numbers.entry((branch.target, after)).or_insert_with(|| {
                order.push((branch.target, after));
                StateId::new(order.len() - 1)
            });
            arcs.push((*number, branch.weights[0]));
        }
        chain.add_state(exit, arcs.drain(..));
    }
    drop(numbers);
    let [mut matched, mut unmatched] = [0.0f64; 2];
    for (&(node, progress), visits) in order.iter().zip(chain.visits(StateId::new(0))?) {
        let ending = times(visits, choices.stop(node)[0]);
        if ending > 0.0 && patterns.given.accepts(progress.0)? {
            *if patterns.pattern_accepts(progress.1)? { &mut matched } else { &mut unmatched } +=
                ending;
        }
    }
    Ok(Conditional { matched: matched.min(1.0), unmatched: unmatched.min(1.0) })
}
