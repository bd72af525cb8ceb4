//! Reading an audit's figures off the tree and the draws.

mod distortions;
mod evidence;
mod fields;
mod histogram;
mod interval;
mod texts;

use crate::audit::results::{Audit, EventProbability, Status};
use crate::audit::search::{Doubt, Draws, Kind, SearchTree};
use crate::budget::Limit;
use crate::source::Description;
use evidence::Evidence;
pub(super) use interval::effective_size;
use texts::Found;

pub(super) fn summarise(
    tree: &SearchTree<'_>,
    draws: &Draws,
    limit: Option<Limit>,
    description: Description,
) -> Audit {
    let evidence = Evidence::new(tree, draws);
    let found = Found::new(&evidence, draws);
    let event = |(index, pattern): (usize, &String)| {
        let verdict = |position| tree.patterns.implied(position).verdicts[index];
        let answers = evidence.ask(|_, leaf| verdict(leaf.position), |at| verdict(at.position));
        EventProbability { pattern: pattern.clone(), sides: answers.probability(&true) }
    };
    let (texts, unlisted) = found.likeliest();
    Audit {
        texts,
        unlisted,
        events: tree.options.events.iter().enumerate().map(event).collect(),
        valid: found.valid,
        distance: found.distance(),
        queries: tree.model.cache.queries(),
        draws: draws.sample.iter().filter(|draw| draw.has_ended(tree)).count(),
        status: status(tree, draws, limit),
        fields: fields::distributions(&evidence),
        bends: distortions::find(&evidence),
        histogram: histogram::bins(&evidence),
        description,
    }
}

fn status(tree: &SearchTree<'_>, draws: &Draws, limit: Option<Limit>) -> Status {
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
