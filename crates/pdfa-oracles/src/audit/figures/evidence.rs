//! The probability of each answer to a question: bounds from the leaves, estimates from the draws.

use std::collections::BTreeMap;
use std::ops::AddAssign;

use hashbrown::HashMap;

use super::interval::{Estimate, LEAST_DRAWS, Weights, effective_size};
use crate::audit::results::{Probability, Sides};
use crate::audit::search::{Draw, Draws, Leaf, Mass, Point, SearchTree, is_drawn_from};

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
    /// The unmasked mass of the valid texts below the leaves that were drawn from.
    drawn_valid: Option<Estimate>,
}

impl<'a> Evidence<'a> {
    pub fn new(tree: &'a SearchTree<'a>, draws: &'a Draws) -> Self {
        let (total, measured, draws) = (Share::default(), draws.measured(), &draws.sample);
        let mut evidence = Self {
            tree,
            draws,
            measured,
            total,
            drawn_from: 0.0,
            undrawn: 0.0,
            heaviest: 0.0,
            drawn_valid: None,
        };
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
        Self { drawn_valid: evidence.drawn_valid_mass(), ..evidence }
    }

    /// Whether the two distributions are one and the same.
    pub fn sides_are_equal(&self) -> bool {
        self.tree.model.is_free() && !self.tree.model.cuts()
    }

    /// Whether bounds are too far apart to do without an estimate.
    pub fn is_wide(&self, probability: Probability) -> bool {
        probability.bounds().width() > self.tree.options.tolerance
    }

    /// Estimates [`Self::drawn_valid`] by importance sampling.
    fn drawn_valid_mass(&self) -> Option<Estimate> {
        let is_close = self.total.open <= self.tree.options.tolerance * self.total.unmasked();
        // Draws under top-k or top-p never reach some of the valid texts.
        if is_close || self.tree.model.cuts() || self.heaviest == 0.0 {
            return None;
        }
        let weights = self.draws.iter().map(|draw| {
            let known = (draw.texts().map(|text| text.1).sum::<f64>() / self.heaviest).min(1.0);
            (known, (draw.unknown_weight() / self.heaviest).min(1.0 - known))
        });
        Some(Estimate::mean(weights)?.scaled(0.0, self.drawn_from * self.heaviest))
    }

    /// The probability that the unmasked model writes an allowed text.
    pub fn valid(&self) -> Probability {
        let bounds = match self.tree.model.is_free() {
            true => Probability::new(1.0, 1.0, 1.0),
            false => {
                Probability::new(self.total.valid.min(1.0), self.total.unmasked().min(1.0), 0.0)
            }
        };
        let Some(mut mass) = self.drawn_valid else { return bounds };
        mass.interval[1] += self.undrawn;
        mass.scaled(self.total.valid, 1.0).within(bounds)
    }

    /// Works something out once for each point of the draws, and gives the way to look it up.
    pub fn by_draw<T: Clone>(&self, of: impl Fn(Point) -> T) -> impl Fn(Point) -> T {
        let mut known = HashMap::new();
        for point in self.draws.iter().chain(self.measured.iter().copied()).flat_map(Draw::points) {
            known.entry(point).or_insert_with(|| of(point));
        }
        move |point| known[&point].clone()
    }

    /// Sorts the leaves and the draws by their answer to a question, where they have one.
    pub fn ask<K: Ord + Clone>(
        &'a self,
        of_leaf: impl Fn(usize, &Leaf) -> Option<K>,
        of_draw: impl Fn(Point) -> Option<K>,
    ) -> Answers<'a, K> {
        let mut leaves =
            Shares { answers: BTreeMap::new(), undecided: Share::default(), total: self.total };
        for (index, leaf) in self.tree.leaves.iter().enumerate() {
            *leaves.entry(of_leaf(index, leaf)) += Share::of(self.tree, leaf);
        }
        let before = |draw: &Draw| of_leaf(draw.leaf, &self.tree.leaves[draw.leaf]);
        let answered = |(point, weight)| Some((of_draw(point)?, weight));
        let constrained = self.draws.iter().filter(|draw| before(draw).is_none()).map(|draw| {
            let forks = draw.forks.iter().filter(|fork| of_draw(fork.from).is_none());
            let points =
                forks.flat_map(|fork| fork.branches.iter().copied()).chain([(draw.at, 1.0)]);
            let unknown = f64::from(of_draw(draw.at).is_none());
            Votes { answers: points.filter_map(answered).collect(), unknown }
        });
        let conditioned =
            self.draws.iter().filter(|_| self.drawn_valid.is_some()).map(|draw| Votes {
                answers: draw.texts().filter_map(answered).collect(),
                unknown: draw.unknown_weight(),
            });
        let (constrained, conditioned) = (constrained.collect(), conditioned.collect());

