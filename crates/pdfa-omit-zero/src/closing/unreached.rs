//! States for the parts of a guide that a run did not reach.
//!
//! A stand-in costs no query. It allows what the guide allows, in proportion to each outcome's
//! mean probability in the learned states.

use std::collections::VecDeque;

use hashbrown::HashMap;
use pdfa_core::{Distribution, Edge, MAX_EXPANDED_EDGES, Outcome, PdfaBuilder, StateId};
use pdfa_oracles::guide::{GuideRow, GuideState};
use pdfa_oracles::{Guide, ModelError};

/// Past this many edges, stand-ins allow only one way to a stop, since a guide may be vast.
const FULL_EDGES: usize = 200_000;

#[derive(Default)]
pub(super) struct StandIns {
    /// A state of the result for each state of the guide that has one.
    states: HashMap<GuideState, StateId>,
    state_count: usize,
    /// The stand-ins that have a number but no row yet, in the order of their numbers.
    unwritten: VecDeque<GuideState>,
    /// Each outcome's total probability in the learned states that allow it, and their number.
    totals: HashMap<Outcome, (f64, f64)>,
}

impl StandIns {
    /// None yet, after learned states with these states of the guide.
    pub fn new(learned: impl ExactSizeIterator<Item = GuideState>) -> Self {
        let mut stand_ins = Self { state_count: learned.len(), ..Self::default() };
        for (index, guide) in learned.enumerate() {
            stand_ins.states.entry(guide).or_insert(StateId::new(index));
        }
        stand_ins
    }

    /// A state with this state of the guide, which is a new stand-in if there is none.
    pub fn state_for(&mut self, guide: GuideState) -> StateId {
        *self.states.entry(guide).or_insert_with(|| {
            self.unwritten.push_back(guide);
            self.state_count += 1;
            StateId::new(self.state_count - 1)
        })
    }

    /// Takes each outcome's mean from the learned states' distributions, if a stand-in needs it.
    pub fn average(&mut self, learned: &[&Distribution]) {
        let needed = if self.unwritten.is_empty() { &[] } else { learned };
        for (outcome, probability) in needed.iter().flat_map(|next| next.outcomes()) {
            let total = self.totals.entry(outcome).or_default();
            *total = (total.0 + probability, total.1 + 1.0);
        }
    }

    /// Adds the stand-ins, and those that they need in turn. Gives their distributions.
    pub fn add_to(
        mut self,
        builder: &mut PdfaBuilder,
        guide: &mut dyn Guide,
    ) -> Result<Vec<Distribution>, ModelError> {
        let (mut added, mut edge_count) = (Vec::new(), 0);
        while let Some(state) = self.unwritten.pop_front() {
            let row =
                if edge_count > FULL_EDGES { guide.way_out(state) } else { guide.row(state) }?;
            let distribution =
                self.guess(&row).ok_or_else(|| ModelError::failed("the guide has a dead end"))?;
            let edges = distribution.next().iter().filter_map(|&(symbol, probability)| {
                Some(Edge { symbol, probability, target: self.state_for(row.step(symbol)?.1) })
            });
            builder.add_state(distribution.stop(), edges, None);
            edge_count += distribution.next().len();
            added.push(distribution);
            if edge_count > MAX_EXPANDED_EDGES {
                return Err(ModelError::failed("the guide is too large to close a run under"));
            }
        }
        Ok(added)
    }

    fn guess(&self, row: &GuideRow) -> Option<Distribution> {
        let unseen = (row.symbols.len() as f64 + 1.0).recip();
        let mean = |outcome| self.totals.get(&outcome).map_or(unseen, |total| total.0 / total.1);
        let next =
            row.iter().map(|(symbol, weight, _)| (symbol, weight * mean(Outcome::Symbol(symbol))));
        Distribution::from_weights(row.stop * mean(Outcome::Stop), next)
    }
}
