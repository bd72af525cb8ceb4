//! A skeleton's states, split by the way in which they were reached.
//!
//! Level 0 is one context for the whole corpus, and level 1 has the skeleton's states. A context
//! of a deeper level is an *entry* of the level above: a context together with the symbol that
//! came there. Its parent is the context that forgets the oldest step.

use std::ops::Range;

use super::corpus::Corpus;
use super::pairs::PairIds;
use super::skeleton::{Skeleton, Traffic};

pub(super) const NONE: u32 = u32::MAX;
/// The context of level 0.
pub(super) const WHOLE: usize = 0;
/// The level of the skeleton's states. State q is context q + 1.
pub(super) const SKELETON: usize = 1;

/// Bounds the memory of the levels below the skeleton. Each may take a third of what is left.
const MAX_ENTRIES: usize = 9_000_000;

/// What a context just below the skeleton remembers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Memory {
    /// The edge taken.
    Edge,
    /// Only its symbol. This needs a skeleton in which the last symbol decides the state.
    Symbol,
}

#[derive(Clone, Copy)]
pub(super) struct Context {
    pub parent: u32,
    /// The context one step earlier, or `NONE` if it needs none to be reached.
    pub before: u32,
    pub weight: f64,
}

/// An outcome seen in a context.
#[derive(Clone, Copy)]
pub(super) struct Entry {
    pub context: u32,
    pub outcome: u32,
    /// The same outcome in the parent context.
    pub parent: u32,
    /// The context that this entry is, one level down, or `NONE`.
    pub extension: u32,
    pub weight: f64,
}

#[derive(Clone)]
pub(super) struct Level {
    pub contexts: Range<usize>,
    pub entries: Range<usize>,
    /// The least weight that was asked of a context.
    pub min_weight: f64,
}

pub(super) struct Contexts {
    pub levels: Vec<Level>,
    pub contexts: Vec<Context>,
    /// Level 0 has an entry for every outcome, in order, seen or not.
    pub entries: Vec<Entry>,
    /// For the entries of level 0 and of the skeleton, the state that follows, as a context.
    pub targets: Vec<u32>,
    /// The context at the start of a trace, one level below the skeleton, or `NONE`.
    pub start: u32,
}

/// Adds levels one at a time.
pub(super) struct Deepener<'a> {
    corpus: Corpus<'a>,
    pub memory: Memory,
    pub tree: Contexts,
    /// For each position, its entry in the deepest level, or `NONE`.
    at: Vec<u32>,
}

impl<'a> Deepener<'a> {
    /// Counts the first two levels.
    pub fn new(corpus: Corpus<'a>, skeleton: &Skeleton, memory: Memory) -> Self {
        let outcomes = corpus.symbols() + 1;
        let mut at = vec![0; corpus.positions()];
        let traffic = Traffic::route(corpus, skeleton, |trace, step, id| {
            at[trace.start + step] = (outcomes + id) as u32;
        });
        let entry = |context, outcome, parent, weight| Entry {
            context,
            outcome,
            parent,
            extension: NONE,
            weight,
        };
        let mut entries: Vec<_> =
            (0..outcomes as u32).map(|outcome| entry(0, outcome, NONE, 0.0)).collect();
        let mut contexts =
            vec![Context { parent: 0, before: NONE, weight: 0.0 }; traffic.states + 1];
        contexts[WHOLE].parent = NONE;
        for taken in &traffic.moves {
            entries[taken.outcome as usize].weight += taken.weight;
            entries.push(entry(taken.source + 1, taken.outcome, taken.outcome, taken.weight));
        }
        entries.iter().for_each(|entry| contexts[entry.context as usize].weight += entry.weight);
        let moves = traffic.moves.iter().map(|taken| taken.target);
        let targets = traffic.usual_targets.iter().copied().chain([0]).chain(moves);
        let levels = vec![
            Level { contexts: 0..1, entries: 0..outcomes, min_weight: 0.0 },
            Level {
                contexts: 1..contexts.len(),
                entries: outcomes..entries.len(),
                min_weight: 0.0,
            },
        ];
        let targets = targets.map(|state| state + 1).collect();
        Self {
            corpus,
            memory,
            tree: Contexts { levels, contexts, entries, targets, start: NONE },
            at,
        }
    }

