//! The kept contexts, as the states of a [`Pdfa`].

use pdfa_core::internal::Groups;
use pdfa_core::{Alphabet, Backoff, Edge, Pdfa, PdfaBuilder, StateId};

use super::{ContextId, ContextTree, EntryId, ROOT, Rows, START};

/// The model with a state for each kept context.
pub fn assemble(alphabet: &Alphabet, tree: &ContextTree, rows: &Rows, kept: &[bool]) -> Pdfa {
    let is_kept = |context: ContextId| kept.get(context.index()) == Some(&true);
    // The root comes last, so that it can be left out if nothing backs off to it.
    let order = (1..kept.len()).map(ContextId::new).chain([ROOT]).filter(|&id| is_kept(id));
    let mut states = vec![StateId::default(); kept.len()];
    order.clone().enumerate().for_each(|(state, context)| states[context] = StateId::new(state));

    // A symbol leads to the deepest kept context that it can.
    let mut targets = Vec::<StateId>::with_capacity(tree.entries.len());
    let mut stops = vec![None; kept.len()];
    for (id, entry) in tree.entries.iter().enumerate() {
        let by_symbol = tree.entries[entry.outcome.index()].extension;
        targets.push(match tree.targets.get(id) {
            _ if is_kept(entry.extension) => states[entry.extension],
            Some(_) if is_kept(by_symbol) => states[by_symbol],
            Some(&state) => states[state],
            None => targets[entry.parent],
        });
        if entry.outcome.symbol().is_none() {
            stops[entry.context] = Some(rows.probabilities[id]);
        }
    }
    for (id, context) in tree.contexts.iter().enumerate().skip(1) {
        stops[id] = stops[id].or(stops[context.parent].map(|stop| stop * rows.backoffs[id]));
    }

    let in_use = tree.entries.iter().enumerate().filter(|(_, entry)| is_kept(entry.context));
    let in_use = in_use.map(|(id, entry)| (entry.context.index(), EntryId::new(id)));
    let entries = Groups::new(kept.len(), in_use);
    let (mut builder, mut needs_root) = (PdfaBuilder::new(alphabet.clone()), false);
    if is_kept(tree.entries[START].extension) {
        builder.set_initial(states[tree.entries[START].extension]);
    }
    for context in order {
        if context == ROOT && !needs_root {
            break;
        }
        let edges = entries[context.index()].iter().filter_map(|&id| {
            let symbol = tree.entries[id].outcome.symbol()?;
            Some(Edge { symbol, target: targets[id], probability: rows.probabilities[id] })
        });
        let (parent, weight) = (tree.contexts[context].parent, rows.backoffs[context]);
        let backs_off = weight > 0.0 && edges.clone().count() < alphabet.len();
        needs_root |= backs_off && parent == ROOT;
        let backoff = backs_off.then(|| Backoff { weight, target: states[parent] });
        builder.add_state(stops[context].unwrap_or(0.0), edges, backoff);
    }
    builder.build().expect("each context's probabilities sum to 1")
}
