//! Iteration, for the systems that elimination would fill in.
//!
//! Gauss-Seidel sweeps settle each unknown against its neighbours. They cannot move mass through
//! a bottleneck, so unknowns are also gathered into groups along the heaviest flows, and a smaller
//! system scales each group. Extrapolation removes the slow errors that remain.

use super::eliminate::{SMALL, solve_dense};
use super::system::{Arc, System};
use crate::internal::Groups;
use crate::job::checkpoint;

/// The relative change in a cycle at which every unknown counts as settled.
const SETTLED: f64 = 1e-13;
/// The same with groups, whose long sums round more.
const SETTLED_IN_GROUPS: f64 = 1e-12;
/// A walk that takes fewer steps than this has no bottleneck that sweeps would fail to notice.
const SHORT_WALK: f64 = 1e4;
/// Unknowns stay above this, so that they can be scaled.
const FLOOR: f64 = 1e-250;
/// Unknowns below this need not settle.
const NEGLIGIBLE: f64 = 1e-100;
/// The cycles between extrapolations.
const WINDOW: usize = 10;

/// The solution, if it settles within about this many cycles.
pub(super) fn iterate(system: &System, cycles: usize) -> Option<Vec<f64>> {
    let mut x = vec![1.0; system.len()];
    let settled = (0..8).any(|_| {
        window(&mut x, SETTLED, |x| {
            sweep(system, x);
            balance(system, x);
        })
    });
    if settled && dot(&x, &system.totals) <= SHORT_WALK * system.inflow.iter().sum::<f64>() {
        return Some(x);
    }
    let mut levels = Vec::new();
    for round in 1..=cycles / WINDOW {
        // Better values give better groups.
        if round.is_power_of_two() {
            levels = hierarchy(system, &x);
        }
        if window(&mut x, SETTLED_IN_GROUPS, |x| cycle(system, &mut levels, x)) {
            return Some(x);
        }
    }
    None
}

fn dot(a: &[f64], b: &[f64]) -> f64 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}

fn sweep(system: &System, x: &mut [f64]) {
    checkpoint();
    for target in 0..system.len() {
        let fed: f64 = system.arcs_into(target).map(|(source, rate)| x[source] * rate).sum();
        x[target] = ((system.inflow[target] + fed) / system.totals[target]).max(FLOOR);
    }
}

/// Scales everything so that as much exits as flows in.
fn balance(system: &System, x: &mut [f64]) {
    let scale = system.inflow.iter().sum::<f64>() / dot(x, &system.exits);
    if scale.is_normal() {
        x.iter_mut().for_each(|value| *value *= scale);
    }
}

/// Improves `x` a few times, and tells whether it settled. If not, `x` becomes the mixture of
/// those iterates whose relative changes cancel best (reduced rank extrapolation).
fn window(x: &mut [f64], settled: f64, mut improve: impl FnMut(&mut [f64])) -> bool {
    let mut iterates = vec![x.to_vec()];
    for step in 0..WINDOW {
        improve(x);
        let still = |(new, old): (&f64, &f64)| (new - old).abs() <= settled * (new + NEGLIGIBLE);
        if x.iter().zip(&iterates[step]).all(still) {
            return true;
        }
        iterates.push(x.to_vec());
    }
    let change = |step: usize| -> Vec<f64> {
        let ends = iterates[step + 1].iter().zip(&iterates[step]);
        ends.zip(&*x).map(|((new, old), scale)| (new - old) / (scale + NEGLIGIBLE)).collect()
    };
    // Least squares by Gram-Schmidt. A direction is a change of the residual, with the weights on
    // the iterates that bring it about.
    let last = change(WINDOW - 1);
    let mut directions: Vec<(Vec<f64>, [f64; WINDOW])> = Vec::new();
    let mut mixture = [0.0; WINDOW];
    let subtract = |from: &mut [f64], factor: f64, vector: &[f64]| {
        from.iter_mut().zip(vector).for_each(|(from, value)| *from -= factor * value);
    };
    for step in (0..WINDOW - 1).rev() {
        let (mut direction, mut weights) = (change(step), [0.0; WINDOW]);
        subtract(&mut direction, 1.0, &last);
        weights[step] = 1.0;
        let before = dot(&direction, &direction).sqrt();
        for (earlier, earlier_weights) in &directions {
            let overlap = dot(&direction, earlier);
            subtract(&mut direction, overlap, earlier);
            subtract(&mut weights, overlap, earlier_weights);
        }
        let length = dot(&direction, &direction).sqrt();
        if length.is_normal() && length > 1e-8 * before {
            direction.iter_mut().chain(&mut weights).for_each(|value| *value /= length);
            subtract(&mut mixture, dot(&last, &direction), &weights);
            directions.push((direction, weights));
        }
    }
    for (unknown, value) in x.iter_mut().enumerate() {
        let shifts =
            iterates[1..].iter().zip(mixture).map(|(x, weight)| weight * (x[unknown] - *value));
        *value = (*value + shifts.sum::<f64>()).max(*value / 4.0);
    }
    false
}

