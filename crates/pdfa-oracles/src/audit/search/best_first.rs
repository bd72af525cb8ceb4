//! The first phase: splitting the leaves that hold the most undecided probability, for as long as
//! that narrows the results faster than random draws would.

use super::model::Goal;
use super::step::Mass;
use super::tree::{Leaf, SearchTree};
use crate::audit::AuditError;
use crate::budget::Limit;

/// The most answers held at once. Each may have a probability for every token of a vocabulary.
pub const MAX_BATCH: usize = 64;
/// A forward pass costs about the same for this many prefixes as for one.
const FREE_BATCH: usize = 12;
/// Beyond those, a round splits only leaves that are at least this fraction as urgent as its first.
const REACH: f64 = 1e-3;
const MAX_LEAVES: usize = 3_000_000;
/// About how many queries a draw takes, and how many if the constraint allows free text.
const DRAW_LENGTH: f64 = 10.0;
const FREE_TEXT_DRAW_LENGTH: f64 = 50.0;
/// With less doubt than this on the side that is drawn from, draws have little to add.
const WORTH_DRAWING: f64 = 0.05;
/// A leaf's urgency is multiplied by this for each event or field that is undecided there.
const EMPHASIS: f64 = 4.0;

/// The *doubt*: the probability that is still undecided, in the constrained distribution and in the
/// conditioned one. No bounds are further apart than about this.
pub struct Doubt {
    pub constrained: f64,
    conditioned: f64,
    /// The unmasked mass of all the leaves. Dividing by it turns an unmasked mass into a conditioned one.
    unmasked_total: f64,
}

impl Doubt {
    /// The doubt in the leaves that `counts` picks.
    pub fn of(tree: &SearchTree<'_>, counts: impl Fn(&Leaf) -> bool) -> Self {
        let (mut open, mut unmasked_total) = (Mass::default(), f64::MIN_POSITIVE);
        for leaf in &tree.leaves {
            unmasked_total += leaf.mass.unmasked;
            if counts(leaf) {
                open += undecided(tree, leaf);
            }
        }
        Self {
            constrained: open.constrained,
            conditioned: open.unmasked / unmasked_total,
            unmasked_total,
        }
    }

    pub fn total(&self) -> f64 {
        self.constrained + self.conditioned
    }
}

/// The part of a leaf's mass that keeps some bounds apart. Where the constraint leaves only one way to
/// finish the text, the constrained probability is known. The unmasked one is not, since the model may
/// find that ending unlikely.
fn undecided(tree: &SearchTree<'_>, leaf: &Leaf) -> Mass {
    match tree.is_settled(leaf.position) {
        false if tree.model.goal == Goal::Figures => leaf.mass,
        true if leaf.is_finished() || tree.model.is_free() => Mass::default(),
        _ => Mass { constrained: 0.0, unmasked: leaf.mass.unmasked },
    }
}

/// Splits leaves until the bounds are within the tolerance, or the rest of the budget is better spent
/// on draws. Returns the limit that ended the search, if one did.
pub fn grow(tree: &mut SearchTree<'_>) -> Result<Option<Limit>, AuditError> {
    let mut history = Vec::new();
    loop {
        let doubt = Doubt::of(tree, |leaf| tree.can_split(leaf));
        let beyond_reach = Doubt::of(tree, |leaf| !tree.can_split(leaf)).total();
        let tolerance = tree.options.tolerance;
        if doubt.total() <= (tolerance - beyond_reach).max(tolerance / 2.0) {
            return Ok(None);
        }
        let (queries, time) = (tree.model.cache.queries() as f64, tree.model.time_spent());
        let queries = queries / tree.model.planned_queries as f64;
        history.push(Round { queries, time, doubt: doubt.total() });
        let Some(least) = least_share(tree, &doubt, &history) else { return Ok(None) };
        let in_fields = Doubt::of(tree, |leaf| tree.can_split(leaf) && tree.can_settle_field(leaf));
        let has_fields = in_fields.constrained > tolerance / 2.0;
        let round = heaviest(tree, &doubt, |leaf, share| {
            // A group of unlikely outcomes may be heavy as a whole, but no prefix in it is.
            let heaviest_part = if leaf.is_group() { 0.0 } else { share };
            heaviest_part >= least || has_fields && tree.can_settle_field(leaf)
        });
        if round.is_empty() {
            return Ok(None);
        }
        let mut rest = &round[..];
        while !rest.is_empty() {
            if tree.leaves.len() >= tree.model.budget().probabilities.unwrap_or(MAX_LEAVES) {
                return Ok(Some(Limit::Probabilities));
            }
            let nodes = tree.model.budget().states.unwrap_or(usize::MAX);
            // The root counts against the budget of states only once it has been asked about.
            let nodes = nodes.saturating_sub(tree.nodes.len().min(tree.model.cache.queries()));
            let size = match tree.model.cache.queries_left() {
                Ok(_) if nodes == 0 => return Ok(Some(Limit::States)),
                Ok(left) => left.min(nodes).min(MAX_BATCH).min(rest.len()),
                Err(limit) => return Ok(Some(limit)),
            };
            let batch;
            (batch, rest) = rest.split_at(size);
            let questions: Vec<_> = batch.iter().map(|leaf| tree.open(leaf.0)).collect();
            let answers = match tree.model.ask(&questions)? {
                Ok(answers) => answers,
                Err(limit) => return Ok(Some(limit)),
            };
            if answers.is_empty() {
                break;
            }
            for ((&(leaf, share), (prefix, _)), answer) in batch.iter().zip(questions).zip(answers)
            {
                tree.split(leaf, tree.model.step(prefix, answer)?, share)?;
            }
        }
    }
}

