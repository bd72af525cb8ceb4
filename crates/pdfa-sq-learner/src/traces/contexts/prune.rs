//! Choosing the contexts that pay for a state.

use super::{Context, ContextTree, SKELETON};
use crate::traces::constants::contexts::{LARGE_MODEL, LARGE_MODEL_PRICE, PRUNED_NATS};
use crate::traces::tables::ContextId;

/// Says which contexts to keep, given the nats that each expects to gain over its parent.
///
/// The skeleton stays. Deeper contexts go, least useful first, until together they gain enough
/// to be missed. A large model loses more, and so does one with over `room` of them. A context is
/// as useful as any that backs off to it or is reached through it.
pub(in crate::traces) fn prune(tree: &ContextTree, gains: &[f64], room: usize) -> Vec<bool> {
    let deep = tree.levels[SKELETON].contexts.end..tree.contexts.len();
    let mut worth = gains.to_vec();
    for id in deep.clone().rev() {
        let Context { parent, predecessor, .. } = tree.contexts[id];
        for needed in [parent, predecessor].into_iter().filter(|&id| id != ContextId::NONE) {
            worth[needed] = worth[needed].max(worth[id]);
        }
    }
    let mut allowance = PRUNED_NATS;
    // Of equals the deeper comes first, so no context goes before one that needs it.
    let mut order: Vec<usize> = deep.rev().collect();
    order.sort_by(|&a, &b| worth[a].total_cmp(&worth[b]));
    let mut kept = vec![true; worth.len()];
    for (dropped, &id) in order.iter().enumerate() {
        allowance -= gains[id];

        let pays = worth.len() - dropped <= LARGE_MODEL || worth[id] >= LARGE_MODEL_PRICE;
        if allowance < 0.0 && pays && order.len() - dropped <= room {
            break;
        }
        kept[id] = false;
    }
    kept
}
