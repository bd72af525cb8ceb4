//! Judging every edge again, on all the traffic that it turned out to carry.
//!
//! The loop decides an edge on the traces that wait at it, and a trace waits at one edge at a time.
//! When traces are long, that is a small part of what passes there in the end.

use super::corpus::Corpus;
use super::futures::Futures;
use super::judge::{Bar, Evidence, Judge};
use super::skeleton::{Skeleton, Traffic};

/// A review may lose this share of the fit, since contexts win back more from a tidier skeleton.
const TOLERATED_SHARE: f64 = 0.005;

/// The futures that followed one edge: a list while that is the smaller, then a count for each.
#[derive(Clone, Default)]
struct Tally {
    listed: Vec<(u16, f32)>,
    counted: Vec<f64>,
}

impl Tally {
    #[inline]
    fn add(&mut self, leaf: u16, weight: f64, futures: usize) {
        if let Some(count) = self.counted.get_mut(usize::from(leaf)) {
            *count += weight;
            return;
        }
        self.listed.push((leaf, weight as f32));
        if self.listed.len() >= futures / 2 {
            self.counted = vec![0.0; futures];
            for (leaf, weight) in std::mem::take(&mut self.listed) {
                self.counted[usize::from(leaf)] += f64::from(weight);
            }
        }
    }

    fn iter(&self) -> impl Iterator<Item = (u16, f32)> {
        let counted = (0..).zip(&self.counted).filter(|(_, count)| **count > 0.0);
        counted.map(|(leaf, &count)| (leaf, count as f32)).chain(self.listed.iter().copied())
    }
}

/// The skeleton after one review, or as it was if that would make its fit clearly worse.
///
/// Edges are judged one at a time and on the near future, so together they can undo a distinction
/// that only pays further on. With no room for new states, they go to states that suit them badly.
pub(super) fn review(
    corpus: Corpus<'_>,
    futures: &Futures,
    skeleton: &Skeleton,
    bar: Bar,
) -> Skeleton {
    let fit = if bar.is_tight { Traffic::log_likelihood } else { Traffic::penalised_fit };
    let (reviewed, before) = judge_again(corpus, futures, skeleton, bar, fit);
    let after = fit(&Traffic::route(corpus, &reviewed, |_, _, _| ()));
    let slack = if bar.is_tight { 0.0 } else { bar.margin - TOLERATED_SHARE * before };
    if after < before - slack { skeleton.clone() } else { reviewed }
}

/// The skeleton in which the last symbol decides the state: one state, with its edges judged again.
pub(super) fn classes(corpus: Corpus<'_>, futures: &Futures, bar: Bar) -> Skeleton {
    judge_again(corpus, futures, &Skeleton::single(corpus.symbols()), bar, |_| 0.0).0
}

/// The new skeleton, and the fit of the old one.
fn judge_again(
    corpus: Corpus<'_>,
    futures: &Futures,
    skeleton: &Skeleton,
    bar: Bar,
    fit: impl Fn(&Traffic) -> f64,
) -> (Skeleton, f64) {
    let (mut starts, mut tallies) = (Tally::default(), Vec::new());
    let size = futures.nodes.len();
    let traffic = Traffic::route(corpus, skeleton, |trace, step, id| {
        if id == tallies.len() {
            tallies.push(Tally::default());
        }
        if step == 0 {
            starts.add(futures.at[trace.start], trace.weight, size);
        }
        if step < trace.symbols.len() {
            tallies[id].add(futures.at[trace.start + step + 1], trace.weight, size);
        }
    });

    let before = fit(&traffic);
    let Traffic { ids, moves, states, .. } = traffic;

    let mut judge = Judge::new(futures, corpus.symbols(), bar);
    let mut evidence = Evidence::new(futures);
    let mut origins: Vec<u32> = (0..states).map(|_| judge.add_state() as u32).collect();
    evidence.gather(starts.iter());
    judge.pool(0, &evidence, 1.0);
    let is_edge = |&id: &usize| (moves[id].outcome as usize) < corpus.symbols();
    let mut edges: Vec<usize> = (0..moves.len()).filter(is_edge).collect();
    for &edge in &edges {
        evidence.gather(tallies[edge].iter());
        judge.pool(moves[edge].target as usize, &evidence, 1.0);
        judge.count_edge(moves[edge].outcome as usize, moves[edge].target as usize, 1.0);
    }

    edges.sort_by(|&a, &b| moves[b].weight.total_cmp(&moves[a].weight));
    let mut targets: Vec<u32> = moves.iter().map(|taken| taken.target).collect();
    for edge in edges {
        let (symbol, old) = (moves[edge].outcome as usize, moves[edge].target as usize);
        let old_weight = judge.weight(old);
        evidence.gather(tallies[edge].iter());
        judge.pool(old, &evidence, -1.0);
        judge.count_edge(symbol, old, -1.0);
        // The edge that brings most of a state's traffic defines that state. It leaves only for a
        // heavier one: otherwise it would swap good onward edges for less certain ones.
        let defines = 2.0 * evidence.weight() > old_weight;
        let new = match judge.target(symbol, &evidence, Some(old)) {
            Some(state) if !defines || judge.weight(state) >= old_weight => state,
            None if !defines => {
                origins.push(origins[old]);
                judge.add_state()
            }
            _ => old,
        };
        judge.pool(new, &evidence, 1.0);
        judge.count_edge(symbol, new, 1.0);
        targets[edge] = new as u32;
    }
    (Skeleton::new(ids, targets, origins, judge.usual_targets()), before)
}
