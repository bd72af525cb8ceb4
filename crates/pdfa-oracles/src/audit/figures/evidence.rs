//! The probability of each answer to a question: bounds from the leaves, estimates from the draws.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use hashbrown::HashMap;

use super::interval::Estimate;
use crate::audit::results::{Probability, Sides};
use crate::audit::search::{Draw, Draws, Leaf, Mass, SearchTree, is_drawn_from};

/// The mass of some leaves.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Share {
    pub constrained: f64,
    /// The unmasked mass that is known to end in valid texts.
    pub valid: f64,
    /// The unmasked mass of which any part may.
    pub open: f64,
}

impl Share {
    fn new(Mass { constrained, unmasked }: Mass, is_valid: bool) -> Self {
        let valid = if is_valid { unmasked } else { 0.0 };
        Self { constrained, valid, open: unmasked - valid }
    }

    pub fn of(tree: &SearchTree<'_>, leaf: &Leaf) -> Self {
        Self::new(leaf.mass, leaf.is_finished() || tree.model.is_free())
    }

    fn remove(&mut self, part: Self) {
        self.constrained = (self.constrained - part.constrained).max(0.0);
        self.valid = (self.valid - part.valid).max(0.0);
        self.open = (self.open - part.open).max(0.0);
    }

    pub fn unmasked(&self) -> f64 {
        self.valid + self.open
    }

