//! The second phase: drawing texts from the open leaves, in proportion to their constrained mass.
//!
//! A draw shows more than the text that it ends in. Each of its steps has the probability of every
//! outcome, taken or not, and it records those that would have decided an event or a field as a [`Fork`].

use hashbrown::HashSet;
use pdfa_core::internal::Priority;
use pdfa_core::{Outcome, Random, seeded};
use rand::RngExt;

use super::best_first::{Doubt, MAX_BATCH};
use super::model::Goal;
use super::patterns::Position;
use super::step::{Mass, Step};
use super::tree::{Kind, Leaf, SearchTree, WIDE};
use crate::audit::AuditError;
use crate::budget::Limit;
use crate::guide::GuideState;
use crate::language_model::PrefixId;

const MAX_DRAWS: usize = 200_000;
const MAX_PREFIXES: usize = 10_000_000;
/// A first guess at the queries that one draw needs. The draws that have ended correct it.
const PRIOR_LENGTH: f64 = 20.0;
/// Draw n picks its leaf by the fractional part of n times this number. Those parts cover 0 to 1 evenly
/// however many there are, so every leaf gets close to its share of the draws.
const GOLDEN_RATIO: f64 = 0.618_033_988_749_895;

/// How many draws are enough for each text that is wanted from the conditioned side.
const DRAWS_PER_TEXT: u64 = 20;

/// A text, or its beginning.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Point {
    pub prefix: PrefixId,
    pub position: Position,
    pub is_finished: bool,
}

/// The outcomes of one step of a draw that decide an event or a field.
pub struct Fork {
    pub from: Point,
    /// Where each leads, with its probability, less 1 if the draw took it. Added to a count of the
    /// draws, that replaces the luck of this step by its expected value.
    pub branches: Vec<(Point, f64)>,
}

/// A text drawn from below a leaf, as far as it got.
pub struct Draw {
    pub leaf: usize,
    pub at: Point,
    /// The probability of the symbols drawn so far, from the start of the text.
    pub mass: Mass,
    /// Its importance weight: the unmasked mass divided by the constrained one, without moving on.
    pub weight: f64,
    /// The allowed texts on its way from which the unmasked model may move on, each with its own weight.
    pub exits: Vec<(Point, f64)>,
    /// The most weight that is missing from all those, because the source left some probability out.
    unaccounted: f64,
    pub forks: Vec<Fork>,
    guide: GuideState,
    /// Whether it is still at a [`Kind::Rest`] leaf, and so may take only that leaf's outcomes next.
    is_at_rest: bool,
}

#[derive(Default)]
pub struct Draws {
    pub sample: Vec<Draw>,
    /// One that always took the likeliest step, to find a likely text. It is no part of the sample.
    pub greedy: Option<Draw>,
}

impl Draws {
    /// The finished draws, with each sequence of symbols once. Their masses are exact and do not
    /// overlap, so they can be added to lower bounds.
    pub fn measured(&self) -> Vec<&Draw> {
        let mut seen = HashSet::new();
        let all = self.sample.iter().chain(&self.greedy);
        all.filter(|draw| draw.at.is_finished && seen.insert(draw.at.prefix)).collect()
    }
}

/// Whether draws start from a leaf.
pub fn is_drawn_from(tree: &SearchTree<'_>, leaf: &Leaf) -> bool {
    let is_over = leaf.is_finished() || tree.is_for_events() && tree.is_settled(leaf.position);
    !is_over && leaf.mass.constrained > 0.0
}

