//! Counting contexts, a level at a time.

use pdfa_core::StateId;

use super::{Context, ContextId, ContextTree, Entry, EntryId, Level, ROOT, SKELETON, START};
use crate::traces::constants::*;
use crate::traces::corpus::Corpus;
use crate::traces::skeleton::Skeleton;
use crate::traces::tables::{MoveId, OutcomeId, PairIds};

/// A tree that is still growing.
pub struct Deepener<'a> {
    corpus: Corpus<'a>,
    /// Whether a context just below the skeleton remembers only the symbol of the edge taken.
    pub by_symbol: bool,
    pub tree: ContextTree,
    /// For each position, its entry in the deepest level, or `NONE`.
    path: Vec<EntryId>,
}

impl Entry {
    fn new(context: ContextId, outcome: OutcomeId, parent: EntryId, weight: f64) -> Self {
        Self { context, outcome, parent, extension: ContextId::NONE, weight }
    }
}

impl<'a> Deepener<'a> {
    /// The first two levels, from a skeleton and the moves that a corpus takes on it.
    pub fn new(corpus: Corpus<'a>, skeleton: &Skeleton, path: Vec<MoveId>) -> Self {
        let outcomes = corpus.symbol_kinds() + 1;
        let context_of = |state: StateId| ContextId::new(state.index() + 1);
        let unseen = |outcome| Entry::new(ROOT, OutcomeId::new(outcome), EntryId::NONE, 0.0);
        let mut entries: Vec<_> = (0..outcomes).map(unseen).collect();
        for taken in &skeleton.moves {
            let parent = EntryId::new(taken.outcome.index());
            entries[parent].weight += taken.weight;
            entries.push(Entry::new(context_of(taken.source), taken.outcome, parent, taken.weight));
        }
        let context = |parent, weight| Context { parent, predecessor: ContextId::NONE, weight };
        let mut contexts = vec![context(ContextId::NONE, skeleton.visits.iter().sum())];
        contexts.extend(skeleton.visits.iter().map(|&visits| context(ROOT, visits)));
        let levels = vec![
            Level { contexts: 0..1, entries: 0..outcomes },
            Level { contexts: 1..contexts.len(), entries: outcomes..entries.len() },
        ];
        let usual_targets = skeleton.usual_targets.iter().copied();
        let targets = usual_targets.chain(skeleton.moves.iter().map(|taken| taken.target));
        let tree =
            ContextTree { levels, contexts, entries, targets: targets.map(context_of).collect() };
        let path = path.into_iter().map(|taken| EntryId::new(outcomes + taken.index())).collect();
        Self { corpus, by_symbol: skeleton.is_by_symbol, tree, path }
    }

    /// Adds a level, with a context for each entry of at least this weight. Gives `false`, and adds
    /// none, if there is no such entry.
    pub fn deepen(&mut self, min_weight: f64) -> bool {
        let (tree, outcomes) = (&mut self.tree, self.corpus.symbol_kinds() + 1);
        let is_first = tree.levels.len() == SKELETON + 1;
        let by_symbol = is_first && self.by_symbol;
        let sources = if by_symbol { 0 } else { tree.levels.len() - 1 };
        let min_weight = tree.affordable_weight(sources).max(min_weight);
        let (first_context, first_entry) = (tree.contexts.len(), tree.entries.len());
        let mut ids = PairIds::new(outcomes, self.path.len());
        for trace in self.corpus.traces() {
            let mut previous = if is_first { START } else { EntryId::NONE };
            for (step, at) in self.path[trace.positions()].iter_mut().enumerate() {
                let (source, parent) = (previous, *at);
                // A symbol alone is an entry of level 0.
                previous = if by_symbol { tree.entries[parent].parent } else { parent };
                *at = EntryId::NONE;
                if parent == EntryId::NONE || source == EntryId::NONE {
                    continue;
                }
                let context = tree.extend(source, parent, min_weight);
                if context != ContextId::NONE {
                    let (row, outcome) = (context.index() - first_context, trace.outcome(step));
                    let add = || tree.entries.push(Entry::new(context, outcome, parent, 0.0));
                    *at = EntryId::new(first_entry + ids.intern(row, outcome.index(), add));
                    tree.entries[*at].weight += trace.weight;
                }
            }
        }
        let contexts = first_context..tree.contexts.len();
        let has_grown = !contexts.is_empty();
        if has_grown {
            tree.levels.push(Level { contexts, entries: first_entry..tree.entries.len() });
        }
        has_grown
    }

    /// The tree with only its first `levels` levels.
    pub fn finish(self, levels: usize) -> ContextTree {
        let mut tree = self.tree;
        tree.levels.truncate(levels);
        let Level { contexts, entries } = &tree.levels[tree.levels.len() - 1];
        tree.contexts.truncate(contexts.end);
        tree.entries.truncate(entries.end);
        tree
    }
}

impl ContextTree {
    /// The context that follows `source`, or `NONE` if that is too light. `next` is an entry of its
    /// parent.
    #[inline]
    fn extend(&mut self, source: EntryId, next: EntryId, min_weight: f64) -> ContextId {
        let Entry { context: predecessor, extension, weight, .. } = self.entries[source];
        if extension == ContextId::NONE && weight >= min_weight {
            self.entries[source].extension = ContextId::new(self.contexts.len());
            let parent = self.entries[next].context;
            self.contexts.push(Context { parent, predecessor, weight });
        }
        self.entries[source].extension
    }

    /// The least weight, a power of 2, at which the extensions of a level's entries are sure to take at
    /// most their share of the room that is left.
    fn affordable_weight(&self, level: usize) -> f64 {
        let outcomes = self.levels[0].entries.len();
        let mut room = (MAX_ENTRIES.saturating_sub(self.entries.len()) / LEVELS_AHEAD) as f64;
        let mut needs = [0.0; 64];
        for entry in &self.entries[self.levels[level].entries.clone()] {
            needs[(entry.weight.max(1.0) as u64).ilog2() as usize] +=
                entry.weight.min(outcomes as f64);
        }
        let too_light = needs.iter().rposition(|need| {
            room -= need;
            room < 0.0
        });
        too_light.map_or(1.0, |power| 2f64.powi(power as i32 + 1))
    }
}