    pub fn into_tree(self) -> Contexts {
        self.tree
    }

    /// Adds a level, with a context for each entry of at least this weight. Gives `false`, and adds
    /// none, if there is no such entry.
    pub fn deepen(&mut self, min_weight: f64) -> bool {
        let tree = &mut self.tree;
        let is_first = tree.levels.len() == SKELETON + 1;
        let stop = self.corpus.symbols();
        let by_symbol = is_first && self.memory == Memory::Symbol;
        let sources = if by_symbol { 0..stop } else { tree.deepest().entries };
        let min_weight = tree.affordable_weight(sources, stop + 1).max(min_weight);
        let (first_context, first_entry) = (tree.contexts.len(), tree.entries.len());
        let mut ids = PairIds::new(stop + 1);
        for trace in self.corpus.traces() {
            let mut previous = NONE;
            for (step, at) in self.at[trace.start..][..=trace.symbols.len()].iter_mut().enumerate()
            {
                let (source, parent) = (previous, *at);
                (previous, *at) = (parent, NONE);
                if parent == NONE || source == NONE && !is_first {
                    continue;
                }
                let Entry { context: parent_context, outcome, .. } = tree.entries[parent as usize];
                let context = if step == 0 {
                    tree.start_context(parent_context)
                } else {
                    let source =
                        if by_symbol { trace.symbols[step - 1].index() } else { source as usize };
                    tree.extension(source, parent_context, min_weight)
                };
                if context != NONE {
                    let row = context as usize - first_context;
                    let entry = first_entry
                        + ids.intern(row, outcome as usize, || {
                            tree.entries.push(Entry {
                                context,
                                outcome,
                                parent,
                                extension: NONE,
                                weight: 0.0,
                            });
                        });
                    tree.entries[entry].weight += trace.weight;
                    *at = entry as u32;
                }
            }
        }
        for entry in &tree.entries[first_entry..] {
            tree.contexts[entry.context as usize].weight += entry.weight;
        }
        let has_grown = tree.contexts.len() > first_context;
        if has_grown {
            let (contexts, entries) =
                (first_context..tree.contexts.len(), first_entry..tree.entries.len());
            tree.levels.push(Level { contexts, entries, min_weight });
        }
        has_grown
    }
}

impl Contexts {
    pub fn deepest(&self) -> Level {
        self.levels[self.levels.len() - 1].clone()
    }

    /// Takes the deepest level away again.
    pub fn pop_level(&mut self) {
        let Level { contexts, entries, .. } = self.deepest();
        self.levels.pop();
        self.contexts.truncate(contexts.start);
        self.entries.truncate(entries.start);
        let links = self.entries.iter_mut().map(|entry| &mut entry.extension);
        for link in links.chain([&mut self.start]).filter(|link| **link as usize >= contexts.start)
        {
            *link = NONE;
        }
    }

    fn add_context(&mut self, parent: u32, before: u32) -> u32 {
        self.contexts.push(Context { parent, before, weight: 0.0 });
        self.contexts.len() as u32 - 1
    }

    fn start_context(&mut self, parent: u32) -> u32 {
        if self.start == NONE {
            self.start = self.add_context(parent, NONE);
        }
        self.start
    }

    /// The context that follows an entry, if it is worth having.
    #[inline]
    fn extension(&mut self, source: usize, parent: u32, min_weight: f64) -> u32 {
        let Entry { context, extension, weight, .. } = self.entries[source];
        if extension == NONE && weight >= min_weight {
            self.entries[source].extension = self.add_context(parent, context);
        }
        self.entries[source].extension
    }

    /// The least weight, a power of 2, at which these entries' extensions are sure to fit in memory.
    fn affordable_weight(&self, sources: Range<usize>, outcomes: usize) -> f64 {
        let mut room = (MAX_ENTRIES.saturating_sub(self.entries.len()) / 3) as f64;
        let mut needs = [0.0; 64];
        for entry in self.entries[sources].iter().filter(|entry| entry.weight > 0.0) {
            needs[(entry.weight as u64).ilog2() as usize] += entry.weight.min(outcomes as f64);
        }
        let too_light = needs.iter().rposition(|need| {
            room -= need;
            room < 0.0
        });
        too_light.map_or(1.0, |power| 2f64.powi(power as i32 + 1))
    }
}