/// Spends the rest of the budget on draws, unless the bounds are close or no query could help.
/// Returns the limit that ended it, if one did.
pub fn draw(tree: &mut SearchTree<'_>) -> Result<(Draws, Option<Limit>), AuditError> {
    let doubt = Doubt::of(tree, |leaf| tree.can_split(leaf)).total();
    if doubt <= tree.options.tolerance {
        return Ok((Draws::default(), None));
    }
    let is_for_texts = tree.model.goal != Goal::Figures;
    let (mut pool, mut total) = (Vec::new(), 0.0);
    for (index, leaf) in tree.leaves.iter().enumerate().filter(|leaf| is_drawn_from(tree, leaf.1)) {
        total += if is_for_texts { leaf.mass.unmasked } else { leaf.mass.constrained };
        pool.push((total, index));
    }
    let mass = |entry: &&(f64, usize)| Priority(tree.leaves[entry.1].mass.constrained);
    let Some(&(_, heaviest)) = pool.iter().max_by_key(mass) else {
        return Ok((Draws::default(), tree.model.cache.queries_left().err()));
    };
    let enough = match tree.model.goal {
        Goal::Figures => (2.0 * doubt / tree.options.tolerance).powi(2) as usize,
        Goal::Texts(count) => count.saturating_mul(DRAWS_PER_TEXT).try_into().unwrap_or(MAX_DRAWS),
    };
    let (enough, has_greedy) =
        (enough.clamp(100, MAX_DRAWS), !is_for_texts && !tree.is_for_events());
    let mut random = seeded(tree.options.seed);
    let (mut turn, searched) = (random.random::<f64>(), tree.model.cache.queries());
    let (mut draws, mut running) = (Vec::new(), Vec::new());

    let limit = loop {
        let allowed = match tree.model.cache.queries_left() {
            Ok(_) if tree.model.cache.trie().prefix_count() > MAX_PREFIXES => break None,
            Ok(allowed) => allowed,
            Err(limit) => break Some(limit),
        };
        // A draw is begun only if the budget is likely to see it to its end.
        let queries = tree.model.cache.queries() as f64;
        let ended = (draws.len() - running.len()) as f64;
        let prior = PRIOR_LENGTH.min(tree.model.max_length as f64 + 1.0);
        let length = (queries - searched as f64 + 4.0 * prior) / (ended + 4.0);
        let affordable = tree.model.queries_ahead() / (1.2 * length);
        let at_once = (affordable as usize).clamp(1, MAX_BATCH).min(allowed);
        // When the budget no longer fills a batch, new draws wait until half of the running ones have
        // ended. Starting them one by one would make many small batches.
        let begins = at_once == MAX_BATCH || running.len() <= at_once / 2;
        while begins && running.len() < at_once && draws.len() < enough {
            turn = (turn + GOLDEN_RATIO).fract();
            let drawn =
                pool[pool.partition_point(|leaf| leaf.0 <= turn * total).min(pool.len() - 1)];
            let leaf = if has_greedy && draws.is_empty() { heaviest } else { drawn.1 };
            running.extend(tree.can_split(&tree.leaves[leaf]).then_some(draws.len()));
            draws.push(Draw::start(tree, leaf));
        }
        if running.is_empty() {
            break None;
        }
        let batch = &running[..running.len().min(allowed)];
        let questions: Vec<_> =
            batch.iter().map(|&at| (draws[at].at.prefix, draws[at].guide)).collect();
        let mut goes_on = vec![true; running.len()];
        let answers = match tree.model.ask(&questions)? {
            Ok(answers) => answers,
            Err(limit) => break Some(limit),
        };
        for ((&at, answer), goes_on) in batch.iter().zip(answers).zip(&mut goes_on) {
            let step = tree.model.step(draws[at].at.prefix, answer)?;
            let random = (!has_greedy || at > 0).then_some(&mut random);
            *goes_on = draws[at].advance(tree, step, random)?;
        }
        let fits = |at: usize| {
            tree.model.cache.trie().length(draws[at].at.prefix) <= tree.model.max_length
        };
        let going = running.iter().zip(goes_on).filter(|&(&at, goes_on)| goes_on && fits(at));
        running = going.map(|pair| *pair.0).collect();
    };
    draws.truncate(best_count(draws.len(), &running));
    let greedy = (has_greedy && !draws.is_empty()).then(|| draws.remove(0));
    Ok((Draws { sample: draws, greedy }, limit))
}

/// How many of the first draws to use, when the run ended with some still `running`. Dropping only
/// those would favour short texts, so all the draws after some point are dropped. An unfinished one
/// that is kept counts as unknown. This picks the point that gives the narrowest interval.
fn best_count(count: usize, running: &[usize]) -> usize {
    let width = |&(kept, count): &(usize, usize)| {
        (kept as f64 + 2.0 * (count as f64).sqrt()) / count as f64
    };
    let ends = running.iter().copied().chain([count]).enumerate().filter(|end| end.1 > 0);
    ends.min_by_key(|end| Priority(width(end))).map_or(0, |end| end.1)
}

impl Draw {
    fn start(tree: &mut SearchTree<'_>, index: usize) -> Self {
        let leaf = &tree.leaves[index];
        let node = &tree.nodes[leaf.node];
        let (prefix, guide, mass) = match leaf.kind {
            Kind::Child(symbol, guide) => {
                (tree.model.cache.child(node.prefix, symbol), guide, leaf.mass)
            }
            _ => (node.prefix, node.guide, node.mass),
        };
        Self {
            leaf: index,
            at: Point { prefix, position: leaf.position, is_finished: false },
            mass,
            weight: leaf.mass.unmasked / leaf.mass.constrained,
            exits: Vec::new(),
            unaccounted: 0.0,
            forks: Vec::new(),
            guide,
            is_at_rest: matches!(leaf.kind, Kind::Rest(_)),
        }
    }

