//! Which node goes in which layer.

use super::Wire;

/// A wire with less than this share of its target's weight does not push the target down.
const SAY: f64 = 0.1;

/// Each node's layer. A wire points down unless it is light, or closes a cycle of earlier ones.
pub fn ranks(count: usize, wires: &[Wire]) -> Vec<usize> {
    let mut inflow = vec![0.0; count];
    wires.iter().for_each(|wire| inflow[wire.target] += wire.weight);
    let mut children: Vec<Vec<usize>> = vec![Vec::new(); count];
    let mut ranks = vec![0; count];
    for wire in wires.iter().filter(|wire| wire.target != 0) {
        let is_first = ranks[wire.target] == 0;
        let matters = wire.weight >= SAY * inflow[wire.target];
        if is_first || (matters && !reaches(&children, wire.target, wire.source)) {
            children[wire.source].push(wire.target);
            let mut pushed = vec![(wire.target, ranks[wire.source] + 1)];
            while let Some((node, rank)) = pushed.pop() {
                if ranks[node] < rank {
                    ranks[node] = rank;
                    pushed.extend(children[node].iter().map(|&child| (child, rank + 1)));
                }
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
