//! The clusters, as the states of a [`Pdfa`].

use pdfa_core::job::checkpoint;
use pdfa_core::{Backoff, Edge, Pdfa, PdfaBuilder, StateId};

use super::clusters::Clusters;
use super::constants::MIN_FLOW;

/// The ordinary model's states come first, and the clusters follow. A cluster backs off to its base
/// for the edges that were too rare to follow. A base's edges lead to the most visited cluster of
/// their target. States that nothing leads to are left out.
pub fn assemble(clusters: &Clusters<'_>) -> Pdfa {
    let Clusters { ordinary, bases, visits, .. } = clusters;
    // A cluster with next to no visits has no beliefs to speak of, so its base stands for it.
    let state_of = |cluster: usize| match visits[cluster] >= MIN_FLOW / 2.0 {
        true => StateId::new(ordinary.state_count() + cluster),
        false => bases[cluster],
    };
    let mut busiest: Vec<usize> = (0..ordinary.state_count()).collect();
    for (cluster, &base) in bases.iter().enumerate() {
        if visits[cluster] > visits[busiest[base]] {
            busiest[base] = cluster;
        }
    }

    let mut builder = PdfaBuilder::like(ordinary);
    builder.set_initial(state_of(ordinary.initial().index()));
    for state in ordinary.states() {
        let onward = |edge: &Edge| Edge { target: state_of(busiest[edge.target]), ..*edge };
        let edges = ordinary.edges(state).iter().map(onward);
        builder.add_state(ordinary.stop(state), edges, ordinary.backoff(state));
    }
    for (cluster, &base) in bases.iter().enumerate() {
        checkpoint();
        let row = clusters.row(cluster);
        let total: f64 = row.iter().copied().map(f64::from).sum();
        let probability = |outcome: usize| f64::from(row[outcome]) / total;
        let (mut edges, mut rare_here, mut rare_in_base) = (Vec::new(), 0.0, 0.0);
        for symbol in ordinary.alphabet().symbols() {
            let probability = probability(symbol.index());
            if let Some(target) = clusters.target(cluster, symbol) {
                edges.push(Edge { symbol, target: state_of(target), probability });
            } else {
                rare_here += probability;
                rare_in_base += ordinary.step(base, symbol).map_or(0.0, |edge| edge.probability);
            }
        }
        let backoff = Backoff { weight: rare_here / rare_in_base, target: base };
        builder.add_state(probability(row.len() - 1), edges, (rare_here > 0.0).then_some(backoff));
    }
    builder.build().expect("each cluster's probabilities sum to 1").trim()
}
