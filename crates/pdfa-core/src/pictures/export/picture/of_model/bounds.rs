//! What is certain about the source, where an extracted model's figures are partly guessed.

use super::OfModel;
use crate::automaton::solver::Bounds;
use crate::internal::percent;
use crate::{Pattern, Symbol};

/// A model that is certainly this close to its source, in L1, has figures as exact as they are shown.
const EXACT_ENOUGH: f64 = 1e-4;
/// Each bound takes a pass over the model, so the cards of one with more transitions have none.
const TRANSITIONS_FOR_CARDS: usize = 20_000;
const ANYTHING: &str = "(?s-u:.)*";

impl OfModel<'_> {
    fn certain_l1(&self) -> f64 {
        self.given.provenance().map_or(0.0, |provenance| provenance.run.certain_l1())
    }

    pub(super) fn is_guessed(&self) -> bool {
        self.certain_l1() > EXACT_ENOUGH
    }

    /// The legend's sentences on the figures of a model that is guessed.
    pub(super) fn guess_in_words(&self) -> String {
        let mark = "≈ marks a figure that may differ from the source's";
        match (1e4 * self.certain_l1() / 2.0).ceil() / 100.0 {
            points @ ..100.0 => format!(
                "{mark}: the share of any set of {}s, by at most {points} percentage points.",
                self.noun()
            ),
            _ => format!("{mark}."),
        }
    }

    /// Bounds on the source's probability of a whole trace, in words.
    pub(super) fn bounds_of_trace(&self, trace: &[Symbol]) -> Option<String> {
        let mut pattern = self.pattern(trace, false).filter(|_| self.is_guessed())?;
        self.given.source_probability_of(&mut pattern).ok()?.map(in_words)
    }

    /// Bounds on the source's probability of a symbol after a prefix, or for `None` of the stop.
    pub(super) fn bounds_of_step(&self, prefix: &[Symbol], next: Option<Symbol>) -> Option<String> {
        if !self.is_guessed() || self.given.transition_count() > TRANSITIONS_FOR_CARDS {
            return None;
        }
        let longer: Vec<_> = prefix.iter().copied().chain(next).collect();
        let (mut pattern, mut given) =
            (self.pattern(&longer, next.is_some())?, self.pattern(prefix, true)?);
        let answer = self.given.source_probability_given(&mut pattern, Some(&mut given)).ok()??;
        answer.probability().map(in_words)
    }

    /// The pattern for a trace of the drawn model, or for all that start with it.
    fn pattern(&self, trace: &[Symbol], may_go_on: bool) -> Option<Pattern> {
        let literal = |text: &[u8]| {
            text.iter().map(|byte| format!(r"(?-u:\x{byte:02x})")).collect::<String>()
        };
        let separator = if trace.is_empty() { "" } else { self.drawn().separator() };
        let rest = format!("(?:{}{ANYTHING})?", literal(separator.as_bytes()));
        let regex = literal(&self.drawn().text(trace)) + if may_go_on { &rest } else { "" };
        Pattern::new(&regex, self.given.separator()).ok()
    }
}

fn in_words(Bounds { lower, upper }: Bounds) -> String {
    match [lower, upper].map(percent) {
        [lower, upper] if lower == upper => format!("{lower} in the source"),
        [lower, upper] => format!("{lower} to {upper} in the source"),
    }
}
