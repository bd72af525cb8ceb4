//! A view's automaton, kept as counts so that one trace can be taken out of it exactly.
//!
//! Its states are *contexts*: what the automaton remembers. Each backs off to a parent that
//! remembers less, with Witten-Bell interpolation. The trace learner's contexts cannot serve here:
//! those remember the last few steps, and their fitted smoothing changes with every trace.
//!
//! | View | Contexts, from the shortest memory |
//! |---|---|
//! | order | none; the last symbol; the last two |
//! | set | none; the last symbol; all the symbols so far |
//! | counts | none; the last symbol; also how often it has come; also the run before that |

use hashbrown::HashMap;
use pdfa_core::anomaly::parts::{View, Vocabulary};
use pdfa_core::{Backoff, Edge, Pdfa, PdfaBuilder, StateId, Symbol, define_id};

/// A context needs this many visits to be kept.
const MIN_VISITS: u64 = 2;
/// Longer runs of a symbol are not told apart: each further repeat has the same probability.
const MAX_REPEATS: u32 = 128;

define_id! {
    struct ContextId
}
define_id! {
    struct EntryId
}

const INITIAL: ContextId = ContextId::new(0);
/// The context that remembers nothing.
const ROOT: ContextId = ContextId::new(1);

#[derive(Clone, Copy, Default)]
struct Context {
    parent: ContextId,
    /// Its place in the module's table, from 0.
    level: u8,
    last: Option<Symbol>,
    repeats: u32,
    /// These count its descendants' visits too.
    visits: u64,
    /// How many of its entries have a positive count.
    outcomes: u64,
}

/// An outcome in a context.
#[derive(Clone, Copy)]
struct Entry {
    context: ContextId,
    code: Symbol,
    target: ContextId,
    /// The same outcome in the context's parent.
    parent: Option<EntryId>,
    count: u64,
}

pub(super) struct Counted {
    view: View,
    /// The code that stands for the stop here. It follows all the others.
    stop: Symbol,
    contexts: Vec<Context>,
    entries: Vec<Entry>,
    index: HashMap<(ContextId, Symbol), (EntryId, ContextId)>,
    min_visits: u64,
    /// The entries of the sequences at hand.
    path: Vec<EntryId>,
}

impl Counted {
    pub fn new(view: View, vocabulary: &Vocabulary) -> Self {
        let level = if view == View::Set { 2 } else { 1 };
        let initial = Context { parent: ROOT, level, ..Context::default() };
        Self {
            view,
            stop: Symbol::new(vocabulary.code_count()),
            contexts: vec![initial, Context::default()],
            entries: Vec::new(),
            index: HashMap::new(),
            min_visits: MIN_VISITS,
            path: Vec::new(),
        }
    }

    /// Adds the entries of a sequence to the path.
    fn walk(&mut self, codes: &[Symbol]) {
        let mut context = INITIAL;
        for code in codes.iter().copied().chain([self.stop]) {
            let known = self.index.get(&(context, code)).copied();
            let (entry, target) = known.unwrap_or_else(|| self.entry(context, code));
            self.path.push(entry);
            context = target;
        }
    }

    /// An entry and its target, which are made if they are new. This recurses once for each level.
    fn entry(&mut self, id: ContextId, code: Symbol) -> (EntryId, ContextId) {
        if let Some(&known) = self.index.get(&(id, code)) {
            return known;
        }
        let context = self.contexts[id];
        let below = (id != ROOT).then(|| self.entry(context.parent, code));
        let mut target = below.map_or(ROOT, |(_, target)| target);
        let repeats = if context.last == Some(code) { context.repeats + 1 } else { 1 };
        // The target remembers what the parent's target does, and so many levels more.
        let new_contexts = match (self.view, context.level) {
            _ if code == self.stop => 0,
            (View::Counts, 0) => 2,
            (_, 0) | (View::Order, 1) | (View::Set, 2) => 1,
            (View::Counts, 2) => usize::from(repeats <= MAX_REPEATS),
            (View::Counts, 3) => usize::from((2..=MAX_REPEATS).contains(&repeats)),
            _ => 0,
        };
        for _ in 0..new_contexts {
            let (parent, level) = (target, self.contexts[target].level + 1);
            target = ContextId::new(self.contexts.len());
            let last = Some(code);
            self.contexts.push(Context { parent, level, last, repeats, ..Context::default() });
        }
        let entry = EntryId::new(self.entries.len());
        let parent = below.map(|(entry, _)| entry);
        self.entries.push(Entry { context: id, code, target, parent, count: 0 });
        self.index.insert((id, code), (entry, target));
        (entry, target)
    }

