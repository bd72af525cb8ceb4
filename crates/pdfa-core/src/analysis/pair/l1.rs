//! Bounds on the L1 distance.
//!
//! Prefixes that reach a node with the masses (a, b) add f(a, b) = Σ |a A(x) − b B(x)| to the
//! distance. The Hellinger distance from the node, which one solve gives, bounds f on both sides.
//! To do better, masses are pushed on through the product, in cells by node and by ln(a/b). As f
//! is convex and homogeneous, pooling the masses in a cell can only lower the sum, and splitting
//! them between the cell's two edges can only raise it. Both err by the square of a cell's width.

use hashbrown::HashMap;

use super::comparison::Comparison;
use super::product::START;
use crate::StateId;
use crate::analysis::{AnalysisError, Bounds};
use crate::job::checkpoint;

/// The relative error allowed for rounding, and for the linear solver.
const MARGIN: f64 = 1e-9;
/// A mass below this is not followed.
const TINY: f64 = 1e-40;

/// When to stop tightening bounds.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Effort {
    /// Stop when the bounds are this close.
    pub width: f64,
    /// Stop after following about this many edges. With 0, the bounds come from the Hellinger distance alone.
    pub steps: u64,
}

impl Default for Effort {
    fn default() -> Self {
        Self { width: 1e-6, steps: 10_000_000 }
    }
}

impl Comparison {
    /// Bounds on the L1 distance, which is from 0 to 2. They hold, up to rounding, at any effort.
    pub fn l1(&self, effort: Effort) -> Result<Bounds, AnalysisError> {
        let hellinger = &hellinger(self)?;
        let mut best = cell_bounds([1.0, 1.0], hellinger[START.index()]);
        let (mut spacing, mut steps) = (best.upper / 8.0, effort.steps);
        let unfinished =
            |best: Bounds, steps| steps > 0 && best.width() > effort.width.max(MARGIN * best.upper);
        while unfinished(best, steps) {
            let mut fronts = [Rounding::Pool, Rounding::Split]
                .map(|rounding| Front::new(self, hellinger, rounding, spacing));
            let mut threshold = best.width();
            while unfinished(best, steps) {
                threshold /= 4.0;
                let allowance = steps.div_ceil(2);
                for front in &mut fronts {
                    steps = steps.saturating_sub(front.advance(threshold, allowance));
                }
                let [pooled, split] = fronts.each_ref().map(Front::bounds);
                best.lower = best.lower.max(pooled.lower);
                best.upper = best.upper.min(split.upper);
                // Once the cells' width is what keeps the bounds apart, start again with narrower ones.
                if pooled.width() + split.width() < (split.upper - pooled.lower) / 2.0 {
                    break;
                }
            }
            spacing /= 4.0;
        }
        let lower = best.lower.min(best.upper) * (1.0 - MARGIN);
        Ok(Bounds { lower, upper: (best.upper * (1.0 + MARGIN)).min(2.0) })
    }
}

/// The bounds that some traces give, each with bounds on its probability under both models. What
/// one model has more of there, the other has more of elsewhere; and the smaller part is shared.
pub(super) fn from_traces(traces: impl Iterator<Item = [Bounds; 2]>) -> Bounds {
    let (mut surplus, mut shared) = ([0.0f64; 2], 0.0);
    for [a, b] in traces {
        surplus[0] += (a.lower - b.upper).max(0.0);
        surplus[1] += (b.lower - a.upper).max(0.0);
        shared += a.lower.min(b.lower);
    }
    Bounds {
        lower: 2.0 * surplus[0].max(surplus[1]) * (1.0 - MARGIN),
        upper: f64::max(2.0 - 2.0 * shared * (1.0 - MARGIN), 0.0),
    }
}

/// The bounds that a KL divergence gives: the better of Pinsker's, and Bretagnolle and Huber's.
pub(super) fn from_kl(kl: f64) -> Bounds {
    let upper = (2.0 * kl).sqrt().min(2.0 * (-(-kl).exp_m1()).sqrt());
    Bounds { lower: 0.0, upper: upper * (1.0 + MARGIN) }
}

/// For each node, bounds on 1 − Σ √(A(x) B(x)) over what can follow it. They meet unless it leads
/// to a node that was not followed.
fn hellinger(pair: &Comparison) -> Result<Vec<Bounds>, AnalysisError> {
    let choices = &pair.choices;
    let mean = |[p, q]: [f64; 2]| p.sqrt() * q.sqrt();
    let mut losses = vec![0.0; choices.nodes().len()];
    for node in pair.followed_nodes() {
        let loss = |[p, q]: [f64; 2]| ((p - q) / (p.sqrt() + q.sqrt())).powi(2) / 2.0;
        losses[node.index()] = pair.differing(node).map(loss).sum();
    }
    if pair.is_complete() && losses.iter().all(|&loss| loss == 0.0) {
        return Ok(vec![Bounds::default(); losses.len()]);
    }
    let exit = |node: StateId| losses[node.index()] + mean(choices.stop(node));
    let lost = |node: StateId| losses[node.index()] / exit(node).max(f64::MIN_POSITIVE);
    let chain = pair.chain(exit, mean);
    let known = chain.absorption(lost)?;
    let unknown = if pair.is_complete() {
        vec![0.0; known.len()]
    } else {
        chain.absorption(|node| f64::from(!pair.followed[node.index()]))?
    };
    let bounds = |(lower, gap): (f64, f64)| Bounds { lower, upper: (lower + gap).min(1.0) };
    Ok(known.into_iter().zip(unknown).map(bounds).collect())
}

