//! The steps where the mask distorts the model most, which an audit lists as its [`Bend`]s.

use std::cmp::Reverse;

use pdfa_core::Outcome;
use pdfa_core::escape::{STOP, name_of_bytes};
use pdfa_core::internal::Priority;

use super::evidence::{Evidence, Share};
use crate::audit::results::{Bend, Probability};
use crate::audit::search::Kind;

const MAX_BENDS: usize = 5;
/// The least probability that a step must surely gain from the mask to be listed.
const LEAST_GAIN: f64 = 0.02;
/// Failing that, the least probability that the mask must remove at it.
const LEAST_REMOVED: f64 = 0.25;

/// First the steps that surely gain most from the mask, then those where it removes most: at the
/// start, and anywhere if the conditioned side is too open to tell what gains.
pub(super) fn find(evidence: &Evidence<'_>) -> Vec<Bend> {
    let (tree, nodes) = (evidence.tree, &evidence.tree.nodes);
    if tree.model.is_free() {
        return Vec::new();
    }
    // The leaves below each node, and those whose way on from it is unknown.
    let (mut below, mut loose) =
        (vec![Share::default(); nodes.len()], vec![Share::default(); nodes.len()]);
    for leaf in &tree.leaves {
        below[leaf.node] += Share::of(tree, leaf);
        if matches!(leaf.kind, Kind::Unknown) {
            loose[leaf.node] += Share::of(tree, leaf);
        }
    }
    for (index, node) in nodes.iter().enumerate().skip(1).rev() {
        let share = below[index];
        below[node.parent] += share;
    }
    // What may yet pass through each node, from unknown leaves above it.
    let mut above = vec![Share::default(); nodes.len()];
    for (index, node) in nodes.iter().enumerate().skip(1) {
        above[index] = above[node.parent];
        above[index] += loose[node.parent];
    }

    let is_open = evidence.total.open > 0.05 * evidence.total.unmasked();
    let is_complete = |index: usize| tree.patterns.implied(nodes[index].position).is_complete;
    let rank = |index: usize| {
        let (node, parent) = (&nodes[index], nodes[index].parent);
        let step = below[index].bounds(&loose[parent], &below[parent]).conditioned;
        let gain = node.mass.constrained - nodes[parent].mass.constrained * step.high;
        let removed = node.mass.constrained * (1.0 - node.kept[1]);
        match () {
            // How a settled text is split into symbols makes no difference.
            () if index > 0 && is_complete(parent) => None,
            () if index > 0 && gain >= LEAST_GAIN => Some((2, Priority(gain))),
            () if removed < LEAST_REMOVED => None,
            () if index == 0 => Some((if is_open { 3 } else { 1 }, Priority(removed))),
            () => is_open.then_some((1, Priority(-node.mass.constrained * node.kept[1].ln()))),
        }
    };
    let mut ranked: Vec<_> =
        (0..nodes.len()).filter_map(|at| Some((Reverse(rank(at)?), at))).collect();
    ranked.sort_unstable();

    let name = |outcome| match outcome {
        Outcome::Stop => STOP.to_owned(),
        Outcome::Symbol(symbol) => tree.model.alphabet().name(symbol).to_owned(),
    };
    let describe = |&(_, index): &(_, usize)| {
        let node = &nodes[index];
        let last = tree.model.cache.trie().split_last(node.prefix);
        let whole = || tree.beginning(node.prefix, node.position);
        Bend {
            after: name_of_bytes(&tree.model.text(nodes[node.parent].prefix)),
            symbol: last.map(|step| name(Outcome::Symbol(step.1))),
            sides: below[index].bounds(&above[index], &evidence.total),
            kept: Probability::new(node.kept[0], node.kept[1], f64::NAN),
            wanted: node.wanted.map(name),
            forced: is_complete(index).then(|| name_of_bytes(&whole())),
        }
    };
    let mut bends: Vec<Bend> = Vec::new();
    for entry in &ranked {
        // The start is always worth a line, since a missing space or template shows there.
        if bends.len() < MAX_BENDS || entry.1 == 0 {
            let bend = describe(entry);
            let is_new =
                bends.iter().all(|old| old.after != bend.after || old.symbol != bend.symbol);
            bends.extend(is_new.then_some(bend));
        }
    }
    bends
}
