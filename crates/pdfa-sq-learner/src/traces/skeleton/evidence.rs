//! The evidence about one edge: how often each future followed it.

use super::futures::{FutureId, Futures, ROOT};

/// Counts on the tree of futures. Its buffers are reused from edge to edge.
pub(super) struct Evidence<'a> {
    futures: &'a Futures,
    pub counts: Vec<f64>,
    /// The leaves that have a count.
    pub leaves: Vec<FutureId>,
    /// Their ancestors.
    pub inner: Vec<FutureId>,
}

impl<'a> Evidence<'a> {
    pub fn new(futures: &'a Futures) -> Self {
        let counts = vec![0.0; futures.nodes.len()];
        Self { futures, counts, leaves: Vec::new(), inner: Vec::new() }
    }

    /// Replaces the evidence with these leaves and positive weights.
    pub fn gather(&mut self, observations: impl IntoIterator<Item = (FutureId, f32)>) {
        let Self { futures, counts, leaves, inner } = self;
        leaves.drain(..).chain(inner.drain(..)).for_each(|node| counts[node] = 0.0);
        observations.into_iter().for_each(|(leaf, weight)| {
            if counts[leaf] == 0.0 {
                leaves.push(leaf);
            }
            counts[leaf] += f64::from(weight);
        });
        for &leaf in leaves.iter() {
            let weight = counts[leaf];
            futures.climb(futures.nodes[leaf].parent, |node| {
                if counts[node] == 0.0 {
                    inner.push(node);
                }
                counts[node] += weight;
            });
        }
    }

    pub fn weight(&self) -> f64 {
        self.counts[ROOT]
    }

    /// The nodes that have a count.
    pub fn nodes(&self) -> impl Iterator<Item = FutureId> {
        self.leaves.iter().chain(&self.inner).copied()
    }
}
