//! A guide from a regular expression.

use std::sync::Arc;

use hashbrown::{HashMap, HashSet};
use pdfa_core::{Alphabet, Pattern, PatternError, PatternState, Symbol};

use super::{Guide, GuideRow, GuideState};
use crate::ModelError;

/// Allows a symbol if the text can still be completed to a full match with the alphabet's
/// symbols, and allows stopping at a full match. States are built when they are first needed.
pub struct PatternGuide {
    pattern: Pattern,
    texts: Vec<Box<[u8]>>,
    /// Whether a state can reach a full match, where that is known.
    completable: HashMap<PatternState, bool>,
    rows: HashMap<GuideState, Arc<GuideRow>>,
}

impl PatternGuide {
    /// The guide for a pattern over these symbols, joined by `separator`. It is an error if no
    /// sequence of them matches.
    pub fn new(regex: &str, alphabet: &Alphabet, separator: &str) -> Result<Self, ModelError> {
        let mut guide = Self {
            pattern: Pattern::new(regex, separator)?,
            texts: alphabet.symbols().map(|symbol| alphabet.text(symbol).into()).collect(),
            completable: HashMap::new(),
            rows: HashMap::new(),
        };
        if !guide.can_complete(Pattern::START)? {
            let joined = if separator.is_empty() {
                String::new()
            } else {
                format!(", joined by {separator:?},")
            };
            let problem = format!(
                "no sequence of the model's symbols{joined} matches the whole pattern `{regex}`"
            );
            return Err(ModelError::NothingAllowed(problem));
        }
        Ok(guide)
    }

    fn steps(&mut self, state: PatternState) -> Result<Vec<(Symbol, PatternState)>, PatternError> {
        let mut steps = Vec::new();
        for (index, text) in self.texts.iter().enumerate() {
            steps
                .extend(self.pattern.step(state, text)?.map(|target| (Symbol::new(index), target)));
        }
        Ok(steps)
    }

    /// A depth-first search for a full match. If it finds one, its path can complete; if not,
    /// nothing that it saw can.
    fn can_complete(&mut self, start: PatternState) -> Result<bool, PatternError> {
        if let Some(&known) = self.completable.get(&start) {
            return Ok(known);
        }
        let mut seen = HashSet::new();
        // Each state on the path, with the successors that are left to try.
        let mut path = vec![(start, vec![start])];
        while let Some((_, untried)) = path.last_mut() {
            let Some(state) = untried.pop() else {
                path.pop();
                continue;
            };
            let known = self.completable.get(&state).copied();
            if known == Some(true) || self.pattern.accepts(state)? {
                self.completable.extend(path.iter().map(|step| (step.0, true)));
                return Ok(true);
            }
            if known.is_none() && seen.insert(state) {
                let mut successors: Vec<_> = self.steps(state)?.iter().map(|step| step.1).collect();
                successors.sort_unstable();
                successors.dedup();
                successors.shrink_to_fit();
                path.push((state, successors));
            }
        }
        self.completable.extend(seen.into_iter().map(|state| (state, false)));
        Ok(false)
    }
}

impl Guide for PatternGuide {
    fn identity(&self) -> String {
        format!("pattern `{}`", self.pattern.as_str())
    }

    fn row(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        if let Some(row) = self.rows.get(&state) {
            return Ok(Arc::clone(row));
        }
        let at = PatternState::new(state.index());
        let mut row = GuideRow { stop: self.pattern.accepts(at)?.into(), ..GuideRow::default() };
        for (symbol, target) in self.steps(at)? {
            if self.can_complete(target)? {
                row.push(symbol, 1.0, GuideState::new(target.index()));
            }
        }
        Ok(Arc::clone(self.rows.entry(state).or_insert(Arc::new(row))))
    }
}
