//! Regular expressions over the text of a trace, determinised only as far as they are used.

use hashbrown::HashMap;
use regex_automata::hybrid::LazyStateID;
use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::util::start;
use regex_automata::{Anchored, MatchKind};
use regex_syntax::hir::{Class, Hir, HirKind, Look};

const MAX_NFA_BYTES: usize = 64 << 20;
const MAX_DFA_BYTES: usize = 512 << 20;

/// Why a pattern cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PatternError {
    /// It is not a regular expression. The message shows where.
    #[error("{0}")]
    Syntax(String),
    /// Its automaton is past the limit of memory.
    #[error(
        "the pattern's automaton is too large (the limits are 64 MiB compiled and 512 MiB determinised)"
    )]
    TooLarge,
    /// Its automaton could not be built before a deadline.
    #[error("the pattern's automaton is too large to build in the time allowed")]
    OutOfTime,
    /// A pattern with a Unicode word boundary met text that is not ASCII, and might match it.
    #[error(
        r"\b and \B work only where the text is ASCII; write (?-u:\b) or (?-u:\B) in their place, which take just A-Z, a-z, 0-9 and _ as part of a word"
    )]
    WordBoundary,
}

crate::define_id! {
    /// How far a [`Pattern`] has got. States are numbered from 0 as they are found.
    pub struct PatternState
}

/// A regular expression that a trace's whole text must match, read a symbol at a time.
///
/// ```
/// use pdfa_core::Pattern;
///
/// let mut pattern = Pattern::new("login( view)*", " ")?;
/// let state = pattern.step(Pattern::START, b"login")?.unwrap();
/// assert!(pattern.accepts(state)?);
/// assert_eq!(pattern.step(state, b"pay")?, None);
/// # Ok::<(), pdfa_core::PatternError>(())
/// ```
#[derive(Clone, Debug)]
pub struct Pattern {
    source: String,
    separator: String,
    is_ascii: bool,
    dfa: DFA,
    cache: Cache,
    states: Vec<LazyStateID>,
    numbers: HashMap<LazyStateID, PatternState>,
}

impl Pattern {
    /// The state before the first symbol.
    pub const START: PatternState = PatternState::new(0);

    /// Compiles `regex`, in the syntax of the `regex` crate, for symbols joined by `separator`.
    pub fn new(regex: &str, separator: &str) -> Result<Self, PatternError> {
        let mut parser = regex_syntax::ParserBuilder::new().utf8(false).build();
        let parsed =
            parser.parse(regex).map_err(|error| PatternError::Syntax(error.to_string()))?;
        let is_ascii = matches_only_ascii(&parsed);
        // With the end anchored, no state differs from another only by a match on the way to it.
        let whole = Hir::concat(vec![parsed, Hir::look(Look::End)]);
        let nfa_config = thompson::Config::new()
            .utf8(false)
            .which_captures(WhichCaptures::None)
            .nfa_size_limit(Some(MAX_NFA_BYTES));
        let nfa = thompson::Compiler::new().configure(nfa_config).build_from_hir(&whole);
        // Clearing the cache would renumber the states, so a full one is an error instead.
        let dfa_config = DFA::config()
            .match_kind(MatchKind::All)
            .unicode_word_boundary(true)
            .cache_capacity(MAX_DFA_BYTES)
            .minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder().configure(dfa_config).build_from_nfa(nfa.map_err(too_large)?);
        let dfa = dfa.map_err(too_large)?;
        let mut cache = dfa.create_cache();
        let anchored = start::Config::new().anchored(Anchored::Yes);
        let start = dfa.start_state(&mut cache, &anchored).map_err(too_large)?;
        // With a separator the start is a state apart, since no separator comes after it.
        let numbers = separator.is_empty().then_some((start, Self::START)).into_iter().collect();
        let (source, separator) = (regex.to_owned(), separator.to_owned());
        Ok(Self { source, separator, is_ascii, dfa, cache, states: vec![start], numbers })
    }

    /// The regular expression as it was given.
    pub fn as_str(&self) -> &str {
        &self.source
    }

    /// The state after one more symbol with this text, or `None` if no match can start that way.
    pub fn step(
        &mut self,
        state: PatternState,
        text: &[u8],
    ) -> Result<Option<PatternState>, PatternError> {
        let separator = std::mem::take(&mut self.separator);
        let before = if state == Self::START { "" } else { &separator };
        let after = self.step_bytes(state, before.bytes().chain(text.iter().copied()));
        self.separator = separator;
        after
    }

    /// The same after these bytes, with no separator before them.
    #[inline]
    pub fn step_bytes(
        &mut self,
        state: PatternState,
        bytes: impl IntoIterator<Item = u8>,
    ) -> Result<Option<PatternState>, PatternError> {
        let mut at = self.states[state.index()];
        for byte in bytes {
            at = self.dfa.next_state(&mut self.cache, at, byte).map_err(too_large)?;
            if at.is_dead() {
                return Ok(None);
            } else if at.is_quit() {
                // With `\b` in it, the automaton gives up at any byte that is not ASCII.
                return if self.is_ascii { Ok(None) } else { Err(PatternError::WordBoundary) };
            }
        }
        Ok(Some(*self.numbers.entry(at).or_insert_with(|| {
            self.states.push(at);
            PatternState::new(self.states.len() - 1)
        })))
    }

    /// The first byte of each run of bytes that the pattern treats alike.
    pub fn byte_classes(&self) -> impl Iterator<Item = u8> {
        let class = |byte| self.dfa.byte_classes().get(byte);
        (0..=u8::MAX).filter(move |&byte| byte == 0 || class(byte) != class(byte - 1))
    }

    /// Whether the text so far is a full match.
    pub fn accepts(&mut self, state: PatternState) -> Result<bool, PatternError> {
        let end = self.dfa.next_eoi_state(&mut self.cache, self.states[state.index()]);
        Ok(end.map_err(too_large)?.is_match())
    }
}

/// The parser's limit on nesting bounds the recursion.
fn matches_only_ascii(pattern: &Hir) -> bool {
    match pattern.kind() {
        HirKind::Literal(text) => text.0.is_ascii(),
        HirKind::Class(Class::Unicode(class)) => class.is_ascii(),
        HirKind::Class(Class::Bytes(class)) => class.is_ascii(),
        other => other.subs().iter().all(matches_only_ascii),
    }
}

fn too_large<E>(_: E) -> PatternError {
    PatternError::TooLarge
}
