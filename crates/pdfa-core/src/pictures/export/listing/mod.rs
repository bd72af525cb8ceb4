//! What the formats of other tools share: none of them knows back-off.

mod exact;
mod openfst;
mod pautomac;
mod prism;
mod sdfa;

use crate::{Edge, Pdfa, StateId, TooManyEdges};

/// A whole model, ready to be written with every back-off spelled out. States keep their numbers.
#[derive(Clone, Debug)]
pub struct Listing<'a> {
    model: &'a Pdfa,
    /// The initial state, and then the others.
    states: Vec<StateId>,
}

/// A state's stop probability and its edges with a positive probability.
pub(super) struct Row {
    pub state: StateId,
    pub stop: f64,
    pub edges: Vec<Edge>,
}

impl<'a> Listing<'a> {
    /// Checks that the model is not too large to spell out.
    pub fn new(model: &'a Pdfa) -> Result<Self, TooManyEdges> {
        let others = model.states().filter(|&state| state != model.initial());
        let states: Vec<_> = std::iter::once(model.initial()).chain(others).collect();
        model.check_expansion(&states)?;
        Ok(Self { model, states })
    }

    /// Every row, the initial state's first. A model's rows may miss 1 by more than other tools
    /// allow, so one that misses it by more than rounding is scaled.
    pub(super) fn rows(&self) -> impl Iterator<Item = Row> {
        self.states.iter().map(|&state| {
            let mut row = Row { state, stop: self.model.stop(state), edges: self.model.row(state) };
            let total = row.stop + row.onward();
            if (total - 1.0).abs() > 1e-13 {
                row.stop /= total;
                row.edges.iter_mut().for_each(|edge| edge.probability /= total);
            }
            row
        })
    }
}

impl Row {
    /// The probability of not stopping.
    pub fn onward(&self) -> f64 {
        self.edges.iter().map(|edge| edge.probability).sum()
    }
}
