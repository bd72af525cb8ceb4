//! What a text's beginning already settles: whether each event will hold, and what must come next.
//!
//! This looks only at the patterns, and never asks the model.

use std::rc::Rc;

use hashbrown::HashMap;
use pdfa_core::internal::look_ahead::{self, LookAhead, MATCHED, UNMATCHED};
use pdfa_core::{Pattern, PatternError, PatternState};

use crate::audit::AuditError;

const ANY_TEXT: &str = "(?s).*";
/// The most steps of looking ahead for one verdict, and for all together. Giving up
/// leaves an event undecided, which is always safe.
const MAX_STEPS: usize = 300;
const MAX_TOTAL_STEPS: usize = 100_000;
const MAX_FORCED_BYTES: usize = 512;

pdfa_core::define_id! {
    /// How far all the patterns have got.
    pub struct Position
}

/// A state of each pattern, or `None` where it can no longer match.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct States {
    constraint: Option<PatternState>,
    events: Vec<Option<PatternState>>,
    /// The first bytes of a character that is not yet whole.
    pending: Vec<u8>,
    /// Whether the text has ended. The events that have a state then hold.
    has_ended: bool,
}

/// What is known at a [`Position`].
#[derive(Clone)]
pub struct Implied {
    /// For each event, whether it holds, if that is the same for every continuation of the text.
    pub verdicts: Vec<Option<bool>>,
    /// The bytes that must come next.
    pub forced: Rc<[u8]>,
    /// Whether the text must end after those.
    pub is_complete: bool,
}

/// The constraint and the events, read side by side.
pub struct Patterns {
    constraint: Pattern,
    events: Vec<Pattern>,
    positions: Vec<(States, Implied)>,
    numbers: HashMap<States, Position>,
    narrowed: HashMap<(Position, Vec<Option<bool>>), Position>,
    /// One for each event.
    look_aheads: Vec<LookAhead>,
    forced: HashMap<PatternState, (Rc<[u8]>, bool)>,
    steps_left: usize,
}

impl Patterns {
    pub const START: Position = Position::new(0);

    pub fn new(constraint: Option<&str>, events: &[String]) -> Result<Self, AuditError> {
        // A constraint that allows bytes that are not UTF-8 does not describe the decoded text.
        let constraint = constraint.filter(|regex| regex_syntax::parse(regex).is_ok());
        let compile = |regex: &str| Pattern::new(regex, "").map_err(|cause| failure(regex, cause));
        let mut patterns = Self {
            constraint: compile(constraint.unwrap_or(ANY_TEXT))?,
            events: events.iter().map(|event| compile(event)).collect::<Result<_, _>>()?,
            positions: Vec::new(),
            numbers: HashMap::new(),
            narrowed: HashMap::new(),
            look_aheads: events.iter().map(|_| LookAhead::default()).collect(),
            forced: HashMap::new(),
            steps_left: MAX_TOTAL_STEPS,
        };
        let start = Some(Pattern::START);
        let events = vec![start; events.len()];
        patterns.number(States { constraint: start, events, ..States::default() });
        Ok(patterns)
    }

    pub fn implied(&self, position: Position) -> &Implied {
        &self.positions[position.index()].1
    }

    /// The position after more bytes. Events see the text as it is decoded, with U+FFFD in place
    /// of bytes that are not UTF-8.
    pub fn step(&mut self, from: Position, bytes: &[u8]) -> Result<Position, AuditError> {
        let mut states = self.positions[from.index()].0.clone();
        let mut bytes = [&states.pending, bytes].concat();
        let tail = bytes.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let may_grow = str::from_utf8(tail).is_err_and(|error| error.error_len().is_none());
        states.pending = bytes.split_off(bytes.len() - if may_grow { tail.len() } else { 0 });
        let text = String::from_utf8_lossy(&bytes);
        let advance = |pattern: &mut Pattern, state: Option<PatternState>| match state {
            Some(state) => pattern.step(state, text.as_bytes()),
            None => Ok(None),
        };
        states.constraint = advance(&mut self.constraint, states.constraint).unwrap_or(None);
        for (event, state) in self.events.iter_mut().zip(&mut states.events) {
            *state = advance(event, *state).map_err(|cause| failure(event.as_str(), cause))?;
        }
        Ok(self.number(states))
    }

