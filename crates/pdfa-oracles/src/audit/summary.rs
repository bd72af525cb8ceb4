//! Reading an audit's figures off the tree and the draws.

use super::draws::Draws;
use super::results::{Audit, Event, Probability, Status};
use super::search::Doubt;
use super::tally::{Estimate, Tally};
use super::texts::Found;
use super::tree::{Kind, Tree};
use super::{bends, fields, histogram};
use crate::budget::Limit;
use crate::source::Description;

pub(super) fn summarise(
    tree: &Tree<'_>,
    draws: &Draws,
    limit: Option<Limit>,
    description: Description,
) -> Audit {
    let tally = Tally::new(tree, draws);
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
        let answers = tally.ask(|_, leaf| verdict(leaf.position), |at| verdict(at.position));
        Event { pattern: pattern.clone(), sides: answers.probability(&true) }
    };
    let (texts, unlisted) = found.likeliest(&tally, valid);
    Audit {
        texts,
        unlisted,
        events: tree.options.events.iter().enumerate().map(event).collect(),
        valid,
        distance: found.distance(&tally, valid),
        queries: tree.stepper.queries,
        draws: draws.sample.iter().filter(|draw| draw.has_ended(tree)).count(),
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
