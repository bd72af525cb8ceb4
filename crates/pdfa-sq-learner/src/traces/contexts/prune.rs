//! Choosing the contexts that pay for a state.

use super::{Context, ContextId, ContextTree, ROOT, Rows, SKELETON};
use crate::traces::constants::*;

/// Says which contexts to keep.
///
/// The skeleton stays. Deeper contexts go, least useful first, until together they gain enough
/// to be missed. A large model loses more, and so does one with over `room` of them. A context is
/// as useful as any that backs off to it or is reached through it.
pub fn prune(tree: &ContextTree, rows: &Rows, room: usize) -> Vec<bool> {
    let deep = tree.levels[SKELETON].contexts.end..tree.contexts.len();
    let gains = gains(tree, rows);
    let mut worth = gains.clone();
    for id in deep.clone().rev() {
        let Context { parent, predecessor, .. } = tree.contexts[id];
        for needed in [parent, predecessor].into_iter().filter(|&id| id != ContextId::NONE) {
            worth[needed] = worth[needed].max(worth[id]);
        }
    }
    let in_proportion = (LARGE_MODEL_SHARE * tree.contexts[ROOT].weight) as usize;
    let large = in_proportion.clamp(LARGE_MODEL.0, LARGE_MODEL.1);
    let are_needed = gains.iter().sum::<f64>() > NEEDED_CONTEXTS.0;
    let mut allowance = if are_needed { NEEDED_CONTEXTS.1 } else { CHANCE_NATS };
    // Of equals the deeper comes first, so no context goes before one that needs it.
    let mut order: Vec<usize> = deep.rev().collect();
    order.sort_by(|&a, &b| worth[a].total_cmp(&worth[b]));
    let mut kept = vec![true; worth.len()];
    for (dropped, &id) in order.iter().enumerate() {
        allowance -= gains[id];
        let pays = worth.len() - dropped <= large || worth[id] >= LARGE_MODEL_PRICE;
        if allowance < 0.0 && pays && order.len() - dropped <= room {
            break;
        }
        kept[id] = false;
    }
    kept
}

/// For each context below the skeleton, the nats that it expects to gain over its parent on as
/// much new data: its expected visits, times its KL divergence from the parent.
fn gains(tree: &ContextTree, rows: &Rows) -> Vec<f64> {
    let Rows { probabilities, backoffs, discounts } = rows;
    let mut gains = vec![0.0; tree.contexts.len()];
    // The parent's probability of the outcomes that each context has not seen.
    let mut unseen = vec![1.0; tree.contexts.len()];
    for (level, discount) in tree.levels[1..].iter().zip(discounts).skip(SKELETON) {
        for id in level.entries.clone() {
            let entry = tree.entries[id];
            let (here, in_parent) = (probabilities[id], probabilities[entry.parent]);
            gains[entry.context] += here * (here / in_parent).ln();
            unseen[entry.context] -= in_parent;
        }
        for id in level.contexts.clone() {
            let divergence = gains[id] + unseen[id] * backoffs[id] * backoffs[id].ln();
            // A context is an entry of the level above, so that level's discount applies.
            gains[id] = (tree.contexts[id].weight - discount) * divergence.max(0.0);
        }
    }
    gains
}
