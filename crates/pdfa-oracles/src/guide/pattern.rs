//! A guide from a regular expression.

use std::sync::Arc;
use std::time::{Duration, Instant};

use hashbrown::{HashMap, HashSet};
use pdfa_core::{Alphabet, Pattern, PatternError, PatternState, Symbol};

use super::{Guide, GuideRow, GuideState};
use crate::ModelError;
use crate::budget::Budget;

/// The most moves in the rows that are kept. Past it they are dropped, and built again on demand.
const KEPT_MOVES: usize = 4_000_000;
/// How long the guide works on past a deadline, so that a run that it ended can still be closed.
const GRACE: Duration = Duration::from_secs(1);

/// Symbols that the pattern cannot tell apart, since their bytes are of the same classes. A whole
/// vocabulary often has only some hundreds of shapes.
struct Shape {
    /// The first byte of each byte's class.
    bytes: Box<[u8]>,
    /// How many of them the shape before this one starts with too.
    shared: usize,
    first: Symbol,
}

/// How a state can reach a full match.
#[derive(Clone, Copy, PartialEq)]
enum Way {
    Never,
    Stop,
    Through(Symbol, PatternState),
}

/// Allows a symbol if the text can still be completed to a full match with the alphabet's
/// symbols, and allows stopping at a full match. States are built when they are first needed.
pub struct PatternGuide {
    pattern: Pattern,
    /// Sorted by their bytes.
    shapes: Vec<Shape>,
    /// Each symbol's place in `shapes`, which is past their end for a special token.
    shape_of: Vec<u32>,
    /// The longest shape that the search for a match needs: 1 if single bytes can spell any text.
    searched_length: usize,
    ways: HashMap<PatternState, Way>,
    rows: HashMap<GuideState, Arc<GuideRow>>,
    kept_moves: usize,
    deadline: Option<Instant>,
}

impl PatternGuide {
    /// The guide for a pattern over these symbols, joined by `separator`. It is an error if no
    /// sequence of them matches.
    pub fn new(regex: &str, alphabet: &Alphabet, separator: &str) -> Result<Self, ModelError> {
        Self::within(regex, alphabet, separator, &Budget::default())
    }

