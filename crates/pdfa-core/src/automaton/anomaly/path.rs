//! What an automaton made of each step of a sequence, and what it expected there.

use super::reason::Cause;
use super::views::Vocabulary;
use crate::{Outcome, Pdfa, StateId, Step, Symbol};

/// A step is nearly as rare as the least likely one if it has this share of its surprise.
const NEARLY_AS_RARE: f64 = 0.7;
/// A second outcome is named as expected if it has this probability.
const RUNNER_UP: f64 = 0.1;

/// A sequence's way through an automaton, as far as that is possible.
pub(super) struct Path<'a> {
    pub automaton: &'a Pdfa,
    /// Present if the automaton is over codes.
    vocabulary: Option<&'a Vocabulary>,
    /// The state before each step, and the step's probability. The stop comes last.
    pub steps: Vec<(StateId, f64)>,
}

impl<'a> Path<'a> {
    pub fn new(
        automaton: &'a Pdfa,
        symbols: &[Symbol],
        vocabulary: Option<&'a Vocabulary>,
    ) -> Self {
        let (mut steps, mut state) = (Vec::new(), automaton.initial());
        for &symbol in symbols {
            let edge = automaton.step(state, symbol).filter(|edge| edge.probability > 0.0);
            steps.push((state, edge.map_or(0.0, |edge| edge.probability)));
            let Some(edge) = edge else { return Self { automaton, vocabulary, steps } };
            state = edge.target;
        }
        steps.push((state, automaton.stop(state)));
        Self { automaton, vocabulary, steps }
    }

    pub fn logs(&self) -> impl Iterator<Item = f64> {
        self.steps.iter().map(|step| step.1.ln())
    }

    pub fn probability(&self, state: StateId, symbol: Symbol) -> f64 {
        self.automaton.step(state, symbol).map_or(0.0, |edge| edge.probability)
    }

    /// The one or two likeliest outcomes of a step. The code for all other symbols has no name.
    pub fn expected(&self, position: usize) -> Vec<(Outcome, f64)> {
        let Some(&(state, _)) = self.steps.get(position) else { return Vec::new() };
        let named = |code: Symbol| match self.vocabulary {
            Some(vocabulary) => vocabulary.ranked.get(code.index()).copied(),
            None => Some(code),
        };
        // What was seen in the state or just below it outweighs the rest of its back-off chain.
        let seen = self.automaton.chain(state).take(2).flat_map(|(at, _)| self.automaton.edges(at));
        let mut best = [(Outcome::Stop, self.automaton.stop(state)), (Outcome::Stop, 0.0)];
        for (edge, symbol) in seen.filter_map(|edge| Some((edge, named(edge.symbol)?))) {
            let entry = (Outcome::Symbol(symbol), self.probability(state, edge.symbol));
            if entry.1 > best[0].1 {
                best = [entry, best[0]];
            } else if entry.1 > best[1].1 && entry.0 != best[0].0 {
                best[1] = entry;
            }
        }
        let floor = self.steps[position].1;
        let worth_naming = best.into_iter().zip([floor, floor.max(RUNNER_UP)]);
        worth_naming.filter(|(entry, floor)| entry.1 > *floor).map(|(entry, _)| entry).collect()
    }

    /// Blames the first of the least likely steps, since the others often follow from it.
    pub fn rare_step(&self, trace: &[Symbol], open: bool, with_expected: bool) -> Cause {
        let logs = || self.logs().take(trace.len() + usize::from(!open));
        let bar = NEARLY_AS_RARE * logs().fold(0.0, f64::min);
        let (log_probability, position) =
            logs().zip(0..).find(|step| step.0 <= bar).unwrap_or_default();
        let outcome = trace.get(position).map_or(Outcome::Stop, |&symbol| Outcome::Symbol(symbol));
        let step = Step { position, outcome, log_probability };
        let known = self.vocabulary.map_or(self.automaton.alphabet().len(), |v| v.spreads.len());
        let expected = if with_expected { self.expected(position) } else { Vec::new() };
        Cause { expected, ..Cause::of_step(step, known) }
    }
}