        let mut known = leaves.clone();
        for draw in &self.measured {
            let Some(key) = of_draw(draw.at) else { continue };
            let is = Share::new(draw.mass, true);
            let was = Share::new(draw.mass, self.tree.model.is_free());
            known.entry(before(draw)).remove(was);
            *known.entry(Some(key)) += is;
            known.total.remove(was);
            known.total += is;
        }
        Answers { evidence: self, leaves, known, constrained, conditioned }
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

/// What one draw counts for, on one side.
struct Votes<K> {
    /// An answer may come more than once, and its weights add up.
    answers: Vec<(K, f64)>,
    /// The most weight that it may have besides.
    unknown: f64,
}

impl<K: PartialEq> Votes<K> {
    fn weights(&self, key: &K) -> Weights {
        let sum = |counts: &dyn Fn(&K) -> bool| {
            self.answers
                .iter()
                .filter(|vote| counts(&vote.0))
                .map(|vote| vote.1)
                .sum::<f64>()
                .max(0.0)
        };
        Weights {
            inside: sum(&|answer| answer == key),
            known: sum(&|_| true),
            unknown: self.unknown,
        }
    }
}

/// The distribution of the answers to one question.
pub(super) struct Answers<'a, K> {
    evidence: &'a Evidence<'a>,
    /// The leaves that the draws were taken from. Estimates rest on these.
    leaves: Shares<K>,
    /// The same after each finished draw's mass has gone to its own answer. Bounds rest on these.
    known: Shares<K>,
    /// The draws from the leaves that had no answer, for the constrained side.
    constrained: Vec<Votes<K>>,
    /// All the draws with their importance weights, if they say anything of the conditioned side.
    conditioned: Vec<Votes<K>>,
}

impl<K: Ord + Clone> Answers<'_, K> {
    /// Every answer seen, with a rough guess at its probability on the side where that is greater.
    /// One that only unfinished draws gave must have come up `least` times.
    pub fn seen(&self, least: usize) -> BTreeMap<K, f64> {
        let rough =
            |share: &Share| share.constrained.max(share.valid / self.evidence.total.unmasked());
        let mut seen: BTreeMap<_, _> =
            self.leaves.answers.iter().map(|(key, share)| (key.clone(), rough(share))).collect();
        let mut drawn: Vec<_> = self.constrained.iter().flat_map(|draw| &draw.answers).collect();
        drawn.sort_by_key(|vote| &vote.0);
        let is_common =
            |same: &&[&(K, f64)]| same.iter().filter(|vote| vote.1 > 0.0).count() >= least;
        for same in drawn.chunk_by(|a, b| a.0 == b.0).filter(is_common) {
            let share =
                same.iter().map(|vote| vote.1).sum::<f64>() / self.evidence.draws.len() as f64;
            *seen.entry(same[0].0.clone()).or_default() += self.evidence.drawn_from * share;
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
        if evidence.is_wide(sides.constrained) && self.has_evidence() {
            let draws: Vec<_> = self.constrained.iter().map(|draw| draw.weights(key)).collect();
            let count = effective_size(draws.iter().map(|draw| draw.known + draw.unknown));
            if let Some(part) = Estimate::ratio(&draws, count) {
                let whole = part.scaled(share.constrained, undecided.constrained);
                sides.constrained = whole.within(sides.constrained);
            }
        }
        if evidence.sides_are_equal() {
            sides.conditioned = sides.constrained;
        } else if evidence.is_wide(sides.conditioned)
            && let Some(estimate) = self.conditioned(key, share.valid)
        {
            sides.conditioned = estimate.within(sides.conditioned);
        }
        sides
    }

    /// Whether enough draws have an answer, their leaf's or their own, for an estimate.
    fn has_evidence(&self) -> bool {
        let unanswered = self.constrained.iter().filter(|draw| draw.unknown > 0.0).count();
        (self.evidence.draws.len() - unanswered) as f64 >= LEAST_DRAWS
    }

    /// The conditioned probability of an answer that has the unmasked mass `found` in the tree.
    fn conditioned(&self, key: &K, found: f64) -> Option<Estimate> {
        let Evidence { drawn_valid, total, undrawn, .. } = *self.evidence;
        let draws: Vec<_> = self.conditioned.iter().map(|draw| draw.weights(key)).collect();
        if effective_size(draws.iter().map(|draw| draw.known)) < LEAST_DRAWS {
            return None;
        }
        // Importance weights have a long tail, so allow for missed draws as heavy as the heaviest seen.
        let weights = || draws.iter().map(|draw| draw.known + draw.unknown);
        let count = weights().sum::<f64>() / weights().fold(0.0, f64::max);
        let (mass, part) = (drawn_valid?, Estimate::ratio(&draws, count)?);
        // `inside` and `outside` are where the open mass that no draw can reach is taken to go.
        let whole = |mass: f64, part: f64, inside: f64, outside: f64| {
            (found + mass * part + inside) / (total.valid + mass + inside + outside)
        };
        let low = mass.interval.map(|mass| whole(mass, part.interval[0], 0.0, undrawn));
        let high = mass.interval.map(|mass| whole(mass, part.interval[1], undrawn, 0.0));
        let interval = [low[0].min(low[1]), high[0].max(high[1])];
        Some(Estimate { value: whole(mass.value, part.value, 0.0, 0.0), interval })
    }
}
