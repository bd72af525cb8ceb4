//! The second phase: drawing texts from the open leaves, in proportion to their constrained mass.

use hashbrown::HashSet;
use pdfa_core::internal::Priority;
use pdfa_core::{Outcome, Random, seeded};
use rand::RngExt;

use super::best_first::{Doubt, MAX_BATCH};
use super::patterns::Position;
use super::step::{Mass, Step};
use super::tree::{Kind, Leaf, SearchTree};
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

/// A text drawn from below a leaf, as far as it got.
pub struct Draw {
    pub leaf: usize,
    pub prefix: PrefixId,
    pub position: Position,
    /// The probability of the symbols drawn so far, from the start of the text.
    pub mass: Mass,
    /// Its importance weight: the unmasked mass divided by the constrained one. It is `None` if one of
    /// the source's answers was too incomplete to tell.
    pub weight: Option<f64>,
    pub is_finished: bool,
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
        all.filter(|draw| draw.is_finished && seen.insert(draw.prefix)).collect()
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
    let (mut pool, mut total) = (Vec::new(), 0.0);
    for (index, leaf) in tree.leaves.iter().enumerate().filter(|leaf| is_drawn_from(tree, leaf.1)) {
        total += leaf.mass.constrained;
        pool.push((total, index));
    }
    let mass = |entry: &&(f64, usize)| Priority(tree.leaves[entry.1].mass.constrained);
    let Some(&(_, heaviest)) = pool.iter().max_by_key(mass) else {
        return Ok((Draws::default(), tree.model.cache.queries_left().err()));
    };
    let enough = ((2.0 * doubt / tree.options.tolerance).powi(2) as usize).clamp(100, MAX_DRAWS);
    let has_greedy = !tree.is_for_events();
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
        let (queries, spent) = (tree.model.cache.queries() as f64, tree.model.spent());
        let ended = (draws.len() - running.len()) as f64;
        let prior = PRIOR_LENGTH.min(tree.model.max_length as f64 + 1.0);
        let length = (queries - searched as f64 + 4.0 * prior) / (ended + 4.0);
        let affordable = (queries + 1.0) * (1.0 - spent) / spent / (1.2 * length);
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
            batch.iter().map(|&at| (draws[at].prefix, draws[at].guide)).collect();
        let mut goes_on = vec![true; running.len()];
        let answers = match tree.model.ask(&questions)? {
            Ok(answers) => answers,
            Err(limit) => break Some(limit),
        };
        for ((&at, answer), goes_on) in batch.iter().zip(answers).zip(&mut goes_on) {
            let step = tree.model.step(draws[at].prefix, answer)?;
            let random = (!has_greedy || at > 0).then_some(&mut random);
            *goes_on = draws[at].advance(tree, step, random)?;
        }
        let fits =
            |at: usize| tree.model.cache.trie().length(draws[at].prefix) <= tree.model.max_length;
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
        let (position, weight) = (leaf.position, Some(mass.unmasked / mass.constrained));
        let is_at_rest = matches!(leaf.kind, Kind::Rest(_));
        Self { leaf: index, prefix, position, mass, weight, is_finished: false, guide, is_at_rest }
    }

    /// Takes a random step, or the likeliest. Returns whether more steps are needed.
    fn advance(
        &mut self,
        tree: &mut SearchTree<'_>,
        mut step: Step,
        random: Option<&mut Random>,
    ) -> Result<bool, AuditError> {
        let mut total = 1.0;
        if self.is_at_rest && tree.keep_own(self.leaf, &mut step)? {
            total = step.outcomes.iter().map(|outcome| outcome.1.constrained).sum();
        }
        self.is_at_rest = false;
        let mut outcomes = step.outcomes.into_iter();
        let chosen = match random {
            None => outcomes.max_by_key(|outcome| Priority(outcome.1.constrained)),
            Some(random) => {
                let mut left = random.random::<f64>() * total;
                outcomes.find(|outcome| {
                    left -= outcome.1.constrained;
                    left < 0.0
                })
            }
        };
        let Some((outcome, share, guide)) = chosen.filter(|next| next.1.constrained > 0.0) else {
            return Ok(false);
        };
        let is_whole = step.unknown.unmasked == 0.0 || step.unknown.constrained > 0.0;
        self.weight =
            self.weight.filter(|_| is_whole).map(|w| w * share.unmasked / share.constrained);
        let (kind, position) = tree.follow(self.prefix, self.position, outcome, guide)?;
        if let Outcome::Symbol(symbol) = outcome {
            self.prefix = tree.model.cache.child(self.prefix, symbol);
        }
        (self.position, self.guide, self.mass) = (position, guide, self.mass * share);
        self.is_finished = matches!(kind, Kind::Finished(_));
        Ok(!self.has_ended(tree))
    }

    /// Whether it has got far enough to answer all that is asked.
    pub fn has_ended(&self, tree: &SearchTree<'_>) -> bool {
        self.is_finished || tree.is_for_events() && tree.is_settled(self.position)
    }
}
