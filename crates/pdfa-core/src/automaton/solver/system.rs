//! The balance equations of one component.

use crate::internal::Groups;

/// The rate at which one unknown feeds another.
#[derive(Clone, Copy)]
pub(super) struct Arc {
    pub source: u32,
    pub target: u32,
    pub rate: f64,
}

impl Arc {
    pub fn new(source: usize, target: usize, rate: f64) -> Self {
        Self { source: source as u32, target: target as u32, rate }
    }
}

/// An arc, without its target. It is packed, since a sweep is as fast as these can be read.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
pub(super) struct Feed {
    pub source: u32,
    pub rate: f64,
}

/// For each j, what leaves equals what comes: `x[j] * totals[j] = inflow[j] + Σ x[i] * rate(i, j)`.
///
/// A loop adds the same to both sides, so there are none. No method subtracts one rate from
/// another, which is why nearly closed components keep their precision.
pub(super) struct System {
    pub inflow: Vec<f64>,
    pub exits: Vec<f64>,
    /// Each unknown's exit plus the rates out of it.
    pub totals: Vec<f64>,
    /// The source and rate of each arc into an unknown.
    pub into: Groups<Feed>,
}

impl System {
    pub fn new(inflow: Vec<f64>, exits: Vec<f64>, arcs: impl Iterator<Item = Arc> + Clone) -> Self {
        let arcs = arcs.filter(|arc| arc.source != arc.target);
        let feeds =
            arcs.map(|Arc { source, target, rate }| (target as usize, Feed { source, rate }));
        let into = Groups::new(exits.len(), feeds);
        let mut system = Self { inflow, exits, totals: Vec::new(), into };
        system.add_up_totals();
        system
    }

    /// Brings `totals` in line with the exits and the rates.
    pub fn add_up_totals(&mut self) {
        self.totals.clone_from(&self.exits);
        self.into.items().iter().for_each(|feed| self.totals[feed.source as usize] += feed.rate);
    }

    pub fn arc_count(&self) -> usize {
        self.into.items().len()
    }

    pub fn len(&self) -> usize {
        self.exits.len()
    }

    /// The source and rate of each arc into an unknown.
    #[inline]
    pub fn arcs_into(&self, target: usize) -> impl Iterator<Item = (usize, f64)> + Clone {
        self.into[target].iter().map(|feed| (feed.source as usize, feed.rate))
    }

    /// Every arc, in the order of `into`.
    pub fn arcs(&self) -> impl Iterator<Item = Arc> + Clone {
        (0..self.len()).flat_map(|target| {
            self.arcs_into(target).map(move |(source, rate)| Arc::new(source, target, rate))
        })
    }
}
