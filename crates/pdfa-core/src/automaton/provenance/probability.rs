//! Bounds on the probability that the source's text matches a pattern.
//!
//! A text whose prefixes were all measured has an exact probability. The rest of the mass stands at
//! prefixes past which nothing is known, and may go to any text that can still come of them.

use hashbrown::HashMap;

use super::Measured;
use crate::automaton::look_ahead::{
    Endings, LookAhead, MATCHED, OUTSIDE, PatternStates, Patterns, UNMATCHED,
};
use crate::automaton::solver::{AnalysisError, Bounds, Chain, MAX_BRANCHES, MatchingError};
use crate::{Pattern, Pdfa, StateId};

/// The bit for the texts that break the constraint on which a source is conditioned.
const INVALID: Endings = 8;
/// The most combinations of the patterns' states whose continuations are searched.
const MAX_SEARCHED: usize = 20_000;

/// What is certain about a source's probability of a pattern, given a condition.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SourceAnswer {
    /// For each set of endings, the mass that is known only to have one of them.
    masses: [f64; 16],
    /// How far the model's own probability of any event can be from the source's, and those
    /// probabilities for the three endings. It serves where the source was an automaton.
    near: Option<(f64, [f64; 3])>,
    is_negated: bool,
}

impl SourceAnswer {
    /// The same for not matching the pattern.
    pub fn negated(self) -> Self {
        Self { is_negated: !self.is_negated, ..self }
    }

    /// The probability of the condition.
    pub fn given(self) -> Bounds {
        self.share(MATCHED | UNMATCHED, OUTSIDE).unwrap_or_default()
    }

    /// The probability that the text matches both the condition and the pattern.
    pub fn joint(self) -> Bounds {
        let [wanted, other] = self.sides();
        self.share(wanted, other | OUTSIDE).unwrap_or_default()
    }

    /// The probability of the pattern given the condition, or `None` if no text can match that.
    pub fn probability(self) -> Option<Bounds> {
        let [wanted, other] = self.sides();
        self.share(wanted, other)
    }

    fn sides(self) -> [Endings; 2] {
        if self.is_negated { [UNMATCHED, MATCHED] } else { [MATCHED, UNMATCHED] }
    }

    /// Bounds on P(wanted) / (P(wanted) + P(other)).
    fn share(self, wanted: Endings, other: Endings) -> Option<Bounds> {
        let sum = |counts: &dyn Fn(Endings) -> bool| {
            (1..16).filter(|&set| counts(set)).fold(0.0, |sum, set| sum + self.masses[set])
        };
        let range = |part: Endings| {
            let [least, most] = [sum(&|set| set & !part == 0), sum(&|set| set & part != 0)];
            let Some((gap, own)) = self.near else { return [least, most] };
            let own: f64 = (0..3).filter(|bit| part >> bit & 1 == 1).map(|bit| own[bit]).sum();
            let most = most.min(own + gap);
            [least.max(own - gap).min(most), most]
        };
        let ([least, most], [least_other, most_other]) = (range(wanted), range(other));
        let ratio = |part: f64, rest: f64| part / (part + rest);
        (most + most_other > 0.0).then(|| Bounds {
            lower: if most_other == 0.0 { 1.0 } else { ratio(least, most_other) },
            upper: if most == 0.0 { 0.0 } else { ratio(most, least_other) },
        })
    }
}

impl Pdfa {
    /// Bounds on the probability that the source's own text ends and matches, or `None` if this
    /// model was not extracted. Make the pattern with this model's [`separator`](Self::separator).
    pub fn source_probability_of(
        &self,
        pattern: &mut Pattern,
    ) -> Result<Option<Bounds>, MatchingError> {
        Ok(self.source_probability_given(pattern, None)?.map(SourceAnswer::joint))
    }

