//! A picture of a model or of a log, before it takes a format.
//!
//! `of_model` and `of_log` each make a `graph` and a `sidebar`, and `detail` chooses the arrows to show.

mod detail;
pub mod graph;
mod of_log;
mod of_model;
pub mod sidebar;

use std::num::NonZeroUsize;

use crate::Pdfa;
use crate::analysis::AnalysisError;
use crate::map::ProcessMap;
use detail::Detail;
use graph::{Graph, View};
use of_log::OfLog;
pub(super) use of_log::box_name;
use of_model::OfModel;
use sidebar::Sidebar;

/// A whole, small automaton, ready to be drawn.
///
/// An *edge* of a picture is all the transitions from one state to another. Its *flow* is how
/// often traces take it. The edges with the least flow may be left out, and the caption says so.
#[derive(Clone, Debug)]
pub struct Picture<'a> {
    subject: Subject<'a>,
    pub(super) graph: Graph,
    pub(super) detail: Detail,
    /// How many of the arrows it shows.
    pub(super) shown: usize,
}

#[derive(Clone, Debug)]
enum Subject<'a> {
    Model(Box<OfModel<'a>>),
    Log(OfLog<'a>),
}

/// How much a picture shows.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Coverage {
    /// The states that are drawn. In a map these are the boxes, with the start.
    pub states: usize,
    /// The edges that are drawn.
    pub edges: usize,
    /// The share of all steps that take one of those edges. In a map, a step counts only if the
    /// boxes name both its activities.
    pub steps_shown: f64,
    /// The share of all endings that are marked on one of those states.
    pub endings_shown: f64,
}

impl<'a> Picture<'a> {
    /// The picture of a model, with `max_edges` edges, or for `None`, as many as are easy to read.
    ///
    /// A model of tokens is drawn over words. One that is too large to read is first
    /// [reduced](crate::reduce) to the closest small automaton.
    pub fn new(model: &'a Pdfa, max_edges: Option<usize>) -> Result<Self, AnalysisError> {
        Self::with_max_states(model, None, max_edges)
    }

    /// Like [`Self::new`], but reduces the model if, and only if, it has more than `max_states`.
    pub fn with_max_states(
        model: &'a Pdfa,
        max_states: Option<NonZeroUsize>,
        max_edges: Option<usize>,
    ) -> Result<Self, AnalysisError> {
        let (subject, graph, detail) = OfModel::new(model, max_states, max_edges)?;
        Ok(Self::of(Subject::Model(Box::new(subject)), graph, detail, max_edges))
    }

    /// The picture of a log's map, with at most `max_edges` edges, or for `None`, the main ones.
    /// Every box leads to an ending, unless there are too few edges for even one path.
    pub fn of_map(map: &'a ProcessMap, max_edges: Option<usize>) -> Self {
        let subject = OfLog { map };
        let graph = subject.graph();
        let mut detail = Detail::new(&graph);
        let max_edges = max_edges.map(|most| detail.rest_within(&graph, most));
        Self::of(Subject::Log(subject), graph, detail, max_edges)
    }

    fn of(subject: Subject<'a>, graph: Graph, detail: Detail, max_edges: Option<usize>) -> Self {
        let shown = max_edges.unwrap_or(detail.readable).min(graph.arrows.len());
        Self { subject, graph, detail, shown }
    }

    /// How much it shows, in figures.
    pub fn coverage(&self) -> Coverage {
        let view = self.view(self.shown);
        Coverage {
            states: view.places.len(),
            edges: view.arrows.len(),
            steps_shown: view.steps_shown(),
            endings_shown: view.endings_shown(),
        }
    }

    /// How much it shows, in words, and what reducing the model cost.
    pub fn summary(&self) -> String {
        self.caption(&self.view(self.shown)).swap_remove(0)
    }

    /// The picture with so many arrows.
    pub(super) fn view(&self, arrows: usize) -> View<'_> {
        self.graph.view(&self.detail.order[..arrows])
    }

    pub(super) fn sidebar(&self) -> Result<Sidebar, AnalysisError> {
        match &self.subject {
            Subject::Model(model) => model.sidebar(&self.graph),
            Subject::Log(log) => Ok(log.sidebar(&self.graph)),
        }
    }

    /// The summary, and then sentences on how to read the picture.
    pub(super) fn caption(&self, view: &View<'_>) -> Vec<String> {
        let (summary, legend) = match &self.subject {
            Subject::Model(model) => (model.summary(view), model.legend()),
            Subject::Log(log) => (log.summary(view), log.legend(view)),
        };
        [summary].into_iter().chain(legend).collect()
    }
}