    /// Counts a sequence. Call [`Self::finish`] after the last.
    pub fn add(&mut self, codes: &[Symbol], weight: u64) {
        self.walk(codes);
        self.path.drain(..).for_each(|entry| self.entries[entry].count += weight);
    }

    /// Passes the counts down to the parents, and keeps the most visited contexts that have at
    /// most so many entries in all.
    pub fn finish(&mut self, max_entries: u64) {
        for at in (0..self.entries.len()).rev() {
            let Entry { context, parent, count, .. } = self.entries[at];
            parent.into_iter().for_each(|parent| self.entries[parent].count += count);
            self.contexts[context].visits += count;
            self.contexts[context].outcomes += u64::from(count > 0);
        }
        let others = self.contexts.iter().skip(ROOT.index() + 1);
        let mut sizes: Vec<_> = others.map(|context| (context.visits, context.outcomes)).collect();
        sizes.retain(|size| size.0 >= MIN_VISITS);
        sizes.sort_unstable();
        let mut entries = 0;
        let too_many = sizes.iter().rev().find(|(_, outcomes)| {
            entries += outcomes;
            entries > max_entries
        });
        self.min_visits = too_many.map_or(MIN_VISITS, |(visits, _)| visits + 1);
    }

    fn is_kept(&self, context: ContextId) -> bool {
        context == ROOT || self.contexts[context].visits >= self.min_visits
    }

    /// The share of a context's probability that goes by its parent's.
    fn backoff(&self, context: ContextId) -> f64 {
        let Context { visits, outcomes, .. } = self.contexts[context];
        if self.is_kept(context) { outcomes as f64 / (visits + outcomes) as f64 } else { 1.0 }
    }

    /// The root adds a half to the count of each outcome.
    fn root_probability(&self, count: u64) -> f64 {
        let halves = 0.5 * (self.stop.index() + 1) as f64;
        (count as f64 + 0.5) / (self.contexts[ROOT].visits as f64 + halves)
    }

    fn probability(&self, entry: EntryId) -> f64 {
        let Entry { context, parent, count, .. } = self.entries[entry];
        let Some(parent) = parent else { return self.root_probability(count) };
        let Context { visits, outcomes, .. } = self.contexts[context];
        let below = self.probability(parent);
        if !self.is_kept(context) {
            return below;
        }
        (count as f64 + outcomes as f64 * below) / (visits + outcomes) as f64
    }

    /// Adds 1 or -1 to the counts of the path's first steps.
    fn change(&mut self, steps: usize, by: i64) {
        for &first in &self.path[..steps] {
            let mut next = Some(first);
            while let Some(entry) = next.map(|id| &mut self.entries[id]) {
                let context = &mut self.contexts[entry.context.index()];
                context.outcomes -= u64::from(entry.count > 0);
                entry.count = entry.count.wrapping_add_signed(by);
                context.outcomes += u64::from(entry.count > 0);
                context.visits = context.visits.wrapping_add_signed(by);
                next = entry.parent;
            }
        }
    }

    /// The log-probability of each step of a sequence, as it would be if one copy of `left_out` had
    /// not been counted.
    pub fn steps(&mut self, codes: &[Symbol], left_out: &[Symbol], logs: &mut Vec<f64>) {
        self.walk(left_out);
        let own = self.path.len();
        if codes != left_out {
            self.walk(codes);
        }
        let first = self.path.len() - (codes.len() + 1);
        self.change(own, -1);
        logs.clear();
        logs.extend(self.path[first..].iter().map(|&entry| self.probability(entry).ln()));
        self.change(own, 1);
        self.path.clear();
    }