    /// Takes a random step, or the likeliest. Returns whether more steps are needed.
    fn advance(
        &mut self,
        tree: &mut SearchTree<'_>,
        mut step: Step,
        random: Option<&mut Random>,
    ) -> Result<bool, AuditError> {
        // The leaf's own weight already has what the mask keeps of the step that it is a part of.
        let is_part =
            std::mem::take(&mut self.is_at_rest) && tree.keep_own(self.leaf, &mut step)?;
        let shares = || step.outcomes.iter().map(|outcome| outcome.1.constrained);
        let total = if is_part { shares().sum() } else { 1.0 };
        let chosen = match random {
            None => shares().enumerate().max_by_key(|share| Priority(share.1)).map(|share| share.0),
            Some(random) => {
                let mut left = random.random::<f64>() * total;
                shares().position(|share| {
                    left -= share;
                    left < 0.0
                })
            }
        };
        let chosen = chosen.filter(|&index| step.outcomes[index].1.constrained > 0.0);
        let branches = self.branches(tree, &step, total, chosen)?;
        self.forks.extend((!branches.is_empty()).then_some(Fork { from: self.at, branches }));
        if !is_part {
            // The draw ends unfinished with the unknown constrained share, which covers as much.
            self.unaccounted +=
                self.weight * (step.unknown.unmasked - step.unknown.constrained).max(0.0);
            if step.moving_on > 0.0 {
                let exit = self.at.after(tree, Outcome::Stop, GuideState::START)?;
                self.exits.push((exit, self.weight * step.moving_on));
            }
        }
        let Some((outcome, share, guide)) = chosen.map(|index| step.outcomes[index]) else {
            if step.outcomes.is_empty() && step.unknown == Mass::default() {
                self.weight = 0.0;
            }
            return Ok(false);
        };
        if !is_part {
            let moving_on = if outcome == Outcome::Stop { step.moving_on } else { 0.0 };
            self.weight *= (share.unmasked - moving_on) / share.constrained;
        }
        (self.at, self.guide, self.mass) =
            (self.at.after(tree, outcome, guide)?, guide, self.mass * share);
        Ok(!self.has_ended(tree))
    }

    /// The [branches](Fork::branches) of a step whose shares sum to `total`.
    fn branches(
        &self,
        tree: &mut SearchTree<'_>,
        step: &Step,
        total: f64,
        chosen: Option<usize>,
    ) -> Result<Vec<(Point, f64)>, AuditError> {
        let Point { prefix, position, .. } = self.at;
        let open_events = |tree: &SearchTree<'_>, position| {
            tree.patterns
                .implied(position)
                .verdicts
                .iter()
                .filter(|verdict| verdict.is_none())
                .count()
        };
        let open = |tree: &SearchTree<'_>, at: Point| {
            open_events(tree, at.position) + tree.open_fields(at.prefix, at.position)
        };
        let weight = |index: usize| {
            step.outcomes[index].1.constrained / total - f64::from(chosen == Some(index))
        };
        let mut branches: Vec<(Point, f64)> = Vec::new();
        if step.outcomes.len() <= WIDE && tree.open_fields(prefix, position) > 0 {
            let before = open(tree, self.at);
            for (index, &(outcome, _, guide)) in step.outcomes.iter().enumerate() {
                let after = self.at.after(tree, outcome, guide)?;
                branches.extend((open(tree, after) < before).then(|| (after, weight(index))));
            }
        } else if let before @ 1.. = open_events(tree, position) {
            // A whole vocabulary is too much to read for fields, but its groups tell the events.
            for (index, group) in tree.groups(prefix, position, step)?.into_iter().enumerate() {
                match branches.iter_mut().find(|branch| branch.0.position == group) {
                    Some(branch) => branch.1 += weight(index),
                    None => branches.push((Point { position: group, ..self.at }, weight(index))),
                }
            }
            branches.retain(|branch| open_events(tree, branch.0.position) < before);
        }
        Ok(branches)
    }

    /// Whether it has got far enough to answer all that is asked.
    pub fn has_ended(&self, tree: &SearchTree<'_>) -> bool {
        self.at.is_finished || tree.is_for_events() && tree.is_settled(self.at.position)
    }

    /// The whole texts that it found for the unmasked model, each with its importance weight.
    pub fn texts(&self) -> impl Iterator<Item = (Point, f64)> {
        self.exits.iter().copied().chain(self.at.is_finished.then_some((self.at, self.weight)))
    }

    /// The most weight that it may have beyond those.
    pub fn unknown_weight(&self) -> f64 {
        self.unaccounted + if self.at.is_finished { 0.0 } else { self.weight }
    }

    /// Every point that it holds.
    pub fn points(&self) -> impl Iterator<Item = Point> {
        let branches = self.forks.iter().flat_map(|fork| &fork.branches).chain(&self.exits);
        branches
            .map(|branch| branch.0)
            .chain(self.forks.iter().map(|fork| fork.from))
            .chain([self.at])
    }
}

impl Point {
    fn after(
        self,
        tree: &mut SearchTree<'_>,
        outcome: Outcome,
        guide: GuideState,
    ) -> Result<Self, AuditError> {
        let (kind, position) = tree.follow(self.prefix, self.position, outcome, guide)?;
        let prefix = match outcome {
            Outcome::Symbol(symbol) => tree.model.cache.child(self.prefix, symbol),
            Outcome::Stop => self.prefix,
        };
        Ok(Self { prefix, position, is_finished: matches!(kind, Kind::Finished(_)) })
    }
}
