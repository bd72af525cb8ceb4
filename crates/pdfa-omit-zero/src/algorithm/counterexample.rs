//! Counterexample analysis, after Rivest and Schapire.
//!
//! *Shortcut* i of a counterexample replaces its first i symbols by the access string of the state
//! that they lead to. Along shortcut 0 the model differs from the hypothesis, and along the last
//! one it does not. So some shortcut i differs while i + 1 agrees: the edge between them has the
//! wrong target, and the rest of the counterexample tells the two apart. A shortcut is followed
//! only up to its first difference, so it stays defined.

use pdfa_core::{StateId, Symbol};
use pdfa_oracles::budget::Halt;
use pdfa_oracles::cache::MAX_BATCH;
use pdfa_oracles::equivalence::{ClassId, Counterexample, EdgeId, Hypothesis, Teacher};
use pdfa_oracles::language_model::PrefixId;

/// An edge with the wrong target, and the string that shows it, with that target's own class
/// after each symbol.
pub(crate) struct Split {
    pub edge: EdgeId,
    pub string: Vec<(Symbol, ClassId)>,
}

/// Analyses the counterexamples side by side, so that the model sees batches. The splits come
/// shortest first. A string that is no counterexample gives none.
pub(crate) fn find_splits(
    counterexamples: &[Counterexample],
    hypothesis: &Hypothesis,
    teacher: &mut Teacher<'_>,
) -> Result<Vec<Split>, Halt> {
    let mut splits = Vec::new();
    for batch in counterexamples.chunks(MAX_BATCH) {
        let start = |(symbols, states)| Search::new(symbols, states, hypothesis, teacher);
        let mut searches: Vec<_> = paths(batch, hypothesis).into_iter().filter_map(start).collect();
        let first =
            searches.iter().map(|search| (search.probe, &search.symbols[search.position..]));
        let last =
            searches.iter().map(|search| (hypothesis.access(search.states[0]), search.symbols));
        teacher.cache.trie().prefetch(first.chain(last));
        while !searches.is_empty() {
            let mut probes = Vec::new();
            searches.retain_mut(|search| match search.advance(hypothesis, teacher) {
                SearchStep::Waiting(probe) => {
                    probes.push(probe);
                    true
                }
                SearchStep::Done(split) => {
                    splits.extend(split);
                    false
                }
            });
            teacher.cache.fill(&probes)?;
        }
    }
    splits.sort_by_key(|split| split.string.len());
    Ok(splits)
}

/// Each counterexample's suffix, with the hypothesis's states along it for as long as it has edges.
/// They advance together, so that the cache misses of a large hypothesis overlap.
fn paths<'c>(
    counterexamples: &'c [Counterexample],
    hypothesis: &Hypothesis,
) -> Vec<(&'c [Symbol], Vec<StateId>)> {
    let valid = counterexamples.iter().filter(|it| it.from.index() < hypothesis.state_count());
    let mut paths: Vec<_> = valid.map(|it| (&it.suffix[..], vec![it.from])).collect();
    let mut growing: Vec<_> = paths.iter_mut().collect();
    while !growing.is_empty() {
        for (_, states) in &growing {
            let first_edge = hypothesis.edges(states[states.len() - 1]).next();
            std::hint::black_box(first_edge.map(|edge| hypothesis.symbol(edge)));
        }
        growing.retain_mut(|(symbols, states)| {
            let at = states.len() - 1;
            let next = symbols.get(at).and_then(|&symbol| hypothesis.step(states[at], symbol));
            states.extend(next);
            next.is_some()
        });
    }
    paths.retain(|(symbols, states)| states.len() > symbols.len());
    paths
}

/// Whether answers at hand show that a string is still a counterexample.
pub(crate) fn still_refutes(
    counterexample: &Counterexample,
    hypothesis: &Hypothesis,
    teacher: &mut Teacher<'_>,
) -> bool {
    let end = (hypothesis.access(counterexample.from), counterexample.from);
    let end = counterexample.suffix.iter().try_fold(end, |(prefix, state), &symbol| {
        Some((teacher.cache.trie().find_child(prefix, symbol)?, hypothesis.step(state, symbol)?))
    });
    end.is_some_and(|(prefix, state)| {
        teacher.class(prefix).is_some_and(|class| class != hypothesis.class(state))
    })
}

enum SearchStep {
    Waiting(PrefixId),
    Done(Option<Split>),
}

/// A binary search for the two shortcuts.
struct Search<'c> {
    /// The counterexample, cut back to the earliest difference found.
    symbols: &'c [Symbol],
    /// The hypothesis's state before each symbol, and after the last.
    states: Vec<StateId>,
    /// A shortcut that differs. Until that has been seen, it is only the oracle's word.
    differing: usize,
    is_seen: bool,
    /// A later shortcut that agrees.
    agreeing: usize,
    /// The shortcut being followed, how far it has got, and its string so far.
    shortcut: usize,
    position: usize,
    probe: PrefixId,
}

impl<'c> Search<'c> {
    fn new(
        symbols: &'c [Symbol],
        states: Vec<StateId>,
        hypothesis: &Hypothesis,
        teacher: &Teacher<'_>,
    ) -> Option<Self> {
        // While the counterexample follows access strings, its shortcuts are all the same string.
        let differing = (0..symbols.len()).find(|&at| {
            let step = (hypothesis.access(states[at]), symbols[at]);
            teacher.cache.trie().split_last(hypothesis.access(states[at + 1])) != Some(step)
        })?;
        // The first edge off those is the likeliest to be wrong.
        let (shortcut, agreeing) = (differing + 1, symbols.len());
        let probe = hypothesis.access(states[shortcut]);
        let (position, is_seen) = (shortcut, false);
        Some(Self { symbols, states, differing, is_seen, agreeing, shortcut, position, probe })
    }

    fn advance(&mut self, hypothesis: &Hypothesis, teacher: &mut Teacher<'_>) -> SearchStep {
        loop {
            let Some(class) = teacher.class(self.probe) else {
                return SearchStep::Waiting(self.probe);
            };
            if class != hypothesis.class(self.states[self.position]) {
                self.symbols = &self.symbols[..self.position];
                (self.differing, self.is_seen) = (self.shortcut, true);
                self.agreeing = self.agreeing.min(self.position);
            } else if let Some(&symbol) = self.symbols.get(self.position) {
                self.probe = teacher.cache.child(self.probe, symbol);
                self.position += 1;
                continue;
            } else if self.shortcut == self.differing {
                return SearchStep::Done(None);
            } else {
                self.agreeing = self.shortcut;
            }
            self.shortcut = self.differing.midpoint(self.agreeing);
            if self.shortcut == self.differing && self.is_seen {
                return SearchStep::Done(self.split(hypothesis));
            }
            (self.position, self.probe) =
                (self.shortcut, hypothesis.access(self.states[self.shortcut]));
        }
    }

    fn split(&self, hypothesis: &Hypothesis) -> Option<Split> {
        let step = |at: usize| (self.symbols[at], hypothesis.class(self.states[at + 1]));
        let edge = hypothesis.edge(self.states[self.differing], self.symbols[self.differing])?;
        Some(Split { edge, string: (self.agreeing..self.symbols.len()).map(step).collect() })
    }
}