    /// The same for a run with a deadline, shortly after which the guide builds no more rows
    /// and gives [`ModelError::Interrupted`].
    pub fn within(
        regex: &str,
        alphabet: &Alphabet,
        separator: &str,
        budget: &Budget,
    ) -> Result<Self, ModelError> {
        let deadline = budget.deadline.map(|deadline| deadline.max(Instant::now()) + GRACE);
        let pattern = Pattern::new(regex, separator)?;
        let (shapes, shape_of) = shapes(&pattern, alphabet);
        let single_bytes = shapes.iter().filter(|shape| shape.bytes.len() == 1).count();
        let spells_all = separator.is_empty() && single_bytes == pattern.byte_classes().count();
        let searched_length = if spells_all { 1 } else { usize::MAX };
        let (ways, rows, kept_moves) = Default::default();
        let mut guide =
            Self { pattern, shapes, shape_of, searched_length, ways, rows, kept_moves, deadline };
        if guide.way(Pattern::START)? == Way::Never {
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

    /// Where each shape leads from a state. Those longer than `longest` lead nowhere.
    fn targets(
        &mut self,
        state: PatternState,
        longest: usize,
    ) -> Result<Vec<Option<PatternState>>, PatternError> {
        // The state after the separator, and after each byte of the latest shape.
        let mut path = vec![self.pattern.step(state, b"")?];
        let mut targets = Vec::with_capacity(self.shapes.len());
        for Shape { bytes, shared, .. } in &self.shapes {
            path.truncate(shared + 1);
            while let Some(at) = path[path.len() - 1]
                && let Some(&byte) = bytes.get(path.len() - 1).filter(|_| bytes.len() <= longest)
            {
                // One step of a large pattern can take milliseconds.
                if self.deadline.is_some_and(|deadline| Instant::now() >= deadline) {
                    return Err(PatternError::OutOfTime);
                }
                path.push(self.pattern.step_bytes(at, [byte])?);
            }
            targets.push(path.get(bytes.len()).copied().flatten());
        }
        Ok(targets)
    }

    /// The way from a state, if that takes no search.
    fn known_way(&mut self, state: PatternState) -> Result<Option<Way>, PatternError> {
        Ok(match self.ways.get(&state) {
            Some(&way) => Some(way),
            None => self.pattern.accepts(state)?.then_some(Way::Stop),
        })
    }

    /// A depth-first search for a full match. If it finds one, its path is the way; if not, nothing
    /// that it saw has one.
    fn way(&mut self, start: PatternState) -> Result<Way, PatternError> {
        if let Some(way) = self.known_way(start)? {
            return Ok(way);
        }
        let mut seen: HashSet<_> = HashSet::from([start]);
        // Each state on the path with the moves left to try, of which the last is being tried.
        let mut path = vec![(start, self.promising_moves(start)?)];
        while let Some((_, moves)) = path.last_mut() {
            let Some(&(target, _)) = moves.last() else {
                path.pop();
                continue;
            };
            match self.known_way(target)? {
                Some(Way::Stop | Way::Through(..)) => {
                    for (state, moves) in path {
                        let (target, symbol) = moves[moves.len() - 1];
                        self.ways.insert(state, Way::Through(symbol, target));
                    }
                    return Ok(self.ways[&start]);
                }
                None if seen.insert(target) => path.push((target, self.promising_moves(target)?)),
                _ => _ = moves.pop(),
            }
        }
        self.ways.extend(seen.into_iter().map(|state| (state, Way::Never)));
        Ok(Way::Never)
    }

    /// One move to each successor, or just one to a successor that is known to have a way.
    fn promising_moves(
        &mut self,
        state: PatternState,
    ) -> Result<Vec<(PatternState, Symbol)>, PatternError> {
        let targets = self.targets(state, self.searched_length)?.into_iter().zip(&self.shapes);
        let mut moves: Vec<_> =
            targets.filter_map(|(to, shape)| Some((to?, shape.first))).collect();
        moves.sort_unstable();
        moves.dedup_by_key(|step| step.0);
        for &step in &moves {
            if self.known_way(step.0)?.is_some_and(|way| way != Way::Never) {
                return Ok(vec![step]);
            }
        }
        moves.shrink_to_fit();
        Ok(moves)
    }

    fn build_row(&mut self, state: PatternState) -> Result<GuideRow, PatternError> {
        let mut targets = self.targets(state, usize::MAX)?;
        for slot in &mut targets {
            if let Some(target) = *slot
                && self.way(target)? == Way::Never
            {
                *slot = None;
            }
        }
        let mut row = GuideRow { stop: self.pattern.accepts(state)?.into(), ..GuideRow::default() };
        for (index, &shape) in self.shape_of.iter().enumerate() {
            if let Some(&Some(target)) = targets.get(shape as usize) {
                row.push(Symbol::new(index), 1.0, GuideState::new(target.index()));
            }
        }
        row.symbols.shrink_to_fit();
        row.moves.shrink_to_fit();
        Ok(row)
    }
}

impl Guide for PatternGuide {
    fn identity(&self) -> String {
        format!("pattern `{}`", self.pattern.as_str())
    }

    fn regex(&self) -> Option<&str> {
        Some(self.pattern.as_str())
    }

    fn row(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        if let Some(row) = self.rows.get(&state) {
            return Ok(Arc::clone(row));
        }
        let row = Arc::new(self.build_row(PatternState::new(state.index())).map_err(interrupted)?);
        if self.kept_moves > KEPT_MOVES {
            (self.rows, self.kept_moves) = Default::default();
        }
        self.kept_moves += row.moves.len() + 8;
        self.rows.insert(state, Arc::clone(&row));
        Ok(row)
    }

    fn way_out(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        let mut row = GuideRow::default();
        match self.way(PatternState::new(state.index())).map_err(interrupted)? {
            Way::Through(symbol, target) => row.push(symbol, 1.0, GuideState::new(target.index())),
            way => row.stop = (way == Way::Stop).into(),
        }
        Ok(Arc::new(row))
    }
}

/// The shapes of an alphabet's symbols, and each symbol's place among them.
fn shapes(pattern: &Pattern, alphabet: &Alphabet) -> (Vec<Shape>, Vec<u32>) {
    let mut first_of_class = [0; 256];
    pattern.byte_classes().for_each(|first| first_of_class[usize::from(first)..].fill(first));
    let blur = |symbol| {
        let bytes = alphabet.text(symbol).iter().map(|&byte| first_of_class[usize::from(byte)]);
        (bytes.collect(), symbol)
    };
    let mut symbols: Vec<(Box<[u8]>, Symbol)> =
        alphabet.symbols().filter(|&symbol| !alphabet.is_special(symbol)).map(blur).collect();
    symbols.sort_unstable();
    let (mut shapes, mut shape_of) = (Vec::<Shape>::new(), vec![u32::MAX; alphabet.len()]);
    for (bytes, symbol) in symbols {
        let before = shapes.last().map(|shape| &shape.bytes);
        if before != Some(&bytes) {
            let shared =
                before.into_iter().flatten().zip(&bytes).take_while(|(a, b)| a == b).count();
            shapes.push(Shape { bytes, shared, first: symbol });
        }
        shape_of[symbol.index()] = shapes.len() as u32 - 1;
    }
    (shapes, shape_of)
}

fn interrupted(error: PatternError) -> ModelError {
    if error == PatternError::OutOfTime { ModelError::Interrupted } else { error.into() }
}
