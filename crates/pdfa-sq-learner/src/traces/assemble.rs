//! The contexts that earn their keep, as the states of a [`Pdfa`].

use pdfa_core::{Alphabet, Backoff, Edge, Pdfa, PdfaBuilder, StateId, Symbol};

use super::contexts::{Contexts, NONE, SKELETON, WHOLE};
use super::estimate::Estimate;

/// Keeps the skeleton, and at most `room` deeper contexts: those that gain most and at least
/// `min_benefit`, with what it takes to reach them.
pub(super) fn kept_contexts(
    tree: &Contexts,
    estimate: &Estimate,
    min_benefit: f64,
    room: usize,
) -> Vec<bool> {
    let first_deep = tree.levels[SKELETON].contexts.end;
    let mut worth = estimate.benefits.clone();
    for (id, context) in tree.contexts.iter().enumerate().skip(first_deep).rev() {
        for needed in [context.parent, context.before].into_iter().filter(|&id| id != NONE) {
            worth[needed as usize] = worth[needed as usize].max(worth[id]);
        }
    }
    let mut deep: Vec<usize> =
        (first_deep..worth.len()).filter(|&id| worth[id] >= min_benefit).collect();
    if deep.len() > room {
        // The sort is stable, so a context stays behind those that it needs.
        deep.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
        deep.truncate(room);
    }
    let mut kept = vec![false; worth.len()];
    (0..first_deep).chain(deep).for_each(|id| kept[id] = true);
    kept
}

/// The model with a state for each kept context.
pub(super) fn assemble(
    alphabet: &Alphabet,
    tree: &Contexts,
    estimate: &Estimate,
    kept: &[bool],
) -> Pdfa {
    let is_kept = |context: u32| kept.get(context as usize).is_some_and(|&kept| kept);
    // The context of level 0 comes last, so that it can be left out if nothing backs off to it.
    let order: Vec<usize> = (WHOLE + 1..kept.len()).chain([WHOLE]).filter(|&id| kept[id]).collect();
    let mut states = vec![StateId::default(); kept.len()];
    order.iter().enumerate().for_each(|(state, &context)| states[context] = StateId::new(state));

    let (mut targets, mut row_sizes) =
        (Vec::<u32>::with_capacity(tree.entries.len()), vec![0; kept.len()]);
    let mut stops = vec![None; kept.len()];
    let mut edges = Vec::new();
    for (id, entry) in tree.entries.iter().enumerate() {
        let by_symbol = tree.entries[entry.outcome as usize].extension;
        targets.push(match tree.targets.get(id) {
            _ if is_kept(entry.extension) => entry.extension,
            Some(_) if is_kept(by_symbol) => by_symbol,
            Some(&state) => state,
            None => targets[entry.parent as usize],
        });
        if entry.outcome as usize == alphabet.len() {
            stops[entry.context as usize] = Some(estimate.probabilities[id]);
        } else if is_kept(entry.context) {
            edges.push((states[entry.context as usize], id as u32));
            row_sizes[entry.context as usize] += 1;
        }
    }
    edges.sort_unstable();
    for (id, context) in tree.contexts.iter().enumerate().skip(WHOLE + 1) {
        stops[id] =
            stops[id].or(stops[context.parent as usize].map(|stop| stop * estimate.backoffs[id]));
    }

    let mut builder = PdfaBuilder::new(alphabet.clone());
    if is_kept(tree.start) {
        builder.set_initial(states[tree.start as usize]);
    }
    let (mut edges, mut needs_whole) = (edges.into_iter(), false);
    for context in order {
        if context == WHOLE && !needs_whole {
            break;
        }
        let row = edges.by_ref().take(row_sizes[context]).map(|(_, id)| Edge {
            symbol: Symbol::new(tree.entries[id as usize].outcome as usize),
            target: states[targets[id as usize] as usize],
            probability: estimate.probabilities[id as usize],
        });
        let (parent, weight) = (tree.contexts[context].parent as usize, estimate.backoffs[context]);
        let backs_off = weight > 0.0 && row_sizes[context] < alphabet.len();
        needs_whole |= backs_off && parent == WHOLE;
        let backoff = backs_off.then(|| Backoff { weight, target: states[parent] });
        builder.add_state(stops[context].unwrap_or(0.0), row, backoff);
    }
    builder.build().expect("each context's probabilities sum to 1")
}
