//! Keeping a model without smoothing from joining symbols that never came side by side.

use hashbrown::{HashMap, HashSet};

use super::corpus::Corpus;
use super::skeleton::{Move, Skeleton, Traffic};

/// Splits a state by the last symbol wherever it allows something that never followed that symbol.
/// The start and the end of a trace count as symbols. Other states stay whole.
pub(super) fn keep_to_seen_pairs(corpus: Corpus<'_>, skeleton: &Skeleton) -> Skeleton {
    let boundary = corpus.symbols();
    let mut pairs = HashSet::new();
    let traffic = Traffic::route(corpus, skeleton, |trace, step, _| {
        let at = |step: usize| trace.symbols.get(step).map_or(boundary, |symbol| symbol.index());
        pairs.insert((step.checked_sub(1).map_or(boundary, at), at(step)));
    });
    let mut outcomes = vec![Vec::new(); traffic.states];
    for taken in &traffic.moves {
        outcomes[taken.source as usize].push(taken.outcome as usize);
    }

    // A state of the result is an old state, with the last symbol if it has to remember that.
    let mut must_remember = HashMap::new();
    let mut enter = |state: usize, last: usize| {
        let allows_more = || outcomes[state].iter().any(|&next| !pairs.contains(&(last, next)));
        (state, must_remember.entry((state, last)).or_insert_with(allows_more).then_some(last))
    };
    Skeleton::unfold(corpus, enter(0, boundary), |(state, _), symbol| {
        let id = traffic.ids.get(state, symbol).expect("this corpus made the traffic");
        let Move { target, .. } = traffic.moves[id];
        enter(target as usize, symbol)
    })
}
