//! Conditioning an automaton on a constraint, by weight pushing.
//!
//! Let Z(q) be the probability that a trace from q keeps to the constraint and ends. Conditioned on
//! that, an edge from q to r has Z(r) / Z(q) times its probability.

use pdfa_core::analysis::Chain;
use pdfa_core::{Pdfa, StateId};

use super::product::{constrain_within, normalized, nothing_allowed, product};
use super::{Guide, GuideRow, GuideState};
use crate::budget::Budget;
use crate::{Decoding, ModelError};

/// The automaton of `model`'s traces, after a decoding, given that they keep to a guide and end.
pub fn condition(
    model: &Pdfa,
    guide: Option<&mut (dyn Guide + '_)>,
    decoding: Decoding,
    budget: &Budget,
) -> Result<Pdfa, ModelError> {
    let decoded = (!decoding.is_plain()).then(|| constrain_within(model, None, decoding, budget));
    let rows = product(decoded.transpose()?.as_ref().unwrap_or(model), guide, budget)?;
    Ok(push(model, rows)?.trim())
}

/// Conditions an automaton whose steps were each masked. `valid` has, for each state, the
/// probability that the mask left. States keep their numbers, though some may no longer be reached.
/// The initial state must be the first.
pub fn reweigh(masked: &Pdfa, valid: &[f64]) -> Result<Pdfa, ModelError> {
    let row = |(state, &valid): (StateId, &f64)| {
        let mut row = GuideRow { stop: valid * masked.stop(state), ..GuideRow::default() };
        for edge in masked.row(state) {
            row.push(edge.symbol, valid * edge.probability, GuideState::new(edge.target.index()));
        }
        row
    };
    push(masked, masked.states().zip(valid).map(row).collect())
}

/// What a row's weights lack of 1 is the probability of breaking the constraint.
fn push(model: &Pdfa, mut rows: Vec<GuideRow>) -> Result<Pdfa, ModelError> {
    let (mut chain, mut stopping) = (Chain::default(), Vec::with_capacity(rows.len()));
    for row in &rows {
        let going_on: f64 = row.moves.iter().map(|step| step.0).sum();
        let exit = (1.0 - going_on).max(row.stop);
        chain.add_state(exit, row.moves.iter().map(|&(p, to)| (StateId::new(to.index()), p)));
        stopping.push(if row.stop > 0.0 { row.stop / exit } else { 0.0 });
    }
    let valid = chain.absorption(|state| stopping[state.index()]).map_err(ModelError::failed)?;
    if valid[GuideState::START.index()] < f64::MIN_POSITIVE {
        return Err(nothing_allowed());
    }
    let moves = rows.iter_mut().flat_map(|row| &mut row.moves);
    moves.for_each(|(weight, target)| *weight *= valid[target.index()]);
    normalized(model, rows, Decoding::default())
}
