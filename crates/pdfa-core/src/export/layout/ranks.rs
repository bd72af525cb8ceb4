//! Which node goes in which layer.

use super::Wire;

/// A wire with less than this share of its target's weight does not push the target down.
const SAY: f64 = 0.1;

/// Each node's layer. The wires of the tree point down. So do the others, heaviest first, unless
/// they are light or would close a cycle.
pub fn ranks(count: usize, wires: &[Wire]) -> Vec<usize> {
    let mut inflow = vec![0.0; count];
    wires.iter().for_each(|wire| inflow[wire.target] += wire.weight);
    let mut wires = wires.to_vec();
    wires.sort_by(|a, b| b.in_tree.cmp(&a.in_tree).then(b.weight.total_cmp(&a.weight)));
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); count];
    let mut parents = vec![0; count];
    for wire in wires {
        let matters = wire.weight >= SAY * inflow[wire.target];
        if wire.in_tree || (matters && !reaches(&children, wire.target, wire.source)) {
            children[wire.source].push(wire.target);
            parents[wire.target] += 1;
        }
    }
    let (mut ranks, mut ready) = (vec![0; count], vec![0]);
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
