//! Finding and removing the states that no trace reaches.

use crate::{Backoff, Edge, Pdfa, PdfaBuilder, StateId};

impl Pdfa {
    /// The states that some prefix with a positive probability leads to, in breadth-first order.
    pub fn reachable(&self) -> Vec<StateId> {
        let mut order = vec![self.initial()];
        let mut seen = vec![false; self.state_count()];
        seen[self.initial().index()] = true;
        // A state that many back off to is not read whole each time: its edges to states
        // already seen are struck off.
        let mut unspent: Vec<Option<Vec<Edge>>> = vec![None; self.state_count()];
        let mut nearer = Vec::new();
        let mut done = 0;
        while let Some(&state) = order.get(done) {
            done += 1;
            nearer.clear();
            for (owner, _) in self.chain(state).take_while(|&(_, weight)| weight > 0.0) {
                let mut is_spent = |edge: &Edge| {
                    if edge.probability == 0.0 || seen[edge.target.index()] {
                        return true;
                    }
                    let overrides = |&near: &StateId| {
                        self.edges(near)
                            .binary_search_by_key(&edge.symbol, |own| own.symbol)
                            .is_ok()
                    };
                    if !nearer.iter().any(overrides) {
                        seen[edge.target.index()] = true;
                        order.push(edge.target);
                    }
                    seen[edge.target.index()]
                };
                if owner == state {
                    self.edges(state).iter().for_each(|edge| _ = is_spent(edge));
                } else {
                    let edges =
                        unspent[owner.index()].get_or_insert_with(|| self.edges(owner).to_vec());
                    edges.retain(|edge| !is_spent(edge));
                }
                nearer.push(owner);
            }
        }
        order
    }

    /// The same distribution with only the reachable states and those that they back off to, and
    /// without zero-probability edges, except where one blocks a back-off.
    pub fn trim(&self) -> Pdfa {
        let mut kept = self.reachable();
        let mut renamed = vec![None; self.state_count()];
        for (index, state) in kept.iter().enumerate() {
            renamed[state.index()] = Some(StateId::new(index));
        }
        let mut builder = PdfaBuilder::like(self);
        let mut done = 0;
        while let Some(&state) = kept.get(done) {
            let backoff =
                self.backoff(state).filter(|backoff| backoff.weight > 0.0).map(|backoff| {
                    let target = *renamed[backoff.target.index()].get_or_insert_with(|| {
                        kept.push(backoff.target);
                        StateId::new(kept.len() - 1)
                    });
                    Backoff { target, ..backoff }
                });
            // No trace takes an edge whose target is gone, so it may lead anywhere.
            let edges =
                self.edges(state).iter().filter(|edge| edge.probability > 0.0 || backoff.is_some());
            let edges = edges.map(|edge| Edge {
                target: renamed[edge.target.index()].unwrap_or(StateId::new(done)),
                ..*edge
            });
            builder.add_state(self.stop(state), edges, backoff);
            done += 1;
        }
        builder.build_unchecked().with_records_of(self)
    }
}
