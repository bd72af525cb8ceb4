//! From the tree's leaves to bounds, and from draws to estimates and intervals.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use hashbrown::HashMap;

use super::draws::{Draw, Draws, is_drawn_from};
use super::results::{Probability, Sides};
use super::step::Mass;
use super::tree::{Leaf, Tree};

/// The normal quantile for an interval that covers 95 times in 100.
const Z: f64 = 1.959_964;

/// The mass of some leaves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    pub constrained: f64,
    /// The raw mass that is known to end in valid texts.
    pub valid: f64,
    /// The raw mass of which any part may.
    pub open: f64,
}

impl Share {
    pub fn of(tree: &Tree<'_>, leaf: &Leaf) -> Self {
        let (constrained, raw) = (leaf.mass.constrained, leaf.mass.raw);
        let valid = if leaf.is_finished() || tree.stepper.is_free() { raw } else { 0.0 };
        Self { constrained, valid, open: raw - valid }
    }

    fn remove(&mut self, part: Self) {
        self.constrained = (self.constrained - part.constrained).max(0.0);
        self.valid = (self.valid - part.valid).max(0.0);
        self.open = (self.open - part.open).max(0.0);
    }

    pub fn raw(&self) -> f64 {
        self.valid + self.open
    }

    /// Bounds on the probability of a set of texts that holds these leaves, and may hold any part
    /// of the `undecided` ones, when all the leaves come to `total`.
    pub fn bounds(&self, undecided: &Self, total: &Self) -> Sides {
        // The conditioned side is least if the set gets none of the open mass and the other texts
        // get all that they can, and greatest the other way round.
        let others_most = (total.valid - self.valid).max(0.0) + (total.open - self.open).max(0.0);
        let others_least = (total.valid - self.valid - undecided.valid).max(0.0);
        let most = self.raw() + undecided.raw();
        let low = if self.valid > 0.0 { self.valid / (self.valid + others_most) } else { 0.0 };
        let high = if most > 0.0 { most / (most + others_least) } else { 0.0 };
        let sure = self.constrained.min(1.0);
        Sides {
            constrained: Probability::new(
                sure,
                (sure + undecided.constrained).min(1.0),
                sure + undecided.constrained * sure / (1.0 - undecided.constrained),
            ),
            conditioned: Probability::new(low, high, self.valid / (total.valid - undecided.valid)),
        }
    }
}

impl AddAssign for Share {
    fn add_assign(&mut self, other: Self) {
        self.constrained += other.constrained;
        self.valid += other.valid;
        self.open += other.open;
    }
}

/// An estimate, and the two ends of its interval.
#[derive(Clone, Copy)]
pub(super) struct Estimate {
    pub value: f64,
    pub interval: [f64; 2],
}

impl Estimate {
    /// The mean of draws from 0 to 1, of which `None` may be anything and is guessed to be `guess`.
    fn mean(draws: impl Iterator<Item = Option<f64>>, guess: f64) -> Option<Self> {
        let (mut count, mut unknown, mut sum, mut squares) = (0.0, 0.0, 0.0, 0.0);
        for draw in draws {
            let value = draw.unwrap_or(0.0);
            (count, unknown) = (count + 1.0, unknown + f64::from(draw.is_none()));
            (sum, squares) = (sum + value, squares + value * value);
        }
        (count > unknown).then(|| Self::from_sums(count, unknown, [sum, squares], guess))
    }

    /// The same, from the sums of the known draws and of their squares.
    ///
    /// The end towards one half is Wilson's. His other end is too bold after one or two hits, so that
    /// is Agresti and Coull's. Both allow for rare values that have not come up.
    pub fn from_sums(count: f64, unknown: f64, [sum, squares]: [f64; 2], guess: f64) -> Self {
        let end = |ones: f64, sign: f64| {
            let (sum, squares, padded) = (sum + ones, squares + ones, count + Z * Z);
            let middle = (sum + Z * Z / 2.0) / padded;
            let variance = match (middle - 0.5) * sign < 0.0 {
                true => (squares - sum * sum / count + Z * Z / 4.0) / padded,
                false => (squares + Z * Z / 2.0) / padded - middle * middle,
            };
            (middle + sign * Z * (variance.max(0.0) / padded).sqrt()).clamp(0.0, 1.0)
        };
        let interval = [end(0.0, -1.0), end(unknown, 1.0)];
        Self { value: (sum + guess * unknown) / count, interval }
    }

