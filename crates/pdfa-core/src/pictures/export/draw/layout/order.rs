//! The order within each row, for few crossings.

use rand::seq::SliceRandom;

use super::{Grid, Slot};
use crate::seeded;

/// Slots times tries: a small graph is tried from many starts, and a large one from few.
const EFFORT: usize = 8_000;
const MOST_TRIES: usize = 40;
const SWEEPS: usize = 8;

/// An order of every row, and each slot's place in its row.
struct Order<'a> {
    slots: &'a [Slot],
    rows: Vec<Vec<usize>>,
    places: Vec<usize>,
}

pub fn untangle(grid: &mut Grid) {
    let random = &mut seeded(0);
    let places = vec![0; grid.slots.len()];
    let mut order = Order { slots: &grid.slots, rows: grid.rows.clone(), places };
    let mut fewest = f64::INFINITY;
    for _ in 0..(EFFORT / grid.slots.len()).clamp(1, MOST_TRIES) {
        let count = order.rows.len();
        (0..count).for_each(|row| order.number(row));
        for sweep in 0..SWEEPS {
            if sweep % 2 == 0 {
                (1..count).for_each(|row| order.sort(row, |slot| &slot.above));
            } else {
                (0..count).rev().for_each(|row| order.sort(row, |slot| &slot.below));
            }
            (0..count).chain((0..count).rev()).for_each(|row| order.swap_neighbours(row));
            let crossings = order.crossings();
            if crossings < fewest {
                fewest = crossings;
                grid.rows.clone_from(&order.rows);
            }
        }
        if fewest == 0.0 {
            break;
        }
        order.rows.iter_mut().for_each(|row| row.shuffle(random));
    }
}

impl Order<'_> {
    fn number(&mut self, row: usize) {
        for (place, &slot) in self.rows[row].iter().enumerate() {
            self.places[slot] = place;
        }
    }

    /// Sorts a row by the mean place of each slot's neighbours. A slot with none stays where it is.
    fn sort(&mut self, row: usize, neighbours: fn(&Slot) -> &[(usize, f64)]) {
        let is_joined = |slot: usize| !neighbours(&self.slots[slot]).is_empty();
        let mean = |slot: usize| {
            let joins = neighbours(&self.slots[slot]).iter();
            let moment = joins.clone().map(|&(other, weight)| weight * self.places[other] as f64);
            moment.sum::<f64>() / joins.map(|join| join.1).sum::<f64>()
        };
        let joined = self.rows[row].iter().copied().filter(|&slot| is_joined(slot));
        // Rounding lets equal means tie, and tied slots keep their order.
        let mut sorted: Vec<_> = joined.map(|slot| ((1e6 * mean(slot)).round(), slot)).collect();
        sorted.sort_by(|a, b| a.0.total_cmp(&b.0));
        let free = self.rows[row].iter_mut().filter(|slot| is_joined(**slot));
        free.zip(sorted).for_each(|(slot, sorted)| *slot = sorted.1);
        self.number(row);
    }

    /// Swaps neighbours wherever that saves crossings, once from each end.
    fn swap_neighbours(&mut self, row: usize) {
        let gaps = 1..self.rows[row].len();
        for at in gaps.clone().chain(gaps.rev()) {
            let (left, right) = (self.rows[row][at - 1], self.rows[row][at]);
            if self.crossings_of(right, left) < self.crossings_of(left, right) {
                self.rows[row].swap(at - 1, at);
                self.places.swap(left, right);
            }
        }
    }

    /// The weight of the crossings among the edges of two slots, if they stand in this order.
    fn crossings_of(&self, left: usize, right: usize) -> f64 {
        let (left, right) = (&self.slots[left], &self.slots[right]);
        let mut total = 0.0;
        for (lefts, rights) in [(&left.above, &right.above), (&left.below, &right.below)] {
            for &(a, a_weight) in lefts {
                let crossed = rights.iter().filter(|&&(b, _)| self.places[b] < self.places[a]);
                total += crossed.map(|&(_, b_weight)| cost(a_weight) * cost(b_weight)).sum::<f64>();
            }
        }
        total
    }

    fn crossings(&self) -> f64 {
        let mut total = 0.0;
        for rows in self.rows.windows(2) {
            // The weight of the edges so far that end at each place of the lower row.
            let mut ends = vec![0.0; rows[1].len()];
            for &slot in &rows[0] {
                let joins = self.slots[slot].below.iter();
                let joins = joins.map(|&(other, weight)| (self.places[other], cost(weight)));
                for (place, cost) in joins.clone() {
                    total += cost * ends[place + 1..].iter().sum::<f64>();
                }
                joins.for_each(|(place, cost)| ends[place] += cost);
            }
        }
        total
    }
}

/// Even the lightest edges should cross as little as they can.
fn cost(weight: f64) -> f64 {
    0.3 + weight
}