    /// Like [`source_probability_of`](Self::source_probability_of), among the texts that match `given`.
    pub fn source_probability_given(
        &self,
        pattern: &mut Pattern,
        mut given: Option<&mut Pattern>,
    ) -> Result<Option<SourceAnswer>, MatchingError> {
        let Some(provenance) = self.provenance() else { return Ok(None) };
        let (origin, gap) = (&provenance.origin, provenance.run.certain_l1() / 2.0);
        let measured = self.measured();
        let mut near = None;
        // Conditioned masses are not yet divided by the valid one, so the model's cannot narrow them.
        if gap < 1.0 && !measured.is_conditioned {
            let mut anything = Pattern::new("(?s-u:.)*", self.separator())?;
            let own =
                self.probability_given(pattern, given.as_deref_mut().unwrap_or(&mut anything))?;
            // A remainder below 1e-14 is rounding error, and does not show that a text can fail the condition.
            let outside = Some(1.0 - own.given()).filter(|&rest| rest > 1e-14).unwrap_or(0.0);
            near = Some((gap, [own.matched, own.unmatched, outside]));
        }
        let constraint = origin.pattern.as_ref().map(|regex| Pattern::new(regex, self.separator()));
        let mut constraint = constraint.and_then(Result::ok);
        let separator = measured.separator.as_deref().unwrap_or(self.separator());
        let mut always = if measured.may_not_end { OUTSIDE } else { 0 };
        always |= if measured.is_conditioned { INVALID } else { 0 };
        let patterns = Patterns([constraint.as_mut(), given, Some(pattern)]);
        let masses = masses(&measured, separator, patterns, always)?;
        Ok(Some(SourceAnswer { masses, near, is_negated: false }))
    }
}

/// For each set of endings, the mass that is known only to have one of them. This runs the measured
/// prefixes beside the patterns. Mass that leaves them may also have the endings in `always`.
fn masses(
    measured: &Measured,
    separator: &str,
    mut patterns: Patterns<'_>,
    always: Endings,
) -> Result<[f64; 16], MatchingError> {
    let mut masses = [0.0; 16];
    let (mut look_ahead, mut steps) = (LookAhead::default(), MAX_SEARCHED);
    if measured.prefixes.is_empty() {
        masses[look_ahead.endings(&mut patterns, Patterns::START, &mut steps) | always] = 1.0;
        return Ok(masses);
    }
    // The start is a pair apart, since no separator comes after it.
    let (mut order, mut numbers) = (vec![(0, Patterns::START)], HashMap::new());
    // Where mass leaves the measured part: from which pair, how much, and at which of `leaves`.
    let mut exits: Vec<(usize, f64, usize)> = Vec::new();
    let (mut leaves, mut leaf_numbers) = (Vec::new(), HashMap::new());
    let (mut chain, mut arcs, mut size) = (Chain::default(), Vec::new(), 0);
    while let Some(&(at, progress)) = order.get(chain.state_count()) {
        let (prefix, first_exit) = (&measured.prefixes[at], exits.len());
        let before = if chain.state_count() == 0 { "" } else { separator };
        size += 1 + prefix.next.next().len();
        if size > MAX_BRANCHES {
            return Err(AnalysisError::TooLarge.into());
        }
        let mut leave = |after: PatternStates, mass: f64| {
            let leaf = *leaf_numbers.entry(after).or_insert_with(|| {
                leaves.push(after);
                leaves.len() - 1
            });
            // A row's neighbouring symbols most often lead to the same few leaves.
            let mut latest = exits[first_exit..].iter_mut().rev().take(4);
            match latest.find(|exit| exit.2 == leaf) {
                Some(exit) => exit.1 += mass,
                None => exits.push((chain.state_count(), mass, leaf)),
            }
        };
        if prefix.open > 0.0 {
            leave(progress, prefix.open);
        }
        for (symbol, probability, child) in prefix.steps() {
            let text = before.as_bytes().iter().chain(measured.alphabet.text(symbol)).copied();
            let after = patterns
                .advance(progress, |pattern, state| pattern.step_bytes(state, text.clone()))?;
            let Some(child) = child else {
                leave(after, probability);
                continue;
            };
            let number = numbers.entry((child, after)).or_insert_with(|| {
                order.push((child, after));
                StateId::new(order.len() - 1)
            });
            arcs.push((*number, probability));
        }
        let left: f64 = exits[first_exit..].iter().map(|exit| exit.1).sum();
        chain.add_state(left + prefix.lost() + prefix.known * prefix.next.stop(), arcs.drain(..));
    }
    let visits = chain.visits(StateId::new(0))?;
    let endings: Vec<_> =
        leaves.iter().map(|&leaf| look_ahead.endings(&mut patterns, leaf, &mut steps)).collect();
    for (pair, mass, leaf) in exits.into_iter().filter(|exit| exit.1 > 0.0) {
        masses[endings[leaf] | always] += visits[pair] * mass;
    }
    for (&(at, progress), visits) in order.iter().zip(&visits) {
        let prefix = &measured.prefixes[at];
        if prefix.next.stop() > 0.0 {
            masses[patterns.ending(progress)?] += visits * prefix.known * prefix.next.stop();
        }
    }
    if visits.iter().any(|visits| visits.is_infinite()) && always & INVALID == 0 {
        masses[OUTSIDE] += (1.0 - masses.iter().sum::<f64>()).max(0.0);
    }
    Ok(masses)
}
