//! Coordinates for the slots, whose order is settled.

use super::{Grid, Point, Room, Slot};

/// The least space between two things in a row, and between two lines.
const GAP: f64 = 18.0;
const LINE_GAP: f64 = 11.0;
/// The least and the most space between two rows.
const ROW_GAP: (f64, f64) = (14.0, 60.0);
/// Slots times rounds.
const EFFORT: usize = 300_000;
/// The farthest that a slot is pulled in one round.
const STRIDE: f64 = 40.0;
const EASINGS: usize = 8;

/// The centre of each slot, and the size of the whole.
pub fn centres(grid: &Grid) -> (Vec<Point>, Point) {
    let mut xs = across(grid);
    let (ys, bottom) = down(grid, &xs);
    ease(grid, &mut xs, &ys);
    let placed = || grid.slots.iter().zip(&xs);
    let left = placed().map(|(slot, x)| x - slot.room.left).fold(f64::INFINITY, f64::min);
    let right = placed().map(|(slot, x)| x + slot.room.right).fold(left, f64::max);
    let centres = placed().map(|(slot, x)| Point { x: x - left, y: ys[slot.row] }).collect();
    (centres, Point { x: right - left, y: bottom })
}

/// The middle of each row, and the bottom of the last.
fn down(grid: &Grid, xs: &[f64]) -> (Vec<f64>, f64) {
    let (mut ys, mut bottom) = (Vec::new(), 0.0);
    for row in &grid.rows {
        let (mut height, mut reach) = (0.0, 0.0);
        for &slot in row {
            height = grid.slots[slot].room.height.max(height);
            for &(other, _) in &grid.slots[slot].above {
                reach = (xs[other] - xs[slot]).abs().max(reach);
            }
        }
        // Edges that run far sideways need more room, or they would lie flat.
        let gap = if ys.is_empty() { 0.0 } else { (0.16 * reach).clamp(ROW_GAP.0, ROW_GAP.1) };
        ys.push(bottom + gap + height / 2.0);
        bottom += gap + height;
    }
    (ys, bottom)
}

/// Minimises the weighted sum of the edges' sideways runs, which makes heavy paths vertical.
///
/// This is Chambolle and Pock's primal-dual method: each edge builds up a tension, from -1 to 1,
/// while it slants, and each row then moves as the tensions pull it.
fn across(grid: &Grid) -> Vec<f64> {
    let mut joins = Vec::new();
    let mut masses = vec![f64::MIN_POSITIVE; grid.slots.len()];
    for (upper, slot) in grid.slots.iter().enumerate() {
        for &(lower, weight) in &slot.below {
            // A bend in the middle of a long edge looks worse than one at its ends.
            let lines = [slot, &grid.slots[lower]].iter().filter(|end| is_line(end.room)).count();
            // Edges fan out above their labels, and run straight below them.
            let below_label = if slot.row % 2 == 1 { 1.2 } else { 1.0 };
            let weight = weight * below_label * (1.0 + 0.5 * lines as f64);
            masses[upper] += weight;
            masses[lower] += weight;
            joins.push((upper, lower, weight, 0.0f64));
        }
    }
    let mut xs = vec![0.0; masses.len()];
    let mut ahead = xs.clone();
    let rounds = (EFFORT / xs.len()).clamp(100, 1_500);
    for round in 0..rounds {
        let mut pulls = vec![0.0; xs.len()];
        for (upper, lower, weight, tension) in &mut joins {
            let slant = (ahead[*lower] - ahead[*upper]) / (2.0 * STRIDE);
            // In the second half, steep edges pull harder, so that one bend takes the place of several.
            let most = if 2 * round < rounds { 1.0 } else { 0.5 + 0.5 / (1.0 + slant.abs()) };
            *tension = (*tension + slant).clamp(-most, most);
            pulls[*upper] += *weight * *tension;
            pulls[*lower] -= *weight * *tension;
        }
        for row in &grid.rows {
            let wish =
                |&slot: &usize| (xs[slot] + STRIDE * pulls[slot] / masses[slot], masses[slot]);
            let wishes: Vec<_> = row.iter().map(wish).collect();
            for (&slot, x) in row.iter().zip(spread(&wishes, |at| distance(grid, row, at))) {
                ahead[slot] = 2.0 * x - xs[slot];
                xs[slot] = x;
            }
        }
    }
    xs
}

fn is_line(room: Room) -> bool {
    room.height == 0.0
}

/// The least distance between the centre of a row's slot and that of the one before it.
fn distance(grid: &Grid, row: &[usize], at: usize) -> f64 {
    let (left, right) = (grid.slots[row[at - 1]].room, grid.slots[row[at]].room);
    let gap = match (is_line(left), is_line(right)) {
        (true, true) => LINE_GAP,
        (false, false) => GAP,
        // A line may slant, and must still clear the corners of its neighbour.
        _ => GAP + 0.25 * (left.height + right.height).min(100.0),
    };
    left.right + right.left + gap
}

/// Rounds off the corners of long edges, where there is room. Nodes and labels stay.
fn ease(grid: &Grid, xs: &mut [f64], ys: &[f64]) {
    for _ in 0..EASINGS {
        let old = xs.to_vec();
        let wish = |&index: &usize| {
            let Slot { row, room, ref above, ref below } = grid.slots[index];
            if !is_line(room) {
                return (old[index], 1e6);
            }
            let share = (ys[row] - ys[row - 1]) / (ys[row + 1] - ys[row - 1]);
            let straight = old[above[0].0] * (1.0 - share) + old[below[0].0] * share;
            ((old[index] + straight) / 2.0, 1.0)
        };
        for row in &grid.rows {
            let wishes: Vec<_> = row.iter().map(wish).collect();
            let eased = spread(&wishes, |at| distance(grid, row, at));
            row.iter().zip(eased).for_each(|(&slot, x)| xs[slot] = x);
        }
    }
}

/// The positions nearest to some weighted wishes, in least squares, that keep their order with
/// at least `gap(i)` before the i-th. Neighbours that are too close are pooled into one block.
pub fn spread(wishes: &[(f64, f64)], gap: impl Fn(usize) -> f64) -> Vec<f64> {
    struct Block {
        start: usize,
        shift: f64,
        weight: f64,
    }
    let mut positions = Vec::with_capacity(wishes.len());
    let mut blocks: Vec<Block> = Vec::new();
    for (start, &(wish, weight)) in wishes.iter().enumerate() {
        let packed = positions.last().map_or(0.0, |last| last + gap(start));
        positions.push(packed);
        let mut block = Block { start, shift: wish - packed, weight };
        while let Some(last) = blocks.pop_if(|last| last.shift > block.shift) {
            let weight = last.weight + block.weight;
            let shift = (last.shift * last.weight + block.shift * block.weight) / weight;
            block = Block { start: last.start, shift, weight };
        }
        blocks.push(block);
    }
    let mut end = positions.len();
    for block in blocks.iter().rev() {
        positions[block.start..end].iter_mut().for_each(|position| *position += block.shift);
        end = block.start;
    }
    positions
}