    /// The position of a text that ends here, where every event has its verdict.
    pub fn end(&mut self, at: Position) -> Result<Position, AuditError> {
        let States { mut events, pending, .. } = self.positions[at.index()].0.clone();
        let last = String::from_utf8_lossy(&pending);
        for (event, state) in self.events.iter_mut().zip(&mut events) {
            let Some(before) = *state else { continue };
            let after = event.step(before, last.as_bytes());
            let holds = after.and_then(|after| after.map_or(Ok(false), |at| event.accepts(at)));
            *state =
                holds.map_err(|cause| failure(event.as_str(), cause))?.then_some(Pattern::START);
        }
        Ok(self.number(States { constraint: None, events, pending: Vec::new(), has_ended: true }))
    }

    /// A copy of the position `at` in which the events that are still undecided take their verdicts
    /// from `later`. It labels the part of a prefix's probability that is known to turn out that way.
    pub fn narrow(&mut self, at: Position, later: Position) -> Position {
        let both = self.implied(at).verdicts.iter().zip(&self.implied(later).verdicts);
        let verdicts: Vec<_> = both.map(|(now, later)| now.or(*later)).collect();
        *self.narrowed.entry((at, verdicts)).or_insert_with_key(|(_, verdicts)| {
            let (states, mut implied) = self.positions[at.index()].clone();
            implied.verdicts.clone_from(verdicts);
            self.positions.push((states, implied));
            Position::new(self.positions.len() - 1)
        })
    }

    fn number(&mut self, states: States) -> Position {
        if let Some(&known) = self.numbers.get(&states) {
            return known;
        }
        let verdict = |(event, state): (usize, &Option<PatternState>)| match *state {
            Some(state) if !states.has_ended => self.verdict(event, states.constraint?, state),
            _ => Some(state.is_some()),
        };
        let verdicts = states.events.iter().enumerate().map(verdict).collect();
        let (forced, is_complete) = match states.constraint {
            Some(state) if states.pending.is_empty() => self.forced_after(state),
            _ => (Rc::default(), states.has_ended),
        };
        let position = Position::new(self.positions.len());
        self.numbers.insert(states.clone(), position);
        self.positions.push((states, Implied { verdicts, forced, is_complete }));
        position
    }

    /// Whether an event holds, if that is the same for every allowed continuation of the text.
    fn verdict(&mut self, event: usize, allowed: PatternState, at: PatternState) -> Option<bool> {
        let both = [Some(&mut self.constraint), None, Some(&mut self.events[event])];
        let start = [Some(allowed), Some(Pattern::START), Some(at)];
        let mut steps = self.steps_left.min(MAX_STEPS);
        self.steps_left -= steps;
        let endings =
            self.look_aheads[event].endings(&mut look_ahead::Patterns(both), start, &mut steps);
        self.steps_left += steps;
        (endings != MATCHED | UNMATCHED).then_some(endings == MATCHED)
    }

    /// The bytes that must follow a state of the constraint, and whether the text then ends.
    fn forced_after(&mut self, start: PatternState) -> (Rc<[u8]>, bool) {
        let constraint = &mut self.constraint;
        let mut follow = || -> Result<_, PatternError> {
            let (mut at, mut bytes) = (start, Vec::new());
            loop {
                let steps = (0..=u8::MAX).filter_map(|byte| {
                    Some(constraint.step(at, &[byte]).transpose()?.map(|next| (byte, next)))
                });
                let steps = steps.take(2).collect::<Result<Vec<_>, _>>()?;
                match (constraint.accepts(at)?, &steps[..]) {
                    (false, &[(byte, next)]) if bytes.len() < MAX_FORCED_BYTES => {
                        bytes.push(byte);
                        at = next;
                    }
                    (may_end, _) => return Ok((bytes.into(), may_end && steps.is_empty())),
                }
            }
        };
        self.forced.entry(start).or_insert_with(|| follow().unwrap_or_default()).clone()
    }
}

fn failure(pattern: &str, cause: PatternError) -> AuditError {
    AuditError::Event { pattern: pattern.to_owned(), cause }
}
