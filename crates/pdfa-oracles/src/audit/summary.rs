//! Reading an audit's figures off the tree and the draws.

use std::cmp::Reverse;

use hashbrown::HashSet;
use pdfa_core::escape::name_of_bytes;
use pdfa_core::internal::Priority;
use pdfa_core::{Outcome, Symbol};

use super::draws::Draws;
use super::results::{Audit, Event, Probability, Sides, Status, Text};
use super::search::Doubt;
use super::step::Mass;
use super::tally::{Estimate, Share, Tally};
use super::tree::{Kind, Tree};
use super::{bends, fields, histogram};
use crate::PrefixTrie;
use crate::budget::Limit;
use crate::language_model::PrefixId;
use crate::source::Description;

pub(super) fn summarise(
    tree: &Tree<'_>,
    draws: &Draws,
    limit: Option<Limit>,
    description: Description,
) -> Audit {
    let tally = Tally::new(tree, &draws.sample);
    let found = Found::new(&tally, draws);
    let drawn_valid = tally.raw_mass(tally.total.valid, |_| true);
    let mut valid = match tree.stepper.is_free() {
        true => Probability::new(1.0, 1.0, 1.0),
        false => Probability::new(tally.total.valid.min(1.0), tally.total.raw().min(1.0), 0.0),
    };
    if let Some(Estimate { value, interval }) = drawn_valid {
        valid = valid.drawn(value, interval);
    }
    let event = |(index, pattern): (usize, &String)| {
        let verdict = |position| tree.lookahead.outlook(position).verdicts[index];
        let answers = tally.ask(|_, leaf| verdict(leaf.position), |_, at| verdict(at.position));
        Event { pattern: pattern.clone(), sides: answers.probability(&true) }
    };
    Audit {
        texts: found.likeliest(&tally, valid),
        events: tree.options.events.iter().enumerate().map(event).collect(),
        valid,
        distance: found.distance(&tally, valid),
        queries: tree.stepper.queries,
        draws: draws.sample.len(),
        status: status(tree, draws, limit),
        fields: fields::distributions(&tally),
        bends: bends::find(&tally),
        histogram: histogram::bins(&tally),
        description,
    }
}

fn status(tree: &Tree<'_>, draws: &Draws, limit: Option<Limit>) -> Status {
    let unknown = Doubt::of(tree, |leaf| matches!(leaf.kind, Kind::Unknown)).total();
    let stuck = Doubt::of(tree, |leaf| !tree.can_split(leaf)).total();
    match limit {
        _ if Doubt::of(tree, |_| true).total() <= tree.options.tolerance => Status::Settled,
        Some(limit) => Status::Budget(limit),
        None if !draws.sample.is_empty() => Status::Sampled,
        None if unknown >= stuck / 2.0 => Status::Incomplete,
        None => Status::TooLong,
    }
}

/// The whole texts that the tree or the draws reached.
struct Found {
    /// Those texts and their beginnings, with a symbol for each byte.
    bytes: PrefixTrie,
    texts: Vec<FoundText>,
}

#[derive(Clone, Copy, Default)]
struct FoundText {
    id: PrefixId,
    /// The leaves that hold this text alone, and those that may hold it among others.
    own: Share,
    undecided: Share,
    /// The part of the undecided mass that draws showed to be this text's.
    drawn: Mass,
}

fn symbols(bytes: &[u8]) -> impl Iterator<Item = Symbol> {
    bytes.iter().map(|&byte| Symbol::new(byte.into()))
}

impl Found {
    fn new(tally: &Tally<'_>, draws: &Draws) -> Self {
        let tree = tally.tree;
        let mut bytes = PrefixTrie::default();
        let mut extend = |from, text: &[u8]| symbols(text).fold(from, |at, b| bytes.child(at, b));
        let mut at_nodes = vec![PrefixTrie::ROOT];
        for node in &tree.nodes[1..] {
            let (before, symbol) = tree.stepper.prefixes.split_last(node.prefix).expect("no root");
            let text = tree.stepper.spell(before, Outcome::Symbol(symbol));
            at_nodes.push(extend(at_nodes[node.parent], &text));
        }
        let mut texts = std::collections::BTreeMap::<PrefixId, FoundText>::new();
        let (complete, open): (Vec<_>, Vec<_>) =
            tree.leaves.iter().partition(|leaf| tree.outlook(leaf).is_complete);
        for leaf in complete {
            let id = extend(at_nodes[leaf.node], &tree.ending(leaf));
            texts.entry(id).or_default().own += Share::of(tree, leaf);
        }
        let mut drawn: Vec<_> = draws.sample.iter().chain(&draws.greedy).collect();
        let mut seen = HashSet::new();
        drawn.retain(|draw| {
            let is_new = !tree.outlook(&tree.leaves[draw.leaf]).is_complete;
            draw.is_finished && is_new && seen.insert(draw.prefix)
        });
        drawn.sort_by_key(|draw| Reverse(Priority(draw.mass.constrained)));
        for draw in drawn.iter().take(tree.options.top.saturating_mul(10)) {
            let id = extend(PrefixTrie::ROOT, &tree.stepper.text(draw.prefix));
            texts.entry(id).or_default().drawn += draw.mass;
        }

        // An open leaf may hold any text that begins as it does.
        let mut undecided = vec![Share::default(); bytes.prefix_count()];
        for leaf in open {
            let ending = tree.ending(leaf);
            let found =
                symbols(&ending).try_fold(at_nodes[leaf.node], |at, b| bytes.find_child(at, b));
            if let Some(id) = found {
                undecided[id.index()] += Share::of(tree, leaf);
            }
        }
        for id in 1..undecided.len() {
            let (shorter, _) = bytes.split_last(PrefixId::new(id)).expect("only 0 is the root");
            let inherited = undecided[shorter.index()];
            undecided[id] += inherited;
        }
        let whole =
            |(id, text): (PrefixId, _)| FoundText { id, undecided: undecided[id.index()], ..text };
        Self { texts: texts.into_iter().map(whole).collect(), bytes }
    }