    pub fn scaled(self, base: f64, scale: f64) -> Self {
        Self { value: base + scale * self.value, interval: self.interval.map(|x| base + scale * x) }
    }
}

/// What all the questions of one audit share.
pub(super) struct Tally<'a> {
    pub tree: &'a Tree<'a>,
    pub draws: &'a [Draw],
    measured: Vec<&'a Draw>,
    pub total: Share,
    /// The constrained mass that was drawn from, and the raw mass that is open elsewhere.
    pub drawn_from: f64,
    undrawn: f64,
    /// The greatest weight that a draw can have.
    heaviest: f64,
}

impl<'a> Tally<'a> {
    pub fn new(tree: &'a Tree<'a>, draws: &'a Draws) -> Self {
        let (total, measured, draws) = (Share::default(), draws.measured(), &draws.sample);
        let mut tally =
            Self { tree, draws, measured, total, drawn_from: 0.0, undrawn: 0.0, heaviest: 0.0 };
        for leaf in &tree.leaves {
            let share = Share::of(tree, leaf);
            tally.total += share;
            if is_drawn_from(tree, leaf) {
                tally.drawn_from += share.constrained;
                tally.heaviest = tally.heaviest.max(share.open / share.constrained);
            } else {
                tally.undrawn += share.open;
            }
        }
        tally
    }

    /// Whether the two distributions are one and the same.
    pub fn is_unbent(&self) -> bool {
        self.tree.stepper.is_free() && !self.tree.stepper.cuts()
    }

    /// The raw mass of some valid texts, of which `found` is in the tree, by importance sampling.
    /// `holds` says whether a finished draw is among them.
    pub fn raw_mass(&self, found: f64, holds: impl Fn(usize) -> bool) -> Option<Estimate> {
        let is_close = self.total.open <= self.tree.options.tolerance * self.total.raw();
        // Draws under top-k or top-p never reach some of the valid texts.
        if is_close || self.tree.stepper.cuts() || self.heaviest == 0.0 {
            return None;
        }
        let weights = self.draws.iter().enumerate().map(|(index, draw)| {
            let weight = draw.weight.filter(|_| draw.is_finished)?;
            Some(if holds(index) { (weight / self.heaviest).min(1.0) } else { 0.0 })
        });
        let mut mass = Estimate::mean(weights, 0.0)?.scaled(found, self.drawn_from * self.heaviest);
        mass.interval[1] += self.undrawn;
        Some(mass)
    }

    /// Works something out once for each draw, and gives the way to look it up.
    pub fn by_draw<T: Clone>(&self, of: impl Fn(&Draw) -> T) -> impl Fn(&Draw) -> T {
        let key = |draw: &Draw| (draw.prefix, draw.position, draw.is_finished);
        let mut known = HashMap::new();
        for draw in self.draws.iter().chain(self.measured.iter().copied()) {
            known.entry(key(draw)).or_insert_with(|| of(draw));
        }
        move |draw| known[&key(draw)].clone()
    }

    /// Sorts the leaves and the draws by their answer to a question, where they have one.
    pub fn ask<K: Ord + Clone>(
        &'a self,
        of_leaf: impl Fn(usize, &Leaf) -> Option<K>,
        of_draw: impl Fn(&Draw) -> Option<K>,
    ) -> Answers<'a, K> {
        let (mut shares, mut undecided) = (BTreeMap::<K, Share>::new(), Share::default());
        for (index, leaf) in self.tree.leaves.iter().enumerate() {
            let share =
                of_leaf(index, leaf).map_or(&mut undecided, |k| shares.entry(k).or_default());
            *share += Share::of(self.tree, leaf);
        }
        let before = |draw: &Draw| of_leaf(draw.leaf, &self.tree.leaves[draw.leaf]);
        let draws = self.draws.iter().map(|draw| (before(draw).is_none(), of_draw(draw))).collect();

