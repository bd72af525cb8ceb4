//! Deciding every edge again, on all the traffic that it turned out to carry.
//!
//! The loop decides an edge on the traces that wait at it, and a trace waits at one edge at a time.
//! When traces are long, that is a small part of what passes there in the end.

use pdfa_core::job::checkpoint;
use pdfa_core::{StateId, TransitionGraph};

use super::evidence::Evidence;
use super::futures::{FutureId, Futures};
use super::replay::{Move, Replay, Skeleton};
use super::safes::Safes;
use crate::traces::constants::*;
use crate::traces::corpus::Corpus;
use crate::traces::tables::{MoveId, OutcomeId};

/// The futures that followed a move.
enum Tally {
    /// Each observation of a light move, or of one that is too heavy to count.
    Listed(Vec<(FutureId, f32)>),
    /// A heavy move's count for each future. These are reached at random, so small ones are quicker.
    Counted(Vec<u32>),
}

impl Tally {
    /// An empty tally that will come to this weight. An observation's weight is a whole number from 1.
    fn new(weight: f64, futures: &Futures) -> Self {
        if weight < futures.nodes.len() as f64 / 2.0 {
            Self::Listed(Vec::with_capacity(weight as usize))
        } else if weight <= f64::from(u32::MAX) {
            Self::Counted(vec![0; futures.nodes.len()])
        } else {
            Self::Listed(Vec::new())
        }
    }

    #[inline]
    fn add(&mut self, leaf: FutureId, weight: f64) {
        match self {
            Self::Listed(list) => list.push((leaf, weight as f32)),
            Self::Counted(counts) => counts[leaf] += weight as u32,
        }
    }

    fn copy_to(&self, evidence: &mut Evidence<'_>) {
        match self {
            Self::Listed(list) => evidence.gather(list.iter().copied()),
            Self::Counted(counts) => {
                let all = (0..).map(FutureId::new).zip(counts.iter().map(|&count| count as f32));
                evidence.gather(all.filter(|&(_, count)| count > 0.0));
            }
        }
    }
}

/// Reviews a skeleton, and again for as long as that clearly improves the fit, or takes the number of
/// states well past its earlier peak. The fit and that number are bounded, so it ends.
///
/// Edges are decided one at a time and on the near future, so together they can undo a distinction
/// that only pays further on. A review that makes the fit much worse is therefore rejected.
pub(super) fn review<'a>(mut replay: Replay<'a>, futures: &Futures) -> Replay<'a> {
    let mut most_states = 0;
    loop {
        let old;
        (old, replay) = decide_again(replay, futures);
        let (before, after) = (old.penalised_likelihood(), replay.skeleton.penalised_likelihood());
        if before - after > SIGNIFICANT_NATS + REVIEW_TOLERANCE * before.abs() {
            return old.replay(replay.corpus);
        }
        most_states = old.state_count().max(most_states);
        let has_grown = replay.skeleton.state_count() as f64 >= REVIEW_GROWTH * most_states as f64;
        let has_gained = after - before > CLEAR_SHARE * before.abs();
        if !has_grown && !has_gained {
            return replay;
        }
    }
}

/// A state for each class of last symbols. This leaves the most to the contexts, and suits text,
/// where merging on thin evidence forgets what they need.
pub fn classes<'a>(corpus: Corpus<'a>, futures: &Futures) -> Replay<'a> {
    // With one state, each symbol has one edge, and deciding those sorts the symbols.
    let (_, mut replay) = decide_again(Replay::new(corpus, (), |_, _| ()), futures);
    replay.skeleton.is_by_symbol = true;
    replay
}

/// One pass over the edges, heaviest first. Gives the old skeleton, and the replay on the new one.
fn decide_again<'a>(replay: Replay<'a>, futures: &Futures) -> (Skeleton, Replay<'a>) {
    let Replay { corpus, skeleton, path } = replay;
    let moves = &skeleton.moves;
    // The move that ends a trace has no future, so the start of a trace has a tally of its own.
    let weight = |taken: &Move| taken.outcome.symbol().map_or(0.0, |_| taken.weight);
    let mut tallies: Vec<_> = moves.iter().map(|it| Tally::new(weight(it), futures)).collect();
    let mut starts = Tally::new(skeleton.visits[TransitionGraph::INITIAL], futures);
    for trace in corpus.traces() {
        starts.add(futures.at(trace.start), trace.weight);
        for position in trace.positions().skip(1) {
            tallies[path[position - 1]].add(futures.at(position), trace.weight);
        }
    }
    drop(path);

    let mut safes = Safes::new(futures, corpus.symbol_kinds());
    let mut evidence = Evidence::new(futures);
    // For each state, the one whose edges it has: itself, or the one that it is split from.
    let mut origins: Vec<StateId> = skeleton.visits.iter().map(|_| safes.add()).collect();
    starts.copy_to(&mut evidence);
    safes.pool(TransitionGraph::INITIAL, &evidence, 1.0);
    let edge = |(id, taken): (usize, &Move)| {
        Some((taken.weight, MoveId::new(id), taken.outcome.symbol()?))
    };
    let mut edges: Vec<_> = moves.iter().enumerate().filter_map(edge).collect();
    for &(_, edge, symbol) in &edges {
        checkpoint();
        tallies[edge].copy_to(&mut evidence);
        safes.pool(moves[edge].target, &evidence, 1.0);
        safes.count_edge(symbol, moves[edge].target, 1.0);
    }

    edges.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut targets: Vec<StateId> = moves.iter().map(|taken| taken.target).collect();
    for (_, edge, symbol) in edges {
        checkpoint();
        let (old, old_weight) = (targets[edge], safes.weight(targets[edge]));
        tallies[edge].copy_to(&mut evidence);
        safes.pool(old, &evidence, -1.0);
        safes.count_edge(symbol, old, -1.0);
        // The edge that brings most of a state's traffic defines that state. It leaves only for a
        // heavier one: otherwise it would swap good onward edges for less certain ones.
        let defines = 2.0 * evidence.weight() > old_weight;
        targets[edge] = match safes.target(symbol, &evidence, Some(old)) {
            Some(safe) if !defines || safes.weight(safe) >= old_weight => safe,
            None if !defines => {
                origins.push(origins[old]);
                safes.add()
            }
            _ => old,
        };
        safes.pool(targets[edge], &evidence, 1.0);
        safes.count_edge(symbol, targets[edge], 1.0);
    }
    drop((tallies, safes));

    let replay = Replay::new(corpus, TransitionGraph::INITIAL, |state, symbol| {
        let outcome = OutcomeId::of(symbol);
        let edge = skeleton.find(origins[state], outcome);
        edge.map_or(skeleton.usual_targets[outcome], |edge| targets[edge])
    });
    (skeleton, replay)
}