    /// The automaton with a state for each kept context.
    pub fn automaton(&mut self, vocabulary: &Vocabulary) -> Pdfa {
        for code in 0..=self.stop.index() {
            self.entry(ROOT, Symbol::new(code));
        }
        let all = (0..self.contexts.len()).map(ContextId::new);
        let kept: Vec<_> = all.filter(|&id| id == INITIAL || self.is_kept(id)).collect();
        let state = |mut context: ContextId| loop {
            match kept.binary_search(&context) {
                Ok(at) => return StateId::new(at),
                Err(_) => context = self.contexts[context].parent,
            }
        };
        let mut rows = vec![Vec::new(); kept.len()];
        for (at, &Entry { context, code, target, count, .. }) in self.entries.iter().enumerate() {
            if context == ROOT || count > 0 && self.is_kept(context) {
                let probability = rounded(self.probability(EntryId::new(at)));
                let edge = Edge { symbol: code, target: state(target), probability };
                rows[state(context)].push(edge);
            }
        }
        let (mut builder, mut stops) = (PdfaBuilder::new(vocabulary.code_alphabet()), Vec::new());
        let root_stop = self.probability(self.index[&(ROOT, self.stop)].0);
        for (&context, mut row) in kept.iter().zip(rows) {
            let backoff = (context != ROOT).then(|| Backoff {
                weight: rounded(self.backoff(context)),
                target: state(self.contexts[context].parent),
            });
            // Parents come before their children, but for the root.
            let below =
                |link: Backoff| stops.get(link.target.index()).unwrap_or(&root_stop) * link.weight;
            let own = row.iter().position(|edge| edge.symbol == self.stop);
            let own = own.map(|at| row.swap_remove(at).probability);
            let stop = own.or(backoff.map(below)).map_or(0.0, rounded);
            stops.push(stop);
            builder.add_state(stop, row, backoff);
        }
        builder.build().expect("each context's probabilities sum to 1")
    }
}

/// A number with eight digits, which is enough for a valid automaton and keeps the file short.
pub(super) fn rounded(number: f64) -> f64 {
    format!("{number:.7e}").parse().expect("a number's own digits")
}

#[cfg(test)]
mod tests {
    use pdfa_core::anomaly::parts::Views;
    use pdfa_core::{Scorer, seeded};
    use rand::RngExt;

    use super::*;

    #[test]
    fn taking_a_trace_out_gives_the_automaton_of_the_others() {
        let vocabulary = Vocabulary::new((0..4).map(Symbol::new).collect(), 0, vec![0; 6]);
        let (mut random, mut views, mut logs) = (seeded(1), Views::default(), Vec::new());
        let mut trace = || -> Vec<_> {
            let length = if random.random_bool(0.1) { 700 } else { random.random_range(0..8) };
            (0..length).map(|_| Symbol::new(random.random_range(0..6))).collect()
        };
        let traces: Vec<_> = (0..30).map(|_| trace()).collect();
        for view in View::ALL {
            let mut arranged = |trace: &Vec<_>| {
                views.arrange(trace, &vocabulary);
                views.of(view).to_vec()
            };
            let sequences: Vec<_> = traces.iter().map(&mut arranged).collect();
            let without = |left_out: usize| {
                let mut counted = Counted::new(view, &vocabulary);
                for (_, codes) in sequences.iter().enumerate().filter(|(at, _)| *at != left_out) {
                    counted.add(codes, 1);
                }
                counted.finish(u64::MAX);
                counted
            };
            let mut all = without(usize::MAX);
            for (at, codes) in sequences.iter().enumerate() {
                all.steps(codes, codes, &mut logs);
                let others = without(at).automaton(&vocabulary);
                for (own, refitted) in logs.iter().zip(Scorer::new(&others).steps(codes)) {
                    assert!((own - refitted).abs() < 1e-6, "{view:?}, trace {at}");
                }
            }
        }
    }
}
