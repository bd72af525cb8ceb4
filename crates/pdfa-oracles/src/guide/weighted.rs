//! A guide from an automaton.

use std::sync::Arc;

use pdfa_core::{Alphabet, Pdfa};

use super::prune::prune;
use super::{Guide, GuideRow, GuideState};
use crate::ModelError;
use crate::language_model::fingerprint;

/// Multiplies each weight by an automaton's probability for the symbol of the same name. A symbol
/// that the automaton lacks is ruled out.
pub struct WeightedGuide {
    identity: String,
    rows: Vec<Arc<GuideRow>>,
}

impl WeightedGuide {
    /// The guide for a model with this alphabet. It is an error if it allows no trace over it.
    pub fn new(automaton: &Pdfa, alphabet: &Alphabet) -> Result<Self, ModelError> {
        let identity = format!("guide {}", fingerprint(automaton.to_json()));
        let automaton = automaton.expand().map_err(ModelError::failed)?;
        let renamed: Vec<_> = automaton.alphabet().names().map(|name| alphabet.get(name)).collect();
        let (endless, mut rows) =
            (automaton.endless_states().map_err(ModelError::failed)?, Vec::new());
        for (state, endless) in automaton.states().zip(endless) {
            let edges = automaton.edges(state).iter();
            let mut edges: Vec<_> =
                edges.filter_map(|edge| Some((renamed[edge.symbol.index()]?, edge))).collect();
            edges.sort_unstable_by_key(|edge| edge.0);
            let mut row = GuideRow { stop: automaton.stop(state), endless, ..GuideRow::default() };
            for (symbol, edge) in edges {
                row.push(symbol, edge.probability, GuideState::new(edge.target.index()));
            }
            rows.push(row);
        }
        if !prune(&mut rows) || (renamed.iter().all(Option::is_none) && !renamed.is_empty()) {
            let problem =
                "the guide allows no trace of the model's symbols, which it matches by name";
            return Err(ModelError::NothingAllowed(problem.to_owned()));
        }
        Ok(Self { identity, rows: rows.into_iter().map(Arc::new).collect() })
    }
}

impl Guide for WeightedGuide {
    fn identity(&self) -> String {
        self.identity.clone()
    }

    fn row(&mut self, state: GuideState) -> Result<Arc<GuideRow>, ModelError> {
        Ok(Arc::clone(&self.rows[state.index()]))
    }
}
