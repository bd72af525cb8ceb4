//! Guessing which learned state an open edge leads to.

use hashbrown::HashMap;
use pdfa_core::{StateId, Symbol};
use pdfa_oracles::PrefixTrie;
use pdfa_oracles::cache::AnswerId;
use pdfa_oracles::equivalence::EdgeId;
use pdfa_oracles::guide::GuideState;
use pdfa_oracles::language_model::PrefixId;

use crate::algorithm::sift::Sifter;
use crate::algorithm::tree::Tree;

/// The most symbols of history that nearness looks at.
const HISTORY: usize = 4;
/// About how many probabilities may be compared in all, in search of the nearest distributions.
const COMPARISONS: usize = 200_000_000;
/// The same under a deadline.
const HURRIED_COMPARISONS: usize = 20_000_000;

/// A state of the guide, and the last few symbols of a string, latest first.
type Context = (GuideState, [Option<Symbol>; HISTORY]);

/// The contexts of a string, longest first. `last` is the string split before its last symbol.
fn contexts(
    trie: &PrefixTrie,
    last: Option<(PrefixId, Symbol)>,
    guide: GuideState,
) -> impl Iterator<Item = Context> {
    let mut steps = std::iter::successors(last, |step| trie.split_last(step.0));
    let history: [Option<Symbol>; HISTORY] =
        std::array::from_fn(|_| steps.next().map(|step| step.1));
    (0..=HISTORY)
        .rev()
        .map(move |kept| (guide, std::array::from_fn(|at| history[at].filter(|_| at < kept))))
}

/// The learned states, indexed to find the nearest one.
pub(super) struct Neighbours<'s> {
    sifter: &'s Sifter<'s>,
    by_guide: HashMap<GuideState, Vec<StateId>>,
    by_context: HashMap<Context, StateId>,
    /// Many edges may have one distribution, so each one's closest state is found once.
    by_answer: HashMap<(AnswerId, GuideState), Option<StateId>>,
    /// How many probabilities may be compared for one distribution.
    effort: usize,
}

impl<'s> Neighbours<'s> {
    pub fn new(sifter: &'s Sifter<'s>, states: &[StateId]) -> Self {
        let trie = sifter.teacher.cache.trie();
        let (mut by_guide, mut by_context) = (HashMap::<_, Vec<_>>::new(), HashMap::new());
        let mut likeliest_first = states.to_vec();
        let log_probability = |state: StateId| sifter.states[state.index()].log_probability;
        likeliest_first.sort_by(|&a, &b| log_probability(b).total_cmp(&log_probability(a)));
        for state in likeliest_first {
            let guide = sifter.states[state.index()].guide;
            by_guide.entry(guide).or_default().push(state);
            for context in contexts(trie, trie.split_last(sifter.hypothesis.access(state)), guide) {
                by_context.entry(context).or_insert(state);
            }
        }
        let distributions = sifter.refused_edges.clamp(1, sifter.teacher.cache.answer_count());
        let is_hurried = sifter.teacher.cache.run.budget().deadline.is_some();
        let effort = if is_hurried { HURRIED_COMPARISONS } else { COMPARISONS } / distributions;
        Self { sifter, by_guide, by_context, by_answer: HashMap::new(), effort }
    }

    /// The more is known of an edge's string, the better the guess: the leaf that it was last in,
    /// else the closest distribution, else the longest shared history.
    pub fn nearest(&mut self, edge: EdgeId) -> Option<StateId> {
        let sifter = self.sifter;
        let (notes, cache) = (&sifter.edges[edge.index()], &sifter.teacher.cache);
        let former = sifter.tree.owner(notes.node);
        if notes.node != Tree::ROOT && sifter.distribution(former).is_some() {
            return Some(former);
        }
        if let Some(string) = sifter.string(edge)
            && let Some((answer, own)) = cache.answer_id(string).zip(cache.distribution(string))
        {
            return *self.by_answer.entry((answer, notes.guide)).or_insert_with(|| {
                let most = self.effort / (own.next().len() + 1) + 1;
                let candidates = self.by_guide.get(&notes.guide)?.iter().take(most);
                let distances =
                    candidates.filter_map(|&at| Some((own.l1(sifter.distribution(at)?), at)));
                distances.min_by(|a, b| a.0.total_cmp(&b.0)).map(|nearest| nearest.1)
            });
        }
        let last = (sifter.hypothesis.access(notes.source), sifter.hypothesis.symbol(edge));
        contexts(cache.trie(), Some(last), notes.guide)
            .find_map(|context| self.by_context.get(&context).copied())
    }
}