/// Le Cam's inequalities, for two measures with these masses.
fn cell_bounds([a, b]: [f64; 2], hellinger: Bounds) -> Bounds {
    let apart = (a.sqrt() - b.sqrt()).powi(2) + 2.0 * (a * b).sqrt() * hellinger.lower;
    let upper = ((a - b).powi(2) + 4.0 * a * b * hellinger.upper * (2.0 - hellinger.upper)).sqrt();
    Bounds { lower: apart.max((a - b).abs()), upper }
}

/// What becomes of masses whose ratio lies within a cell.
#[derive(Clone, Copy)]
enum Rounding {
    /// They are added up, which gives the lower bound.
    Pool,
    /// They are shared out between its two edges, which gives the upper bound.
    Split,
}

struct Cell {
    node: StateId,
    masses: [f64; 2],
}

/// The masses of the prefixes that have not been followed to their ends.
struct Front<'a> {
    pair: &'a Comparison,
    hellinger: &'a [Bounds],
    rounding: Rounding,
    /// A cell's width in ln(a/b).
    spacing: f64,
    places: HashMap<(StateId, i64), usize>,
    cells: Vec<Cell>,
    /// What the other prefixes add to the distance.
    settled: f64,
    /// How much more they may add, past the nodes that were not followed.
    unknown: f64,
}

impl<'a> Front<'a> {
    fn new(
        pair: &'a Comparison,
        hellinger: &'a [Bounds],
        rounding: Rounding,
        spacing: f64,
    ) -> Self {
        let (places, cells, settled, unknown) = Default::default();
        let mut front =
            Self { pair, hellinger, rounding, spacing, places, cells, settled, unknown };
        front.deposit(START, 0, [1.0, 1.0]);
        front
    }

    fn cell_bounds(&self, cell: &Cell) -> Bounds {
        cell_bounds(cell.masses, self.hellinger[cell.node.index()])
    }

    fn bounds(&self) -> Bounds {
        let settled = Bounds { lower: self.settled, upper: self.settled + self.unknown };
        self.cells.iter().map(|cell| self.cell_bounds(cell)).fold(settled, |sum, cell| Bounds {
            lower: sum.lower + cell.lower,
            upper: sum.upper + cell.upper,
        })
    }

    /// Pushes on the cells whose bounds are wider than `threshold`, and gives the steps taken.
    fn advance(&mut self, threshold: f64, allowance: u64) -> u64 {
        // Looking at a cell costs a fraction of following an edge.
        const LOOKS_A_STEP: u64 = 8;
        let (mut steps, mut looks, mut pushed) = (1, 0, true);
        while std::mem::take(&mut pushed) {
            for place in 0..self.cells.len() {
                looks += 1;
                if steps + looks / LOOKS_A_STEP > allowance {
                    return allowance;
                }
                let cell = &self.cells[place];
                let [a, b] = cell.masses;
                if 2.0 * a.min(b) > threshold && self.cell_bounds(cell).width() > threshold {
                    steps += self.push(place);
                    pushed = true;
                }
            }
        }
        steps + looks / LOOKS_A_STEP
    }

    fn push(&mut self, place: usize) -> u64 {
        checkpoint();
        let node = self.cells[place].node;
        let [a, b] = std::mem::take(&mut self.cells[place].masses);
        let choices = &self.pair.choices;
        let [stop_a, stop_b] = choices.stop(node);
        self.settled += (a * stop_a - b * stop_b).abs();
        for branch in choices.branches(node) {
            self.arrive(branch.target, [a * branch.weights[0], b * branch.weights[1]]);
        }
        choices.branches(node).len() as u64
    }

    fn arrive(&mut self, node: StateId, [a, b]: [f64; 2]) {
        let followed = self.pair.followed[node.index()];
        if !followed || a.min(b) < TINY || self.hellinger[node.index()].upper == 0.0 {
            self.settled += (a - b).abs();
            self.unknown += if followed { 0.0 } else { 2.0 * a.min(b) };
            return;
        }
        let position = (a / b).ln() / self.spacing;
        let edge = position.floor();
        match self.rounding {
            Rounding::Pool => self.deposit(node, edge as i64, [a, b]),
            Rounding::Split => {
                let share = ((position - edge) * self.spacing).exp_m1() / self.spacing.exp_m1();
                let low_b = b * (1.0 - share);
                let low_a = (low_b * (edge * self.spacing).exp()).min(a);
                self.deposit(node, edge as i64, [low_a, low_b]);
                self.deposit(node, (edge + 1.0) as i64, [a - low_a, b - low_b]);
            }
        }
    }

    fn deposit(&mut self, node: StateId, index: i64, [a, b]: [f64; 2]) {
        let place = *self.places.entry((node, index)).or_insert_with(|| {
            self.cells.push(Cell { node, masses: [0.0; 2] });
            self.cells.len() - 1
        });
        let masses = &mut self.cells[place].masses;
        *masses = [masses[0] + a, masses[1] + b];
    }
}
