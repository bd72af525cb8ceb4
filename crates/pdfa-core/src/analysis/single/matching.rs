//! The probability that a trace's text matches a pattern.

use hashbrown::HashMap;
use hashbrown::hash_map::Entry;

use crate::analysis::choices::Choices;
use crate::analysis::{AnalysisError, Chain, MAX_BRANCHES, MatchingError};
use crate::job::checkpoint;
use crate::{Alphabet, Pattern, PatternError, PatternState, Pdfa, StateId, Symbol};

/// A probability below this may have lost its precision to underflow on the way.
const MIN_PROBABILITY: f64 = 1e-290;
/// A pattern with more steps than this seldom repeats one, and they would fill the memory.
const REMEMBERED_STEPS: usize = 400_000;

/// The traces that match a condition, split by whether they match a pattern too.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Conditional {
    /// The probability that the text matches both the condition and the pattern.
    pub matched: f64,
    /// The probability that it matches the condition alone.
    pub unmatched: f64,
    /// Whether each of the two is above 0. The graph decides that, so underflow cannot hide it.
    possible: [bool; 2],
}

impl Conditional {
    /// The probability of the condition.
    pub fn given(self) -> f64 {
        (self.matched + self.unmatched).min(1.0)
    }

    /// [`matched`](Self::matched), unless it is too small to trust. It is 0 only if no trace matches.
    pub fn joint(self) -> Result<f64, MatchingError> {
        if self.possible[0] && self.matched < MIN_PROBABILITY {
            return Err(MatchingError::TooSmall);
        }
        Ok(self.matched)
    }

    /// The probability of the pattern given the condition, or `None` if no trace matches that.
    pub fn probability(self) -> Result<Option<f64>, MatchingError> {
        if self.possible == [false; 2] {
            return Ok(None);
        }
        if self.given() < MIN_PROBABILITY {
            return Err(MatchingError::TooSmall);
        }
        Ok(Some(self.joint()? / (self.matched + self.unmatched)))
    }

    /// The same for not matching the pattern. Nothing is subtracted, so tiny figures stay exact.
    pub fn negated(self) -> Self {
        let possible = [self.possible[1], self.possible[0]];
        Self { matched: self.unmatched, unmatched: self.matched, possible }
    }
}

impl Pdfa {
    /// The probability that a trace ends, and that its whole text matches. Make the pattern with
    /// this model's [`separator`](Self::separator).
    pub fn probability_of(&self, pattern: &mut Pattern) -> Result<f64, MatchingError> {
        // As a condition, the pattern ends a walk as soon as it fails.
        solve(self, pattern, None)?.negated().joint()
    }

    /// Like [`probability_of`](Self::probability_of), among the traces that match `given`.
    pub fn probability_given(
        &self,
        pattern: &mut Pattern,
        given: &mut Pattern,
    ) -> Result<Conditional, MatchingError> {
        solve(self, given, Some(pattern))
    }
}

/// The state of the condition, and of the pattern for as long as it can still match.
type Progress = (PatternState, Option<PatternState>);

/// A condition and perhaps a pattern, run side by side. Recent steps are not worked out again.
struct Patterns<'a> {
    alphabet: &'a Alphabet,
    given: &'a mut Pattern,
    pattern: Option<&'a mut Pattern>,
    steps: HashMap<(Progress, Symbol), Option<Progress>>,
}

impl Patterns<'_> {
    fn step(&mut self, from: Progress, symbol: Symbol) -> Result<Option<Progress>, PatternError> {
        if self.steps.len() >= REMEMBERED_STEPS {
            self.steps.clear();
        }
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
fn solve(
    model: &Pdfa,
    given: &mut Pattern,
    pattern: Option<&mut Pattern>,
) -> Result<Conditional, MatchingError> {
    let mut patterns =
        Patterns { alphabet: model.alphabet(), given, pattern, steps: HashMap::new() };
    let choices = Choices::of(model)?;
    let start = (model.initial(), (Pattern::START, Some(Pattern::START)));
    let (mut order, mut numbers) = (vec![start], HashMap::<_, _>::from([(start, StateId::new(0))]));
    let (mut chain, mut arcs, mut size) = (Chain::default(), Vec::new(), 0);
    while let Some(&(node, progress)) = order.get(chain.state_count()) {
        checkpoint();
        size += 1 + choices.branches(node).len();
        if size > MAX_BRANCHES {
            return Err(AnalysisError::TooLarge.into());
        }
        let [mut exit] = choices.stop(node);
        for branch in choices.branches(node).iter().filter(|branch| branch.weights[0] > 0.0) {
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
    let (mut sums, mut possible) = ([0.0f64; 2], [false; 2]);
    for (&(node, progress), visits) in order.iter().zip(chain.visits(StateId::new(0))?) {
        let [stop] = choices.stop(node);
        if stop > 0.0 && patterns.given.accepts(progress.0)? {
            let part = usize::from(!patterns.pattern_accepts(progress.1)?);
            sums[part] += visits * stop;
            possible[part] = true;
        }
    }
    let [matched, unmatched] = sums.map(|sum| sum.min(1.0));
    Ok(Conditional { matched, unmatched, possible })
}