        let mut known = Known { shares: shares.clone(), undecided, total: self.total };
        for draw in &self.measured {
            let Some(key) = of_draw(draw) else { continue };
            let Mass { constrained, raw } = draw.mass;
            let is = Share { constrained, valid: raw, open: 0.0 };
            let was = if self.tree.stepper.is_free() {
                is
            } else {
                Share { valid: 0.0, open: raw, ..is }
            };
            let Known { shares, undecided, total } = &mut known;
            before(draw).map_or(undecided, |key| shares.entry(key).or_default()).remove(was);
            *shares.entry(key).or_default() += is;
            total.remove(was);
            *total += is;
        }
        Answers { tally: self, shares, undecided, known, draws }
    }
}

/// The leaves' shares of the answers, after the mass of each finished draw has gone to its own.
/// Bounds rest on these, and estimates on the leaves that the draws were taken from.
struct Known<K> {
    shares: BTreeMap<K, Share>,
    undecided: Share,
    total: Share,
}

/// The distribution of the answers to one question.
pub(super) struct Answers<'a, K> {
    tally: &'a Tally<'a>,
    shares: BTreeMap<K, Share>,
    undecided: Share,
    known: Known<K>,
    /// For each draw, whether its leaf had no answer, and its own.
    draws: Vec<(bool, Option<K>)>,
}

impl<K: Ord + Clone> Answers<'_, K> {
    /// Every answer seen, with a rough guess at its probability on the side where that is greater.
    /// One that only unfinished draws gave must have come up `least` times.
    pub fn seen(&self, least: usize) -> BTreeMap<K, f64> {
        let rough = |share: &Share| share.constrained.max(share.valid / self.tally.total.raw());
        let mut seen: BTreeMap<_, _> =
            self.shares.iter().map(|(key, share)| (key.clone(), rough(share))).collect();
        let mut drawn: Vec<_> =
            self.draws.iter().filter(|draw| draw.0).filter_map(|draw| draw.1.as_ref()).collect();
        drawn.sort_unstable();
        for same in drawn.chunk_by(|a, b| a == b).filter(|same| same.len() >= least) {
            let share = same.len() as f64 / self.draws.len() as f64;
            *seen.entry(same[0].clone()).or_default() += self.tally.drawn_from * share;
        }
        for (key, share) in &self.known.shares {
            let guess = seen.entry(key.clone()).or_default();
            *guess = rough(share).max(*guess);
        }
        seen
    }

    /// Bounds on the probability of any answer that was not seen.
    pub fn unseen(&self) -> Sides {
        Share::default().bounds(&self.known.undecided, &self.known.total)
    }

    /// The probability of one answer.
    pub fn probability(&self, key: &K) -> Sides {
        let Self { tally, undecided, .. } = self;
        let share = self.shares.get(key).copied().unwrap_or_default();
        let measured = self.known.shares.get(key).copied().unwrap_or_default();
        let mut sides = measured.bounds(&self.known.undecided, &self.known.total);
        let open = self.draws.iter().filter(|draw| draw.0);
        let hits = open.map(|draw| draw.1.as_ref().map(|answer| f64::from(answer == key)));
        let is_wide = |side: Probability| side.bounds().width() > tally.tree.options.tolerance;
        let known = sides.constrained.estimate;
        if let Some(mean) = Estimate::mean(hits, known).filter(|_| is_wide(sides.constrained)) {
            let Estimate { value, interval } =
                mean.scaled(share.constrained, undecided.constrained);
            sides.constrained = sides.constrained.drawn(value, interval);
        }
        let holds = |draw: usize| self.draws[draw].1.as_ref() == Some(key);
        let others = (tally.total.valid - share.valid).max(0.0);
        if tally.is_unbent() {
            sides.conditioned = sides.constrained;
        } else if is_wide(sides.conditioned)
            && let Some(inside) = tally.raw_mass(share.valid, holds)
            && let Some(outside) = tally.raw_mass(others, |draw| !holds(draw))
        {
            let part = |inside: f64, outside: f64| inside / (inside + outside);
            let interval = [0, 1].map(|end| part(inside.interval[end], outside.interval[1 - end]));
            sides.conditioned =
                sides.conditioned.drawn(part(inside.value, outside.value), interval);
        }
        sides
    }
}