/// A grouping of a system's unknowns, and the system of the groups' scale factors.
struct Level {
    groups: Vec<u32>,
    /// For each arc of the finer system, the arc that it adds to, unless it stays in its group.
    slots: Vec<Option<u32>>,
    coarse: System,
}

fn hierarchy(system: &System, x: &[f64]) -> Vec<Level> {
    let mut levels = vec![Level::new(system, x)];
    while let Some(Level { coarse, .. }) = levels.last().filter(|level| level.coarse.len() > SMALL)
    {
        levels.push(Level::new(coarse, &vec![1.0; coarse.len()]));
    }
    levels
}

/// Sweeps, scales the groups, and sweeps again.
fn cycle(system: &System, levels: &mut [Level], x: &mut [f64]) {
    let Some((level, deeper)) = levels.split_first_mut() else {
        return x.copy_from_slice(&solve_dense(system));
    };
    sweep(system, x);
    level.gather(system, x);
    let mut scales = vec![1.0; level.coarse.len()];
    let cheap = !deeper.is_empty() && 5 * level.coarse.arc_count() <= 2 * system.arc_count();
    for _ in 0..if cheap { 2 } else { 1 } {
        cycle(&level.coarse, deeper, &mut scales);
    }
    x.iter_mut().zip(&level.groups).for_each(|(value, &group)| *value *= scales[group as usize]);
    sweep(system, x);
}

impl Level {
    fn new(system: &System, x: &[f64]) -> Self {
        let (groups, count) = group_by_heaviest_flow(system, x);
        let by_group = Groups::new(count, groups.iter().map(|&group| group as usize).zip(0..));
        let mut slots = vec![None; system.arc_count()];
        let mut arcs: Vec<Arc> = Vec::new();
        // The latest arc out of each group. Arcs are made in the order of their targets.
        let mut latest: Vec<Option<u32>> = vec![None; count];
        for &unknown in by_group.items() {
            for (at, (source, _)) in system.into.range(unknown).zip(system.arcs_into(unknown)) {
                let (source, target) = (groups[source], groups[unknown]);
                if source != target {
                    let slot = &mut latest[source as usize];
                    if slot.is_none_or(|slot| arcs[slot as usize].target != target) {
                        *slot = Some(arcs.len() as u32);
                        arcs.push(Arc { source, target, rate: 0.0 });
                    }
                    slots[at] = *slot;
                }
            }
        }
        let coarse = System::new(vec![0.0; count], vec![0.0; count], arcs.iter().copied());
        let mut level = Self { groups, slots, coarse };
        level.gather(system, x);
        level
    }

    /// Sets the coarse system's rates to the flows between groups.
    fn gather(&mut self, system: &System, x: &[f64]) {
        let coarse = &mut self.coarse;
        coarse.inflow.fill(0.0);
        coarse.exits.fill(0.0);
        for (unknown, &group) in self.groups.iter().enumerate() {
            coarse.inflow[group as usize] += system.inflow[unknown];
            coarse.exits[group as usize] += x[unknown] * system.exits[unknown];
        }
        let feeds = coarse.into.items_mut();
        feeds.iter_mut().for_each(|feed| feed.rate = 0.0);
        for (slot, feed) in self.slots.iter().zip(system.into.items()) {
            if let Some(slot) = slot {
                feeds[*slot as usize].rate += x[feed.source as usize] * feed.rate;
            }
        }
        coarse.add_up_totals();
        coarse.totals.iter_mut().for_each(|total| *total = total.max(f64::MIN_POSITIVE));
    }
}

/// Joins each unknown to the neighbour with which it has the heaviest flow, so that no group
/// spans a bottleneck. Gives each unknown's group, and the number of groups, which is at most half.
fn group_by_heaviest_flow(system: &System, x: &[f64]) -> (Vec<u32>, usize) {
    let mut heaviest = vec![(-1.0, 0); system.len()];
    system.arcs().for_each(|arc| {
        let flow = x[arc.source as usize] * arc.rate;
        for (one, other) in [(arc.source, arc.target), (arc.target, arc.source)] {
            if flow > heaviest[one as usize].0 {
                heaviest[one as usize] = (flow, other as usize);
            }
        }
    });
    let mut groups: Vec<Option<u32>> = vec![None; system.len()];
    let (mut count, mut path) = (0, Vec::new());
    for start in 0..system.len() {
        // The path opens a new group, unless it runs into an older one.
        let mut unknown = start;
        let group = loop {
            if let Some(group) = groups[unknown] {
                break group;
            }
            groups[unknown] = Some(count);
            path.push(unknown);
            unknown = heaviest[unknown].1;
        };
        path.drain(..).for_each(|member| groups[member] = Some(group));
        count += u32::from(group == count);
    }
    (groups.into_iter().flatten().collect(), count as usize)
}