/// The leaves to split next, the most urgent first, each with its share of the doubt. They are among
/// those that are `wanted` with that share.
fn heaviest(
    tree: &SearchTree<'_>,
    doubt: &Doubt,
    wanted: impl Fn(&Leaf, f64) -> bool,
) -> Vec<(usize, f64)> {
    let splittable = tree.leaves.iter().enumerate().filter(|leaf| tree.can_split(leaf.1));
    let weigh = |(index, leaf): (usize, &Leaf)| {
        let open = undecided(tree, leaf);
        let share = open.constrained + open.unmasked / doubt.unmasked_total;
        // While most of the constrained probability is undecided, so is the total that conditioned
        // probabilities are divided by. Until then, the conditioned share counts for as little as a tenth.
        let urgency = share - (share - open.constrained) * 0.9 * doubt.constrained;
        let events = tree.implied(leaf).verdicts.iter().filter(|verdict| verdict.is_none()).count();
        let questions = (events + tree.nodes[leaf.node].open_fields).min(8);
        (share > 0.0 && wanted(leaf, share))
            .then(|| (urgency * EMPHASIS.powi(questions as i32), index, share))
    };
    let mut leaves: Vec<_> = splittable.filter_map(weigh).collect();
    let first =
        |a: &(f64, usize, f64), b: &(f64, usize, f64)| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1));
    // Each round reads all the leaves, so a larger tree gets larger rounds.
    let affordable = tree.model.planned_queries / 16;
    let most = MAX_BATCH.min(affordable).max(tree.model.cache.queries() / 8).max(1);
    if leaves.len() > most {
        leaves.select_nth_unstable_by(most, first);
        leaves.truncate(most);
    }
    leaves.sort_unstable_by(first);
    let (least, mut left) = (leaves.first().map_or(0.0, |leaf| leaf.0 * REACH), doubt.total());
    let needed = leaves.iter().take_while(|leaf| {
        let is_needed = leaf.0 >= least && left > tree.options.tolerance / 2.0;
        left -= leaf.2;
        is_needed
    });
    let count = needed.count().max(FREE_BATCH);
    leaves.iter().take(count).map(|leaf| (leaf.1, leaf.2.min(1.0))).collect()
}

/// Where the search stood before one round.
struct Round {
    /// The shares of the planned queries and of the time that had been spent.
    queries: f64,
    time: f64,
    doubt: f64,
}

/// The least share of the doubt for which a leaf is worth a query, or `None` if the rest of the budget
/// is better spent on draws. The last round of the `history` is the one to come.
///
/// It goes by the count of queries, so that a deadline that is far off changes nothing. The clock
/// takes over once half of the time is gone and draws have something to estimate.
fn least_share(tree: &SearchTree<'_>, doubt: &Doubt, history: &[Round]) -> Option<f64> {
    let now = history.last()?;
    let is_for_texts = tree.model.goal != Goal::Figures;
    let is_wide = if is_for_texts { doubt.conditioned } else { doubt.constrained } > WORTH_DRAWING;
    let crosses_free_text = tree.free_text.is_some() && (is_for_texts || !tree.fields.is_empty());
    let needs_draws = is_wide && (crosses_free_text || !tree.options.events.is_empty());
    let draw_length = if tree.free_text.is_some() { FREE_TEXT_DRAW_LENGTH } else { DRAW_LENGTH };

    let going_by = |spent: fn(&Round) -> f64| {
        // Draws would give an interval about doubt / sqrt(budget left) wide. The search gains if that is
        // no larger now than when 70% as much had been spent.
        let width = |round: &Round| round.doubt / (1.0 - spent(round)).sqrt();
        let earlier = history.iter().rfind(|round| spent(round) <= spent(now) * 0.7);
        if spent(now) < 1.0 && width(now) <= width(earlier.unwrap_or(&history[0])) {
            return Some(0.0);
        }
        // Otherwise it gets half of the budget. If draws are needed, it splits only the leaves that two
        // or more of them would pass through: they would ask about those, so splitting is free.
        let draws = tree.model.cache.queries() as f64 / spent(now) / draw_length;
        (spent(now) < 0.5).then(|| if needs_draws { 2.0 / draws } else { 0.0 })
    };
    let (by_queries, by_time) = (going_by(|round| round.queries), going_by(|round| round.time));
    if is_wide && now.time > now.queries.max(0.5) {
        by_time
    } else if tree.model.budget().queries.is_none() {
        // A deadline alone may allow more queries than were planned.
        by_queries.into_iter().chain(by_time).reduce(f64::min)
    } else {
        by_queries
    }
}
