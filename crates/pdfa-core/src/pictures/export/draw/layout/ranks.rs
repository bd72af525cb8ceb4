//! Which node goes in which layer.

use super::Wire;

/// A wire with less than this share of its target's weight does not push the target down.
const LIGHT: f64 = 0.1;
/// At most this many level wires are turned down, as each may make the drawing taller.
const LEVEL_WIRES: usize = 4;

/// Each node's layer. The wires of the tree point down. So do the others, heaviest first, unless
/// they would close a cycle. A light one may point up, but a level one is hard to read.
pub fn ranks(count: usize, wires: &[Wire]) -> Vec<usize> {
    let mut inflow = vec![0.0; count];
    wires.iter().for_each(|wire| inflow[wire.target] += wire.weight);
    let mut wires = wires.to_vec();
    wires.sort_by(|a, b| b.in_tree.cmp(&a.in_tree).then(b.weight.total_cmp(&a.weight)));
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); count];
    wires.retain(|wire| {
        let matters = wire.weight >= LIGHT * inflow[wire.target];
        let is_down = wire.in_tree || (matters && !reaches(&children, wire.target, wire.source));
        children[wire.source].extend(is_down.then_some(wire.target));
        !is_down
    });
    // Neither end of a level wire reaches the other, so turning it down closes no cycle.
    for _ in 0..LEVEL_WIRES {
        let ranks = depths(&children);
        match wires.iter().find(|wire| ranks[wire.source] == ranks[wire.target]) {
            Some(wire) => children[wire.source].push(wire.target),
            None => break,
        }
    }
    depths(&children)
}

/// The length of the longest path from node 0 to each node.
fn depths(children: &[Vec<usize>]) -> Vec<usize> {
    let mut parents = vec![0; children.len()];
    children.iter().flatten().for_each(|&child| parents[child] += 1);
    let (mut ranks, mut ready) = (vec![0; children.len()], vec![0]);
    while let Some(node) = ready.pop() {
        for &child in &children[node] {
            ranks[child] = ranks[child].max(ranks[node] + 1);
            parents[child] -= 1;
            if parents[child] == 0 {
                ready.push(child);
            }
        }
    }
    ranks
}

fn reaches(children: &[Vec<usize>], from: usize, to: usize) -> bool {
    let mut seen = vec![false; children.len()];
    let mut open = vec![from];
    while let Some(node) = open.pop() {
        if !std::mem::replace(&mut seen[node], true) {
            open.extend(&children[node]);
        }
    }
    seen[to]
}
