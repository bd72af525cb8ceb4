//! Deciding every edge again, on all the traffic that it turned out to carry.
//!
//! The loop decides an edge on the traces that wait at it, and a trace waits at one edge at a time.
//! When traces are long, that is a small part of what passes there in the end.

use pdfa_core::{StateId, TransitionGraph};

use super::evidence::Evidence;
use super::futures::Futures;
use super::safes::Safes;
use super::traffic::{Move, Skeleton, Traffic};
use crate::traces::constants::merging::{
    MAX_REVIEWS, MIN_REVIEW_GAIN, REVIEW_TOLERANCE, SIGNIFICANT_NATS,
};
use crate::traces::corpus::Corpus;
use crate::traces::tables::{FutureId, MoveId, OutcomeId};

/// The futures that followed each move, on two flat tables: a light move has a list, and a heavy
/// one a count for each future.
struct Tallies {
    places: Vec<Place>,
    listed: Vec<(FutureId, f32)>,
    counted: Vec<f64>,
    /// The length of a row of counts.
    width: usize,
}

#[derive(Clone, Copy)]
enum Place {
    Listed { start: u32, end: u32 },
    Counted { row: u32 },
}

impl Tallies {
    /// Empty tallies that will come to these weights. No observation weighs under 1.
    fn new(weights: impl Iterator<Item = f64>, width: usize) -> Self {
        let (mut listed, mut rows) = (0, 0);
        let place = |weight: f64| {
            if weight < width as f64 / 2.0 {
                let start = listed;
                listed += weight as u32;
                Place::Listed { start, end: start }
            } else {
                rows += 1;
                Place::Counted { row: rows - 1 }
            }
        };
        let places = weights.map(place).collect();
        let (listed, counted) =
            (vec![Default::default(); listed as usize], vec![0.0; rows as usize * width]);
        Self { places, listed, counted, width }
    }

    #[inline]
    fn add(&mut self, id: MoveId, leaf: FutureId, weight: f64) {
        match &mut self.places[id] {
            Place::Counted { row } => {
                self.counted[*row as usize * self.width + leaf.index()] += weight
            }
            Place::Listed { end, .. } => {
                self.listed[*end as usize] = (leaf, weight as f32);
                *end += 1;
            }
        }
    }

    fn get(&self, id: MoveId) -> impl Iterator<Item = (FutureId, f32)> {
        let (listed, counted) = match self.places[id] {
            Place::Listed { start, end } => (&self.listed[start as usize..end as usize], &[][..]),
            Place::Counted { row } => {
                (&[][..], &self.counted[row as usize * self.width..][..self.width])
            }
        };
        let counted = counted.iter().enumerate().filter(|(_, count)| **count > 0.0);
        counted
            .map(|(leaf, &count)| (FutureId::new(leaf), count as f32))
            .chain(listed.iter().copied())
    }
}

/// Reviews a skeleton, and again for as long as that improves the fit much, or adds half as many
/// states again.
///
/// Edges are decided one at a time and on the near future, so together they can undo a distinction
/// that only pays further on. A review that makes the fit clearly worse is therefore rejected.
pub(super) fn review(corpus: Corpus<'_>, futures: &Futures, mut traffic: Traffic) -> Traffic {
    for _ in 0..MAX_REVIEWS {
        let (old, new) = decide_again(corpus, futures, traffic);
        let (before, after) = (old.penalised_likelihood(), new.skeleton.penalised_likelihood());
        if before - after > SIGNIFICANT_NATS + REVIEW_TOLERANCE * before.abs() {
            drop(new);
            return old.carry(corpus);
        }
        traffic = new;
        let has_grown = 2 * traffic.skeleton.state_count() >= 3 * old.state_count();
        if !has_grown && after - before < MIN_REVIEW_GAIN * before.abs() {
            break;
        }
    }
    traffic
}

/// One pass over the edges, heaviest first. Gives the old skeleton, and the traffic on the new one.
pub(super) fn decide_again(
    corpus: Corpus<'_>,
    futures: &Futures,
    Traffic { skeleton, path }: Traffic,
) -> (Skeleton, Traffic) {
    let moves = &skeleton.moves;
    // The start of a trace is tallied as one more move.
    let (start, weights) = (MoveId::new(moves.len()), moves.iter().map(|taken| taken.weight));
    let mut tallies = Tallies::new(weights.chain([f64::INFINITY]), futures.nodes.len());
    for trace in corpus.traces() {
        let mut last = start;
        for position in trace.positions() {
            tallies.add(
                std::mem::replace(&mut last, path[position]),
                futures.at(position),
                trace.weight,
            );
        }
    }
    drop(path);

    let mut safes = Safes::new(futures, corpus.symbol_kinds());
    let mut evidence = Evidence::new(futures);
    // For each state, the one whose edges it has: itself, or the one that it is split from.
    let mut origins: Vec<StateId> = skeleton.visits.iter().map(|_| safes.add()).collect();
    evidence.gather(tallies.get(start));
    safes.pool(TransitionGraph::INITIAL, &evidence, 1.0);
    let edge = |(id, taken): (usize, &Move)| {
        Some((taken.weight, MoveId::new(id), taken.outcome.symbol()?))
    };
    let mut edges: Vec<_> = moves.iter().enumerate().filter_map(edge).collect();
    for &(_, edge, symbol) in &edges {
        evidence.gather(tallies.get(edge));
        safes.pool(moves[edge].target, &evidence, 1.0);
        safes.count_edge(symbol, moves[edge].target, 1.0);
    }

    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut targets: Vec<StateId> = moves.iter().map(|taken| taken.target).collect();
    for (_, edge, symbol) in edges {
        let (old, old_weight) = (targets[edge], safes.weight(targets[edge]));
        evidence.gather(tallies.get(edge));
        safes.pool(old, &evidence, -1.0);
        safes.count_edge(symbol, old, -1.0);
        // The edge that brings most of a state's traffic defines that state. It leaves only for a
        // heavier one: otherwise it would swap good onward edges for less certain ones.
        let defines = 2.0 * evidence.weight() > old_weight;
        targets[edge] = match safes.target(symbol, &evidence, Some(old)) {
            Some(safe) if !defines || safes.weight(safe) >= old_weight => safe,
            None if !defines => {
                origins.push(origins[old.index()]);
                safes.add()
            }
            _ => old,
        };
        safes.pool(targets[edge], &evidence, 1.0);
        safes.count_edge(symbol, targets[edge], 1.0);
    }
    drop((tallies, safes));

    let traffic = Traffic::route(corpus, TransitionGraph::INITIAL, |state, symbol| {
        let outcome = OutcomeId::of(symbol);
        let edge = skeleton.find(origins[state.index()], outcome);
        edge.map_or(skeleton.usual_targets[outcome], |edge| targets[edge])
    });
    (skeleton, traffic)
}
