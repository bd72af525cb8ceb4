//! Noticing how the graph has changed between two queries.

use pdfa_core::{Revision, StateId, Symbol, TransitionGraph};

pub(super) enum Change {
    /// The graph has everything that it had, and these edges.
    Grown(Vec<(StateId, Symbol, StateId)>),
    /// It is another graph, or the first.
    Replaced,
}

/// A copy of the graph that was last asked about.
#[derive(Clone, Debug, Default)]
pub(super) struct LastGraph {
    revision: Option<Revision>,
    rows: Vec<Vec<(Symbol, StateId)>>,
}

impl LastGraph {
    /// What has changed since the last call, if anything.
    #[inline]
    pub fn update(&mut self, graph: &TransitionGraph) -> Option<Change> {
        (self.revision != Some(graph.revision())).then(|| self.compare(graph))
    }

    fn compare(&mut self, graph: &TransitionGraph) -> Change {
        let grown = self.revision.replace(graph.revision()).is_some()
            && self.rows.len() <= graph.state_count()
            && graph
                .states()
                .zip(&self.rows)
                .all(|(state, row)| graph.edges(state).starts_with(row));
        if !grown {
            self.rows.clear();
        }
        self.rows.resize(graph.state_count(), Vec::new());
        let mut added = Vec::new();
        for (state, row) in graph.states().zip(&mut self.rows) {
            let new = &graph.edges(state)[row.len()..];
            added.extend(new.iter().map(|&(symbol, target)| (state, symbol, target)));
            row.extend(new);
        }
        if grown { Change::Grown(added) } else { Change::Replaced }
    }
}