    /// Bounds on the probability of a set of texts that holds these leaves, and may hold any part
    /// of the `undecided` ones, when all the leaves come to `total`.
    pub fn bounds(&self, undecided: &Self, total: &Self) -> Sides {
        // The conditioned side is least if the set gets none of the open mass and the other texts
        // get all that they can, and greatest the other way round.
        let others_most = (total.valid - self.valid).max(0.0) + (total.open - self.open).max(0.0);
        let others_least = (total.valid - self.valid - undecided.valid).max(0.0);
        let most = self.unmasked() + undecided.unmasked();
        let low = if self.valid > 0.0 { self.valid / (self.valid + others_most) } else { 0.0 };
        let high = if most > 0.0 { most / (most + others_least) } else { 0.0 };
        let sure = self.constrained.min(1.0);
        let guess = sure + undecided.constrained * sure / (1.0 - undecided.constrained);
        Sides {
            constrained: Probability::new(sure, (sure + undecided.constrained).min(1.0), guess),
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

/// The tree and the draws, with the sums that all the questions of one audit share.
pub(super) struct Evidence<'a> {
    pub tree: &'a SearchTree<'a>,
    pub draws: &'a [Draw],
    measured: Vec<&'a Draw>,
    pub total: Share,
    /// The constrained mass that was drawn from, and the unmasked mass that is open elsewhere.
    pub drawn_from: f64,
    undrawn: f64,
    /// The greatest weight that a draw can have.
    heaviest: f64,
}

impl<'a> Evidence<'a> {
    pub fn new(tree: &'a SearchTree<'a>, draws: &'a Draws) -> Self {
        let (total, measured, draws) = (Share::default(), draws.measured(), &draws.sample);
        let mut evidence =
            Self { tree, draws, measured, total, drawn_from: 0.0, undrawn: 0.0, heaviest: 0.0 };
        for leaf in &tree.leaves {
            let share = Share::of(tree, leaf);
            evidence.total += share;
            if is_drawn_from(tree, leaf) {
                evidence.drawn_from += share.constrained;
                evidence.heaviest = evidence.heaviest.max(share.open / share.constrained);
            } else {
                evidence.undrawn += share.open;
            }
        }
        evidence
    }

    /// Whether the two distributions are one and the same.
    pub fn sides_are_equal(&self) -> bool {
        self.tree.model.is_free() && !self.tree.model.cuts()
    }

    /// Whether bounds are too far apart to do without an estimate.
    pub fn is_wide(&self, probability: Probability) -> bool {
        probability.bounds().width() > self.tree.options.tolerance
    }

    /// The unmasked mass of some valid texts, of which `found` is in the tree, by importance
    /// sampling. `holds` says whether a finished draw is among them.
    pub fn unmasked_mass(&self, found: f64, holds: impl Fn(usize) -> bool) -> Option<Estimate> {
        let is_close = self.total.open <= self.tree.options.tolerance * self.total.unmasked();
        // Draws under top-k or top-p never reach some of the valid texts.
        if is_close || self.tree.model.cuts() || self.heaviest == 0.0 {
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

    /// The probability that the unmasked model writes an allowed text.
    pub fn valid(&self) -> Probability {
        let bounds = match self.tree.model.is_free() {
            true => Probability::new(1.0, 1.0, 1.0),
            false => {
                Probability::new(self.total.valid.min(1.0), self.total.unmasked().min(1.0), 0.0)
            }
        };
        self.unmasked_mass(self.total.valid, |_| true).map_or(bounds, |mass| mass.within(bounds))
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
        let mut leaves =
            Shares { answers: BTreeMap::new(), undecided: Share::default(), total: self.total };
        for (index, leaf) in self.tree.leaves.iter().enumerate() {
            *leaves.entry(of_leaf(index, leaf)) += Share::of(self.tree, leaf);
        }
        let before = |draw: &Draw| of_leaf(draw.leaf, &self.tree.leaves[draw.leaf]);
        let draws = self.draws.iter().map(|draw| (before(draw).is_none(), of_draw(draw))).collect();

        let mut known = leaves.clone();
        for draw in &self.measured {
            let Some(key) = of_draw(draw) else { continue };
            let is = Share::new(draw.mass, true);
            let was = Share::new(draw.mass, self.tree.model.is_free());
            known.entry(before(draw)).remove(was);
            *known.entry(Some(key)) += is;
            known.total.remove(was);
            known.total += is;
        }
        Answers { evidence: self, leaves, known, draws }
    }
}

/// How all the mass divides among the answers to a question.
#[derive(Clone)]
struct Shares<K> {
    answers: BTreeMap<K, Share>,
    undecided: Share,
    total: Share,
}

impl<K: Ord> Shares<K> {
    fn entry(&mut self, answer: Option<K>) -> &mut Share {
        answer.map_or(&mut self.undecided, |answer| self.answers.entry(answer).or_default())
    }
}

/// The distribution of the answers to one question.
pub(super) struct Answers<'a, K> {
    evidence: &'a Evidence<'a>,
    /// The leaves that the draws were taken from. Estimates rest on these.
    leaves: Shares<K>,
    /// The same after each finished draw's mass has gone to its own answer. Bounds rest on these.
    known: Shares<K>,
    /// For each draw, whether its leaf had no answer, and its own.
    draws: Vec<(bool, Option<K>)>,
}

impl<K: Ord + Clone> Answers<'_, K> {
    /// Every answer seen, with a rough guess at its probability on the side where that is greater.
    /// One that only unfinished draws gave must have come up `least` times.
    pub fn seen(&self, least: usize) -> BTreeMap<K, f64> {
        let rough =
            |share: &Share| share.constrained.max(share.valid / self.evidence.total.unmasked());
        let mut seen: BTreeMap<_, _> =
            self.leaves.answers.iter().map(|(key, share)| (key.clone(), rough(share))).collect();
        let mut drawn: Vec<_> =
            self.draws.iter().filter(|draw| draw.0).filter_map(|draw| draw.1.as_ref()).collect();
        drawn.sort_unstable();
        for same in drawn.chunk_by(|a, b| a == b).filter(|same| same.len() >= least) {
            let share = same.len() as f64 / self.draws.len() as f64;
            *seen.entry(same[0].clone()).or_default() += self.evidence.drawn_from * share;
        }
        for (key, share) in &self.known.answers {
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
        let (evidence, undecided) = (self.evidence, self.leaves.undecided);
        let share = self.leaves.answers.get(key).copied().unwrap_or_default();
        let measured = self.known.answers.get(key).copied().unwrap_or_default();
        let mut sides = measured.bounds(&self.known.undecided, &self.known.total);
        let open = self.draws.iter().filter(|draw| draw.0);
        let hits = open.map(|draw| draw.1.as_ref().map(|answer| f64::from(answer == key)));
        let bounds = sides.constrained;
        if let Some(mean) =
            Estimate::mean(hits, bounds.estimate).filter(|_| evidence.is_wide(bounds))
        {
            sides.constrained =
                mean.scaled(share.constrained, undecided.constrained).within(bounds);
        }
        let holds = |draw: usize| self.draws[draw].1.as_ref() == Some(key);
        let others = (evidence.total.valid - share.valid).max(0.0);
        if evidence.sides_are_equal() {
            sides.conditioned = sides.constrained;
        } else if evidence.is_wide(sides.conditioned)
            && let Some(inside) = evidence.unmasked_mass(share.valid, holds)
            && let Some(outside) = evidence.unmasked_mass(others, |draw| !holds(draw))
        {
            let part = |inside: f64, outside: f64| inside / (inside + outside);
            let interval = [0, 1].map(|end| part(inside.interval[end], outside.interval[1 - end]));
            sides.conditioned =
                sides.conditioned.drawn(part(inside.value, outside.value), interval);
        }
        sides
    }
}