    fn likeliest(&self, tally: &Tally<'_>, valid: Probability) -> Vec<Text> {
        let mut texts: Vec<_> =
            self.texts.iter().map(|at| (at.id, at.sides(tally, valid))).collect();
        texts.retain(|(_, sides)| sides.constrained.high.max(sides.conditioned.high) > 0.0);
        let greater = |sides: &Sides| sides.constrained.estimate.max(sides.conditioned.estimate);
        texts.sort_by_key(|text| Reverse(Priority(greater(&text.1))));
        texts.truncate(tally.tree.options.top);
        texts.sort_by_key(|text| Reverse(Priority(text.1.constrained.estimate)));
        let named = texts.into_iter().map(|(id, Sides { constrained, conditioned })| {
            let bytes: Vec<_> = self.bytes.symbols(id).iter().map(|b| b.index() as u8).collect();
            Text { text: name_of_bytes(&bytes), constrained, conditioned }
        });
        named.collect()
    }

    /// L1 is 2 (1 − Σ min(p, q)), which bounds it from above, and at least twice the difference
    /// that the two sides make to any set of texts, which bounds it from below.
    fn distance(&self, tally: &Tally<'_>, valid: Probability) -> Probability {
        if tally.is_unbent() {
            return Probability::new(0.0, 0.0, 0.0);
        }
        let (mut overlap, mut likely_overlap, mut complete) = (0.0, 0.0, Share::default());
        // The texts that look likelier when constrained, and the others.
        let (mut gaining, mut losing) = (Share::default(), Share::default());
        for text in &self.texts {
            let Sides { constrained, conditioned } = text.sides(tally, valid);
            overlap += constrained.low.min(conditioned.low);
            likely_overlap += text.own.constrained.min(text.own.valid / valid.estimate);
            *(if constrained.low > conditioned.low { &mut gaining } else { &mut losing }) +=
                text.own;
            complete += text.own;
        }
        let mut open = Share::default();
        let leaves = tally.tree.leaves.iter().filter(|leaf| !tally.tree.outlook(leaf).is_complete);
        leaves.for_each(|leaf| open += Share::of(tally.tree, leaf));
        let (gaining, losing) =
            (gaining.bounds(&open, &tally.total), losing.bounds(&open, &tally.total));
        let low = (gaining.constrained.low - gaining.conditioned.high)
            .max(losing.conditioned.low - losing.constrained.high);
        let (low, high) = (2.0 * low.max(0.0), 2.0 * (1.0 - overlap));
        if valid.interval.is_none() {
            let is_known = complete.constrained > 0.5 && valid.estimate > 0.0;
            return Probability::new(
                low,
                high,
                if is_known { 2.0 * (1.0 - likely_overlap) } else { f64::NAN },
            );
        }
        // A draw is one way to split a text, which overstates the distance between whole texts.
        // So the interval can be no narrower than the bounds.
        let drawn = tally.draws.iter().filter(|draw| draw.is_finished);
        let overlaps: Vec<_> =
            drawn.filter_map(|at| Some((at.weight? / valid.estimate).min(1.0))).collect();
        let drawn_overlap = open.constrained * overlaps.iter().sum::<f64>() / overlaps.len() as f64;
        Probability::new(low, high, low)
            .drawn(2.0 * (1.0 - likely_overlap - drawn_overlap), [low, high])
    }
}

impl FoundText {
    /// The estimates count only the ways of splitting the text that were found.
    fn sides(&self, tally: &Tally<'_>, valid: Probability) -> Sides {
        let Sides { constrained, conditioned } = self.own.bounds(&self.undecided, &tally.total);
        let constrained = Probability::new(
            (constrained.low + self.drawn.constrained).min(1.0),
            constrained.high,
            0.0,
        );
        if tally.is_unbent() {
            return Sides { constrained, conditioned: constrained };
        }
        let raw = self.own.valid + self.drawn.raw;
        let low = conditioned.low.max(raw / tally.total.raw()).min(1.0);
        let mut conditioned = Probability::new(low, conditioned.high, raw / valid.estimate);
        if let Some([least, most]) = valid.interval {
            let interval = [raw / most, (self.own.raw() + self.undecided.raw()) / least];
            conditioned = conditioned.drawn(conditioned.estimate, interval);
        }
        Sides { constrained, conditioned }
    }
}
