//! Deciding every edge again, on all the traffic that it turned out to carry.
//!
//! The loop decides an edge on the traces that wait at it, and a trace waits at one edge at a time.
//! When traces are long, that is a small part of what passes there in the end.

use pdfa_core::{StateId, TransitionGraph};

use super::evidence::Evidence;
use super::futures::Futures;
use super::safes::Safes;
use super::traffic::{Move, Skeleton, Traffic};
use crate::traces::constants::merging::{MAX_REVIEWS, REVIEW_TOLERANCE, SIGNIFICANT_NATS};
use crate::traces::corpus::Corpus;
use crate::traces::tables::{FutureId, MoveId, OutcomeId};

/// The futures that followed one edge: a list while that is the smaller, then a count for each.
#[derive(Clone, Default)]
struct Tally {
    listed: Vec<(FutureId, f32)>,
    counted: Vec<f64>,
}

impl Tally {
    #[inline]
    fn add(&mut self, futures: &Futures, position: usize, weight: f64) {
        let leaf = futures.at(position);
        if let Some(count) = self.counted.get_mut(leaf.index()) {
            *count += weight;
            return;
        }
        self.listed.push((leaf, weight as f32));
        if self.listed.len() >= futures.nodes.len() / 2 {
            self.counted = vec![0.0; futures.nodes.len()];
            for (leaf, weight) in std::mem::take(&mut self.listed) {
                self.counted[leaf] += f64::from(weight);
            }
        }
    }

    fn iter(&self) -> impl Iterator<Item = (FutureId, f32)> {
        let counted = self.counted.iter().enumerate().filter(|(_, count)| **count > 0.0);
        let counted = counted.map(|(leaf, &count)| (FutureId::new(leaf), count as f32));
        counted.chain(self.listed.iter().copied())
    }
}

/// Reviews a skeleton, and again for as long as that adds half as many states again.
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
        if 2 * traffic.skeleton.state_count() < 3 * old.state_count() {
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
    let (mut starts, mut tallies) = (Tally::default(), vec![Tally::default(); moves.len()]);
    for trace in corpus.traces() {
        starts.add(futures, trace.start, trace.weight);
        for position in trace.positions().skip(1) {
            tallies[path[position - 1]].add(futures, position, trace.weight);
        }
    }
    drop(path);

    let mut safes = Safes::new(futures, corpus.symbol_kinds());
    let mut evidence = Evidence::new(futures);
    // For each state, the one whose edges it has: itself, or the one that it is split from.
    let mut origins: Vec<StateId> = skeleton.visits.iter().map(|_| safes.add()).collect();
    evidence.gather(starts.iter());
    safes.pool(TransitionGraph::INITIAL, &evidence, 1.0);
    let edge = |(id, taken): (usize, &Move)| {
        Some((taken.weight, MoveId::new(id), taken.outcome.symbol()?))
    };
    let mut edges: Vec<_> = moves.iter().enumerate().filter_map(edge).collect();
    for &(_, edge, symbol) in &edges {
        evidence.gather(tallies[edge].iter());
        safes.pool(moves[edge].target, &evidence, 1.0);
        safes.count_edge(symbol, moves[edge].target, 1.0);
    }

    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut targets: Vec<StateId> = moves.iter().map(|taken| taken.target).collect();
    for (_, edge, symbol) in edges {
        let (old, old_weight) = (targets[edge], safes.weight(targets[edge]));
        evidence.gather(tallies[edge].iter());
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
