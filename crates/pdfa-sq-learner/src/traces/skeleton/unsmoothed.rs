//! Keeping a model without smoothing from joining symbols that never came side by side.

use hashbrown::{HashMap, HashSet};
use pdfa_core::internal::Groups;
use pdfa_core::{StateId, TransitionGraph};

use super::replay::{Replay, Skeleton};
use crate::traces::corpus::Corpus;
use crate::traces::tables::OutcomeId;

/// Splits a state by the last symbol wherever it allows something that never followed that symbol.
/// The start and the end of a trace count as one more symbol. Other states stay whole.
pub fn keep_to_seen_pairs<'a>(corpus: Corpus<'a>, skeleton: &Skeleton) -> Replay<'a> {
    let mut pairs = HashSet::new();
    for trace in corpus.traces() {
        let mut last = OutcomeId::STOP;
        for next in (0..=trace.symbols.len()).map(|step| trace.outcome(step)) {
            pairs.insert((std::mem::replace(&mut last, next), next));
        }
    }
    let moves = skeleton.moves.iter().map(|taken| (taken.source.index(), taken.outcome));
    let allowed = Groups::new(skeleton.state_count(), moves);

    // A state of the result is an old state, with the last symbol if it has to remember that.
    let mut must_remember = HashMap::new();
    let mut enter = |state: StateId, last: OutcomeId| {
        let allows_more =
            || allowed[state.index()].iter().any(|&next| !pairs.contains(&(last, next)));
        (state, must_remember.entry((state, last)).or_insert_with(allows_more).then_some(last))
    };
    let initial = enter(TransitionGraph::INITIAL, OutcomeId::STOP);
    Replay::new(corpus, initial, |(state, _), symbol| {
        enter(skeleton.target(state, symbol), OutcomeId::of(symbol))
    })
}
